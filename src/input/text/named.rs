//! The layout of a table of points whose columns a header or `--columns` names.

use super::fields::Separator;
use super::header::{Axes, Columns, Naming, chosen_axes, find_axes};
use super::layout::{Layout, Role, as_flag, is_numbered};
use super::line::{Line, Shape, is_aside, is_comment, uncommented};
use super::outline;
use super::value::{Value, quoted};
use super::window::sample;
use crate::grid::Kind;
use crate::input::Reading;

/// The layout, if the first line is the header or the first row; and 1 if it is the header.
pub fn layout(lines: &[Line<'_>], reading: &Reading) -> Option<(Layout, usize)> {
    match &reading.options.columns {
        Some(wanted) => chosen(lines, wanted),
        None => headed(lines, reading),
    }
}

fn headed(lines: &[Line<'_>], reading: &Reading) -> Option<(Layout, usize)> {
    let header = &lines[0];
    let (names, mut columns, naming, mut separator) = axes_in(header.text)?;
    let is_plain = naming == Naming::Exact && !is_comment(header.text);
    // A last line such as `x=0,y=1` holds data, and must not pass for a header without rows.
    let has_digit = header.text.iter().any(u8::is_ascii_digit);
    let rows = sample(&lines[1..]);
    let mut margin = usize::from(names[0].is_empty());
    if let Some(first) = rows.first() {
        if Shape::with(first, separator).fields == 1 && Shape::of(first).values > 1 {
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
    } else if !is_plain && (columns.count > 2 || has_digit) || is_comment(header.text) {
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
    Some((Layout::new(separator, margin, Role::Named(columns)), 1))
}

fn axes_in(text: &[u8]) -> Option<(Vec<&[u8]>, Columns, Naming, Separator)> {
    let text = uncommented(text);
    if !text.iter().any(|byte| b"yYwWtT".contains(byte)) {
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
    // The first two may be an index, which starts with 0 and 1 too.
    let mut others =
        (2..columns.count.min(names.len())).filter(|&column| columns.axis_at(column).is_none());
    if let Some(column) = others.find(is_flag) {
        let name = quoted(names[column]);
        reading.note(format_args!("the column {name} was not read: every row counts as a point"));
    }
}

fn chosen(lines: &[Line<'_>], wanted: &[String; 2]) -> Option<(Layout, usize)> {
    let text = lines[0].text;
    let has_names = wanted.iter().any(|name| name.parse::<usize>().is_err());
    if is_aside(text) && !has_names {
        return None;
    }
    Separator::ALL.into_iter().find_map(|separator| {
        let decimal_comma = separator.allows_decimal_comma();
        let fields: Vec<_> = separator.split(uncommented(text)).collect();
        let columns = chosen_axes(wanted, &fields)?;
        let is_number =
            |field: &[u8]| matches!(Value::parse(field, decimal_comma), Some(Value::Number(_)));
        // A row with one damaged coordinate is still a row, for the reader to refuse.
        let is_row = !has_names && columns.axes.iter().any(|&index| is_number(fields[index]));
        let is_point = |row: &[u8]| {
            let row: Vec<_> = separator.split(row).collect();
            row.len() == fields.len() && columns.axes.iter().any(|&index| is_number(row[index]))
        };
        // Without names to go by, only the row below tells a header or a row from a title.
        let fits_below = sample(&lines[1..]).first().is_none_or(|row| is_point(row));
        let is_whole = columns.axes.iter().all(|&index| is_number(fields[index]));
        let layout = Layout::new(separator, 0, Role::Named(columns));
        (has_names || is_whole || fits_below).then_some((layout, usize::from(!is_row)))
    })
}
