//! A CSV list of unit squares, each by its corner with the minimum x and y.

use super::encoder::{Encoding, PlainWriter};
use super::{Destination, PointResult, Sink};
use crate::error::Result;
use crate::grid::{Extent, bits};
use crate::job::LayerInfo;

/// Returns a sink that lists the squares in row order, in the input's coordinates.
pub fn list_sink<'a>(to: Destination<'a>, layer: &LayerInfo) -> Result<Box<dyn Sink + 'a>> {
    let Extent { x, y, .. } = layer.extent;
    let encoding = Encoding {
        needs_anchors: true,
        // An average: most cells write nothing, and the others a whole line.
        cell_bits: 16,
        encode_points: Some(push_points),
        ..Encoding::default()
    };
    Ok(encoding.sink(PlainWriter::new(to, "x,y\n", b""), layer, move |segment, out| {
        // A region may reach past the end of `i64`, though no square does.
        let left = x.wrapping_add(segment.columns.start as i64);
        let columns = bits::ones(segment.anchors(), segment.columns.len());
        push_lines(
            columns.map(|column| left + column as i64),
            y.wrapping_add_unsigned(segment.y()),
            out,
        );
    }))
}

fn push_points(cells: &[PointResult], out: &mut Vec<u8>) {
    for &PointResult { point: [x, y], .. } in cells.iter().filter(|cell| cell.is_anchor) {
        push_lines(std::iter::once(x), y, out);
    }
}

/// Appends a line for each `x` in one row.
fn push_lines(xs: impl Iterator<Item = i64>, y: i64, out: &mut Vec<u8>) {
    let mut x_digits = itoa::Buffer::new();
    let mut y_digits = itoa::Buffer::new();
    let y = y_digits.format(y).as_bytes();
    xs.for_each(|x| {
        out.extend_from_slice(x_digits.format(x).as_bytes());
        out.push(b',');
        out.extend_from_slice(y);
        out.push(b'\n');
    });
}
