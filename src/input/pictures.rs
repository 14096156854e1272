//! BMP, GIF and JPEG, which are decoded whole.

use std::io::{self, Cursor, Read};

use image::codecs::{bmp::BmpDecoder, jpeg::JpegDecoder};
use image::{ImageDecoder, ImageError};

use super::orientation::Orientation;
use super::pixels::{Classifier, Colour, PaletteEntry, PixelFormat, RawRows, Sample};
use super::store::Store;
use super::stream::Stream;
use super::{Reading, doubts, memory};
use crate::error::{Error, Result};
use crate::grid::Raster;
use crate::units::grouped;

/// The most bytes that a picture may take once decoded.
const MOST_BYTES: u64 = 2 << 30;

/// Text may start with `BM` too, but does not go on with the size of a known header.
pub fn is_bmp(start: &[u8]) -> bool {
    start.starts_with(b"BM")
        && matches!(start.get(14..18), Some([12 | 16 | 40 | 52 | 56 | 64 | 108 | 124, 0, 0, 0]))
}

/// The `image` crate's own indexed output is wrong below 8 bits a pixel, and for run lengths. So
/// the palette is swapped for a grey ramp, which makes each pixel's red its index.
pub fn read_bmp<'a>(stream: Stream<'a>, reading: &Reading) -> Result<Raster<'a>> {
    let mut file = read_whole(stream, reading)?;
    let open = |cause| explain(reading, cause);
    let colours =
        BmpDecoder::new(Cursor::new(&file)).map_err(open)?.get_palette().map(<[_]>::to_vec);
    let header_bytes = usize::from(file[14]);
    let is_run_length = header_bytes > 16 && matches!(file.get(30), Some(1 | 2));
    let palette = colours.map(|colours| {
        let pixels_start = u32::from_le_bytes([file[10], file[11], file[12], file[13]]) as usize;
        let end = pixels_start.min(file.len());
        let table = file.get_mut(14 + header_bytes..end).unwrap_or_default();
        let entry_bytes = if header_bytes == 12 { 3 } else { 4 };
        write_ramp(table, entry_bytes);
        // The decoder pads the palette with black.
        colours.into_iter().take(table.len() / entry_bytes).map(PaletteEntry::from_bytes).collect()
    });
    let decoder = BmpDecoder::new(Cursor::new(&file)).map_err(open)?;
    let pixels_a_byte = if is_run_length { 1 << 14 } else { 8 };
    decode(decoder, file.len() as u64 * pixels_a_byte, palette, false, reading)
}

pub fn read_gif<'a>(stream: Stream<'a>, reading: &Reading) -> Result<Raster<'a>> {
    let file = read_whole(stream, reading)?;
    let damaged = |cause| match cause {
        gif::DecodingError::UnexpectedEof => reading.fault("is cut off"),
        cause => undecodable(reading, cause),
    };
    let mut decoder = gif::Decoder::new(&file[..]).map_err(damaged)?;
    let frame = decoder.next_frame_info().map_err(damaged)?.cloned();
    let frame = frame.ok_or_else(|| reading.fault("is a GIF with no frame"))?;
    let size = (decoder.width().into(), decoder.height().into());
    let frame_size = (frame.width.into(), frame.height.into());
    for (width, height) in [size, frame_size] {
        // One code of LZW stands for at most 4,096 pixels.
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
        doubts::only_the_first(reading, "frames");
    }
    if (frame.left, frame.top, frame_size) != (0, 0, size) {
        check_size(size, 2, u64::MAX, reading)?;
        (pixels, format) = (placed(&frame, &pixels, size), format.with_alpha());
    }
    raster(pixels, size, Classifier::new(format.for_reading(reading)?, reading)?, reading)
}

/// A frame's indices at their place in the picture, each with an alpha. The rest is transparent.
fn placed(frame: &gif::Frame<'_>, indices: &[u8], (width, height): (u32, u32)) -> Vec<u8> {
    let mut pixels = vec![[0; 2]; width as usize * height as usize];
    let rows = pixels.chunks_mut(width.max(1) as usize).skip(frame.top.into());
    for (row, indices) in rows.zip(indices.chunks(frame.width.max(1).into())) {
        for (pixel, &index) in row.iter_mut().skip(frame.left.into()).zip(indices) {
            *pixel = [index, u8::MAX];
        }
    }
    pixels.into_flattened()
}

pub fn read_jpeg<'a>(stream: Stream<'a>, reading: &Reading) -> Result<Raster<'a>> {
    let file = read_whole(stream, reading)?;
    // The decoder would fill what is missing with grey.
    if !jpeg_is_whole(&file) {
        return Err(reading.fault("is cut off: it has no end-of-image marker"));
    }
    let decoder = JpegDecoder::new(Cursor::new(&file)).map_err(|cause| explain(reading, cause))?;
    // A block of 64 pixels takes at least one bit.
    decode(decoder, file.len() as u64 * 8 * 64, None, true, reading)
}

fn read_whole(mut stream: Stream<'_>, reading: &Reading) -> Result<Vec<u8>> {
    let mut file = Vec::new();
    let length = stream.remaining().unwrap_or(0) as usize;
    let read = memory::reserve(&mut file, length).and_then(|()| stream.read_to_end(&mut file));
    read.map_err(|cause| reading.failed(&cause))?;
    Ok(file)
}

fn write_ramp(table: &mut [u8], entry_bytes: usize) {
    for (index, entry) in (0..=u8::MAX).zip(table.chunks_exact_mut(entry_bytes)) {
        entry[..3].fill(index);
    }
}

/// Passes the segments before the first scan, whose thumbnails have end markers of their own.
fn jpeg_is_whole(file: &[u8]) -> bool {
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

fn explain(reading: &Reading, cause: ImageError) -> Error {
    match cause {
        ImageError::IoError(cause) if cause.kind() == io::ErrorKind::UnexpectedEof => {
            reading.fault("is cut off")
        }
        cause => undecodable(reading, cause),
    }
}

fn undecodable(reading: &Reading, cause: impl std::fmt::Display) -> Error {
    let words: Vec<_> = cause.to_string().split_whitespace().map(str::to_owned).collect();
    reading.fault(format_args!("cannot be decoded: {}", words.join(" ")))
}

/// Fails before a picture is allocated. `most_pixels` is how many a file of its length could hold.
fn check_size(
    (width, height): (u32, u32),
    pixel_bytes: u8,
    most_pixels: u64,
    reading: &Reading,
) -> Result<()> {
    let size = format!("{} × {}", grouped(width), grouped(height));
    let pixels = u64::from(width) * u64::from(height);
    if pixels > most_pixels {
        let cause =
            format!("is cut off, or its header is wrong: it is too short for {size} pixels");
        return Err(reading.fault(cause));
    }
    let length = pixels.saturating_mul(pixel_bytes.into());
    if length > MOST_BYTES {
        return Err(reading.fault(format_args!(
            "{size} pixels are too many for a format that is decoded whole; convert it to PNG or TIFF"
        )));
    }
    // The decoders keep up to one more copy of the pixels.
    memory::check(2 * length).map_err(|cause| reading.failed(&cause))
}

fn decode(
    mut decoder: impl ImageDecoder,
    most_pixels: u64,
    palette: Option<Vec<PaletteEntry>>,
    is_lossy: bool,
    reading: &Reading,
) -> Result<Raster<'static>> {
    let (size, pixel) = (decoder.dimensions(), decoder.color_type());
    check_size(size, pixel.bytes_per_pixel(), most_pixels, reading)?;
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
    let classifier = Classifier::new(format.for_reading(reading)?, reading)?;
    let orientation = decoder.orientation().ok().filter(|_| !reading.is_placed());
    let turn = orientation.and_then(|tag| Orientation::from_tag(tag.to_exif().into()));
    let mut pixels = vec![0; decoder.total_bytes() as usize];
    if !pixels.is_empty() {
        decoder.read_image(&mut pixels).map_err(|cause| explain(reading, cause))?;
    }
    let raster = raster(pixels, size, classifier, reading)?;
    match turn {
        Some(turn) => turn.apply(raster, reading),
        None => Ok(raster),
    }
}

fn raster(
    pixels: Vec<u8>,
    (width, height): (u32, u32),
    classifier: Classifier,
    reading: &Reading,
) -> Result<Raster<'static>> {
    let stream = Stream::stored(Store::of_bytes(pixels));
    let (size, row_bytes) =
        ((width.into(), height.into()), classifier.format().row_bytes(width as usize));
    RawRows::new(stream, reading, size, row_bytes, |_| false)?.raster(classifier, size.1)
}
