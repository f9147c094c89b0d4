//! `printf`, whose format is rewritten: CUDA and HIP know neither vectors nor `hh`, and their
//! `long` is the host's.

use super::Parser;
use super::value::{Expr, Place};
use crate::fault::{Fault, Result, fail};
use crate::literal;
use crate::types::{LANES, Scalar, Type};

/// CUDA prints the rest of the format as it stands after so many values.
const MOST_VALUES: usize = 32;

/// One `%` of a format.
struct Conversion {
    /// The same for C, and for one lane.
    format: String,
    lanes: u8,
    /// What a lane is converted to; nothing for a string or a pointer.
    scalar: Option<Scalar>,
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
        "d" | "i" | "c" => Some(Scalar::integer(size, true)),
        "o" | "u" | "x" | "X" => Some(Scalar::integer(size, false)),
        _ => Some(Scalar::Double),
    };
    let length = if matches!(scalar, Some(Scalar::Long | Scalar::ULong)) { "ll" } else { "" };
    Some(Conversion { format: format!("%{flags}{length}{letter}"), lanes, scalar })
}

impl Parser<'_> {
    /// Reads a call whose `(` has been read.
    pub(super) fn printf(&mut self) -> Result<Expr> {
        let at = self.at;
        let mut arguments = self.list(")", Self::assignment)?.into_iter();
        let Some(Expr { place: Place::Text(source), .. }) = arguments.next() else {
            fail!(at, "the format of printf must be a string literal")
        };
        let (mut format, mut setup, mut values) = (Vec::new(), String::new(), Vec::new());
        let mut rest = &source[..];
        while let Some(&byte) = rest.split_off_first() {
            if byte != b'%' || rest.first() == Some(&b'%') {
                format.push(byte);
                format.extend((byte == b'%').then(|| rest.split_off_first()).flatten());
                continue;
            }
            let Some(Conversion { format: one, lanes, scalar }) = conversion(&mut rest) else {
                fail!(at, "the format of printf has a malformed conversion")
            };
            let Some(argument) = arguments.next() else {
                fail!(at, "the format of printf needs more arguments")
            };
            let argument = self.read(argument)?;
            format.extend(vec![one; lanes.into()].join(",").bytes());
            match (scalar, argument.ty.number()) {
                (None, None) if argument.ty.pointee().is_some() && lanes == 1 => {
                    values.push(argument.text);
                }
                (Some(scalar), Some((_, 1))) if lanes == 1 => {
                    values.push(self.convert(argument, &Type::from(scalar))?.text);
                }
                (Some(scalar), Some((_, given))) if given == lanes => {
                    let vector = self.temporary(&argument.ty)?;
                    setup += &format!("{vector} = {}, ", argument.text);
                    values.extend((0..lanes).map(|i| format!("({scalar}){vector}.s[{i}]")));
                }
                _ => fail!(at, "a '{}' does not fit the format of printf", argument.ty.name()),
            }
        }
        if values.len() > MOST_VALUES {
            return Err(Fault::limit(at, "values in one printf", MOST_VALUES));
        }
        setup.extend(arguments.map(|unused| format!("(void)({}), ", unused.text)));
        values.insert(0, literal::write_string(&format));
        Ok(Expr::new(format!("({setup}::printf({}) < 0 ? -1 : 0)", values.join(", ")), Scalar::Int))
    }
}
