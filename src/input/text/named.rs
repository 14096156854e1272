//! The layout of a table of points whose columns a header or `--columns` names.

use super::fields::Separator;
use super::header::{Axes, Columns, Naming, chosen_axes, find_axes};
use super::layout::{Layout, Role, as_flag, is_numbered};
use super::line::{Line, Shape, is_aside, is_comment, uncommented};
use super::outline;
use super::value::{Value, quoted, whole};
use super::window::sample;
use crate::error::Result;
use crate::grid::Kind;
use crate::input::{ReadOptions, Reading};
use crate::message::{flag_with, message};

/// The layout, if the first line is the header or the first row; and 1 if it is the header.
pub fn layout(lines: &[Line<'_>], reading: &Reading) -> Result<Option<(Layout, usize)>> {
    if reading.options.columns.is_some() {
        return Ok(chosen(lines, &reading.options));
    }
    let Some((layout, names)) = headed(lines, reading) else { return Ok(None) };
    if let Role::Named(columns) = layout.role
        && reading.options.kind != Some(Kind::Board)
    {
        check_flags(&names, &sample(&lines[1..]), layout.separator, columns, reading)?;
    }
    Ok(Some((layout, 1)))
}

/// The layout and the columns' names, if the first line names x and y.
fn headed<'a>(lines: &[Line<'a>], reading: &Reading) -> Option<(Layout, Vec<&'a [u8]>)> {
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
    if reading.options.kind != Some(Kind::Board) && !is_plain && columns != Columns::PAIR {
        let [x, y] = columns.axes.map(|index| index + 1);
        let line = header.number;
        reading.note(format_args!(
            "going by line {line}, column {x} was read as x and column {y} as y"
        ));
    }
    Some((Layout::new(separator, margin, Role::Named(columns)), names))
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
fn check_flags(
    names: &[&[u8]],
    rows: &[&[u8]],
    separator: Separator,
    columns: Columns,
    reading: &Reading,
) -> Result<()> {
    let rows: Vec<Vec<_>> = rows.iter().map(|row| separator.split(row).collect()).collect();
    let is_flag = |&column: &usize| {
        let flag_in = |row: &Vec<&[u8]>| as_flag(row.get(column)?);
        let flags: Option<Vec<bool>> = rows.iter().map(flag_in).collect();
        flags.is_some_and(|flags| flags.contains(&true) && flags.contains(&false))
    };
    // The first two may be an index, which starts with 0 and 1 too.
    let mut others =
        (2..columns.count.min(names.len())).filter(|&column| columns.axis_at(column).is_none());
    let Some(column) = others.find(is_flag) else { return Ok(()) };
    let [x, y] = columns.axes.map(|index| index + 1);
    let (name, with_flag) =
        (quoted(names[column]), flag_with("columns", format!("{x},{y},{}", column + 1)));
    if runs_along_a_grid(&rows, columns) {
        return Err(reading.fault(message![
            format!("lists cell after cell, so its column {name} may say which are set");
            "use that with ", with_flag,
            ", or take every row with ", flag_with("columns", format!("{x},{y}"))
        ]));
    }
    reading.note(message![
        format!("the column {name} was not read: every row counts as a point");
        "to take only the rows where it is set, use ", with_flag
    ]);
    Ok(())
}

/// Whether at least half of the rows name a cell beside that of the row before.
fn runs_along_a_grid(rows: &[Vec<&[u8]>], columns: Columns) -> bool {
    let cell = |row: &[&[u8]]| {
        let [x, y] = columns.axes.map(|index| whole(row.get(index)?).ok());
        x.zip(y)
    };
    let are_neighbours = |pair: &&[Vec<&[u8]>]| match (cell(&pair[0]), cell(&pair[1])) {
        (Some(a), Some(b)) => a.0.abs_diff(b.0).saturating_add(a.1.abs_diff(b.1)) == 1,
        _ => false,
    };
    rows.len() >= 4 && 2 * rows.windows(2).filter(are_neighbours).count() >= rows.len()
}

fn chosen(lines: &[Line<'_>], options: &ReadOptions) -> Option<(Layout, usize)> {
    let text = lines[0].text;
    let mut wanted = options.columns.iter().flatten().chain(&options.value_column);
    let has_names = wanted.any(|name| name.parse::<usize>().is_err());
    if is_aside(text) && !has_names {
        return None;
    }
    Separator::ALL.into_iter().find_map(|separator| {
        let decimal_comma = separator.allows_decimal_comma();
        let fields: Vec<_> = separator.split(uncommented(text)).collect();
        let columns = chosen_axes(options, &fields)?;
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
