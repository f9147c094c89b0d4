//! Running sums and their like.

use crate::target::floor_power;
use crate::{Algorithm, Executor, KernelGenerator, launch};
use anyq_hal::{NdRange, Result};
use anyq_ir::{DType, Reducer, Scan};

impl KernelGenerator {
    /// Scans in chunks, each of which continues from the scanned totals of those before it.
    pub fn scan(&mut self, device: &mut dyn Executor, scan: &Scan) -> Result<()> {
        let Scan { reducer, dtype, shape: [rows, length, width], input, output } = *scan;
        let (cpu, group) = (self.target.cpu, self.target.group());
        let one_pass = self.target.groups_may_wait && !cpu;
        let budget = self.target.local_bytes.min(48 << 10) * 3 / 4;
        let per_item = floor_power(budget / (group * dtype.size()) - 1).min(16);
        let names = ["scan_rows", "scan_columns"];
        let [by_rows, by_columns] =
            self.kernels(device, Algorithm::Scan(reducer, dtype), names, |writer| {
                writer.define("E", per_item);
                writer.define("ONE_PASS", u8::from(one_pass));
                writer.reducer(reducer, dtype);
                writer.append(include_str!("kernels/scan.h"), dtype);
            })?;

        let is_row = width == 1 && (cpu || length >= group);
        let chunk = match (is_row, cpu) {
            (true, false) => group * per_item,
            (true, true) if rows >= 64 => length,
            (true, true) => 1 << 14,
            (false, true) => 32,
            // Enough items to fill a GPU need no chunks.
            (false, false) if rows * width >= 1 << 16 => length,
            (false, false) => ((length * rows * width) >> 18).clamp(32, 1024),
        };
        let chunks = length.div_ceil(chunk);
        let lines = rows * chunks;
        let (kernel, range) = match (is_row, cpu) {
            (true, false) => (by_rows, NdRange::groups(lines, group)),
            (true, true) => (by_rows, self.target.serial(lines, chunk)),
            (false, _) => (by_columns, self.target.plane(width, lines)),
        };
        let words = [length, width, chunk, chunks, lines];
        let mut totals = 0;
        if chunks > 1 && is_row && one_pass {
            let bytes = 8 * (1 + lines * dtype.size().div_ceil(4));
            totals = device.scratch(bytes)?;
            device.zero(totals, bytes)?;
        } else if chunks > 1 {
            totals = device.scratch(lines * width * dtype.size())?;
            launch(device, kernel, range, &[input, 0, totals], &words)?;
            let shape = [rows, chunks, width];
            self.scan(device, &Scan { shape, input: totals, output: totals, ..*scan })?;
        }
        launch(device, kernel, range, &[input, output, totals], &words)
    }

    /// Replaces `len` `int64` counts by their running sums.
    pub(crate) fn accumulate(
        &mut self,
        device: &mut dyn Executor,
        counts: usize,
        len: usize,
    ) -> Result<()> {
        let (reducer, dtype, shape) = (Reducer::Sum, DType::I64, [1, len, 1]);
        self.scan(device, &Scan { reducer, dtype, shape, input: counts, output: counts })
    }
}
