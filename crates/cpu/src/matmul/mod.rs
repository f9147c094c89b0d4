//! Matrix products.
//!
//! `method` chooses a kernel and feeds it blocks that fit the caches, and `parallel` divides a
//! product between threads. Only `kernels` knows the type of the elements. The order in which
//! terms are added depends on extents and strides, and never on addresses or the number of threads.

mod kernels;
mod method;
mod packing;
mod parallel;
mod product;
mod simd;

use anyq_ir::{Matmul, Matrices};

use crate::copy::step;
use crate::loops::{Level, TABLE};
use crate::{OutOfMemory, Threads};
use kernels::Kernels;
use method::Method;
use product::{MatrixView, Product};

/// A dot product of up to so many terms goes straight to its kernel.
const SHORT_DOT: usize = 1 << 15;
/// With fewer terms, computing both triangles of a symmetric product is quicker than copying one.
const WORTH_MIRRORING: usize = 48;

/// Multiplies matrices. The product of a matrix and its own transpose is exactly symmetric.
///
/// # Safety
/// The factors and the output are valid, the output overlaps neither, and no extent is 0.
pub unsafe fn matmul(matmul: &Matmul, threads: &dyn Threads) -> Result<(), OutOfMemory> {
    // SAFETY: the matrices are valid and not empty, the output overlaps neither factor, and this
    // processor has the table's level.
    unsafe { matmul_at(TABLE.level, matmul, threads) }
}

/// As [`matmul`], with the kernels of `level`, which the processor must have.
#[inline(always)]
pub(crate) unsafe fn matmul_at(
    level: Level,
    matmul: &Matmul,
    threads: &dyn Threads,
) -> Result<(), OutOfMemory> {
    let &Matmul { dtype, batch, m, n, k, left, right, output } = matmul;
    let kernels = Kernels::of(level, dtype);
    let view =
        |Matrices { address, strides: [_, down, across] }| MatrixView { address, down, across };
    let output = MatrixView::contiguous(output, n, kernels.size);
    let mut first = Product::new([m, n, k], view(left), view(right), output);
    let is_dot = batch * m * n == 1 && k <= SHORT_DOT;
    if is_dot && let Some(kernel) = method::for_dot(kernels, &first) {
        // SAFETY: `first` is the caller's only product, and the kernel suits its strides.
        unsafe { kernel(&first) };
        return Ok(());
    }

    let method = Method::choose(kernels, &mut first);
    // Every tile adds its terms in the same order, so tiles are symmetric without a copy.
    let mirrored = m == n
        && left.address == right.address
        && left.strides[1..] == [right.strides[2], right.strides[1]]
        && (batch == 1 || left.strides[0] == right.strides[0])
        && (k >= WORTH_MIRRORING || !method.is_tiles());
    if mirrored && method.is_tiles() {
        first = first.lower_triangle();
    }
    let [left_pitch, right_pitch] = match method.transposed {
        true => [right.strides[0], left.strides[0]],
        false => [left.strides[0], right.strides[0]],
    };
    let pair = |index| {
        let mut pair = first;
        pair.left.address = step(first.left.address, index, left_pitch);
        pair.right.address = step(first.right.address, index, right_pitch);
        pair.output.address += index * m * n * kernels.size;
        pair
    };
    // SAFETY: each pair is one of the caller's, laid out like the one that chose the method.
    unsafe { parallel::multiply_stack(&method, batch, pair, threads) }?;
    if mirrored {
        // SAFETY: the outputs are square, and their lower triangles have been written.
        unsafe { parallel::mirror(kernels, output, batch, m, threads) };
    }
    Ok(())
}
