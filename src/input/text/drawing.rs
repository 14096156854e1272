//! Reads a board of one character a cell.

use super::canvas::Canvas;
use super::kinds;
use super::line::{has_word, is_comment, is_drawing, is_empty_mark, is_set_mark};
use super::scanner::{Place, Scanner};
use super::size_line::{Size, SizeLine, check_rows};
use super::style::Style;
use super::value::quoted;
use super::widths::RowWidth;
use super::window::window;
use crate::error::Result;
use crate::grid::{Kind, Raster, bits};
use crate::input::{Reading, doubts};

/// How many columns of cut spaces a size line may give back to the longest row.
const MAX_RESTORED_COLUMNS: u64 = 1 << 16;

/// Packs up to 64 characters: the set ones and the spaces. Fails with the index of any other.
pub fn pack_marks(marks: &[u8]) -> Result<(u64, u64), usize> {
    // Flags side by side, and a product that gathers them, let the compiler use vectors.
    let gather = |is: fn(u8) -> bool| {
        let mut flags = [0_u8; 64];
        for (flag, &byte) in flags.iter_mut().zip(marks) {
            *flag = u8::from(is(byte));
        }
        let eight =
            |flags: &[u8; 8]| u64::from_le_bytes(*flags).wrapping_mul(0x0102_0408_1020_4080) >> 56;
        flags.as_chunks().0.iter().rev().fold(0, |word, flags| word << 8 | eight(flags))
    };
    let (set, spaces) = (gather(is_set_mark), gather(|byte| byte == b' '));
    let known = (set | spaces | gather(is_empty_mark)).trailing_ones() as usize;
    if known < marks.len() { Err(known) } else { Ok((set, spaces)) }
}

/// Why the character that `text` starts with is no cell.
pub fn not_a_mark(text: &[u8]) -> String {
    let first = text.utf8_chunks().next().and_then(|chunk| chunk.valid().chars().next());
    let mark = quoted(&text[..first.map_or(1, char::len_utf8)]);
    format!(
        "{mark} is not a cell; a drawing has *, x, # or 1 for set and ., -, 0 or a space for empty"
    )
}

pub fn read(mut scanner: Scanner<'_>, size: Option<SizeLine>) -> Result<Raster<'static>> {
    let reading = scanner.reading;
    kinds::require(reading, Kind::Board, "a drawing, which is always a board")?;

    let style = Style::of(window(&mut scanner)?, size.is_some(), reading);
    let canvas = Canvas::of_marks(reading);
    let drawing = Drawing { scanner, reading, style, size, canvas, has_noted_comment: false };
    if style.has_blank_cells { drawing.read_ragged() } else { drawing.read_even() }
}

struct Drawing<'a> {
    scanner: Scanner<'a>,
    reading: &'a Reading,
    style: Style,
    size: Option<SizeLine>,
    canvas: Canvas<'a>,
    has_noted_comment: bool,
}

impl Drawing<'_> {
    /// Every cell has a mark, so the rows are equally long and blank lines are not rows.
    fn read_even(mut self) -> Result<Raster<'static>> {
        let (mut last_blank, mut gap) = (None, None);
        while let Some(row) = self.next_row(0)? {
            if row.filled == 0 {
                self.canvas.discard_row();
                last_blank = Some(row.place.line).filter(|_| self.canvas.height() > 0);
            } else {
                gap = gap.or(last_blank);
                self.canvas.end_even_row(row)?;
            }
        }
        let width = self.canvas.width();
        check_rows(self.size, gap, [width, self.canvas.height()], self.reading)?;
        self.canvas.finish(width)
    }

    /// Spaces are cells, so a short row has lost some, and an empty line may have lost all.
    fn read_ragged(mut self) -> Result<Raster<'static>> {
        let (mut filled, mut shortest, mut longest, mut empty_lines) = (0, u64::MAX, 0, 0);
        while let Some(row) = self.next_row(empty_lines)? {
            if row.cells == 0 {
                let is_margin =
                    self.canvas.height() == 0 && self.style.is_uncut && self.size.is_none();
                empty_lines += u64::from(!is_margin);
                continue;
            }
            shortest = shortest.min(if empty_lines > 0 { 0 } else { row.cells });
            (filled, longest) = (filled.max(row.filled), longest.max(row.cells));
            self.canvas.insert_blank_rows(std::mem::take(&mut empty_lines))?;
            self.canvas.end_row()?;
        }
        let height = self.canvas.height();
        if let Some(size) = self.size {
            let least = if matches!(size.size, Size::Rows(_)) { longest } else { filled };
            let widths = least..=longest + MAX_RESTORED_COLUMNS;
            let (width, declared) =
                size.fit(widths, height..=height + empty_lines, self.reading)?;
            self.canvas.insert_blank_rows(declared - height)?;
            return self.canvas.finish(width);
        }
        if shortest < longest {
            self.reading.note(format_args!(
                "short rows were padded with empty cells, to {longest} wide and {height} tall; \
                 a size line above the drawing, such as {longest}x{height}, settles its size"
            ));
        }
        self.canvas.finish(longest)
    }

    /// Reads the next row onto the canvas, unless the board has ended.
    fn next_row(&mut self, empty_lines: u64) -> Result<Option<RowWidth>> {
        while !self.scanner.ahead(1)?.is_empty() {
            let line = self.scanner.place().line;
            let text = self.scanner.line_start()?;
            let may_be_a_row = text.trim_ascii_start().starts_with(b"#") && self.style.uses_hashes;
            let is_remark = || {
                is_comment(text)
                    && !is_drawing(text)
                    && (has_word(text) || !may_be_a_row && !text.starts_with(b"%"))
            };
            let rows = self.canvas.height()..=self.canvas.height() + empty_lines;
            let could_end = |size: SizeLine| matches!(size.size, Size::Sides(a, b) if rows.contains(&a) || rows.contains(&b));
            if self.size.is_some_and(could_end)
                && let Some(next @ Size::Sides(..)) = Size::parse(text)
            {
                if next == Size::Sides(0, 0) && self.only_blanks_follow()? {
                    return Ok(None);
                }
                if !self.style.has_blank_cells || !is_drawing(self.scanner.line_start()?) {
                    doubts::only_the_first(self.reading, "boards");
                    return Ok(None);
                }
                return self.read_row(line).map(Some);
            }
            if !is_remark() && text != b"\x1a" {
                return self.read_row(line).map(Some);
            }
            if may_be_a_row && !std::mem::replace(&mut self.has_noted_comment, true) {
                self.reading.note(format_args!("line {line} was skipped as a comment"));
            }
            self.scanner.skip_line()?;
        }
        Ok(None)
    }

    /// Whether this is the last line, as the `0 0` that ends a series of boards is.
    fn only_blanks_follow(&mut self) -> Result<bool> {
        let length = self.scanner.line_start()?.len();
        Ok(self.scanner.ready()[length..].trim_ascii().is_empty())
    }

    fn read_row(&mut self, line: u64) -> Result<RowWidth> {
        let Style { indent, is_spaced, .. } = self.style;
        let start = self.scanner.ahead(indent)?.iter().take(indent);
        let spaces = start.take_while(|&&byte| byte == b' ').count();
        self.scanner.advance(spaces);
        let mut filled = 0;
        loop {
            let Place { column, .. } = self.scanner.place();
            let fault = |index: usize, cause: &str| {
                Place { line, column: column + index as u64 }.fault(self.reading, cause)
            };
            let bytes = self.scanner.ahead(68)?;
            let marks = &bytes[..bytes.len().min(64)];
            let end = memchr::memchr(b'\n', marks);
            let length = end.unwrap_or(marks.len());
            let (mut set, blank) = pack_marks(&marks[..length])
                .map_err(|index| fault(index, &not_a_mark(&bytes[index..])))?;
            let (mut shown, mut count) = (!blank & bits::low_mask(length), length);
            let misplaced = match (spaces < indent, is_spaced) {
                (true, _) => shown,
                (false, true) => shown & 0xaaaa_aaaa_aaaa_aaaa,
                (false, false) => 0,
            };
            if misplaced != 0 {
                let cause = "this mark is out of line with those above";
                return Err(fault(misplaced.trailing_zeros() as usize, cause));
            }
            if is_spaced {
                (set, shown, count) = (even_bits(set), even_bits(shown), length.div_ceil(2));
            }
            if let Some(last) = shown.checked_ilog2() {
                filled = self.canvas.column() + u64::from(last) + 1;
            }
            self.canvas.push_bits(set, count)?;
            if end.is_some() {
                self.scanner.advance_lines(length + 1, 1);
                return Ok(RowWidth {
                    filled,
                    cells: self.canvas.column(),
                    place: Place::line(line),
                });
            }
            self.scanner.advance(length);
        }
    }
}

fn even_bits(word: u64) -> u64 {
    (0..32).fold(0, |packed, index| packed | (word >> (2 * index) & 1) << index)
}
