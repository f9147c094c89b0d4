//! From several closed batches over the same rows to one call of the engine.

use super::batch::Batch;
use super::lowering::{Launcher, Outputs};
use super::rows::Run;
use crate::engine::{Work, labels};
use anyq_ir::{Pipeline, Slot, Stage};
use anyq_runtime::{ErrorKind, Queue, Result, Usm};
use std::sync::Arc;

/// With fewer points, arrays stay in the cache from one launch to the next anyway.
const LEAST_POINTS: usize = if cfg!(test) { 1 << 10 } else { 1 << 15 };
/// The temporaries of a pipeline exist all at once, except on the host. They may take one part in
/// so many of the device's memory.
const MEMORY_PARTS: u64 = 8;

/// A pipeline that is ready to run.
#[derive(Default)]
struct Lowered<'a> {
    pipeline: Pipeline,
    memory: Vec<&'a Usm>,
    stored_bytes: usize,
}

impl Launcher {
    /// Whether `batch` could start a pipeline, and so is worth keeping back for later ones.
    pub fn leads(&mut self, batch: &Batch, queue: &Queue) -> bool {
        batch.reduction.is_some()
            && batch.size() >= LEAST_POINTS
            && batch.row_axis(self.engine.longest_row(queue)).is_some()
    }

    /// As [`close`](Self::close), for the first of `batches` and those that make a pipeline with it.
    pub fn close_first(&mut self, batches: &mut [Batch], queue: &Queue) -> Result<()> {
        match self.launch_pipeline(batches, queue)? {
            Some((count, outcome)) => {
                for batch in &mut batches[..count] {
                    outcome.as_ref().err().inspect(|error| batch.fail(error));
                    batch.clear();
                }
                outcome
            }
            None => self.close(&mut batches[0], queue),
        }
    }

    /// The number of batches that ran as a pipeline, if any did, and how that went. The outer error
    /// is an interrupt, which comes before any of them has started.
    fn launch_pipeline(
        &mut self,
        batches: &[Batch],
        queue: &Queue,
    ) -> Result<Option<(usize, Result<()>)>> {
        if batches.len() < 2 || !self.leads(&batches[0], queue) {
            return Ok(None);
        }
        let run = Run::new(batches, self.engine.longest_row(queue));
        let [first, .., last] = run.batches else { return Ok(None) };
        let Lowered { pipeline, memory, stored_bytes } = match self.lower(&run, queue) {
            Ok(Some(lowered)) if lowered.pipeline.stages.len() > 1 => lowered,
            Err(error) if error.kind() == ErrorKind::Interrupted => return Err(error),
            // One at a time, the batches may fit, or else each gives its error to its own results.
            _ => return Ok(None),
        };
        let programs = pipeline.stages.iter().map(|stage| &stage.program);
        let _label = labels::batch(programs, &first.shape, last.reason.name());
        // SAFETY: each binding is a view of a temporary, or of allocated storage in `memory`.
        match unsafe { self.engine.pipeline(Work { queue, memory: &memory }, &pipeline) } {
            Err(error) if error.kind() == ErrorKind::Interrupted => Err(error),
            outcome => {
                self.count(last.reason, stored_bytes);
                Ok(Some((run.batches.len(), outcome)))
            }
        }
    }

    /// Gives the results of `run` their memory, unless there is too little for its temporaries.
    fn lower<'a>(&mut self, run: &Run<'a>, queue: &Queue) -> Result<Option<Lowered<'a>>> {
        let (mut temporaries, mut pitches): (Vec<_>, Vec<_>) = run.temporaries().unzip();
        if !self.on_host {
            let bytes = temporaries.drain(..).map(|storage| storage.bytes as u64).sum::<u64>();
            if bytes > queue.device().info().global_mem_size / MEMORY_PARTS {
                return Ok(None);
            }
            pitches.clear();
        }
        let pipeline = Pipeline { rows: run.rows, stages: Vec::new(), temporaries: pitches };
        let mut lowered = Lowered { pipeline, ..Lowered::default() };
        for batch in run.batches {
            let outputs: Outputs = batch.outputs().collect();
            if outputs.is_empty() {
                continue;
            }
            self.compile(batch, &outputs);
            let mut own = smallvec::SmallVec::new();
            for (at, &slot) in self.slots.iter().enumerate() {
                let Some(storage) = &batch.views[usize::from(slot)].storage else { continue };
                storage.check()?;
                if let Some(number) = temporaries.iter().position(|it| Arc::ptr_eq(it, storage)) {
                    own.push((at as Slot, number));
                    continue;
                }
                storage.prepare(queue, self.on_host)?;
                lowered.memory.extend(storage.usm());
                lowered.stored_bytes += if outputs.contains(&slot) { batch.bytes(slot) } else { 0 };
            }
            self.bind(batch, &batch.order());
            let (program, launch) = (self.program.clone(), self.launch.clone());
            lowered.pipeline.stages.push(Stage { program, launch, temporaries: own });
        }
        Ok(Some(lowered))
    }
}
