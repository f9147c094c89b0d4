//! Filling a vector with random numbers.

use crate::{Algorithm, Executor, Generator, launch};
use anyq_hal::{NdRange, Result};
use anyq_ir::{Bits, DType, Leap, Random};

/// Enough work-items to keep a large GPU busy, and no more, since each first leaps to its start.
const MOST_ITEMS: usize = 1 << 17;
/// The words that a work-item makes on a CPU, and the fewest on a GPU.
const EACH: [usize; 2] = [1 << 13, 16];

impl Generator {
    /// PCG64 runs on every work-item, and MT19937, which cannot leap cheaply, on one group.
    pub fn random(&mut self, device: &mut dyn Executor, random: &Random) -> Result<()> {
        let Random { bits, format, count, output } = *random;
        let size = if self.target.cpu { 1 } else { self.target.max_group.min(256) };
        let [pcg64, twister] =
            self.kernels(device, Algorithm::Random(format), ["pcg64", "twister"], |writer| {
                writer.define("SIZE", size);
                writer.define("FORMAT", format as usize);
                writer.append(include_str!("kernels/random.h"), DType::U64);
            })?;
        let (words, mut fields) = (format.words(count), [0; 17]);
        fields[..2].copy_from_slice(&[count, words]);
        let (state, increment) = match bits {
            Bits::Pcg64 { state, increment } => (state, increment),
            Bits::Twister { key, position } => {
                fields[2] = position;
                return launch(device, twister, NdRange::groups(1, size), &[key, output], &fields);
            }
        };
        // A CPU's items each write a run, and a GPU's write side by side.
        let (items, spacing, step) = match self.target.cpu {
            true => (words.div_ceil(EACH[0]), EACH[0], 1),
            false => {
                let items = words.div_ceil(EACH[1]).next_multiple_of(256).min(MOST_ITEMS);
                (items, 1, items)
            }
        };
        let each = if self.target.cpu { spacing } else { words.div_ceil(items) };
        let (single, stride) = (Leap::pcg64(increment), Leap::pcg64(increment).times(step as u128));
        let wide = [state, increment, single.multiplier, stride.multiplier, stride.increment];
        fields[3..7].copy_from_slice(&[items, spacing, step, each]);
        fields[7..]
            .copy_from_slice(wide.map(|it| [it as usize, (it >> 64) as usize]).as_flattened());
        launch(device, pcg64, self.target.serial(items, each), &[output], &fields)
    }
}
