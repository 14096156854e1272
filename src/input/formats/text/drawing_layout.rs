//! Tells the rows of a drawing from numbers, titles and comments, and finds what its spaces mean.

use super::board_size::Size;
use super::form::{DataStart, TextForm};
use super::lines::{Line, first_lines, note_titles};
use super::lines::{has_only_marks, has_word, is_decoration, is_empty_mark, is_filler};
use super::table_fields::Separator;
use super::value::is_number;
use crate::input::Reading;

/// Whether these rows are a drawing. `0`, `1`, `.`, `-` and the space could also spell numbers.
pub fn is_drawing(rows: &[&[u8]]) -> bool {
    let Some(first) = rows.first() else { return false };
    let trimmed = first.trim_ascii();
    let is_digits = trimmed.iter().all(u8::is_ascii_digit);
    // Digits such as `0120` are a drawing with a wrong cell, not a number.
    let has_leading_zero = is_digits && matches!(trimmed, [b'0', _, ..]);
    if !has_only_marks(first) {
        return has_leading_zero;
    }
    let words = |row| Separator::SPACE.split(row).fields;
    let is_numbers = |row| words(row).iter().all(|word| is_number(word, false));
    if !is_numbers(first) {
        return true;
    }
    // A table of ones has rows of equal length, or at least single spaces between its fields.
    let count = words(first).len();
    if rows.iter().all(|row| row.iter().all(|byte| b"1 ".contains(byte))) {
        let has_single_spaces =
            |row: &&[u8]| row.trim_ascii_end().chunks(2).all(|pair| b"1 ".starts_with(pair));
        let is_rectangular = count > 1 && rows.iter().all(|row| words(row).len() == count);
        return !is_rectangular && !rows.iter().all(has_single_spaces);
    }
    let only_marks = rows.iter().all(|row| has_only_marks(row));
    if rows.iter().any(|row| has_only_marks(row) && !is_numbers(row)) {
        return count == 1 || !first.contains(&b'0') && only_marks;
    }
    // Every row could be numbers. Only a single column of them could be a drawing as well.
    let is_rectangular = rows.iter().all(|row| row.len() == first.len());
    let contains = |byte: u8| rows.iter().any(|row| row.contains(&byte));
    if is_digits {
        trimmed.len() > 1 && (only_marks || is_rectangular && trimmed.len() > 2 || has_leading_zero)
    } else {
        count == 1 && only_marks && is_rectangular && !(contains(b'.') && contains(b'0'))
    }
}

/// Finds the start of the drawing that `lines[known]` is a row of. Damaged rows above that line are
/// included, so that the reader reports them.
pub fn find_start(lines: &[Line<'_>], known: usize, reading: &Reading) -> DataStart {
    let [uses_hashes, uses_dashes] = [b'#', b'-'].map(|mark| {
        lines[known..].iter().any(|line| has_only_marks(line.text) && line.text.contains(&mark))
    });
    let is_row = |&index: &usize| {
        let text = lines[index].text;
        let marks = text.iter().filter(|byte| b"*.#-01".contains(byte)).count();
        let letters = text.iter().filter(|byte| byte.is_ascii_alphabetic()).count();
        if has_only_marks(text) {
            // A banner or an underline is next to words, and uses a mark that the rows do not.
            let mut neighbours = lines[index.saturating_sub(1)..index + 2].iter();
            let is_used = if text.contains(&b'#') { uses_hashes } else { uses_dashes };
            !(is_filler(text) && !is_used && neighbours.any(|line| has_word(line.text)))
        } else if text.len() == lines[known].text.len() && marks >= letters && !is_decoration(text)
        {
            !text.starts_with(b"# ") || !has_word(text) && uses_hashes
        } else {
            !has_word(text) && !is_filler(text)
        }
    };
    let (above, rows) = lines.split_at((0..known).find(is_row).unwrap_or(known));
    let may_be_row =
        |line: &&Line<'_>| line.text.starts_with(b"#") && !line.text.starts_with(b"# ");
    if uses_hashes && let Some(Line { number, .. }) = above.iter().find(may_be_row) {
        reading.note(format_args!("line {number} was skipped as a comment"));
    }
    note_titles(above, reading);
    // Blank lines above the first row may be rows, except that empty ones below a title are not.
    let offset = above.last().map_or(0, |title| {
        let blank_lines = (rows[0].number - title.number - 1) as usize;
        if title.end() + blank_lines == rows[0].offset { rows[0].offset } else { title.end() }
    });
    (TextForm::Drawing(None), offset)
}

#[derive(Debug, Clone, Copy)]
pub struct DrawingStyle {
    /// Whether spaces are empty cells, which an editor may have trimmed from the end of a row.
    pub spaces_are_cells: bool,
    /// Whether some line ends in a space, which shows that no editor has trimmed them.
    pub is_untrimmed: bool,
    /// The number of spaces before each row that are not cells.
    pub indent: usize,
    /// Whether a space follows each cell, as in `* . .`.
    pub is_spaced: bool,
    pub uses_hashes: bool,
}

impl DrawingStyle {
    /// Spaces are only layout if the drawing has a mark for empty cells, and they are regular.
    pub fn detect(look_ahead: &[u8], has_size_line: bool, reading: &Reading) -> Self {
        let lines = first_lines(look_ahead).into_iter().map(|line| line.text);
        let mut rows: Vec<_> = lines.filter(|text| has_only_marks(text)).collect();
        let is_size = |text: &&[u8]| matches!(Size::parse(text), Some(Size::Sides(..)));
        if has_size_line && let Some(index) = rows.iter().skip(1).position(is_size) {
            rows.truncate(index + 1);
        }
        let indent_of = |row: &&[u8]| row.len() - row.trim_ascii_start().len();
        let alternates = |row: &&[u8]| {
            let mut bytes = row.trim_ascii().iter().enumerate();
            bytes.all(|(index, &byte)| (byte == b' ') == (index % 2 == 1))
        };
        let indent = rows.first().map_or(0, indent_of);
        let is_spaced = rows.iter().any(|row| row.trim_ascii().contains(&b' '));
        let is_layout = rows.iter().any(|row| row.iter().copied().any(is_empty_mark))
            && rows.iter().all(|row| indent_of(row) == indent && (!is_spaced || alternates(row)));
        if is_layout && (is_spaced || indent > 0) {
            let spaces = if is_spaced { "between the marks" } else { "before each row" };
            reading.note(format_args!("the spaces {spaces} were not read as cells"));
        }
        Self {
            spaces_are_cells: !is_layout,
            is_untrimmed: memchr::memmem::find(look_ahead, b" \n").is_some(),
            indent: if is_layout { indent } else { 0 },
            is_spaced: is_layout && is_spaced,
            uses_hashes: rows.iter().any(|row| row.contains(&b'#')),
        }
    }
}
