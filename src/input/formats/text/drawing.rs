//! Reads a board that has one character for each cell.

use super::board_builder::BoardBuilder;
use super::board_size::{RowWidth, Size, SizeLine, check_size};
use super::drawing_layout::DrawingStyle;
use super::lines::{LOOK_AHEAD_BYTES, has_only_marks, has_word, is_comment};
use super::lines::{is_empty_mark, is_set_mark};
use super::require_kind;
use super::scanner::{Location, Scanner};
use super::value::quoted;
use crate::error::Result;
use crate::grid::{Kind, bits};
use crate::input::{Contents, Reading, ambiguity};

/// The maximum number of trimmed columns that a size line may restore to the longest row.
const MAX_RESTORED_COLUMNS: u64 = 1 << 16;

/// Returns bit masks of the set marks and of the spaces among up to 64 characters, or the index of
/// the first character that is not a cell.
pub fn pack_marks(marks: &[u8]) -> Result<(u64, u64), usize> {
    // for i in 0..64: mask |= test(marks[i]) << i
    // The tests go into bytes first, so that the compiler vectorizes them. A multiplication then
    // gathers the low bits of eight bytes in its top byte.
    let mask_of = |test: fn(u8) -> bool| {
        let mut flags = [0_u8; 64];
        for (flag, &byte) in flags.iter_mut().zip(marks) {
            *flag = u8::from(test(byte));
        }
        let gather =
            |flags: &[u8; 8]| u64::from_le_bytes(*flags).wrapping_mul(0x0102_0408_1020_4080) >> 56;
        flags.as_chunks().0.iter().rev().fold(0, |mask, flags| mask << 8 | gather(flags))
    };
    let set = mask_of(is_set_mark);
    let spaces = mask_of(|byte| byte == b' ');
    let cells = (set | spaces | mask_of(is_empty_mark)).trailing_ones() as usize;
    if cells < marks.len() { Err(cells) } else { Ok((set, spaces)) }
}

/// The error message for the character that `text` starts with.
pub fn not_a_mark(text: &[u8]) -> String {
    let first = text.utf8_chunks().next().and_then(|chunk| chunk.valid().chars().next());
    let mark = quoted(&text[..first.map_or(1, char::len_utf8)]);
    format!(
        "{mark} is not a cell; a drawing has *, x, # or 1 for set and ., -, 0 or a space for empty"
    )
}

pub fn read(mut scanner: Scanner<'_>, size: Option<SizeLine>) -> Result<Contents<'static>> {
    let reading = scanner.reading;
    require_kind(reading, Kind::Board, "a drawing, which is always a board")?;
    let look_ahead = scanner.peek_at_most(LOOK_AHEAD_BYTES)?;
    let style = DrawingStyle::detect(look_ahead, size.is_some(), reading);
    let board = BoardBuilder::for_marks(reading);
    let reader = DrawingReader { scanner, reading, style, size, board, has_noted_comment: false };
    if style.spaces_are_cells { reader.read_ragged() } else { reader.read_rectangular() }
}

struct DrawingReader<'a> {
    scanner: Scanner<'a>,
    reading: &'a Reading,
    style: DrawingStyle,
    size: Option<SizeLine>,
    board: BoardBuilder<'a>,
    has_noted_comment: bool,
}

impl DrawingReader<'_> {
    /// Every cell has a mark, so the rows are equally long and blank lines are not rows.
    fn read_rectangular(mut self) -> Result<Contents<'static>> {
        let mut last_blank = None;
        let mut blank_between_rows = None;
        while self.has_next_row(0)? {
            let row = self.read_row()?;
            if row.filled == 0 {
                self.board.discard_row();
                last_blank = Some(row.location.line).filter(|_| self.board.height() > 0);
            } else {
                blank_between_rows = blank_between_rows.or(last_blank);
                self.board.end_checked_row(row)?;
            }
        }
        let width = self.board.width();
        check_size(self.size, blank_between_rows, [width, self.board.height()], self.reading)?;
        self.board.finish(width)
    }

    /// Spaces are cells, so a short row has been trimmed, and an empty line may be an empty row.
    fn read_ragged(mut self) -> Result<Contents<'static>> {
        let (mut shortest, mut longest) = (u64::MAX, 0);
        let mut max_filled = 0;
        let mut empty_lines = 0;
        while self.has_next_row(empty_lines)? {
            let row = self.read_row()?;
            if row.cells == 0 {
                let is_margin =
                    self.board.height() == 0 && self.style.is_untrimmed && self.size.is_none();
                empty_lines += u64::from(!is_margin);
                continue;
            }
            shortest = shortest.min(if empty_lines > 0 { 0 } else { row.cells });
            longest = longest.max(row.cells);
            max_filled = max_filled.max(row.filled);
            self.board.insert_blank_rows(std::mem::take(&mut empty_lines))?;
            self.board.end_row()?;
        }
        let height = self.board.height();
        if let Some(size) = self.size {
            let min_width = if matches!(size.size, Size::Rows(_)) { longest } else { max_filled };
            let widths = min_width..=longest + MAX_RESTORED_COLUMNS;
            let (width, rows) = size.fit(widths, height..=height + empty_lines, self.reading)?;
            self.board.insert_blank_rows(rows - height)?;
            return self.board.finish(width);
        }
        if shortest < longest {
            self.reading.note(format_args!(
                "short rows were padded with empty cells, to {longest} wide and {height} tall; \
                 a size line above the drawing, such as {longest}x{height}, settles its size"
            ));
        }
        self.board.finish(longest)
    }

    /// Skips comments, and returns false at the end of the text or at the next board's size line.
    /// `empty_lines` have been read since the last row, and may be rows too.
    fn has_next_row(&mut self, empty_lines: u64) -> Result<bool> {
        let heights = self.board.height()..=self.board.height() + empty_lines;
        let may_be_complete = matches!(self.size, Some(SizeLine { size: Size::Sides(a, b), .. })
            if heights.contains(&a) || heights.contains(&b));
        while !self.scanner.peek(1)?.is_empty() {
            let line = self.scanner.location().line;
            let text = self.scanner.peek_line()?;
            if may_be_complete && let Some(next @ Size::Sides(..)) = Size::parse(text) {
                let is_row = self.style.spaces_are_cells && has_only_marks(text);
                let length = text.len();
                let is_last = self.scanner.buffered()[length..].trim_ascii().is_empty();
                // A series of Minesweeper fields ends with `0 0`.
                if next == Size::Sides(0, 0) && is_last {
                    return Ok(false);
                } else if !is_row {
                    ambiguity::only_the_first(self.reading, "boards");
                }
                return Ok(is_row);
            }
            let may_be_row = text.trim_ascii_start().starts_with(b"#") && self.style.uses_hashes;
            let is_skipped = is_comment(text)
                && !has_only_marks(text)
                && (has_word(text) || !may_be_row && !text.starts_with(b"%"));
            if !is_skipped {
                return Ok(true);
            }
            if may_be_row && !std::mem::replace(&mut self.has_noted_comment, true) {
                self.reading.note(format_args!("line {line} was skipped as a comment"));
            }
            self.scanner.skip_line()?;
        }
        Ok(false)
    }

    fn read_row(&mut self) -> Result<RowWidth> {
        let DrawingStyle { indent, is_spaced, .. } = self.style;
        let spaces = self.scanner.peek_at_most(indent)?.iter().take_while(|&&c| c == b' ').count();
        self.scanner.advance(spaces);
        let mut filled = 0;
        loop {
            let Location { line, column } = self.scanner.location();
            let error = |index: usize, cause: &str| {
                Location { line, column: column + index as u64 }.error(self.reading, cause)
            };
            // The extra bytes complete a UTF-8 character that an error may quote.
            let bytes = self.scanner.peek(64 + 4)?;
            let marks = &bytes[..bytes.len().min(64)];
            let end = memchr::memchr(b'\n', marks);
            let length = end.unwrap_or(marks.len());
            let (mut set, blank) = pack_marks(&marks[..length])
                .map_err(|index| error(index, &not_a_mark(&bytes[index..])))?;
            let mut visible = !blank & bits::low_mask(length);
            let misplaced = match (spaces < indent, is_spaced) {
                (true, _) => visible,
                (false, true) => visible & 0xaaaa_aaaa_aaaa_aaaa, // the odd columns
                (false, false) => 0,
            };
            if misplaced != 0 {
                let cause = "this mark is out of line with those above";
                return Err(error(misplaced.trailing_zeros() as usize, cause));
            }
            if is_spaced {
                [set, visible] = [set, visible].map(even_bits);
            }
            if let Some(last) = visible.checked_ilog2() {
                filled = self.board.column() + u64::from(last) + 1;
            }
            self.board.push_bits(set, if is_spaced { length.div_ceil(2) } else { length })?;
            if end.is_some() {
                self.scanner.advance_lines(length + 1, 1);
                let location = Location::line(line);
                return Ok(RowWidth { filled, cells: self.board.column(), location });
            }
            self.scanner.advance(length);
        }
    }
}

/// Bit `i` of the result is bit `2 * i` of `word`.
fn even_bits(word: u64) -> u64 {
    (0..32).fold(0, |packed, index| packed | (word >> (2 * index) & 1) << index)
}
