//! Detects a table of points whose header, or `--columns`, names x and y.

use super::brackets;
use super::columns::{Axes, Naming, PointColumns, find_axes, requested_columns};
use super::form::{DataStart, TextForm};
use super::lines::{Line, sample, split_sample};
use super::lines::{is_comment, is_decoration, is_filler, strip_comment_marker};
use super::table_fields::{Separator, SplitLine};
use super::table_layout::{TableKind, TableLayout, are_numbered};
use super::value::{is_number, parse_flag, parse_integer, quoted};
use crate::error::Result;
use crate::grid::Kind;
use crate::input::{ReadOptions, Reading};
use crate::message::{flag_with, message};

/// Returns the start of such a table if the first line is its header or its first row.
pub fn find_start(lines: &[Line<'_>], reading: &Reading) -> Result<Option<DataStart>> {
    let found = match reading.options.columns {
        Some(_) => requested_layout(lines, &reading.options),
        None => header_layout(lines, reading)?.map(|layout| (layout, true)),
    };
    Ok(found.map(|(layout, has_header)| {
        let row = lines[usize::from(has_header)..].iter().find(|line| !is_decoration(line.text));
        (TextForm::Table(layout), row.map_or(lines[lines.len() - 1].end(), |line| line.offset))
    }))
}

/// Returns the layout if the first line is a header that names x and y.
fn header_layout(lines: &[Line<'_>], reading: &Reading) -> Result<Option<TableLayout>> {
    let Line { text, number, .. } = lines[0];
    let Some((header, mut columns, naming)) = split_header(text) else { return Ok(None) };
    let is_exact = naming == Naming::Exact && !is_comment(text);
    let mut separator = header.separator;
    let mut rows = split_sample(&lines[1..], separator);
    // A header such as `# x y` may stand above rows with another separator.
    if let Some(first) = rows.first().filter(|first| first.fields.len() == 1)
        && let guess @ SplitLine { values: 2.., .. } = SplitLine::guess(first.text)
    {
        separator = guess.separator;
        rows = split_sample(&lines[1..], separator);
    }
    let mut margin = usize::from(header.fields[0].is_empty());
    let is_header = if let Some(first) = rows.first() {
        // R and pandas print no name above their row numbers.
        let may_have_labels = separator == Separator::SPACE || first.text.starts_with(b"\"");
        if first.filled == columns.count + 1 && may_have_labels && are_numbered(&rows) {
            columns = columns.after_labels();
            margin = 1;
        }
        // A title may mention x and y as well, but then its words do not line up with the rows.
        let is_certain = is_exact && (separator != Separator::SPACE || columns.count == 2);
        (is_certain || first.fits_header(columns.count) && first.values > 0)
            && brackets::find_start(first.text, reading).is_none()
            && split_header(first.text).is_none()
    } else {
        // A last line such as `x=0,y=1` is data, not the header of an empty table.
        is_exact || columns.count <= 2 && !text.iter().any(u8::is_ascii_digit) && !is_comment(text)
    };
    if is_header && reading.options.kind != Some(Kind::Board) {
        if !is_exact && columns != PointColumns::PAIR {
            let [x, y] = columns.axes.map(|index| index + 1);
            reading.note(format_args!(
                "going by line {number}, column {x} was read as x and column {y} as y"
            ));
        }
        check_flag_column(&header.fields, &rows, columns, reading)?;
    }
    Ok(is_header.then(|| TableLayout::new(separator, margin, TableKind::Named(columns))))
}

/// Splits a line at the separator with which it names x and y most clearly, if there is one.
fn split_header(text: &[u8]) -> Option<(SplitLine<'_>, PointColumns, Naming)> {
    let text = strip_comment_marker(text);
    // Every name for y has one of these letters, so long rows of numbers are ruled out quickly.
    if !text.iter().any(|byte| b"yYwWtT".contains(byte)) {
        return None;
    }
    let candidates = Separator::ALL.into_iter().filter_map(|separator| {
        let header = separator.split(text);
        let Axes::Both(columns, naming) = find_axes(&header.fields) else { return None };
        Some((header, columns, naming))
    });
    candidates.min_by_key(|(header, _, naming)| (header.separator == Separator::SPACE, *naming))
}

/// Warns of an unread column of 0 and 1, since it may say which rows are points. Fails if the table
/// seems to list every cell of a board.
fn check_flag_column(
    names: &[&[u8]],
    rows: &[SplitLine<'_>],
    columns: PointColumns,
    reading: &Reading,
) -> Result<()> {
    let holds_flags = |&column: &usize| {
        let flags: Option<Vec<_>> =
            rows.iter().map(|r| parse_flag(r.fields.get(column)?)).collect();
        flags.is_some_and(|flags| flags.contains(&true) && flags.contains(&false))
    };
    // One of the first two columns may hold row numbers, which also start with 0 and 1.
    let mut unread =
        (2..columns.count.min(names.len())).filter(|&column| columns.axis_at(column).is_none());
    let Some(column) = unread.find(holds_flags) else { return Ok(()) };
    let [x, y] = columns.axes.map(|index| index + 1);
    let name = quoted(names[column]);
    let with_flag = flag_with("columns", format!("{x},{y},{}", column + 1));

    let cell = |row: &SplitLine<'_>| {
        let [x, y] = columns.axes.map(|index| parse_integer(row.fields.get(index)?));
        x.zip(y)
    };
    let are_neighbours = |pair: &&[SplitLine<'_>]| match (cell(&pair[0]), cell(&pair[1])) {
        (Some(a), Some(b)) => a.0.abs_diff(b.0).saturating_add(a.1.abs_diff(b.1)) == 1,
        _ => false,
    };
    if rows.len() >= 4 && 2 * rows.windows(2).filter(are_neighbours).count() >= rows.len() {
        return Err(reading.error(message![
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

/// If the first line has the columns of `--columns`, returns the layout and whether it is a header.
fn requested_layout(lines: &[Line<'_>], options: &ReadOptions) -> Option<(TableLayout, bool)> {
    let mut requests = options.axis_columns().into_iter().flatten().chain(options.value_column());
    let by_name = requests.any(|request| request.parse::<usize>().is_err());
    if is_filler(lines[0].text) && !by_name {
        return None;
    }
    Separator::ALL.into_iter().find_map(|separator| {
        let line = separator.split(strip_comment_marker(lines[0].text));
        let columns = requested_columns(options, &line.fields)?;
        let numeric_axes = |row: &SplitLine<'_>| {
            let fields = columns.axes.iter().map(|&index| row.fields[index]);
            fields.filter(|field| is_number(field, separator.allows_decimal_comma())).count()
        };
        // Without names, only the next row tells a header or a damaged row from a title.
        let fits =
            |next: &SplitLine<'_>| next.fields.len() == columns.count && numeric_axes(next) > 0;
        let is_in_table = by_name
            || numeric_axes(&line) == 2
            || sample(&lines[1..]).first().is_none_or(|next| fits(&separator.split(next)));
        let layout = TableLayout::new(separator, 0, TableKind::Named(columns));
        is_in_table.then(|| (layout, by_name || numeric_axes(&line) == 0))
    })
}
