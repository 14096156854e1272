//! Tells the form of a text from its first lines, and finds where the data starts.

use super::drawn::{self, is_drawn};
use super::fields::Separator;
use super::header::no_such_columns;
use super::layout::{self, Layout, Role};
use super::line::{Line, Shape, has_word, is_aside, is_drawing, is_underline};
use super::scanner::{Place, Scanner};
use super::size_line::{Size, SizeLine};
use super::value::quoted;
use super::window::{WINDOW_BYTES, WINDOW_LINES, lines_of, sample, window};
use super::{named, outline};
use crate::error::Result;
use crate::grid::Kind;
use crate::input::Reading;

pub enum Form {
    Nothing,
    Brackets,
    Drawing(Option<SizeLine>),
    Table(Layout),
}

/// A form, and the offset at which its reader takes over.
type Start = (Form, usize);

/// Moves the scanner past titles, comments and headers.
pub fn find_start(scanner: &mut Scanner<'_>, reading: &Reading) -> Result<Form> {
    let window = window(scanner)?;
    let is_control = |byte: &u8| matches!(byte, 0..=8 | 14..=25);
    if window.iter().take(1024).any(is_control) {
        return Err(reading.fault("is neither text nor an image in a format that bitsweep reads"));
    }
    let lines = lines_of(window);
    let (form, offset) = match survey(&lines, reading)? {
        Some(start) => start,
        // Only a drawing gives blanks a meaning.
        None if lines.is_empty() && window.contains(&b' ') => (Form::Drawing(None), 0),
        None if lines.len() < WINDOW_LINES && window.len() < WINDOW_BYTES => (Form::Nothing, 0),
        None => return Err(reading.fault("has no data in its first 10,000 lines or 1 MiB")),
    };
    let offset = offset.min(window.len());
    scanner.pass(offset);
    Ok(form)
}

fn survey(lines: &[Line<'_>], reading: &Reading) -> Result<Option<Start>> {
    // A table that bitsweep has marked as its own holds nothing but cells.
    if let Some(first) = lines.first().filter(|_| reading.side.pam.is_board)
        && reading.options.kind == Some(Kind::Board)
        && !first.text.starts_with(b"[")
    {
        let separator = if first.text.contains(&b',') { Separator(b',') } else { Separator::SPACE };
        return Ok(Some((Form::Table(Layout::new(separator, 0, Role::Cells)), 0)));
    }
    for (index, line) in lines.iter().enumerate() {
        let (above, onward) = lines.split_at(index);
        let is_content = !is_aside(line.text);
        if is_content && let Some(column) = outline::opening(line.text, reading) {
            note_titles(above, reading);
            return Ok(Some((Form::Brackets, line.offset + column)));
        }
        if let Some((layout, header_lines)) = named::layout(onward, reading)? {
            note_titles(above, reading);
            let rows = onward[header_lines..].iter().find(|line| !is_underline(line.text));
            let offset = rows.map_or(lines[lines.len() - 1].end(), |line| line.offset);
            return Ok(Some((Form::Table(layout), offset)));
        }
        if !is_content || reading.options.columns.is_some() {
            continue;
        }
        if let Some(start) = below_size_line(onward, reading)? {
            note_titles(above, reading);
            return Ok(Some(start));
        }
        if is_drawn(&sample(onward)) {
            return Ok(Some(drawing_start(lines, index, reading)));
        }
        if Shape::of(line.text).is_clean() {
            return table_start(lines, index, None, reading).map(Some);
        }
    }
    if reading.options.columns.is_some() && !lines.is_empty() {
        return Err(reading.fault(no_such_columns(&reading.options)));
    }
    // Rows that all start with `#` or hold only `-` were taken for asides so far.
    if let Some(index) = lines.iter().position(|line| is_drawing(line.text)) {
        return Ok(Some(drawing_start(lines, index, reading)));
    }
    without_sound_rows(lines, reading)
}

/// Picks the reader whose complaint will say the most.
fn without_sound_rows(lines: &[Line<'_>], reading: &Reading) -> Result<Option<Start>> {
    for (index, line) in lines.iter().enumerate().filter(|(_, line)| !is_aside(line.text)) {
        let shape = Shape::of(line.text);
        if shape.values > 0 && shape.values >= shape.others {
            return table_start(lines, index, None, reading).map(Some);
        }
        if line.text.iter().any(|byte| b"*.".contains(byte)) && !has_word(line.text) {
            return Ok(Some(drawing_start(lines, index, reading)));
        }
    }
    match lines.iter().find(|line| !is_aside(line.text)) {
        None => Ok(None),
        Some(line) => {
            let cause = "is not a row of a board or a point, and none follows";
            Err(Place::line(line.number)
                .fault(reading, format_args!("{} {cause}", quoted(line.text))))
        }
    }
}

/// A title could be a damaged row, so none is skipped in silence.
fn note_titles(lines: &[Line<'_>], reading: &Reading) {
    let is_syntax = |text: &[u8]| text.starts_with(b"sep=") || text.trim_ascii().ends_with(b"=");
    let mut titles = lines.iter().filter(|line| !is_aside(line.text) && !is_syntax(line.text));
    if let Some(Line { text, number, .. }) = titles.next() {
        let more = match titles.count() {
            0 => String::new(),
            count => format!(", with {count} more below it"),
        };
        reading.note(format_args!("line {number}, {}, was skipped as a title{more}", quoted(text)));
    }
}

/// The drawing or the table that follows, if the first line is its size.
fn below_size_line(lines: &[Line<'_>], reading: &Reading) -> Result<Option<Start>> {
    let (top, below) = (&lines[0], &lines[1..]);
    let is_row = |line: &Line<'_>| is_drawing(line.text) || !is_aside(line.text);
    let (Some(size_line), Some(index)) = (SizeLine::parse(top), below.iter().position(is_row))
    else {
        return Ok(None);
    };
    let (size, next) = (size_line.size, below[index].text.trim_ascii_end());
    let (shape, rows) = (Shape::of(next), sample(below));
    let is_numeric = shape.is_clean() && shape.marks == 0;
    let width = next.len() as u64;
    let is_side = size.has_side(width) || size == Size::Rows(width) && width > 1;
    if is_drawn(&rows) || is_aside(next) && (is_side || rows.is_empty() && next.len() > 1) {
        let is_as_wide = top.text.len() == next.len() && !top.text.contains(&b' ');
        let has_digits =
            rows.iter().any(|row| is_drawing(row) && row.iter().any(u8::is_ascii_digit));
        let is_a_row = is_drawing(top.text) && !is_side && (is_as_wide || has_digits);
        let is_a_point =
            is_numeric && matches!(size, Size::Sides(..)) && !is_side && next.len() < 3;
        return Ok((!is_a_row && !is_a_point).then(|| (Form::Drawing(Some(size_line)), top.end())));
    }
    let declares = match size {
        Size::Rows(rows) => rows > 1 && shape.filled > 1,
        // `3x2` is no row, but `3 2` is one unless the rows below are of another width.
        Size::Sides(..) if !Shape::of(top.text).is_clean() => size.has_side(shape.filled as u64),
        Size::Sides(..) => {
            let is_column = rows.len() > 1 && rows.iter().all(|row| Shape::of(row).filled == 1);
            size.has_side(shape.filled as u64) && (shape.filled > 2 || is_column)
        }
    };
    (declares && shape.is_clean())
        .then(|| table_start(below, index, Some(size_line), reading))
        .transpose()
}

fn drawing_start(lines: &[Line<'_>], known: usize, reading: &Reading) -> Start {
    let first = drawn::first_row(lines, known, reading);
    note_titles(&lines[..first], reading);
    // Empty lines may be rows, but below a title they only set it apart.
    let gap = |above: &Line<'_>| (lines[first].number - above.number - 1) as usize;
    let offset = match lines[..first].last() {
        None => 0,
        Some(above) if above.end() + gap(above) == lines[first].offset => lines[first].offset,
        Some(above) => above.end(),
    };
    (Form::Drawing(None), offset)
}

fn table_start(
    lines: &[Line<'_>],
    known: usize,
    size: Option<SizeLine>,
    reading: &Reading,
) -> Result<Start> {
    let found = layout::unnamed(lines, known, size, reading)?;
    note_titles(&lines[..found.top], reading);
    Ok((Form::Table(found.layout), lines[found.first_row].offset))
}
