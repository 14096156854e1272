//! What the spaces in a drawing mean.

use super::line::{is_drawing, is_empty_mark};
use super::size_line::Size;
use super::window::lines_of;
use crate::input::Reading;

#[derive(Debug, Clone, Copy, Default)]
pub struct Style {
    /// Spaces are empty cells, so an editor may have cut them from the end of a row.
    pub has_blank_cells: bool,
    /// Some row ends in a space, so no editor has cut them.
    pub is_uncut: bool,
    /// The spaces before each row that are not cells.
    pub indent: usize,
    /// A space follows each cell, as in `* . .`.
    pub is_spaced: bool,
    pub uses_hashes: bool,
}

impl Style {
    /// Judges by the first rows. A drawing with a mark for empty cells may use spaces for layout.
    pub fn of(window: &[u8], has_size_line: bool, reading: &Reading) -> Self {
        let is_size =
            |text: &[u8]| has_size_line && matches!(Size::parse(text), Some(Size::Sides(..)));
        let lines = lines_of(window);
        let texts = lines.iter().map(|line| line.text).filter(|text| is_drawing(text));
        let rows: Vec<_> = texts
            .enumerate()
            .take_while(|(index, text)| *index == 0 || !is_size(text))
            .map(|(_, text)| text)
            .collect();
        let uses_hashes = rows.iter().any(|row| row.contains(&b'#'));
        let is_uncut = memchr::memmem::find(window, b" \n").is_some();
        let blank_cells = Self { has_blank_cells: true, is_uncut, uses_hashes, ..Self::default() };
        if !rows.iter().any(|row| row.iter().copied().any(is_empty_mark)) {
            return blank_cells;
        }
        let indent_of = |row: &[u8]| row.len() - row.trim_ascii_start().len();
        let indent = indent_of(rows[0]);
        let alternates = |row: &&[u8]| {
            row.trim_ascii()
                .iter()
                .enumerate()
                .all(|(index, &byte)| (byte == b' ') == (index % 2 == 1))
        };
        let is_spaced = rows.iter().any(|row| row.trim_ascii().contains(&b' '));
        if rows.iter().any(|row| indent_of(row) != indent)
            || is_spaced && !rows.iter().all(alternates)
        {
            return blank_cells;
        }
        if is_spaced || indent > 0 {
            let spaces = if is_spaced { "between the marks" } else { "before each row" };
            reading.note(format_args!("the spaces {spaces} were not read as cells"));
        }
        Self { has_blank_cells: false, indent, is_spaced, ..blank_cells }
    }
}
