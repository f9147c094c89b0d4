//! The work that is not a [`Program`](crate::Program).
//!
//! Addresses are aligned as in a [`Binding`](crate::Binding), strides are in bytes, no extent is 0,
//! and outputs overlap nothing unless a field says so.

use crate::{DType, Op, Reducer};

/// Running results, each including its own element, along the middle axis of a C-ordered array.
#[derive(Clone, Copy, Debug)]
pub struct Scan {
    /// How elements are combined, with the types that it allows; never an index.
    pub reducer: Reducer,
    /// The type of the input and of the output.
    pub dtype: DType,
    /// The extents before, of and after the axis.
    pub shape: [usize; 3],
    /// The elements.
    pub input: usize,
    /// The results, C-ordered too. It may equal `input`.
    pub output: usize,
}

/// A stable ascending sort of each row of a C-ordered matrix. NaNs come last, whatever their sign,
/// and the two zeros are equal.
#[derive(Clone, Copy, Debug)]
pub struct Sort {
    /// An integer or real floating-point type.
    pub dtype: DType,
    /// The number of rows, and of elements in each.
    pub shape: [usize; 2],
    /// The elements, which stay as they are.
    pub input: usize,
    /// The sorted elements, or with `indices`, their `int64` positions within their rows.
    pub output: usize,
    /// Whether this is `argsort`.
    pub indices: bool,
}

/// Finds where values would go in a sorted vector, in the order of [`Sort`].
#[derive(Clone, Copy, Debug)]
pub struct Search {
    /// An integer or real floating-point type, of both `sorted` and `values`.
    pub dtype: DType,
    /// The contiguous vector. If it is not in fact sorted, any position up to `len` will do.
    pub sorted: usize,
    /// Its number of elements.
    pub len: usize,
    /// The contiguous values.
    pub values: usize,
    /// Their number.
    pub count: usize,
    /// Whether a value goes after its equals rather than before them.
    pub right: bool,
    /// An `int64` position for each value.
    pub output: usize,
}

/// Lists the positions of the true elements of a contiguous `bool` vector, in order.
#[derive(Clone, Copy, Debug)]
pub struct Compact {
    /// The vector.
    pub mask: usize,
    /// Its number of elements.
    pub len: usize,
    /// The `int64` positions.
    pub output: usize,
    /// How many the caller counted. Write no more, even if another thread has changed the mask.
    pub count: usize,
}

/// What a [`Scatter`] does with rows that have the same offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Collision {
    /// There are none.
    Impossible,
    /// The last one wins.
    Last,
    /// Each row, repeated or not, gives `target = op(target, value)`, as if in order. The
    /// operation takes two operands of the scatter's type and returns that type.
    Combine(Op),
}

/// Writes row `i` of a matrix at `target + offsets[i]`. The caller has checked the offsets, and
/// rows with different offsets do not overlap.
#[derive(Clone, Copy, Debug)]
pub struct Scatter {
    /// The type of the values and of the target.
    pub dtype: DType,
    /// The number of rows, and of elements in each.
    pub shape: [usize; 2],
    /// The matrix.
    pub values: usize,
    /// Its strides, which may be 0.
    pub value_strides: [isize; 2],
    /// A contiguous `int64` number of bytes for each row, from 0 up to but excluding `span`.
    pub offsets: usize,
    /// A bound on the offsets, for sizing tables and radix passes.
    pub span: usize,
    /// What the offsets count from.
    pub target: usize,
    /// The stride of a row in the target.
    pub target_stride: isize,
    /// What to do with equal offsets.
    pub collision: Collision,
}

/// A stack of matrices.
#[derive(Clone, Copy, Debug)]
pub struct Matrices {
    /// The first element of the first.
    pub address: usize,
    /// The strides between matrices, rows and columns; any sign, 0 to repeat.
    pub strides: [isize; 3],
}

/// The products of `batch` pairs of an `m` by `k` and a `k` by `n` matrix.
#[derive(Clone, Copy, Debug)]
pub struct Matmul {
    /// The type of all three, which is neither `bool` nor `float16`. Integers wrap.
    pub dtype: DType,
    /// The number of products.
    pub batch: usize,
    /// The rows of a product.
    pub m: usize,
    /// The columns of a product.
    pub n: usize,
    /// The terms in each of its elements.
    pub k: usize,
    /// The left factors.
    pub left: Matrices,
    /// The right factors.
    pub right: Matrices,
    /// The C-ordered products. What was there is not read.
    pub output: usize,
}
