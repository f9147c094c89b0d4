//! Statements.

use std::rc::Rc;

use anyq_clc::Fault;
use anyq_clc::ir::{
    AddressSpace, Branch, Expr, ExprKind, Label, Loop, Operator, Position, Statement, StatementKind,
};

use super::expression::lane;
use super::{Lowerer, Result, Values, VariableBinding, any};
use crate::graph::{Exit, SsaValue, ValueType};

/// The most rounds and operations that a loop is unrolled to, unasked and with a hint.
const UNROLLED: [(usize, usize); 2] = [(32, 600), (64, 4000)];

fn has_label(statement: &Statement) -> bool {
    any(statement, &|kind| matches!(kind, StatementKind::Labelled(..)))
}

/// Whether `step` always updates the variable `index`.
fn updates(step: &Expr, index: usize) -> bool {
    match step.bare() {
        ExprKind::Update(update) => {
            matches!(update.target.bare(), ExprKind::Variable(it) if *it == index)
        }
        ExprKind::Sequence(parts) => parts.iter().any(|part| updates(part, index)),
        _ => false,
    }
}

impl Lowerer<'_> {
    pub(super) fn statement(&mut self, statement: &Statement) -> Result<()> {
        self.locate(statement.at);
        self.nested(|this| match &statement.kind {
            StatementKind::Evaluate(value) => this.effect(value),
            StatementKind::Declare(variable) => this.declare(*variable),
            StatementKind::Block(statements) => this.block(statements),
            StatementKind::If(branches, otherwise) => this.branches(branches, otherwise.as_deref()),
            StatementKind::Loop(repeated) => this.repeat(repeated),
            StatementKind::Switch(choice, body) => this.switch(choice, body),
            StatementKind::Labelled(labels, inner) => {
                labels.iter().try_for_each(|(at, label)| this.label(*at, label))?;
                this.statement(inner)
            }
            StatementKind::Break => {
                this.leave(this.call.break_to, "break is outside a loop or a switch")
            }
            StatementKind::Continue => {
                this.leave(this.call.continue_to, "continue is outside a loop")
            }
            StatementKind::Goto(name) => {
                let (target, _) = *this.named(name);
                this.jump(target);
                Ok(())
            }
            StatementKind::Return(value) => {
                let (end, result) = this.call.end.expect("the function was seen to return early");
                if let Some(value) = value {
                    let values = this.value(value)?;
                    this.store(&this.place_at(result, &value.ty), &values);
                }
                this.jump(end);
                Ok(())
            }
        })
    }

    fn effect(&mut self, value: &Option<Expr>) -> Result<()> {
        value.iter().try_for_each(|value| self.value(value).map(drop))
    }

    /// Jumps to `target`. What follows is in a block that nothing leads to.
    fn jump(&mut self, target: usize) {
        let next = self.graph.new_block();
        self.graph.end(Exit::Jump(target), next);
    }

    fn leave(&mut self, target: Option<usize>, fault: &str) -> Result<()> {
        target.map(|target| self.jump(target)).ok_or_else(|| Fault::new(self.at, fault))
    }

    fn declare(&mut self, index: usize) -> Result<()> {
        let variable = &self.module.variables[index];
        self.bindings.remove(&index);
        match &variable.initial {
            _ if variable.space != AddressSpace::Private => Ok(()),
            Some(initial) if self.keeps_value(index) => {
                let values = self.value(initial)?;
                self.bind(index, values)
            }
            initial => {
                let address = self.reserve(index)?;
                initial.iter().try_for_each(|initial| self.initialize(address, initial))
            }
        }
    }

    fn branches(&mut self, branches: &[Branch], otherwise: Option<&Statement>) -> Result<()> {
        let bodies = || branches.iter().map(|branch| &branch.body).chain(otherwise);
        let (mut end, mut is_plain, mut last) = (None, None, otherwise);
        for Branch { at, condition, body } in branches {
            self.locate(*at);
            let condition = self.condition(condition)?;
            // What cannot run is left out, unless a jump can lead into it.
            match condition
                .bits()
                .filter(|_| *is_plain.get_or_insert_with(|| !bodies().any(has_label)))
            {
                Some(0) => continue,
                Some(_) => {
                    last = Some(body);
                    break;
                }
                None => {}
            }
            let end = *end.get_or_insert_with(|| self.graph.new_block());
            let (yes, no) = (self.graph.new_block(), self.graph.new_block());
            self.graph.end(Exit::Branch(condition, yes, no), yes);
            self.statement(body)?;
            self.graph.end(Exit::Jump(end), no);
        }
        last.into_iter().try_for_each(|statement| self.statement(statement))?;
        end.into_iter().for_each(|end| self.graph.end(Exit::Jump(end), end));
        Ok(())
    }

    fn block(&mut self, statements: &[Statement]) -> Result<()> {
        let Some((counter, initial, repeated)) = self.counted_loop(statements) else {
            return statements.iter().try_for_each(|statement| self.statement(statement));
        };
        let mut first = Values::new();
        for statement in &statements[..statements.len() - 1] {
            if matches!(statement.kind, StatementKind::Declare(index) if index == counter) {
                first = self.value(&initial)?;
                self.bindings.insert(counter, VariableBinding::Values(first.clone()));
            } else {
                self.statement(statement)?;
            }
        }
        let (block, blocks, nodes) =
            (self.graph.current, self.graph.blocks.len(), self.graph.nodes.len());
        if !self.unroll(repeated)? {
            self.graph.blocks.truncate(blocks);
            self.graph.nodes.truncate(nodes);
            self.graph.blocks[block].nodes.retain(|id| *id < nodes);
            self.graph.current = block;
            self.rolled.insert(repeated);
            self.bind(counter, first)?;
            self.repeat(repeated)?;
        }
        Ok(())
    }

    /// The counter, its first value and the loop, if `statements` are a `for` loop that declares a
    /// variable and changes it only in its step.
    fn counted_loop<'s>(&self, statements: &'s [Statement]) -> Option<(usize, Expr, &'s Loop)> {
        let (Statement { kind: StatementKind::Loop(repeated), .. }, before) =
            statements.split_last()?
        else {
            return None;
        };
        let step = repeated.step.as_ref()?;
        if self.call.has_labels || self.rolled.contains(&(&raw const **repeated)) {
            return None;
        }
        let counted = before.iter().find_map(|statement| {
            let StatementKind::Declare(index) = statement.kind else { return None };
            let variable = &self.module.variables[index];
            let counts = variable.space == AddressSpace::Private
                && variable.writes == 1
                && updates(step, index);
            Some((index, variable.initial.clone().filter(|_| counts)?, &**repeated))
        });
        counted.filter(|_| !has_label(&repeated.body))
    }

    /// Lowers one round after another, for as long as the condition is constant. False if neither
    /// that nor a certain `break` ends it within the limits.
    fn unroll(&mut self, repeated: &Loop) -> Result<bool> {
        let is_library = repeated.body.at.offset == Position::NONE.offset;
        let (rounds, operations) = UNROLLED[usize::from(repeated.unroll.is_some() || is_library)];
        let most = self.graph.nodes.len() + operations;
        let jumps =
            any(&repeated.body, &|it| matches!(it, StatementKind::Break | StatementKind::Continue));
        let end = jumps.then(|| self.graph.new_block());
        let mut goes_on = true;
        for _ in 0..=rounds {
            let holds = match &repeated.condition {
                Some(condition) if goes_on => self.condition(condition)?.bits(),
                _ => Some(goes_on.into()),
            };
            match holds {
                Some(0) => {
                    end.into_iter().for_each(|end| self.graph.end(Exit::Jump(end), end));
                    return Ok(true);
                }
                Some(_) if self.graph.nodes.len() <= most && repeated.unroll != Some(1) => {}
                _ => break,
            }
            let (start, next) = (self.graph.current, jumps.then(|| self.graph.new_block()));
            self.round(repeated, end, next)?;
            goes_on = next.is_none_or(|next| self.graph.leads(start, next));
        }
        Ok(false)
    }

    /// The body of a loop, and then its step in the block `next`.
    fn round(&mut self, repeated: &Loop, end: Option<usize>, next: Option<usize>) -> Result<()> {
        let (outer, at) = ((self.call.break_to, self.call.continue_to), self.at);
        (self.call.break_to, self.call.continue_to) = (end, next);
        self.statement(&repeated.body)?;
        ((self.call.break_to, self.call.continue_to), self.at) = (outer, at);
        next.into_iter().for_each(|next| self.graph.end(Exit::Jump(next), next));
        self.effect(&repeated.step)
    }

    fn repeat(&mut self, repeated: &Loop) -> Result<()> {
        let [test, body, next, end] = [(); 4].map(|()| self.graph.new_block());
        self.graph.end(Exit::Jump(if repeated.tests_after.is_some() { body } else { test }), test);
        let condition = repeated.condition.as_ref().map(|it| self.condition(it)).transpose()?;
        self.graph.end(condition.map_or(Exit::Jump(body), |it| Exit::Branch(it, body, end)), body);
        self.round(repeated, Some(end), Some(next))?;
        self.graph.end(Exit::Jump(test), end);
        Ok(())
    }

    fn named(&mut self, name: &Rc<str>) -> &mut (usize, Option<Position>) {
        self.call
            .labels
            .entry(name.clone())
            .or_insert_with(|| (self.graph.new_block(), Some(self.at)))
    }

    fn label(&mut self, at: Position, label: &Label) -> Result<()> {
        let block = match label {
            Label::Named(name) => match self.named(name) {
                (block, undefined @ Some(_)) => {
                    *undefined = None;
                    *block
                }
                _ => return Err(Fault::new(at, format!("redefinition of the label '{name:.80}'"))),
            },
            _ => {
                let Some(cases) = &mut self.call.cases else {
                    return Err(Fault::new(at, "the label is outside a switch"));
                };
                let block = self.graph.new_block();
                cases.push((
                    at,
                    if let Label::Case(value) = label { Some(*value) } else { None },
                    block,
                ));
                block
            }
        };
        self.graph.end(Exit::Jump(block), block);
        Ok(())
    }

    fn switch(&mut self, choice: &Expr, body: &Statement) -> Result<()> {
        let (value, ty) = (self.scalar(choice)?, lane(&choice.ty));
        let [test, end] = [(); 2].map(|()| self.graph.new_block());
        self.jump(test);
        let outer = (self.call.cases.replace(Vec::new()), self.call.break_to.replace(end));
        self.statement(body)?;
        self.graph.end(Exit::Jump(end), test);
        let labels = self.call.cases.take().into_iter().flatten();
        (self.call.cases, self.call.break_to) = outer;
        let convert = |value: i128| SsaValue::constant(ValueType::of(ty), value as u64).bits();
        let mut labels: Vec<_> =
            labels.map(|(at, value, block)| (value.and_then(convert), block, at)).collect();
        labels.sort_by_key(|label| label.0);
        if let Some([_, (.., at)]) = labels.array_windows().find(|[a, b]| a.0 == b.0) {
            return Err(Fault::new(*at, "the switch has this label already"));
        }
        let default = labels.first().filter(|label| label.0.is_none()).map_or(end, |label| label.1);
        let cases: Vec<_> = labels.iter().filter_map(|label| Some((label.0?, label.1))).collect();
        self.search(value, &cases, default);
        self.graph.current = end;
        Ok(())
    }

    /// Ends the current block with a binary search for `value` among the sorted `cases`.
    fn search(&mut self, value: SsaValue, cases: &[(u64, usize)], default: usize) {
        let Some(&(bits, block)) = cases.get(cases.len() / 2) else {
            return self.graph.end(Exit::Jump(default), default);
        };
        let middle = SsaValue::Const(self.graph.class(value), bits);
        if cases.len() == 1 {
            let found = self.graph.compare(Operator::Equal, false, value, middle);
            return self.graph.end(Exit::Branch(found, block, default), default);
        }
        let is_below = self.graph.compare(Operator::Less, false, value, middle);
        let [below, above] = [(); 2].map(|()| self.graph.new_block());
        self.graph.end(Exit::Branch(is_below, below, above), below);
        self.search(value, &cases[..cases.len() / 2], default);
        self.graph.current = above;
        self.search(value, &cases[cases.len() / 2..], default);
    }
}
