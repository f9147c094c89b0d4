//! Hands the CPU's floating-point matrix products and factorisations to faer.

use super::interrupt::Pool;
use anyq_cpu::{OutOfMemory, Threads};
use anyq_dense::{Field, Matrix, Task};
use anyq_ir::{DType, Matmul, Matrices};
use anyq_runtime::hal::{BlasType, Factorisation, Routine};
use std::ops::Range;
use std::sync::OnceLock;

/// A product of fewer multiplications is done sooner by plain loops.
const TINY: usize = 64;
/// The multiplications that are worth a thread.
const TASK: usize = 1 << 19;
/// The columns of a product that faer's widest kernel takes in double precision.
const STRIP: usize = 48;
/// The most multiplications in a task times the bytes of an element: some 20 ms, after which an
/// interrupt is noticed.
const LONGEST: usize = 1 << 32;
/// The least results in a part of a product with a vector.
const PANEL: usize = 1024;

/// Fails if the system refuses a thread the buffer that faer keeps for it.
type Outcome = Result<(), OutOfMemory>;

/// Multiplies the matrices and returns true, or returns false if they are not of faer's kind.
///
/// # Safety
/// The factors and the output are valid.
pub(super) unsafe fn matmul(matmul: &Matmul, pool: &Pool<'_>) -> Result<bool, OutOfMemory> {
    let &Matmul { dtype, batch, m, n, k, left, right, output } = matmul;
    let field = match dtype {
        DType::F32 => Field::F32,
        DType::F64 => Field::F64,
        DType::C64 => Field::C64,
        DType::C128 => Field::C128,
        _ => return Ok(false),
    };
    let (size, steps) = (dtype.size() as isize, (m * n).saturating_mul(k));
    // A complex number is aligned only for its parts, so a stride can be half an element.
    let uneven = |stride: &isize| stride % size != 0;
    if steps <= TINY || left.strides.iter().chain(&right.strides).any(uneven) {
        return Ok(false);
    }
    let product =
        Matrices { address: output, strides: [m * n, n, 1].map(|pitch| pitch as isize * size) };
    let multiply = |pair: usize, rows: Range<usize>, columns: Range<usize>, threads: usize| {
        let part = |matrices: Matrices, rows: &Range<usize>, columns: &Range<usize>| {
            let [between, down, across] = matrices.strides;
            let start = pair as isize * between + rows.start as isize * down;
            Matrix {
                address: matrices
                    .address
                    .wrapping_add_signed(start + columns.start as isize * across),
                shape: [rows.len(), columns.len()],
                strides: [down / size, across / size],
            }
        };
        let (left, right) = (part(left, &rows, &(0..k)), part(right, &(0..k), &columns));
        if anyq_dense::needs_buffer(left, right) {
            anyq_dense::reserve_buffers(1).map_err(OutOfMemory)?;
        }
        // SAFETY: the caller's contract, and each call has a part of the products to itself.
        unsafe { anyq_dense::matmul(field, part(product, &rows, &columns), left, right, threads) };
        Ok(())
    };
    let longest = LONGEST / dtype.size();
    if m.min(n) == 1 {
        // With a vector for a factor, each multiplication waits for memory.
        let len = m.max(n);
        let panel = len.min((longest / 8 / k).max(PANEL));
        let panels = len.div_ceil(panel);
        share(pool, batch * panels, panel.saturating_mul(8 * k), &|at, threads| {
            let part = at % panels * panel..len.min((at % panels + 1) * panel);
            let (rows, columns) = if n == 1 { (part, 0..1) } else { (0..1, part) };
            multiply(at / panels, rows, columns, threads)
        })?;
        return Ok(true);
    }
    if steps < 2 * TASK || batch >= 4 * pool.count() && steps <= longest {
        share(pool, batch, steps, &|pair, threads| multiply(pair, 0..m, 0..n, threads))?;
        return Ok(true);
    }
    // A thread keeps a strip of the right factor in its own cache. That is a quarter faster than
    // faer's threads, which share the whole of it.
    let width = if n <= 2048 && size >= 8 { STRIP } else { 2 * STRIP };
    let strips = n.div_ceil(width);
    let height = m.div_ceil((3 * pool.count()).div_ceil(batch * strips));
    let height = height.min(longest / width.min(n) / k).max(1).next_multiple_of(32);
    let each = strips * m.div_ceil(height);
    try_each(pool, batch * each, &|at| {
        let (row, column) = (at % each / strips * height, at % strips * width);
        multiply(at / each, row..m.min(row + height), column..n.min(column + width), 1)
    })?;
    Ok(true)
}

/// Calls `task` with each index below `count`, in parallel, until one fails.
fn try_each(pool: &Pool<'_>, count: usize, task: &(dyn Fn(usize) -> Outcome + Sync)) -> Outcome {
    let refusal = OnceLock::new();
    pool.for_each(count, &|index| {
        if refusal.get().is_none() {
            task(index).unwrap_or_else(|error| _ = refusal.set(error));
        }
    });
    refusal.into_inner().map_or(Ok(()), Err)
}

/// Calls `work` with each index of a stack and the threads that it may use, given the
/// multiplications that each takes. Threads take whole matrices where there are enough.
fn share(
    pool: &Pool<'_>,
    batch: usize,
    effort: usize,
    work: &(dyn Fn(usize, usize) -> Outcome + Sync),
) -> Outcome {
    let threads = pool.count().min(effort / TASK);
    if threads > batch {
        return (pool.threads)
            .install(|most| (0..batch).try_for_each(|index| work(index, threads.min(most))));
    }
    let each = (TASK / effort).max(1);
    try_each(pool, batch.div_ceil(each), &|task| {
        (task * each..batch.min((task + 1) * each)).try_for_each(|index| work(index, 1))
    })
}

/// The most that `job` allocates on so many threads, by faer's own sums for its scratch.
pub(super) fn working_bytes(job: &Factorisation, threads: usize) -> usize {
    let [m, n, k] = job.sizes.map(|size| size as usize);
    let (copies, squares) = match job.routine {
        Routine::Lu | Routine::Solve { .. } | Routine::Cholesky => return 0,
        Routine::Qr => (0, 0),
        Routine::Q => (1, 0),
        Routine::Eigh { vectors } | Routine::Eig { vectors } => (2, if vectors { 3 } else { 0 }),
        Routine::Svd | Routine::SmallSvd { .. } => (1, if k > 0 { 10 } else { 3 }),
    };
    let least = m.min(n);
    let panels = 2 * least.min(128) * (m + n);
    let size = if job.element == BlasType::DoubleComplex { 16 } else { 8 };
    (copies * m * n + squares * least * least + panels) * size * job.batch.min(threads)
}

/// Does `job`, whose elements have double precision.
///
/// # Safety
/// The operands are valid.
pub(super) unsafe fn factorise(job: &Factorisation, pool: &Pool<'_>) -> Outcome {
    let [m, n, k] = job.sizes.map(|size| size as usize);
    let complex = job.element == BlasType::DoubleComplex;
    // Even the least matrix takes as long as some thousands of multiplications in a product.
    let effort = (m * n).saturating_mul(m.min(n).max(k)).saturating_add(4096);
    share(pool, job.batch, effort, &|index, threads| {
        anyq_dense::reserve_buffers(threads).map_err(OutOfMemory)?;
        let [a, b, c, d] = job.addresses(index);
        let task = match job.routine {
            Routine::Lu => Task::Lu { pivots: b },
            Routine::Solve { transposition } => {
                Task::Solve { pivots: b, transposition, sides: c, columns: k }
            }
            Routine::Cholesky => Task::Cholesky,
            Routine::Qr => Task::Qr { scales: b },
            Routine::Q => Task::Q { scales: b, reflectors: k },
            Routine::Eigh { vectors } => Task::Eigh { values: b, vectors },
            Routine::Svd => Task::Svd { values: b, u: c, columns: k, vh: d },
            Routine::SmallSvd { .. } => unreachable!("it is only for a vendor's library"),
            Routine::Eig { vectors } => Task::Eig { values: b, vectors: vectors.then_some(c) },
        };
        // SAFETY: the caller's contract, and each matrix has operands and a status of its own.
        unsafe {
            let succeeded = anyq_dense::factorise(task, complex, a, [m, n], threads);
            *(job.statuses as *mut i32).add(index) = i32::from(!succeeded);
        }
        Ok(())
    })
}
