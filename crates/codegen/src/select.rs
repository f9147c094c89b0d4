//! Finding the elements of some ranks without sorting.

use crate::{Algorithm, Executor, KernelGenerator, launch};
use anyq_hal::{NdRange, Result};
use anyq_ir::{Select, Selected, Sort};

/// The most ranks that a kernel takes.
const RANKS: usize = 16;
/// Shorter rows are sorted, in fewer launches.
const LONG_ROW: usize = 1 << 14;

impl KernelGenerator {
    /// Finds a few ranks of long rows by radix selection. All else is read from a sort.
    pub fn select(&mut self, device: &mut dyn Executor, select: &Select<'_>) -> Result<()> {
        let Select { dtype, shape, input, ranks, result, output } = *select;
        let sort =
            Sort { dtype, shape, input, output, indices: result == Selected::PartitionIndices };
        if result != Selected::Ranked {
            return self.sort(device, &sort);
        }
        let names = ["select_count", "select_byte", "select_sorted"];
        let [tally, next_byte, pick] =
            self.kernels(device, Algorithm::Select(dtype), names, |writer| {
                writer.define("RANKS", RANKS);
                writer.append(include_str!("kernels/select.h"), dtype);
            })?;
        let ([rows, length], size) = (shape, dtype.size());
        let words = |ranks: &[usize], [tiles, each, shift]: [usize; 3]| {
            let mut words = [0; 6 + RANKS];
            words[..6].copy_from_slice(&[
                length,
                ranks.len(),
                rows * ranks.len(),
                tiles,
                each,
                shift,
            ]);
            words[6..][..ranks.len()].copy_from_slice(ranks);
            words
        };

        if ranks.len() > RANKS || !(LONG_ROW..=u32::MAX as usize).contains(&length) {
            let sorted = device.scratch(rows * length * size)?;
            self.sort(device, &Sort { output: sorted, ..sort })?;
            for (at, some) in ranks.chunks(RANKS).enumerate() {
                let (range, output) =
                    (self.target.plane(rows * some.len(), 1), output + at * RANKS * size);
                launch(device, pick, range, &[sorted, output], &words(some, [0, ranks.len(), 0]))?;
            }
            return Ok(());
        }

        let (lines, each) = (rows * ranks.len(), (rows * length / 2048).max(LONG_ROW / 2));
        let (tiles, state_bytes, count_bytes) =
            (length.div_ceil(each), 16 * lines, 4 * 256 * lines);
        let bytes = (size + 1) * state_bytes + size * count_bytes;
        let scratch = device.scratch(bytes)?;
        device.zero(scratch, bytes)?;
        for pass in 0..size {
            let states = scratch + pass * state_bytes;
            let counts = scratch + (size + 1) * state_bytes + pass * count_bytes;
            let words = words(ranks, [tiles, each, 8 * (size - 1 - pass)]);
            let range = NdRange::groups(rows * tiles, self.target.group());
            launch(device, tally, range, &[input, states, counts], &words)?;
            let range = self.target.serial(lines, 256);
            launch(device, next_byte, range, &[states, counts, output], &words)?;
        }
        Ok(())
    }
}
