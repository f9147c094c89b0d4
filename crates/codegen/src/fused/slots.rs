//! What a fused kernel knows of each slot of its program.

use anyq_ir::DType;

/// How a program uses a slot.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum SlotUse {
    /// Loads or stores at the slot's position.
    Element(DType),
    /// Loads at an offset from its position.
    Table,
    /// The position itself.
    Index,
    /// The results of the reduction.
    Results,
}

impl SlotUse {
    /// Whether a kernel takes the slot's address as a parameter `b`.
    pub(super) fn is_pointer(self) -> bool {
        matches!(self, Self::Element(_) | Self::Table)
    }
}

/// What a kernel assumes of a slot's stride along its fast dimension.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum InnerStride {
    Unit,
    Zero,
    Any,
}
