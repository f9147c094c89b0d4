//! Gives each value a place, by a linear scan that uses a buffer again after its value's last use.

use super::{Arrangement, Capacity, Location, PlanValue, TileProgram, TileStep};
use crate::chain::LinkOperand;

pub struct ValuePlaces {
    /// The place of each value.
    pub places: Vec<LinkOperand>,
    /// The place of the first buffer.
    pub first_buffer: usize,
    pub buffers: Vec<Capacity>,
}

impl ValuePlaces {
    /// What the place has room for, if it is a buffer.
    pub fn capacity(&self, place: LinkOperand) -> Option<Capacity> {
        (place as usize).checked_sub(self.first_buffer).map(|buffer| self.buffers[buffer])
    }

    fn new_buffer(&mut self, capacity: Capacity) -> LinkOperand {
        self.buffers.push(capacity);
        (self.first_buffer + self.buffers.len() - 1) as LinkOperand
    }
}

/// The last read of a value: the number of its step, and its number among all accesses.
#[derive(Clone, Copy, PartialEq)]
struct LastUse {
    step: usize,
    access: usize,
}

const NEVER_FREED: LastUse = LastUse { step: usize::MAX, access: usize::MAX };

pub fn allocate(
    code: &TileProgram,
    values: &[PlanValue],
    bindings: usize,
    scalars: usize,
) -> ValuePlaces {
    let mut allocation =
        ValuePlaces { places: Vec::new(), first_buffer: bindings + scalars, buffers: Vec::new() };
    let capacity = |value: &PlanValue| match value.form {
        Arrangement::Single => Capacity::Single,
        _ => Capacity::Tile(value.dtype.size() as u8),
    };
    for value in values {
        let place = match value.home {
            Location::Input(slot) | Location::Output(slot) => slot.into(),
            Location::Scalar(index) => bindings as LinkOperand + LinkOperand::from(index),
            Location::Kept => allocation.new_buffer(capacity(value)),
            // It stays so if the value never leaves a chain's registers.
            Location::Temporary => 0,
        };
        allocation.places.push(place);
    }

    let (mut last_uses, mut access) = (vec![NEVER_FREED; values.len()], 0);
    for (step, it) in code.steps.iter().enumerate() {
        it.accesses(&code.links, |_, reads| {
            reads.iter().for_each(|&read| last_uses[read as usize] = LastUse { step, access });
            access += 1;
        });
    }
    code.reduced.inspect(|&reduced| last_uses[reduced as usize] = NEVER_FREED);

    // The buffer that was freed last is the likeliest to be in the cache.
    let (mut free, mut access) = (<[Vec<LinkOperand>; 17]>::default(), 0);
    let list = |capacity| if let Capacity::Tile(size) = capacity { usize::from(size) } else { 0 };
    for (step, it) in code.steps.iter().enumerate() {
        let temporary = |&operand: &usize| values[operand].home == Location::Temporary;
        it.accesses(&code.links, |write, reads| {
            if let Some(write) = write.map(|write| write as usize).filter(temporary) {
                let spills = matches!(it, TileStep::Chain { .. }) && last_uses[write].step == step;
                let capacity = if spills { Capacity::Block } else { capacity(&values[write]) };
                let place = free[list(capacity)].pop();
                allocation.places[write] = place.unwrap_or_else(|| allocation.new_buffer(capacity));
            }
            for read in reads.iter().map(|&read| read as usize).filter(temporary) {
                if last_uses[read].access == access {
                    last_uses[read] = NEVER_FREED;
                    let place = allocation.places[read];
                    free[allocation.capacity(place).map_or(0, list)].push(place);
                }
            }
            access += 1;
        });
    }
    allocation
}
