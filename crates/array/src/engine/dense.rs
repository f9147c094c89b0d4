//! Hands the CPU's floating-point matrix products and factorisations to faer.

use anyq_dense::{Field, Matrix, Task};
use anyq_ir::{DType, Matmul, Matrices};
use anyq_runtime::hal::{BlasType, Factorisation, Routine, ThreadPool};
use std::ops::Range;

/// A product of fewer multiplications is done sooner by plain loops.
const TINY: usize = 64;
/// The multiplications that are worth a thread.
const TASK: usize = 1 << 19;
/// The columns of a product that faer's widest kernel takes in double precision.
const STRIP: usize = 48;

/// Multiplies the matrices and returns true, or returns false if they are not of faer's kind.
///
/// # Safety
/// The factors and the output are valid.
pub(super) unsafe fn matmul(matmul: &Matmul, pool: &ThreadPool) -> bool {
    let &Matmul { dtype, batch, m, n, k, left, right, output } = matmul;
    let field = match dtype {
        DType::F32 => Field::F32,
        DType::F64 => Field::F64,
        DType::C64 => Field::C64,
        DType::C128 => Field::C128,
        _ => return false,
    };
    let (size, steps) = (dtype.size() as isize, (m * n).saturating_mul(k));
    // A complex number is aligned only for its parts, so a stride can be half an element.
    let uneven = |stride: &isize| stride % size != 0;
    if steps <= TINY || left.strides.iter().chain(&right.strides).any(uneven) {
        return false;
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
        // SAFETY: the caller's contract, and each call has a part of the products to itself.
        unsafe { anyq_dense::matmul(field, part(product, &rows, &columns), left, right, threads) };
    };
    if m.min(n) == 1 || steps < 2 * TASK || batch >= 4 * pool.threads() {
        // With a vector for a factor, each multiplication waits for memory.
        let effort = steps.saturating_mul(if m.min(n) == 1 { 8 } else { 1 });
        share(pool, batch, effort, &|pair, threads| multiply(pair, 0..m, 0..n, threads));
        return true;
    }
    // A thread keeps a strip of the right factor in its own cache. That is a quarter faster than
    // faer's threads, which share the whole of it.
    let width = if n <= 2048 && size >= 8 { STRIP } else { 2 * STRIP };
    let strips = n.div_ceil(width);
    let height = m.div_ceil((3 * pool.threads()).div_ceil(batch * strips)).next_multiple_of(32);
    let each = strips * m.div_ceil(height);
    pool.for_each(batch * each, &|at| {
        let (row, column) = (at % each / strips * height, at % strips * width);
        multiply(at / each, row..m.min(row + height), column..n.min(column + width), 1);
    });
    true
}

/// Calls `work` with each index of a stack and the threads that it may use, given the
/// multiplications that each takes. Threads take whole matrices where there are enough.
fn share(pool: &ThreadPool, batch: usize, effort: usize, work: &(dyn Fn(usize, usize) + Sync)) {
    let threads = pool.threads().min(effort / TASK);
    if threads > batch {
        pool.install(|| (0..batch).for_each(|index| work(index, threads)));
    } else {
        let each = (TASK / effort).max(1);
        pool.for_each(batch.div_ceil(each), &|task| {
            (task * each..batch.min((task + 1) * each)).for_each(|index| work(index, 1));
        });
    }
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
pub(super) unsafe fn factorise(job: &Factorisation, pool: &ThreadPool) {
    let [m, n, k] = job.sizes.map(|size| size as usize);
    let complex = job.element == BlasType::DoubleComplex;
    // Even the least matrix takes as long as some thousands of multiplications in a product.
    let effort = (m * n).saturating_mul(m.min(n).max(k)).saturating_add(4096);
    share(pool, job.batch, effort, &|index, threads| {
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
    });
}
