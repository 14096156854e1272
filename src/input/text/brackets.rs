//! Reads JSON and its relatives, as a board or as points.

use super::canvas::Canvas;
use super::drawing::{not_a_mark, pack_marks};
use super::fields::Separator;
use super::header::{AXES, Axes, Columns, Naming, chosen_axes, find_axes, no_such_columns};
use super::outline::{self, Container, Record};
use super::point_list::PointList;
use super::records::Records;
use super::scanner::{Place, Scanner};
use super::tokens::{Token, Tokens};
use super::value::{Value, keeps_row, quoted};
use super::widths::RowWidth;
use super::{kinds, plain};
use crate::error::Result;
use crate::grid::Kind;
use crate::input::{Contents, Reading};

pub fn read(scanner: Scanner<'_>) -> Result<Contents<'static>> {
    let reading = scanner.reading;
    let mut tokens = Tokens::new(scanner);
    let container = outline::container(tokens.preview()?);
    let mut records = Records::open(tokens, container)?;
    let first = outline::first_record(records.tokens.preview()?, container);
    let contents = match first {
        Record::Row { bracket, cells } => {
            let is_tuple = container == Container::Bare && bracket == b'(';
            read_rows(&mut records, &cells, is_tuple)?
        }
        Record::Object(keys) => read_objects(&mut records, &keys)?,
        Record::String => read_strings(&mut records)?,
        Record::Other if records.next_record(false)? => {
            return Err(records.tokens.fault("the first row starts too far into the text"));
        }
        Record::Other => kinds::no_cells(reading)?,
    };
    records.close()?;
    Ok(contents)
}

fn axes_among(names: &[Vec<u8>], reading: &Reading) -> Result<Axes> {
    let names = Vec::from_iter(names.iter().map(Vec::as_slice));
    let options = &reading.options;
    if options.columns.is_none() {
        return Ok(find_axes(&names));
    }
    let columns =
        chosen_axes(options, &names).ok_or_else(|| reading.fault(no_such_columns(options)))?;
    Ok(Axes::Both(columns, Naming::Exact))
}

/// `first` is the start of the first row. Bare tuples such as `(0, 0), (0, 1)` are points.
fn read_rows(
    records: &mut Records<'_>,
    first: &[Vec<u8>],
    is_tuple: bool,
) -> Result<Contents<'static>> {
    let reading = records.reading;
    let kind = reading.options.kind;
    if let Axes::Both(columns, _) = axes_among(first, reading)? {
        if columns.axes.iter().any(|&index| Value::parse(&first[index], false).is_none())
            || reading.options.columns.is_none()
        {
            records.next_record(false)?;
            while records.next_cell()? {}
        }
        return match kind {
            Some(Kind::Board) => read_board(records, false),
            _ => read_points(records, columns)?.finish(false),
        };
    }
    let is_cell = |text: &Vec<u8>| Value::parse(text, false).is_some_and(Value::is_only_a_cell);
    let is_pair = first.len() == 2 && !first.iter().any(is_cell);
    if kind == Some(Kind::Points)
        || is_pair && (kinds::wants_points(reading) || is_tuple && kind.is_none())
    {
        return read_points(records, Columns::PAIR)?.finish(!is_tuple);
    }
    read_board(records, is_pair)
}

fn read_board(records: &mut Records<'_>, is_pairs: bool) -> Result<Contents<'static>> {
    let reading = records.reading;
    let mut canvas = Canvas::of_values(reading, is_pairs);
    while records.next_record(false)? {
        let place = records.tokens.place;
        while records.next_cell()? {
            canvas.push(&records.tokens.text, false, records.tokens.place)?;
            if records.skip_comma() {
                plain::cells(&mut records.tokens.scanner, Separator(b','), &mut canvas)?;
            }
        }
        canvas.end_even_row(RowWidth { filled: canvas.column(), cells: canvas.column(), place })?;
    }
    if !is_pairs && records.is_flat() {
        reading.note("a list with no rows in it was read as a board of one row");
    }
    let width = canvas.width();
    canvas.finish(width).map(Contents::Raster)
}

fn read_strings(records: &mut Records<'_>) -> Result<Contents<'static>> {
    let reading = records.reading;
    kinds::require(reading, Kind::Board, "a list of strings, which is always a board")?;
    let mut canvas = Canvas::of_marks(reading);
    let mut mixes_empty_marks = false;
    while records.next_record(true)? {
        let (tokens, mut has_text) = (&mut records.tokens, true);
        let place = tokens.place;
        while has_text {
            let text = &tokens.text;
            mixes_empty_marks |=
                text.contains(&b' ') && memchr::memchr3(b'.', b'-', b'0', text).is_some();
            for (chunk, marks) in text.chunks(64).enumerate() {
                let (set, _) = pack_marks(marks).map_err(|index| {
                    let column = place.column + 1 + canvas.column() + index as u64;
                    Place { column, ..place }
                        .fault(reading, not_a_mark(&text[64 * chunk + index..]))
                })?;
                canvas.push_bits(set, marks.len())?;
            }
            has_text = tokens.more_of_string()?;
        }
        canvas.end_even_row(RowWidth { filled: canvas.column(), cells: canvas.column(), place })?;
    }
    if mixes_empty_marks {
        reading.note("the spaces in its strings were read as empty cells, not as separators");
    }
    let width = canvas.width();
    canvas.finish(width).map(Contents::Raster)
}

fn read_points<'a>(records: &mut Records<'a>, columns: Columns) -> Result<PointList<'a>> {
    let reading = records.reading;
    let mut list = PointList::new(reading);
    while records.next_record(false)? {
        let (place, mut point, mut count) = (records.tokens.place, [0; 2], 0);
        let mut is_kept = true;
        while records.next_cell()? {
            if let Some(axis) = columns.axis_at(count) {
                point[axis] = records.tokens.coordinate()?;
            } else if columns.value == Some(count) {
                is_kept = is_set(&records.tokens, reading)?;
            }
            count += 1;
            records.skip_comma();
        }
        if count != columns.count {
            return Err(place.fault(reading, columns.misfit(count)));
        }
        if is_kept {
            list.push(point)?;
        }
    }
    Ok(list)
}

/// Whether the current token, which is in the value column, makes its record a point.
fn is_set(tokens: &Tokens<'_>, reading: &Reading) -> Result<bool> {
    keeps_row(&tokens.text, false, &reading.options).map_err(|cause| tokens.fault(cause))
}

/// The keys of the first object settle which two are the coordinates.
fn read_objects(records: &mut Records<'_>, keys: &[Vec<u8>]) -> Result<Contents<'static>> {
    let reading = records.reading;
    kinds::require(reading, Kind::Points, "a list of objects, which are always points")?;
    let mut value_key = None;
    let names = match axes_among(keys, reading)? {
        Axes::Both(columns, naming) => {
            value_key = columns.value.map(|index| keys[index].trim_ascii());
            let [x, y] = columns.axes.map(|index| keys[index].trim_ascii());
            if naming != Naming::Exact {
                reading.note(format_args!("{} was read as x and {} as y", quoted(x), quoted(y)));
            }
            [x, y]
        }
        _ => AXES.map(str::as_bytes),
    };
    let (mut list, mut key) = (PointList::new(reading), Vec::new());
    while records.next_record(false)? {
        let tokens = &mut records.tokens;
        let (place, mut point) = (tokens.place, [None; 2]);
        let mut is_kept = value_key.is_none();
        while tokens.next_key(&mut key)? {
            let axis = names.iter().position(|name| name.eq_ignore_ascii_case(key.trim_ascii()));
            let is_value =
                value_key.is_some_and(|name| name.eq_ignore_ascii_case(key.trim_ascii()));
            match (tokens.next()?, axis) {
                (Token::Word | Token::String, None) if is_value && tokens.is_whole() => {
                    is_kept = is_set(tokens, reading)?
                }
                (token, None) if is_value => return Err(tokens.unexpected(token, "a number")),
                (_, Some(axis)) if point[axis].is_some() => {
                    return Err(tokens.fault(format_args!("the key {} comes twice", quoted(&key))));
                }
                (Token::Word | Token::String, Some(axis)) if tokens.is_whole() => {
                    point[axis] = Some(tokens.coordinate()?);
                }
                (value @ (Token::Word | Token::String | Token::Open(_)), None) => {
                    tokens.skip_value(value)?
                }
                (token, Some(_)) => return Err(tokens.unexpected(token, "a number")),
                (token, None) => return Err(tokens.unexpected(token, "a value")),
            }
        }
        let [x, y] = [0, 1].map(|axis| {
            point[axis].ok_or_else(|| {
                place.fault(reading, format_args!("this object has no {}", quoted(names[axis])))
            })
        });
        let point = [x?, y?];
        if is_kept {
            list.push(point)?;
        }
    }
    list.finish(false)
}
