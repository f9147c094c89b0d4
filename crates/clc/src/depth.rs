//! How deep a compiler would recurse into a program, told from its tokens alone. That needs no
//! names or types, so it also serves programs that only a driver understands.

use crate::fault::{Fault, Position, Result};
use crate::ir::Operator;
use crate::lex::{Token, TokenKind};
use crate::limits::{CHAIN, DEPTH, NESTING};

/// A statement whose body is being read.
#[derive(Clone, Copy, PartialEq)]
enum OpenStatement {
    /// An `if`, after so many `else if`.
    If(usize),
    Do,
    Other,
}

/// The expression so far, since the last comma.
#[derive(Default)]
struct Expression {
    /// The binary operators in a row, by precedence.
    rows: [usize; 11],
    /// The assignments and conditional operators, each of which holds all that follows it.
    open: usize,
    /// The `?` that await their `:`.
    questions: usize,
    /// The operators and casts before the current operand, and the operators after it.
    prefixes: usize,
    postfixes: usize,
    has_operand: bool,
    /// Whether an operator here would be binary.
    is_complete: bool,
}

/// What is inside one pair of brackets.
#[derive(Default)]
struct Brackets {
    /// The nesting of the brackets themselves.
    outside: usize,
    statements: Vec<OpenStatement>,
    expression: Expression,
    commas: usize,
    /// The depth of the deepest brackets in the current statement.
    inner: usize,
    /// The depth of the whole, so far.
    depth: usize,
}

/// Fails if `tokens`, which are closed by [`TokenKind::End`], are past the limits on depth.
pub fn check(tokens: &[Token]) -> Result<()> {
    let (mut outer, mut frame) = (Vec::new(), Brackets::default());
    let mut rest = tokens;
    while let [token, next, ..] = rest {
        rest = &rest[1..];
        match &*token.text {
            bracket @ ("(" | "[" | "{") => {
                if bracket == "{" {
                    // The parentheses before a block were no cast.
                    frame.expression.prefixes = 0;
                }
                let inner = Brackets { outside: frame.nesting() + 1, ..Brackets::default() };
                outer.push(std::mem::replace(&mut frame, inner));
            }
            bracket @ (")" | "]" | "}") => {
                // The commas of an initializer are no operators.
                let depth = frame.depth + if bracket == "}" { 0 } else { frame.commas };
                frame = outer.pop().unwrap_or_default();
                frame.inner = frame.inner.max(depth);
                frame.measure(token.at)?;
                if bracket == "}" && (next.kind == TokenKind::Name || next.is("{")) {
                    rest = frame.end_statement(rest);
                } else {
                    frame.expression.brackets();
                }
            }
            ";" => {
                frame.inner += frame.commas;
                frame.measure(token.at)?;
                rest = frame.end_statement(rest);
            }
            "," => (frame.commas, frame.expression) = (frame.commas + 1, Expression::default()),
            "if" => frame.start_statement(OpenStatement::If(0)),
            "do" => frame.start_statement(OpenStatement::Do),
            "for" | "while" | "switch" => frame.start_statement(OpenStatement::Other),
            _ => frame.expression.take(token),
        }
        frame.measure(token.at)?;
    }
    Ok(())
}

impl Brackets {
    fn nesting(&self) -> usize {
        self.outside + self.statements.len() + self.expression.open + self.expression.prefixes
    }

    fn measure(&mut self, at: Position) -> Result<()> {
        let branches =
            self.statements.iter().map(|it| if let OpenStatement::If(n) = it { *n } else { 0 });
        let rows = branches.chain(self.expression.rows);
        let (longest, sum) = rows.fold((0, 0), |(longest, sum), row| (row.max(longest), sum + row));
        self.depth = self.depth.max(self.inner + sum);
        let measures = [
            (self.nesting().max(self.expression.postfixes), "levels of nesting", NESTING),
            (longest, "operators or branches in a row", CHAIN),
            (self.depth, "operators or branches in rows inside one another", DEPTH),
        ];
        match measures.into_iter().find(|(found, _, limit)| found > limit) {
            Some((_, what, limit)) => Err(Fault::limit(at, what, limit)),
            None => Ok(()),
        }
    }

    fn start_statement(&mut self, statement: OpenStatement) {
        self.statements.push(statement);
        self.expression = Expression::default();
    }

    /// Ends the statements that `rest` does not continue, and skips the words by which it does.
    fn end_statement<'a>(&mut self, rest: &'a [Token]) -> &'a [Token] {
        (self.expression, self.commas, self.inner) = Default::default();
        while let Some(statement) = self.statements.pop() {
            let (continued, words) = match (statement, rest) {
                (OpenStatement::If(row), [a, b, ..]) if a.is("else") && b.is("if") => {
                    (OpenStatement::If(row + 1), 2)
                }
                (OpenStatement::If(_), [word, ..]) if word.is("else") => (OpenStatement::Other, 1),
                (OpenStatement::Do, [word, ..]) if word.is("while") => (OpenStatement::Other, 1),
                _ => continue,
            };
            self.statements.push(continued);
            return &rest[words..];
        }
        rest
    }
}

impl Expression {
    /// Takes a cast, an operand in parentheses, a call or a subscript.
    fn brackets(&mut self) {
        self.affix();
        self.is_complete = true;
    }

    fn affix(&mut self) {
        *if self.has_operand { &mut self.postfixes } else { &mut self.prefixes } += 1;
    }

    fn take(&mut self, token: &Token) {
        let Self { mut rows, open, questions, .. } = *self;
        match (&*token.text, Operator::from_symbol(&token.text).map(Operator::precedence)) {
            ("sizeof" | "~" | "!", _) => {
                (self.prefixes, self.is_complete) = (self.prefixes + 1, false)
            }
            ("return" | "case", _) => *self = Self::default(),
            _ if token.kind != TokenKind::Symbol => {
                (self.has_operand, self.is_complete) = (true, true)
            }
            (_, Some(level)) if self.is_complete => {
                rows[usize::from(level)] += 1;
                rows[usize::from(level) + 1..].fill(0);
                *self = Self { rows, open, questions, ..Self::default() };
            }
            ("?", _) => {
                *self = Self { open: open + 1, questions: questions + 1, ..Self::default() }
            }
            // Without a `?` it ends a label.
            (":", _) if questions == 0 => *self = Self::default(),
            (":", _) => *self = Self { open, questions: questions - 1, ..Self::default() },
            (text, None) if text.ends_with('=') => {
                *self = Self { open: open + 1, questions, ..Self::default() };
            }
            ("." | "->", _) => self.postfixes += 1,
            _ => self.affix(),
        }
    }
}
