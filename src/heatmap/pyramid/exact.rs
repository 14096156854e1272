//! Encodes a tile's exact values and marks for the page.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::quantizer::Quantizer;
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

/// Appends a tile's exact cells as a JSON object. `picture` was made from `pixels`.
///
/// | key | holds |
/// | --- | --- |
/// | `marks` | for each row from the top: its set cells and then, for `squares`, its anchors |
/// | `indices`, `bits`, `low`, `bins` | the picture's PNG rows. A value is `low + index`; the index `bins` is nodata. |
/// | or else `floats` | the deltas between the bits of successive floats: all first bytes, all second bytes, and so on |
///
/// Each string is a zlib stream in Base64. That needs no escapes, and a JSON serializer's search for
/// them would take as long as the encoding.
pub fn append_exact_cells(
    json: &mut String,
    pixels: &Pixels,
    picture: &Picture,
    marks: &[MarkRow],
) {
    json.push_str(r#"{"marks":""#);
    BASE64_STANDARD.encode_string(deflate_runs(bytemuck::cast_slice(marks)), json);
    match picture.counts {
        Some(Quantizer { low, bins, .. }) => {
            let bits = picture.image.depth;
            json.push_str(&format!(r#"","low":{low},"bins":{bins},"bits":{bits},"indices":""#));
            BASE64_STANDARD.encode_string(&picture.image.stream, json);
        }
        None => {
            json.push_str(r#"","floats":""#);
            BASE64_STANDARD.encode_string(deflate_runs(&shuffled_deltas(&pixels.values)), json);
        }
    }
    json.push_str(r#""}"#);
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
