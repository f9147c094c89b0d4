//! Runs the stages of a pipeline on one block of rows after another.

use std::ops::Range;
use std::sync::OnceLock;

use anyq_ir::{Launch, Pipeline, Stage};

use crate::buffer::{AlignedBytes, LINE, OutOfMemory};
use crate::threads::{Alone, part};
use crate::{Threads, copy};

/// The most points in a row of a pipeline. Longer ones would not stay in the second cache.
pub const LONGEST_ROW: usize = 1 << 14;
/// About the bytes that a block touches.
const BLOCK_BYTES: usize = 384 << 10;

/// Runs every stage at every point.
///
/// # Safety
/// That of [`run`](crate::run) for each stage, but for the addresses in temporaries.
pub unsafe fn pipeline(pipeline: &Pipeline, threads: &dyn Threads) -> Result<(), OutOfMemory> {
    let Pipeline { rows, ref stages, ref temporaries } = *pipeline;
    let block = (BLOCK_BYTES / row_bytes(pipeline)).min(rows / (4 * threads.count())).max(1);
    let points = stages.iter().map(|stage| stage.launch.size() / rows * block).sum::<usize>();
    let block_bytes = |pitch: &usize| (pitch * block).next_multiple_of(LINE);
    let task = |blocks: Range<usize>| {
        let mut buffer = AlignedBytes::new(temporaries.iter().map(block_bytes).sum())?;
        let starts: Vec<_> = (temporaries.iter())
            .scan(buffer.address(), |next, pitch| {
                Some(std::mem::replace(next, *next + block_bytes(pitch)))
            })
            .collect();
        for range in blocks.map(|at| part(at, block, rows)) {
            for stage in stages {
                let launch = narrow(stage, rows, &range, &starts);
                // SAFETY: the launch is some rows of a valid stage. No other task has those rows,
                // and its temporaries are in this task's buffer.
                unsafe { crate::run(&stage.program, &launch, &Alone) }?;
            }
        }
        Ok(())
    };
    let refusal = OnceLock::new();
    threads.share(rows.div_ceil(block), points as f32, &|blocks| {
        task(blocks).unwrap_or_else(|error| _ = refusal.set(error));
    });
    refusal.into_inner().map_or(Ok(()), Err)
}

/// About the bytes that a row touches: the temporaries, and the other operands of the widest stage.
fn row_bytes(Pipeline { rows, stages, temporaries }: &Pipeline) -> usize {
    let operands = |Stage { launch, .. }: &Stage| {
        let strides = launch.bindings.iter().map(|binding| binding.strides[0].unsigned_abs());
        // A slice of a wider array leaves the rest of each row alone.
        let most = 16 * launch.size() / rows;
        strides.map(|stride| most.min(stride * (launch.shape[0] / rows))).sum::<usize>()
    };
    (stages.iter().map(operands).max().unwrap_or(0) + temporaries.iter().sum::<usize>()).max(1)
}

/// The launch of `stage` on `range` of its `rows`, with the temporaries at `starts`.
fn narrow(stage: &Stage, rows: usize, range: &Range<usize>, starts: &[usize]) -> Launch {
    let mut launch = stage.launch.clone();
    let each = launch.shape[0] / rows;
    launch.shape[0] = each * range.len();
    for (slot, binding) in launch.bindings.iter_mut().enumerate() {
        binding.address = match stage.temporaries.iter().find(|(at, _)| usize::from(*at) == slot) {
            Some(&(_, temporary)) => starts[temporary] + binding.address,
            None => copy::step(binding.address, each * range.start, binding.strides[0]),
        };
    }
    launch.collapse();
    launch
}
