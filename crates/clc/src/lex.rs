//! Splits source into preprocessing tokens.

use std::rc::Rc;

use crate::fault::{Position, Result, fail};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Name,
    Number,
    Char,
    String,
    /// An operator, a bracket, or a stray character, which is a fault only if it is parsed.
    Symbol,
    End,
}

#[derive(Clone, Debug)]
pub struct Token {
    pub kind: TokenKind,
    pub text: Rc<str>,
    pub at: Position,
    /// White space or a comment comes before it.
    pub spaced: bool,
    pub starts_line: bool,
    /// It was met inside the expansion of the macro that it names, and is never expanded.
    pub inert: bool,
}

impl Token {
    pub fn new(kind: TokenKind, text: &str, at: Position) -> Self {
        Self { kind, text: text.into(), at, spaced: false, starts_line: false, inert: false }
    }

    pub fn is(&self, text: &str) -> bool {
        &*self.text == text
    }
}

impl std::fmt::Display for Token {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.kind {
            TokenKind::End => f.write_str("the end of the input"),
            _ => write!(f, "'{:.80}'", self.text.escape_debug().to_string()),
        }
    }
}

/// The tokens as they were written, with one space for any white space.
pub fn spell(tokens: &[Token]) -> String {
    let mut text = String::new();
    for token in tokens {
        if token.spaced && !text.is_empty() {
            text.push(' ');
        }
        text += &token.text;
    }
    text
}

const LONG_SYMBOLS: [&str; 23] = [
    "<<=", ">>=", "...", "->", "++", "--", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "+=",
    "-=", "*=", "/=", "%=", "&=", "|=", "^=", "##",
];

/// Joins continued lines and ends the others with `\n`. Also gives, for each line of `source`,
/// where it starts in the result and in `source`.
fn join_lines(source: &str) -> (String, Vec<(usize, usize)>) {
    let mut joined = String::with_capacity(source.len());
    let mut starts = Vec::new();
    let mut rest = source.strip_prefix('\u{feff}').unwrap_or(source);
    loop {
        starts.push((joined.len(), source.len() - rest.len()));
        let Some(end) = rest.find(['\n', '\r']) else { return (joined + rest, starts) };
        match rest[..end].trim_end().strip_suffix('\\') {
            Some(continued) => joined += continued,
            None => joined.extend([&rest[..end], "\n"]),
        }
        rest = &rest[end + if rest[end..].starts_with("\r\n") { 2 } else { 1 }..];
    }
}

/// The tokens of `source`, which is the file with this number.
pub fn tokens(source: &str, file: u32) -> Result<Vec<Token>> {
    let (text, starts) = join_lines(source);
    let mut tokens = Vec::new();
    let (mut spaced, mut starts_line) = (false, true);
    let (mut done, mut line) = (0, 0);
    while let Some(first) = text[done..].chars().next() {
        let rest = &text[done..];
        while starts.get(line + 1).is_some_and(|start| start.0 <= done) {
            line += 1;
        }
        let offset = (starts[line].1 + done - starts[line].0) as u32;
        let at = Position { line: line as u32 + 1, offset, file };
        if first.is_whitespace() {
            starts_line |= first == '\n';
            done += first.len_utf8();
        } else if rest.starts_with("//") {
            done += rest.find('\n').unwrap_or(rest.len());
        } else if let Some(comment) = rest.strip_prefix("/*") {
            let Some(end) = comment.find("*/") else { fail!(at, "the comment has no end") };
            done += end + 4;
        } else {
            let (kind, length) = measure(first, rest);
            tokens.push(Token { spaced, starts_line, ..Token::new(kind, &rest[..length], at) });
            (spaced, starts_line) = (false, false);
            done += length;
            continue;
        }
        spaced = true;
    }
    Ok(tokens)
}

/// The kind and length of the token that starts `text` with the character `first`.
fn measure(first: char, text: &str) -> (TokenKind, usize) {
    let in_name = |c: char| c.is_alphanumeric() || c == '_' || c == '$';
    let bytes = text.as_bytes();
    if first.is_ascii_digit() || first == '.' && bytes.get(1).is_some_and(u8::is_ascii_digit) {
        let ends = |&(i, c): &(usize, char)| match c {
            '+' | '-' => !b"eEpP".contains(&bytes[i - 1]),
            _ => !in_name(c) && c != '.',
        };
        (TokenKind::Number, text.char_indices().find(ends).map_or(text.len(), |(i, _)| i))
    } else if in_name(first) {
        (TokenKind::Name, text.find(|c| !in_name(c)).unwrap_or(text.len()))
    } else if first == '"' || first == '\'' {
        let mut end = 1;
        while end < bytes.len() && bytes[end] != b'\n' {
            if bytes[end] == bytes[0] {
                return (if first == '"' { TokenKind::String } else { TokenKind::Char }, end + 1);
            }
            end += if bytes[end] == b'\\' { 2 } else { 1 };
        }
        // An apostrophe in skipped text or in `#error` is no fault.
        (TokenKind::Symbol, end.min(bytes.len()))
    } else {
        let long = LONG_SYMBOLS.iter().find(|symbol| text.starts_with(**symbol));
        (TokenKind::Symbol, long.map_or(first.len_utf8(), |symbol| symbol.len()))
    }
}
