//! Golly's run-length encoding.

use super::encoder::{Encoding, FileWriter, PlainWriter, RowSegment};
use super::{Destination, Finished, Sink};
use crate::error::Result;
use crate::grid::{Edge, Extent, LIFE, bits};
use crate::job::LayerInfo;

const LINE_BYTES: usize = 70;

/// The header states a bounded grid as a suffix of the rule, so such a grid defaults to Life.
pub fn sink<'a>(destination: Destination<'a>, layer: &LayerInfo) -> Box<dyn Sink + 'a> {
    let header = &layer.rle;
    let Extent { width, height, .. } = layer.extent;
    let grid = match header.edge {
        Some(Edge::Wrap) => format!(":T{width},{height}"),
        Some(_) => format!(":P{width},{height}"),
        None => String::new(),
    };
    let rule = header.rule.as_deref().or(header.edge.map(|_| LIFE));
    let rule = rule.map(|rule| format!(", rule = {rule}{grid}")).unwrap_or_default();
    let position = match header.position {
        [0, 0] => String::new(),
        [x, y] => format!("#CXRLE Pos={x},{y}\n"),
    };
    let file =
        PlainWriter::new(destination, format!("{position}x = {width}, y = {height}{rule}\n"), b"");
    let lines = LineWrapper { file, row_ends: 0, pending: Vec::new(), lines: Vec::new() };
    Encoding { cell_bits: 4, ..Encoding::default() }.sink(lines, layer, push_runs)
}

fn push_run(count: u64, tag: u8, out: &mut Vec<u8>) {
    match count {
        0 => return,
        1 => {}
        2..10 => out.push(b'0' + count as u8),
        _ => out.extend_from_slice(itoa::Buffer::new().format(count).as_bytes()),
    }
    out.push(tag);
}

/// Appends a segment's runs, and a `$` at the end of a row.
fn push_runs(segment: &RowSegment<'_>, out: &mut Vec<u8>) {
    let width = segment.columns.len();
    let mut start = 0;
    let mut is_set = false;
    let mut before = 0;
    for (&word, left) in segment.cells().iter().zip((0..).step_by(64)) {
        // changes[x] = cell[x] != cell[x - 1]
        let mut changes = (word ^ (word << 1 | before)) & bits::low_mask(width - left);
        before = word >> 63;
        while changes != 0 {
            let end = left + changes.trailing_zeros() as usize;
            push_run((end - start) as u64, if is_set { b'o' } else { b'b' }, out);
            start = end;
            is_set = !is_set;
            changes &= changes - 1;
        }
    }
    if is_set || !segment.ends_row() {
        push_run((width - start) as u64, if is_set { b'o' } else { b'b' }, out);
    }
    out.extend(segment.ends_row().then_some(b'$'));
}

/// Merges consecutive `$` into one run, and breaks the text into lines between runs.
struct LineWrapper<'a> {
    file: PlainWriter<'a>,
    /// The number of `$` not yet written. They are dropped if no set cell follows.
    row_ends: u64,
    /// The text not yet broken into lines.
    pending: Vec<u8>,
    /// A reusable buffer for complete lines.
    lines: Vec<u8>,
}

impl LineWrapper<'_> {
    fn write_full_lines(&mut self) -> Result<()> {
        let mut rest = &self.pending[..];
        self.lines.clear();
        while rest.len() > LINE_BYTES {
            let digits = rest[..LINE_BYTES].iter().rev().take_while(|byte| byte.is_ascii_digit());
            let (line, after) = rest.split_at(LINE_BYTES - digits.count());
            self.lines.extend_from_slice(line);
            self.lines.push(b'\n');
            rest = after;
        }
        self.pending.drain(..self.pending.len() - rest.len());
        self.file.write(&self.lines)
    }
}

impl FileWriter for LineWrapper<'_> {
    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        let mut start = 0;
        for end in memchr::memchr_iter(b'$', bytes).chain([bytes.len()]) {
            if end > start {
                push_run(std::mem::take(&mut self.row_ends), b'$', &mut self.pending);
                self.pending.extend_from_slice(&bytes[start..end]);
            }
            self.row_ends += u64::from(end < bytes.len());
            start = end + 1;
        }
        self.write_full_lines()
    }

    fn finish(mut self) -> Result<Finished> {
        self.pending.push(b'!');
        self.write_full_lines()?;
        self.pending.push(b'\n');
        self.file.write(&self.pending)?;
        self.file.finish()
    }
}
