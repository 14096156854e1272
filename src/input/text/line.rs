//! What one line looks like.

use super::fields::Separator;
use super::value::Value;

/// A line near the start of the text that is not blank.
#[derive(Debug, Clone, Copy)]
pub struct Line<'a> {
    pub text: &'a [u8],
    pub number: u64,
    pub offset: usize,
}

impl Line<'_> {
    /// Where the next line starts.
    pub fn end(&self) -> usize {
        self.offset + self.text.len() + 1
    }
}

pub const fn is_set_mark(byte: u8) -> bool {
    matches!(byte, b'*' | b'x' | b'X' | b'#' | b'1')
}

/// The marks for an empty cell that can be seen, unlike a space.
pub const fn is_empty_mark(byte: u8) -> bool {
    matches!(byte, b'.' | b'-' | b'0')
}

pub fn is_drawing(text: &[u8]) -> bool {
    text.iter().all(|&byte| is_set_mark(byte) || is_empty_mark(byte) || byte == b' ')
}

/// Whether it holds two letters in a row, other than the x and o that people draw with.
pub fn has_word(text: &[u8]) -> bool {
    let text = String::from_utf8_lossy(text);
    let is_letter = |c: char| c.is_alphabetic() || c == char::REPLACEMENT_CHARACTER;
    text.split(|c| !is_letter(c))
        .any(|run| run.chars().count() > 1 && run.chars().any(|c| !"xXoO".contains(c)))
}

/// Whether it is a comment or a Markdown code fence, supposing that it is no row of a drawing.
pub fn is_comment(text: &[u8]) -> bool {
    match text.trim_ascii_start() {
        [b'%', ..] | [b'/', b'/', ..] | [b'`', b'`', b'`', ..] => true,
        [b'#', b',' | b';' | b'\t' | b'|', ..] => Shape::of(text).others > 0,
        [b'#', rest @ ..] => !is_spreadsheet_error(rest),
        _ => false,
    }
}

/// The line without the marker that makes it a comment, if it is one.
pub fn uncommented(text: &[u8]) -> &[u8] {
    let marker = text.iter().take_while(|byte| b"#/% ".contains(byte)).count();
    if is_comment(text) { &text[marker..] } else { text }
}

/// `DIV/0!`, `NAME?`, `N/A` and the like, after their `#`.
fn is_spreadsheet_error(text: &[u8]) -> bool {
    let name = text.iter().take_while(|byte| matches!(byte, b'A'..=b'Z' | b'/' | b'0')).count();
    text.starts_with(b"N/A") || name > 2 && matches!(text.get(name), Some(b'!' | b'?'))
}

pub fn is_underline(text: &[u8]) -> bool {
    is_aside(text) && !is_comment(text)
}

/// Whether it says nothing about the form: a comment, an underline or bare separators.
pub fn is_aside(text: &[u8]) -> bool {
    let only = |bytes: &[u8]| text.iter().all(|byte| bytes.contains(byte));
    let is_underline =
        only(b"-=_+|: ") && text.windows(2).any(|pair| pair == b"--" || pair == b"==");
    let is_bare = only(b",;\t\" ") && memchr::memchr_iter(b'"', text).count().is_multiple_of(2);
    is_underline || is_bare || is_comment(text)
}

/// A line taken as a row of a table.
#[derive(Debug, Clone, Copy)]
pub struct Shape {
    pub separator: Separator,
    pub fields: usize,
    /// The fields up to the last that is not empty.
    pub filled: usize,
    /// Numbers, booleans and words for a missing value.
    pub values: usize,
    pub marks: usize,
    pub others: usize,
}

impl Shape {
    /// With the separator that makes the most sense of it.
    pub fn of(text: &[u8]) -> Self {
        let merit = |shape: &Self| (shape.is_clean(), shape.values + shape.marks, shape.fields);
        let present = Separator::ALL.into_iter().filter(|separator| text.contains(&separator.0));
        let shapes = present.filter(|&separator| separator != Separator::SPACE);
        let better =
            |best: Self, next: Self| if merit(&next) >= merit(&best) { next } else { best };
        let by_spaces = Self::with(text, Separator::SPACE);
        shapes.map(|separator| Self::with(text, separator)).fold(by_spaces, better)
    }

    pub fn with(text: &[u8], separator: Separator) -> Self {
        let mut shape = Self { separator, fields: 0, filled: 0, values: 0, marks: 0, others: 0 };
        for field in separator.split(text) {
            shape.fields += 1;
            if !field.is_empty() {
                shape.filled = shape.fields;
                match Value::parse(field, separator.allows_decimal_comma()) {
                    Some(Value::Mark(_)) => shape.marks += 1,
                    Some(_) => shape.values += 1,
                    None => shape.others += 1,
                }
            }
        }
        shape
    }

    /// Whether every field is a cell.
    pub fn is_clean(&self) -> bool {
        self.others == 0 && self.filled > 0
    }
}
