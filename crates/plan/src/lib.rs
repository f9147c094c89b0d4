//! Records array operations, and plans the kernels that compute them. There is no I/O here, and no
//! device: memory is known only by number.
//!
//! | Step | Module | Decides |
//! |---|---|---|
//! | record | `tape` | nothing |
//! | select | `selection` | which operations a [`Goal`] needs, and which results must get memory |
//! | rewrite | `rewrite` | which of those are replaced by others that fuse better |
//! | look up | `graph`, `guards`, `planner` | whether an earlier plan fits |
//! | trace | `dataflow` | where each operand's elements come from |
//! | group | `grouping`, `cost` | which values are stored, and in which kernel each is computed |
//! | emit | `emit` | the [`ArrayProgram`](anyq_ir::ArrayProgram) of each kernel |
//! | bind | `task` | the extents, offsets and scalars of each launch |
//! | pipeline | `rows` | which launches can share a pass over the same rows |

mod cost;
mod dataflow;
mod emit;
mod graph;
mod grouping;
mod guards;
mod planner;
mod rewrite;
mod rows;
mod selection;
mod tape;
mod task;
#[cfg(test)]
mod tests;

pub use cost::Limits;
pub use dataflow::Cause;
pub use emit::PlannedKernel;
pub use planner::{Flush, Planner};
pub use rows::SharedRows;
pub use selection::{BufferStatus, Goal};
pub use tape::{BufferId, BufferView, Operand, OperationKind, Tape};
pub use task::Task;
