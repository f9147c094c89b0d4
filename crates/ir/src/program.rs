//! What one fused kernel computes, apart from the data that it runs on.

use crate::{DType, Op};
use smallvec::SmallVec;

/// The value of an instruction, named by its position in [`ArrayProgram::instructions`].
pub type Register = u16;

/// A position in [`Launch::bindings`](crate::Launch::bindings).
pub type Slot = u8;

/// How an instruction gets its value at one point of the iteration space.
///
/// At each point a binding has a *position*: its address plus the sum of coordinate times stride.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Expr {
    /// The element at the binding's position, as it was before any store of this program.
    Load(Slot),
    /// The element so many bytes (an `int64` register) past the binding's position. The caller
    /// has checked the offset, and the program stores nothing within its reach.
    Gather(Slot, Register),
    /// The binding's position itself, as a wrapping `int64`. Such a binding names no memory: it is
    /// a linear function of the coordinates, which gives `arange`, `eye` and random counters.
    Index(Slot),
    /// An entry of [`Launch::scalars`](crate::Launch::scalars), of the instruction's type.
    Scalar(u16),
    /// A register of another type, converted.
    Cast(Register),
    /// A row of the table of operations. The first `arity` registers already have the input types
    /// of one of its signatures; the others are 0.
    Apply(Op, [Register; 3]),
}

impl Expr {
    /// The registers that this reads.
    #[inline]
    pub fn inputs(&self) -> &[Register] {
        match self {
            Self::Load(_) | Self::Index(_) | Self::Scalar(_) => &[],
            Self::Gather(_, input) | Self::Cast(input) => std::slice::from_ref(input),
            Self::Apply(op, inputs) => &inputs[..op.arity()],
        }
    }
}

/// One step of an [`ArrayProgram`]. It reads only earlier registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Instruction {
    /// How the value is got.
    pub expr: Expr,
    /// The type of the value.
    pub dtype: DType,
}

/// Writes a register at a binding's position, in the register's type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Store {
    /// Where to. The same slot may also be loaded, as in `a += 1`.
    pub slot: Slot,
    /// What. Any register will do, and one may be stored in several slots.
    pub value: Register,
}

/// A way of combining many elements into one. Its result has the type of its input, except where
/// that is an index. Sums and products are never of `float16` or `bool`: the caller widens them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reducer {
    /// Addition; integers wrap.
    Sum,
    /// Multiplication; integers wrap.
    Prod,
    /// The least element, or a NaN if there is one. Never of `bool`.
    Min,
    /// The greatest element, or a NaN if there is one. Never of `bool`.
    Max,
    /// The least element that is not NaN, if there is one. Of floating-point and complex numbers.
    Fmin,
    /// The greatest element that is not NaN, if there is one. Of floating-point and complex numbers.
    Fmax,
    /// Logical or, of `bool`.
    Any,
    /// Logical and, of `bool`.
    All,
    /// Bitwise and, of integers.
    BitAnd,
    /// Bitwise or, of integers.
    BitOr,
    /// Bitwise exclusive or, of integers.
    BitXor,
    /// The `int64` index of the first NaN, or else of the first least element. Of real numbers.
    ArgMin,
    /// The `int64` index of the first NaN, or else of the first greatest element. Of real numbers.
    ArgMax,
}

impl Reducer {
    /// The operation that combines two values; for an index, the one that picks the value.
    pub const fn op(self) -> Op {
        match self {
            Self::Sum => Op::Add,
            Self::Prod => Op::Multiply,
            Self::Min | Self::ArgMin => Op::Minimum,
            Self::Max | Self::ArgMax => Op::Maximum,
            Self::Fmin => Op::Fmin,
            Self::Fmax => Op::Fmax,
            Self::Any => Op::LogicalOr,
            Self::All => Op::LogicalAnd,
            Self::BitAnd => Op::BitwiseAnd,
            Self::BitOr => Op::BitwiseOr,
            Self::BitXor => Op::BitwiseXor,
        }
    }

    /// Whether the result is an index.
    pub const fn is_index(self) -> bool {
        matches!(self, Self::ArgMin | Self::ArgMax)
    }

    /// The type of the result for elements of type `input`.
    pub const fn output(self, input: DType) -> DType {
        if self.is_index() { DType::I64 } else { input }
    }
}

/// Which neighbours in a reduction are usually neighbours in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Walk {
    /// The elements of one result, as in the sums of a C-ordered matrix's rows.
    Rows,
    /// The corresponding elements of successive results, as in the sums of its columns.
    Columns,
}

/// Combines a register over the last [`Launch::reduced`](crate::Launch::reduced) dimensions.
///
/// The elements of one result are numbered in C order over those dimensions. The order in which
/// they are combined may depend on the reducer, the type, the walk, the number of results and the
/// number of elements in each. It must not depend on anything else, such as the rank, the strides,
/// the instructions or the number of threads, because fusion changes those and must change no bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Reduction {
    /// How elements are combined.
    pub reducer: Reducer,
    /// The elements.
    pub value: Register,
    /// Where the results go. Nothing else uses this binding; its reduced strides are 0, and the
    /// others are those of a C-ordered array.
    pub slot: Slot,
    /// The direction in which to read.
    pub walk: Walk,
}

/// Straight-line code that runs once at each point of an iteration space, in any order.
///
/// It holds no values, extents or strides, so it is the key of a compiled kernel, together with
/// [`Launch::form`](crate::Launch::form). Every instruction, slot and scalar is used, and each
/// slot has one type. Memory that is stored overlaps neither itself nor that of another slot.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ArrayProgram {
    /// The steps, in order.
    pub instructions: SmallVec<[Instruction; 8]>,
    /// What is written after them, at most once to each slot.
    pub stores: SmallVec<[Store; 4]>,
    /// What is reduced, besides.
    pub reduction: Option<Reduction>,
}

impl ArrayProgram {
    /// Appends an instruction.
    ///
    /// # Panics
    /// If no register is left.
    pub fn push(&mut self, expr: Expr, dtype: DType) -> Register {
        let register = self.instructions.len().try_into().expect("a program has 65,536 registers");
        self.instructions.push(Instruction { expr, dtype });
        register
    }

    /// The type of a register.
    pub fn dtype(&self, register: Register) -> DType {
        self.instructions[usize::from(register)].dtype
    }

    /// The type of the elements of a slot, or `None` if it is an [`Expr::Index`].
    pub fn slot_dtype(&self, slot: Slot) -> Option<DType> {
        let loaded = self.instructions.iter().find_map(|step| match step.expr {
            Expr::Load(from) | Expr::Gather(from, _) if from == slot => Some(step.dtype),
            _ => None,
        });
        let stored = || self.stores.iter().find(|store| store.slot == slot);
        let reduced = || self.reduction.filter(|reduction| reduction.slot == slot);
        loaded
            .or_else(|| stored().map(|store| self.dtype(store.value)))
            .or_else(|| reduced().map(|r| r.reducer.output(self.dtype(r.value))))
    }

    /// The table operations, in order.
    pub fn operations(&self) -> impl Iterator<Item = Op> + '_ {
        self.instructions.iter().filter_map(|step| match step.expr {
            Expr::Apply(op, _) => Some(op),
            _ => None,
        })
    }
}
