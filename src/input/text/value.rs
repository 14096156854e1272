//! One cell or one coordinate, from its text.

use crate::input::ReadOptions;
use crate::input::cell_size::{CellSize, Decimal};
use crate::input::number::Number;
use crate::message::{Message, flag, message};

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

/// Whether a row with this text in its value column is a point.
pub fn keeps_row(text: &[u8], decimal_comma: bool, options: &ReadOptions) -> Result<bool, String> {
    Ok(match Value::parse(text, decimal_comma).ok_or_else(|| not_a_value(text))? {
        Value::Number(number) => options.keeps_row(number),
        Value::Boolean(flag) | Value::Mark(flag) => options.keeps_row(Number::Whole(flag.into())),
        Value::Missing => false,
    })
}

/// Why a text is no cell.
pub fn not_a_value(text: &[u8]) -> String {
    match text {
        b"..." => "\"...\" shows that values were left out when this was printed".to_owned(),
        _ => format!("{} is not a number, true or false", quoted(text)),
    }
}

/// Reads a whole number in any decimal notation, exactly, or says why it is none.
pub fn whole(text: &[u8]) -> Result<i64, Message> {
    coordinate(text, false, None)
}

/// The cell of a coordinate. Without a size for cells, the coordinate must be whole.
pub fn coordinate(
    text: &[u8],
    decimal_comma: bool,
    cell: Option<CellSize>,
) -> Result<i64, Message> {
    let text = unquoted(text);
    if cell.is_none()
        && let Some(plain) = str::from_utf8(text).ok().and_then(|text| text.parse().ok())
    {
        return Ok(plain);
    }
    let fault = |cause: Message| message![quoted(text), " ", cause];
    let Some(decimal) = Decimal::parse(text, decimal_comma) else {
        let missing = text.is_empty().then(|| "a coordinate is missing".into());
        return Err(missing.unwrap_or_else(|| fault("is not a number".into())));
    };
    if decimal_comma && cell.is_none() && decimal.may_be_grouped() {
        return Err(fault(message![
            "could hold a decimal mark or a thousands mark";
            "save it with neither, or use ", flag("cell"), " for decimals"
        ]));
    }
    decimal.cell(cell).map_err(fault)
}
