//! The steps of a plan, and the values that they read and write.

use crate::chain::{Chain, Link, LinkOp, LinkOperand};
use crate::loops::ErasedLoop;
use anyq_ir::{DType, Slot};

/// One thing that is done to a tile. A `size` is that of an element.
#[derive(Clone, Copy)]
pub enum TileStep {
    /// Calls a loop. `single` says which of the output and the inputs are one element.
    Apply { body: ErasedLoop, to: LinkOperand, from: [LinkOperand; 3], single: [bool; 4] },
    /// Runs the links from number `start` to before `end`; `by_rows` if any needs a row pitch.
    Chain { run: Chain, start: u32, end: u32, by_rows: bool },
    /// Copies the tile's part of a binding to contiguous memory.
    Load { size: u8, to: LinkOperand, from: LinkOperand },
    /// The same, unless the buffer has those elements from the tile before.
    Reload { size: u8, to: LinkOperand, from: LinkOperand },
    /// Copies contiguous elements to the tile's part of a binding.
    Store { size: u8, to: LinkOperand, from: LinkOperand },
    /// Writes a binding's position at each point.
    Index { to: LinkOperand, slot: Slot },
    /// Fills a tile with one element.
    Splat { size: u8, to: LinkOperand, from: LinkOperand },
    /// Loads from offsets, which count from a binding's position or else from 0.
    Gather { size: u8, to: LinkOperand, base: Option<Slot>, offsets: LinkOperand },
}

impl TileStep {
    /// What a step other than a chain writes, and what it reads.
    pub(super) fn operands(&mut self) -> Option<(&mut LinkOperand, &mut [LinkOperand])> {
        match self {
            Self::Chain { .. } => None,
            Self::Apply { to, from, .. } => Some((to, from)),
            Self::Index { to, .. } => Some((to, &mut [])),
            Self::Load { to, from, .. }
            | Self::Reload { to, from, .. }
            | Self::Store { to, from, .. }
            | Self::Splat { to, from, .. }
            | Self::Gather { to, offsets: from, .. } => Some((to, std::slice::from_mut(from))),
        }
    }

    /// Calls `visit` with what the step writes and what it reads; for a chain, link by link.
    pub(super) fn accesses(
        mut self,
        links: &[Link],
        mut visit: impl FnMut(Option<LinkOperand>, &[LinkOperand]),
    ) {
        if let Self::Chain { start, end, .. } = self {
            for link in &links[start as usize..end as usize] {
                match link.action {
                    LinkOp::Store => visit(Some(link.operand), &[]),
                    action if action.is_unary() => {}
                    action if action.is_product() => visit(None, &[link.operand, link.factor]),
                    _ => visit(None, &[link.operand]),
                }
            }
        } else if let Some((to, from)) = self.operands() {
            visit(Some(*to), from);
        }
    }
}

/// How the elements of a value lie in memory.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Arrangement {
    /// One element stands for the whole tile.
    Single,
    /// They follow one another.
    Dense,
    /// Those of each row follow one another.
    Rows,
    /// One element stands for each row.
    Column,
    /// In any other way.
    Scattered,
}

/// Where a value has to be.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Location {
    /// In a binding, before the program has stored anything.
    Input(Slot),
    /// In a binding, where a step puts it.
    Output(Slot),
    /// Among the launch's scalars.
    Scalar(u16),
    /// In a buffer that keeps it from one tile to the next.
    Kept,
    /// In any buffer, until its last use.
    Temporary,
}

/// An operand of the program, or the result of one step or link.
#[derive(Clone, Copy, Debug)]
pub struct PlanValue {
    pub dtype: DType,
    pub form: Arrangement,
    pub home: Location,
}

/// What a buffer has room for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Capacity {
    /// One element.
    Single,
    /// The block that a chain has in its registers.
    Block,
    /// A tile of elements of this size.
    Tile(u8),
}

/// Steps, and what the worker and the tiling need to know of them.
#[derive(Default)]
pub struct TileProgram {
    /// What a worker does once.
    pub setup: Vec<TileStep>,
    /// What it does for each tile.
    pub steps: Vec<TileStep>,
    /// The links of the chains.
    pub links: Vec<Link>,
    /// Where the steps leave the elements to be reduced.
    pub reduced: Option<LinkOperand>,
    /// The bindings that run on contiguously from tile to tile, and the sizes of their elements.
    pub streams: Vec<(Slot, u8)>,
    /// About how long a point takes.
    pub nanoseconds: f32,
}
