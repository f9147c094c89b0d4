//! `printf`, whose format becomes C's: that knows no vectors, and its `long` is the host's.

use super::Parser;
use crate::fault::{Fault, Result, fail};
use crate::ir::{Expr, ExprKind, PrintfPiece};
use crate::types::{LANES, ScalarType};

/// CUDA prints the rest of the format as it stands after so many values.
const MOST_VALUES: usize = 32;

/// One `%` of a format.
struct Conversion {
    /// The same for C, and for one lane.
    format: String,
    lanes: u8,
    /// What a lane is converted to; nothing for a string or a pointer.
    scalar: Option<ScalarType>,
}

/// Takes the conversion after a `%` off `rest`.
fn conversion(rest: &mut &[u8]) -> Option<Conversion> {
    let mut take = |set: &[u8], most: usize| {
        let count = rest.iter().take(most).take_while(|byte| set.contains(byte)).count();
        String::from_utf8_lossy(rest.split_off(..count).unwrap_or_default()).into_owned()
    };
    let flags = take(b"-+ #.0123456789", usize::MAX);
    let lanes = match &*take(b"v", 1) {
        "" => 1,
        _ => take(b"0123456789", 2).parse().ok().filter(|lanes| LANES.contains(lanes))?,
    };
    let size = match &*take(b"hlz", 2) {
        "hh" => 1,
        "h" => 2,
        "" | "hl" => 4,
        _ => 8,
    };
    let letter = take(b"diouxXcfFeEgGaAsp", 1);
    let scalar = match &*letter {
        "" => return None,
        "s" | "p" => None,
        "d" | "i" | "c" => Some(ScalarType::integer(size, true)),
        "o" | "u" | "x" | "X" => Some(ScalarType::integer(size, false)),
        _ => Some(ScalarType::Double),
    };
    let length =
        if matches!(scalar, Some(ScalarType::Long | ScalarType::ULong)) { "ll" } else { "" };
    Some(Conversion { format: format!("%{flags}{length}{letter}"), lanes, scalar })
}

impl Parser<'_> {
    /// Reads a call whose `(` has been read.
    pub(super) fn printf(&mut self) -> Result<Expr> {
        let at = self.at;
        let mut arguments = self.list(")", Self::assignment)?.into_iter();
        let first = arguments.next();
        let Some(mut rest) = first.as_ref().and_then(Expr::text) else {
            fail!(at, "the format of printf must be a string literal")
        };
        let (mut pieces, mut text, mut count) = (Vec::new(), Vec::new(), 0);
        while let Some(&byte) = rest.split_off_first() {
            if byte != b'%' || rest.first() == Some(&b'%') {
                text.push(byte);
                rest = &rest[usize::from(byte == b'%')..];
                continue;
            }
            let Some(Conversion { format, lanes, scalar }) = conversion(&mut rest) else {
                fail!(at, "the format of printf has a malformed conversion")
            };
            let Some(argument) = arguments.next() else {
                fail!(at, "the format of printf needs more arguments")
            };
            let value = self.widen(argument.read())?;
            let fits = match value.ty.number() {
                Some((_, given)) => scalar.is_some() && given == lanes,
                None => scalar.is_none() && value.ty.pointee().is_some() && lanes == 1,
            };
            if !fits {
                fail!(at, "a '{}' does not fit the format of printf", value.ty.name());
            }
            count += usize::from(lanes);
            pieces.push(PrintfPiece::Text(std::mem::take(&mut text)));
            pieces.push(PrintfPiece::Value { format, scalar, value });
        }
        if count > MOST_VALUES {
            let what = format!("more than the limit of {MOST_VALUES} values in one printf");
            return Err(Fault::refused(at, what));
        }
        pieces.push(PrintfPiece::Text(text));
        Ok(Expr::new(ExprKind::Print(pieces, arguments.collect()), ScalarType::Int))
    }
}
