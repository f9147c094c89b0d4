//! Writes the program of each group of nodes.

use anyq_ir::{ArrayProgram, DType, Expr, Reduction, Register, Slot, Store};
use rustc_hash::FxHashMap;

use crate::cost::Limits;
use crate::dataflow::Cause;
use crate::graph::{NodeId, NodeInput, ViewId};
use crate::grouping::{EvaluationSite, FrameId, Grouping, ROOT};
use crate::tape::OperationKind;

/// What a slot of a program is bound to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct SlotSource {
    pub frame: FrameId,
    pub view: ViewId,
    /// The node whose shifts apply, if the view is read rolled.
    pub roll: Option<NodeId>,
}

/// A program, and where in a graph its arguments are.
#[derive(Debug)]
pub struct PlannedKernel {
    /// What it computes.
    pub program: ArrayProgram,
    /// Why it is not part of a later kernel. [`Cause::Held`] means that nothing later has its shape.
    pub cause: Cause,
    /// The slots that it writes, each with why.
    pub outputs: Vec<(Slot, Cause)>,
    pub(crate) slots: Vec<SlotSource>,
    /// The node, and the number of its input, that has each scalar.
    pub(crate) scalars: Vec<(NodeId, u8)>,
    /// The node whose output sets the shape of the launch, and the order of its axes.
    pub(crate) leader: NodeId,
    /// The nodes that it computes.
    pub(crate) nodes: Vec<NodeId>,
}

struct KernelEmitter<'a> {
    grouping: &'a Grouping<'a>,
    number: usize,
    kernel: PlannedKernel,
    slots: FxHashMap<SlotSource, usize>,
    /// Equal instructions give equal values, so each is computed once.
    instructions: FxHashMap<(Expr, DType), Register>,
    values: FxHashMap<(NodeId, FrameId), Register>,
}

/// The kernel for group `number`, and whether it is within `limits`.
pub(crate) fn emit(
    grouping: &Grouping<'_>,
    number: usize,
    limits: &Limits,
) -> (PlannedKernel, bool) {
    let (graph, group) = (grouping.graph, &grouping.groups[number]);
    let (program, outputs, slots, scalars, nodes) = Default::default();
    let (cause, leader) = (group.cause, group.reduction.unwrap_or(group.stores[0].0));
    let kernel = PlannedKernel { program, cause, outputs, slots, scalars, leader, nodes };
    let (slots, instructions, values) = Default::default();
    let mut emitter = KernelEmitter { grouping, number, kernel, slots, instructions, values };
    for (at, &(id, cause)) in group.stores.iter().enumerate().rev() {
        let node = graph.node(id);
        if group.stores[..at].iter().any(|(later, _)| graph.node(*later).output == node.output) {
            continue;
        }
        let value = emitter.evaluate(id);
        let slot = emitter.slot(SlotSource { frame: ROOT, view: node.output, roll: None });
        let PlannedKernel { program, outputs, .. } = &mut emitter.kernel;
        match node.kind {
            OperationKind::Reduce { reducer, walk, .. } => {
                program.reduction = Some(Reduction { reducer, value, slot, walk });
            }
            _ => program.stores.push(Store { slot, value }),
        }
        outputs.push((slot, cause));
    }
    let kernel = emitter.kernel;
    let scalars =
        kernel.program.instructions.iter().filter(|it| matches!(it.expr, Expr::Scalar(_)));
    let words = scalars.map(|it| it.dtype.size().div_ceil(8)).sum();
    let rank = graph.ranks[usize::from(group.shape)].into();
    let fits = limits.allow(rank, kernel.slots.len(), words);
    (kernel, fits)
}

impl KernelEmitter<'_> {
    /// Computes a node after its operands, depth first, so that few values are alive at once.
    fn evaluate(&mut self, root: NodeId) -> Register {
        let mut stack = vec![(root, ROOT)];
        while let Some(&(id, frame)) = stack.last() {
            let context = EvaluationSite { kernel: self.number, frame };
            let producers = [0, 1, 2].map(|index| self.grouping.inlined(id, context, index));
            match producers.into_iter().flatten().find(|it| !self.values.contains_key(it)) {
                Some(producer) => stack.push(producer),
                None if self.values.contains_key(&(id, frame)) => drop(stack.pop()),
                None => {
                    let value =
                        self.compute(id, frame, producers.map(|it| Some(self.values[&it?])));
                    self.values.insert((id, frame), value);
                    self.kernel.nodes.push(id);
                }
            }
        }
        self.values[&(root, ROOT)]
    }

    /// The result of a node, or for a reduction, its elements. `inlined` has those of its operands
    /// that are not in memory.
    fn compute(&mut self, id: NodeId, frame: FrameId, inlined: [Option<Register>; 3]) -> Register {
        let (graph, node) = (self.grouping.graph, self.grouping.graph.node(id));
        let source = |index: usize| match node.inputs[index] {
            NodeInput::View(view) => {
                SlotSource { frame, view, roll: (node.kind == OperationKind::Roll).then_some(id) }
            }
            _ => unreachable!("this input is a view"),
        };
        let operand = |this: &mut Self, index: usize, dtype: DType| {
            let value = inlined[index].unwrap_or_else(|| match node.inputs[index] {
                NodeInput::Scalar(own) => {
                    this.kernel.scalars.push((id, index as u8));
                    this.push(Expr::Scalar(this.kernel.scalars.len() as u16 - 1), own)
                }
                _ => {
                    let slot = this.slot(source(index));
                    this.push(Expr::Load(slot), graph.view(source(index).view).dtype)
                }
            });
            this.convert(value, dtype)
        };
        let output = graph.view(node.output).dtype;
        let value = match node.kind {
            OperationKind::Copy | OperationKind::Roll => operand(self, 0, output),
            OperationKind::Reduce { dtype, .. } => return operand(self, 0, dtype),
            OperationKind::Apply(op, signature) => {
                let mut inputs = [0; 3];
                for (index, &dtype) in signature.inputs().iter().enumerate() {
                    inputs[index] = operand(self, index, dtype);
                }
                self.push(Expr::Apply(op, inputs), signature.output)
            }
            OperationKind::Index => {
                let slot = self.slot(source(0));
                self.push(Expr::Index(slot), DType::I64)
            }
            OperationKind::Gather => {
                let (offsets, slot) = (operand(self, 0, DType::I64), self.slot(source(1)));
                self.push(Expr::Gather(slot, offsets), graph.view(source(1).view).dtype)
            }
        };
        self.convert(value, output)
    }

    fn slot(&mut self, source: SlotSource) -> Slot {
        let slots = &mut self.kernel.slots;
        // Slots wrap only in a kernel that is over the limits, which is thrown away.
        *self.slots.entry(source).or_insert_with(|| {
            slots.push(source);
            slots.len() - 1
        }) as Slot
    }

    fn push(&mut self, expr: Expr, dtype: DType) -> Register {
        let program = &mut self.kernel.program;
        *self.instructions.entry((expr, dtype)).or_insert_with(|| program.push(expr, dtype))
    }

    fn convert(&mut self, value: Register, dtype: DType) -> Register {
        if self.kernel.program.dtype(value) == dtype {
            value
        } else {
            self.push(Expr::Cast(value), dtype)
        }
    }
}
