//! Several programs that can run a few rows at a time.

use crate::{ArrayProgram, Launch, Slot};
use smallvec::SmallVec;

/// Programs over the same rows, where a row depends on no other. So an engine can take a few rows
/// through all of them while those are in a cache. The bits are those of running each in turn.
#[derive(Clone, Debug, Default)]
pub struct Pipeline {
    /// The number of rows.
    pub rows: usize,
    /// The programs, in order.
    pub stages: Vec<Stage>,
    /// The bytes in a row of each *temporary*: an array that only the stages use, and for which the
    /// engine finds the memory. Only a device that is the host is given any.
    pub temporaries: Vec<usize>,
}

/// One program of a [`Pipeline`].
#[derive(Clone, Debug)]
pub struct Stage {
    /// Its reduction, if it has one, walks along [`Rows`](crate::Walk::Rows).
    pub program: ArrayProgram,
    /// It is collapsed. Its first extent is kept, and is a multiple of the number of rows.
    pub launch: Launch,
    /// The slots that are in a temporary, with its number. Their addresses count from its start.
    pub temporaries: SmallVec<[(Slot, usize); 4]>,
}
