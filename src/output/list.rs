//! The least corner of each unit square, as CSV.

use super::encoder::{Encoder, Encoding, Plain, Span};
use super::{Destination, Finished, Scattered, Sink, Slab, Subject};
use crate::error::Result;
use crate::grid::{Wants, bits};

/// How many scattered cells one thread takes at a time.
const PIECE_CELLS: usize = 1 << 13;

/// A sink that lists the squares in row order, in the input's coordinates.
pub fn list_sink<'a>(
    destination: Destination<'a>,
    subject: &Subject,
) -> Result<Box<dyn Sink + 'a>> {
    let anchors = Anchors { origin: [subject.extent.x, subject.extent.y] };
    Ok(Box::new(List(Encoder::new(anchors, Plain::new(destination, "x,y\n", b""), subject))))
}

/// Appends a line for each `x` in one row.
fn push_lines(xs: impl Iterator<Item = i64>, y: i64, out: &mut Vec<u8>) {
    let (mut x_digits, mut y_digits) = (itoa::Buffer::new(), itoa::Buffer::new());
    let y = y_digits.format(y).as_bytes();
    xs.for_each(|x| {
        out.extend_from_slice(x_digits.format(x).as_bytes());
        out.push(b',');
        out.extend_from_slice(y);
        out.push(b'\n');
    });
}

struct Anchors {
    origin: [i64; 2],
}

impl Encoding for Anchors {
    fn wants(&self) -> Wants {
        Wants { anchors: true, ..Wants::default() }
    }

    /// Most cells take nothing, and the others a line.
    fn cell_bits(&self) -> usize {
        16
    }

    fn encode(&self, span: &Span<'_>, out: &mut Vec<u8>) {
        // A region may reach past the end of `i64`, though no square does.
        let left = self.origin[0].wrapping_add(span.columns.start as i64);
        let xs = bits::ones(span.anchors(), span.columns.len()).map(|x| left + x as i64);
        push_lines(xs, self.origin[1].wrapping_add_unsigned(span.y()), out);
    }
}

struct List<'a>(Encoder<Anchors, Plain<'a>>);

impl Sink for List<'_> {
    fn wants(&self) -> Wants {
        self.0.wants()
    }

    fn accept(&mut self, slab: &Slab<'_>) -> Result<()> {
        self.0.accept(slab)
    }

    fn accept_scattered(&mut self, cells: &[Scattered]) -> Result<()> {
        self.0.write_pieces(cells.chunks(PIECE_CELLS), |_, piece, out| {
            for &Scattered { point: [x, y], .. } in piece.iter().filter(|cell| cell.is_anchor) {
                push_lines(std::iter::once(x), y, out);
            }
        })
    }

    fn finish(self: Box<Self>) -> Result<Finished> {
        Box::new(self.0).finish()
    }
}
