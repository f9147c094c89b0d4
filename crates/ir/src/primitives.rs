//! The work that is not an [`ArrayProgram`](crate::ArrayProgram).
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

/// Finds the elements that a [`Sort`] would put at some positions of each row.
#[derive(Clone, Copy, Debug)]
pub struct Select<'a> {
    /// An integer or real floating-point type.
    pub dtype: DType,
    /// The number of rows, and of elements in each.
    pub shape: [usize; 2],
    /// The C-ordered elements, which stay as they are.
    pub input: usize,
    /// The positions: at least one, strictly ascending.
    pub ranks: &'a [usize],
    /// What the output holds.
    pub result: Selected,
    /// The C-ordered result.
    pub output: usize,
}

/// The result of a [`Select`] for one row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Selected {
    /// One element for each rank. A zero or a NaN may lose its sign and payload.
    Ranked,
    /// All elements, with none greater before a rank and none less after it.
    Partition,
    /// The `int64` positions in the row of the elements of such a partition.
    PartitionIndices,
}

/// Pairs the true elements of a contiguous `bool` vector, in order, with those of a packed vector.
#[derive(Clone, Copy, Debug)]
pub struct Compact {
    /// The `bool` vector.
    pub mask: usize,
    /// Its number of elements.
    pub len: usize,
    /// The contiguous packed vector.
    pub packed: usize,
    /// Its number of elements, which the caller counted. If another thread has changed the mask
    /// since, the results may be wrong, but every access and every position stays in range.
    pub count: usize,
    /// What moves.
    pub packing: Packing,
}

/// What a [`Compact`] moves. An `array` is contiguous and as long as the mask.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "the variants describe their fields")]
pub enum Packing {
    /// The packed vector gets the `int64` positions.
    Positions,
    /// `packed = array[mask]`, for elements of `dtype`.
    Read { dtype: DType, array: usize },
    /// `array[mask] = packed`, for elements of `dtype`.
    Write { dtype: DType, array: usize },
}

/// Evenly spaced real numbers, one for each sample of a [`Histogram`].
#[derive(Clone, Copy, Debug)]
pub struct Column {
    /// Their type.
    pub dtype: DType,
    /// The first.
    pub address: usize,
    /// The stride, of any sign.
    pub stride: isize,
}

/// One axis of a [`Histogram`].
#[derive(Clone, Copy, Debug)]
pub struct Binning {
    /// The coordinate of each sample.
    pub values: Column,
    /// The number of bins.
    pub bins: usize,
    /// `bins + 1` contiguous ascending edges, to whose type the values are converted: `float64`, or
    /// `float32` on a device without it. A bin includes its left edge, and the last its right one
    /// too. With `None`, the values are integers that number the bins.
    pub edges: Option<usize>,
}

/// Adds each sample to its cell. One that is NaN or outside the bins on any axis is left out.
#[derive(Clone, Copy, Debug)]
pub struct Histogram<'a> {
    /// The number of samples.
    pub len: usize,
    /// The axes. Only the host's engine takes more than one.
    pub axes: &'a [Binning],
    /// What each sample adds, if not 1. Only the host's engine takes weights.
    pub weights: Option<Column>,
    /// The C-ordered cells, which are added to: `float64` if the weights are floating-point, and
    /// else `int64`.
    pub output: usize,
}

/// Reduces segments of the middle axis of a C-ordered array. A segment runs from its start to the
/// next one or to the end of the axis, and always includes the element at its start.
#[derive(Clone, Copy, Debug)]
pub struct Segments {
    /// How elements are combined, with the types that it allows; never an index.
    pub reducer: Reducer,
    /// The type of the input and of the output; not `float16`.
    pub dtype: DType,
    /// The extents before, of and after the axis.
    pub shape: [usize; 3],
    /// The elements.
    pub input: usize,
    /// Contiguous `int64` positions on the axis. One that is out of range counts as the last.
    pub starts: usize,
    /// Their number.
    pub count: usize,
    /// The C-ordered results, with `count` entries on the axis.
    pub output: usize,
}

/// Work that only the host's engine does. Other devices compose it of fused programs. All vectors
/// are contiguous.
#[derive(Clone, Copy, Debug)]
pub enum HostPrimitive {
    /// Counts the true elements of a `bool` vector.
    Count {
        /// The vector.
        mask: usize,
        /// Its number of elements.
        len: usize,
        /// One `int64`.
        output: usize,
    },
    /// Finds the greatest of some integers as a `uint64`, in which a negative one is from 2^63 up.
    Greatest {
        /// Their type.
        dtype: DType,
        /// The vector.
        values: usize,
        /// Its number of elements.
        len: usize,
        /// One `uint64`.
        output: usize,
    },
    /// Copies rows from computed offsets.
    GatherRows {
        /// What the offsets count from.
        table: usize,
        /// An `int64` number of bytes for each row, which the caller has checked.
        offsets: usize,
        /// The number of rows, and of bytes in each.
        shape: [usize; 2],
        /// The rows, one after another.
        output: usize,
    },
    /// See [`Interpolate`].
    Interpolate(Interpolate),
    /// See [`Correlate`].
    Correlate(Correlate),
}

/// The product of a CSR or CSC matrix with a dense one. Indices and pointers are clamped to their range.
#[derive(Clone, Copy, Debug)]
pub struct SparseProduct {
    /// A floating-point type other than `float16`.
    pub dtype: DType,
    /// Whether indices and pointers are `int64`, and not `int32`.
    pub wide: bool,
    /// The rows of the output, the rows of the dense matrix, and the columns of both. None is 0.
    pub shape: [usize; 3],
    /// Whether the lines of the sparse matrix are its columns.
    pub by_columns: bool,
    /// The number of its entries.
    pub entries: usize,
    /// Their values.
    pub values: usize,
    /// The position of each within its line.
    pub indices: usize,
    /// Where each line starts among the entries, and where the last ends.
    pub pointers: usize,
    /// The dense matrix, in C's order.
    pub dense: usize,
    /// The result, in C's order.
    pub output: usize,
}

/// NumPy's `interp` of `float64` vectors. Beyond the knots, a result is the nearest value.
#[derive(Clone, Copy, Debug)]
pub struct Interpolate {
    /// The ascending coordinates of the known points.
    pub knots: usize,
    /// Their values.
    pub values: usize,
    /// Their number: at least 2.
    pub len: usize,
    /// The coordinates at which to interpolate.
    pub points: usize,
    /// Their number.
    pub count: usize,
    /// A result for each.
    pub output: usize,
}

/// `output[i]` is the sum of `signal[i + k - before] * taps[k]` over the `k` for which both exist.
#[derive(Clone, Copy, Debug)]
pub struct Correlate {
    /// `float32` or `float64`.
    pub dtype: DType,
    /// The longer vector.
    pub signal: usize,
    /// Its number of elements.
    pub len: usize,
    /// The shorter vector.
    pub taps: usize,
    /// Its number of elements.
    pub width: usize,
    /// How far the first window starts before the signal; less than `width`.
    pub before: usize,
    /// The number of results; at most `len + before`.
    pub count: usize,
    /// The results.
    pub output: usize,
}

/// What a [`Scatter`] does with rows that have the same position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Collision {
    /// There are none.
    Impossible,
    /// The last one wins.
    Last,
    /// Each row, repeated or not, gives `target = op(target, value)`, as if in order. The
    /// operation takes and returns the scatter's type. One of a single operand ignores the value.
    Combine(Op),
}

/// Writes row `i` of a matrix at `target + positions[i] * step`. Rows with different positions do
/// not overlap.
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
    /// A contiguous `int64` for each row. One that is not in `0..extent` counts as the last that
    /// is.
    pub positions: usize,
    /// The bound on the positions.
    pub extent: usize,
    /// The bytes from one position to the next: 1, or at least an element's in either direction.
    pub step: isize,
    /// Where position 0 is.
    pub target: usize,
    /// The stride of a row in the target.
    pub target_stride: isize,
    /// What to do with equal positions.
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
