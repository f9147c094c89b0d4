//! Histograms in one pass.
//!
//! The samples are cut into parts, each with private counters, which are added up in order. The
//! parts depend only on the sizes, so sums of weights are the same on any number of threads.

use std::hint::select_unpredictable;
use std::num::Wrapping;
use std::ops::{AddAssign, Range, RangeInclusive};
use std::slice::{from_raw_parts, from_raw_parts_mut};

use anyq_ir::{Binning, Column, DType, Histogram};
use smallvec::SmallVec;

use crate::Threads;
use crate::buffer::{AlignedBytes, LINE, OutOfMemory, with_tiles};
use crate::copy::{self, TileCopy};
use crate::intervals::Intervals;
use crate::loops::{TABLE, stopover};
use crate::simd::{Simd, vectorised};
use crate::threads::part;

const TILE: usize = 256;
/// The bytes in which a tile of one column is converted.
const SCRATCH: usize = 2 * 8 * TILE;
/// The least samples in a part.
const PART: usize = 1 << 15;
const MAX_PARTS: usize = 64;
/// The most counters of all parts together.
const MAX_COUNTERS: usize = 1 << 22;
/// The cell of a sample that is left out.
const OUTSIDE: usize = usize::MAX;

/// Adds each sample to its cell. If it fails, nothing has been added.
///
/// # Safety
/// The columns, the edges and the output are valid.
pub unsafe fn histogram(job: &Histogram<'_>, threads: &dyn Threads) -> Result<(), OutOfMemory> {
    // SAFETY: the counters have the type that the description gives the output.
    unsafe {
        match job.weights.is_some_and(|weights| weights.dtype.is_float()) {
            true => tally(job, DType::F64, 1.0f64, threads),
            false => tally(job, DType::I64, Wrapping(1i64), threads),
        }
    }
}

/// # Safety
/// That of [`histogram`], with an output of `dtype`, which `T` is.
unsafe fn tally<T: Copy + AddAssign + Sync>(
    job: &Histogram<'_>,
    dtype: DType,
    one: T,
    threads: &dyn Threads,
) -> Result<(), OutOfMemory> {
    let intervals = job.axes.iter().map(|axis| {
        // SAFETY: an axis has one more edge than bins, and on the host they are `float64`.
        let edges = axis.edges.map(|at| unsafe { from_raw_parts(at as *const f64, axis.bins + 1) });
        // A last edge that is NaN lies above every number, as in a sort.
        let range = |edges: &[f64]| edges[0]..=edges[axis.bins].min(f64::INFINITY);
        edges.map(|edges| (Intervals::new(edges, job.len), range(edges)))
    });
    let tally = Binner { job, intervals: intervals.collect(), simd: Simd::best() };
    let cells: usize = job.axes.iter().map(|axis| axis.bins).product();
    let pitch = cells.next_multiple_of(LINE / 8);
    let parts = (job.len / PART.max(4 * cells)).min(MAX_PARTS).min(MAX_COUNTERS / pitch);
    if parts < 2 {
        // SAFETY: the output has a counter for each cell.
        unsafe { tally.add(0..job.len, dtype, one, from_raw_parts_mut(job.output as _, cells)) };
        return Ok(());
    }
    let mut buffer = AlignedBytes::new(8 * parts * pitch)?;
    let (counters, each) = (buffer.address(), job.len.div_ceil(parts));
    let counters_of = |at: usize| (counters as *mut T).wrapping_add(at * pitch);
    // SAFETY: each part has its own counters in the buffer, and zero bits are the number 0.
    threads.for_each(parts, &|at| unsafe {
        counters_of(at).write_bytes(0, cells);
        tally.add(part(at, each, job.len), dtype, one, from_raw_parts_mut(counters_of(at), cells));
    });
    threads.share(cells, parts as f32 / 4.0, &|range| {
        // SAFETY: each task has its own range of the output.
        let totals =
            unsafe { from_raw_parts_mut((job.output as *mut T).add(range.start), range.len()) };
        for at in 0..parts {
            // SAFETY: the part has written all of its counters.
            let own = unsafe { from_raw_parts(counters_of(at).add(range.start), range.len()) };
            totals.iter_mut().zip(own).for_each(|(total, &count)| *total += count);
        }
    });
    Ok(())
}

/// The bins of an axis that has edges, and the values that they cover.
type Bins<'a> = (Intervals<'a>, RangeInclusive<f64>);

struct Binner<'a> {
    job: &'a Histogram<'a>,
    intervals: SmallVec<[Option<Bins<'a>>; 2]>,
    simd: Simd,
}

impl Binner<'_> {
    /// Adds some of the samples to `totals`.
    ///
    /// # Safety
    /// The columns are valid, and `T` is `dtype`.
    unsafe fn add<T: Copy + AddAssign>(
        &self,
        samples: Range<usize>,
        dtype: DType,
        one: T,
        totals: &mut [T],
    ) {
        let (mut cells, mut bins, mut discarded) = ([0; TILE], [0; TILE], one);
        let (first, len, discarded) = (totals.as_mut_ptr(), totals.len(), &raw mut discarded);
        let counter = |cell| select_unpredictable(cell < len, first.wrapping_add(cell), discarded);
        with_tiles(2 * SCRATCH, |scratch| {
            for start in samples.clone().step_by(TILE) {
                let tile = start..samples.end.min(start + TILE);
                let (cells, bins) = (&mut cells[..tile.len()], &mut bins[..tile.len()]);
                // SAFETY: the tile is among the samples, values and weights have room of their
                // own, and a counter is one of the totals or the local one.
                unsafe {
                    let cells = match self.job.axes {
                        [Binning { values, edges: None, .. }] => {
                            read(*values, &tile, DType::I64, scratch)
                        }
                        _ => self.find_cells(&tile, scratch, cells, bins),
                    };
                    match self.job.weights {
                        None => cells.iter().for_each(|&cell| *counter(cell) += one),
                        Some(weights) => {
                            let pairs = cells.iter().zip(read::<T>(
                                weights,
                                &tile,
                                dtype,
                                scratch + SCRATCH,
                            ));
                            pairs.for_each(|(&cell, &weight)| *counter(cell) += weight);
                        }
                    }
                }
            }
        });
    }

    /// Finds the cells of a tile of samples, or [`OUTSIDE`].
    ///
    /// # Safety
    /// That of [`read`], for the values of every axis.
    unsafe fn find_cells<'c>(
        &self,
        tile: &Range<usize>,
        scratch: usize,
        cells: &'c mut [usize],
        bins: &mut [usize],
    ) -> &'c [usize] {
        for (number, axis) in self.job.axes.iter().enumerate() {
            // SAFETY: each axis is done with the room before the next one uses it.
            unsafe {
                self.find_bins(number, tile, scratch, if number == 0 { cells } else { bins })
            };
            if number > 0 {
                for (cell, &bin) in cells.iter_mut().zip(&*bins) {
                    *cell = cell.saturating_mul(axis.bins).saturating_add(bin);
                }
            }
        }
        cells
    }

    /// Finds the bins of a tile of samples on one axis, or [`OUTSIDE`].
    ///
    /// # Safety
    /// That of [`read`], for the values of the axis.
    unsafe fn find_bins(
        &self,
        axis: usize,
        tile: &Range<usize>,
        scratch: usize,
        found: &mut [usize],
    ) {
        let (column, bins) = (self.job.axes[axis].values, self.job.axes[axis].bins);
        let Some((intervals, range)) = &self.intervals[axis] else {
            // SAFETY: the bits of an `int64` are a `usize`; a negative one becomes a large one.
            let numbers = unsafe { read::<usize>(column, tile, DType::I64, scratch) };
            return vectorised!(self.simd, {
                for (bin, &number) in found.iter_mut().zip(numbers) {
                    *bin = if number < bins { number } else { OUTSIDE };
                }
            });
        };
        // SAFETY: the values are converted to the type that is read.
        let values = unsafe { read::<f64>(column, tile, DType::F64, scratch) };
        intervals.locate(self.simd, values, found);
        let (first, last) = (*range.start(), *range.end());
        vectorised!(self.simd, {
            for (bin, &value) in found.iter_mut().zip(values) {
                *bin = if (value >= first) & (value <= last) { *bin } else { OUTSIDE };
            }
        });
    }
}

/// A tile of a column as contiguous elements of `dtype`: its own, or a copy in `scratch`.
///
/// # Safety
/// Those elements are valid, and `T` has the layout of `dtype`. `scratch` has [`SCRATCH`] bytes, and is
/// not written while the result lives.
unsafe fn read<'a, T>(
    column: Column,
    tile: &Range<usize>,
    dtype: DType,
    scratch: usize,
) -> &'a [T] {
    let (mut address, mut held) =
        (copy::step(column.address, tile.start, column.stride), column.dtype);
    let (count, other) =
        (tile.len(), |at| if at == scratch { scratch + 8 * TILE } else { scratch });
    // SAFETY: each step writes a tile of the room that is not its source.
    unsafe {
        if column.stride != held.size() as isize {
            TileCopy::Load(held.size()).run(scratch, address, &[(count, column.stride)]);
            address = scratch;
        }
        while held != dtype {
            let next = stopover(held, dtype).unwrap_or(dtype);
            TABLE.casts.get(held, next).unary((other(address), count), (address, count));
            (address, held) = (other(address), next);
        }
        from_raw_parts(address as *const T, count)
    }
}
