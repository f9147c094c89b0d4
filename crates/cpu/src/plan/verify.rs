//! Proves that an allocation is right, by running the steps on the names of their values.
//!
//! Two tiles of two blocks each stand for any number. The second tile finds what the first left in
//! the buffers, and a chain runs all its links on the first block before any on the second.

use super::allocate::ValuePlaces;
use super::{Arrangement, Capacity, Location, PlanValue, TileProgram, TileStep};
use crate::chain::LinkOperand;

/// What is wrong, and with which value.
#[derive(Debug, PartialEq)]
pub enum Violation {
    /// Its place holds something else when it is read, or when the tile is over.
    Overwritten(LinkOperand),
    /// A loop writes it over one of its own inputs.
    Aliased(LinkOperand),
    /// Its place is too small for it, or is not its binding.
    Misplaced(LinkOperand),
}

/// One block of a value, in one tile. What is computed once has no tile.
#[derive(Clone, Copy, PartialEq)]
struct Contents {
    value: LinkOperand,
    tile: Option<u8>,
    block: usize,
}

struct Simulator<'a> {
    values: &'a [PlanValue],
    allocation: &'a ValuePlaces,
    /// What is in the two blocks of each place. A single element is in the first.
    memory: Vec<[Option<Contents>; 2]>,
    /// Whether each value outlasts the tile that wrote it.
    lasting: Vec<bool>,
    tile: Option<u8>,
}

pub fn verify(
    code: &TileProgram,
    values: &[PlanValue],
    allocation: &ValuePlaces,
) -> Result<(), Violation> {
    let memory = vec![[None; 2]; allocation.first_buffer + allocation.buffers.len()];
    let lasting = vec![false; values.len()];
    let mut machine = Simulator { values, allocation, memory, lasting, tile: None };
    let all = || (0..).zip(values).map(|(operand, value)| (operand, value.home));
    for (operand, _) in all().filter(|(_, home)| matches!(home, Location::Scalar(_))) {
        machine.write(operand, 0..2)?;
    }
    code.setup.iter().try_for_each(|&step| machine.run(step, code))?;
    for tile in 0..2 {
        machine.tile = Some(tile);
        for (operand, _) in all().filter(|(_, home)| matches!(home, Location::Input(_))) {
            machine.write(operand, 0..2)?;
        }
        code.steps.iter().try_for_each(|&step| machine.run(step, code))?;
        let outputs = all().filter(|(_, home)| matches!(home, Location::Output(_)));
        for operand in outputs.map(|(operand, _)| operand).chain(code.reduced) {
            machine.read(operand, 0..2)?;
        }
    }
    Ok(())
}

type BlockRange = std::ops::Range<usize>;

impl Simulator<'_> {
    fn run(&mut self, step: TileStep, code: &TileProgram) -> Result<(), Violation> {
        match step {
            TileStep::Chain { .. } => {
                self.access(step, code, 0..1)?;
                self.access(step, code, 1..2)
            }
            // It may be skipped, so the buffer must still have what the tile before loaded.
            TileStep::Reload { to, from, .. } if self.tile == Some(1) => {
                self.read(from, 0..2)?;
                self.read(to, 0..2)
            }
            TileStep::Reload { to, .. } => {
                self.lasting[to as usize] = true;
                self.access(step, code, 0..2)
            }
            _ => self.access(step, code, 0..2),
        }
    }

    fn access(
        &mut self,
        step: TileStep,
        code: &TileProgram,
        blocks: BlockRange,
    ) -> Result<(), Violation> {
        let (mut outcome, places) = (Ok(()), &self.allocation.places);
        let mut check = |write: Option<LinkOperand>, reads: &[LinkOperand]| {
            reads.iter().try_for_each(|&read| self.read(read, blocks.clone()))?;
            let Some(write) = write else { return Ok(()) };
            if reads.iter().any(|&read| places[read as usize] == places[write as usize]) {
                return Err(Violation::Aliased(write));
            }
            self.write(write, blocks.clone())
        };
        step.accesses(&code.links, |write, reads| {
            if outcome.is_ok() {
                outcome = check(write, reads);
            }
        });
        outcome
    }

    /// The part of memory that holds a block of a value, and what it then contains.
    fn cell(
        &mut self,
        value: LinkOperand,
        block: usize,
    ) -> (&mut Option<Contents>, Option<Contents>) {
        let place = self.allocation.places[value as usize];
        let block = if self.values[value as usize].form == Arrangement::Single { 0 } else { block };
        let spilt = self.allocation.capacity(place) == Some(Capacity::Block);
        let tile = self.tile.filter(|_| !self.lasting[value as usize]);
        let cell = &mut self.memory[place as usize][if spilt { 0 } else { block }];
        (cell, Some(Contents { value, tile, block }))
    }

    fn read(&mut self, value: LinkOperand, mut blocks: BlockRange) -> Result<(), Violation> {
        let intact = blocks.all(|block| {
            let (cell, contents) = self.cell(value, block);
            *cell == contents
        });
        if intact { Ok(()) } else { Err(Violation::Overwritten(value)) }
    }

    fn write(&mut self, value: LinkOperand, blocks: BlockRange) -> Result<(), Violation> {
        let PlanValue { dtype, form, home } = self.values[value as usize];
        let place = self.allocation.places[value as usize];
        let fits = match (home, self.allocation.capacity(place)) {
            (Location::Input(slot) | Location::Output(slot), _) => place == slot.into(),
            (Location::Scalar(_), capacity) => capacity.is_none(),
            (_, None) => false,
            (_, Some(Capacity::Single)) => form == Arrangement::Single,
            (_, Some(Capacity::Block)) => blocks.len() == 1,
            (_, Some(Capacity::Tile(size))) => usize::from(size) == dtype.size(),
        };
        self.lasting[value as usize] |= self.tile.is_none();
        for block in blocks {
            let (cell, contents) = self.cell(value, block);
            *cell = contents;
        }
        if fits { Ok(()) } else { Err(Violation::Misplaced(value)) }
    }
}
