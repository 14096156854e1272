//! Boards as text, one character per cell.

use super::encoder::{Encoding, PlainWriter};
use super::samples::push_each;
use super::{Destination, Sink};
use crate::job::LayerInfo;

/// Expands bits to bytes: byte `i` of `BYTE_MASKS[cells]` is 0xFF if bit `i` of `cells` is set.
const BYTE_MASKS: [u64; 256] = {
    let mut masks = [0; 256];
    let mut cells = 1;
    while cells < 256 {
        masks[cells] = (masks[cells / 2] << 8) | (0xFF * (cells as u64 % 2));
        cells += 1;
    }
    masks
};

const MINES: u64 = u64::from_le_bytes([b'*'; 8]);

pub fn sink<'a>(destination: Destination<'a>, layer: &LayerInfo) -> Box<dyn Sink + 'a> {
    // An empty cell shows its count, or a dot if there are no counts.
    let needs_values = !layer.quantity.is_board;
    let empty_rows = ["\n"; 2];
    let encoding = Encoding { needs_values, cell_bits: 8, empty_rows, ..Encoding::default() };
    encoding.sink(PlainWriter::new(destination, "", b""), layer, move |segment, out| {
        let start = out.len();
        let cells = segment.cells();
        if needs_values {
            let digit = |count| [if count == 0 { b' ' } else { b'0' | count }];
            push_each(segment.values().bytes(), out, digit);
        }
        out.resize(start + 64 * cells.len(), b'.');
        for (characters, word) in out[start..].as_chunks_mut::<64>().0.iter_mut().zip(cells) {
            for (eight, set) in characters.as_chunks_mut().0.iter_mut().zip(word.to_le_bytes()) {
                // For 8 cells at once: character = if set { '*' } else { character }
                let mask = BYTE_MASKS[usize::from(set)];
                *eight = (u64::from_le_bytes(*eight) & !mask | MINES & mask).to_le_bytes();
            }
        }
        out.truncate(start + segment.columns.len());
        if segment.ends_row() {
            out.push(b'\n');
        }
    })
}
