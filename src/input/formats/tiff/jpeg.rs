//! A strip or tile in JPEG.

use std::io;

use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::layout::ChunkLayout;

const START_OF_IMAGE: &[u8] = b"\xff\xd8";
const END_OF_IMAGE: &[u8] = b"\xff\xd9";

pub fn decode(chunk: &[u8], layout: &ChunkLayout) -> io::Result<Vec<u8>> {
    // The shared tables are a JPEG file without pixels, and a chunk is one without tables.
    let file = match layout.jpeg_tables.strip_suffix(END_OF_IMAGE) {
        Some(tables) => [tables, chunk.strip_prefix(START_OF_IMAGE).unwrap_or(chunk)].concat(),
        None => chunk.to_vec(),
    };
    // Some writers pad the last strip, or round a strip up to whole JPEG blocks.
    let max_rows = layout.stored_rows().next_multiple_of(16) as usize;
    // Strict decoding finds more damage, but refuses two channels.
    let options = DecoderOptions::default()
        .set_strict_mode(layout.row_bytes != 2 * layout.chunk_width)
        .set_max_width(layout.chunk_width)
        .set_max_height(max_rows);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(&file), options);
    decoder.decode_headers().map_err(io::Error::other)?;
    // The TIFF tags define the channels, so only YCbCr is converted.
    let stored = decoder.input_colorspace().filter(|_| !layout.is_ycbcr);
    let channels = stored.unwrap_or(ColorSpace::RGB);
    decoder.set_options(options.jpeg_set_out_colorspace(channels));
    let width = decoder.dimensions().map_or(0, |(width, _)| width);
    if width * channels.num_components() != layout.row_bytes {
        return Err(io::Error::other("its JPEG has other pixels than the header declares"));
    }
    decoder.decode().map_err(io::Error::other)
}
