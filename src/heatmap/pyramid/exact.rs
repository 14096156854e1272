//! A tile's cells as the page gets them: every value exact, with the mines or the squares.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;

use super::{Picture, Pixels, SIDE};
use crate::grid::bits;
use crate::output::deflate_runs;

/// A bit for each cell in one row of a tile.
pub type MarkRow = [u64; SIDE as usize / 64];

/// The part of a packed row that lies in a tile, given the tile's first column and its width.
pub fn mark_row(row: &[u64], left: usize, width: usize) -> MarkRow {
    let mut marks = MarkRow::default();
    bits::copy(row, left, &mut marks, 0, width);
    marks
}

/// Each text is a zlib stream in Base64.
#[derive(Debug, Serialize)]
pub struct Exact {
    #[serde(flatten)]
    values: Numbers,
    /// For each row from the top its set cells and then, for `squares`, its squares' least corners.
    marks: String,
}

#[derive(Debug, Serialize)]
#[serde(untagged)]
enum Numbers {
    /// The picture's own rows, whose indices count up from `low`.
    Indices { low: f32, bins: u8, bits: u8, indices: String },
    /// The differences between the bits of successive floats, a byte plane at a time.
    Floats { floats: String },
}

impl Exact {
    /// `picture` was made from `pixels`.
    pub fn new(pixels: &Pixels, picture: &Picture, marks: &[MarkRow]) -> Self {
        let values = match picture.counts {
            Some(quantizer) => Numbers::Indices {
                low: quantizer.low,
                bins: quantizer.bins,
                bits: picture.image.depth,
                indices: BASE64_STANDARD.encode(&picture.image.stream),
            },
            None => Numbers::Floats { floats: packed(&byte_planes(&pixels.values)) },
        };
        Self { values, marks: packed(bytemuck::cast_slice(marks)) }
    }
}

fn packed(bytes: &[u8]) -> String {
    BASE64_STANDARD.encode(deflate_runs(bytes))
}

fn byte_planes(values: &[f32]) -> Vec<u8> {
    let mut planes = vec![0; size_of_val(values)];
    let mut previous = 0;
    for (index, bits) in values.iter().map(|value| value.to_bits()).enumerate() {
        let difference = bits.wrapping_sub(std::mem::replace(&mut previous, bits));
        for (plane, byte) in difference.to_le_bytes().into_iter().enumerate() {
            planes[plane * values.len() + index] = byte;
        }
    }
    planes
}
