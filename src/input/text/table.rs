//! Reads rows of fields, as a board or as points.

use std::ops::Range;

use super::canvas::Canvas;
use super::fields::Separator;
use super::header::{Columns, is_total};
use super::kinds;
use super::layout::{Layout, Role};
use super::line::is_comment;
use super::plain;
use super::point_list::PointList;
use super::scanner::{Place, Scanner};
use super::size_line::check_rows;
use super::value::{coordinate, keeps_row, whole};
use super::widths::{RowWidth, note_bare_row};
use crate::error::Result;
use crate::grid::{Kind, Raster};
use crate::input::{Contents, Reading};
use crate::workers;

const MAX_FIELD_BYTES: usize = 1 << 20;

/// The text that a thread parses at a time.
const PIECE_BYTES: usize = 1 << 18;

pub fn read(scanner: Scanner<'_>, layout: Layout) -> Result<Contents<'static>> {
    let reading = scanner.reading;
    let table = Table { scanner, layout, reading };
    match layout.role {
        Role::Named(columns) if reading.options.kind != Some(Kind::Board) => {
            table.read_points(columns)?.finish(false)
        }
        Role::Pairs if kinds::wants_points(reading) => {
            let columns = if layout.margin > 0 { Columns::PAIR.shifted() } else { Columns::PAIR };
            table.read_points(columns)?.finish(layout.size.is_none())
        }
        _ => table.read_board().map(Contents::Raster),
    }
}

struct Table<'a> {
    scanner: Scanner<'a>,
    layout: Layout,
    reading: &'a Reading,
}

impl<'a> Table<'a> {
    /// Gives the next field to `take`, trimmed, and says whether more follow in its row.
    fn next_field(&mut self, take: impl FnOnce(&[u8]) -> Result<()>) -> Result<bool> {
        let separator = self.layout.separator;
        let whole_field = |bytes: &[u8]| {
            let field = separator.first_field(bytes)?;
            (!field.ends_row || bytes[..field.length].ends_with(b"\n")).then_some(field)
        };
        let field = match whole_field(self.scanner.ready()) {
            Some(field) => Some(field),
            None => whole_field(self.scanner.ahead(MAX_FIELD_BYTES)?),
        };
        let Some(field) = field else {
            let cause = "a quote is never closed, or a field is longer than 1 MiB";
            return Err(Place::line(self.scanner.place().line).fault(self.reading, cause));
        };
        take(self.scanner.ready()[field.text].trim_ascii())?;
        if field.is_quoted || field.ends_row {
            self.scanner.pass(field.length);
        } else {
            self.scanner.advance(field.length);
        }
        Ok(!field.ends_row)
    }

    /// Moves past comments, and gives the line of the row that follows.
    fn next_row(&mut self, has_labels: bool) -> Result<Option<u64>> {
        let separator = self.layout.separator;
        while let Some(&first) = self.scanner.ahead(1)?.first() {
            // A label such as `#12` or `#ff0000` starts no comment.
            let is_label = |text: &[u8]| {
                let is_tag = matches!(text, [b'#' | b'%' | b'/', second, ..] if *second != b' ');
                has_labels && is_tag && text.contains(&separator.0)
            };
            let is_skipped = |text: &[u8]| is_comment(text) && !is_label(text) || text == b"\x1a";
            if first.is_ascii_alphanumeric() || !is_skipped(self.scanner.line_start()?) {
                return Ok(Some(self.scanner.place().line));
            }
            self.scanner.skip_line()?;
        }
        Ok(None)
    }

    fn read_board(mut self) -> Result<Raster<'static>> {
        let Self { layout, reading, .. } = self;
        let mut canvas = Canvas::of_values(reading, layout.role == Role::Pairs);
        // Rows of bare separators count only if another row follows them.
        let (mut bare_rows, mut last_bare, mut last_blank, mut gap) = (0, 0, None, None);
        let mut shortest: Option<RowWidth> = None;
        while let Some(line) = self.next_row(layout.margin > 0)? {
            if layout.is_sparse && self.scanner.line_start()?.iter().all(|&byte| byte == b' ') {
                self.scanner.skip_line()?;
                continue;
            }
            let row = self.read_cells(&mut canvas, line)?;
            if row.filled == 0 {
                match row.cells {
                    cells if cells > 1 && cells >= canvas.width() => {
                        (bare_rows, last_bare) = (bare_rows + 1, line)
                    }
                    _ => last_blank = Some(line),
                }
                continue;
            }
            if bare_rows > 0 {
                canvas.note_missing(Place { line: line - 1, column: 1 });
                canvas.insert_blank_rows(std::mem::take(&mut bare_rows))?;
            }
            gap = gap.or(last_blank);
            canvas.end_even_row(row)?;
            shortest = shortest.filter(|shortest| shortest.filled <= row.filled).or(Some(row));
        }
        if bare_rows > 0 {
            note_bare_row(last_bare, reading);
        }
        let width = canvas.width().max(layout.least_width as u64);
        if let Some(RowWidth { filled, place, .. }) = shortest.filter(|row| row.filled < width) {
            canvas.note_missing(Place { column: filled + layout.margin as u64 + 1, ..place });
        }
        check_rows(layout.size, gap, [width, canvas.height()], reading)?;
        canvas.finish(width)
    }

    fn read_cells(&mut self, canvas: &mut Canvas<'_>, line: u64) -> Result<RowWidth> {
        let Layout { separator, decimal_comma, margin, is_sparse, .. } = self.layout;
        let mut has_more = margin == 0 || self.next_field(|_| Ok(()))?;
        // Empty fields are cells only if a filled one follows.
        let mut empty = 0;
        while has_more {
            if empty == 0 {
                plain::cells(&mut self.scanner, separator, canvas)?;
            }
            has_more = self.next_field(|text| {
                if text.is_empty() && is_sparse {
                    return canvas.push_bits(0, 1);
                }
                if text.is_empty() {
                    empty += 1;
                    return Ok(());
                }
                let gap = std::iter::repeat_n(&b""[..], std::mem::take(&mut empty));
                gap.chain([text]).try_for_each(|text| {
                    let place = Place { line, column: canvas.column() + margin as u64 + 1 };
                    canvas.push(text, decimal_comma, place)
                })
            })?;
        }
        let filled = canvas.column();
        Ok(RowWidth { filled, cells: filled + empty as u64, place: Place::line(line) })
    }

    /// Threads take the plain lines that each piece starts with. The rest is read in order, which
    /// also shows whether the next piece really starts a row or lies within quotes.
    fn read_points(mut self, columns: Columns) -> Result<PointList<'a>> {
        let format = (self.layout.separator, columns, &self.reading.options);
        let block_bytes = PIECE_BYTES * (4 * workers::threads()).clamp(8, 64);
        let (mut list, mut run) = (PointList::new(self.reading), Vec::new());
        while !self.scanner.ahead(block_bytes)?.is_empty() {
            list.check_memory()?;
            let (base, bytes) = (self.scanner.offset(), self.scanner.ready());
            let parsed = workers::map(pieces(bytes), |range| {
                let lines = memchr::memchr_iter(b'\n', &bytes[range.clone()]).count();
                let mut chunk = Vec::with_capacity(lines);
                (plain::points(bytes, range.clone(), format, &mut chunk), chunk, range)
            });
            for ((length, lines), chunk, range) in parsed {
                if self.scanner.offset() == base + range.start as u64 {
                    self.scanner.advance_lines(length, lines);
                    list.add_chunk(chunk);
                }
                let end = base + range.end as u64;
                while self.scanner.offset() < end
                    && let Some(line) = self.next_row(columns.axis_at(0).is_none())?
                {
                    run.extend(self.read_point(columns, line)?);
                    let rest = 0..end.saturating_sub(self.scanner.offset()) as usize;
                    let (length, lines) =
                        plain::points(self.scanner.ready(), rest, format, &mut run);
                    self.scanner.advance_lines(length, lines);
                    run.drain(..).try_for_each(|point| list.push(point))?;
                }
            }
        }
        check_rows(self.layout.size, None, [2, list.count()], self.reading)?;
        Ok(list)
    }

    /// `None` for a row that is blank, that adds up the others, or whose value is not set.
    fn read_point(&mut self, columns: Columns, line: u64) -> Result<Option<[i64; 2]>> {
        let Self { layout, reading, .. } = *self;
        let mut point = [None, None];
        let mut is_kept = Ok(columns.value.is_none());
        let (mut fields, mut filled, mut adds_up) = (0, 0, false);
        while self.next_field(|text| {
            match columns.axis_at(fields) {
                Some(axis) if !text.is_empty() => {
                    point[axis] = Some(coordinate(text, layout.decimal_comma, reading.options.cell))
                }
                None if columns.value == Some(fields) => {
                    is_kept = keeps_row(text, layout.decimal_comma, &reading.options)
                }
                None if fields == 0 => adds_up = is_total(text),
                _ => {}
            }
            fields += 1;
            filled = if text.is_empty() { filled } else { fields };
            Ok(())
        })? {}
        if adds_up {
            reading.note(format_args!("line {line} was skipped as a row of totals"));
        }
        if filled == 0 || adds_up {
            return Ok(None);
        }
        // A field too many or, between spaces, too few may have moved x and y.
        let may_have_moved = layout.separator == Separator::SPACE
            && columns.axes.iter().chain(&columns.value).any(|&index| index > 1);
        if filled > columns.count || fields < columns.count && may_have_moved {
            return Err(Place::line(line).fault(reading, columns.misfit(filled)));
        }
        let [x, y] = [0, 1].map(|axis| {
            let place = Place { line, column: columns.axes[axis] as u64 + 1 };
            let value = point[axis].take().unwrap_or_else(|| whole(b""));
            value.map_err(|cause| place.fault(reading, cause))
        });
        let place = Place { line, column: columns.value.unwrap_or(0) as u64 + 1 };
        let point = [x?, y?];
        Ok(is_kept.map_err(|cause| place.fault(reading, cause))?.then_some(point))
    }
}

/// Cuts a block after line ends. An unfinished line is left for the next block, unless it is alone.
fn pieces(bytes: &[u8]) -> Vec<Range<usize>> {
    let end = memchr::memrchr(b'\n', bytes).map_or(1, |last| last + 1);
    let from = |start: usize| {
        let least = end.min(start + PIECE_BYTES);
        start..memchr::memchr(b'\n', &bytes[least..end]).map_or(end, |found| least + found + 1)
    };
    std::iter::successors(Some(from(0)), |piece| (piece.end < end).then(|| from(piece.end)))
        .collect()
}
