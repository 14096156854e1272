//! Tells the form of a text from its first lines, and finds where the data starts.

use super::fields::Separator;
use super::layout::{self, Layout};
use super::line::{Line, Shape, has_word, is_aside, is_comment, is_drawing};
use super::outline;
use super::scanner::{Scanner, line_fault};
use super::size_line::{Size, SizeLine};
use super::value::{Value, quoted};
use crate::error::Result;
use crate::input::Reading;

/// How much text is surveyed.
pub const WINDOW_BYTES: usize = 1 << 20;
const WINDOW_LINES: usize = 10_000;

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
    let window = scanner.ahead(WINDOW_BYTES)?;
    let window = &window[..window.len().min(WINDOW_BYTES)];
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

/// The lines that are not blank. One that the window cuts is kept only if it fills most of it.
pub fn lines_of(window: &[u8]) -> Vec<Line<'_>> {
    let mut lines: Vec<Line<'_>> = Vec::new();
    let mut offset = 0;
    for (piece, number) in window.split_inclusive(|&byte| byte == b'\n').zip(1..) {
        let text = match piece.strip_suffix(b"\n") {
            Some(text) => text,
            None if piece.len() < window.len() / 2 => break,
            None => whole_fields(piece),
        };
        if !text.trim_ascii().is_empty() {
            lines.push(Line { text, number, offset });
        }
        if lines.len() == WINDOW_LINES {
            break;
        }
        offset += piece.len();
    }
    lines
}

fn whole_fields(cut_line: &[u8]) -> &[u8] {
    let last = cut_line.iter().rev().take(64).position(|byte| b",;\t| ".contains(byte));
    &cut_line[..cut_line.len() - last.map_or(0, |back| back + 1)]
}

/// The first rows, enough to judge by.
pub fn sample<'a>(lines: &[Line<'a>]) -> Vec<&'a [u8]> {
    let mut bytes = 0;
    let rows = lines.iter().map(|line| line.text).filter(|text| !is_aside(text));
    let is_needed = |(index, text): &(usize, &[u8])| {
        bytes += text.len();
        *index < 3 || bytes < 1 << 16
    };
    rows.enumerate().take(64).take_while(is_needed).map(|(_, text)| text).collect()
}

fn survey(lines: &[Line<'_>], reading: &Reading) -> Result<Option<Start>> {
    for (index, line) in lines.iter().enumerate() {
        let (above, onward) = lines.split_at(index);
        let is_content = !is_aside(line.text);
        if is_content && let Some(column) = outline::opening(line.text, reading) {
            note_titles(above, reading);
            return Ok(Some((Form::Brackets, line.offset + column)));
        }
        if let Some(layout) = layout::named(onward, reading) {
            note_titles(above, reading);
            let rows = lines[index + 1..].iter().find(|line| !is_underline(line));
            let offset = rows.map_or(lines[lines.len() - 1].end(), |line| line.offset);
            return Ok(Some((Form::Table(layout), offset)));
        }
        if !is_content {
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
            Err(line_fault(reading, line.number, format_args!("{} {cause}", quoted(line.text))))
        }
    }
}

fn is_underline(line: &Line<'_>) -> bool {
    is_aside(line.text) && !is_comment(line.text)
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

/// Whether these rows are a drawing. `0`, `1`, `.`, `-` and the space could also spell numbers.
fn is_drawn(rows: &[&[u8]]) -> bool {
    let Some(first) = rows.first().filter(|first| is_drawing(first)) else {
        return rows.first().is_some_and(|first| has_leading_zero(first.trim_ascii()));
    };
    let words = |row| Separator::SPACE.split(row);
    let is_numbers =
        |row| words(row).all(|word| matches!(Value::parse(word, false), Some(Value::Number(_))));
    let holds = |byte: u8| rows.iter().any(|row| row.contains(&byte));
    if !is_numbers(first) {
        return true;
    }
    if rows.iter().all(|row| row.iter().all(|byte| b"1 ".contains(byte))) {
        let is_spaced_once =
            |row: &&[u8]| row.trim_ascii_end().chunks(2).all(|pair| b"1 ".starts_with(pair));
        let count = words(first).count();
        let is_even = count > 1 && rows.iter().all(|row| words(row).count() == count);
        return !is_even && !rows.iter().all(is_spaced_once);
    }
    if rows.iter().any(|row| is_drawing(row) && !is_numbers(row)) {
        return words(first).count() == 1
            || !first.contains(&b'0') && rows.iter().all(|row| is_drawing(row));
    }
    let word = first.trim_ascii();
    if word.contains(&b' ') {
        false
    } else if word.iter().all(u8::is_ascii_digit) {
        let is_even = rows.iter().all(|row| row.len() == first.len());
        let is_binary = rows.iter().all(|row| is_drawing(row));
        word.len() > 1 && (is_binary || is_even && word.len() > 2 || has_leading_zero(word))
    } else {
        let is_even = rows.iter().all(|row| is_drawing(row) && row.len() == first.len());
        is_even && !(holds(b'.') && holds(b'0'))
    }
}

/// Digits like `0120` are a drawing with a wrong cell, not a number.
fn has_leading_zero(text: &[u8]) -> bool {
    matches!(text, [b'0', _, ..]) && text.iter().all(u8::is_ascii_digit)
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
        Size::Sides(..) => {
            size.has_side(shape.filled as u64)
                && (shape.fields != 2 && shape.filled != 2 || !Shape::of(top.text).is_clean())
        }
    };
    (declares && shape.is_clean())
        .then(|| table_start(below, index, Some(size_line), reading))
        .transpose()
}

/// `known` is a row for certain. Lines above it that look like rows are rows too.
fn drawing_start(lines: &[Line<'_>], known: usize, reading: &Reading) -> Start {
    let width = lines[known].text.len();
    let uses = |mark: u8| {
        lines[known..].iter().any(|line| is_drawing(line.text) && line.text.contains(&mark))
    };
    let (uses_hashes, uses_dashes) = (uses(b'#'), uses(b'-'));
    let is_row = |index: usize| {
        let text = lines[index].text;
        let count = |is: fn(&u8) -> bool| text.iter().filter(|byte| is(byte)).count();
        let is_mostly_marks =
            count(|byte| b"*.#-01".contains(byte)) >= count(u8::is_ascii_alphabetic);
        if is_drawing(text) {
            // A banner or an underline sits by a line of words, in a mark that the rows lack.
            let mut beside = lines[index.saturating_sub(1)..index + 2].iter();
            let is_used = if text.contains(&b'#') { uses_hashes } else { uses_dashes };
            !(is_aside(text) && !is_used && beside.any(|line| has_word(line.text)))
        } else if text.len() == width && is_mostly_marks {
            !text.starts_with(b"# ") || !has_word(text) && uses_hashes
        } else {
            !has_word(text) && !is_aside(text)
        }
    };
    let first = (0..known).find(|&index| is_row(index)).unwrap_or(known);
    note_titles(&lines[..first], reading);
    let doubtful = lines[..first]
        .iter()
        .find(|line| line.text.starts_with(b"#") && !line.text.starts_with(b"# "));
    if let Some(Line { number, .. }) = doubtful.filter(|_| uses_hashes) {
        reading.note(format_args!("line {number} was skipped as a comment"));
    }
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
