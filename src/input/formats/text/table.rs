//! Reads rows of fields, as a board or as points.

use std::ops::Range;

use super::board_builder::BoardBuilder;
use super::board_size::{RowWidth, check_size};
use super::columns::{PointColumns, is_total};
use super::lines::is_comment;
use super::point_collector::PointCollector;
use super::scanner::{Location, Scanner};
use super::table_fields::Separator;
use super::table_layout::{TableKind, TableLayout, note_bare_row};
use super::value::{keeps_row, parse_coordinate};
use super::{fast_paths, prefers_points};
use crate::error::Result;
use crate::grid::Kind;
use crate::input::{Contents, Reading};
use crate::workers;

const MAX_FIELD_BYTES: usize = 1 << 20;

/// The amount of text that one thread parses at a time.
const CHUNK_BYTES: usize = 1 << 18;

pub fn read(scanner: Scanner<'_>, layout: TableLayout) -> Result<Contents<'static>> {
    let reading = scanner.reading;
    let table = TableReader { scanner, layout, reading };
    match layout.kind {
        TableKind::Named(columns) if reading.options.kind != Some(Kind::Board) => {
            table.read_points(columns)?.finish(false)
        }
        TableKind::Pairs if prefers_points(reading) => {
            let pair = PointColumns::PAIR;
            let columns = if layout.margin > 0 { pair.after_labels() } else { pair };
            table.read_points(columns)?.finish(layout.size.is_none())
        }
        _ => table.read_board(),
    }
}

struct TableReader<'a> {
    scanner: Scanner<'a>,
    layout: TableLayout,
    reading: &'a Reading,
}

impl<'a> TableReader<'a> {
    /// Passes the next field to `take`, trimmed, and returns whether its row has more fields.
    fn next_field(&mut self, take: impl FnOnce(&[u8]) -> Result<()>) -> Result<bool> {
        let separator = self.layout.separator;
        let complete_field = |bytes: &[u8]| {
            let field = separator.first_field(bytes)?;
            (!field.ends_row || bytes[..field.length].ends_with(b"\n")).then_some(field)
        };
        let field = match complete_field(self.scanner.buffered()) {
            Some(field) => Some(field),
            None => complete_field(self.scanner.peek(MAX_FIELD_BYTES)?),
        };
        let Some(field) = field else {
            let cause = "a quote is never closed, or a field is longer than 1 MiB";
            return Err(Location::line(self.scanner.location().line).error(self.reading, cause));
        };
        take(self.scanner.buffered()[field.text].trim_ascii())?;
        if field.is_quoted || field.ends_row {
            self.scanner.skip(field.length);
        } else {
            self.scanner.advance(field.length);
        }
        Ok(!field.ends_row)
    }

    /// Skips comments, and returns the line number of the next row.
    fn next_row(&mut self, has_labels: bool) -> Result<Option<u64>> {
        let separator = self.layout.separator;
        while let Some(&first) = self.scanner.peek(1)?.first() {
            // A label such as `#12` or `#ff0000` does not start a comment.
            let is_label = |text: &[u8]| {
                let is_tag = matches!(text, [b'#' | b'%' | b'/', second, ..] if *second != b' ');
                has_labels && is_tag && text.contains(&separator.0)
            };
            let is_skipped = |text: &[u8]| is_comment(text) && !is_label(text);
            if first.is_ascii_alphanumeric() || !is_skipped(self.scanner.peek_line()?) {
                return Ok(Some(self.scanner.location().line));
            }
            self.scanner.skip_line()?;
        }
        Ok(None)
    }

    fn read_board(mut self) -> Result<Contents<'static>> {
        let Self { layout, reading, .. } = self;
        let mut board = BoardBuilder::for_values(reading, layout.kind == TableKind::Pairs);
        // A bare row has only separators. It is a row of the board only if another row follows it.
        let mut bare_rows = 0;
        let mut last_bare = 0;
        let mut last_blank = None;
        let mut blank_between_rows = None;
        let mut shortest: Option<RowWidth> = None;
        while let Some(line) = self.next_row(layout.margin > 0)? {
            if layout.is_sparse && self.scanner.peek_line()?.iter().all(|&byte| byte == b' ') {
                self.scanner.skip_line()?;
                continue;
            }
            let row = self.read_cells(&mut board, line)?;
            if row.filled == 0 {
                if row.cells > 1 && row.cells >= board.width() {
                    bare_rows += 1;
                    last_bare = line;
                } else {
                    last_blank = Some(line);
                }
                continue;
            }
            if bare_rows > 0 {
                board.record_missing(Location { line: line - 1, column: 1 });
                board.insert_blank_rows(std::mem::take(&mut bare_rows))?;
            }
            blank_between_rows = blank_between_rows.or(last_blank);
            board.end_checked_row(row)?;
            shortest = shortest.filter(|shortest| shortest.filled <= row.filled).or(Some(row));
        }
        if bare_rows > 0 {
            note_bare_row(last_bare, reading);
        }
        let width = board.width().max(layout.min_width as u64);
        if let Some(RowWidth { filled, location, .. }) = shortest.filter(|row| row.filled < width) {
            board
                .record_missing(Location { column: filled + layout.margin as u64 + 1, ..location });
        }
        check_size(layout.size, blank_between_rows, [width, board.height()], reading)?;
        board.finish(width)
    }

    fn read_cells(&mut self, board: &mut BoardBuilder<'_>, line: u64) -> Result<RowWidth> {
        let TableLayout { separator, decimal_comma, margin, is_sparse, .. } = self.layout;
        let mut has_more = margin == 0 || self.next_field(|_| Ok(()))?;
        // Empty fields are cells only if a filled one follows.
        let mut empty = 0;
        while has_more {
            if empty == 0 {
                fast_paths::read_cells(&mut self.scanner, separator, board)?;
            }
            has_more = self.next_field(|text| {
                if text.is_empty() && is_sparse {
                    return board.push_bits(0, 1);
                }
                if text.is_empty() {
                    empty += 1;
                    return Ok(());
                }
                let gap = std::iter::repeat_n(&b""[..], std::mem::take(&mut empty));
                gap.chain([text]).try_for_each(|text| {
                    let location = Location { line, column: board.column() + margin as u64 + 1 };
                    board.push(text, decimal_comma, location)
                })
            })?;
        }
        let filled = board.column();
        Ok(RowWidth { filled, cells: filled + empty as u64, location: Location::line(line) })
    }

    /// Threads run the fast path from the start of each chunk. What they leave is then read in
    /// order. A thread's points are discarded if its chunk turns out to start within quotes.
    fn read_points(mut self, columns: PointColumns) -> Result<PointCollector<'a>> {
        let Self { layout, reading, .. } = self;
        let options = &reading.options;
        let parse = |bytes: &[u8], range: Range<usize>, points: &mut Vec<[i64; 2]>| {
            fast_paths::parse_points(bytes, range, layout.separator, columns, options, points)
        };
        let batch_bytes = CHUNK_BYTES * (4 * workers::threads()).clamp(8, 64);
        let mut points = PointCollector::new(reading);
        let mut pending = Vec::new();
        while !self.scanner.peek(batch_bytes)?.is_empty() {
            let base = self.scanner.offset();
            let bytes = self.scanner.buffered();
            let parse_chunk = |range: Range<usize>| {
                let lines = memchr::memchr_iter(b'\n', &bytes[range.clone()]).count();
                let mut buffer = Vec::with_capacity(lines);
                (parse(bytes, range.clone(), &mut buffer), buffer, range)
            };
            let (flushed, parsed) =
                workers::map_beside(|| points.flush(), split_chunks(bytes), parse_chunk);
            flushed?;
            for ((length, lines), buffer, range) in parsed {
                if self.scanner.offset() == base + range.start as u64 {
                    self.scanner.advance_lines(length, lines);
                    points.add_buffer(buffer);
                }
                let end = base + range.end as u64;
                while self.scanner.offset() < end
                    && let Some(line) = self.next_row(columns.axis_at(0).is_none())?
                {
                    pending.extend(self.read_point(columns, line)?);
                    let rest = 0..end.saturating_sub(self.scanner.offset()) as usize;
                    let (length, lines) = parse(self.scanner.buffered(), rest, &mut pending);
                    self.scanner.advance_lines(length, lines);
                    pending.drain(..).try_for_each(|point| points.push(point))?;
                }
            }
        }
        check_size(layout.size, None, [2, points.count()], reading)?;
        Ok(points)
    }

    /// Returns `None` for a blank row, a row of totals, or a row whose value is not set.
    fn read_point(&mut self, columns: PointColumns, line: u64) -> Result<Option<[i64; 2]>> {
        let Self { layout, reading, .. } = *self;
        let parse =
            |text: &[u8]| parse_coordinate(text, layout.decimal_comma, reading.options.cell);
        let mut point = [None, None];
        let mut is_kept = Ok(columns.value.is_none());
        let mut fields = 0;
        let mut filled = 0;
        let mut is_totals_row = false;
        while self.next_field(|text| {
            match columns.axis_at(fields) {
                Some(axis) => point[axis] = Some(parse(text)),
                None if columns.value == Some(fields) => {
                    is_kept = keeps_row(text, layout.decimal_comma, &reading.options)
                }
                None if fields == 0 => is_totals_row = is_total(text),
                _ => {}
            }
            fields += 1;
            filled = if text.is_empty() { filled } else { fields };
            Ok(())
        })? {}
        if is_totals_row {
            reading.note(format_args!("line {line} was skipped as a row of totals"));
        }
        if filled == 0 || is_totals_row {
            return Ok(None);
        }
        // An extra field may have moved x and y. Between spaces, so may a missing one.
        let may_have_moved = layout.separator == Separator::SPACE
            && columns.axes.iter().chain(&columns.value).any(|&index| index > 1);
        if filled > columns.count || fields < columns.count && may_have_moved {
            return Err(Location::line(line).error(reading, columns.wrong_count(filled)));
        }
        let [x, y] = [0, 1].map(|axis| {
            let location = Location { line, column: columns.axes[axis] as u64 + 1 };
            let value = point[axis].take().unwrap_or_else(|| parse(b""));
            value.map_err(|cause| location.error(reading, cause))
        });
        let location = Location { line, column: columns.value.unwrap_or(0) as u64 + 1 };
        let point = [x?, y?];
        Ok(is_kept.map_err(|cause| location.error(reading, cause))?.then_some(point))
    }
}

/// Splits `bytes` at line ends. An unfinished last line is left out, unless it is the only line.
fn split_chunks(bytes: &[u8]) -> Vec<Range<usize>> {
    let end = memchr::memrchr(b'\n', bytes).map_or(1, |last| last + 1);
    let from = |start: usize| {
        let min_end = end.min(start + CHUNK_BYTES);
        start..memchr::memchr(b'\n', &bytes[min_end..end]).map_or(end, |found| min_end + found + 1)
    };
    std::iter::successors(Some(from(0)), |chunk| (chunk.end < end).then(|| from(chunk.end)))
        .collect()
}
