//! A table's separator, header and columns.

use super::fields::Separator;
use super::header::{Axes, Columns, Naming, find_axes};
use super::line::{Line, Shape, has_word, is_aside, is_comment};
use super::scanner::line_fault;
use super::size_line::SizeLine;
use super::survey::sample;
use super::value::{Value, coordinate, quoted};
use super::{outline, point_list};
use crate::error::Result;
use crate::grid::Kind;
use crate::input::Reading;
use crate::input::rule::Number;

#[derive(Debug, Clone, Copy)]
pub struct Layout {
    pub separator: Separator,
    pub decimal_comma: bool,
    /// How many columns on the left are not cells: 0 or 1.
    pub margin: usize,
    pub role: Role,
    pub size: Option<SizeLine>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// The header names x and y.
    Named(Columns),
    /// Two columns of numbers, which may be points or cells.
    Pairs,
    Cells,
}

/// The layout of the points below the first line, if that is a header which names x and y.
pub fn named(lines: &[Line<'_>], reading: &Reading) -> Option<Layout> {
    let header = &lines[0];
    let (names, mut columns, naming, mut separator) = axes_in(header.text)?;
    let is_plain = naming == Naming::Exact && !is_comment(header.text);
    let rows = sample(&lines[1..]);
    let mut margin = usize::from(names[0].is_empty());
    if let Some(first) = rows.first() {
        if Shape::with(first, separator).fields == 1 {
            separator = Shape::of(first).separator;
        }
        let shape = Shape::with(first, separator);
        let is_labelled = separator == Separator::SPACE || first.starts_with(b"\"");
        if shape.filled == columns.count + 1 && is_labelled && is_numbered(&rows, separator) {
            (columns, margin) = (columns.shifted(), 1);
        }
        // A title may speak of x and y as well, but then its words do not line up with the rows.
        let lines_up = (shape.filled..=shape.fields).contains(&columns.count);
        let is_certain = is_plain && (separator != Separator::SPACE || columns.count == 2);
        let is_brackets = outline::opening(first, reading).is_some();
        if is_brackets || axes_in(first).is_some() || !(is_certain || lines_up && shape.values > 0)
        {
            return None;
        }
    } else if !is_plain && columns.count > 2 || is_comment(header.text) {
        return None;
    }
    if reading.options.kind != Some(Kind::Board) {
        if !is_plain && columns != Columns::PAIR {
            let [x, y] = columns.axes.map(|index| index + 1);
            let line = header.number;
            reading.note(format_args!(
                "going by line {line}, column {x} was read as x and column {y} as y"
            ));
        }
        note_flags(&names, &rows, separator, columns, reading);
    }
    let decimal_comma = separator.allows_decimal_comma();
    Some(Layout { separator, decimal_comma, margin, role: Role::Named(columns), size: None })
}

fn axes_in(text: &[u8]) -> Option<(Vec<&[u8]>, Columns, Naming, Separator)> {
    let marker = text.iter().take_while(|byte| b"#/% ".contains(byte)).count();
    let text = if is_comment(text) { &text[marker..] } else { text };
    if !text.iter().any(|byte| b"yYwW".contains(byte)) {
        return None;
    }
    let readings = Separator::ALL.into_iter().filter_map(|separator| {
        let names: Vec<_> = separator.split(text).collect();
        match find_axes(&names) {
            Axes::Both(columns, naming) => Some((names, columns, naming, separator)),
            _ => None,
        }
    });
    readings.min_by_key(|&(_, _, naming, separator)| (separator == Separator::SPACE, naming))
}

/// A list of all cells with a flag for the set ones would pass for points.
fn note_flags(
    names: &[&[u8]],
    rows: &[&[u8]],
    separator: Separator,
    columns: Columns,
    reading: &Reading,
) {
    let rows: Vec<Vec<_>> = rows.iter().map(|row| separator.split(row).collect()).collect();
    let is_flag = |&column: &usize| {
        let flag_in = |row: &Vec<&[u8]>| as_flag(row.get(column)?);
        let flags: Option<Vec<bool>> = rows.iter().map(flag_in).collect();
        flags.is_some_and(|flags| flags.contains(&true) && flags.contains(&false))
    };
    let mut others =
        (2..columns.count.min(names.len())).filter(|&column| columns.axis_at(column).is_none());
    if let Some(column) = others.find(is_flag) {
        let name = quoted(names[column]);
        reading.note(format_args!("the column {name} was not read: every row counts as a point"));
    }
}

fn as_flag(text: &[u8]) -> Option<bool> {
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
    let Some(Ok(first @ (0 | 1))) = fields.next().map(|field| coordinate(field, false)) else {
        return false;
    };
    let mut rest = fields.zip(first + 1..).peekable();
    rest.peek().is_some() && rest.all(|(field, number)| coordinate(field, false) == Ok(number))
}

fn is_numbered(rows: &[&[u8]], separator: Separator) -> bool {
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
        !is_aside(line.text) && (!has_letter || is_numeric && shape.filled == model.filled)
    };
    let mut first_row = lines[..known].iter().position(is_row).unwrap_or(known);
    let mut top = first_row;
    let mut has_labels = false;
    if let Some(labels) = numbered_header(&lines[first_row..], separator, reading) {
        has_labels = labels;
        first_row +=
            1 + lines[first_row + 1..].iter().take_while(|line| is_aside(line.text)).count();
    } else if let Some(above) = lines[..first_row].iter().rposition(|line| !is_aside(line.text))
        && let Some(labels) =
            worded_header(&lines[above], &sample(&lines[first_row..]), separator, reading)?
    {
        (top, has_labels) = (above, labels);
    }
    let rows = sample(&lines[first_row..]);
    let is_inset = |row: &&[u8]| {
        let shape = Shape::with(row, separator);
        separator.split(row).next().is_some_and(<[u8]>::is_empty)
            && shape.values + 1 == shape.filled
    };
    let margin = usize::from(has_labels || rows.len() > 1 && rows.iter().all(is_inset));
    if margin > 0 && separator.0 != b'|' {
        reading.note("the first column was skipped as row labels");
    }
    let width = rows.iter().map(|row| Shape::with(row, separator).filled).max().unwrap_or(0);
    let mut cells = separator.split(lines[first_row].text).skip(margin);
    let is_board = cells.any(|cell| Value::parse(cell, false).is_some_and(Value::is_only_a_cell));
    let is_pairs = width == margin + 2 && !is_board;
    if !is_pairs && reading.options.kind == Some(Kind::Points) {
        return Err(line_fault(reading, lines[first_row].number, point_list::NOT_PAIRS));
    }
    let role = if is_pairs { Role::Pairs } else { Role::Cells };
    // A lone line such as `0,0; 0,1` is no row of fractions.
    let decimal_comma = separator.allows_decimal_comma() && rows.len() > 1;
    Ok(Unnamed { layout: Layout { separator, decimal_comma, margin, role, size }, top, first_row })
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
        // Labels in any order would be taken for a column of classes.
        let starts_at_zero = names.clone().nth(1) == Some(b"0");
        (has_labels || corner.is_empty() && starts_at_zero && !is_binary()).then_some(true)?
    } else if first.filled == shape.filled + 1 {
        (has_labels && rows.len() > 1 && header.text.starts_with(b" ")).then_some(true)?
    } else {
        let is_wide = corner == b"0" && shape.filled > 2 && separator != Separator::SPACE;
        (is_wide && rows.len() > 1 && reading.options.set.is_none() && is_binary())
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
        && reading.options.kind.is_none()
        && !(separator == Separator::SPACE && has_word(header.text) && count > 3)
    {
        let advice = "to read the columns as they stand, use --as points or --as board";
        return Err(line_fault(reading, header.number, format_args!("{cause}; {advice}")));
    }
    let is_index = ["id", "index", "row", "unnamed: 0"]
        .iter()
        .any(|name| names[0].eq_ignore_ascii_case(name.as_bytes()));
    Ok(Some(count > 2 && (names[0].is_empty() || is_index)))
}
