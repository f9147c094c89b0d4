//! What a generator remembers of the programs and pipelines that it has run.

use super::kernel::{ArgumentWord, FusedKernel};
use super::schedule::Variant;
use super::slots::SlotUse;
use super::source;
use crate::{Executor, KernelId, Target};
use anyq_hal::Result;
use anyq_ir::{ArrayProgram, Expr, Slot};

/// What is known of a program, and the kernels that it has needed so far.
pub(crate) struct Compiled {
    /// How many programs came before it.
    pub(super) number: usize,
    pub(super) operands: Vec<SlotUse>,
    pub(super) kernels: Vec<(Variant, FusedKernel)>,
}

impl Compiled {
    pub(super) fn new(number: usize, program: &ArrayProgram, slots: usize) -> Self {
        let uses = |slot: usize| program.slot_dtype(slot as Slot);
        let mut operands: Vec<_> =
            (0..slots).map(|slot| uses(slot).map_or(SlotUse::Index, SlotUse::Element)).collect();
        for instruction in &program.instructions {
            if let Expr::Gather(slot, _) = instruction.expr {
                operands[usize::from(slot)] = SlotUse::Table;
            }
        }
        if let Some(reduction) = program.reduction {
            operands[usize::from(reduction.slot)] = SlotUse::Results;
        }
        Self { number, operands, kernels: Vec::new() }
    }

    /// The position of a kernel that can run `launch`, which is built if there is none.
    pub(super) fn find(
        &mut self,
        device: &mut dyn Executor,
        target: &Target,
        program: &ArrayProgram,
        variant: Variant,
    ) -> Result<usize> {
        if let Some(found) = self.kernels.iter().position(|(known, _)| *known == variant) {
            return Ok(found);
        }
        let kernel = source::build(device, target, program, &self.operands, &variant)?;
        self.kernels.push((variant, kernel));
        Ok(self.kernels.len() - 1)
    }
}

/// The number of each stage's program, and its variant.
pub(crate) type PipelineKey = Vec<(usize, Variant)>;

/// The kernel of a pipeline, with each stage's number of points in flight and its words.
pub(crate) struct Joined {
    pub(super) id: KernelId,
    pub(super) stages: Vec<(usize, Vec<ArgumentWord>)>,
}
