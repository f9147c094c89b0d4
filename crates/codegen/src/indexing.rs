//! Listing a mask's true elements, and writing at computed offsets.

use crate::{Algorithm, Executor, Generator, launch};
use anyq_hal::Result;
use anyq_ir::{Collision, Compact, DType, Op, Scatter, Sort};

impl Generator {
    /// Counts by chunks, sums the counts, and lists each chunk where the sums say.
    pub fn compact(&mut self, device: &mut dyn Executor, compact: &Compact) -> Result<()> {
        let Compact { mask, len, output, count } = *compact;
        let chunk = if self.target.cpu { 1 << 14 } else { 16 };
        let names = ["compact_count", "compact_list"];
        let [tally, list] = self.kernels(device, Algorithm::Compact, names, |writer| {
            writer.define("CHUNK", chunk);
            writer.append(include_str!("kernels/compact.h"), DType::Bool);
        })?;
        let chunks = len.div_ceil(chunk);
        let (range, words) = (self.target.serial(chunks, chunk), [len, chunks, count]);
        let ends = device.scratch(8 * chunks)?;
        launch(device, tally, range, &[mask, ends], &words)?;
        self.accumulate(device, ends, chunks)?;
        launch(device, list, range, &[mask, ends, output], &words)
    }

    /// Settles collisions with atomics where their order cannot matter, and by sorting elsewhere.
    pub fn scatter(&mut self, device: &mut dyn Executor, scatter: &Scatter) -> Result<()> {
        let Scatter { dtype, shape: [rows, width], values, offsets, span, target, .. } = *scatter;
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
                    let combine = writer.operation(op, &[dtype; 2], dtype);
                    writer.define("COMBINE", combine);
                    writer.define("TRUTH(a)", if dtype == DType::Bool { "(a != 0)" } else { "a" });
                }
                writer.append(include_str!("kernels/scatter.h"), dtype);
            })?;

        let [row_stride, column_stride] = scatter.value_strides.map(|stride| stride as usize);
        let words = [rows, width, row_stride, column_stride, scatter.target_stride as usize];
        let places = span.div_ceil(dtype.size());
        let (kernel, extra) = match scatter.collision {
            Collision::Impossible => (by_rows, 0),
            Collision::Combine(_) if atomic.is_some() => (by_rows, 0),
            // Clearing a table is cheaper than sorting, unless few of its places are used.
            Collision::Last if places <= 16 * rows + (1 << 16) && rows <= u32::MAX as usize => {
                let claims = device.scratch(4 * places)?;
                device.zero(claims, 4 * places)?;
                let range = self.target.plane(rows, 1);
                launch(device, claim, range, &[values, offsets, target, claims], &words)?;
                (by_rows, claims)
            }
            Collision::Last | Collision::Combine(_) => {
                let output = device.scratch(8 * rows)?;
                let sort = Sort {
                    dtype: DType::U64,
                    shape: [1, rows],
                    input: offsets,
                    output,
                    indices: true,
                };
                self.sort_bytes(device, &sort, (span - 1).max(1).ilog(256) as usize + 1)?;
                (by_runs, output)
            }
        };
        let range =
            if width == 1 { self.target.plane(rows, 1) } else { self.target.plane(width, rows) };
        launch(device, kernel, range, &[values, offsets, target, extra], &words)
    }
}
