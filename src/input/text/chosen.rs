//! The layout of a table whose columns `--columns` names.

use super::fields::Separator;
use super::header::chosen_axes;
use super::layout::{Layout, Role};
use super::line::{Line, is_aside, uncommented};
use super::value::Value;
use super::window::sample;

/// The layout, if the first line is the header or the first row; and 1 if it is the header.
pub fn layout(lines: &[Line<'_>], wanted: &[String; 2]) -> Option<(Layout, usize)> {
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
        let layout = Layout {
            separator,
            decimal_comma,
            margin: 0,
            is_sparse: false,
            least_width: 0,
            role: Role::Named(columns),
            size: None,
        };
        (has_names || is_whole || fits_below).then_some((layout, usize::from(!is_row)))
    })
}
