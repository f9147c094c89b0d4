//! The links of a chain, and the blocks that go through them.

use anyq_ir::Op;

/// The rows in a block that spans several.
pub const BLOCK_ROWS: usize = 4;

/// The most bytes in each of them.
pub const BLOCK_PITCH: usize = 320;

/// The most bytes in any block.
pub const BLOCK_BYTES: usize = BLOCK_ROWS * BLOCK_PITCH;

/// What a link does with the running value and its operand. The operand of the `Single` ones is
/// one element for each row. The list is flat so that a link costs one jump.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LinkOp {
    Store,
    Negative,
    Abs,
    Square,
    Sqrt,
    Load,
    Add,
    Subtract,
    SubtractFrom,
    Multiply,
    Divide,
    DivideInto,
    LoadSingle,
    AddSingle,
    SubtractSingle,
    SubtractFromSingle,
    MultiplySingle,
    DivideSingle,
    DivideIntoSingle,
    /// These four also have a factor, which is a tile, and take its product with the operand.
    AddProduct,
    SubtractProduct,
    AddProductSingle,
    SubtractProductSingle,
}

impl LinkOp {
    /// The actions of `op` where the running value is its first operand and where it is its second.
    pub fn of(op: Op) -> Option<[Self; 2]> {
        Some(match op {
            Op::Negative => [Self::Negative; 2],
            Op::Abs => [Self::Abs; 2],
            Op::Square => [Self::Square; 2],
            Op::Sqrt => [Self::Sqrt; 2],
            Op::Add => [Self::Add; 2],
            Op::Subtract => [Self::Subtract, Self::SubtractFrom],
            Op::Multiply => [Self::Multiply; 2],
            Op::Divide => [Self::Divide, Self::DivideInto],
            _ => return None,
        })
    }

    /// Whether it ignores its operand.
    pub fn is_unary(self) -> bool {
        matches!(self, Self::Negative | Self::Abs | Self::Square | Self::Sqrt)
    }

    /// Whether it reads its factor.
    pub fn is_product(self) -> bool {
        self as u8 >= Self::AddProduct as u8
    }

    /// The same with one element for each row as the operand.
    pub fn on_single(self) -> Self {
        match self {
            Self::Load => Self::LoadSingle,
            Self::Add => Self::AddSingle,
            Self::Subtract => Self::SubtractSingle,
            Self::SubtractFrom => Self::SubtractFromSingle,
            Self::Multiply => Self::MultiplySingle,
            Self::Divide => Self::DivideSingle,
            Self::DivideInto => Self::DivideIntoSingle,
            Self::AddProduct => Self::AddProductSingle,
            Self::SubtractProduct => Self::SubtractProductSingle,
            other => other,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Link {
    pub action: LinkOp,
    /// Whether the operand and the factor hold only the current block, rather than the tile.
    pub spills: [bool; 2],
    pub operand: LinkOperand,
    pub factor: LinkOperand,
}

impl Link {
    /// A link with no factor.
    pub fn new(action: LinkOp, operand: LinkOperand) -> Self {
        Self { action, spills: [false; 2], operand, factor: operand }
    }
}

/// Where an operand's first row is, and the bytes from each row to the next.
#[derive(Clone, Copy)]
pub struct RowPointer {
    pub address: usize,
    pub pitch: isize,
}

/// Runs links on so many rows and columns. A link's operands are among the places, which are valid
/// for what the link does: a spill for [`BLOCK_BYTES`], with a pitch of [`BLOCK_PITCH`]. Two places
/// that overlap are the same, unless both are only read.
pub type Chain = unsafe fn(&[Link], &[RowPointer], usize, usize);

/// What a step or a link reads or writes. Before buffers are allocated it numbers a value. In a
/// finished plan it numbers a place: each binding, then each scalar, then each buffer.
pub type LinkOperand = u32;
