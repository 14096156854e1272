//! One cell or one coordinate, from its text.

use crate::input::rule::Number;

/// Spellings of a value that is not there, besides NaN.
const MISSING: [&str; 7] = ["", "na", "n/a", "#n/a", "<na>", "null", "none"];

#[derive(Debug, Clone, Copy)]
pub enum Value {
    Number(Number),
    Boolean(bool),
    /// One character of a drawing, other than a digit.
    Mark(bool),
    Missing,
}

impl Value {
    /// With `decimal_comma`, `1,5` is one and a half.
    pub fn parse(text: &[u8], decimal_comma: bool) -> Option<Self> {
        let text = unquoted(text);
        let is = |word: &str| text.eq_ignore_ascii_case(word.as_bytes());
        match text {
            &[digit @ b'0'..=b'9'] => Some(Self::Number(Number::Whole((digit - b'0').into()))),
            b"*" | b"x" | b"X" | b"#" => Some(Self::Mark(true)),
            b"." | b"-" => Some(Self::Mark(false)),
            _ if is("true") || is("np.true_") => Some(Self::Boolean(true)),
            _ if is("false") || is("np.false_") => Some(Self::Boolean(false)),
            _ if MISSING.into_iter().any(is) => Some(Self::Missing),
            _ => {
                let text = str::from_utf8(text).ok()?;
                let with_point = || decimal_comma.then(|| Number::parse(&text.replace(',', ".")));
                Number::parse(text).or_else(|| with_point()?).map(Self::Number)
            }
        }
    }

    /// Whether it shows that two columns are a board rather than points.
    pub fn is_only_a_cell(self) -> bool {
        matches!(self, Self::Boolean(_) | Self::Mark(_))
    }
}

fn unquoted(text: &[u8]) -> &[u8] {
    match text.trim_ascii() {
        [b'\'', inner @ .., b'\''] => inner,
        text => text,
    }
}

/// A user's text for a message: short, and with no control characters.
pub fn quoted(text: &[u8]) -> String {
    const SHOWN: usize = 40;
    let shown = String::from_utf8_lossy(&text[..text.len().min(SHOWN)]);
    format!("{shown:?}{}", if text.len() > SHOWN { "…" } else { "" })
}

/// Why a text is no cell.
pub fn not_a_value(text: &[u8]) -> String {
    match text {
        b"..." => "\"...\" shows that values were left out when this was printed".to_owned(),
        _ => format!("{} is not a number, true or false", quoted(text)),
    }
}

/// Reads a whole number in any decimal notation, exactly, or says why it is none.
pub fn coordinate(text: &[u8], decimal_comma: bool) -> Result<i64, String> {
    let text = unquoted(text);
    if let Some(plain) = str::from_utf8(text).ok().and_then(|text| text.parse().ok()) {
        return Ok(plain);
    }
    let fault = |cause: &str| format!("{} {cause}", quoted(text));
    let Some(decimal) = Decimal::parse(text, decimal_comma) else {
        let is_empty = text.is_empty();
        return Err(if is_empty {
            "a coordinate is missing".into()
        } else {
            fault("is not a number")
        });
    };
    if decimal_comma && decimal.may_be_grouped() {
        return Err(fault("could hold a decimal mark or a thousands mark; save it with neither"));
    }
    decimal.whole().map_err(fault)
}

struct Decimal<'a> {
    is_negative: bool,
    before: &'a [u8],
    after: &'a [u8],
    exponent: Option<i64>,
}

fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [sign @ (b'-' | b'+'), rest @ ..] => (*sign == b'-', rest),
        _ => (false, text),
    }
}

fn split_digits(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count())
}

impl<'a> Decimal<'a> {
    fn parse(text: &'a [u8], decimal_comma: bool) -> Option<Self> {
        let (is_negative, text) = split_sign(text);
        let (before, rest) = split_digits(text);
        let (after, rest) = match rest {
            [b'.', rest @ ..] => split_digits(rest),
            [b',', rest @ ..] if decimal_comma => split_digits(rest),
            _ => (&[][..], rest),
        };
        let exponent = match rest {
            [] => None,
            [b'e' | b'E', rest @ ..] => {
                let (is_negative, rest) = split_sign(rest);
                let (digits @ [_, ..], []) = split_digits(rest) else { return None };
                let add = |sum: i64, digit: &u8| (sum * 10 + i64::from(digit - b'0')).min(1 << 40);
                Some(digits.iter().fold(0, add) * if is_negative { -1 } else { 1 })
            }
            _ => return None,
        };
        (before.len() + after.len() > 0).then_some(Self { is_negative, before, after, exponent })
    }

    /// `1.000` is a thousand in the countries that separate fields with semicolons.
    fn may_be_grouped(&self) -> bool {
        matches!(self.before, [b'1'..=b'9', rest @ ..] if rest.len() < 3)
            && self.after.len() == 3
            && self.exponent.is_none()
    }

    fn whole(&self) -> Result<i64, &'static str> {
        const TOO_LARGE: &str = "is outside the range of a 64-bit integer";
        let mut digits = self.before.iter().chain(self.after).map(|digit| u64::from(digit - b'0'));
        let whole_digits = self.before.len() as i64 + self.exponent.unwrap_or(0);
        let mut magnitude = 0_u64;
        for _ in 0..whole_digits {
            let digit = digits.next();
            if digit.is_none() && magnitude == 0 {
                break;
            }
            let shifted = magnitude.checked_mul(10).ok_or(TOO_LARGE)?;
            magnitude = shifted.checked_add(digit.unwrap_or(0)).ok_or(TOO_LARGE)?;
        }
        if digits.any(|digit| digit != 0) {
            return Err("is not a whole number, as a coordinate must be");
        }
        signed(magnitude, self.is_negative).ok_or(TOO_LARGE)
    }
}

#[inline(always)]
pub fn signed(magnitude: u64, is_negative: bool) -> Option<i64> {
    let value = if is_negative { magnitude.wrapping_neg() } else { magnitude };
    (magnitude <= i64::MAX as u64 + u64::from(is_negative)).then_some(value as i64)
}
