//! The values and types of literals.

use crate::fault::{Result, fail};
use crate::lex::Token;
use crate::types::ScalarType;

pub enum NumberLiteral {
    Integer(i128, ScalarType),
    Real(f64, ScalarType),
}

/// `real` is the type of a floating-point literal without a suffix.
pub fn number(token: &Token, real: ScalarType) -> Result<NumberLiteral> {
    let text = token.text.to_ascii_lowercase();
    let (radix, digits) = match text.split_at_checked(2) {
        Some(("0x", digits)) => (16, digits),
        Some(("0b", digits)) => (2, digits),
        _ => (10, &*text),
    };
    let exponent = if radix == 16 { 'p' } else { 'e' };
    if digits.contains(['.', exponent]) {
        let bare = digits.strip_suffix(['f', 'h', 'l']).unwrap_or(digits);
        let (mantissa, power) = bare.split_once(exponent).unwrap_or((bare, "0"));
        let all = |text: &str, radix| !text.is_empty() && text.chars().all(|c| c.is_digit(radix));
        let valid = all(&mantissa.replacen('.', "", 1), radix)
            && all(power.strip_prefix(['+', '-']).unwrap_or(power), 10)
            && (radix == 10 || radix == 16 && bare.contains(exponent));
        let scalar = match &digits[bare.len()..] {
            _ if !valid => fail!(token.at, "{token} is not a number"),
            "" => real,
            "f" => ScalarType::Float,
            "l" => ScalarType::Double,
            _ => ScalarType::Half,
        };
        let value = match (radix, scalar) {
            (16, ScalarType::Float) => Ok(f64::from(hexadecimal(mantissa, power) as f32)),
            (16, _) => Ok(hexadecimal(mantissa, power)),
            (_, ScalarType::Float) => bare.parse::<f32>().map(f64::from),
            _ => bare.parse(),
        };
        let Ok(value) = value else { fail!(token.at, "{token} is not a number") };
        return Ok(NumberLiteral::Real(value, scalar));
    }
    let bare = digits.trim_end_matches(['u', 'l']);
    let radix = if radix == 10 && bare.starts_with('0') { 8 } else { radix };
    let candidates: &[ScalarType] = match &digits[bare.len()..] {
        "" if radix == 10 => &[ScalarType::Int, ScalarType::Long],
        "" => &[ScalarType::Int, ScalarType::UInt, ScalarType::Long],
        "u" => &[ScalarType::UInt],
        "l" | "ll" => &[ScalarType::Long],
        "ul" | "lu" | "ull" | "llu" => &[],
        _ => fail!(token.at, "{token} is not a number"),
    };
    let Ok(value) = u64::from_str_radix(bare, radix).map(i128::from) else {
        fail!(token.at, "{token} is not a number of at most 64 bits")
    };
    let fitting = candidates.iter().find(|scalar| scalar.wrap(value) == value);
    Ok(NumberLiteral::Integer(value, fitting.copied().unwrap_or(ScalarType::ULong)))
}

/// The value of hexadecimal digits with a point, times two to a decimal power.
fn hexadecimal(mantissa: &str, power: &str) -> f64 {
    let overflow = if power.starts_with('-') { i32::MIN } else { i32::MAX };
    let mut power = i64::from(power.parse().unwrap_or(overflow));
    power -= 4 * mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len() as i64);
    let mut bits = 0u64;
    for digit in mantissa.chars().filter_map(|c| c.to_digit(16)).map(u64::from) {
        match bits >> 60 {
            0 => bits = bits << 4 | digit,
            // Further digits only break ties.
            _ => (bits, power) = (bits | u64::from(digit != 0), power + 4),
        }
    }
    // In two steps, since the whole power of two may be out of range where the result is not.
    let power = power.clamp(-2000, 2000) as i32;
    bits as f64 * 2f64.powi(power / 2) * 2f64.powi(power - power / 2)
}

/// The bytes between the quotes of a string or character literal.
pub fn bytes(token: &Token) -> Result<Vec<u8>> {
    let mut rest = &token.text[1..token.text.len() - 1];
    let mut bytes = Vec::new();
    while let Some((plain, escape)) = rest.split_once('\\') {
        bytes.extend(plain.bytes());
        let Some(letter) = escape.chars().next() else { fail!(token.at, "{token} has no end") };
        let (skip, radix, most) = match letter {
            '0'..='7' => (0, 8, 3),
            'x' => (1, 16, usize::MAX),
            'u' => (1, 16, 4),
            'U' => (1, 16, 8),
            _ => {
                let control = "abtnvfr".find(letter).map(|index| char::from(7 + index as u8));
                bytes.extend(control.unwrap_or(letter).to_string().bytes());
                rest = &escape[letter.len_utf8()..];
                continue;
            }
        };
        let count = escape[skip..].chars().take(most).take_while(|c| c.is_digit(radix)).count();
        let value = u32::from_str_radix(&escape[skip..skip + count], radix).ok();
        match (letter, value.and_then(char::from_u32)) {
            ('u' | 'U', Some(c)) => bytes.extend(c.to_string().bytes()),
            (_, Some(c @ ..='\u{ff}')) => bytes.push(c as u8),
            _ => fail!(token.at, "{token} has a malformed escape"),
        }
        rest = &escape[skip + count..];
    }
    bytes.extend(rest.bytes());
    Ok(bytes)
}
