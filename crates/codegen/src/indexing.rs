//! Moving the elements that a mask marks, and writing at computed positions.

use crate::sort::Sorting;
use crate::{Algorithm, Executor, KernelGenerator, launch};
use anyq_hal::{NdRange, Result};
use anyq_ir::{Collision, Compact, DType, Kind, Op, Packing, Scatter};

/// Each of a GPU's groups counts so much of a mask sooner than two more kernels are launched.
const SHORT_MASK: usize = 1 << 16;
/// Fewer values stay in the cache, or are sorted in one launch, and need not be carried.
const CARRIED: usize = 1 << 16;
/// Writes at random over more bytes than this miss a GPU's cache.
const CACHED_BYTES: usize = 64 << 20;

impl KernelGenerator {
    /// Counts by chunks, sums the counts, and moves each chunk where the sums say.
    pub fn compact(&mut self, device: &mut dyn Executor, compact: &Compact) -> Result<()> {
        let Compact { mask, len, packed, count, packing } = *compact;
        let (dtype, array, step) = match packing {
            Packing::Positions => (DType::I64, 0, "packed[next] = (at)"),
            Packing::Read { dtype, array } => (dtype, array, "packed[next] = array[at]"),
            Packing::Write { dtype, array } => (dtype, array, "array[at] = packed[next]"),
        };
        // Real types of one size share their kernels. A complex one is less aligned.
        let bits = DType::of(Kind::Unsigned, dtype.size()).filter(|_| !dtype.is_complex());
        let (dtype, chunk) = (bits.unwrap_or(dtype), if self.target.cpu { 1 << 14 } else { 16 });
        let names = ["compact_count", "compact_move"];
        let [tally, shuffle] =
            self.kernels(device, Algorithm::Compact(dtype, step), names, |writer| {
                writer.define("CHUNK", chunk);
                writer.define("PACKS", u8::from(!matches!(packing, Packing::Write { .. })));
                writer.define("MOVE(next, at)", step);
                writer.group_sums();
                writer.append(include_str!("kernels/compact.h"), dtype);
            })?;
        let chunks = len.div_ceil(chunk);
        let (range, words) = (self.target.serial(chunks, chunk), [len, chunks, count]);
        let mut ends = 0;
        if self.target.cpu || len > SHORT_MASK {
            ends = device.scratch(8 * chunks)?;
            launch(device, tally, range, &[mask, ends], &words)?;
            self.accumulate(device, ends, chunks)?;
        }
        launch(device, shuffle, range, &[mask, ends, packed, array], &words)
    }

    /// Settles collisions with atomics where their order cannot matter, and by sorting elsewhere.
    pub fn scatter(&mut self, device: &mut dyn Executor, scatter: &Scatter) -> Result<()> {
        let Scatter { dtype, shape: [rows, width], values, positions, extent, target, .. } =
            *scatter;
        let op = if let Collision::Combine(op) = scatter.collision { Some(op) } else { None };
        let atomic = match dtype.size() {
            _ if op != Some(Op::Add) || !dtype.is_integer() => None,
            4 => Some("ATOMIC_ADD_32"),
            8 if self.target.atomic64 => Some("ATOMIC_ADD_64"),
            _ => None,
        };
        let (cpu, group) = (self.target.cpu, self.target.group());
        let long = 4 * group;
        let names = ["scatter_claim", "scatter_rows", "scatter_runs", "scatter_long_runs"];
        let [claim, by_rows, by_runs, by_long_runs] =
            self.kernels(device, Algorithm::Scatter(dtype, op), names, |writer| {
                writer.define("LONG", long);
                if let Some(atomic) = atomic {
                    writer.define("ATOMIC", atomic);
                } else if let Some(op) = op {
                    let combine = writer.operation(op, &[dtype; 2][..op.arity()], dtype);
                    let operands = if op.arity() == 1 { "(a)" } else { "(a, b)" };
                    writer.define("COMBINE(a, b)", combine + operands);
                    writer.define("TRUTH(a)", if dtype == DType::Bool { "(a != 0)" } else { "a" });
                }
                writer.append(include_str!("kernels/scatter.h"), dtype);
            })?;

        let [row_stride, column_stride] = scatter.value_strides.map(|stride| stride as usize);
        let [step, target_stride] = [scatter.step, scatter.target_stride].map(|it| it as usize);
        // Positions that count bytes share a place in the table of claims with their neighbours.
        let shift = if step == 1 { dtype.size().ilog2() as usize } else { 0 };
        let (last, places) = (extent - 1, extent.div_ceil(1 << shift));
        let words = [rows, width, row_stride, column_stride, target_stride, step, last, shift];
        let (each_row, bits) = (self.target.plane(rows, 1), last.max(1).ilog2() as usize + 1);
        let each_element = if width == 1 { each_row } else { self.target.plane(width, rows) };
        // Gathering the values afterwards would cost more than taking them through the sort.
        let is_vector = width == 1 && row_stride == dtype.size() && !dtype.is_complex();
        let word = DType::of(Kind::Unsigned, dtype.size()).filter(|it| it.size() >= 4);
        let carries = is_vector && (CARRIED..=u32::MAX as usize).contains(&rows);
        let carried = word.filter(|_| carries).map(|word| (word, values));
        // The kernels' values, positions and order, once sorted by some bits of the positions.
        let mut sorted_by = |device: &mut dyn Executor, bits| -> Result<[usize; 3]> {
            let (input, elements, positions) =
                (positions, device.scratch(8 * rows)?, device.scratch(8 * rows)?);
            let (dtype, shape) = (DType::U64, [1, rows]);
            let job = Sorting { dtype, shape, input, elements, positions, carried, bits };
            self.sort_rows(device, job)?;
            Ok(if carried.is_some() {
                [positions, elements, 0]
            } else {
                [values, elements, positions]
            })
        };
        match scatter.collision {
            // Clearing a table is cheaper than sorting, unless few of its places are used.
            Collision::Last if places <= 16 * rows + (1 << 16) && rows <= u32::MAX as usize => {
                // One pass of the sort brings together the writes to each part of the target.
                let is_far = !cpu && width == 1 && rows.min(places) * dtype.size() > CACHED_BYTES;
                let [values, positions, order] = if is_far {
                    sorted_by(device, bits - 8..bits)?
                } else {
                    [values, positions, 0]
                };
                let claims = device.scratch(4 * places)?;
                device.zero(claims, 4 * places)?;
                let operands = [values, positions, order, target, claims];
                launch(device, claim, each_row, &operands, &words)?;
                launch(device, by_rows, each_element, &operands, &words)
            }
            Collision::Last | Collision::Combine(_) if atomic.is_none() => {
                let [values, positions, order] = sorted_by(device, 0..bits)?;
                let operands = [values, positions, order, target, 0];
                launch(device, by_runs, each_element, &operands, &words)?;
                if op.is_none() || rows <= long {
                    return Ok(());
                }
                let windows = NdRange::groups(rows.div_ceil(long) * width, group);
                launch(device, by_long_runs, windows, &operands, &words)
            }
            _ => launch(device, by_rows, each_element, &[values, positions, 0, target, 0], &words),
        }
    }
}
