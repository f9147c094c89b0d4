//! `#include`.

use std::path::{Component, Path, PathBuf};

use super::state::{OpenFile, Preprocessor};
use crate::fault::{Fault, Header, Position, Result, fail};
use crate::lex::{self, Token, TokenKind};
use crate::limits;

/// The path without `.` and `..`, so that a header is known by whichever way it is reached.
fn identity(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if plain.file_name().is_some() => _ = plain.pop(),
            _ => plain.push(part),
        }
    }
    plain
}

impl Preprocessor<'_> {
    /// Reads next the header that `line` names.
    pub(super) fn include(&mut self, at: Position, line: &[Token]) -> Result<()> {
        let spelled = match line.first() {
            Some(first) if first.kind == TokenKind::Name => {
                lex::spell(&self.expand_list(line, false)?)
            }
            _ => lex::spell(line),
        };
        let between = |open, close| Some(spelled.strip_prefix(open)?.split_once(close)?.0);
        let Some(name) = between('"', '"').or_else(|| between('<', '>')) else {
            fail!(at, "#include needs the name of a header in \"\" or <>")
        };
        if self.includes.outer.len() == limits::NESTING {
            fail!(at, "headers include each other more than {} deep", limits::NESTING);
        }
        let own_folder = self.files.header(at.file).and_then(|header| header.path.parent());
        let folders = own_folder.filter(|_| spelled.starts_with('"')).into_iter();
        let folders = folders.chain(self.options.folders.iter().map(Path::new));
        let paths: Vec<_> = folders.chain([Path::new("")]).map(|it| it.join(name)).collect();
        for path in paths {
            let key = identity(&path);
            if !self.includes.known.contains_key(&key) {
                let Some(text) = (self.includes.read)(&path) else { continue };
                if text.chars().take(4).any(|it| it == '\0') {
                    fail!(at, "the header {spelled:.200} seems to be UTF-16; save it as UTF-8");
                }
                self.open(at, key.clone(), Header { path, text })?;
            }
            let (file, tokens) = &self.includes.known[&key];
            if !self.includes.once.contains(file) {
                self.includes.spent += tokens.len().max(1);
                if self.includes.spent > limits::EXPANDED_TOKENS {
                    let what = format!("including more than {} tokens", limits::EXPANDED_TOKENS);
                    return Err(Fault::refused(at, what));
                }
                let outer = std::mem::replace(&mut self.file, OpenFile::new(tokens.clone()));
                self.includes.outer.push(outer);
            }
            return Ok(());
        }
        fail!(at, "the header {spelled:.200} was not found: give its folder with -I")
    }

    fn open(&mut self, at: Position, key: PathBuf, header: Header) -> Result<()> {
        let bytes = self.files.headers.iter().chain([&header]).map(|it| it.text.len());
        if bytes.sum::<usize>() > limits::SOURCE_BYTES {
            let what = format!("including more than {} bytes", limits::SOURCE_BYTES);
            return Err(Fault::refused(at, what));
        }
        let file = self.files.headers.len() as u32 + 1;
        let tokens = lex::tokens(&header.text, file);
        self.files.headers.push(header);
        self.includes.known.insert(key, (file, tokens?));
        Ok(())
    }

    /// Goes back to the file that included the current one, if any did.
    pub(super) fn leave_header(&mut self) -> bool {
        self.includes.outer.pop().map(|outer| self.file = outer).is_some()
    }
}
