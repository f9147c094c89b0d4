//! Turns a program into steps over values that are each written once.
//!
//! A binding is read where it lies if the step can take its form, and is otherwise copied to a
//! buffer at its first such use. A result goes straight to the binding that stores it, once nothing
//! needs that binding's old elements.

use anyq_ir::{ArrayProgram, DType, Expr, Op, Slot};

use super::strides::TileStride;
use super::{Arrangement, Location, PlanValue, TileProgram, TileStep};
use crate::chain::{self, Link, LinkOp, LinkOperand};
use crate::loops::{Loops, TABLE, stopover, widens};

/// The most constants that keep a filled tile. More would crowd the cache, so they are filled in
/// again at each use.
const KEPT_SPLATS: usize = 4;

/// The steps of `program`, and the values that their operands number.
pub fn lower(program: &ArrayProgram, classes: &[TileStride]) -> (TileProgram, Vec<PlanValue>) {
    let mut lowering = Lowering {
        classes,
        code: TileProgram::default(),
        singles: Vec::new(),
        values: Vec::new(),
        notes: Vec::new(),
        inputs: vec![None; classes.len()],
        kept_splats: 0,
    };
    lowering.program(program);
    let Lowering { mut code, singles, values, .. } = lowering;
    code.steps.splice(..0, singles);
    (code, values)
}

/// What only the lowering needs to know of a value.
#[derive(Clone, Copy, Default)]
struct Note {
    /// Whether it is the same in every tile.
    constant: bool,
    /// Its contiguous copy, once there is one.
    dense: Option<LinkOperand>,
}

struct Lowering<'a> {
    classes: &'a [TileStride],
    code: TileProgram,
    /// The steps on single elements. They go first, so that they interrupt no chain.
    singles: Vec<TileStep>,
    values: Vec<PlanValue>,
    notes: Vec<Note>,
    /// The old elements of each slot.
    inputs: Vec<Option<LinkOperand>>,
    kept_splats: usize,
}

impl Lowering<'_> {
    fn program(&mut self, program: &ArrayProgram) {
        let end = program.instructions.len();
        let (mut last_use, mut targets) = (vec![0; end], vec![None; end]);
        for (at, instruction) in program.instructions.iter().enumerate() {
            instruction.expr.inputs().iter().for_each(|&input| last_use[usize::from(input)] = at);
        }
        for store in &program.stores {
            last_use[usize::from(store.value)] = end;
            targets[usize::from(store.value)] = Some(store.slot);
        }
        if let Some(reduction) = program.reduction {
            last_use[usize::from(reduction.value)] = end;
        }
        // For each slot, the last instruction that reads its old elements.
        let mut read_until = vec![None; self.classes.len()];
        for (instruction, &last) in program.instructions.iter().zip(&last_use) {
            if let Expr::Load(slot) = instruction.expr {
                read_until[usize::from(slot)] = read_until[usize::from(slot)].max(Some(last));
            }
        }

        let mut registers = Vec::<LinkOperand>::with_capacity(end);
        for (at, instruction) in program.instructions.iter().enumerate() {
            let (dtype, inputs) = (instruction.dtype, instruction.expr.inputs());
            // A loop's output must not be its input, but a chain loads a block before it stores it.
            let free_before = |at| unread_from(targets[registers.len()], &read_until, at);
            let target =
                free_before(at).filter(|&slot| self.form(slot, dtype) == Arrangement::Dense);
            let register = |index: usize| usize::from(inputs[index.min(inputs.len() - 1)]);
            let input = |index: usize| registers[register(index)];
            let value = match instruction.expr {
                Expr::Load(slot) => self.input(slot, dtype),
                Expr::Gather(slot, _) => self.gather(slot, input(0), dtype, target),
                Expr::Index(slot) => self.index(slot, target),
                Expr::Scalar(index) => {
                    let value = self.define(dtype, Arrangement::Single, Location::Scalar(index));
                    self.notes[value as usize].constant = true;
                    value
                }
                Expr::Cast(_) => self.cast(input(0), dtype, target),
                Expr::Apply(op, _) => {
                    let spent = [0, 1].map(|index| last_use[register(index)] == at);
                    self.link(op, [input(0), input(1)], spent, dtype, free_before(at + 1))
                        .unwrap_or_else(|| self.apply(op, [0, 1, 2].map(input), dtype, target))
                }
            };
            registers.push(value);
        }
        self.outputs(program, &registers);
    }

    /// Stores what is not in its binding yet, and leaves the elements to be reduced contiguous.
    fn outputs(&mut self, program: &ArrayProgram, registers: &[LinkOperand]) {
        let mut stored = vec![false; self.classes.len()];
        program.stores.iter().for_each(|store| stored[usize::from(store.slot)] = true);
        // Old elements that a store will overwrite are first taken out of the way.
        let mut rescued = |register| {
            let operand = registers[usize::from(register)];
            match self.value(operand).home {
                Location::Input(slot) if stored[usize::from(slot)] => self.copy(operand, None),
                _ => operand,
            }
        };
        let stores: Vec<_> = program.stores.iter().map(|it| (it.slot, rescued(it.value))).collect();
        let reduced = program.reduction.map(|reduction| rescued(reduction.value));
        for (slot, operand) in stores {
            let PlanValue { dtype, form, home } = self.value(operand);
            let (size, own_form) = (dtype.size() as u8, self.form(slot, dtype));
            self.touch(slot, dtype);
            if home == Location::Output(slot) {
            } else if own_form == Arrangement::Dense && form != Arrangement::Dense {
                self.copy(operand, Some(slot));
            } else {
                let from = self.dense(operand);
                let to = self.define(dtype, own_form, Location::Output(slot));
                self.code.steps.push(TileStep::Store { size, to, from });
            }
        }
        self.code.reduced = reduced.map(|operand| self.dense(operand));
    }

    fn value(&self, operand: LinkOperand) -> PlanValue {
        self.values[operand as usize]
    }

    fn form(&self, slot: Slot, dtype: DType) -> Arrangement {
        self.classes[usize::from(slot)].form(dtype.size())
    }

    fn define(&mut self, dtype: DType, form: Arrangement, home: Location) -> LinkOperand {
        self.values.push(PlanValue { dtype, form, home });
        self.notes.push(Note::default());
        (self.values.len() - 1) as LinkOperand
    }

    /// A new value that fills a tile, in the binding `target` or else in a buffer.
    fn tile(&mut self, dtype: DType, target: Option<Slot>) -> LinkOperand {
        match target {
            Some(slot) => self.define(dtype, self.form(slot, dtype), Location::Output(slot)),
            None => self.define(dtype, Arrangement::Dense, Location::Temporary),
        }
    }

    /// Notes that a binding's elements are read or written.
    fn touch(&mut self, slot: Slot, dtype: DType) {
        let (stream, form) = ((slot, dtype.size() as u8), self.form(slot, dtype));
        self.code.nanoseconds += match form {
            Arrangement::Single => 0.0,
            Arrangement::Column => 0.05,
            Arrangement::Dense | Arrangement::Rows => dtype.size() as f32 / 50.0,
            Arrangement::Scattered => self.classes[usize::from(slot)].nanoseconds(),
        };
        if form == Arrangement::Dense && !self.code.streams.contains(&stream) {
            self.code.streams.push(stream);
        }
    }

    fn input(&mut self, slot: Slot, dtype: DType) -> LinkOperand {
        self.inputs[usize::from(slot)].unwrap_or_else(|| {
            self.touch(slot, dtype);
            let value = self.define(dtype, self.form(slot, dtype), Location::Input(slot));
            *self.inputs[usize::from(slot)].insert(value)
        })
    }

    /// A new, contiguous copy of a binding's value or of a single element.
    fn copy(&mut self, from: LinkOperand, target: Option<Slot>) -> LinkOperand {
        let PlanValue { dtype, form, .. } = self.value(from);
        let (size, to) = (dtype.size() as u8, self.tile(dtype, target));
        self.code.steps.push(match form {
            Arrangement::Single => TileStep::Splat { size, to, from },
            _ => TileStep::Load { size, to, from },
        });
        to
    }

    /// The value as a contiguous tile.
    fn dense(&mut self, from: LinkOperand) -> LinkOperand {
        let (PlanValue { dtype, form, home }, note) = (self.value(from), self.notes[from as usize]);
        let size = dtype.size() as u8;
        let copy = match (form, home, note.dense) {
            (Arrangement::Dense, ..) => return from,
            (.., Some(copy)) => return copy,
            (Arrangement::Single, ..) if note.constant && self.kept_splats < KEPT_SPLATS => {
                let to = self.define(dtype, Arrangement::Dense, Location::Kept);
                self.code.setup.push(TileStep::Splat { size, to, from });
                self.kept_splats += 1;
                to
            }
            (Arrangement::Single, ..) => return self.copy(from, None),
            (_, Location::Input(slot), _) if self.classes[usize::from(slot)].repeats() => {
                let to = self.define(dtype, Arrangement::Dense, Location::Kept);
                self.code.steps.push(TileStep::Reload { size, to, from });
                to
            }
            _ => self.copy(from, None),
        };
        *self.notes[from as usize].dense.insert(copy)
    }

    fn index(&mut self, slot: Slot, target: Option<Slot>) -> LinkOperand {
        let to = self.tile(DType::I64, target);
        self.code.steps.push(TileStep::Index { to, slot });
        self.code.nanoseconds += 0.2;
        to
    }

    fn gather(
        &mut self,
        slot: Slot,
        from: LinkOperand,
        dtype: DType,
        target: Option<Slot>,
    ) -> LinkOperand {
        let base = self.classes[usize::from(slot)].is_uniform().then_some(slot);
        let offsets = match base {
            Some(_) => self.dense(from),
            None => {
                let positions = self.index(slot, None);
                self.apply(Op::Add, [positions, from, from], DType::I64, None)
            }
        };
        let (size, to) = (dtype.size() as u8, self.tile(dtype, target));
        self.code.steps.push(TileStep::Gather { size, to, base, offsets });
        self.code.nanoseconds += 1.5;
        to
    }

    fn cast(&mut self, from: LinkOperand, dtype: DType, target: Option<Slot>) -> LinkOperand {
        let own = self.value(from).dtype;
        if let Some(between) = stopover(own, dtype) {
            let halfway = self.cast(from, between, None);
            return self.cast(halfway, dtype, target);
        }
        self.call(&Loops::of(TABLE.casts.get(own, dtype), 0.15), &mut [from], dtype, target)
    }

    /// Adds the operation to a chain, if it is one that chains do. `spent` says of each operand
    /// whether this is its last use.
    fn link(
        &mut self,
        op: Op,
        operands: [LinkOperand; 2],
        spent: [bool; 2],
        dtype: DType,
        target: Option<Slot>,
    ) -> Option<LinkOperand> {
        let run = chain::for_type(TABLE.level, dtype)?;
        let actions = LinkOp::of(op)?;
        let single = |operand| self.value(operand).form == Arrangement::Single;
        if self.value(operands[0]).dtype != dtype || operands.into_iter().all(single) {
            return None;
        }
        let [a, b] = operands.map(|operand| match self.value(operand).form {
            Arrangement::Scattered => self.dense(operand),
            _ => operand,
        });
        // A chain ends by storing its running value.
        let running = match (self.code.steps.last(), self.code.links.last()) {
            (Some(TileStep::Chain { .. }), Some(store))
                if self.value(store.operand).dtype == dtype =>
            {
                Some(store.operand)
            }
            _ => {
                let start = self.code.links.len() as u32;
                self.code.steps.push(TileStep::Chain { run, start, end: start, by_rows: false });
                None
            }
        };
        let side = usize::from(running == Some(b) && a != b);
        let (own, other, action) = ([a, b][side], [b, a][side], actions[side]);
        let consumed = running == Some(own) && spent[side] && (action.is_unary() || own != other);
        if running != Some(own) {
            self.push_link(LinkOp::Load, own);
        } else if consumed {
            self.code.links.pop();
        }
        if !(consumed && self.fold_product(action, other, spent[1 - side])) {
            self.push_link(action, other);
        }
        let fits =
            |&slot: &Slot| matches!(self.form(slot, dtype), Arrangement::Dense | Arrangement::Rows);
        let value = self.tile(dtype, target.filter(fits));
        self.push_link(LinkOp::Store, value);
        let slow = matches!(op, Op::Divide | Op::Sqrt);
        self.code.nanoseconds += dtype.size() as f32 / if slow { 25.0 } else { 200.0 };
        Some(value)
    }

    /// If the chain ends by setting `total` aside to compute a product, which `action` is to add to
    /// it or take from it, does both in one link instead. `spent` is as for [`link`](Self::link).
    fn fold_product(&mut self, action: LinkOp, total: LinkOperand, spent: bool) -> bool {
        let Some(&TileStep::Chain { start, .. }) = self.code.steps.last() else { return false };
        let [.., store, first, second] = self.code.links[start as usize..] else { return false };
        let action = match action {
            LinkOp::Add => LinkOp::AddProduct,
            LinkOp::SubtractFrom => LinkOp::SubtractProduct,
            _ => return false,
        };
        let (operand, factor) = match (first.action, second.action) {
            (LinkOp::Load | LinkOp::LoadSingle, LinkOp::Multiply) => {
                (first.operand, second.operand)
            }
            (LinkOp::Load, LinkOp::MultiplySingle | LinkOp::Square) => {
                (second.operand, first.operand)
            }
            _ => return false,
        };
        if (store.action, store.operand) != (LinkOp::Store, total) {
            return false;
        }
        let unneeded = spent && operand != total && factor != total;
        self.code.links.truncate(self.code.links.len() - 2 - usize::from(unneeded));
        self.push_link(action, operand);
        self.code.links.last_mut().expect("a link was just pushed").factor = factor;
        true
    }

    /// Appends a link to the chain that is the last step.
    fn push_link(&mut self, action: LinkOp, operand: LinkOperand) {
        let form = self.value(operand).form;
        let broadcast = matches!(form, Arrangement::Single | Arrangement::Column);
        let action = if broadcast { action.on_single() } else { action };
        self.code.links.push(Link::new(action, operand));
        if let Some(TileStep::Chain { end, by_rows, .. }) = self.code.steps.last_mut() {
            *end = self.code.links.len() as u32;
            *by_rows |= matches!(form, Arrangement::Rows | Arrangement::Column);
        }
    }

    fn apply(
        &mut self,
        op: Op,
        mut inputs: [LinkOperand; 3],
        dtype: DType,
        target: Option<Slot>,
    ) -> LinkOperand {
        let loops = TABLE.get(op, self.value(inputs[0]).dtype, self.value(inputs[1]).dtype);
        let inputs = &mut inputs[..op.arity()];
        for input in inputs.iter_mut() {
            if widens(op, self.value(*input).dtype) {
                *input = self.cast(*input, DType::F32, None);
            }
        }
        if !widens(op, dtype) {
            return self.call(loops, inputs, dtype, target);
        }
        let wide = self.call(loops, inputs, DType::F32, None);
        self.cast(wide, dtype, target)
    }

    fn call(
        &mut self,
        loops: &Loops,
        inputs: &mut [LinkOperand],
        dtype: DType,
        target: Option<Slot>,
    ) -> LinkOperand {
        let three = |inputs: &[LinkOperand]| [0, 1, 2].map(|at| inputs[at.min(inputs.len() - 1)]);
        if inputs.iter().all(|&input| self.value(input).form == Arrangement::Single) {
            let constant = inputs.iter().all(|&input| self.notes[input as usize].constant);
            let to = self.define(dtype, Arrangement::Single, Location::Kept);
            self.notes[to as usize].constant = constant;
            let steps = if constant { &mut self.code.setup } else { &mut self.singles };
            steps.push(TileStep::Apply {
                body: loops.plain,
                to,
                from: three(inputs),
                single: [true; 4],
            });
            return to;
        }
        let (mut body, mut single) = (loops.plain, [false; 4]);
        for (index, input) in inputs.iter_mut().enumerate() {
            match loops.scalar {
                Some(variants) if self.value(*input).form == Arrangement::Single => {
                    (body, single[index + 1]) = (variants[index], true);
                }
                _ => *input = self.dense(*input),
            }
        }
        let to = self.tile(dtype, target);
        self.code.steps.push(TileStep::Apply { body, to, from: three(inputs), single });
        self.code.nanoseconds += loops.nanoseconds;
        to
    }
}

/// `target`, if no instruction from number `at` on reads its old elements.
fn unread_from(target: Option<Slot>, read_until: &[Option<usize>], at: usize) -> Option<Slot> {
    target.filter(|&slot| read_until[usize::from(slot)] < Some(at))
}
