//! Compiles the kernels of several launches side by side, before the first of them runs.
//!
//! A generator of its own rehearses the launches, to learn their sources. What is built stays in the
//! context, where the real launches find it.

use super::compile::{build, describe};
use super::labels;
use anyq_codegen::{Executor, KernelGenerator, KernelId, Target};
use anyq_ir::{ArrayProgram, Launch};
use anyq_runtime::hal::{Arg, Gemm, NdRange};
use anyq_runtime::{Error, Lock, Queue, Result, blocking};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// A compiler can take some hundreds of megabytes.
const MOST_THREADS: usize = 8;

/// Notes sources, and does nothing else.
#[derive(Default)]
struct SourceCollector(Vec<String>);

impl Executor for SourceCollector {
    fn build(&mut self, _: &Target, source: &str, _: &[&str]) -> Result<KernelId> {
        self.0.push(source.into());
        Ok(0)
    }

    fn scratch(&mut self, _: usize) -> Result<usize> {
        Ok(0)
    }

    fn table(&mut self, _: &[u8]) -> Result<usize> {
        Ok(0)
    }

    fn zero(&mut self, _: usize, _: usize) -> Result<()> {
        Ok(())
    }

    fn launch(&mut self, _: KernelId, _: &NdRange, _: &[Arg<'_>]) -> Result<()> {
        Ok(())
    }

    fn has_blas(&mut self) -> Result<bool> {
        Ok(false)
    }

    fn gemm(&mut self, _: &Gemm) -> Result<()> {
        Ok(())
    }
}

/// Builds what `launches` need, if that is several sources. Returns those that failed.
pub(super) fn build_all(
    queue: &Queue,
    target: &Target,
    launches: &[(&ArrayProgram, Launch)],
) -> Vec<(String, Error)> {
    let (mut generator, mut sources) = (KernelGenerator::new(target.clone()), Vec::new());
    for (program, launch) in launches {
        let mut rehearsal = SourceCollector::default();
        // The real launch has the same error, and reports it.
        _ = generator.run(&mut rehearsal, program, launch);
        let new = rehearsal.0.into_iter().filter(|source| !is_built(queue, target, source));
        sources.extend(new.map(|source| (source, *program, &launch.shape)));
    }
    if sources.len() < 2 {
        return Vec::new();
    }
    let (next, mut failed) = (AtomicUsize::new(0), Lock::new(Vec::new()));
    let work = || {
        while let Some((source, program, shape)) = sources.get(next.fetch_add(1, Relaxed)) {
            let _label = labels::kernel([*program], shape, "");
            if let Err(error) = build(queue, target, source) {
                failed.lock().push((source.clone(), error));
            }
        }
    };
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    blocking(|| {
        std::thread::scope(|scope| {
            for _ in 0..sources.len().min(cores).min(MOST_THREADS) {
                // If the system refuses every thread, each launch builds its own kernel.
                _ = std::thread::Builder::new().spawn_scoped(scope, work);
            }
        });
    });
    std::mem::take(failed.get_mut())
}

fn is_built(queue: &Queue, target: &Target, source: &str) -> bool {
    anyq_runtime::Program::shared(queue, &describe(target, source)).is_some()
}
