//! Splits the start of a text into lines, and classifies each.

use super::table_fields::{Separator, SplitLine};
use super::value::quoted;
use crate::input::Reading;

/// The maximum amount of text from which the form is detected.
pub const LOOK_AHEAD_BYTES: usize = 1 << 20;
pub const LOOK_AHEAD_LINES: usize = 10_000;

/// A line that is not blank, without its `\n`.
#[derive(Debug, Clone, Copy)]
pub struct Line<'a> {
    pub text: &'a [u8],
    pub number: u64,
    pub offset: usize,
}

impl Line<'_> {
    /// The offset of the next line.
    pub fn end(&self) -> usize {
        self.offset + self.text.len() + 1
    }
}

/// Returns the lines of the look-ahead. One that is cut off is kept only if it fills most of it.
pub fn first_lines(look_ahead: &[u8]) -> Vec<Line<'_>> {
    let mut lines = Vec::new();
    let mut offset = 0;
    let mut number = 1;
    while offset < look_ahead.len() && lines.len() < LOOK_AHEAD_LINES {
        let row = first_row(&look_ahead[offset..]);
        let text = match row.strip_suffix(b"\n") {
            Some(text) => text,
            None if row.len() < look_ahead.len() / 2 => break,
            None => {
                // Drop the last field, which may be incomplete.
                let last = row.iter().rev().take(64).position(|byte| b",;\t| ".contains(byte));
                &row[..row.len() - last.map_or(0, |length| length + 1)]
            }
        };
        if !text.trim_ascii().is_empty() {
            lines.push(Line { text, number, offset });
        }
        offset += row.len();
        number += memchr::memchr_iter(b'\n', row).count() as u64;
    }
    lines
}

/// Returns the first line, together with any lines that a quoted field continues into.
fn first_row(text: &[u8]) -> &[u8] {
    let line = text.split_inclusive(|&byte| byte == b'\n').next().unwrap_or(text);
    if has_paired_quotes(line) || is_filler(line) {
        return line;
    }
    let row_length = |separator: Separator| {
        let mut length = 0;
        loop {
            let field = separator.first_field(&text[length..])?;
            length += field.length;
            if field.ends_row {
                return Some(length);
            }
        }
    };
    // Between spaces, a lone quote is more likely part of a title.
    let separators = Separator::ALL.into_iter().filter(|&separator| separator != Separator::SPACE);
    &text[..separators.filter_map(row_length).fold(line.len(), usize::max)]
}

fn has_paired_quotes(text: &[u8]) -> bool {
    memchr::memchr_iter(b'"', text).count().is_multiple_of(2)
}

/// Returns the first lines that are not filler: up to 64, or as few as 3 if they are long.
pub fn sample<'a>(lines: &[Line<'a>]) -> Vec<&'a [u8]> {
    let mut bytes = 0;
    let rows = lines.iter().map(|line| line.text).filter(|text| !is_filler(text));
    let is_needed = |(index, text): &(usize, &[u8])| {
        bytes += text.len();
        *index < 3 || bytes < 1 << 16
    };
    rows.enumerate().take(64).take_while(is_needed).map(|(_, text)| text).collect()
}

/// Returns the [`sample`], split into fields.
pub fn split_sample<'a>(lines: &[Line<'a>], separator: Separator) -> Vec<SplitLine<'a>> {
    sample(lines).into_iter().map(|text| separator.split(text)).collect()
}

/// Notes that these lines are skipped as titles, since a title could be a damaged row.
pub fn note_titles(lines: &[Line<'_>], reading: &Reading) {
    let is_syntax = |text: &[u8]| text.starts_with(b"sep=") || text.trim_ascii().ends_with(b"=");
    let mut titles = lines.iter().filter(|line| !is_filler(line.text) && !is_syntax(line.text));
    if let Some(Line { text, number, .. }) = titles.next() {
        let more = match titles.count() {
            0 => String::new(),
            count => format!(", with {count} more below it"),
        };
        reading.note(format_args!("line {number}, {}, was skipped as a title{more}", quoted(text)));
    }
}

pub const fn is_set_mark(byte: u8) -> bool {
    matches!(byte, b'*' | b'x' | b'X' | b'#' | b'1')
}

/// Whether `byte` is a visible mark for an empty cell, which a space is not.
pub const fn is_empty_mark(byte: u8) -> bool {
    matches!(byte, b'.' | b'-' | b'0')
}

pub fn has_only_marks(text: &[u8]) -> bool {
    text.iter().all(|&byte| is_set_mark(byte) || is_empty_mark(byte) || byte == b' ')
}

/// Whether `text` has two adjacent letters, other than the x and o that people draw with.
pub fn has_word(text: &[u8]) -> bool {
    let text = String::from_utf8_lossy(text);
    let is_letter = |c: char| c.is_alphabetic() || c == char::REPLACEMENT_CHARACTER;
    text.split(|c| !is_letter(c))
        .any(|word| word.chars().count() > 1 && word.chars().any(|c| !"xXoO".contains(c)))
}

/// Whether a line is a comment or a Markdown code fence, assuming that it is no row of a drawing.
pub fn is_comment(text: &[u8]) -> bool {
    match text.trim_ascii_start() {
        [b'%', ..] | [b'/', b'/', ..] | [b'`', b'`', b'`', ..] => true,
        [b'#', b',' | b';' | b'\t' | b'|', ..] => SplitLine::guess(text).others > 0,
        // A spreadsheet's `#N/A`, `#DIV/0!` or `#NAME?` is a cell.
        [b'#', rest @ ..] => {
            let name = rest.iter().take_while(|c| matches!(c, b'A'..=b'Z' | b'/' | b'0')).count();
            !(rest.starts_with(b"N/A") || name > 2 && matches!(rest.get(name), Some(b'!' | b'?')))
        }
        _ => false,
    }
}

pub fn strip_comment_marker(text: &[u8]) -> &[u8] {
    let marker = text.iter().take_while(|byte| b"#/% ".contains(byte)).count();
    if is_comment(text) { &text[marker..] } else { text }
}

/// Whether a line is an underline, such as `---` or `|--|--|`, or has only separators.
pub fn is_decoration(text: &[u8]) -> bool {
    let has_only = |bytes: &[u8]| text.iter().all(|byte| bytes.contains(byte));
    has_only(b"-=_+|: ") && text.windows(2).any(|pair| pair == b"--" || pair == b"==")
        || has_only(b",;\t\" ") && has_paired_quotes(text)
}

/// Whether a line says nothing about the form of the text.
pub fn is_filler(text: &[u8]) -> bool {
    is_decoration(text) || is_comment(text)
}
