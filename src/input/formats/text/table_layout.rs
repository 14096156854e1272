//! Detects the separator, header and row labels of a table that does not name x and y.

use super::board_size::SizeLine;
use super::columns::{Axes, PointColumns, find_axes, position_of};
use super::form::{DataStart, TextForm};
use super::lines::{Line, has_word, is_filler, note_titles, sample, split_sample};
use super::scanner::Location;
use super::table_fields::{Separator, SplitLine};
use super::value::{CellValue, is_boolean_or_mark, parse_flag, parse_integer};
use crate::error::Result;
use crate::grid::Kind;
use crate::input::Reading;
use crate::message::{flag, flag_with, message};

#[derive(Debug, Clone, Copy)]
pub struct TableLayout {
    pub separator: Separator,
    pub decimal_comma: bool,
    /// The number of columns on the left that are not cells: 0 or 1.
    pub margin: usize,
    /// Whether only the set cells are filled in, so that each empty field is a 0.
    pub is_sparse: bool,
    /// The width that a header or a frame implies, even if the last columns are blank.
    pub min_width: usize,
    pub kind: TableKind,
    pub size: Option<SizeLine>,
}

impl TableLayout {
    pub fn new(separator: Separator, margin: usize, kind: TableKind) -> Self {
        let decimal_comma = separator.allows_decimal_comma();
        Self { separator, decimal_comma, margin, is_sparse: false, min_width: 0, kind, size: None }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TableKind {
    /// The header or `--columns` names x and y.
    Named(PointColumns),
    /// Two columns of numbers, which may be points or cells.
    Pairs,
    Cells,
}

/// Finds the start of the table that `lines[known]` is a row of. Damaged rows above that line are
/// included, so that the reader reports them.
pub fn find_start(
    lines: &[Line<'_>],
    known: usize,
    size: Option<SizeLine>,
    reading: &Reading,
) -> Result<DataStart> {
    let separator = guess_separator(&sample(&lines[known..]), reading);
    let known_row = separator.split(lines[known].text);
    let is_row = |line: &Line<'_>| resembles_row(line.text, &known_row);
    let mut first = lines[..known].iter().position(is_row).unwrap_or(known);
    let mut titles = &lines[..first];
    let mut has_labels = false;
    let mut header_width = 0;
    if let Some(labels) = numbered_header(&lines[first..], separator, reading) {
        has_labels = labels;
        first += 1 + lines[first + 1..].iter().take_while(|line| is_filler(line.text)).count();
    } else if let Some(above) = titles.iter().rposition(|line| !is_filler(line.text))
        && let Some(labels) = worded_header(&lines[above..], separator, reading)?
    {
        titles = &lines[..above];
        has_labels = labels;
        header_width = separator.split(lines[above].text).filled;
    }

    let rows = split_sample(&lines[first..], separator);
    let is_sparse = !has_labels && separator != Separator::BAR && is_sparse(&rows);
    let is_bare = |line: &&Line<'_>| line.text.iter().all(|&byte| byte == separator.0);
    let bare_rows = lines[..first].iter().rev().take_while(is_bare).count();
    let starts_bare = bare_rows > 0 && lines[..first].iter().all(|line| is_filler(line.text));
    if is_sparse {
        reading.note("its empty fields were read as cells of 0");
        first -= if starts_bare { bare_rows } else { 0 };
    }
    let has_bars = |row: &SplitLine<'_>| matches!(row.text.trim_ascii(), [b'|', .., b'|']);
    let is_framed = separator == Separator::BAR && rows.iter().all(has_bars);
    let starts_empty =
        |row: &SplitLine<'_>| row.fields[0].is_empty() && row.values + 1 == row.filled;
    let has_empty_margin = !is_sparse && rows.len() > 1 && rows.iter().all(starts_empty);
    let margin = usize::from(has_labels || is_framed || has_empty_margin);
    if margin > 0 && separator != Separator::BAR {
        reading.note("the first column was skipped as row labels");
    }

    let is_pairs = rows.iter().map(|row| row.filled).max() == Some(margin + 2)
        && !rows[0].fields[margin..].iter().any(|cell| is_boolean_or_mark(cell))
        && !(is_sparse && known_row.fields.len() > 2);
    if !is_pairs && reading.options.kind == Some(Kind::Points) {
        let cause = "points need two columns of numbers, a header that names x and y, or ";
        let cause = message![cause, flag("columns")];
        return Err(Location::line(lines[first].number).error(reading, cause));
    }
    if starts_bare && !is_sparse && !is_pairs {
        note_bare_row(lines[first - 1].number, reading);
    }
    note_titles(titles, reading);
    let kind = if is_pairs { TableKind::Pairs } else { TableKind::Cells };
    let min_width =
        if is_framed { known_row.fields.len() - 1 } else { header_width }.saturating_sub(margin);
    // A single line such as `0,0; 0,1` is not a row of decimals.
    let decimal_comma = separator.allows_decimal_comma() && rows.len() > 1;
    let layout = TableLayout { separator, decimal_comma, margin, is_sparse, min_width, kind, size };
    Ok((TextForm::Table(layout), lines[first].offset))
}

/// Spreadsheets save lines of bare separators around a table, but one could be a row of the board.
pub fn note_bare_row(line: u64, reading: &Reading) {
    reading.note(format_args!(
        "line {line} has only separators and was skipped; if it is a row of empty cells, write 0 in them"
    ));
}

fn guess_separator(rows: &[&[u8]], reading: &Reading) -> Separator {
    let guesses: Vec<_> = rows.iter().map(|row| SplitLine::guess(row)).collect();
    let first = guesses.iter().find(|row| row.fields.len() > 1);
    let separator = first.map_or(Separator::SPACE, |row| row.separator);
    if separator != Separator::TAB {
        return separator;
    }
    // Tabs only align the columns if other rows use spaces, or if every row doubles the same tabs.
    let uses_spaces = |row: &SplitLine<'_>| row.separator == Separator::SPACE && row.values > 1;
    if guesses.iter().any(|row| uses_spaces(row) && row.has_only_cells()) {
        return Separator::SPACE;
    }
    let gaps = |row: &[u8]| -> Vec<bool> {
        separator.split(row.trim_ascii_end()).fields.into_iter().map(<[u8]>::is_empty).collect()
    };
    let first = gaps(rows[0]);
    if first.contains(&true) && rows.len() > 1 && rows.iter().all(|row| gaps(row) == first) {
        reading.note("tabs with nothing between them were read as alignment, not as cells");
        return Separator::SPACE;
    }
    separator
}

/// Whether a line is more likely a damaged row than a title.
fn resembles_row(text: &[u8], known_row: &SplitLine<'_>) -> bool {
    let row = known_row.separator.split(text);
    let has_letter = text.iter().any(|byte| byte.is_ascii_alphabetic() || !byte.is_ascii());
    let is_title = row.separator == Separator::SPACE && has_word(text) && row.values == row.others;
    let is_numeric = row.values > 0 && row.values >= row.others && !is_title;
    let is_as_wide = row.filled == known_row.filled;
    !is_filler(text)
        && if has_letter { is_numeric && is_as_wide } else { is_as_wide || row.values > 0 }
}

/// Whether the rows have empty fields, and every other field is a set cell.
fn is_sparse(rows: &[SplitLine<'_>]) -> bool {
    let has_gap =
        |row: &SplitLine<'_>| row.values + row.marks < row.filled || row.filled != rows[0].filled;
    let is_set = |cell: &[u8]| {
        parse_flag(cell) == Some(true)
            || matches!(CellValue::parse(cell, false), Some(CellValue::Mark(true)))
    };
    rows.iter().any(has_gap)
        && rows.iter().all(|row| row.fields.len() == rows[0].fields.len())
        && rows.iter().flat_map(|row| &row.fields).all(|cell| cell.is_empty() || is_set(cell))
}

/// Whether there are two or more fields, and they are 0, 1, 2… or 1, 2, 3….
fn counts_up(fields: &[&[u8]]) -> bool {
    let counts_from = |first| fields.iter().zip(first..).all(|(f, n)| parse_integer(f) == Some(n));
    fields.len() > 1 && (counts_from(0) || counts_from(1))
}

/// Whether the first field of each row is the row's number.
pub fn are_numbered(rows: &[SplitLine<'_>]) -> bool {
    counts_up(&Vec::from_iter(rows.iter().map(|row| row.fields[0])))
}

/// Whether the first name of a header marks its column as row labels.
fn names_labels(name: &[u8]) -> bool {
    position_of(name, &[b"", b"id", b"index", b"row", b"unnamed: 0"]).is_some()
}

/// If the first line numbers the columns, as pandas does, returns whether the rows have labels.
fn numbered_header(lines: &[Line<'_>], separator: Separator, reading: &Reading) -> Option<bool> {
    let header = separator.split(lines[0].text);
    let names = &header.fields[..header.filled];
    let has_corner = names_labels(names.first()?);
    let numbers = &names[usize::from(has_corner)..];
    if !counts_up(numbers) {
        return None;
    }
    let rows = split_sample(&lines[1..], separator);
    let labels = Vec::from_iter(rows.iter().map(|row| row.fields[0]));
    let is_wider = rows.first()?.filled == names.len() + 1;
    let is_word = |text: &&[u8]| CellValue::parse(text, true).is_none() && !text.starts_with(b"#");
    let has_labels = counts_up(&labels) || labels == [b"0"] || labels.iter().all(is_word);
    let is_header = if has_corner {
        // Rows that were filtered or sorted keep their old numbers.
        let has_old_numbers = labels.iter().any(|label| parse_integer(label) > Some(1));
        has_labels || names[0].is_empty() && numbers[0] == b"0" && has_old_numbers
    } else if is_wider {
        // A printed data frame has only spaces above its labels.
        has_labels && rows.len() > 1 && header.text.starts_with(b" ")
    } else {
        let is_wide = numbers[0] == b"0" && numbers.len() > 2 && separator != Separator::SPACE;
        let is_binary = rows.iter().flat_map(|row| &row.fields).all(|f| parse_flag(f).is_some());
        is_wide && is_binary && rows.len() > 1 && reading.options.sets.is_empty()
    };
    is_header.then(|| {
        let line = lines[0].number;
        reading.note(format_args!("line {line} numbers the columns, so it was read as a header"));
        has_corner || is_wider
    })
}

/// If the first line names the columns, returns whether the rows have labels.
fn worded_header(
    lines: &[Line<'_>],
    separator: Separator,
    reading: &Reading,
) -> Result<Option<bool>> {
    let header = separator.split(lines[0].text);
    let count = header.filled;
    let rows = split_sample(&lines[1..], separator);
    // R quotes the names, and writes none above its row numbers.
    let is_from_r = header.text.starts_with(b"\"") && are_numbered(&rows);
    if is_from_r && count > 1 && count + 1 == rows[0].filled {
        return Ok(Some(true));
    }
    if !rows[0].fits_header(count) {
        return Ok(None);
    }
    let is_sentence = separator == Separator::SPACE && has_word(header.text) && count > 3;
    let needs_axes = reading.options.kind.is_none() || reading.options.cell.is_some();
    if needs_axes
        && !is_sentence
        && let Axes::Invalid(cause) = find_axes(&header.fields[..count])
    {
        let cause = message![
            cause;
            "choose with ", flag("columns"), ", or read the columns as they stand with ",
            flag_with("as", "points"), " or ", flag_with("as", "board")
        ];
        return Err(Location::line(lines[0].number).error(reading, cause));
    }
    Ok(Some(count > 2 && names_labels(header.fields[0])))
}
