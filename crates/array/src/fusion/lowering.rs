//! From a closed batch to one call of the engine.

use super::batch::Batch;
use super::step::{Action, Source, Step};
use super::{Counters, Reason};
use crate::engine::{Engine, Work, labels};
use anyq_cpu::Strided;
use anyq_ir::{Binding, Expr, Launch, Program, Reduction, Slot, Store, memory_order};
use anyq_runtime::{ErrorKind, Queue, Result, Usm};
use smallvec::SmallVec;

/// On a device that is the host, an operation on up to so many elements runs at once.
pub(super) const SMALL: usize = 256;

/// The slots of a batch that are stored.
pub(super) type Outputs = SmallVec<[Slot; 16]>;

/// A queue's engine, with buffers that are kept between launches.
pub(super) struct Launcher {
    pub engine: Box<dyn Engine>,
    executor: Option<anyq_cpu::Executor>,
    pub counters: Counters,
    pub on_host: bool,
    pub program: Program,
    pub launch: Launch,
    /// The batch's slot for each slot of the program.
    pub slots: Vec<Slot>,
}

impl Launcher {
    pub fn new(engine: Box<dyn Engine>, on_host: bool) -> Self {
        let (counters, program, launch, slots) = Default::default();
        Self { executor: None, engine, counters, on_host, program, launch, slots }
    }

    pub fn count(&mut self, reason: Reason, stored_bytes: usize) {
        self.counters.launches += 1;
        self.counters.closes[reason as usize] += 1;
        self.counters.stored_bytes += stored_bytes as u64;
    }

    /// Runs a small step on contiguous operands with no batch or program, if the engine can.
    #[inline]
    pub fn apply_now(&mut self, step: &Step<'_>, reason: Reason) -> Result<bool> {
        let (queue, count) = (&step.output.queue, step.output.size());
        let (Action::Apply(op, signature), true, ..=SMALL) = (step.action, self.on_host, count)
        else {
            return Ok(false);
        };
        for array in step.arrays() {
            array.storage.prepare(queue, true)?;
        }
        queue.stream().threads()?;
        let inputs: SmallVec<[Strided<'_>; 3]> = (step.sources.iter())
            .map(|source| match source {
                Source::Array(array) => array.strided_operand(),
                Source::Value(value) => value.into(),
            })
            .collect();
        let executor = self.executor.get_or_insert_with(|| anyq_cpu::Executor::new().unwrap());
        // SAFETY: the operands have memory, and overlap as a step allows.
        unsafe { executor.apply(Some((op, &signature)), &inputs, &step.output.strided_operand()) };
        self.count(reason, count * step.output.dtype.size());
        Ok(true)
    }

    /// Launches `batch` and empties it. What it was to write carries the error if that fails, but
    /// after an interrupt the batch stays for next time.
    pub fn close(&mut self, batch: &mut Batch, queue: &Queue) -> Result<()> {
        if batch.is_empty() {
            return Ok(());
        }
        let mut refused = Ok(());
        let outcome = self.launch(batch, queue, &mut refused);
        if let Err(error) = &outcome {
            // A reduction may have been interrupted between its passes, with updates already made.
            let updates = batch.views.iter().any(|view| view.read && view.written);
            if error.kind() == ErrorKind::Interrupted && !(updates && batch.reduction.is_some()) {
                return outcome;
            }
            batch.fail(error);
        }
        batch.clear();
        outcome.and(refused)
    }

    /// A result for which there is no memory is left out, with its error in `refused`.
    fn launch(&mut self, batch: &Batch, queue: &Queue, refused: &mut Result<()>) -> Result<()> {
        let (mut outputs, reason) = (Outputs::new(), batch.reason);
        for slot in batch.outputs() {
            let Some(storage) = &batch.views[usize::from(slot)].storage else { continue };
            match storage.allocate(queue, self.on_host) {
                Ok(()) => outputs.push(slot),
                Err(error) if error.kind() == ErrorKind::Interrupted => return Err(error),
                Err(error) => {
                    storage.fail(&error);
                    *refused = Err(error);
                }
            }
        }
        if outputs.is_empty() {
            return Ok(());
        }
        self.compile(batch, &outputs);
        let mut memory = SmallVec::<[&Usm; 8]>::new();
        for storage in
            self.slots.iter().filter_map(|&slot| batch.views[usize::from(slot)].storage.as_ref())
        {
            storage.prepare(queue, self.on_host)?;
            memory.extend(storage.usm());
        }
        let order = match self.program.reduction {
            Some(_) => batch.order(),
            None => memory_order(&batch.views[usize::from(outputs[0])].strides),
        };
        self.bind(batch, &order);
        self.count(reason, outputs.iter().map(|&slot| batch.bytes(slot)).sum());
        let _label = labels::batch([&self.program], &batch.shape, reason.name());
        if !self.on_host
            && let Some(outcome) = self.as_transfer(queue, &memory)
        {
            return outcome;
        }
        // SAFETY: each binding is a view of allocated storage, and `memory` has that storage.
        unsafe { self.engine.run(Work { queue, memory: &memory }, &self.program, &self.launch) }
    }

    /// Makes the program that computes `outputs`, without the instructions that they do not need.
    pub fn compile(&mut self, batch: &Batch, outputs: &[Slot]) {
        let Self { program, launch, slots, .. } = self;
        let reduction = batch.reduction.as_ref().map(|(reduction, ..)| *reduction);
        let reduction = reduction.filter(|reduction| outputs.contains(&reduction.slot));
        let stores = outputs
            .iter()
            .filter_map(|&slot| Some(Store { slot, value: batch.views[usize::from(slot)].value? }));

        let mut needed = [false; 256];
        for root in stores.clone().map(|store| store.value).chain(reduction.map(|r| r.value)) {
            needed[usize::from(root)] = true;
        }
        for (register, instruction) in batch.code.iter().enumerate().rev() {
            if needed[register] {
                instruction
                    .expr
                    .inputs()
                    .iter()
                    .for_each(|&input| needed[usize::from(input)] = true);
            }
        }

        program.instructions.clear();
        launch.scalars.clear();
        slots.clear();
        let mut rename = |slot: Slot| {
            let known = slots.iter().position(|&known| known == slot);
            known.unwrap_or_else(|| {
                slots.push(slot);
                slots.len() - 1
            }) as Slot
        };
        let mut registers = [0; 256];
        for (register, instruction) in batch.code.iter().enumerate().filter(|(at, _)| needed[*at]) {
            let new = |old| registers[usize::from(old)];
            let expr = match instruction.expr {
                Expr::Load(slot) => Expr::Load(rename(slot)),
                Expr::Gather(slot, offset) => Expr::Gather(rename(slot), new(offset)),
                Expr::Index(slot) => Expr::Index(rename(slot)),
                Expr::Scalar(index) => {
                    launch.scalars.push(batch.scalars[usize::from(index)]);
                    Expr::Scalar((launch.scalars.len() - 1) as u16)
                }
                Expr::Cast(input) => Expr::Cast(new(input)),
                // The unused inputs are 0, and register 0 stays 0 whether or not it is needed.
                Expr::Apply(op, inputs) => Expr::Apply(op, inputs.map(new)),
            };
            registers[register] = program.push(expr, instruction.dtype);
        }
        let new = |old| registers[usize::from(old)];
        program.stores.clear();
        program.stores.extend(
            stores.map(|store| Store { slot: rename(store.slot), value: new(store.value) }),
        );
        program.reduction =
            reduction.map(|r| Reduction { slot: rename(r.slot), value: new(r.value), ..r });
    }

    /// Describes the iteration space of the program, with the axes in `order`.
    pub fn bind(&mut self, batch: &Batch, order: &[usize]) {
        let reduced = match batch.reduction {
            Some((_, _, reduced)) if self.program.reduction.is_some() => reduced,
            _ => 0,
        };
        let binding = |&slot: &Slot| {
            let view = &batch.views[usize::from(slot)];
            let address =
                view.storage.as_ref().map_or(0, |storage| storage.address()) + view.offset;
            Binding { address, strides: order.iter().map(|&axis| view.strides[axis]).collect() }
        };
        self.launch.shape = order.iter().map(|&axis| batch.shape[axis]).collect();
        self.launch.reduced = reduced;
        self.launch.bindings.clear();
        self.launch.bindings.extend(self.slots.iter().map(binding));
        self.launch.collapse();
    }

    /// Leaves a plain fill or copy to the driver, which needs no compiler for it.
    fn as_transfer(&self, queue: &Queue, memory: &[&Usm]) -> Option<Result<()>> {
        let Self { program, launch, .. } = self;
        let ([only], [store], None, &[len]) =
            (&program.instructions[..], &program.stores[..], program.reduction, &launch.shape[..])
        else {
            return None;
        };
        let size = only.dtype.size();
        let dense = |slot: Slot| {
            let (binding, memory) =
                (&launch.bindings[usize::from(slot)], memory[usize::from(slot)]);
            let fits = (len == 1 || binding.strides[0] == size as isize)
                && binding.address.is_multiple_of(size);
            fits.then(|| memory.slice(binding.address - memory.as_ptr().addr(), len * size).ok())?
        };
        match only.expr {
            Expr::Scalar(_) => {
                Some(queue.stream().fill(&dense(store.slot)?, launch.scalars[0].as_bytes()))
            }
            Expr::Load(slot) => Some(queue.stream().copy(&dense(store.slot)?, &dense(slot)?)),
            _ => None,
        }
    }
}
