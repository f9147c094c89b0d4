//! Macro definition and expansion.

use std::cell::Cell;
use std::collections::HashMap;
use std::rc::Rc;

use super::state::{Macro, PendingToken, Preprocessor};
use crate::fault::{Fault, Position, Result, fail};
use crate::lex::{self, Token, TokenKind};
use crate::limits;

/// The tokens of text that the preprocessor made, all placed `at` its cause.
pub fn tokens_at(text: &str, at: Position) -> Result<Vec<Token>> {
    let tokens = lex::tokens(text, 0).map_err(|fault| Fault { at, ..fault })?;
    Ok(tokens.into_iter().map(|token| Token { at, ..token }).collect())
}

pub fn macro_name(at: Position, token: Option<&Token>) -> Result<Rc<str>> {
    match token {
        Some(token) if token.kind == TokenKind::Name => Ok(token.text.clone()),
        _ => fail!(at, "expected the name of a macro"),
    }
}

impl Macro {
    /// Reads what follows the name in a `#define`.
    pub fn parse(mut line: &[Token]) -> Result<Self> {
        let mut params: HashMap<&str, usize> = HashMap::new();
        let (mut arity, mut variadic) = (None, false);
        if let Some(open) = line.first().filter(|open| open.is("(") && !open.spaced) {
            let Some(close) = line.iter().position(|token| token.is(")")) else {
                fail!(open.at, "the parameters of the macro have no ')'")
            };
            for param in line[1..close].split(|token| token.is(",")).filter(|_| close > 1) {
                let name = match param {
                    [dots] if dots.is("...") => "__VA_ARGS__",
                    [name] if name.kind == TokenKind::Name => &name.text,
                    [name, dots] if name.kind == TokenKind::Name && dots.is("...") => &name.text,
                    _ => fail!(open.at, "the parameters of a macro must be names"),
                };
                if variadic || params.insert(name, params.len()).is_some() {
                    fail!(open.at, "the parameter '{name}' is repeated or follows '...'");
                }
                variadic = param[param.len() - 1].is("...");
            }
            (arity, line) = (Some(params.len()), &line[close + 1..]);
        }
        if let Some(edge) = [line.first(), line.last()].into_iter().flatten().find(|t| t.is("##")) {
            fail!(edge.at, "'##' cannot start or end a macro");
        }
        let body = line.iter().map(|t| (t.clone(), params.get(&*t.text).copied())).collect();
        Ok(Self { arity, variadic, body, active: Cell::new(false) })
    }
}

impl Preprocessor<'_> {
    pub(super) fn is_defined(&self, name: &str) -> bool {
        self.macros.contains_key(name) || matches!(name, "__LINE__" | "__FILE__")
    }

    /// Counts `tokens` against the limits on expansion.
    pub(super) fn spend(&mut self, at: Position, tokens: &[Token]) -> Result<()> {
        self.spent_tokens += tokens.len().max(1);
        self.spent_bytes += tokens.iter().map(|token| token.text.len()).sum::<usize>();
        if self.spent_tokens > limits::EXPANDED_TOKENS {
            return Err(Fault::limit(at, "tokens of macro expansion", limits::EXPANDED_TOKENS));
        }
        if self.spent_bytes > limits::EXPANDED_BYTES {
            return Err(Fault::limit(at, "bytes of macro expansion", limits::EXPANDED_BYTES));
        }
        Ok(())
    }

    fn next_unexpanded(&mut self) -> Result<Option<Token>> {
        loop {
            match self.pending.pop() {
                Some(PendingToken::Leave(left)) => left.active.set(false),
                Some(PendingToken::Token(mut token)) => {
                    token.inert |= token.kind == TokenKind::Name
                        && self.macros.get(&token.text).is_some_and(|found| found.active.get());
                    return Ok(Some(token));
                }
                None if self.depth > 0 => return Ok(None),
                None => return self.next_in_file(),
            }
        }
    }

    pub(super) fn next_expanded(&mut self) -> Result<Option<Token>> {
        loop {
            let Some(name) = self.next_unexpanded()? else { return Ok(None) };
            if name.kind != TokenKind::Name || name.inert {
                return Ok(Some(name));
            }
            let Some(found) = self.macros.get(&name.text).cloned() else {
                let (kind, text) = match &*name.text {
                    "__LINE__" => (TokenKind::Number, name.at.line.to_string()),
                    "__FILE__" => (TokenKind::String, self.files.quoted(name.at.file)),
                    _ => return Ok(Some(name)),
                };
                return Ok(Some(Token { kind, text: text.into(), ..name }));
            };
            let mut arguments = Vec::new();
            if let Some(arity) = found.arity {
                let next = self.next_unexpanded()?;
                if !next.as_ref().is_some_and(|token| token.is("(")) {
                    self.pending.extend(next.map(PendingToken::Token));
                    return Ok(Some(name));
                }
                arguments = self.arguments(&name, arity, found.variadic)?;
            }
            let mut expansion = self.substitute(name.at, &found, &arguments)?;
            if let Some(first) = expansion.first_mut() {
                first.spaced = name.spaced;
            }
            found.active.set(true);
            self.pending.push(PendingToken::Leave(found));
            self.pending.extend(expansion.into_iter().rev().map(PendingToken::Token));
        }
    }

    /// Expands `tokens` as if they were all the input. In a `condition`, `defined` is an operator.
    pub(super) fn expand_list(&mut self, tokens: &[Token], condition: bool) -> Result<Vec<Token>> {
        if let Some(first) = tokens.first().filter(|_| self.depth == limits::NESTING) {
            return Err(Fault::limit(first.at, "nested macro arguments", limits::NESTING));
        }
        let input = tokens.iter().rev().cloned().map(PendingToken::Token).collect();
        let outer = std::mem::replace(&mut self.pending, input);
        self.depth += 1;
        let mut expanded = Vec::new();
        while let Some(mut token) = self.next_expanded()? {
            if condition && token.is("defined") {
                let mut name = self.next_unexpanded()?;
                if name.as_ref().is_some_and(|open| open.is("(")) {
                    name = self.next_unexpanded()?;
                    if !self.next_unexpanded()?.is_some_and(|close| close.is(")")) {
                        fail!(token.at, "expected ')' after the operand of 'defined'");
                    }
                }
                let defined = self.is_defined(&macro_name(token.at, name.as_ref())?);
                token = Token::new(TokenKind::Number, if defined { "1" } else { "0" }, token.at);
            }
            expanded.push(token);
        }
        self.depth -= 1;
        self.pending = outer;
        Ok(expanded)
    }

    /// Reads the arguments of a call whose `(` has been read.
    fn arguments(&mut self, name: &Token, arity: usize, variadic: bool) -> Result<Vec<Vec<Token>>> {
        let (mut arguments, mut argument, mut depth) = (Vec::new(), Vec::new(), 0);
        loop {
            let Some(token) = self.next_unexpanded()? else {
                fail!(name.at, "the call of the macro {name} has no ')'")
            };
            let splits = token.is(",") && !(variadic && arguments.len() + 1 == arity);
            if depth == 0 && (splits || token.is(")")) {
                self.spend(name.at, &argument)?;
                arguments.push(std::mem::take(&mut argument));
                if !splits {
                    break;
                }
            } else {
                depth += i32::from(token.is("(")) - i32::from(token.is(")"));
                argument.push(token);
            }
        }
        if variadic && arguments.len() + 1 == arity {
            arguments.push(Vec::new());
        }
        let given = arguments.len();
        if given != arity && !(arity == 0 && given == 1 && arguments[0].is_empty()) {
            fail!(name.at, "the macro {name} takes {arity} arguments, not {given}");
        }
        Ok(arguments)
    }

    /// The body of `called` with its arguments in place and `#` and `##` applied.
    fn substitute(
        &mut self,
        at: Position,
        called: &Macro,
        arguments: &[Vec<Token>],
    ) -> Result<Vec<Token>> {
        let mut expanded: Vec<Option<Vec<Token>>> = vec![None; arguments.len()];
        let mut output: Vec<Token> = Vec::new();
        // Whether `##` came last, and whether its left operand has any token.
        let (mut pasting, mut has_left) = (false, false);
        let mut body = called.body.iter().peekable();
        while let Some((token, param)) = body.next() {
            let pasted = pasting || body.peek().is_some_and(|(next, _)| next.is("##"));
            let mut piece = match *param {
                Some(index) if pasted => arguments[index].clone(),
                Some(index) => match &expanded[index] {
                    Some(tokens) => tokens.clone(),
                    None => {
                        expanded[index].insert(self.expand_list(&arguments[index], false)?).clone()
                    }
                },
                None if token.is("##") => {
                    pasting = true;
                    continue;
                }
                None if token.is("#") && called.arity.is_some() => match body.next() {
                    Some((_, Some(index))) => vec![stringify(&arguments[*index], at)],
                    _ => fail!(at, "'#' must come before a parameter of the macro"),
                },
                None => vec![Token { at, ..token.clone() }],
            };
            self.spend(at, &piece)?;
            if let Some(first) = piece.first_mut() {
                first.spaced = token.spaced;
            }
            let joins = pasting && has_left;
            has_left = joins || !piece.is_empty();
            pasting = false;
            if let Some(left) = output.pop_if(|_| joins) {
                if left.is(",") && called.variadic && *param == Some(arguments.len() - 1) {
                    // GNU's `, ## __VA_ARGS__` drops the comma along with an empty list.
                    has_left = !piece.is_empty();
                    output.extend(has_left.then_some(left));
                } else if let Some(right) = piece.first_mut() {
                    *right = paste(&left, right, at)?;
                    self.spend(at, &piece[..1])?;
                } else {
                    output.push(left);
                }
            }
            output.append(&mut piece);
        }
        Ok(output)
    }
}

fn paste(left: &Token, right: &Token, at: Position) -> Result<Token> {
    match &tokens_at(&format!("{}{}", left.text, right.text), at)?[..] {
        [token] => Ok(Token { spaced: left.spaced, ..token.clone() }),
        _ => fail!(at, "pasting {left} and {right} does not give one token"),
    }
}

fn stringify(tokens: &[Token], at: Position) -> Token {
    let mut tokens = tokens.to_vec();
    for token in
        tokens.iter_mut().filter(|token| matches!(token.kind, TokenKind::String | TokenKind::Char))
    {
        token.text = token.text.replace('\\', "\\\\").replace('"', "\\\"").into();
    }
    Token::new(TokenKind::String, &format!("\"{}\"", lex::spell(&tokens)), at)
}
