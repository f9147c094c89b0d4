//! A vendor's matrix products, which some queues offer.

use crate::Result;

/// The element types that every BLAS has, in the order of their letters: S, D, C and Z.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlasType {
    /// `f32`.
    Single,
    /// `f64`.
    Double,
    /// Two `f32`.
    Complex,
    /// Two `f64`.
    DoubleComplex,
}

/// A stack of matrices whose rows, or else columns, are contiguous. Distances are in elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Factor {
    /// The first element, aligned to its whole size.
    pub address: usize,
    /// Whether it is the columns that are contiguous.
    pub by_columns: bool,
    /// The distance between those rows or columns, at least their length.
    pub pitch: i32,
    /// The distance between matrices, which may be 0.
    pub step: i64,
}

/// The products of `batch` pairs of an `m` by `k` and a `k` by `n` matrix. No size is 0.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the sentence above names the fields")]
pub struct Gemm {
    pub element: BlasType,
    pub batch: i32,
    pub m: i32,
    pub n: i32,
    pub k: i32,
    pub left: Factor,
    pub right: Factor,
    /// The products, in C order. What was there is not read.
    pub output: usize,
}

/// A vendor's library, bound to one [`Queue`](crate::Queue), whose rules its work follows.
pub trait Blas {
    /// Multiplies matrices in the full precision of their type.
    ///
    /// # Safety
    /// All the matrices are valid USM, and the output overlaps neither factor.
    unsafe fn gemm(&mut self, gemm: &Gemm) -> Result<()>;
}
