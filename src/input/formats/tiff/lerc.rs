//! A strip or tile in Esri's LERC.

use std::io;

use bytemuck::cast_slice;
use lerc_core::PixelData;

use super::layout::ChunkLayout;
use crate::input::cells::NumberKind;

/// Returns the pixels in libtiff's layout.
pub fn decode(mut blobs: &[u8], layout: &ChunkLayout) -> io::Result<Vec<u8>> {
    let mismatch = || io::Error::other("its LERC has other pixels than the header declares");
    let pixel_bytes = layout.row_bytes / layout.chunk_width;
    let mut pixels = Vec::new();
    let mut filled = 0;
    // One blob holds all of a pixel's samples, unless the bands have masks of their own.
    while filled < pixel_bytes {
        let info = lerc_reader::inspect_first(blobs).map_err(io::Error::other)?;
        let sample_bytes = layout.sample.bits / 8;
        let blob_bytes = info.depth as usize * sample_bytes;
        let length = info.height as usize * layout.row_bytes;
        if info.width as usize != layout.chunk_width
            || u64::from(info.height) > layout.stored_rows()
            || info.data_type.byte_len() * 8 != layout.sample.bits
            || !(1..=pixel_bytes - filled).contains(&blob_bytes)
            || filled > 0 && length != pixels.len()
        {
            return Err(mismatch());
        }
        let mut decoded = lerc_reader::decode_first(blobs).map_err(io::Error::other)?;
        blobs = blobs.get(info.blob_size..).unwrap_or_default();
        if let Some(mask) = &decoded.mask {
            put_nan(&mut decoded.pixels, mask, info.depth as usize);
        }
        pixels.resize(length, 0);
        let samples = bytes_of(&decoded.pixels).chunks_exact(blob_bytes);
        for (pixel, samples) in pixels.chunks_exact_mut(pixel_bytes).zip(samples) {
            pixel[filled..][..blob_bytes].copy_from_slice(samples);
        }
        filled += blob_bytes;
        // An alpha band of only 0 and 255 is stored as the mask.
        let is_bytes = sample_bytes == 1 && layout.sample.kind == NumberKind::Unsigned;
        if is_bytes && filled + 1 == pixel_bytes && info.remaining_band_count == 0 {
            let is_opaque =
                |index: usize| decoded.mask.as_ref().is_none_or(|mask| mask[index] != 0);
            for (index, pixel) in pixels.chunks_exact_mut(pixel_bytes).enumerate() {
                pixel[filled] = if is_opaque(index) { 255 } else { 0 };
            }
            break;
        }
    }
    Ok(pixels)
}

/// In float data, a masked pixel is NaN.
fn put_nan(pixels: &mut PixelData, mask: &[u8], depth: usize) {
    fn fill<T: Copy>(samples: &mut [T], mask: &[u8], depth: usize, nan: T) {
        let masked = samples.chunks_exact_mut(depth).zip(mask).filter(|(_, valid)| **valid == 0);
        masked.for_each(|(pixel, _)| pixel.fill(nan));
    }
    match pixels {
        PixelData::F32(samples) => fill(samples, mask, depth, f32::NAN),
        PixelData::F64(samples) => fill(samples, mask, depth, f64::NAN),
        _ => {}
    }
}

fn bytes_of(pixels: &PixelData) -> &[u8] {
    match pixels {
        PixelData::I8(samples) => cast_slice(samples),
        PixelData::U8(samples) => samples,
        PixelData::I16(samples) => cast_slice(samples),
        PixelData::U16(samples) => cast_slice(samples),
        PixelData::I32(samples) => cast_slice(samples),
        PixelData::U32(samples) => cast_slice(samples),
        PixelData::F32(samples) => cast_slice(samples),
        PixelData::F64(samples) => cast_slice(samples),
    }
}
