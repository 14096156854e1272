//! A table's separator, header and columns.

use super::fields::Separator;
use super::header::{Axes, Columns, find_axes};
use super::line::{Line, Shape, has_word, is_aside};
use super::scanner::Place;
use super::size_line::SizeLine;
use super::value::{Value, whole};
use super::widths::note_bare_row;
use super::window::sample;

use crate::error::Result;
use crate::grid::Kind;
use crate::input::Reading;
use crate::input::number::Number;
use crate::message::{flag, flag_with, message};

#[derive(Debug, Clone, Copy)]
pub struct Layout {
    pub separator: Separator,
    pub decimal_comma: bool,
    /// How many columns on the left are not cells: 0 or 1.
    pub margin: usize,
    /// Only the set cells are filled in, so each empty field is a cell.
    pub is_sparse: bool,
    /// The columns of cells that a header or a frame shows, though the last ones may be blank.
    pub least_width: usize,
    pub role: Role,
    pub size: Option<SizeLine>,
}

impl Layout {
    pub fn new(separator: Separator, margin: usize, role: Role) -> Self {
        let (decimal_comma, size) = (separator.allows_decimal_comma(), None);
        Self { separator, decimal_comma, margin, is_sparse: false, least_width: 0, role, size }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// The header names x and y.
    Named(Columns),
    /// Two columns of numbers, which may be points or cells.
    Pairs,
    Cells,
}

pub fn as_flag(text: &[u8]) -> Option<bool> {
    match Value::parse(text, false)? {
        Value::Boolean(flag) => Some(flag),
        Value::Number(number) => {
            [false, true].into_iter().find(|&flag| number == Number::Whole(flag.into()))
        }
        _ => None,
    }
}

/// Whether these are 0, 1, 2… or 1, 2, 3…, and two at least.
fn counts_up<'a>(mut fields: impl Iterator<Item = &'a [u8]>) -> bool {
    let Some(Ok(first @ (0 | 1))) = fields.next().map(whole) else {
        return false;
    };
    let mut rest = fields.zip(first + 1..).peekable();
    rest.peek().is_some() && rest.all(|(field, number)| whole(field) == Ok(number))
}

pub fn is_numbered(rows: &[&[u8]], separator: Separator) -> bool {
    counts_up(rows.iter().filter_map(|row| separator.split(row).next()))
}

/// A table with no x and y in its header.
pub struct Unnamed {
    pub layout: Layout,
    /// The index of its header, or else of its first row.
    pub top: usize,
    pub first_row: usize,
}

/// `known` is a row for certain. A damaged row above it is a row too, for the reader to refuse.
pub fn unnamed(
    lines: &[Line<'_>],
    known: usize,
    size: Option<SizeLine>,
    reading: &Reading,
) -> Result<Unnamed> {
    let separator = separator_of(&sample(&lines[known..]), reading);
    let model = Shape::with(lines[known].text, separator);
    let is_row = |line: &Line<'_>| {
        let shape = Shape::with(line.text, separator);
        let has_letter =
            line.text.iter().any(|byte| byte.is_ascii_alphabetic() || !byte.is_ascii());
        let is_titled =
            separator == Separator::SPACE && has_word(line.text) && shape.values == shape.others;
        let is_numeric = shape.values > 0 && shape.values >= shape.others && !is_titled;
        let is_as_wide = shape.filled == model.filled;
        !is_aside(line.text)
            && if has_letter { is_numeric && is_as_wide } else { is_as_wide || shape.values > 0 }
    };
    let mut first_row = lines[..known].iter().position(is_row).unwrap_or(known);
    let mut top = first_row;
    let (mut has_labels, mut named_fields) = (false, 0);
    if let Some(labels) = numbered_header(&lines[first_row..], separator, reading) {
        has_labels = labels;
        first_row +=
            1 + lines[first_row + 1..].iter().take_while(|line| is_aside(line.text)).count();
    } else if let Some(above) = lines[..first_row].iter().rposition(|line| !is_aside(line.text))
        && let Some(labels) =
            worded_header(&lines[above], &sample(&lines[first_row..]), separator, reading)?
    {
        (top, has_labels) = (above, labels);
        named_fields = Shape::with(lines[above].text, separator).filled;
    }
    let rows = sample(&lines[first_row..]);
    let is_inset = |row: &&[u8]| {
        let shape = Shape::with(row, separator);
        separator.split(row).next().is_some_and(<[u8]>::is_empty)
            && shape.values + 1 == shape.filled
    };
    let is_sparse = !has_labels && is_sparse(&rows, separator);
    let is_bare = |line: &&Line<'_>| line.text.iter().all(|&byte| byte == separator.0);
    let bare_rows = lines[..first_row].iter().rev().take_while(is_bare).count();
    let starts_bare = bare_rows > 0 && lines[..first_row].iter().all(|line| is_aside(line.text));
    if is_sparse {
        reading.note("its empty fields were read as cells of 0");
        first_row -= if starts_bare { bare_rows } else { 0 };
    }
    let is_framed =
        separator.0 == b'|' && rows.iter().all(|row| matches!(row.trim_ascii(), [b'|', .., b'|']));
    let is_all_inset = !is_sparse && rows.len() > 1 && rows.iter().all(is_inset);
    let margin = usize::from(has_labels || is_framed || is_all_inset);
    let least_width =
        if is_framed { model.fields - 1 } else { named_fields }.saturating_sub(margin);
    if margin > 0 && separator.0 != b'|' {
        reading.note("the first column was skipped as row labels");
    }
    let width = rows.iter().map(|row| Shape::with(row, separator).filled).max().unwrap_or(0);
    let mut cells = separator.split(lines[first_row].text).skip(margin);
    let is_board = cells.any(|cell| Value::parse(cell, false).is_some_and(Value::is_only_a_cell));
    let is_pairs = width == margin + 2 && !is_board && !(is_sparse && model.fields > 2);
    if !is_pairs && reading.options.kind == Some(Kind::Points) {
        let cause = "points need two columns of numbers, a header that names x and y, or ";
        let cause = message![cause, flag("columns")];
        return Err(Place::line(lines[first_row].number).fault(reading, cause));
    }
    if starts_bare && !is_sparse && !is_pairs {
        note_bare_row(lines[first_row - 1].number, reading);
    }
    let role = if is_pairs { Role::Pairs } else { Role::Cells };
    // A lone line such as `0,0; 0,1` is no row of fractions.
    let decimal_comma = separator.allows_decimal_comma() && rows.len() > 1;
    let layout = Layout { separator, decimal_comma, margin, is_sparse, least_width, role, size };
    Ok(Unnamed { layout, top, first_row })
}

/// Whether these rows have gaps, and no other way to show an empty cell.
fn is_sparse(rows: &[&[u8]], separator: Separator) -> bool {
    let shapes: Vec<Shape> = rows.iter().map(|row| Shape::with(row, separator)).collect();
    let has_gap = |shape: &Shape| {
        shape.values + shape.marks < shape.filled || shape.filled != shapes[0].filled
    };
    let is_set = |cell: &[u8]| {
        as_flag(cell) == Some(true) || matches!(Value::parse(cell, false), Some(Value::Mark(true)))
    };
    separator.0 != b'|'
        && shapes.iter().any(has_gap)
        && shapes.iter().all(|shape| shape.fields == shapes[0].fields)
        && rows
            .iter()
            .flat_map(|row| separator.split(row))
            .all(|cell| cell.is_empty() || is_set(cell))
}

fn separator_of(rows: &[&[u8]], reading: &Reading) -> Separator {
    let shapes: Vec<Shape> = rows.iter().map(|row| Shape::of(row)).collect();
    let separator = shapes.iter().find(|shape| shape.fields > 1).map(|shape| shape.separator);
    // Tabs that are mixed with spaces, or doubled alike in each row, only align the columns.
    let is_mixed = || {
        shapes.iter().any(|shape| {
            shape.separator == Separator::SPACE && shape.values > 1 && shape.is_clean()
        })
    };
    let gaps = |row: &[u8]| {
        Vec::from_iter(Separator::TAB.split(row.trim_ascii_end()).map(<[u8]>::is_empty))
    };
    let is_aligned = || {
        let first = gaps(rows[0]);
        first.contains(&true) && rows.len() > 1 && rows.iter().all(|row| gaps(row) == first)
    };
    match separator {
        Some(Separator::TAB) if is_mixed() => Separator::SPACE,
        Some(Separator::TAB) if is_aligned() => {
            reading.note("tabs with nothing between them were read as alignment, not as cells");
            Separator::SPACE
        }
        _ => separator.unwrap_or(Separator::SPACE),
    }
}

/// If the first line only numbers the columns, as pandas does: whether the rows have labels.
fn numbered_header(lines: &[Line<'_>], separator: Separator, reading: &Reading) -> Option<bool> {
    let (header, rows) = (&lines[0], sample(&lines[1..]));
    let shape = Shape::with(header.text, separator);
    let names = separator.split(header.text).take(shape.filled);
    let corner = names.clone().next()?;
    let first = Shape::with(rows.first()?, separator);
    let is_label = |text: &[u8]| Value::parse(text, true).is_none() && !text.starts_with(b"#");
    let has_labels = is_numbered(&rows, separator)
        || rows.len() == 1 && separator.split(rows[0]).next() == Some(b"0")
        || rows.iter().all(|row| separator.split(row).next().is_some_and(is_label));
    let is_corner = corner.is_empty() || is_label(corner) && !corner.iter().any(u8::is_ascii_digit);
    let is_ruler = counts_up(names.clone().skip(usize::from(is_corner)));
    let is_binary =
        || rows.iter().flat_map(|row| separator.split(row)).all(|cell| as_flag(cell).is_some());
    let labels = if !is_ruler {
        return None;
    } else if is_corner {
        // Rows that were filtered or sorted keep their old numbers.
        let has_large_label = |row: &&[u8]| {
            separator.split(row).take(1).any(|label| whole(label).is_ok_and(|label| label > 1))
        };
        let starts_at_zero = names.clone().nth(1) == Some(b"0");
        (has_labels || corner.is_empty() && starts_at_zero && rows.iter().any(has_large_label))
            .then_some(true)?
    } else if first.filled == shape.filled + 1 {
        (has_labels && rows.len() > 1 && header.text.starts_with(b" ")).then_some(true)?
    } else {
        let is_wide = corner == b"0" && shape.filled > 2 && separator != Separator::SPACE;
        (is_wide && rows.len() > 1 && reading.options.sets.is_empty() && is_binary())
            .then_some(false)?
    };
    reading.note(format_args!(
        "line {} numbers the columns, so it was read as a header",
        header.number
    ));
    Some(labels)
}

/// If this line names the columns of these rows: whether the rows have labels.
fn worded_header(
    header: &Line<'_>,
    rows: &[&[u8]],
    separator: Separator,
    reading: &Reading,
) -> Result<Option<bool>> {
    let count = Shape::with(header.text, separator).filled;
    let names: Vec<_> = separator.split(header.text).take(count).collect();
    let first = Shape::with(rows[0], separator);
    let is_numbered = is_numbered(rows, separator);
    if count + 1 == first.filled && count > 1 && is_numbered && header.text.starts_with(b"\"") {
        return Ok(Some(true));
    }
    if !(first.filled..=first.fields).contains(&count) {
        return Ok(None);
    }
    if let Axes::Faulty(cause) = find_axes(&names)
        && (reading.options.kind.is_none() || reading.options.cell.is_some())
        && !(separator == Separator::SPACE && has_word(header.text) && count > 3)
    {
        let cause = message![
            cause;
            "choose with ", flag("columns"), ", or read the columns as they stand with ",
            flag_with("as", "points"), " or ", flag_with("as", "board")
        ];
        return Err(Place::line(header.number).fault(reading, cause));
    }
    let is_index = ["id", "index", "row", "unnamed: 0"]
        .iter()
        .any(|name| names[0].eq_ignore_ascii_case(name.as_bytes()));
    Ok(Some(count > 2 && (names[0].is_empty() || is_index)))
}
