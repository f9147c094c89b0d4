//! The programs that a context keeps for its queues.

use crate::Lock;
use crate::fork::Native;
use crate::hal::{Module, Signature};
use std::collections::HashMap;
use std::sync::Arc;

/// A program without its context, which can therefore keep it.
pub(crate) struct BuiltProgram {
    pub module: Native<Box<dyn Module>>,
    pub kernels: Vec<Signature>,
}

/// What `Program::build_shared` has built in a context, by a hash of the device and the source.
#[derive(Default)]
pub(crate) struct ProgramCache(pub Lock<HashMap<u128, Arc<BuiltProgram>>>);
