//! Stable sorting and searching, on keys that are unsigned integers.

use crate::{Algorithm, Executor, Generator, floor_power, launch};
use anyq_hal::{NdRange, Result};
use anyq_ir::{DType, Reducer, Search, Sort};

impl Generator {
    /// Sorts short rows each in one go, and long ones by radix.
    pub fn sort(&mut self, device: &mut dyn Executor, sort: &Sort) -> Result<()> {
        self.sort_bytes(device, sort, sort.dtype.size())
    }

    /// Sorts elements whose keys differ only in their lowest `passes` bytes.
    pub(crate) fn sort_bytes(
        &mut self,
        device: &mut dyn Executor,
        sort: &Sort,
        passes: usize,
    ) -> Result<()> {
        let Sort { dtype, shape: [rows, length], input, output, indices } = *sort;
        let (cpu, group) = (self.target.cpu, self.target.group());
        let short =
            if cpu { 1024 } else { floor_power(self.target.local_bytes.min(48 << 10) / 12) };
        let tile = if cpu { 1 << 16 } else { 8 * group };
        let names = ["sort_short", "radix_count", "radix_move"];
        let [sort_short, count, shuffle] =
            self.kernels(device, Algorithm::Sort(dtype), names, |writer| {
                writer.define("SHORT", short);
                writer.define("TILE", tile);
                if !cpu {
                    writer.reducer(Reducer::Sum, DType::U32);
                    let scan_group = writer.helper("scan_group", DType::U32);
                    writer.define("SCAN_GROUP", scan_group);
                }
                writer.append(include_str!("kernels/sort.h"), dtype);
            })?;
        let last = if indices { [0, output] } else { [output, 0] };

        if length <= short {
            let padded = length.next_power_of_two();
            let range = match cpu {
                true => self.target.serial(rows, length),
                false => NdRange::groups(rows.div_ceil(short / padded), group),
            };
            let words = [length, 1, rows, padded.ilog2() as usize];
            return launch(device, sort_short, range, &[input, last[0], last[1]], &words);
        }

        let tiles = length.div_ceil(tile);
        let lines = rows * tiles;
        let range =
            if cpu { self.target.serial(lines, tile) } else { NdRange::groups(lines, group) };
        let ends = device.scratch(8 * 256 * lines)?;
        // Passes take turns between two places, so that the last lands in the output.
        let mut spare = |needed: bool, size: usize| match needed {
            true => device.scratch(rows * length * size),
            false => Ok(0),
        };
        let turns = [
            [if indices { spare(passes > 2, dtype.size())? } else { output }, last[1]],
            [spare(passes > 1, dtype.size())?, spare(passes > 1 && indices, 8)?],
        ];
        let mut from = [input, 0];
        for pass in 0..passes {
            let to = if pass + 1 == passes { last } else { turns[(passes - 1 - pass) % 2] };
            let words = [length, tiles, lines, 8 * pass];
            launch(device, count, range, &[from[0], ends], &words)?;
            self.accumulate(device, ends, 256 * lines)?;
            launch(device, shuffle, range, &[from[0], to[0], from[1], to[1], ends], &words)?;
            from = to;
        }
        Ok(())
    }

    /// Bisects a sorted vector for each value.
    pub fn search(&mut self, device: &mut dyn Executor, search: &Search) -> Result<()> {
        let Search { dtype, sorted, len, values, count, right, output } = *search;
        let [kernel] = self.kernels(device, Algorithm::Search(dtype), ["search"], |writer| {
            writer.append(include_str!("kernels/search.h"), dtype);
        })?;
        let range = self.target.plane(count, 1);
        launch(device, kernel, range, &[sorted, values, output], &[len, count, right.into()])
    }
}
