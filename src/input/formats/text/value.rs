//! Parses one cell or one coordinate.

use crate::input::ReadOptions;
use crate::input::cells::{CellSize, Decimal, Number};
use crate::message::{Message, flag, message};

/// The spellings of a missing value, besides NaN.
const MISSING: [&str; 7] = ["", "na", "n/a", "#n/a", "<na>", "null", "none"];

#[derive(Debug, Clone, Copy)]
pub enum CellValue {
    Number(Number),
    Boolean(bool),
    /// One character of a drawing, other than a digit.
    Mark(bool),
    Missing,
}

impl CellValue {
    /// With `decimal_comma`, `1,5` is one and a half.
    pub fn parse(text: &[u8], decimal_comma: bool) -> Option<Self> {
        let text = text.trim_ascii();
        let is = |word: &str| text.eq_ignore_ascii_case(word.as_bytes());
        match text {
            &[digit @ b'0'..=b'9'] => Some(Self::Number(Number::Whole((digit - b'0').into()))),
            b"*" | b"x" | b"X" | b"#" => Some(Self::Mark(true)),
            b"." | b"-" => Some(Self::Mark(false)),
            _ if is("true") => Some(Self::Boolean(true)),
            _ if is("false") => Some(Self::Boolean(false)),
            _ if MISSING.into_iter().any(is) => Some(Self::Missing),
            _ => {
                let text = str::from_utf8(text).ok()?;
                let with_point = || decimal_comma.then(|| Number::parse(&text.replace(',', ".")));
                Number::parse(text).or_else(|| with_point()?).map(Self::Number)
            }
        }
    }
}

pub fn is_number(text: &[u8], decimal_comma: bool) -> bool {
    matches!(CellValue::parse(text, decimal_comma), Some(CellValue::Number(_)))
}

/// Such a cell shows that two columns are a board rather than points.
pub fn is_boolean_or_mark(text: &[u8]) -> bool {
    matches!(CellValue::parse(text, false), Some(CellValue::Boolean(_) | CellValue::Mark(_)))
}

/// Parses 0, 1, `false` or `true`.
pub fn parse_flag(text: &[u8]) -> Option<bool> {
    match CellValue::parse(text, false)? {
        CellValue::Boolean(flag) => Some(flag),
        CellValue::Number(number) => {
            [false, true].into_iter().find(|&flag| number == Number::Whole(flag.into()))
        }
        _ => None,
    }
}

/// Quotes a user's text for a message: shortened, and with control characters escaped.
pub fn quoted(text: &[u8]) -> String {
    const MAX_BYTES: usize = 40;
    let shown = String::from_utf8_lossy(&text[..text.len().min(MAX_BYTES)]);
    format!("{shown:?}{}", if text.len() > MAX_BYTES { "…" } else { "" })
}

/// Whether a row with `text` in its value column is a point.
pub fn keeps_row(text: &[u8], decimal_comma: bool, options: &ReadOptions) -> Result<bool, String> {
    let number = match CellValue::parse(text, decimal_comma).ok_or_else(|| not_a_value(text))? {
        CellValue::Number(number) => number,
        CellValue::Boolean(flag) | CellValue::Mark(flag) => Number::Whole(flag.into()),
        CellValue::Missing => return Ok(false),
    };
    Ok(options.keeps_row(number))
}

/// The error message for a text that is not a cell.
pub fn not_a_value(text: &[u8]) -> String {
    match text {
        b"..." => "\"...\" shows that values were left out when this was printed".to_owned(),
        _ => format!("{} is not a number, true or false", quoted(text)),
    }
}

/// Parses an integer in any decimal notation, exactly.
pub fn parse_integer(text: &[u8]) -> Option<i64> {
    parse_coordinate(text, false, None).ok()
}

/// Returns the cell that a coordinate falls in. Without a cell size, it must be an integer.
pub fn parse_coordinate(
    text: &[u8],
    decimal_comma: bool,
    cell: Option<CellSize>,
) -> Result<i64, Message> {
    let text = text.trim_ascii();
    if cell.is_none()
        && let Some(integer) = str::from_utf8(text).ok().and_then(|text| text.parse().ok())
    {
        return Ok(integer);
    }
    let error = |cause: Message| message![quoted(text), " ", cause];
    match Decimal::parse(text, decimal_comma) {
        None if text.is_empty() => Err("a coordinate is missing".into()),
        None => Err(error("is not a number".into())),
        Some(decimal) if decimal_comma && cell.is_none() && decimal.may_be_grouped() => {
            Err(error(message![
                "could hold a decimal mark or a thousands mark";
                "save it with neither, or use ", flag("cell"), " for decimals"
            ]))
        }
        Some(decimal) => decimal.cell(cell).map_err(error),
    }
}
