//! The first lines of a text, by which its form is judged.

use super::fields::Separator;
use super::line::{Line, is_aside};
use super::scanner::Scanner;
use crate::error::Result;

/// How much text is surveyed.
pub const WINDOW_BYTES: usize = 1 << 20;
pub const WINDOW_LINES: usize = 10_000;

pub fn window<'a>(scanner: &'a mut Scanner<'_>) -> Result<&'a [u8]> {
    let bytes = scanner.ahead(WINDOW_BYTES)?;
    Ok(&bytes[..bytes.len().min(WINDOW_BYTES)])
}

/// The lines that are not blank. One that the window cuts is kept only if it fills most of it.
pub fn lines_of(window: &[u8]) -> Vec<Line<'_>> {
    let mut lines: Vec<Line<'_>> = Vec::new();
    let mut offset = 0;
    let mut number = 1;
    while offset < window.len() {
        let piece = first_row(&window[offset..]);
        let text = match piece.strip_suffix(b"\n") {
            Some(text) => text,
            None if piece.len() < window.len() / 2 => break,
            None => whole_fields(piece),
        };
        if !text.trim_ascii().is_empty() {
            lines.push(Line { text, number, offset });
        }
        if lines.len() == WINDOW_LINES {
            break;
        }
        offset += piece.len();
        number += memchr::memchr_iter(b'\n', piece).count() as u64;
    }
    lines
}

/// The first line, with the lines that a field in quotes runs on into.
fn first_row(text: &[u8]) -> &[u8] {
    let line = text.split_inclusive(|&byte| byte == b'\n').next().unwrap_or(text);
    if memchr::memchr_iter(b'"', line).count().is_multiple_of(2) || is_aside(line) {
        return line;
    }
    let row_by = |separator: Separator| {
        let mut length = 0;
        loop {
            let field = separator.first_field(&text[length..])?;
            length += field.length;
            if field.ends_row {
                return Some(&text[..length]).filter(|row| row.len() > line.len());
            }
        }
    };
    // Between spaces, a lone quote is more likely part of a title.
    let separators = Separator::ALL.into_iter().filter(|&separator| separator != Separator::SPACE);
    separators.filter_map(row_by).max_by_key(|row| row.len()).unwrap_or(line)
}

fn whole_fields(cut_line: &[u8]) -> &[u8] {
    let last = cut_line.iter().rev().take(64).position(|byte| b",;\t| ".contains(byte));
    &cut_line[..cut_line.len() - last.map_or(0, |back| back + 1)]
}

/// The first rows, enough to judge by.
pub fn sample<'a>(lines: &[Line<'a>]) -> Vec<&'a [u8]> {
    let mut bytes = 0;
    let rows = lines.iter().map(|line| line.text).filter(|text| !is_aside(text));
    let is_needed = |(index, text): &(usize, &[u8])| {
        bytes += text.len();
        *index < 3 || bytes < 1 << 16
    };
    rows.enumerate().take(64).take_while(is_needed).map(|(_, text)| text).collect()
}
