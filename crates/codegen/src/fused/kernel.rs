//! A fused kernel that has been built, and where its arguments come from.

use super::schedule::Sizes;
use crate::{KernelId, writer};
use anyq_ir::Launch;

/// Where a field of a kernel's `Words` comes from.
#[derive(Clone, Copy)]
pub(super) enum ArgumentWord {
    Size(fn(&Sizes) -> usize),
    Extent(usize),
    /// With `Shift`, what `@quotient` takes to divide by an extent.
    Magic(usize),
    Shift(usize),
    Stride(usize, usize),
    Origin(usize),
    /// The low or the high word of a scalar.
    Scalar(usize, usize),
}

impl ArgumentWord {
    pub(super) fn value(self, launch: &Launch, sizes: &Sizes, wide: bool) -> usize {
        match self {
            Self::Size(field) => field(sizes),
            Self::Extent(axis) => launch.shape[axis],
            Self::Magic(axis) => {
                let divisor = launch.shape[axis];
                let excess = (divisor.next_power_of_two() - divisor) as u128;
                ((excess << if wide { 64 } else { 32 }) / divisor as u128) as usize + 1
            }
            Self::Shift(axis) => launch.shape[axis].next_power_of_two().ilog2() as usize,
            Self::Stride(slot, axis) => launch.bindings[slot].strides[axis] as usize,
            Self::Origin(slot) => launch.bindings[slot].address,
            Self::Scalar(index, part) => writer::bits(&launch.scalars[index])[part] as usize,
        }
    }
}

/// One kernel of a program.
pub(super) struct FusedKernel {
    pub id: KernelId,
    /// The points that an item has in flight.
    pub unroll: usize,
    pub words: Vec<ArgumentWord>,
    /// Whether the words are too many for an argument, and are passed in memory.
    pub indirect: bool,
}
