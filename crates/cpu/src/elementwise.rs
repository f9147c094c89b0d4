//! Programs without a reduction.

use anyq_ir::{ArrayProgram, Binding, Launch};

use crate::buffer::LINE;
use crate::plan::MIN_TILE;
use crate::threads::{Alone, part};
use crate::tiling::Tiling;
use crate::worker::Worker;
use crate::{Threads, copy};

/// The columns that are taken together where an operand is transposed.
const STRIP: usize = 32;

/// See [`run`](crate::run).
pub unsafe fn run(program: &ArrayProgram, launch: &Launch, threads: &dyn Threads) {
    if !is_crosswise(launch) {
        // SAFETY: the launch is unchanged, so each address that it leads to is valid.
        return unsafe { run_in_order(program, launch, threads) };
    }
    let last = launch.shape.len() - 1;
    let (columns, rows) = (launch.shape[last], launch.size() / launch.shape[last]);
    threads.share(columns.div_ceil(STRIP), (2 * STRIP * rows) as f32, &|strips| {
        for columns in strips.map(|strip| part(strip, STRIP, columns)) {
            let mut strip = launch.clone();
            strip.shape[last] = columns.len();
            for binding in &mut strip.bindings {
                binding.address = copy::step(binding.address, columns.start, binding.strides[last]);
            }
            // SAFETY: a strip is some columns of a valid launch, and no other task has those
            // columns.
            unsafe { run_in_order(program, &strip, &Alone) };
        }
    });
}

/// Whether an operand is transposed, so that a whole row would take a cache line for each of its
/// elements and lose it before the next row came for the rest.
fn is_crosswise(launch: &Launch) -> bool {
    let crosswise = |binding: &Binding| match binding.strides[..] {
        [.., down, across] => {
            (1..LINE).contains(&down.unsigned_abs()) && across.unsigned_abs() > LINE
        }
        _ => false,
    };
    launch.shape[launch.shape.len() - 1] >= 8 * STRIP && launch.bindings.iter().any(crosswise)
}

/// Runs the points in C order, a range of them in each task.
unsafe fn run_in_order(program: &ArrayProgram, launch: &Launch, threads: &dyn Threads) {
    Tiling::with(program, launch, |tiling| {
        let task = |mut point: usize, end: usize| {
            // SAFETY: the launch is the caller's, and tasks have ranges of their own.
            unsafe {
                Worker::with(tiling, |worker| {
                    worker.seek(point);
                    while point < end {
                        point += worker.advance(end - point).1;
                    }
                });
            }
        };
        let Tiling { axis, size, plan, .. } = *tiling;
        if size <= MIN_TILE {
            return task(0, size);
        }
        // Tasks start on a row where rows are short, and otherwise on a whole number of blocks.
        let row: usize = launch.shape[axis + 1..].iter().product();
        let unit = MIN_TILE.next_multiple_of(row);
        threads.share(size.div_ceil(unit), unit as f32 * plan.code.nanoseconds, &|units| {
            task(units.start * unit, size.min(units.end * unit));
        });
    });
}
