//! The contiguous loop of every operation and conversion, at this processor's SIMD level.

#[macro_use]
mod build;
mod casts;
mod float16;
mod folds;
mod level;
mod operations;
mod types;

use std::sync::LazyLock;

use anyq_ir::{DType, Op};
use types::{I64_U64, OpLoops, U64_I64};

pub use casts::{Casts, stopover};
pub use level::{Level, simd_level, with_avx2};
pub use types::{ErasedLoop, Folds, Loops};

/// Every loop of one level.
pub struct LoopTable {
    operations: Vec<OpLoops>,
    pub casts: Casts,
    /// As [`Folds::rows`], but counts the true elements of each row as an `int64`.
    pub count: ErasedLoop,
    pub level: Level,
}

/// The loops for this processor.
pub static TABLE: LazyLock<LoopTable> = LazyLock::new(|| LoopTable::new(Level::detect()));

impl LoopTable {
    /// Loops that may be called if the processor has `level`.
    pub fn new(level: Level) -> Self {
        Self {
            operations: operations::rows(level),
            casts: Casts::new(level),
            count: folds::counting(level),
            level,
        }
    }

    /// The loops for these types of the first two operands, or twice that of the only one.
    /// Where [`widens`], they take and give `float32` in place of `float16`.
    #[inline]
    pub fn get(&self, op: Op, first: DType, second: DType) -> &Loops {
        let column = match (first, second) {
            (DType::I64, DType::U64) => I64_U64,
            (DType::U64, DType::I64) => U64_I64,
            _ if op == Op::Where => second as usize,
            _ => first as usize,
        };
        self.operations[op as usize][column].as_ref().expect("the types were resolved")
    }

    /// The loops that combine elements of `dtype`, which does not [`widen`](widens), with `op`.
    #[inline]
    pub fn folds(&self, op: Op, dtype: DType) -> Folds {
        self.get(op, dtype, dtype).folds.expect("the operation is a reducer's")
    }
}

/// Whether an operand or result of this type is `float32` in the operation's loop.
#[inline]
pub fn widens(op: Op, dtype: DType) -> bool {
    dtype == DType::F16 && op != Op::Where
}
