//! The data types and NumPy 2's rules for mixing them.

use std::fmt;

/// The type of an array's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum DType {
    /// One byte, true unless it is zero.
    Bool,
    /// An 8-bit signed integer.
    I8,
    /// A 16-bit signed integer.
    I16,
    /// A 32-bit signed integer.
    I32,
    /// A 64-bit signed integer.
    I64,
    /// An 8-bit unsigned integer.
    U8,
    /// A 16-bit unsigned integer.
    U16,
    /// A 32-bit unsigned integer.
    U32,
    /// A 64-bit unsigned integer.
    U64,
    /// IEEE 754 binary16. Each operation computes in `F32` and rounds its result.
    F16,
    /// IEEE 754 binary32.
    F32,
    /// IEEE 754 binary64.
    F64,
    /// A complex number of two `F32`.
    C64,
    /// A complex number of two `F64`.
    C128,
}

/// A family of data types. A later kind can stand for the values of an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    /// True or false.
    Bool,
    /// Unsigned integers.
    Unsigned,
    /// Signed integers.
    Signed,
    /// Real floating-point numbers.
    Float,
    /// Complex floating-point numbers.
    Complex,
}

/// Which conversions are allowed: NumPy's `casting` argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Casting {
    /// None.
    No,
    /// None either, since all data has the machine's byte order.
    Equiv,
    /// Those that promotion makes.
    Safe,
    /// Those to the same [`Kind`] or a later one.
    SameKind,
    /// All.
    Unsafe,
}

use DType::*;

/// The name, size and kind of each type, in the order of the enum.
const FACTS: [(&str, u8, Kind); 14] = [
    ("bool", 1, Kind::Bool),
    ("int8", 1, Kind::Signed),
    ("int16", 2, Kind::Signed),
    ("int32", 4, Kind::Signed),
    ("int64", 8, Kind::Signed),
    ("uint8", 1, Kind::Unsigned),
    ("uint16", 2, Kind::Unsigned),
    ("uint32", 4, Kind::Unsigned),
    ("uint64", 8, Kind::Unsigned),
    ("float16", 2, Kind::Float),
    ("float32", 4, Kind::Float),
    ("float64", 8, Kind::Float),
    ("complex64", 8, Kind::Complex),
    ("complex128", 16, Kind::Complex),
];

/// Two types promote to the first type in this order that holds both.
const BY_WIDTH: [DType; 14] =
    [Bool, I8, U8, I16, U16, I32, U32, I64, U64, F16, F32, F64, C64, C128];

static PROMOTIONS: [[DType; 14]; 14] = {
    let mut table = [[C128; 14]; 14];
    let mut cell = 0;
    while cell < 14 * 14 {
        let (a, b) = (DType::ALL[cell / 14], DType::ALL[cell % 14]);
        let mut at = 0;
        while !(BY_WIDTH[at].holds(a) && BY_WIDTH[at].holds(b)) {
            at += 1;
        }
        table[cell / 14][cell % 14] = BY_WIDTH[at];
        cell += 1;
    }
    table
};

impl DType {
    /// Every type; `ALL[dtype as usize] == dtype`.
    pub const ALL: [Self; 14] =
        [Bool, I8, I16, I32, I64, U8, U16, U32, U64, F16, F32, F64, C64, C128];

    /// NumPy's name, such as `float32`.
    pub const fn name(self) -> &'static str {
        FACTS[self as usize].0
    }

    /// The type with this [`name`](Self::name).
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|dtype| dtype.name() == name)
    }

    /// The bytes in one element.
    #[inline]
    pub const fn size(self) -> usize {
        FACTS[self as usize].1 as usize
    }

    /// The number of which an element's address is a multiple.
    #[inline]
    pub const fn alignment(self) -> usize {
        self.real().size()
    }

    /// The family of the type.
    #[inline]
    pub const fn kind(self) -> Kind {
        FACTS[self as usize].2
    }

    /// The type of this kind and size in bytes, if there is one.
    pub fn of(kind: Kind, size: usize) -> Option<Self> {
        Self::ALL.into_iter().find(|dtype| dtype.kind() == kind && dtype.size() == size)
    }

    /// Whether this is a signed or unsigned integer type. `Bool` is not.
    #[inline]
    pub const fn is_integer(self) -> bool {
        matches!(self.kind(), Kind::Signed | Kind::Unsigned)
    }

    /// Whether this is a real floating-point type.
    #[inline]
    pub const fn is_float(self) -> bool {
        matches!(self, F16 | F32 | F64)
    }

    /// Whether this is a complex type.
    #[inline]
    pub const fn is_complex(self) -> bool {
        matches!(self, C64 | C128)
    }

    /// Whether this is a floating-point type, real or complex.
    #[inline]
    pub const fn is_inexact(self) -> bool {
        self.is_float() || self.is_complex()
    }

    /// Whether a device needs double precision to compute with this type.
    #[inline]
    pub const fn needs_fp64(self) -> bool {
        matches!(self, F64 | C128)
    }

    /// The type of each part of a complex type; any other type itself.
    #[inline]
    pub const fn real(self) -> Self {
        match self {
            C64 => F32,
            C128 => F64,
            other => other,
        }
    }

    /// The smallest complex type that holds this one.
    pub fn complex(self) -> Self {
        self.promote(C64)
    }

    /// The smallest floating-point type, real or complex, that holds this one.
    pub fn inexact(self) -> Self {
        self.promote(F16)
    }

    /// What stands for this type on a device that has double precision or has not.
    #[inline]
    pub const fn on_device(self, fp64: bool) -> Self {
        match self {
            F64 if !fp64 => F32,
            C128 if !fp64 => C64,
            other => other,
        }
    }

    /// The least and greatest values of an integer type or `Bool`.
    pub const fn integer_range(self) -> Option<(i128, i128)> {
        let bits = 8 * self.size();
        match self.kind() {
            Kind::Bool => Some((0, 1)),
            Kind::Unsigned => Some((0, (1 << bits) - 1)),
            Kind::Signed => Some((-(1 << (bits - 1)), (1 << (bits - 1)) - 1)),
            Kind::Float | Kind::Complex => None,
        }
    }

    /// The type in which values of the two types are combined.
    #[inline]
    pub fn promote(self, other: Self) -> Self {
        PROMOTIONS[self as usize][other as usize]
    }

    /// Whether `casting` allows a conversion from this type to `to`.
    pub fn can_cast(self, to: Self, casting: Casting) -> bool {
        match casting {
            Casting::No | Casting::Equiv => self == to,
            Casting::Safe => to.holds(self),
            Casting::SameKind => self.kind() <= to.kind(),
            Casting::Unsafe => true,
        }
    }

    /// NumPy's safe conversions, which count `F64` as holding every integer.
    const fn holds(self, other: Self) -> bool {
        let (size, other_size) = (self.real().size(), other.real().size());
        match (self.kind(), other.kind()) {
            (mine, theirs) if (mine as u8) < theirs as u8 => false,
            (_, Kind::Bool) => true,
            (Kind::Signed, Kind::Unsigned) => size > other_size,
            (Kind::Float | Kind::Complex, Kind::Signed | Kind::Unsigned) => {
                size > other_size || size == 8
            }
            _ => size >= other_size,
        }
    }
}

impl fmt::Display for DType {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl Casting {
    /// NumPy's name, such as `same_kind`.
    pub const fn name(self) -> &'static str {
        ["no", "equiv", "safe", "same_kind", "unsafe"][self as usize]
    }

    /// The rule with this [`name`](Self::name).
    pub fn from_name(name: &str) -> Option<Self> {
        [Self::No, Self::Equiv, Self::Safe, Self::SameKind, Self::Unsafe]
            .into_iter()
            .find(|casting| casting.name() == name)
    }
}

/// Why types or values were refused. Each variant holds the whole message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TypeError {
    /// The operands are too many or too few, or a number is of another kind: Python's `TypeError`.
    Unsupported(String),
    /// The operation is not defined for these types.
    NoLoop(String),
    /// A number does not fit the type: Python's `OverflowError`.
    Overflow(String),
    /// A number has no meaning here: Python's `ValueError`.
    Invalid(String),
}

impl fmt::Display for TypeError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Unsupported(message)
        | Self::NoLoop(message)
        | Self::Overflow(message)
        | Self::Invalid(message)) = self;
        formatter.write_str(message)
    }
}

impl std::error::Error for TypeError {}
