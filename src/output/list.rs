//! A CSV list of unit squares, each by its corner with the minimum x and y.

use super::encoder::{Encoding, PlainWriter};
use super::{Destination, PointResult, Sink};
use crate::error::Result;
use crate::grid::{Extent, GeoTags, Kind, bits};
use crate::job::LayerInfo;

/// Returns a sink that lists the squares in row order, in the input's coordinates.
pub fn list_sink<'a>(to: Destination<'a>, layer: &LayerInfo) -> Result<Box<dyn Sink + 'a>> {
    let Extent { x, y, .. } = layer.extent;
    // Only points with a cell size have a position.
    let transform =
        layer.geo.as_ref().filter(|_| layer.kind == Kind::Points).and_then(GeoTags::transform);
    let side = transform.map(|transform| CellSide::new(transform[1]));
    let encoding = Encoding {
        needs_anchors: true,
        // An average: most cells write nothing, and the others a whole line.
        cell_bits: 16,
        encode_points: Some(Box::new(move |cells: &[PointResult], out: &mut Vec<u8>| {
            for &PointResult { point: [x, y], .. } in cells.iter().filter(|cell| cell.is_anchor) {
                push_lines(std::iter::once(x), y, side, out);
            }
        })),
        ..Encoding::default()
    };
    Ok(encoding.sink(PlainWriter::new(to, "x,y\n", b""), layer, move |segment, out| {
        // A region may reach past the end of `i64`, though no square does.
        let left = x.wrapping_add(segment.columns.start as i64);
        let columns = bits::ones(segment.anchors(), segment.columns.len());
        let y = y.wrapping_add_unsigned(segment.y());
        push_lines(columns.map(|column| left + column as i64), y, side, out);
    }))
}

/// A cell's side in the points' units: `digits` × 10^`exponent`. Products of it stay exact.
#[derive(Clone, Copy)]
struct CellSide {
    digits: i128,
    exponent: i32,
}

impl CellSide {
    fn new(side: f64) -> Self {
        let text = format!("{side:e}");
        let (mantissa, exponent) = text.split_once('e').expect("the format has an exponent");
        let digits = mantissa.replace('.', "");
        let exponent = exponent.parse::<i32>().unwrap_or(0) + 1 - digits.len() as i32;
        Self { digits: digits.parse().unwrap_or(1), exponent }
    }

    /// Returns the least coordinate of a cell.
    fn times(self, cell: i64) -> f64 {
        format!("{}e{}", self.digits * i128::from(cell), self.exponent).parse().unwrap_or(f64::NAN)
    }
}

/// Appends a line for each `x` in one row.
fn push_lines(xs: impl Iterator<Item = i64>, y: i64, side: Option<CellSide>, out: &mut Vec<u8>) {
    if let Some(side) = side {
        return xs
            .for_each(|x| out.extend(format!("{},{}\n", side.times(x), side.times(y)).bytes()));
    }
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
