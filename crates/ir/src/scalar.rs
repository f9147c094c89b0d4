//! Single numbers: weak ones as Python has them, typed ones as memory has them.

use std::fmt;

use half::f16;
use num_complex::{Complex32, Complex64};

use crate::{DType, Kind, TypeError};

/// A number without a width, like Python's: beside an array it takes the array's precision.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar {
    /// True or false.
    Bool(bool),
    /// An integer.
    Int(i128),
    /// A real number.
    Float(f64),
    /// A complex number.
    Complex(Complex64),
}

impl Scalar {
    /// The type that the number has when nothing else gives it one.
    #[inline]
    pub fn default_dtype(self, fp64: bool) -> DType {
        match self {
            Self::Bool(_) => DType::Bool,
            Self::Int(_) => DType::I64,
            Self::Float(_) => DType::F64.on_device(fp64),
            Self::Complex(_) => DType::C128.on_device(fp64),
        }
    }

    /// The number as an element of `dtype`, as by assignment in NumPy: a fraction is dropped, but
    /// a number outside an integer type, or a complex one for a real type, is refused.
    #[doc(hidden)]
    #[inline]
    pub fn to_value(self, dtype: DType) -> Result<Value, TypeError> {
        match (self, dtype) {
            (Self::Float(real), DType::F64) => Ok(Value::new(real)),
            _ => self.to_any_value(dtype),
        }
    }

    fn to_any_value(self, dtype: DType) -> Result<Value, TypeError> {
        let whole = match self {
            Self::Complex(_) if !dtype.is_complex() && dtype != DType::Bool => {
                let message = format!("cannot convert the complex number {self} to {dtype}");
                return Err(TypeError::Unsupported(message));
            }
            _ if !dtype.is_integer() => return Ok(self.cast(dtype)),
            Self::Float(real) if real.is_nan() => {
                return Err(TypeError::Invalid(format!("cannot convert NaN to {dtype}")));
            }
            Self::Float(real) => real as i128,
            other => other.wrapping_int(true),
        };
        match dtype.integer_range() {
            Some((least, most)) if !(least..=most).contains(&whole) => Err(TypeError::Overflow(
                format!("{self} is out of bounds for {dtype}, which holds {least} to {most}"),
            )),
            _ => Ok(Self::Int(whole).cast(dtype)),
        }
    }

    /// The number converted as `astype` converts elements, which never fails.
    ///
    /// Integers wrap. A real number is truncated and saturated to `I64` (to `U64` if that is the
    /// target and the number is not negative), NaN giving 0, and then wraps. An imaginary part is
    /// dropped, except that it counts towards `Bool`.
    pub fn cast(self, dtype: DType) -> Value {
        let Complex64 { re, im } = self.to_complex();
        // A 64-bit integer that went through f64 would be rounded twice.
        let single = || if let Self::Int(whole) = self { whole as f32 } else { re as f32 };
        match dtype {
            DType::Bool => Value::new(re != 0.0 || im != 0.0),
            DType::I8 => Value::new(self.wrapping_int(true) as i8),
            DType::I16 => Value::new(self.wrapping_int(true) as i16),
            DType::I32 => Value::new(self.wrapping_int(true) as i32),
            DType::I64 => Value::new(self.wrapping_int(true) as i64),
            DType::U8 => Value::new(self.wrapping_int(true) as u8),
            DType::U16 => Value::new(self.wrapping_int(true) as u16),
            DType::U32 => Value::new(self.wrapping_int(true) as u32),
            DType::U64 => Value::new(self.wrapping_int(re < 0.0) as u64),
            DType::F16 => Value::new(round_to_f16(re)),
            DType::F32 => Value::new(single()),
            DType::F64 => Value::new(re),
            DType::C64 => Value::new(Complex32::new(single(), im as f32)),
            DType::C128 => Value::new(Complex64::new(re, im)),
        }
    }

    /// The nearest complex number.
    #[inline]
    pub fn to_complex(self) -> Complex64 {
        match self {
            Self::Bool(truth) => f64::from(truth).into(),
            // The processor converts 64-bit integers by itself, and wider ones slowly.
            Self::Int(whole) => match i64::try_from(whole) {
                Ok(narrow) => (narrow as f64).into(),
                Err(_) => (whole as f64).into(),
            },
            Self::Float(real) => real.into(),
            Self::Complex(complex) => complex,
        }
    }

    fn wrapping_int(self, signed: bool) -> i128 {
        match self {
            Self::Int(whole) => whole,
            other if signed => (other.to_complex().re as i64).into(),
            other => (other.to_complex().re as u64).into(),
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(truth) => write!(formatter, "{truth}"),
            Self::Int(whole) => write!(formatter, "{whole}"),
            Self::Float(real) => write!(formatter, "{real:?}"),
            Self::Complex(z) => write!(formatter, "({:?}{:+?}j)", z.re, z.im),
        }
    }
}

/// The nearest `f16`. `f16::from_f64` rounds twice, and so misses it near a tie.
#[inline]
pub fn round_to_f16(real: f64) -> f16 {
    // Truncate to the precision of f32, and keep in the last bit whether anything was lost.
    const LOST: u64 = (1 << 29) - 1;
    let bits = real.to_bits();
    f16::from_f32(f64::from_bits((bits | ((bits & LOST) + LOST)) & !LOST) as f32)
}

/// One element of a known type. Equality is that of the bits.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value {
    /// The element's bytes, then zeros.
    words: [u64; 2],
    dtype: DType,
}

impl Value {
    /// The value of a Rust number, with its type.
    #[inline]
    pub fn new<T: Element>(element: T) -> Self {
        let mut words = [0; 2];
        element.write(&mut bytemuck::bytes_of_mut(&mut words)[..size_of::<T>()]);
        Self { words, dtype: T::DTYPE }
    }

    /// The element at the start of `bytes`. Panics if they are too few.
    #[inline]
    pub fn from_bytes(dtype: DType, bytes: &[u8]) -> Self {
        crate::with_element!(dtype, T => Self::new(T::read(&bytes[..size_of::<T>()])))
    }

    /// The element at the start of `words`, which are zero after it.
    #[inline]
    #[doc(hidden)]
    pub fn from_words(dtype: DType, words: [u64; 2]) -> Self {
        Self { words, dtype }
    }

    /// The element's bytes, then zeros.
    #[inline]
    #[doc(hidden)]
    pub fn words(&self) -> [u64; 2] {
        self.words
    }

    /// The element's type.
    #[inline]
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The element as it lies in memory, suitably aligned.
    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        &bytemuck::bytes_of(&self.words)[..self.dtype.size()]
    }

    /// The element as a `T`, converted by [`Scalar::cast`] if it has another type.
    #[inline]
    pub fn get<T: Element>(&self) -> T {
        T::read(self.cast(T::DTYPE).as_bytes())
    }

    /// The element converted by [`Scalar::cast`].
    #[inline]
    pub fn cast(&self, dtype: DType) -> Self {
        if dtype == self.dtype { *self } else { self.to_scalar().cast(dtype) }
    }

    /// The same number, exactly, without its width.
    #[inline]
    pub fn to_scalar(&self) -> Scalar {
        crate::with_element!(self.dtype, T => T::read(self.as_bytes()).into())
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}({})", self.dtype, self.to_scalar())
    }
}

mod sealed {
    pub trait Sealed {}
}

/// A Rust type that has the layout of a [`DType`].
pub trait Element:
    Copy
    + Default
    + PartialEq
    + Into<Scalar>
    + fmt::Debug
    + Send
    + Sync
    + 'static
    + bytemuck::NoUninit
    + sealed::Sealed
{
    /// The data type.
    const DTYPE: DType;

    /// The element in `bytes`, which need no alignment. Panics unless they are exactly as long.
    fn read(bytes: &[u8]) -> Self;

    /// Stores the element in `bytes`. Panics unless they are exactly as long.
    #[inline]
    fn write(self, bytes: &mut [u8]) {
        bytes.copy_from_slice(bytemuck::bytes_of(&self));
    }
}

macro_rules! elements {
    ($($rust:ty: $dtype:ident, $read:expr, $scalar:expr;)*) => {$(
        impl sealed::Sealed for $rust {}

        impl Element for $rust {
            const DTYPE: DType = DType::$dtype;

            #[inline]
            fn read(bytes: &[u8]) -> Self {
                $read(bytes)
            }
        }

        impl From<$rust> for Scalar {
            #[inline]
            fn from(element: $rust) -> Self {
                $scalar(element)
            }
        }
    )*};
}

fn read_bool(bytes: &[u8]) -> bool {
    u8::read(bytes) != 0
}

fn int(whole: impl Into<i128>) -> Scalar {
    Scalar::Int(whole.into())
}

fn float(real: impl Into<f64>) -> Scalar {
    Scalar::Float(real.into())
}

fn complex(z: num_complex::Complex<impl Into<f64>>) -> Scalar {
    Scalar::Complex(Complex64::new(z.re.into(), z.im.into()))
}

use bytemuck::pod_read_unaligned as read_bits;

elements! {
    bool: Bool, read_bool, Scalar::Bool;
    i8: I8, read_bits, int;
    i16: I16, read_bits, int;
    i32: I32, read_bits, int;
    i64: I64, read_bits, int;
    u8: U8, read_bits, int;
    u16: U16, read_bits, int;
    u32: U32, read_bits, int;
    u64: U64, read_bits, int;
    f16: F16, read_bits, float;
    f32: F32, read_bits, float;
    f64: F64, read_bits, float;
    Complex32: C64, read_bits, complex;
    Complex64: C128, read_bits, complex;
}

/// Evaluates `body` with the type name `T` standing for the [`Element`] of a [`DType`].
#[macro_export]
macro_rules! with_element {
    ($dtype:expr, $T:ident => $body:expr) => {
        $crate::with_element!($dtype, $T => $body; Bool bool, I8 i8, I16 i16, I32 i32, I64 i64,
            U8 u8, U16 u16, U32 u32, U64 u64, F16 $crate::f16, F32 f32, F64 f64,
            C64 $crate::Complex32, C128 $crate::Complex64)
    };
    ($dtype:expr, $T:ident => $body:expr; $($variant:ident $rust:ty),*) => {
        match $dtype {
            $($crate::DType::$variant => {
                type $T = $rust;
                $body
            })*
        }
    };
}

/// What type resolution knows of an operand.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OperandType {
    /// An array, or a number with a type of its own.
    Typed(DType),
    /// A Python number.
    Weak(Scalar),
}

impl From<DType> for OperandType {
    fn from(dtype: DType) -> Self {
        Self::Typed(dtype)
    }
}

impl From<Scalar> for OperandType {
    fn from(scalar: Scalar) -> Self {
        Self::Weak(scalar)
    }
}

/// The type in which NumPy 2 combines `operands`; single precision stands for double unless `fp64`.
/// No operands give `Bool`.
pub fn result_type(operands: &[OperandType], fp64: bool) -> DType {
    // Integers meet the floating-point type one by one: int8, uint8 and float16 give float16.
    let typed = || {
        operands.iter().filter_map(|operand| match operand {
            OperandType::Typed(dtype) => Some(*dtype),
            OperandType::Weak(_) => None,
        })
    };
    let first = typed().find(|dtype| dtype.is_inexact()).unwrap_or(DType::Bool);
    let mut common = typed().fold(first, DType::promote);
    for operand in operands {
        common = match (operand, common.kind()) {
            (OperandType::Weak(Scalar::Int(_)), Kind::Bool) => DType::I64,
            (OperandType::Weak(Scalar::Float(_)), kind) if kind < Kind::Float => DType::F64,
            (OperandType::Weak(Scalar::Complex(_)), kind) if kind < Kind::Float => DType::C128,
            (OperandType::Weak(Scalar::Complex(_)), _) => common.complex(),
            _ => common,
        };
    }
    common.on_device(fp64)
}
