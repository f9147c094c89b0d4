//! Runs of floating-point arithmetic whose running value stays in registers.
//!
//! A loop for each operation stores every intermediate value and loads it again, and takes one
//! stream of memory at a time. A chain takes a *block*, as many vectors as fit the registers,
//! through all of its links, so a formula costs about what a compiled loop would. Where rows are
//! short, a block spans several. Each link rounds as its row of the table does.

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
#[macro_use]
mod blocks;
mod link;
#[cfg(target_arch = "aarch64")]
mod neon;
#[cfg(target_arch = "x86_64")]
mod x86;

use anyq_ir::DType;

use crate::loops::Level;
pub use link::{
    BLOCK_BYTES, BLOCK_PITCH, BLOCK_ROWS, Chain, Link, LinkOp, LinkOperand, RowPointer,
};

/// What runs chains of `dtype` at `level`, if anything does.
pub fn for_type(level: Level, dtype: DType) -> Option<Chain> {
    cfg_select! {
        target_arch = "x86_64" => match (level, dtype) {
            (Level::Fma, DType::F32) => Some(blocks::run::<std::arch::x86_64::__m256>),
            (Level::Fma, DType::F64) => Some(blocks::run::<std::arch::x86_64::__m256d>),
            (Level::Avx512, DType::F32) => Some(blocks::run::<std::arch::x86_64::__m512>),
            (Level::Avx512, DType::F64) => Some(blocks::run::<std::arch::x86_64::__m512d>),
            _ => None,
        },
        target_arch = "aarch64" => match (level, dtype) {
            (Level::Fma, DType::F32) => Some(blocks::run::<std::arch::aarch64::float32x4_t>),
            (Level::Fma, DType::F64) => Some(blocks::run::<std::arch::aarch64::float64x2_t>),
            _ => None,
        },
        _ => Some((level, dtype)).and(None),
    }
}
