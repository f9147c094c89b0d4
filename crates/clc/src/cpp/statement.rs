//! Statements and variables.

use super::{Printer, expression, names};
use crate::fault::Result;
use crate::ir::{AddressSpace, Expr, Label, Loop, ScalarType, Statement, StatementKind};

impl Printer<'_> {
    /// Writes one C++ statement, or for a declaration any number.
    pub(super) fn statement(&mut self, statement: &Statement) -> Result<()> {
        self.seek(statement.at)?;
        match &statement.kind {
            StatementKind::Evaluate(value) => self.optional("", value, ";")?,
            StatementKind::Declare(variable) => self.declare(*variable)?,
            StatementKind::Block(statements) => {
                self.put("{");
                statements.iter().try_for_each(|statement| self.statement(statement))?;
                self.put(" }");
            }
            StatementKind::If(branches, otherwise) => {
                for (index, branch) in branches.iter().enumerate() {
                    self.put(if index > 0 { " else" } else { "" });
                    self.seek(branch.at)?;
                    self.between("if (", &branch.condition, ")")?;
                    self.statement(&branch.body)?;
                }
                if let Some(otherwise) = otherwise {
                    self.put(" else");
                    self.statement(otherwise)?;
                }
            }
            StatementKind::Loop(repeated) => self.repeat(repeated)?,
            // C converts the labels to the type of the choice; C++ must be told to.
            StatementKind::Switch(choice, body) => {
                let start = format!("{{ typedef {} choice; switch ((choice)(", choice.ty);
                self.between(&start, choice, "))")?;
                self.statement(body)?;
                self.put(" }");
            }
            StatementKind::Labelled(labels, inner) => {
                for (at, label) in labels {
                    self.seek(*at)?;
                    self.put(&label_text(label));
                }
                self.statement(inner)?;
            }
            StatementKind::Break => self.put("break;"),
            StatementKind::Continue => self.put("continue;"),
            StatementKind::Goto(label) => self.put(&format!("goto {};", names::mangle("u", label))),
            StatementKind::Return(value) => self.optional("return ", value, ";")?,
        }
        Ok(())
    }

    fn optional(&mut self, before: &str, value: &Option<Expr>, after: &str) -> Result<()> {
        self.put(before);
        value.iter().try_for_each(|value| self.expression(value))?;
        self.put(after);
        Ok(())
    }

    fn repeat(&mut self, repeated: &Loop) -> Result<()> {
        match repeated.unroll {
            None => {}
            Some(0) => self.put("_Pragma(\"unroll\") "),
            Some(count) => self.put(&format!("_Pragma(\"unroll {count}\") ")),
        }
        if let Some(at) = repeated.tests_after {
            self.put("do");
            self.statement(&repeated.body)?;
            self.seek(at)?;
            return self.optional("while (", &repeated.condition, ");");
        }
        self.optional("for (; ", &repeated.condition, ";")?;
        self.optional(" ", &repeated.step, ")")?;
        self.statement(&repeated.body)
    }

    pub(super) fn declare(&mut self, index: usize) -> Result<()> {
        let variable = &self.module.variables[index];
        let (ty, name) = (&variable.ty, names::of_variable(self.module, index));
        let aligned = match ty.layout(&self.module.records) {
            Some(layout) if ty.aligned.max(ty.innermost().aligned) > 0 => {
                format!(" __attribute__((aligned({})))", layout.align)
            }
            _ => String::new(),
        };
        let (exact, writable) =
            (format!("{ty} {name}{aligned}"), format!("{} {name}{aligned}", ty.writable()));
        let mut end = "";
        let head = match (variable.space, &variable.initial) {
            (AddressSpace::Local, _) => format!("__shared__ {writable}"),
            (AddressSpace::Constant, _) if ty.number().is_some() => {
                format!("__constant__ constexpr {writable} = ")
            }
            (AddressSpace::Constant, _) => format!("__constant__ {exact} = "),
            (AddressSpace::Global, None) => format!("__device__ {writable}"),
            (AddressSpace::Global, Some(_)) => format!("__device__ {exact} = "),
            (AddressSpace::Private, None) => writable,
            (AddressSpace::Private, Some(_)) if ty.is_array() => format!("{exact} = "),
            // C++ lets `goto` and `case` jump past an assignment, but not past an initializer.
            (AddressSpace::Private, Some(_)) => {
                let store;
                (store, end) = expression::store(&name, ty);
                format!("{writable}; {store}")
            }
        };
        self.seek(variable.at)?;
        let start = self.out.len();
        self.optional(&head, &variable.initial, &format!("{end}; "))?;
        if names::moves_out(self.module, index) {
            self.statics += &self.out.split_off(start);
        }
        Ok(())
    }
}

fn label_text(label: &Label) -> String {
    match label {
        Label::Case(value) => {
            let scalar = if *value < 0 { ScalarType::Long } else { ScalarType::ULong };
            format!("case (choice){}:", names::integer(*value, scalar))
        }
        Label::Default => "default:".into(),
        Label::Named(name) => names::mangle("u", name) + ":",
    }
}
