//! Operations on each element, with broadcasting and promotion.

use crate::allocation::PlaceRef;
use crate::axes::tuple;
use crate::fusion::{Action, StepSource, StepSources};
use crate::views::common_shape;
use crate::{Array, Casting, DType, Kind, Op, Order, Scalar, Value, refusal};
use anyq_ir::{Complex32, Complex64, Layout, OpSignature, OperandType, Strides, common_order, f16};
use anyq_runtime::{Result, bail};
use smallvec::SmallVec;
use std::sync::OnceLock;

/// An operand: an array or a number. References to arrays and Rust's numbers convert to it.
#[derive(Clone, Copy, Debug)]
pub enum Input<'a> {
    /// An array.
    Array(&'a Array),
    /// A number that takes the precision of the arrays beside it, as Python's do in NumPy.
    Scalar(Scalar),
    /// A number whose type counts in promotion.
    Value(Value),
}

impl<'a> From<&'a Array> for Input<'a> {
    #[inline]
    fn from(array: &'a Array) -> Self {
        Self::Array(array)
    }
}

macro_rules! weak {
    ($($number:ty),+) => {$(
        impl From<$number> for Input<'_> {
            #[inline]
            fn from(number: $number) -> Self {
                Self::Scalar(number.into())
            }
        }
    )+};
}

weak!(Scalar, bool, i8, i16, i32, i64, u8, u16, u32, u64, f16, f32, f64, Complex32, Complex64);

impl From<Value> for Input<'_> {
    #[inline]
    fn from(number: Value) -> Self {
        Self::Value(number)
    }
}

impl<'a> Input<'a> {
    #[inline]
    pub(crate) fn array(&self) -> Option<&'a Array> {
        if let Self::Array(array) = self { Some(array) } else { None }
    }

    fn number(&self) -> Option<Scalar> {
        match self {
            Self::Array(_) => None,
            Self::Scalar(number) => Some(*number),
            Self::Value(number) => Some(number.to_scalar()),
        }
    }

    #[inline]
    pub(crate) fn operand(&self) -> OperandType {
        match self {
            Self::Array(array) => array.dtype.into(),
            Self::Scalar(number) => (*number).into(),
            Self::Value(number) => number.dtype().into(),
        }
    }

    /// The operand as what is assigned to elements of `dtype`.
    #[inline(always)]
    pub(crate) fn assigned(self, dtype: DType) -> Result<StepSource<'a>> {
        Ok(match self {
            Self::Array(array) => StepSource::Array(array),
            Self::Scalar(number) => StepSource::Value(number.to_value(dtype).map_err(refusal)?),
            Self::Value(number) => StepSource::Value(number.cast(dtype)),
        })
    }
}

/// The type in which NumPy 2 combines `inputs`, as far as the device of their arrays has it.
pub fn result_type(inputs: &[Input<'_>]) -> DType {
    let operands: SmallVec<[_; 4]> = inputs.iter().map(Input::operand).collect();
    let fp64 = inputs.iter().filter_map(Input::array).all(|array| array.scheduler().fp64);
    anyq_ir::result_type(&operands, fp64)
}

/// The types with which [`apply`] would run `op` on `inputs`.
#[doc(hidden)]
pub fn signature(op: Op, inputs: &[Input<'_>]) -> Result<OpSignature> {
    let operands: SmallVec<[_; 3]> = inputs.iter().map(Input::operand).collect();
    let site = PlaceRef::common(inputs.iter().filter_map(Input::array))?;
    op.resolve(&operands, site.scheduler.fp64).map_err(refusal)
}

/// Applies `op` to each element of `inputs`, of which at least one is an array.
///
/// ```
/// # use anyq_array::{Array, Op, apply};
/// # let queue = anyq_array::doc_queue();
/// let x = Array::from_slice(&[3.0f32, 5.0], &[2], &queue)?;
/// let y = apply(Op::Subtract, &[1.0.into(), (&x).into()])?;
/// assert_eq!(y.to_vec::<f32>()?, [-2.0, -4.0]);
/// # Ok::<_, anyq_runtime::Error>(())
/// ```
#[inline]
pub fn apply(op: Op, inputs: &[Input<'_>]) -> Result<Array> {
    let arrays = || inputs.iter().filter_map(Input::array);
    let site = PlaceRef::common(arrays())?;
    let mut sources = StepSources::default();
    let (op, signature) = resolve(op, inputs, site.scheduler.fp64, &mut sources)?;
    let mut shapes = arrays().map(Array::shape);
    let first = shapes.next().unwrap_or_default();
    let is_plain = shapes.all(|shape| shape.iter().eq(first))
        && (first.len() < 2 || arrays().all(Array::is_c_contiguous));
    let output = match is_plain {
        true => site.pending(first, signature.output)?,
        false => broadcast_output(site, inputs, signature.output)?,
    };
    output.compute(Action::Apply(op, signature), &sources)?;
    Ok(output)
}

/// A result to which `inputs` broadcast, with its axes in the order that theirs have in memory.
#[inline(never)]
fn broadcast_output(site: PlaceRef<'_>, inputs: &[Input<'_>], dtype: DType) -> Result<Array> {
    let arrays = || inputs.iter().filter_map(Input::array);
    let shape = common_shape(arrays().map(Array::shape))?;
    let is_c_like = |array: &Array| {
        let moving = array.strides().iter().zip(array.shape()).filter(|it| *it.0 != 0 && *it.1 > 1);
        moving.map(|(stride, _)| stride.unsigned_abs()).is_sorted_by(|a, b| a >= b)
    };
    if arrays().all(is_c_like) {
        return site.pending(&shape, dtype);
    }
    let strides = arrays().filter_map(|array| array.layout.broadcast_strides(&shape));
    let order = common_order(shape.len(), &strides.collect::<SmallVec<[Strides; 3]>>());
    site.pending_in(&shape, dtype, &order)
}

/// As [`apply`], with the results converted under `casting` and written to `output`, to whose shape
/// the inputs broadcast. If `output` overlaps an input, it is as if all were read first.
pub fn apply_into(op: Op, inputs: &[Input<'_>], output: &Array, casting: Casting) -> Result<()> {
    let mut sources = StepSources::default();
    let (rewritten, signature) = resolve(op, inputs, output.scheduler().fp64, &mut sources)?;
    let (from, to) = (signature.output, output.dtype);
    if !from.can_cast(to, casting) {
        bail!(
            Cast,
            "cannot cast the output of {op} from {from} to {to} with casting rule '{}'",
            casting.name()
        );
    }
    output.write(Action::Apply(rewritten, signature), &sources)
}

/// Chooses the loop and makes constants of the numbers.
#[inline(always)]
pub(crate) fn resolve<'a>(
    op: Op,
    inputs: &[Input<'a>],
    fp64: bool,
    sources: &mut StepSources<'a>,
) -> Result<(Op, OpSignature)> {
    let signature = match remembered(op, inputs, fp64) {
        Some(signature) => signature,
        None => resolve_types(op, inputs, fp64)?,
    };
    if let (Op::Pow, &[base, exponent]) = (op, inputs) {
        let dtype = signature.output;
        check_exponent(exponent, dtype)?;
        if let Some(cheaper) = exponent.number().and_then(|it| power_as_unary(it, dtype)) {
            sources.push(base.assigned(dtype)?);
            return Ok((cheaper, cheaper.resolve(&[dtype.into()], fp64).map_err(refusal)?));
        }
    }
    for (index, input) in inputs.iter().enumerate() {
        sources.push(match input {
            Input::Array(array) => StepSource::Array(array),
            Input::Value(number) => StepSource::Value(number.cast(signature.inputs()[index])),
            // NumPy's `where` is no ufunc, and lets an integer wrap.
            Input::Scalar(number @ Scalar::Int(whole))
                if op == Op::Where && i64::try_from(*whole).is_ok() =>
            {
                StepSource::Value(number.cast(signature.inputs()[index]))
            }
            Input::Scalar(number) => {
                StepSource::Value(signature.constant(index, *number).map_err(refusal)?)
            }
        });
    }
    Ok((op, signature))
}

#[inline(never)]
fn resolve_types(op: Op, inputs: &[Input<'_>], fp64: bool) -> Result<OpSignature> {
    let operands: SmallVec<[_; 3]> = inputs.iter().map(Input::operand).collect();
    op.resolve(&operands, fp64).map_err(refusal)
}

/// The signature for one operand or two, from a table of the type rules' answers. That serves
/// wherever the answer does not depend on the value of a number, and `None` is for the rest.
#[inline(always)]
fn remembered(op: Op, inputs: &[Input<'_>], fp64: bool) -> Option<OpSignature> {
    /// An operand is of one of the data types, or is Python's `float` or a small `int`.
    const CLASSES: usize = DType::ALL.len() + 2;
    type Row = [[Option<OpSignature>; CLASSES]; CLASSES];
    static ROWS: [OnceLock<Box<Row>>; Op::ALL.len()] = [const { OnceLock::new() }; Op::ALL.len()];
    let class = |input: &Input<'_>| match input {
        Input::Array(array) => Some(array.dtype as usize),
        Input::Value(number) => Some(number.dtype() as usize),
        Input::Scalar(Scalar::Float(_)) => Some(CLASSES - 2),
        // Every integer type holds these.
        Input::Scalar(Scalar::Int(0..=127)) => Some(CLASSES - 1),
        Input::Scalar(_) => None,
    };
    let (first, second) = match (inputs, op.arity(), fp64) {
        ([only], 1, true) => (class(only)?, 0),
        ([first, second], 2, true) => (class(first)?, class(second)?),
        _ => return None,
    };
    ROWS[op as usize].get_or_init(|| {
        let operand = |class: usize| match DType::ALL.get(class) {
            Some(&dtype) => OperandType::Typed(dtype),
            None if class == CLASSES - 2 => Scalar::Float(1.0).into(),
            None => Scalar::Int(1).into(),
        };
        let entry = |a, b| op.resolve(&[operand(a), operand(b)][..op.arity()], true).ok();
        Box::new(std::array::from_fn(|a| std::array::from_fn(|b| entry(a, b))))
    })[first][second]
}

/// Refuses to raise integers of `dtype` to a negative power. It waits for an array of exponents.
pub(crate) fn check_exponent(exponent: Input<'_>, dtype: DType) -> Result<()> {
    let least = match exponent {
        _ if !dtype.is_integer() => return Ok(()),
        Input::Array(array) if array.dtype.kind() == Kind::Signed && array.size() > 0 => {
            Some(array.min(..)?.item()?.to_scalar())
        }
        _ => exponent.number(),
    };
    if let Some(Scalar::Int(..0)) = least {
        bail!(Value, "integers cannot be raised to a negative integer power; use a float");
    }
    Ok(())
}

/// The exponents that NumPy also turns into cheaper operations.
fn power_as_unary(exponent: Scalar, dtype: DType) -> Option<Op> {
    match exponent {
        Scalar::Int(2) | Scalar::Float(2.0) => Some(Op::Square),
        Scalar::Int(1) | Scalar::Float(1.0) => Some(Op::Positive),
        Scalar::Int(-1) | Scalar::Float(-1.0) if dtype.is_inexact() => Some(Op::Reciprocal),
        Scalar::Float(0.5) => Some(Op::Sqrt),
        _ => None,
    }
}

impl Array {
    /// Computes into an array that the caller may already have used.
    pub(crate) fn write(&self, action: Action<'_>, sources: &[StepSource<'_>]) -> Result<()> {
        self.check_writable()?;
        let mut overlaps = false;
        for input in sources.iter().filter_map(StepSource::array) {
            self.check_same_queue(input)?;
            let mut extents = input.shape().iter().rev().zip(self.shape().iter().rev());
            if input.ndim() > self.ndim() || !extents.all(|(own, to)| own == to || *own == 1) {
                let (from, to) = (tuple(input.shape()), tuple(self.shape()));
                bail!(Value, "could not broadcast input array from shape {from} into shape {to}");
            }
            overlaps |= !self.coincides(input) && self.may_share_memory(input);
        }
        match overlaps {
            true => self.compute_overlapping(action, sources),
            false => self.compute(action, sources),
        }
    }

    /// Whether `other`, broadcast to this array's shape, has its very elements.
    #[inline]
    fn coincides(&self, other: &Array) -> bool {
        let strides = |array: &Array| array.layout.broadcast_strides(self.shape());
        self.shares_storage(other)
            && (self.layout.offset, self.dtype) == (other.layout.offset, other.dtype)
            && (std::ptr::eq(self, other) || strides(self) == strides(other))
    }

    /// Writes `value`, broadcast and converted, to every element.
    pub fn assign<'a>(&self, value: impl Into<Input<'a>>) -> Result<()> {
        self.assign_input(value.into())
    }

    fn assign_input(&self, value: Input<'_>) -> Result<()> {
        match value {
            Input::Array(array) if array.ndim() > self.ndim() && array.shape()[0] == 1 => {
                self.assign(&array.permuted(1..array.ndim()))
            }
            _ => self.write(Action::Copy, &[value.assigned(self.dtype)?]),
        }
    }

    /// A copy with the elements converted to `dtype`. Integers wrap, fractions are dropped, and so
    /// are imaginary parts.
    pub fn astype(&self, dtype: DType) -> Result<Array> {
        self.astype_in(dtype, Order::Keep)
    }

    /// As [`astype`](Self::astype), laid out in `order`.
    #[inline]
    pub fn astype_in(&self, dtype: DType, order: Order) -> Result<Array> {
        let output = self.pending_like(dtype, order)?;
        output.compute(Action::Copy, &[StepSource::Array(self)])?;
        Ok(output)
    }

    /// A copy, laid out in `order`.
    pub fn copy(&self, order: Order) -> Result<Array> {
        self.astype_in(self.dtype, order)
    }

    /// The array itself if it has the type `dtype`, and else a converted copy.
    pub(crate) fn converted(&self, dtype: DType) -> Result<Array> {
        if self.dtype == dtype { Ok(self.clone()) } else { self.astype(dtype) }
    }

    /// The array itself if it is C-contiguous with the type `dtype`, and else a copy that is.
    pub(crate) fn contiguous(&self, dtype: DType) -> Result<Array> {
        if self.dtype != dtype || !self.is_c_contiguous() {
            return self.astype_in(dtype, Order::C);
        }
        let offset = self.layout.offset;
        Ok(self.view(Layout { offset, ..Layout::c_order(self.shape(), dtype.size()) }))
    }

    /// This result, in C's order if its operand `model` is, so that `ravel` gives a view as in NumPy.
    pub(crate) fn ordered_as(self, model: &Array) -> Result<Array> {
        if model.is_c_contiguous() && !self.is_c_contiguous() {
            self.copy(Order::C)
        } else {
            Ok(self)
        }
    }

    /// `yes` where this array is true, and `no` elsewhere: the standard's `where`.
    pub fn select<'a>(
        &'a self,
        yes: impl Into<Input<'a>>,
        no: impl Into<Input<'a>>,
    ) -> Result<Array> {
        apply(Op::Where, &[self.into(), yes.into(), no.into()])
    }

    /// The elements, raised to `min` and then lowered to `max`. A NaN in any of the three stays.
    pub fn clip(&self, min: Option<Input<'_>>, max: Option<Input<'_>>) -> Result<Array> {
        let (least, most) =
            self.dtype.integer_range().filter(|_| self.dtype != DType::Bool).unzip();
        let limit = |array: Array, op, bound| match bound {
            // A bound beyond the type's range limits nothing, so it need not fit.
            Some(Input::Scalar(Scalar::Int(whole)))
                if op == Op::Maximum && least.is_some_and(|least| whole < least)
                    || op == Op::Minimum && most.is_some_and(|most| whole > most) =>
            {
                Ok(array)
            }
            Some(bound) => apply(op, &[(&array).into(), bound]),
            None => Ok(array),
        };
        let result = limit(limit(self.clone(), Op::Maximum, min)?, Op::Minimum, max)?;
        if result.shares_storage(self) { self.copy(Order::Keep) } else { Ok(result) }
    }
}

/// Makes a method of each operation in this list.
macro_rules! methods {
    (unary: $($unary:ident $unary_op:ident),+; binary: $($binary:ident $binary_op:ident),+;) => {
        impl Array {
            $(#[doc = concat!("[`Op::", stringify!($unary_op), "`] of each element.")]
            pub fn $unary(&self) -> Result<Array> {
                apply(Op::$unary_op, &[self.into()])
            })+

            $(#[doc = concat!("[`Op::", stringify!($binary_op), "`] of each element and `other`.")]
            pub fn $binary<'a>(&'a self, other: impl Into<Input<'a>>) -> Result<Array> {
                apply(Op::$binary_op, &[self.into(), other.into()])
            })+
        }
    };
}

// The elementwise functions of the Array API standard. `apply` reaches the rest of the table.
methods! {
    unary: abs Abs, acos Acos, acosh Acosh, asin Asin, asinh Asinh, atan Atan, atanh Atanh,
        bitwise_invert BitwiseInvert, ceil Ceil, conj Conj, cos Cos, cosh Cosh, exp Exp,
        expm1 Expm1, floor Floor, imag Imag, isfinite IsFinite, isinf IsInf, isnan IsNan, log Log,
        log1p Log1p, log2 Log2, log10 Log10, logical_not LogicalNot, negative Negative,
        positive Positive, real Real, reciprocal Reciprocal, round Round, sign Sign,
        signbit Signbit, sin Sin, sinh Sinh, sqrt Sqrt, square Square, tan Tan, tanh Tanh,
        trunc Trunc;
    binary: add Add, atan2 Atan2, bitwise_and BitwiseAnd, bitwise_left_shift BitwiseLeftShift,
        bitwise_or BitwiseOr, bitwise_right_shift BitwiseRightShift, bitwise_xor BitwiseXor,
        copysign Copysign, divide Divide, equal Equal, floor_divide FloorDivide, greater Greater,
        greater_equal GreaterEqual, hypot Hypot, less Less, less_equal LessEqual,
        logaddexp Logaddexp, logical_and LogicalAnd, logical_or LogicalOr, logical_xor LogicalXor,
        maximum Maximum, minimum Minimum, multiply Multiply, nextafter Nextafter,
        not_equal NotEqual, pow Pow, remainder Remainder, subtract Subtract;
}
