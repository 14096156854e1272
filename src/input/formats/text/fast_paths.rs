//! Fast paths for text as programs write it. Each stops before anything unusual and leaves that to
//! the general reader, so none of them reports a syntax error.

use std::ops::Range;

use super::board_builder::BoardBuilder;
use super::columns::{PointColumns, is_total};
use super::scanner::Scanner;
use super::table_fields::Separator;
use super::value::keeps_row;
use crate::error::Result;
use crate::input::ReadOptions;
use crate::input::cells::{CellSize, Decimal};

/// Reads cells of 0, 1, true and false for as long as a separator and another cell follow.
pub fn read_cells(
    scanner: &mut Scanner<'_>,
    separator: Separator,
    board: &mut BoardBuilder<'_>,
) -> Result<()> {
    loop {
        let (ones, count, length) = parse_cells(scanner.buffered(), separator.0);
        if count == 0 {
            return Ok(());
        }
        scanner.advance(length);
        board.push_bits(ones, count)?;
    }
}

/// Returns up to 64 cells as bits, the number of cells, and the number of bytes that they take.
#[inline]
fn parse_cells(bytes: &[u8], separator: u8) -> (u64, usize, usize) {
    const DIGIT_BITS: u64 = 0x0001_0001_0001_0001;
    let four_zeros = u64::from(u16::from_le_bytes([b'0', separator])) * DIGIT_BITS;
    let mut ones = 0;
    let mut count = 0;
    let mut at = 0;
    while count <= 60
        && let Some(next @ &[eight @ .., ninth]) = bytes[at..].first_chunk::<9>()
    {
        // if the eight bytes are "d,d,d,d,", each d being 0 or 1: append the four d to `ones`
        // The multiplication gathers bits 0, 16, 32 and 48 in the top four.
        let word = u64::from_le_bytes(eight);
        if word & !DIGIT_BITS == four_zeros && ninth.is_ascii_digit() {
            ones |= ((word & DIGIT_BITS).wrapping_mul(0x1000_2000_4000_8000) >> 60) << count;
            count += 4;
            at += 8;
            continue;
        }
        let (is_one, length) = match next {
            [digit @ (b'0' | b'1'), b'.', b'0', ..] => (*digit == b'1', 3),
            [digit @ (b'0' | b'1'), ..] => (*digit == b'1', 1),
            [b't' | b'T', b'r', b'u', b'e', ..] => (true, 4),
            [b'f' | b'F', b'a', b'l', b's', b'e', ..] => (false, 5),
            _ => break,
        };
        let after = length + 1 + usize::from(next[length + 1] == b' ');
        if next[length] != separator || !next[after].is_ascii_alphanumeric() {
            break;
        }
        ones |= u64::from(is_one) << count;
        count += 1;
        at += after;
    }
    (ones, count, at)
}

/// Parses lines from the start of `range` into `points`. Returns the bytes and the lines consumed.
pub fn parse_points(
    bytes: &[u8],
    range: Range<usize>,
    separator: Separator,
    columns: PointColumns,
    options: &ReadOptions,
    points: &mut Vec<[i64; 2]>,
) -> (usize, u64) {
    let mut at = range.start;
    let mut lines = 0;
    while at < range.end {
        let line = match columns {
            PointColumns::PAIR => {
                let pair = match options.cell {
                    None => parse_pair(bytes, at, separator, |start| integer(bytes, start)),
                    Some(size) => parse_pair(
                        bytes,
                        at,
                        separator,
                        #[inline(always)]
                        |start| decimal(bytes, start, size, separator),
                    ),
                };
                pair.map(|(point, next)| (Some(point), next))
            }
            _ => None,
        };
        match line.or_else(|| parse_line(bytes, at, separator, columns, options)) {
            Some((point, next)) => {
                points.extend(point);
                at = next;
            }
            None if bytes[at] == b'\n' => at += 1,
            None => break,
        }
        lines += 1;
    }
    (at - range.start, lines)
}

/// Parses the most common line, which is just two numbers. Also returns the next line's offset.
#[inline(always)]
fn parse_pair(
    bytes: &[u8],
    at: usize,
    separator: Separator,
    coordinate: impl Fn(usize) -> Option<(i64, usize)>,
) -> Option<([i64; 2], usize)> {
    let (x, at) = coordinate(at).filter(|&(_, end)| bytes.get(end) == Some(&separator.0))?;
    let (y, at) = coordinate(at + 1).filter(|&(_, end)| bytes.get(end) == Some(&b'\n'))?;
    Some(([x, y], at + 1))
}

/// Like [`parse_pair`], for a line with any columns. The point is `None` if its value is not set.
fn parse_line(
    bytes: &[u8],
    mut at: usize,
    separator: Separator,
    columns: PointColumns,
    options: &ReadOptions,
) -> Option<(Option<[i64; 2]>, usize)> {
    let cell = options.cell;
    let mut point = [0; 2];
    let mut is_kept = true;
    for column in 0..columns.count {
        if column > 0 {
            at += usize::from(separator != Separator::SPACE);
        }
        let start = separator.skip_blanks(bytes, at);
        if let (Some(axis), Some(size)) = (columns.axis_at(column), cell) {
            (point[axis], at) = decimal(bytes, start, size, separator)?;
        } else if let Some(axis) = columns.axis_at(column) {
            (point[axis], at) = integer(bytes, start)?;
            at += if bytes[at..].starts_with(b".0") { 2 } else { 0 };
        } else {
            let is_plain = |byte: &&u8| !separator.ends_field(**byte) && !b"\"#/%`".contains(byte);
            at = start + bytes[start..].iter().take_while(is_plain).count();
            if at == start && separator == Separator::SPACE
                || column == 0 && is_total(&bytes[start..at])
            {
                return None;
            }
            if columns.value == Some(column) {
                is_kept = keeps_row(&bytes[start..at], false, options).ok()?;
            }
        }
        let &end = bytes.get(at)?;
        if !separator.ends_field(end) || (end == b'\n') != (column + 1 == columns.count) {
            return None;
        }
    }
    Some((is_kept.then_some(point), at + 1))
}

/// Returns the integer at `start`, and the offset after it.
#[inline(always)]
fn integer(bytes: &[u8], start: usize) -> Option<(i64, usize)> {
    let (value, length) = atoi_simd::parse_prefix::<_, false, false>(bytes.get(start..)?).ok()?;
    Some((value, start + length))
}

/// Returns the cell of the decimal at `start`, and the offset after it.
#[inline(always)]
fn decimal(
    bytes: &[u8],
    start: usize,
    size: CellSize,
    separator: Separator,
) -> Option<(i64, usize)> {
    let text = bytes.get(start..)?;
    if let Some((cell, length)) = size.parse_cell(text)
        && separator.ends_field(*text.get(length)?)
    {
        return Some((cell, start + length));
    }
    let length = text.iter().position(|&byte| separator.ends_field(byte))?;
    Some((Decimal::parse(&text[..length], false)?.cell(Some(size)).ok()?, start + length))
}
