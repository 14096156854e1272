//! Detects the form of a text from its first lines, and finds where the data starts.

use super::board_size::{Size, SizeLine};
use super::columns::no_such_columns;
use super::drawing_layout::{self, is_drawing};
use super::lines::{LOOK_AHEAD_BYTES, LOOK_AHEAD_LINES, Line, first_lines, note_titles, sample};
use super::lines::{has_only_marks, has_word, is_filler};
use super::scanner::{Location, Scanner};
use super::table_fields::{Separator, SplitLine};
use super::table_layout::{self, TableKind, TableLayout};
use super::value::quoted;
use super::{brackets, table_header};
use crate::error::Result;
use crate::grid::Kind;
use crate::input::Reading;

pub enum TextForm {
    Empty,
    Brackets,
    Drawing(Option<SizeLine>),
    Table(TableLayout),
}

/// A form, and the offset at which its reader starts.
pub type DataStart = (TextForm, usize);

/// Returns the form, and moves the scanner past titles, comments and headers.
pub fn detect(scanner: &mut Scanner<'_>) -> Result<TextForm> {
    let reading = scanner.reading;
    let text = scanner.peek_at_most(LOOK_AHEAD_BYTES)?;
    if text.iter().take(1024).any(|byte| matches!(byte, 0..=8 | 14..=25)) {
        return Err(reading.error(
            "is neither text nor an image in a format that bitsweep reads; \
             if it is UTF-16, save it with a byte-order mark or as UTF-8",
        ));
    }
    let lines = first_lines(text);
    let (form, offset) = match find_data(&lines, reading)? {
        Some(start) => start,
        // Spaces alone mean something only in a drawing.
        None if lines.is_empty() && text.contains(&b' ') => (TextForm::Drawing(None), 0),
        None if lines.len() < LOOK_AHEAD_LINES && text.len() < LOOK_AHEAD_BYTES => {
            (TextForm::Empty, 0)
        }
        None => return Err(reading.error("has no data in its first 10,000 lines or 1 MiB")),
    };
    let offset = offset.min(text.len());
    scanner.skip(offset);
    Ok(form)
}

fn find_data(lines: &[Line<'_>], reading: &Reading) -> Result<Option<DataStart>> {
    // A table that bitsweep wrote, according to its side file, holds nothing but cells.
    if let Some(first) = lines.first().filter(|_| reading.side.pam.is_board)
        && reading.options.kind == Some(Kind::Board)
        && !first.text.starts_with(b"[")
    {
        let separator =
            if first.text.contains(&b',') { Separator::COMMA } else { Separator::SPACE };
        return Ok(Some((TextForm::Table(TableLayout::new(separator, 0, TableKind::Cells)), 0)));
    }
    for (index, line) in lines.iter().enumerate() {
        let (above, rest) = lines.split_at(index);
        if let Some(start) = explicit_start(rest, reading)? {
            note_titles(above, reading);
            return Ok(Some(start));
        }
        if is_filler(line.text) || reading.options.columns.is_some() {
            continue;
        }
        if is_drawing(&sample(rest)) {
            return Ok(Some(drawing_layout::find_start(lines, index, reading)));
        }
        if SplitLine::guess(line.text).has_only_cells() {
            return table_layout::find_start(lines, index, None, reading).map(Some);
        }
    }
    if reading.options.columns.is_some() && !lines.is_empty() {
        return Err(reading.error(no_such_columns(&reading.options)));
    }
    // The loop skips a drawing as filler if all of its rows start with `#` or hold only `-`.
    if let Some(index) = lines.iter().position(|line| has_only_marks(line.text)) {
        return Ok(Some(drawing_layout::find_start(lines, index, reading)));
    }
    // No row is valid, so pick the reader that will give the most useful error.
    for (index, line) in lines.iter().enumerate().filter(|(_, line)| !is_filler(line.text)) {
        let row = SplitLine::guess(line.text);
        if row.values > 0 && row.values >= row.others {
            return table_layout::find_start(lines, index, None, reading).map(Some);
        }
        if line.text.iter().any(|byte| b"*.".contains(byte)) && !has_word(line.text) {
            return Ok(Some(drawing_layout::find_start(lines, index, reading)));
        }
    }
    let Some(line) = lines.iter().find(|line| !is_filler(line.text)) else { return Ok(None) };
    let cause = "is not a row of a board or a point, and none follows";
    Err(Location::line(line.number).error(reading, format_args!("{} {cause}", quoted(line.text))))
}

/// Returns the start of the data if the first line opens brackets, names x and y or gives a size.
fn explicit_start(lines: &[Line<'_>], reading: &Reading) -> Result<Option<DataStart>> {
    let first = &lines[0];
    let is_filler = is_filler(first.text);
    if !is_filler && let Some(column) = brackets::find_start(first.text, reading) {
        return Ok(Some((TextForm::Brackets, first.offset + column)));
    }
    match table_header::find_start(lines, reading)? {
        None if !is_filler && reading.options.columns.is_none() => after_size_line(lines, reading),
        start => Ok(start),
    }
}

/// Returns the start of a drawing or a table if the first line is its size.
fn after_size_line(lines: &[Line<'_>], reading: &Reading) -> Result<Option<DataStart>> {
    let top = &lines[0];
    let below = &lines[1..];
    let Some(size) = Size::parse(top.text) else { return Ok(None) };
    let is_row = |line: &Line<'_>| has_only_marks(line.text) || !is_filler(line.text);
    let Some(index) = below.iter().position(is_row) else { return Ok(None) };
    let size_line = Some(SizeLine { size, line: top.number });
    let next = SplitLine::guess(below[index].text.trim_ascii_end());
    let rows = sample(below);
    let width = next.text.len() as u64;
    let fits_width = size.has_side(width) || size == Size::Rows(width) && width > 1;
    if is_drawing(&rows) || is_filler(next.text) && (fits_width || rows.is_empty() && width > 1) {
        // The top line could instead be a row such as `10`, or a point such as `3 4`.
        let is_as_wide = top.text.len() == next.text.len() && !top.text.contains(&b' ');
        let has_digits = |row: &&[u8]| has_only_marks(row) && row.iter().any(u8::is_ascii_digit);
        let may_be_row = has_only_marks(top.text) && (is_as_wide || rows.iter().any(has_digits));
        let is_numeric = next.has_only_cells() && next.marks == 0;
        let may_be_point = is_numeric && matches!(size, Size::Sides(..)) && width < 3;
        let is_size = fits_width || !may_be_row && !may_be_point;
        return Ok(is_size.then_some((TextForm::Drawing(size_line), top.end())));
    }
    let is_size = match size {
        Size::Rows(rows) => rows > 1 && next.filled > 1,
        // `3x2` is never a row, but `3 2` is one if the rows below have two columns as well.
        Size::Sides(..) => {
            let may_be_row = SplitLine::guess(top.text).has_only_cells();
            let is_column = rows.len() > 1 && rows.iter().all(|r| SplitLine::guess(r).filled == 1);
            size.has_side(next.filled as u64) && (!may_be_row || next.filled > 2 || is_column)
        }
    };
    let table = || table_layout::find_start(below, index, size_line, reading);
    (is_size && next.has_only_cells()).then(table).transpose()
}
