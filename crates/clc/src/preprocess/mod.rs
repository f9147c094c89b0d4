//! C99's preprocessor: directives here, expansion in [`macros`], headers in [`include`].

mod include;
mod macros;
mod state;

use std::collections::HashMap;
use std::rc::Rc;

use self::macros::{macro_name, tokens_at};
use self::state::{Conditional, Includes, Macro, OpenFile, PendingToken, Preprocessor};
use crate::fault::{Fault, Files, Position, Result, fail};
use crate::lex::{self, Token, TokenKind};
use crate::options::BuildOptions;
use crate::{Read, Target, limits, parse};

/// The tokens that the parser reads, closed by one of [`TokenKind::End`]. With no `target`, the source
/// is for a driver.
pub fn run(
    source: &str,
    options: &mut BuildOptions,
    target: Option<&Target>,
    read: Read<'_>,
    files: &mut Files,
) -> Result<Vec<Token>> {
    let mut directives = vec![format!("define __OPENCL_C_VERSION__ {}", options.version)];
    directives.extend(target.map(|target| format!("define {} 1", target.macro_name)));
    directives.extend(options.fast_math.then(|| "define __FAST_RELAXED_MATH__ 1".into()));
    directives.append(&mut options.directives);
    let mut this = Preprocessor {
        options,
        lenient: target.is_none(),
        files,
        includes: Includes::new(read),
        file: OpenFile::new(lex::tokens(include_str!("../prelude/predefined.h"), 0)?),
        conditionals: Vec::new(),
        macros: HashMap::new(),
        pending: Vec::new(),
        depth: 0,
        spent_tokens: 0,
        spent_bytes: 0,
    };
    this.next_in_file()?;
    // Each is read on its own, so that a line end or a comment in one cannot reach the next.
    for directive in directives {
        let done = lex::tokens(&directive, 0).and_then(|line| this.directive(&line));
        if let Err(fault) = this.forgive(done) {
            fail!(Position::NONE, "in the option for '#{directive:.80}': {}", fault.message);
        }
    }
    this.file = OpenFile::new(lex::tokens(source, 0)?);
    let mut tokens = Vec::new();
    while let Err(fault) = this.read_rest(&mut tokens) {
        this.forgive::<()>(Err(fault))?;
        this.depth = 0;
    }
    if let Some(open) = this.conditionals.last().filter(|_| !this.lenient) {
        fail!(open.at, "this conditional has no #endif");
    }
    tokens.push(Token::new(
        TokenKind::End,
        "",
        tokens.last().map_or(Position::NONE, |last| last.at),
    ));
    Ok(tokens)
}

impl Preprocessor<'_> {
    fn read_rest(&mut self, tokens: &mut Vec<Token>) -> Result<()> {
        while let Some(token) = self.next_expanded()? {
            if token.is("_Pragma") {
                self.pragma_operator(token.at)?;
            } else {
                tokens.push(token);
            }
        }
        Ok(())
    }

    /// Drops a fault that is the driver's to judge.
    fn forgive<T: Default>(&self, outcome: Result<T>) -> Result<T> {
        match outcome {
            Err(fault) if self.lenient && !fault.is_limit() => Ok(T::default()),
            outcome => outcome,
        }
    }

    fn live(&self) -> bool {
        self.conditionals.last().is_none_or(|conditional| conditional.live)
    }

    /// The next token of the file that is not skipped, obeying the directives before it.
    fn next_in_file(&mut self) -> Result<Option<Token>> {
        loop {
            let shift = self.file.line_shift;
            let renumber = |mut token: Token| {
                token.at.line = token.at.line.wrapping_add(shift);
                token
            };
            let Some(token) = self.file.tokens.next().map(renumber) else {
                if self.leave_header() {
                    continue;
                }
                return Ok(None);
            };
            if token.starts_line && token.is("#") {
                let line =
                    std::iter::from_fn(|| self.file.tokens.next_if(|token| !token.starts_line));
                let line: Vec<_> = line.map(renumber).collect();
                self.directive(&line)?;
                if let Some(PendingToken::Token(token)) = self.pending.pop() {
                    return Ok(Some(token));
                }
            } else if self.live() {
                return Ok(Some(token));
            }
        }
    }

    /// Obeys a line that started with `#`.
    fn directive(&mut self, line: &[Token]) -> Result<()> {
        let Some((name, rest)) = line.split_first() else { return Ok(()) };
        let at = name.at;
        match &*name.text {
            "if" | "ifdef" | "ifndef" => {
                if self.conditionals.len() == limits::NESTING {
                    return Err(Fault::limit(at, "nested conditionals", limits::NESTING));
                }
                let skipped = !self.live();
                let live = !skipped && self.condition(name, rest)?;
                let settled = skipped || live;
                self.conditionals.push(Conditional { at, live, settled, had_else: false });
            }
            "elif" | "else" | "endif" => {
                let Some(mut open) = self.conditionals.pop() else {
                    fail!(at, "#{} without #if", name.text)
                };
                if !name.is("endif") {
                    if open.had_else {
                        fail!(at, "#{} after #else", name.text);
                    }
                    open.had_else = name.is("else");
                    open.live = !open.settled && (open.had_else || self.condition(name, rest)?);
                    open.settled |= open.live;
                    self.conditionals.push(open);
                }
            }
            _ if !self.live() => {}
            "define" => {
                let defined = macro_name(at, rest.first())?;
                self.macros.insert(defined, Rc::new(Macro::parse(&rest[1..])?));
            }
            "undef" => drop(self.macros.remove(&macro_name(at, rest.first())?)),
            "pragma" => self.pragma(at, rest)?,
            "line" => self.set_line(at, rest)?,
            _ if name.kind == TokenKind::Number => self.set_line(at, line)?,
            "error" => fail!(at, "#error {}", lex::spell(rest)),
            "warning" => {}
            "include" => self.include(at, rest)?,
            _ => fail!(at, "unknown directive {name}"),
        }
        Ok(())
    }

    fn set_line(&mut self, at: Position, rest: &[Token]) -> Result<()> {
        let number = self.expand_list(rest, false)?.first().map(|token| token.text.parse::<i32>());
        let Some(Ok(number)) = number else { fail!(at, "#line needs a line number") };
        self.file.line_shift =
            self.file.line_shift.wrapping_add(number as u32).wrapping_sub(at.line.wrapping_add(1));
        Ok(())
    }

    fn condition(&mut self, directive: &Token, rest: &[Token]) -> Result<bool> {
        let (depth, holds) = (self.depth, self.evaluate(directive, rest));
        if holds.is_err() {
            (self.depth, self.pending) = (depth, Vec::new());
        }
        self.forgive(holds)
    }

    fn evaluate(&mut self, directive: &Token, rest: &[Token]) -> Result<bool> {
        if directive.is("ifdef") || directive.is("ifndef") {
            let name = macro_name(directive.at, rest.first())?;
            return Ok(self.is_defined(&name) == directive.is("ifdef"));
        }
        let mut tokens = self.expand_list(rest, true)?;
        for token in tokens.iter_mut().filter(|token| token.kind == TokenKind::Name) {
            *token =
                Token::new(TokenKind::Number, if token.is("true") { "1" } else { "0" }, token.at);
        }
        tokens.push(Token::new(TokenKind::End, "", directive.at));
        parse::condition(&tokens)
    }

    fn pragma_operator(&mut self, at: Position) -> Result<()> {
        let operand = [self.next_expanded()?, self.next_expanded()?, self.next_expanded()?];
        let text = match &operand {
            [Some(open), Some(text), Some(close)]
                if open.is("(") && text.kind == TokenKind::String && close.is(")") =>
            {
                &text.text[1..text.text.len() - 1]
            }
            _ => fail!(at, "_Pragma needs a string in parentheses"),
        };
        self.pragma(at, &tokens_at(text, at)?)
    }

    /// Unknown pragmas are ignored, as C demands, unless they would change a layout.
    fn pragma(&mut self, at: Position, line: &[Token]) -> Result<()> {
        let words: Vec<&str> = line.iter().map(|token| &*token.text).collect();
        let count = match words[..] {
            ["unroll"] => String::new(),
            ["unroll", ..] => format!("({})", lex::spell(&line[1..])),
            ["nounroll"] => "(1)".into(),
            ["once"] => {
                self.includes.once.insert(at.file);
                return Ok(());
            }
            ["pack", ..] => return Err(Fault::refused(at, "#pragma pack")),
            ["OPENCL" | "STDC", "FP_CONTRACT", "OFF"] => {
                self.options.no_contraction = true;
                return Ok(());
            }
            _ => return Ok(()),
        };
        let hint = tokens_at(&format!("__attribute__((opencl_unroll_hint{count}))"), at)?;
        self.spend(at, &hint)?;
        self.pending.extend(hint.into_iter().rev().map(PendingToken::Token));
        Ok(())
    }
}
