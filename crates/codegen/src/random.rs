//! Filling a vector with random numbers.

use crate::twister_jumps::{DEGREE, JUMPS, SPAN, STARTS};
use crate::writer::Writer;
use crate::{Algorithm, Executor, KernelGenerator, launch};
use anyq_hal::{NdRange, Result};
use anyq_ir::{Bits, DType, Format, LcgJump, Random, TWISTER_WORDS};

/// Enough work-items to keep a large GPU busy, and no more, since each first leaps to its start.
const MOST_ITEMS: usize = 1 << 17;
/// The words that a work-item makes on a CPU, and the fewest on a GPU.
const EACH: [usize; 2] = [1 << 13, 16];

fn write_formats(writer: &mut Writer<'_>, format: Format) {
    writer.define("FORMAT", format as usize);
    writer.append(include_str!("kernels/formats.h"), DType::U64);
}

impl KernelGenerator {
    /// Fills a vector from either engine.
    pub fn random(&mut self, device: &mut dyn Executor, random: &Random) -> Result<()> {
        match random.bits {
            Bits::Pcg64 { state, increment } => self.pcg64(device, random, state, increment),
            Bits::Twister { key, position } => self.twister(device, random, key, position),
        }
    }

    /// Each group jumps to a start of its own, in rounds of as many groups as there are starts.
    fn twister(
        &mut self,
        device: &mut dyn Executor,
        &Random { format, count, output, .. }: &Random,
        key: usize,
        mut position: usize,
    ) -> Result<()> {
        /// Into how many sums a jump's terms are split. It divides the words of a polynomial.
        const PARTS: usize = 16;
        const LISTED: usize = DEGREE + TWISTER_WORDS;
        let size = if self.target.cpu { 1 } else { self.target.max_group.min(256) };
        let names = ["twister_list", "twister_jump", "twister"];
        let [list, jump, draw] =
            self.kernels(device, Algorithm::Twister(format), names, |writer| {
                let sizes = [("SIZE", size), ("SPAN", SPAN), ("PARTS", PARTS), ("LISTED", LISTED)];
                sizes.into_iter().for_each(|(name, value)| writer.define(name, value));
                write_formats(writer, format);
                writer.append(include_str!("kernels/twister.h"), DType::U64);
            })?;
        // A CPU takes longer over a jump than over the words that it passes.
        let starts = if self.target.cpu { 1 } else { (2 * count).div_ceil(SPAN).min(STARTS) };
        let (mut state, mut polynomials, mut parts) = (key, 0, 0);
        if starts > 1 {
            state = device.scratch(4 * LISTED)?;
            polynomials = device.table(bytemuck::cast_slice(JUMPS[..starts - 1].as_flattened()))?;
            parts = device.scratch(4 * TWISTER_WORDS * PARTS * (starts - 1))?;
        }
        for first in (0..count).step_by(starts * SPAN / 2) {
            let count = (count - first).min(starts * SPAN / 2);
            let (groups, words) = ((2 * count).div_ceil(SPAN), [first, count, position]);
            if starts > 1 {
                launch(device, list, NdRange::groups(1, size), &[key, state], &words)?;
            }
            if groups > 1 {
                let range = self.target.plane(TWISTER_WORDS * PARTS * (groups - 1), 1);
                launch(device, jump, range, &[state, polynomials, parts], &words)?;
            }
            let range = NdRange::groups(groups, size);
            launch(device, draw, range, &[state, parts, key, output], &words)?;
            position = (position + 2 * count - 1) % TWISTER_WORDS + 1;
        }
        Ok(())
    }

    fn pcg64(
        &mut self,
        device: &mut dyn Executor,
        &Random { format, count, output, .. }: &Random,
        state: u128,
        increment: u128,
    ) -> Result<()> {
        let [pcg64] = self.kernels(device, Algorithm::Pcg64(format), ["pcg64"], |writer| {
            write_formats(writer, format);
            writer.append(include_str!("kernels/pcg64.h"), DType::U64);
        })?;
        let (words, mut fields) = (format.words(count), [0; 16]);
        // A CPU's items each write a run, and a GPU's write side by side.
        let (items, spacing, step) = match self.target.cpu {
            true => (words.div_ceil(EACH[0]), EACH[0], 1),
            false => {
                let items = words.div_ceil(EACH[1]).next_multiple_of(256).min(MOST_ITEMS);
                (items, 1, items)
            }
        };
        let each = if self.target.cpu { spacing } else { words.div_ceil(items) };
        let (single, stride) =
            (LcgJump::pcg64(increment), LcgJump::pcg64(increment).times(step as u128));
        let wide = [state, increment, single.multiplier, stride.multiplier, stride.increment];
        fields[..6].copy_from_slice(&[count, words, items, spacing, step, each]);
        fields[6..]
            .copy_from_slice(wide.map(|it| [it as usize, (it >> 64) as usize]).as_flattened());
        launch(device, pcg64, self.target.serial(items, each), &[output], &fields)
    }
}
