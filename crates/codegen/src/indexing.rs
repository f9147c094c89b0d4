//! Moving the elements that a mask marks, and writing at computed positions.

use crate::{Algorithm, Executor, Generator, launch};
use anyq_hal::Result;
use anyq_ir::{Collision, Compact, DType, Kind, Op, Packing, Scatter, Sort};

impl Generator {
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
                writer.append(include_str!("kernels/compact.h"), dtype);
            })?;
        let chunks = len.div_ceil(chunk);
        let (range, words) = (self.target.serial(chunks, chunk), [len, chunks, count]);
        let ends = device.scratch(8 * chunks)?;
        launch(device, tally, range, &[mask, ends], &words)?;
        self.accumulate(device, ends, chunks)?;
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
        let names = ["scatter_claim", "scatter_rows", "scatter_runs"];
        let [claim, by_rows, by_runs] =
            self.kernels(device, Algorithm::Scatter(dtype, op), names, |writer| {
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
        let (kernel, extra) = match scatter.collision {
            Collision::Impossible => (by_rows, 0),
            Collision::Combine(_) if atomic.is_some() => (by_rows, 0),
            // Clearing a table is cheaper than sorting, unless few of its places are used.
            Collision::Last if places <= 16 * rows + (1 << 16) && rows <= u32::MAX as usize => {
                let claims = device.scratch(4 * places)?;
                device.zero(claims, 4 * places)?;
                let range = self.target.plane(rows, 1);
                launch(device, claim, range, &[values, positions, target, claims], &words)?;
                (by_rows, claims)
            }
            Collision::Last | Collision::Combine(_) => {
                let output = device.scratch(8 * rows)?;
                let sort = Sort {
                    dtype: DType::U64,
                    shape: [1, rows],
                    input: positions,
                    output,
                    indices: true,
                };
                self.sort_bytes(device, &sort, last.max(1).ilog(256) as usize + 1)?;
                (by_runs, output)
            }
        };
        let range =
            if width == 1 { self.target.plane(rows, 1) } else { self.target.plane(width, rows) };
        launch(device, kernel, range, &[values, positions, target, extra], &words)
    }
}
