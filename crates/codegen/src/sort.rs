//! Stable sorting and searching, on keys that are unsigned integers.

use crate::target::floor_power;
use crate::writer::storage;
use crate::{Algorithm, Executor, KernelGenerator, launch};
use anyq_hal::{NdRange, Result};
use anyq_ir::{DType, Reducer, Scan, Search, Sort};
use std::ops::Range;

/// A stable sort of rows that gives the elements, their positions or both.
#[derive(Clone)]
pub(crate) struct Sorting {
    pub dtype: DType,
    pub shape: [usize; 2],
    pub input: usize,
    /// Where the elements go, or 0.
    pub elements: usize,
    /// Where their `int64` positions in their rows go, or 0.
    pub positions: usize,
    /// Words of `uint32` or `uint64` that go to `positions` in place of those.
    pub carried: Option<(DType, usize)>,
    /// The bits of the keys that must be put in order.
    pub bits: Range<usize>,
}

impl KernelGenerator {
    /// Sorts short rows each in one go, and long ones by radix.
    pub fn sort(&mut self, device: &mut dyn Executor, sort: &Sort) -> Result<()> {
        let Sort { dtype, shape, input, output, indices } = *sort;
        let (elements, positions) = if indices { (0, output) } else { (output, 0) };
        let bits = 0..8 * dtype.size();
        self.sort_rows(
            device,
            Sorting { dtype, shape, input, elements, positions, carried: None, bits },
        )
    }

    pub(crate) fn sort_rows(&mut self, device: &mut dyn Executor, job: Sorting) -> Result<()> {
        let Sorting { dtype, shape: [rows, length], input, elements, positions, .. } = job;
        let cpu = self.target.cpu;
        let short =
            if cpu { 1024 } else { floor_power(self.target.local_bytes.min(48 << 10) / 12) };
        if length > short || job.carried.is_some() {
            return self.radix_sort(device, job);
        }
        let [kernel] = self.kernels(device, Algorithm::Sort(dtype), ["sort_short"], |writer| {
            writer.define("SHORT", short);
            writer.append(include_str!("kernels/sort.h"), dtype);
        })?;
        let padded = length.next_power_of_two();
        let range = match cpu {
            true => self.target.serial(rows, length),
            false => NdRange::groups(rows.div_ceil(short / padded), self.target.group()),
        };
        let words = [length, rows, padded.ilog2() as usize];
        launch(device, kernel, range, &[input, elements, positions], &words)
    }

    fn radix_sort(&mut self, device: &mut dyn Executor, job: Sorting) -> Result<()> {
        let Sorting { dtype, shape: [rows, length], input, elements, positions, carried, bits } =
            job;
        let (cpu, group) = (self.target.cpu, self.target.group());
        let wide = self.target.always_wide || u32::try_from(length).is_err();
        let (index, words) = carried.unwrap_or((if wide { DType::U64 } else { DType::U32 }, 0));
        let has_positions = positions != 0;
        // A tile of eight-byte elements takes up to two thirds of the local memory.
        let tile = if cpu { 1 << 16 } else { floor_power(self.target.local_bytes / 12) };
        let tile = if cpu { tile } else { tile.min(16 * group) };
        let algorithm = Algorithm::Radix { dtype, index, has_positions };
        let [count, shuffle] =
            self.kernels(device, algorithm, ["radix_count", "radix_move"], |writer| {
                writer.define("TILE", tile);
                writer.define("INDEX", storage(index));
                writer.define("POSITIONS", u8::from(has_positions));
                if !cpu {
                    writer.define("WARP", group.min(32));
                    writer.define(
                        "RESIDENT",
                        4 - u8::from(dtype.size() == 8) - u8::from(has_positions),
                    );
                    writer.group_sums();
                }
                writer.append(include_str!("kernels/radix.h"), dtype);
            })?;

        let (tiles, passes) = (length.div_ceil(tile), bits.len().div_ceil(8));
        let lines = rows * tiles;
        let range =
            if cpu { self.target.serial(lines, tile) } else { NdRange::groups(lines, group) };
        let totals = device.scratch(index.size() * 256 * lines)?;
        let (reducer, shape) = (Reducer::Sum, [rows, tiles, 256]);
        let add_up = Scan { reducer, dtype: index, shape, input: totals, output: totals };
        // Passes take turns between two places, so that the last lands in the output.
        let mut spare = |needed: bool, dtype: DType| match needed {
            true => device.scratch(rows * length * dtype.size()),
            false => Ok(0),
        };
        let turns = [
            [if elements == 0 { spare(passes > 2, dtype)? } else { elements }, positions],
            [spare(passes > 1, dtype)?, spare(passes > 1 && has_positions, index)?],
        ];
        let mut from = [input, words];
        for (pass, shift) in bits.step_by(8).enumerate() {
            let is_last = pass + 1 == passes;
            let to = if is_last { [elements, positions] } else { turns[(passes - 1 - pass) % 2] };
            let words = [length, tiles, lines, shift, usize::from(is_last && carried.is_none())];
            launch(device, count, range, &[from[0], totals], &words)?;
            self.scan(device, &add_up)?;
            launch(device, shuffle, range, &[from[0], to[0], from[1], to[1], totals], &words)?;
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
