//! Boards as drawings, a character a cell.

use super::encoder::{Encoder, Encoding, Plain, Span};
use super::samples::push_each;
use super::{Destination, Quantity, Sink, Subject};
use crate::grid::Wants;

struct Drawing {
    /// Whether an empty cell shows its count, or a dot.
    shows_counts: bool,
}

pub fn sink<'a>(destination: Destination<'a>, subject: &Subject) -> Box<dyn Sink + 'a> {
    let drawing = Drawing { shows_counts: subject.quantity != Quantity::Cells };
    Encoder::boxed(drawing, Plain::new(destination, "", b""), subject)
}

/// For each 8 cells, a byte of ones on those that are set, the first cell lowest.
const BYTE_MASKS: [u64; 256] = {
    let mut masks = [0; 256];
    let mut cells = 1;
    while cells < 256 {
        masks[cells] = (masks[cells / 2] << 8) | (0xFF * (cells as u64 % 2));
        cells += 1;
    }
    masks
};

impl Encoding for Drawing {
    fn wants(&self) -> Wants {
        Wants { values: self.shows_counts, ..Wants::default() }
    }

    fn cell_bits(&self) -> usize {
        8
    }

    fn encode(&self, span: &Span<'_>, out: &mut Vec<u8>) {
        const MINES: u64 = u64::from_le_bytes([b'*'; 8]);
        let (start, cells) = (out.len(), span.cells());
        if self.shows_counts {
            let digit = |count| [if count == 0 { b' ' } else { b'0' | count }];
            push_each(span.values().bytes(), out, digit);
        }
        out.resize(start + 64 * cells.len(), b'.');
        for (characters, word) in out[start..].as_chunks_mut::<64>().0.iter_mut().zip(cells) {
            for (eight, set) in characters.as_chunks_mut().0.iter_mut().zip(word.to_le_bytes()) {
                let mask = BYTE_MASKS[usize::from(set)];
                *eight = (u64::from_le_bytes(*eight) & !mask | MINES & mask).to_le_bytes();
            }
        }
        out.truncate(start + span.columns.len());
        if span.ends_row() {
            out.push(b'\n');
        }
    }

    fn empty_row(&self, _: u64) -> &'static [u8] {
        b"\n"
    }
}
