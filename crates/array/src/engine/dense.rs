//! Hands the CPU's factorisations to faer.

use super::interrupt::InterruptiblePool;
use anyq_cpu::{OutOfMemory, Threads};
use anyq_dense::FactoriseTask;
use anyq_runtime::hal::{BlasType, Factorisation, Routine};
use std::sync::OnceLock;

/// The multiplications that are worth a thread.
const TASK: usize = 1 << 19;

/// Fails if the system refuses a thread the buffer that faer keeps for it.
type Outcome = Result<(), OutOfMemory>;

/// Calls `task` with each index below `count`, in parallel, until one fails.
fn try_each(
    pool: &InterruptiblePool<'_>,
    count: usize,
    task: &(dyn Fn(usize) -> Outcome + Sync),
) -> Outcome {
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
    pool: &InterruptiblePool<'_>,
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
        Routine::Lu | Routine::Solve { .. } | Routine::Triangular { .. } | Routine::Cholesky => {
            return 0;
        }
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
pub(super) unsafe fn factorise(job: &Factorisation, pool: &InterruptiblePool<'_>) -> Outcome {
    let [m, n, k] = job.sizes.map(|size| size as usize);
    let complex = job.element == BlasType::DoubleComplex;
    // Even the least matrix takes as long as some thousands of multiplications in a product.
    let effort = (m * n).saturating_mul(m.min(n).max(k)).saturating_add(4096);
    share(pool, job.batch, effort, &|index, threads| {
        anyq_dense::reserve_buffers(threads).map_err(OutOfMemory)?;
        let [a, b, c, d] = job.addresses(index);
        let task = match job.routine {
            Routine::Lu => FactoriseTask::Lu { pivots: b },
            Routine::Solve { transposition } => {
                FactoriseTask::Solve { pivots: b, transposition, sides: c, columns: k }
            }
            Routine::Triangular { lower, unit, transposed } => {
                FactoriseTask::Triangular { lower, unit, transposed, sides: b, columns: k }
            }
            Routine::Cholesky => FactoriseTask::Cholesky,
            Routine::Qr => FactoriseTask::Qr { scales: b },
            Routine::Q => FactoriseTask::Q { scales: b, reflectors: k },
            Routine::Eigh { vectors } => FactoriseTask::Eigh { values: b, vectors },
            Routine::Svd => FactoriseTask::Svd { values: b, u: c, columns: k, vh: d },
            Routine::SmallSvd { .. } => unreachable!("it is only for a vendor's library"),
            Routine::Eig { vectors } => {
                FactoriseTask::Eig { values: b, vectors: vectors.then_some(c) }
            }
        };
        // SAFETY: the job's operands are valid, and only this call uses those of matrix `index` and
        // its status.
        unsafe {
            let succeeded = anyq_dense::factorise(task, complex, a, [m, n], threads);
            *(job.statuses as *mut i32).add(index) = i32::from(!succeeded);
        }
        Ok(())
    })
}
