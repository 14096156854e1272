//! Reads JSON and the list literals of programming languages, as a board or as points.

use super::board_builder::BoardBuilder;
use super::bracket_records::{Enclosure, Records};
use super::bracket_tokens::{Token, Tokens, is_word_byte};
use super::columns::{Axes, Naming, PointColumns, find_axes};
use super::columns::{no_such_columns, position_of, requested_columns};
use super::drawing::{not_a_mark, pack_marks};
use super::lines::has_only_marks;
use super::point_collector::PointCollector;
use super::scanner::{Location, Scanner};
use super::table_fields::Separator;
use super::value::{CellValue, is_boolean_or_mark, keeps_row, parse_coordinate, quoted};
use super::{empty_contents, fast_paths, prefers_points, require_kind};
use crate::error::Result;
use crate::grid::Kind;
use crate::input::{Contents, Reading};

/// Returns the offset at which data starts in a line such as `[[1, 0],` or `const board = [`.
pub fn find_start(line: &[u8], reading: &Reading) -> Option<usize> {
    let line = &line[..line.len().min(1 << 12)];
    let trimmed = line.trim_ascii();
    match trimmed.strip_suffix(b",").unwrap_or(trimmed) {
        // A row of a drawing in JSON Lines, unless it is a quoted decimal.
        [b'"', row @ .., b'"'] if row.len() > 1 && has_only_marks(row) => {
            (CellValue::parse(row, false).is_none() || !row.contains(&b'.')).then_some(0)
        }
        _ if matches!(trimmed, [b'[' | b'(' | b'{', ..]) => {
            let is_list = line.contains(&b',') && line.iter().any(u8::is_ascii_digit);
            (is_list || opens_data(line, reading)).then_some(0)
        }
        _ => {
            let count = |text: &[u8], set: &[u8]| text.iter().filter(|c| set.contains(c)).count();
            let is_outside = |&at: &usize| count(&line[..at], b"[({") == count(&line[..at], b"])}");
            let after_equals = memchr::memchr(b'=', line).filter(is_outside).map(|at| at + 1);
            after_equals.into_iter().chain([0]).find(|&at| opens_data(&line[at..], reading))
        }
    }
}

/// Whether `text` opens brackets around data, rather than around prose as in `(draft)` or `x(px)`.
/// A name such as `np.array` may precede them.
fn opens_data(text: &[u8], reading: &Reading) -> bool {
    let text = text.trim_ascii_start();
    let has_name = text.first().is_some_and(u8::is_ascii_alphabetic);
    let name = text.iter().take_while(|&&byte| has_name && is_word_byte(byte)).count();
    let [b'[' | b'(' | b'{', inner @ ..] = &text[name..] else { return false };
    let mut tokens = Tokens::new(Scanner::new(inner, reading));
    // `int[]` is a type, not an empty list.
    let Ok(Token::Word) = tokens.next() else { return !(has_name && inner.starts_with(b"]")) };
    CellValue::parse(&tokens.text, false).is_some_and(|value| !matches!(value, CellValue::Mark(_)))
        || matches!(tokens.next(), Ok(Token::Colon))
}

pub fn read(scanner: Scanner<'_>) -> Result<Contents<'static>> {
    let mut records = Records::open(Tokens::new(scanner))?;
    let first = records.tokens.next()?;
    records.tokens.put_back(first);
    let contents = match first {
        Token::Open(bracket) => read_bracketed(&mut records, bracket)?,
        Token::String => read_strings(&mut records)?,
        // Anything but the end of the list is an error.
        _ => records.next_record(false).and_then(|_| empty_contents(records.reading))?,
    };
    records.close()?;
    Ok(contents)
}

/// Reads rows, tuples or objects. The first record, which `bracket` opens, decides which.
fn read_bracketed(records: &mut Records<'_>, bracket: u8) -> Result<Contents<'static>> {
    let reading = records.reading;
    let options = &reading.options;
    let (first, is_object) = preview_record(records.tokens.preview()?);
    let first = Vec::from_iter(first.iter().map(|text| text.trim_ascii()));
    if is_object {
        require_kind(reading, Kind::Points, "a list of objects, which are always points")?;
    }
    let requested = requested_columns(options, &first);
    if requested.is_none() && options.columns.is_some() {
        return Err(reading.error(no_such_columns(options)));
    }
    let is_tuple = records.enclosure == Enclosure::Nothing && bracket == b'(';
    let is_pair = first.len() == 2 && !first.iter().any(|cell| is_boolean_or_mark(cell));
    if is_object {
        let axes = requested.map(|columns| Axes::Both(columns, Naming::Exact));
        read_objects(records, &first, axes.unwrap_or_else(|| find_axes(&first)))
    } else if options.kind == Some(Kind::Points)
        || is_pair && (prefers_points(reading) || is_tuple && options.kind.is_none())
    {
        let columns = requested.unwrap_or(PointColumns::PAIR);
        read_points(records, columns)?.finish(!is_tuple && requested.is_none())
    } else {
        read_board(records, is_pair)
    }
}

/// Returns the first cells of a row and false, or the keys of an object and true.
fn preview_record(mut preview: Tokens<'_>) -> (Vec<Vec<u8>>, bool) {
    let mut texts = Vec::new();
    while texts.len() < 256 {
        match preview.next().unwrap_or(Token::End) {
            Token::Word | Token::String => texts.push(preview.text.clone()),
            Token::Colon if texts.len() == 1 => {
                let mut key = Vec::new();
                while preview.skip_value().is_ok() && preview.next_key(&mut key).unwrap_or(false) {
                    texts.push(key.clone());
                }
                return (texts, true);
            }
            Token::Comma => {}
            _ => break,
        }
    }
    (texts, false)
}

fn read_board(records: &mut Records<'_>, is_pairs: bool) -> Result<Contents<'static>> {
    let mut board = BoardBuilder::for_values(records.reading, is_pairs);
    while records.next_record(false)? {
        let location = records.tokens.location;
        while records.next_cell()? {
            board.push(&records.tokens.text, false, records.tokens.location)?;
            if records.skip_comma() {
                fast_paths::read_cells(&mut records.tokens.scanner, Separator::COMMA, &mut board)?;
            }
        }
        board.end_full_row(location)?;
    }
    if !is_pairs && records.enclosure == Enclosure::Nothing && records.count == 1 {
        records.reading.note("a list with no rows in it was read as a board of one row");
    }
    let width = board.width();
    board.finish(width)
}

fn read_strings(records: &mut Records<'_>) -> Result<Contents<'static>> {
    let reading = records.reading;
    require_kind(reading, Kind::Board, "a list of strings, which is always a board")?;
    let mut board = BoardBuilder::for_marks(reading);
    let mut mixes_empty_marks = false;
    while records.next_record(true)? {
        let Location { line, column } = records.tokens.location;
        loop {
            let text = &records.tokens.text;
            mixes_empty_marks |=
                text.contains(&b' ') && memchr::memchr3(b'.', b'-', b'0', text).is_some();
            for (chunk, marks) in text.chunks(64).enumerate() {
                let (set, _) = pack_marks(marks).map_err(|index| {
                    let column = column + 1 + board.column() + index as u64;
                    Location { line, column }
                        .error(reading, not_a_mark(&text[64 * chunk + index..]))
                })?;
                board.push_bits(set, marks.len())?;
            }
            if !records.tokens.continue_string()? {
                break;
            }
        }
        board.end_full_row(Location { line, column })?;
    }
    if mixes_empty_marks {
        reading.note("the spaces in its strings were read as empty cells, not as separators");
    }
    let width = board.width();
    board.finish(width)
}

fn read_points<'a>(records: &mut Records<'a>, columns: PointColumns) -> Result<PointCollector<'a>> {
    let mut points = PointCollector::new(records.reading);
    while records.next_record(false)? {
        let location = records.tokens.location;
        let mut point = [0; 2];
        let mut count = 0;
        let mut is_kept = true;
        while records.next_cell()? {
            if let Some(axis) = columns.axis_at(count) {
                point[axis] = coordinate(&records.tokens)?;
            } else if columns.value == Some(count) {
                is_kept = is_set(&records.tokens)?;
            }
            count += 1;
            records.skip_comma();
        }
        if count != columns.count {
            return Err(location.error(records.reading, columns.wrong_count(count)));
        } else if is_kept {
            points.push(point)?;
        }
    }
    Ok(points)
}

/// `axes` says which of the first object's `keys` are the coordinates.
fn read_objects(
    records: &mut Records<'_>,
    keys: &[&[u8]],
    axes: Axes,
) -> Result<Contents<'static>> {
    let reading = records.reading;
    // The keys of x, of y, and of the value if there is one.
    let mut names: Vec<&[u8]> = vec![b"x", b"y"];
    if let Axes::Both(columns, naming) = axes {
        names = columns.axes.iter().chain(&columns.value).map(|&index| keys[index]).collect();
        if naming != Naming::Exact {
            let (x, y) = (quoted(names[0]), quoted(names[1]));
            reading.note(format_args!("{x} was read as x and {y} as y"));
        }
    }
    let mut points = PointCollector::new(reading);
    let mut key = Vec::new();
    while records.next_record(false)? {
        let tokens = &mut records.tokens;
        let location = tokens.location;
        let mut point = [None; 2];
        let mut is_kept = names.len() == 2;
        while tokens.next_key(&mut key)? {
            let Some(index) = position_of(key.trim_ascii(), &names) else {
                tokens.skip_value()?;
                continue;
            };
            let token = tokens.next()?;
            if !tokens.is_scalar(token) {
                return Err(tokens.unexpected(token, "a number"));
            } else if index == 2 {
                is_kept = is_set(tokens)?;
            } else if point[index].replace(coordinate(tokens)?).is_some() {
                return Err(tokens.error(format_args!("the key {} comes twice", quoted(&key))));
            }
        }
        let [Some(x), Some(y)] = point else {
            let missing = quoted(names[usize::from(point[0].is_some())]);
            return Err(location.error(reading, format_args!("this object has no {missing}")));
        };
        if is_kept {
            points.push([x, y])?;
        }
    }
    points.finish(false)
}

/// Parses the last token as a coordinate.
fn coordinate(tokens: &Tokens<'_>) -> Result<i64> {
    let cell = tokens.scanner.reading.options.cell;
    parse_coordinate(&tokens.text, false, cell).map_err(|cause| tokens.error(cause))
}

/// Whether the last token, which is in the value column, makes its record a point.
fn is_set(tokens: &Tokens<'_>) -> Result<bool> {
    let options = &tokens.scanner.reading.options;
    keeps_row(&tokens.text, false, options).map_err(|cause| tokens.error(cause))
}
