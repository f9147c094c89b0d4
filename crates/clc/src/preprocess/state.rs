//! What the preprocessor remembers as it reads: macros, open files and open conditionals.

use std::cell::Cell;
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::rc::Rc;

use crate::Read;
use crate::fault::{Files, Position};
use crate::lex::Token;
use crate::options::BuildOptions;

pub struct Macro {
    /// The number of parameters, if it takes arguments.
    pub arity: Option<usize>,
    pub variadic: bool,
    /// Each token, with the index of the parameter that it names.
    pub body: Vec<(Token, Option<usize>)>,
    /// Its expansion is being read.
    pub active: Cell<bool>,
}

pub enum PendingToken {
    Token(Token),
    /// The end of an expansion of this macro.
    Leave(Rc<Macro>),
}

/// The rest of a file that is being read.
pub struct OpenFile {
    pub tokens: std::iter::Peekable<std::vec::IntoIter<Token>>,
    /// What `#line` adds to line numbers.
    pub line_shift: u32,
}

impl OpenFile {
    pub fn new(tokens: Vec<Token>) -> Self {
        Self { tokens: tokens.into_iter().peekable(), line_shift: 0 }
    }
}

pub struct Includes<'a> {
    pub read: Read<'a>,
    /// The files that the current one is included in, outermost first.
    pub outer: Vec<OpenFile>,
    /// The number and the tokens of each header that has been read.
    pub known: HashMap<PathBuf, (u32, Vec<Token>)>,
    /// The headers that have said `#pragma once`.
    pub once: HashSet<u32>,
    /// The tokens of headers, each time that they are included.
    pub spent: usize,
}

impl<'a> Includes<'a> {
    pub fn new(read: Read<'a>) -> Self {
        Self { read, outer: Vec::new(), known: HashMap::new(), once: HashSet::new(), spent: 0 }
    }
}

/// An open `#if`.
pub struct Conditional {
    pub at: Position,
    /// Its current branch is being read.
    pub live: bool,
    /// No later branch will be.
    pub settled: bool,
    pub had_else: bool,
}

pub struct Preprocessor<'a> {
    pub options: &'a mut BuildOptions,
    /// Whether the source is for a driver, which may know more than we do: only a limit is a fault.
    pub lenient: bool,
    pub files: &'a mut Files,
    pub includes: Includes<'a>,
    pub file: OpenFile,
    pub conditionals: Vec<Conditional>,
    pub macros: HashMap<Rc<str>, Rc<Macro>>,
    /// What is read before the rest of the file, last first.
    pub pending: Vec<PendingToken>,
    /// How many token lists are being expanded apart from the file.
    pub depth: usize,
    pub spent_tokens: usize,
    pub spent_bytes: usize,
}
