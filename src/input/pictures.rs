//! BMP, GIF and JPEG, which the `image` crate decodes whole.
//!
//! That crate gives colours, never palette indices. So a palette is taken out before decoding and
//! a grey ramp put in its place, which makes each pixel's red its index.

use std::io::{self, Cursor, Read};

use image::codecs::{bmp::BmpDecoder, gif::GifDecoder, jpeg::JpegDecoder};
use image::{ImageDecoder, ImageError};

use super::pixels::{Classifier, Colour, PaletteEntry, PixelFormat, RawRows, Sample};
use super::store::Store;
use super::stream::Stream;
use super::turned::Turn;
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
        write_ramp(table, if header_bytes == 12 { 3 } else { 4 });
        colours.into_iter().map(PaletteEntry::from_bytes).collect()
    });
    let decoder = BmpDecoder::new(Cursor::new(&file)).map_err(open)?;
    let pixels_a_byte = if is_run_length { 1 << 14 } else { 8 };
    decode(decoder, file.len() as u64 * pixels_a_byte, palette, reading)
}

pub fn read_gif<'a>(stream: Stream<'a>, reading: &Reading) -> Result<Raster<'a>> {
    let mut file = read_whole(stream, reading)?;
    let cut_off = || reading.fault("is cut off or damaged before the end of its first frame");
    let (table, has_more_frames) = first_gif_frame(&file).ok_or_else(cut_off)?;
    if has_more_frames {
        doubts::only_the_first(reading, "frames");
    }
    let colours = file[table.clone()].as_chunks().0.iter().copied();
    let palette = colours.map(PaletteEntry::from_bytes).collect();
    write_ramp(&mut file[table], 3);
    let decoder = GifDecoder::new(Cursor::new(&file)).map_err(|cause| explain(reading, cause))?;
    decode(decoder, file.len() as u64 * 4096, Some(palette), reading)
}

pub fn read_jpeg<'a>(stream: Stream<'a>, reading: &Reading) -> Result<Raster<'a>> {
    let file = read_whole(stream, reading)?;
    // The decoder would fill what is missing with grey.
    if !jpeg_is_whole(&file) {
        return Err(reading.fault("is cut off: it has no end-of-image marker"));
    }
    let decoder = JpegDecoder::new(Cursor::new(&file)).map_err(|cause| explain(reading, cause))?;
    // A block of 64 pixels takes at least one bit.
    decode(decoder, file.len() as u64 * 8 * 64, None, reading)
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

/// Where the first frame's palette is, and whether another frame follows.
fn first_gif_frame(file: &[u8]) -> Option<(std::ops::Range<usize>, bool)> {
    let table = |flags_at: usize, start: usize| {
        let flags = file.get(flags_at)?;
        Some(start..start + if flags & 0x80 == 0 { 0 } else { 6 << (flags & 7) })
    };
    let past_blocks = |mut at: usize| loop {
        match *file.get(at)? {
            0 => return Some(at + 1),
            length => at += 1 + usize::from(length),
        }
    };
    let past_extensions = |mut at: usize| {
        while file.get(at) == Some(&b'!') {
            at = past_blocks(at + 2)?;
        }
        Some(at)
    };
    let global = table(10, 13)?;
    let frame = past_extensions(global.end).filter(|&at| file.get(at) == Some(&b','))?;
    let local = table(frame + 9, frame + 10)?;
    let next = past_extensions(past_blocks(local.end + 1)?);
    let has_more = next.is_some_and(|at| file.get(at) == Some(&b','));
    Some((if local.is_empty() { global } else { local }, has_more))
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
        cause => {
            let words: Vec<_> = cause.to_string().split_whitespace().map(str::to_owned).collect();
            reading.fault(format_args!("cannot be decoded: {}", words.join(" ")))
        }
    }
}

/// `most_pixels` is how many a file of its length could describe.
fn decode(
    mut decoder: impl ImageDecoder,
    most_pixels: u64,
    palette: Option<Vec<PaletteEntry>>,
    reading: &Reading,
) -> Result<Raster<'static>> {
    let (width, height) = decoder.dimensions();
    let size = format!("{} × {}", grouped(width), grouped(height));
    if u64::from(width) * u64::from(height) > most_pixels {
        let cause =
            format!("is cut off, or its header is wrong: it is too short for {size} pixels");
        return Err(reading.fault(cause));
    }
    let length = decoder.total_bytes();
    if length > MOST_BYTES {
        return Err(reading.fault(format_args!(
            "{size} pixels are too many for a format that is decoded whole; convert it to PNG or TIFF"
        )));
    }
    // The decoders keep up to one more copy of the pixels.
    memory::check(2 * length).map_err(|cause| reading.failed(&cause))?;
    let pixel = decoder.color_type();
    let channels = usize::from(pixel.channel_count());
    let colour = match palette {
        Some(palette) => Colour::Palette(palette),
        None if pixel.has_color() => Colour::Rgb,
        None => Colour::BlackIsZero,
    };
    let format = PixelFormat {
        interleaved: channels,
        alpha: pixel.has_alpha().then_some(channels - 1),
        ..PixelFormat::new(Sample::unsigned(8), colour)
    };
    let classifier = Classifier::new(format.for_reading(reading)?, reading)?;
    let orientation = decoder.orientation().ok().filter(|_| !reading.is_placed());
    let turn = orientation.and_then(|tag| Turn::from_orientation(tag.to_exif().into()));
    let mut limits = image::Limits::no_limits();
    // A GIF's frame has a size of its own, which may be wrong too.
    limits.max_alloc = Some(MOST_BYTES.min(most_pixels * 4));
    decoder.set_limits(limits).map_err(|cause| explain(reading, cause))?;
    let mut pixels = vec![0; length as usize];
    if length > 0 {
        decoder.read_image(&mut pixels).map_err(|cause| explain(reading, cause))?;
    }

    let (size, row_bytes) =
        ((width.into(), height.into()), classifier.format().row_bytes(width as usize));
    let rows =
        RawRows::new(Stream::stored(Store::of_bytes(pixels)), reading, size, row_bytes, |_| false)?;
    let raster = rows.raster(classifier, size.1)?;
    match turn {
        Some(turn) => turn.apply(raster, reading),
        None => Ok(raster),
    }
}
