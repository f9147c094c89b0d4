//! Divides products between threads.

use std::sync::OnceLock;

use super::kernels::Kernels;
use super::method::Method;
use super::product::{MatrixView, Product, Update, parts};
use crate::buffer::AlignedBytes;
use crate::threads::part;
use crate::{OutOfMemory, Threads};

/// The nanoseconds of a product that is not divided.
const BRIEF: f32 = 50_000.0;
/// The most nanoseconds in a task, since work can be interrupted only between tasks.
const LONGEST_TASK: f32 = 30_000_000.0;
/// In a stack of so many products, each thread takes whole ones.
const MANY: usize = 32;
/// Tasks start at multiples of so many rows, so that kernels group rows alike in any division.
const ROW_GROUP: usize = 8;
/// The least terms in a slab, the most slabs, and the most bytes of their partial sums.
const SLAB_TERMS: usize = 128;
const MOST_SLABS: usize = 64;
const SLAB_BYTES: usize = 1 << 20;

type Outcome = Result<(), OutOfMemory>;

/// Computes `pair(index)` for each index below `batch`.
///
/// # Safety
/// The products are valid, have contiguous outputs of their own, and are laid out as `method`
/// expects.
#[inline]
pub unsafe fn multiply_stack(
    method: &Method,
    batch: usize,
    pair: impl Fn(usize) -> Product + Sync,
    threads: &dyn Threads,
) -> Outcome {
    // SAFETY: the index is below `batch`, and only one thread is given it.
    let alone = |index| unsafe { method.run(&pair(index)) };
    if method.nanoseconds * (batch as f32) < BRIEF {
        return (0..batch).try_for_each(alone);
    }
    if method.nanoseconds < if batch < MANY { BRIEF } else { LONGEST_TASK } {
        let refusal = OnceLock::new();
        threads.share(batch, method.nanoseconds, &|mut indices| {
            indices.try_for_each(alone).unwrap_or_else(|error| _ = refusal.set(error));
        });
        return refusal.into_inner().map_or(Ok(()), Err);
    }
    // SAFETY: these are the caller's products, one at a time.
    (0..batch).try_for_each(|index| unsafe { multiply(method, &pair(index), threads) })
}

/// Into how many slabs to divide the terms. Each has its own output, and these are then added.
/// That changes the rounding, so the threads have no say.
fn slabs(method: &Method, product: &Product) -> usize {
    let &Product { m, n, k, .. } = product;
    // A slab that is shallower than a block would cut the rows of a factor into short reads.
    let most = k / method.depth.max(SLAB_TERMS);
    let most = most.min(SLAB_BYTES / (m * n * method.kernels.size)).min(MOST_SLABS);
    1 << most.min((2.0 * method.nanoseconds / BRIEF) as usize).max(1).ilog2()
}

/// Computes one valid product, for which `method` was chosen, in tasks that each take a block of
/// the output and a slab of the terms.
unsafe fn multiply(method: &Method, product: &Product, threads: &dyn Threads) -> Outcome {
    let (kernels, &Product { m, n, k, .. }) = (method.kernels, product);
    let thickness = k.div_ceil(slabs(method, product));
    let slabs = k.div_ceil(thickness);
    let output_bytes = m * n * kernels.size;
    let mut sums = AlignedBytes::new((slabs - 1) * output_bytes)?;
    let sums = sums.address();
    if slabs > 1 && product.needed_columns(1) < n {
        // SAFETY: the buffer and the output have these sizes. Elements that no task writes are
        // added too, and so must be initialised.
        unsafe {
            (sums as *mut u8).write_bytes(0, (slabs - 1) * output_bytes);
            (product.output.address as *mut u8).write_bytes(0, output_bytes);
        }
    }

    let wanted = threads.tasks(method.nanoseconds).min(4 * threads.count()).div_ceil(slabs);
    let [least, most] = method.widths(product);
    // Each strip of columns reads the left factor, and each band of rows packs the right one, which
    // costs about twice as much. This many strips make the sum least.
    let balanced = (2 * wanted * n).div_ceil(m).isqrt();
    let strips = balanced.min(wanted).min(n / least).max(n.div_ceil(most));
    let width = n.div_ceil(strips).next_multiple_of(kernels.tile_columns());
    let strips = n.div_ceil(width);
    let per_term = method.nanoseconds / (strips * k) as f32;
    let bands = (per_term * method.depth.min(thickness) as f32 / LONGEST_TASK) as usize + 1;
    let height = m.div_ceil(bands.max(wanted.div_ceil(strips))).next_multiple_of(ROW_GROUP);
    let bands = m.div_ceil(height);
    // Long tasks take their terms in several rounds.
    let rounds = (per_term * thickness as f32 / bands as f32 / LONGEST_TASK) as usize + 1;
    let round = thickness.div_ceil(rounds).next_multiple_of(method.depth);
    // The last blocks are cut into pieces, so that the threads finish together.
    let blocks = slabs * strips * bands;
    let pieces = if threads.count() > 1 { (height / 128).clamp(1, 4) } else { 1 };
    let whole = blocks.saturating_sub(threads.count());

    let refusal = OnceLock::new();
    for terms in parts(thickness, round) {
        threads.for_each(whole + (blocks - whole) * pieces, &|task| {
            let (index, rows) = match task.checked_sub(whole) {
                None => (task, 0..height),
                Some(late) => {
                    let each = height.div_ceil(pieces).next_multiple_of(ROW_GROUP);
                    (whole + late / pieces, part(late % pieces, each, height))
                }
            };
            let (slab, strip, top) =
                (index / bands / strips, index / bands % strips, index % bands * height);
            let mut own = product.terms(part(slab, thickness, k));
            if slab > 0 {
                (own.output.address, own.update) =
                    (sums + (slab - 1) * output_bytes, Update::Replace);
            }
            let rows = top + rows.start..m.min(top + rows.end);
            let terms = terms.start..terms.end.min(own.k);
            if !rows.is_empty() && !terms.is_empty() && refusal.get().is_none() {
                let block = own.block(rows, part(strip, width, n)).terms(terms);
                // SAFETY: no other task of this round has this block of this slab's output.
                unsafe { method.run(&block) }.unwrap_or_else(|error| _ = refusal.set(error));
            }
        });
    }
    refusal.into_inner().map_or(Ok(()), Err)?;
    for slab in 0..slabs - 1 {
        // SAFETY: the output is contiguous, and every slab has been written.
        unsafe { (kernels.add)(product.output.address, sums + slab * output_bytes, m * n) };
    }
    Ok(())
}

/// Copies the lower triangle of each of `batch` matrices of `n` by `n` to its upper one.
///
/// # Safety
/// The matrices are valid, and follow `first` with no gaps.
pub unsafe fn mirror(
    kernels: &Kernels,
    first: MatrixView,
    batch: usize,
    n: usize,
    threads: &dyn Threads,
) {
    /// The side of a square that is transposed within the first-level cache.
    const SIDE: usize = 32;
    let bands = n.div_ceil(SIDE);
    threads.share(batch * bands, (SIDE.min(n) * n) as f32 * 0.5, &|items| {
        for item in items {
            let (matrix, rows) = (first.from(item / bands * n, 0), part(item % bands, SIDE, n));
            // SAFETY: callers give a block above the diagonal in this task's rows. It is read from
            // below the diagonal, where no task writes.
            let copy = |row, column, shape| unsafe {
                (kernels.copy)(
                    matrix.from(row, column),
                    matrix.transposed().from(row, column),
                    shape,
                )
            };
            for row in rows.clone() {
                copy(row, row + 1, [1, rows.end - row - 1]);
            }
            for columns in parts(n, SIDE).skip(item % bands + 1) {
                copy(rows.start, columns.start, [rows.len(), columns.len()]);
            }
        }
    });
}
