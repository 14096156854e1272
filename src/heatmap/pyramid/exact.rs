//! Encodes a tile's exact values and marks for the page.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;

use super::{Picture, Pixels, SIDE};
use crate::grid::bits;
use crate::output::deflate_runs;

/// A bit for each cell in one row of a tile.
pub type MarkRow = [u64; SIDE as usize / 64];

/// Copies one tile's columns out of a packed row.
pub fn mark_row(row: &[u64], left: usize, width: usize) -> MarkRow {
    let mut marks = MarkRow::default();
    bits::copy(row, left, &mut marks, 0, width);
    marks
}

/// Each string is a zlib stream in Base64.
#[derive(Debug, Serialize)]
pub struct ExactCells {
    #[serde(flatten)]
    values: EncodedValues,
    /// For each row from the top: its set cells and then, for `squares`, its anchors.
    marks: String,
}

#[derive(Debug, Serialize)]
#[serde(untagged)]
enum EncodedValues {
    /// The picture's PNG rows. A value is `low + index`; the index `bins` is nodata.
    Indices { low: f32, bins: u8, bits: u8, indices: String },
    /// The deltas between the bits of successive floats: all first bytes, all second bytes, and so
    /// on.
    Floats { floats: String },
}

impl ExactCells {
    /// `picture` was made from `pixels`.
    pub fn new(pixels: &Pixels, picture: &Picture, marks: &[MarkRow]) -> Self {
        let values = match picture.counts {
            Some(quantizer) => EncodedValues::Indices {
                low: quantizer.low,
                bins: quantizer.bins,
                bits: picture.image.depth,
                indices: BASE64_STANDARD.encode(&picture.image.stream),
            },
            None => EncodedValues::Floats { floats: compress(&shuffled_deltas(&pixels.values)) },
        };
        Self { values, marks: compress(bytemuck::cast_slice(marks)) }
    }
}

fn compress(bytes: &[u8]) -> String {
    BASE64_STANDARD.encode(deflate_runs(bytes))
}

fn shuffled_deltas(values: &[f32]) -> Vec<u8> {
    let mut planes = vec![0; size_of_val(values)];
    let mut previous = 0;
    for (index, bits) in values.iter().map(|value| value.to_bits()).enumerate() {
        let delta = bits.wrapping_sub(std::mem::replace(&mut previous, bits));
        for (plane, byte) in delta.to_le_bytes().into_iter().enumerate() {
            planes[plane * values.len() + index] = byte;
        }
    }
    planes
}
