//! Turns a kernel's tree into a [`FlowGraph`]. Every call is inlined, and vectors and small structures
//! are taken apart into scalars.

mod builtin;
mod expression;
mod memory;
mod statement;

use std::rc::Rc;

use anyq_clc::ir::{self, Expr, Label, Module, Position, ScalarType, Statement, StatementKind};
use anyq_clc::{Fault, limits};
use anyq_hal::ParamKind;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use crate::context::GroupContext;
use crate::graph::{Exit, FlowGraph, ScalarOp, SsaValue, ValueType};
use crate::memory::Data;

type Result<T> = std::result::Result<T, Fault>;

/// The scalars of a value, or the address of one that is too large to be taken apart.
type Values = SmallVec<[SsaValue; 4]>;

/// The most operations in a kernel, with every call inlined.
pub const MOST_OPERATIONS: usize = 500_000;

/// What the kernels of a program share.
#[derive(Default)]
pub struct Shared {
    pub data: Data,
    /// The address of each variable in `data`.
    addresses: FxHashMap<usize, SsaValue>,
}

pub struct Lowered {
    pub graph: FlowGraph,
    /// The offset of each argument from the start of the [`GroupContext`].
    pub arguments: Vec<usize>,
    /// The size of the context with the arguments.
    pub context_size: usize,
    /// The memory of the `local` variables.
    pub local: ir::TypeLayout,
}

/// What a private variable stands for.
#[derive(Clone)]
enum VariableBinding {
    /// It keeps these values, or is the counter of a loop that is being unrolled.
    Values(Values),
    Address(SsaValue),
}

/// The function that is being inlined.
#[derive(Default)]
struct InlinedCall {
    /// The block after it and the address of its result, if it can return early.
    end: Option<(usize, SsaValue)>,
    /// Whether `goto` may lead past the initializer of a variable.
    has_labels: bool,
    /// The block of each label, and where it was first used if it has not been defined.
    labels: FxHashMap<Rc<str>, (usize, Option<Position>)>,
    break_to: Option<usize>,
    continue_to: Option<usize>,
    /// The labels of the innermost switch so far, where `None` is `default`.
    cases: Option<Vec<(Position, Option<i128>, usize)>>,
}

struct Lowerer<'a> {
    module: &'a Module,
    shared: &'a mut Shared,
    graph: FlowGraph,
    /// The statement that is being lowered, or the call that led into the library.
    at: Position,
    bindings: FxHashMap<usize, VariableBinding>,
    /// The memory of `local` and of large private variables, which all calls of a function share.
    reserved: FxHashMap<usize, SsaValue>,
    local: ir::TypeLayout,
    call: InlinedCall,
    /// The functions that are being inlined.
    callers: Vec<usize>,
    /// The old value and the operand of each update that is being lowered.
    updates: Vec<[Values; 2]>,
    /// The loops that could not be unrolled.
    rolled: FxHashSet<*const ir::Loop>,
    /// Whether a variable of the program is being initialized, so that all happens at once.
    initializing: bool,
    depth: usize,
    steps: usize,
}

pub fn kernel(module: &Module, kernel: &ir::Kernel, shared: &mut Shared) -> Result<Lowered> {
    let body = module.functions[kernel.function].body.as_ref().expect("a kernel is defined");
    let mut this = Lowerer {
        module,
        shared,
        graph: FlowGraph::new(),
        at: body.at,
        bindings: FxHashMap::default(),
        reserved: FxHashMap::default(),
        local: ir::TypeLayout { size: 0, align: 1 },
        call: InlinedCall::default(),
        callers: Vec::new(),
        updates: Vec::new(),
        rolled: FxHashSet::default(),
        initializing: false,
        depth: 0,
        steps: 0,
    };
    let (mut arguments, mut values, mut end) = (Vec::new(), Vec::new(), size_of::<GroupContext>());
    for (variable, param) in body.params.iter().zip(&kernel.signature.params) {
        let ty = &module.variables[*variable].ty;
        let start = end.next_multiple_of(8);
        end = start + this.layout(ty).size;
        arguments.push(start);
        let points_to_local = param.kind == ParamKind::Local;
        values.push(match this.leaves(ty) {
            Some(leaves) => (leaves.into_iter())
                .map(|(offset, ty)| {
                    let input = ScalarOp::Input { offset: start + offset, ty, points_to_local };
                    this.graph.add(input, ValueType::of(ty), &[])
                })
                .collect(),
            None => {
                let context = this.input(std::mem::offset_of!(GroupContext, own), false);
                smallvec![this.offset(context, start)]
            }
        });
        if end > i32::MAX as usize {
            return Err(Fault::refused(body.at, "more than 2 GiB of arguments"));
        }
    }
    this.inline(kernel.function, values)?;
    Ok(Lowered { graph: this.graph, arguments, context_size: end, local: this.local })
}

/// Whether `test` holds for a statement or for any within it.
fn any(statement: &Statement, test: &impl Fn(&StatementKind) -> bool) -> bool {
    test(&statement.kind)
        || match &statement.kind {
            StatementKind::Block(inner) => inner.iter().any(|inner| any(inner, test)),
            StatementKind::If(branches, otherwise) => {
                let bodies = branches.iter().map(|branch| &branch.body);
                bodies.chain(otherwise.as_deref()).any(|inner| any(inner, test))
            }
            StatementKind::Loop(repeated) => any(&repeated.body, test),
            StatementKind::Switch(_, inner) | StatementKind::Labelled(_, inner) => any(inner, test),
            _ => false,
        }
}

fn has_name(kind: &StatementKind) -> bool {
    matches!(kind, StatementKind::Labelled(labels, _) if labels.iter().any(|it| matches!(it.1, Label::Named(_))))
}

impl Lowerer<'_> {
    /// Runs `inner` one level deeper. Every cycle of the recursion passes through here.
    fn nested<T>(&mut self, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        (self.depth, self.steps) = (self.depth + 1, self.steps + 1);
        if self.depth > 2 * limits::DEPTH
            || self.graph.nodes.len().max(self.steps / 16) > MOST_OPERATIONS
        {
            return Err(self.too_large());
        }
        let result = inner(self);
        self.depth -= 1;
        result
    }

    #[cold]
    fn too_large(&self) -> Fault {
        let size = match self.depth > 2 * limits::DEPTH {
            true => format!("{} levels", 2 * limits::DEPTH),
            false => format!("{MOST_OPERATIONS} operations"),
        };
        Fault::refused(self.at, format!("a kernel of more than {size} with its calls written out"))
    }

    /// A word of the [`GroupContext`].
    fn input(&mut self, offset: usize, points_to_local: bool) -> SsaValue {
        self.graph.add(
            ScalarOp::Input { offset, ty: ScalarType::ULong, points_to_local },
            ValueType::I64,
            &[],
        )
    }

    fn call(&mut self, function: usize, arguments: &[Expr]) -> Result<Values> {
        let arguments = arguments.iter().map(|it| self.value(it)).collect::<Result<_>>()?;
        self.inline(function, arguments)
    }

    fn inline(&mut self, index: usize, arguments: Vec<Values>) -> Result<Values> {
        let function = &self.module.functions[index];
        let body = function.body.as_ref().expect("a function that is called is defined");
        if self.callers.contains(&index) {
            return Err(Fault::refused(self.at, format!("recursion (in '{:.80}')", function.name)));
        }
        let (statements, last) = match body.statements.split_last() {
            Some((Statement { kind: StatementKind::Return(value), at }, before)) => {
                (before, value.as_ref().map(|value| (*at, value)))
            }
            _ => (&body.statements[..], None),
        };
        let returns = |kind: &StatementKind| matches!(kind, StatementKind::Return(_));
        let leaves_early = statements.iter().any(|statement| any(statement, &returns));
        let is_direct = !leaves_early && last.is_some() && self.leaves(&function.result).is_some();
        let result = if is_direct { SsaValue::size(0) } else { self.slot(&function.result)? };
        let call = InlinedCall {
            end: leaves_early.then(|| (self.graph.new_block(), result)),
            has_labels: statements.iter().any(|statement| any(statement, &has_name)),
            ..InlinedCall::default()
        };
        let (outer, at) = (std::mem::replace(&mut self.call, call), self.at);
        self.callers.push(index);
        for (param, values) in body.params.iter().zip(arguments) {
            self.bind(*param, values)?;
        }
        statements.iter().try_for_each(|statement| self.statement(statement))?;
        let mut values = Values::new();
        if let Some((at, value)) = last {
            self.locate(at);
            values = self.value(value)?;
        }
        if !is_direct {
            let place = self.place_at(result, &function.result);
            self.store(&place, &values);
            if let Some((end, _)) = self.call.end {
                self.graph.end(Exit::Jump(end), end);
            }
            values = self.load(&place);
        }
        let missing = self.call.labels.iter().filter_map(|(name, label)| Some((label.1?, name)));
        if let Some((at, name)) = missing.min_by_key(|(at, _)| at.offset) {
            return Err(Fault::new(at, format!("the label '{name:.80}' is not defined")));
        }
        self.callers.pop();
        (self.call, self.at) = (outer, at);
        Ok(values)
    }

    /// Notes where a fault would be. The library's statements have no place.
    fn locate(&mut self, at: Position) {
        if at.offset != Position::NONE.offset {
            self.at = at;
        }
    }
}
