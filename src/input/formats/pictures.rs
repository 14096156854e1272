//! BMP, GIF and JPEG, which are decoded whole.

use std::io::{self, Cursor, Read};

use image::codecs::{bmp::BmpDecoder, jpeg::JpegDecoder};
use image::{ImageDecoder, ImageError};

use super::{Orientation, PictureRaster};
use crate::error::{Error, Result};
use crate::grid::Raster;
use crate::input::cells::{Classifier, Colour, PaletteEntry, PixelFormat, RawRows, Sample};
use crate::input::io::{InputStream, Store, memory};
use crate::input::{Reading, ambiguity};
use crate::units::grouped;

const MAX_DECODED_BYTES: u64 = 2 << 30;

/// Text may start with `BM` too, but does not continue with the size of a known header.
pub fn is_bmp(start: &[u8]) -> bool {
    start.starts_with(b"BM")
        && matches!(start.get(14..18), Some([12 | 16 | 40 | 52 | 56 | 64 | 108 | 124, 0, 0, 0]))
}

/// The `image` crate's indexed output is wrong below 8 bits a pixel, and for run lengths. So the
/// palette is replaced with a grey ramp, which makes each pixel's red level its index.
pub fn read_bmp<'a>(stream: InputStream<'a>, reading: &Reading) -> Result<PictureRaster<'a>> {
    let mut file = read_whole(stream, reading)?;
    let damaged = |cause| image_error(reading, cause);
    let colours =
        BmpDecoder::new(Cursor::new(&file)).map_err(damaged)?.get_palette().map(<[_]>::to_vec);
    let header_bytes = usize::from(file[14]);
    let is_run_length = header_bytes > 16 && matches!(file.get(30), Some(1 | 2));
    let palette = colours.map(|colours| {
        let pixels_start = u32::from_le_bytes([file[10], file[11], file[12], file[13]]) as usize;
        let end = pixels_start.min(file.len());
        let table = file.get_mut(14 + header_bytes..end).unwrap_or_default();
        let entry_bytes = if header_bytes == 12 { 3 } else { 4 };
        for (index, entry) in (0..=u8::MAX).zip(table.chunks_exact_mut(entry_bytes)) {
            entry[..3].fill(index);
        }
        // The decoder pads the palette with black.
        colours.into_iter().take(table.len() / entry_bytes).map(PaletteEntry::from_bytes).collect()
    });
    let decoder = BmpDecoder::new(Cursor::new(&file)).map_err(damaged)?;
    let pixels_per_byte = if is_run_length { 1 << 14 } else { 8 };
    decode(decoder, file.len() as u64 * pixels_per_byte, palette, false, reading)
}

pub fn read_gif<'a>(stream: InputStream<'a>, reading: &Reading) -> Result<PictureRaster<'a>> {
    let file = read_whole(stream, reading)?;
    let damaged = |cause| match cause {
        gif::DecodingError::UnexpectedEof => reading.error("is cut off"),
        cause => undecodable(reading, cause),
    };
    let mut decoder = gif::Decoder::new(&file[..]).map_err(damaged)?;
    let frame = decoder.next_frame_info().map_err(damaged)?.cloned();
    let frame = frame.ok_or_else(|| reading.error("is a GIF with no frame"))?;
    let size = (decoder.width().into(), decoder.height().into());
    let frame_size = (frame.width.into(), frame.height.into());
    for (width, height) in [size, frame_size] {
        // One LZW code expands to at most 4,096 pixels.
        check_size((width, height), 1, file.len() as u64 * 4096, reading)?;
    }

    let colours = decoder.palette().map_err(damaged)?.as_chunks().0;
    let entry = |(index, &rgb)| PaletteEntry {
        transparent: frame.transparent == Some(index),
        ..PaletteEntry::from_bytes(rgb)
    };
    let mut palette = Colour::of_palette((0..=u8::MAX).zip(colours).map(entry).collect(), reading);
    if let Colour::Palette(entries) | Colour::Legend(entries) = &mut palette {
        entries.resize(256, PaletteEntry { transparent: true, ..PaletteEntry::BLACK });
    }
    let mut format = PixelFormat::new(Sample::unsigned(8), palette);
    let mut pixels = vec![0; decoder.buffer_size()];
    if !pixels.is_empty() {
        decoder.read_into_buffer(&mut pixels).map_err(damaged)?;
    }
    if matches!(decoder.next_frame_info(), Ok(Some(_))) {
        ambiguity::only_the_first(reading, "frames");
    }
    if (frame.left, frame.top, frame_size) != (0, 0, size) {
        check_size(size, 2, u64::MAX, reading)?;
        pixels = place_frame(&frame, &pixels, size);
        format = format.with_alpha();
    }
    let classifier = Classifier::new(format.for_reading(reading)?, reading)?;
    Ok(PictureRaster { raster: raster(pixels, size, classifier, reading)?, bands: 1 })
}

/// Positions a frame in the picture, as pairs of index and alpha. The rest is transparent.
fn place_frame(frame: &gif::Frame<'_>, indices: &[u8], (width, height): (u32, u32)) -> Vec<u8> {
    let mut pixels = vec![[0; 2]; width as usize * height as usize];
    let rows = pixels.chunks_mut(width.max(1) as usize).skip(frame.top.into());
    for (row, indices) in rows.zip(indices.chunks(frame.width.max(1).into())) {
        for (pixel, &index) in row.iter_mut().skip(frame.left.into()).zip(indices) {
            *pixel = [index, u8::MAX];
        }
    }
    pixels.into_flattened()
}

pub fn read_jpeg<'a>(stream: InputStream<'a>, reading: &Reading) -> Result<PictureRaster<'a>> {
    let file = read_whole(stream, reading)?;
    // The decoder would fill what is missing with grey.
    if !jpeg_is_complete(&file) {
        return Err(reading.error("is cut off: it has no end-of-image marker"));
    }
    let decoder =
        JpegDecoder::new(Cursor::new(&file)).map_err(|cause| image_error(reading, cause))?;
    // A block of 64 pixels takes at least one bit.
    decode(decoder, file.len() as u64 * 8 * 64, None, true, reading)
}

fn read_whole(mut stream: InputStream<'_>, reading: &Reading) -> Result<Vec<u8>> {
    let mut file = Vec::new();
    let length = stream.remaining().unwrap_or(0) as usize;
    reading.check_io(memory::reserve(&mut file, length))?;
    reading.check_io(stream.read_to_end(&mut file))?;
    Ok(file)
}

/// Looks for the end marker, after the segments before the first scan, which may hold thumbnails.
fn jpeg_is_complete(file: &[u8]) -> bool {
    let mut rest = &file[2..];
    loop {
        let skip = match *rest {
            [0xff, 0xda, ..] => return memchr::memmem::find(rest, b"\xff\xd9").is_some(),
            [0xff, 0xc0..=0xfe, high, low, ..] => 2 + usize::from(u16::from_be_bytes([high, low])),
            [_, ..] => 1,
            [] => return false,
        };
        rest = rest.get(skip..).unwrap_or_default();
    }
}

fn image_error(reading: &Reading, cause: ImageError) -> Error {
    match cause {
        ImageError::IoError(cause) if cause.kind() == io::ErrorKind::UnexpectedEof => {
            reading.error("is cut off")
        }
        cause => undecodable(reading, cause),
    }
}

fn undecodable(reading: &Reading, cause: impl std::fmt::Display) -> Error {
    let cause = Vec::from_iter(cause.to_string().split_whitespace()).join(" ");
    reading.error(format_args!("cannot be decoded: {cause}"))
}

/// Fails if a picture is too large to allocate. `max_pixels` is the limit for the file's length.
fn check_size(
    (width, height): (u32, u32),
    pixel_bytes: u8,
    max_pixels: u64,
    reading: &Reading,
) -> Result<()> {
    let size = format!("{} × {}", grouped(width), grouped(height));
    let pixels = u64::from(width) * u64::from(height);
    if pixels > max_pixels {
        let cause =
            format!("is cut off, or its header is wrong: it is too short for {size} pixels");
        return Err(reading.error(cause));
    }
    let length = pixels.saturating_mul(pixel_bytes.into());
    if length > MAX_DECODED_BYTES {
        return Err(reading.error(format_args!(
            "{size} pixels are too many for a format that is decoded whole; convert it to PNG or TIFF"
        )));
    }
    // The decoders keep up to one more copy of the pixels.
    reading.check_io(memory::check(2 * length))
}

fn decode(
    mut decoder: impl ImageDecoder,
    max_pixels: u64,
    palette: Option<Vec<PaletteEntry>>,
    is_lossy: bool,
    reading: &Reading,
) -> Result<PictureRaster<'static>> {
    let size = decoder.dimensions();
    let pixel = decoder.color_type();
    check_size(size, pixel.bytes_per_pixel(), max_pixels, reading)?;
    let channels = usize::from(pixel.channel_count());
    let colour = match palette {
        Some(palette) => Colour::of_palette(palette, reading),
        None if pixel.has_color() => Colour::Rgb,
        None => Colour::BlackIsZero,
    };
    let format = PixelFormat {
        interleaved: channels,
        is_lossy,
        alpha: pixel.has_alpha().then_some(channels - 1),
        ..PixelFormat::new(Sample::unsigned(8), colour)
    };
    let bands = format.raster_bands();
    let classifier = Classifier::new(format.for_reading(reading)?, reading)?;
    let tag = decoder.orientation().ok().filter(|_| !reading.is_map());
    let orientation = tag.and_then(|tag| Orientation::from_tag(tag.to_exif().into()));
    let mut pixels = vec![0; decoder.total_bytes() as usize];
    if !pixels.is_empty() {
        decoder.read_image(&mut pixels).map_err(|cause| image_error(reading, cause))?;
    }
    let mut raster = raster(pixels, size, classifier, reading)?;
    if let Some(orientation) = orientation {
        raster = orientation.apply(raster, reading)?;
    }
    Ok(PictureRaster { raster, bands })
}

fn raster(
    pixels: Vec<u8>,
    (width, height): (u32, u32),
    classifier: Classifier,
    reading: &Reading,
) -> Result<Raster<'static>> {
    let stream = InputStream::stored(Store::of_bytes(pixels));
    let size = (width.into(), height.into());
    let row_bytes = classifier.format().row_bytes(width as usize);
    RawRows::new(stream, reading, size, row_bytes, |_| false)?.raster(classifier, size.1)
}
