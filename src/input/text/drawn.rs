//! Tells the rows of a drawing from numbers, titles and comments.

use super::fields::Separator;
use super::line::{Line, has_word, is_aside, is_drawing, is_underline};
use super::value::Value;
use crate::input::Reading;

/// Whether these rows are a drawing. `0`, `1`, `.`, `-` and the space could also spell numbers.
pub fn is_drawn(rows: &[&[u8]]) -> bool {
    let Some(first) = rows.first().filter(|first| is_drawing(first)) else {
        return rows.first().is_some_and(|first| has_leading_zero(first.trim_ascii()));
    };
    let words = |row| Separator::SPACE.split(row);
    let is_numbers =
        |row| words(row).all(|word| matches!(Value::parse(word, false), Some(Value::Number(_))));
    let holds = |byte: u8| rows.iter().any(|row| row.contains(&byte));
    if !is_numbers(first) {
        return true;
    }
    // A table of ones is even, or at least has one space between its fields.
    if rows.iter().all(|row| row.iter().all(|byte| b"1 ".contains(byte))) {
        let is_spaced_once =
            |row: &&[u8]| row.trim_ascii_end().chunks(2).all(|pair| b"1 ".starts_with(pair));
        let count = words(first).count();
        let is_even = count > 1 && rows.iter().all(|row| words(row).count() == count);
        return !is_even && !rows.iter().all(is_spaced_once);
    }
    if rows.iter().any(|row| is_drawing(row) && !is_numbers(row)) {
        return words(first).count() == 1
            || !first.contains(&b'0') && rows.iter().all(|row| is_drawing(row));
    }
    // Each row is numbers. Only a single column of them could be a drawing as well.
    let word = first.trim_ascii();
    if word.contains(&b' ') {
        false
    } else if word.iter().all(u8::is_ascii_digit) {
        let is_even = rows.iter().all(|row| row.len() == first.len());
        let is_binary = rows.iter().all(|row| is_drawing(row));
        word.len() > 1 && (is_binary || is_even && word.len() > 2 || has_leading_zero(word))
    } else {
        let is_even = rows.iter().all(|row| is_drawing(row) && row.len() == first.len());
        is_even && !(holds(b'.') && holds(b'0'))
    }
}

/// Digits like `0120` are a drawing with a wrong cell, not a number.
fn has_leading_zero(text: &[u8]) -> bool {
    matches!(text, [b'0', _, ..]) && text.iter().all(u8::is_ascii_digit)
}

/// The index of the first row. `known` is a row for certain; those above may only look like rows.
pub fn first_row(lines: &[Line<'_>], known: usize, reading: &Reading) -> usize {
    let width = lines[known].text.len();
    let uses = |mark: u8| {
        lines[known..].iter().any(|line| is_drawing(line.text) && line.text.contains(&mark))
    };
    let (uses_hashes, uses_dashes) = (uses(b'#'), uses(b'-'));
    let is_row = |index: usize| {
        let text = lines[index].text;
        let count = |is: fn(&u8) -> bool| text.iter().filter(|byte| is(byte)).count();
        let is_mostly_marks =
            count(|byte| b"*.#-01".contains(byte)) >= count(u8::is_ascii_alphabetic);
        if is_drawing(text) {
            // A banner or an underline sits by a line of words, in a mark that the rows lack.
            let mut beside = lines[index.saturating_sub(1)..index + 2].iter();
            let is_used = if text.contains(&b'#') { uses_hashes } else { uses_dashes };
            !(is_aside(text) && !is_used && beside.any(|line| has_word(line.text)))
        } else if text.len() == width && is_mostly_marks && !is_underline(text) {
            !text.starts_with(b"# ") || !has_word(text) && uses_hashes
        } else {
            !has_word(text) && !is_aside(text)
        }
    };
    let first = (0..known).find(|&index| is_row(index)).unwrap_or(known);
    let doubtful = lines[..first]
        .iter()
        .find(|line| line.text.starts_with(b"#") && !line.text.starts_with(b"# "));
    if let Some(Line { number, .. }) = doubtful.filter(|_| uses_hashes) {
        reading.note(format_args!("line {number} was skipped as a comment"));
    }
    first
}
