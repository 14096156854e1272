//! Golly's run-length encoding.

use super::encoder::{Container, Encoder, Encoding, Plain, Span};
use super::{Destination, Finished, Sink, Subject};
use crate::error::Result;
use crate::grid::{Edge, Extent, LIFE, RleHeader, Wants, bits};

/// The format's limit.
const LINE_BYTES: usize = 70;

/// A bounded grid is a suffix of the rule, so it takes the format's default if there is none.
pub fn sink<'a>(
    destination: Destination<'a>,
    subject: &Subject,
    header: &RleHeader,
) -> Box<dyn Sink + 'a> {
    let Extent { width, height, .. } = subject.extent;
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
    let file = Plain::new(destination, format!("{position}x = {width}, y = {height}{rule}\n"), b"");
    Encoder::boxed(
        Runs,
        LineWrapper { file, row_ends: 0, open: Vec::new(), full: Vec::new() },
        subject,
    )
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

/// Each row's runs, and a `$` after it.
struct Runs;

impl Encoding for Runs {
    fn wants(&self) -> Wants {
        Wants::default()
    }

    fn cell_bits(&self) -> usize {
        4
    }

    fn encode(&self, span: &Span<'_>, out: &mut Vec<u8>) {
        let width = span.columns.len();
        let (mut start, mut is_set, mut before) = (0, false, 0);
        for (&word, left) in span.cells().iter().zip((0..).step_by(64)) {
            let mut changes = (word ^ (word << 1 | before)) & bits::low_mask(width - left);
            before = word >> 63;
            while changes != 0 {
                let end = left + changes.trailing_zeros() as usize;
                push_run((end - start) as u64, if is_set { b'o' } else { b'b' }, out);
                (start, is_set, changes) = (end, !is_set, changes & (changes - 1));
            }
        }
        if is_set || !span.ends_row() {
            push_run((width - start) as u64, if is_set { b'o' } else { b'b' }, out);
        }
        out.extend(span.ends_row().then_some(b'$'));
    }
}

/// Joins the `$` of empty rows into one run, and breaks the text into lines between runs.
struct LineWrapper<'a> {
    file: Plain<'a>,
    /// Those that are not yet written, and never will be if no set cell follows.
    row_ends: u64,
    /// The text after the last line end, and the lines that wait to be written.
    open: Vec<u8>,
    full: Vec<u8>,
}

impl LineWrapper<'_> {
    fn write_full_lines(&mut self) -> Result<()> {
        let mut rest = &self.open[..];
        self.full.clear();
        while rest.len() > LINE_BYTES {
            let digits = rest[..LINE_BYTES].iter().rev().take_while(|byte| byte.is_ascii_digit());
            let (line, after) = rest.split_at(LINE_BYTES - digits.count());
            self.full.extend_from_slice(line);
            self.full.push(b'\n');
            rest = after;
        }
        self.open.drain(..self.open.len() - rest.len());
        self.file.write(&self.full)
    }
}

impl Container for LineWrapper<'_> {
    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        let mut start = 0;
        for end in memchr::memchr_iter(b'$', bytes).chain([bytes.len()]) {
            if end > start {
                push_run(std::mem::take(&mut self.row_ends), b'$', &mut self.open);
                self.open.extend_from_slice(&bytes[start..end]);
            }
            self.row_ends += u64::from(end < bytes.len());
            start = end + 1;
        }
        self.write_full_lines()
    }

    fn finish(mut self) -> Result<Finished> {
        self.open.push(b'!');
        self.write_full_lines()?;
        self.open.push(b'\n');
        self.file.write(&self.open)?;
        self.file.finish()
    }
}
