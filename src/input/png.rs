//! PNG, streamed row by row. An interlaced picture is first put aside as bits.

use std::io::{self, BufRead, Cursor, Read, Seek, SeekFrom};

use png::{ColorType, Decoder, DecodingError, Info, Limits, Reader};

use super::patch::{Patch, both};
use super::pixels::{Classifier, Colour, PaletteEntry, PixelFormat, Sample, Scanlines, scan};
use super::shelf::{Shelf, ShelfWriter};
use super::stream::{BLOCK_BYTES, Stream};
use super::{Reading, doubts};
use crate::error::{Error, Result};
use crate::grid::{Raster, RowSource, RowsMut, bits};

/// The most that deflate can expand.
pub const DEFLATE_RATIO: u64 = 1032;

pub fn read<'a>(mut stream: Stream<'a>, reading: &Reading) -> Result<Raster<'a>> {
    let in_header = |cause| explain(reading, "before its first row", cause);
    let start = stream.peek(64).map_err(|cause| reading.failed(&cause))?;
    let header = Decoder::new(Cursor::new(start)).read_header_info().map_err(in_header)?.clone();
    let size = (u64::from(header.width), u64::from(header.height));
    let width = reading.checked_width(size.0, size.1)?;
    let row_bytes = header.raw_row_length() - 1;
    let least_bytes = row_bytes as u128 * u128::from(size.1) / u128::from(DEFLATE_RATIO);
    stream.check_room(reading, size, least_bytes)?;

    let limits = Limits { bytes: Limits::default().bytes.saturating_add(row_bytes) };
    let mut decoder = Decoder::new_with_limits(Unseekable(stream), limits);
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let reader = decoder.read_info().map_err(in_header)?;
    let info = reader.info();
    if info.frame_control.is_some_and(|frame| (frame.width, frame.height) != header.size()) {
        return Err(reading.fault("is damaged: its first frame is not the size of the picture"));
    }
    let still = u32::from(info.frame_control.is_none());
    if info.animation_control.is_some_and(|animation| animation.num_frames > 1 - still) {
        doubts::only_the_first(reading, "frames");
    }
    let format =
        pixel_format(info).ok_or_else(|| reading.fault("is damaged: it has no palette"))?;
    let classifier = Classifier::new(format, reading);
    let lines = Lines { reader, reading: reading.clone(), row_bytes, row: 0, bytes: Vec::new() };
    if header.interlaced {
        deinterlace(lines, classifier, width, size.1)
    } else {
        Ok(scan(lines, classifier, width, size.1))
    }
}

fn explain(reading: &Reading, place: &str, cause: DecodingError) -> Error {
    match cause {
        DecodingError::IoError(cause) if cause.kind() == io::ErrorKind::UnexpectedEof => {
            reading.fault(format_args!("is cut off {place}"))
        }
        DecodingError::IoError(cause) => reading.failed(&cause),
        cause => reading.fault(format_args!("is damaged {place}: {cause}")),
    }
}

fn pixel_format(info: &Info<'_>) -> Option<PixelFormat> {
    let sample = Sample::unsigned(info.bit_depth as usize);
    let transparency = info.trns.as_deref().unwrap_or_default();
    let colour = match info.color_type {
        ColorType::Grayscale | ColorType::GrayscaleAlpha => Colour::BlackIsZero,
        ColorType::Rgb | ColorType::Rgba => Colour::Rgb,
        ColorType::Indexed => {
            let entry = |(index, &rgb): (usize, &[u8; 3])| PaletteEntry {
                transparent: transparency.get(index).is_some_and(|&alpha| alpha < 128),
                ..PaletteEntry::from_bytes(rgb)
            };
            let colours = info.palette.as_deref()?.as_chunks().0;
            Colour::Palette(colours.iter().enumerate().map(entry).collect())
        }
    };
    let format = PixelFormat::new(sample, colour);
    Some(match info.color_type {
        ColorType::GrayscaleAlpha | ColorType::Rgba => format.with_alpha(),
        ColorType::Grayscale | ColorType::Rgb if !transparency.is_empty() => {
            // The decoder has cut each level to one byte, unless the samples have two.
            let level = Sample::unsigned(sample.bits.max(8));
            let key = |channel| level.fetch(transparency, channel % format.colour_channels());
            PixelFormat { transparent: Some([0, 1, 2].map(key)), ..format }
        }
        _ => format,
    })
}

/// The decoder asks for `Seek`, but never uses it.
struct Unseekable<'a>(Stream<'a>);

impl Read for Unseekable<'_> {
    fn read(&mut self, target: &mut [u8]) -> io::Result<usize> {
        self.0.read(target)
    }
}

impl BufRead for Unseekable<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.0.fill_buf()
    }

    fn consume(&mut self, count: usize) {
        self.0.consume(count);
    }
}

impl Seek for Unseekable<'_> {
    fn seek(&mut self, _: SeekFrom) -> io::Result<u64> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

struct Lines<'a> {
    reader: Reader<Unseekable<'a>>,
    reading: Reading,
    /// Of the current pass, in an interlaced picture.
    row_bytes: usize,
    row: u64,
    bytes: Vec<u8>,
}

impl Scanlines for Lines<'_> {
    fn next(&mut self, rows: usize) -> Result<&[u8]> {
        self.bytes.resize(rows * self.row_bytes, 0);
        for row in self.bytes.chunks_exact_mut(self.row_bytes) {
            let explain = |cause| explain(&self.reading, &format!("at row {}", self.row), cause);
            self.reader.read_row(row).map_err(explain)?;
            self.row += 1;
        }
        Ok(&self.bytes)
    }

    /// The last rows' checksum comes after them.
    fn finish(&mut self) -> Result<()> {
        self.reader.finish().map_err(|cause| explain(&self.reading, "after its last row", cause))
    }
}

/// Adam7's passes, as the first column and row, and the steps between columns and rows.
const PASSES: [([usize; 2], [usize; 2]); 7] = [
    ([0, 0], [8, 8]),
    ([4, 0], [8, 8]),
    ([0, 4], [4, 8]),
    ([2, 0], [4, 4]),
    ([0, 2], [2, 4]),
    ([1, 0], [2, 2]),
    ([0, 1], [1, 2]),
];

struct Pass {
    first: [usize; 2],
    step: [usize; 2],
    width: usize,
    /// Where its cells start on the shelves.
    offset: u64,
    shelves: Vec<Shelf>,
}

fn deinterlace(
    mut lines: Lines<'_>,
    mut classifier: Classifier,
    width: usize,
    height: u64,
) -> Result<Raster<'static>> {
    let has_nodata = classifier.has_nodata();
    let (mut writer, mut passes, mut offset) = (ShelfWriter::new(has_nodata), Vec::new(), 0);
    for (first, step) in PASSES {
        let sides = [width, height as usize];
        let [width, height] = [0, 1].map(|i| sides[i].saturating_sub(first[i]).div_ceil(step[i]));
        if width == 0 {
            continue;
        }
        lines.row_bytes = classifier.format().row_bytes(width);
        let batch = BLOCK_BYTES.div_ceil(lines.row_bytes);
        for top in (0..height).step_by(batch) {
            let rows = batch.min(height - top);
            lines.row = (first[1] + top * step[1]) as u64;
            let bytes = lines.next(rows)?;
            let mut patch = Patch::new(width, rows, has_nodata);
            let (cells, valid) = patch.rows_mut(0..rows);
            classifier.fill(bytes, cells, valid);
            writer.push(&patch)?;
        }
        passes.push(Pass { first, step, width, offset, shelves: Vec::new() });
        offset += width as u64 * height as u64;
    }
    lines.finish()?;
    classifier.finish();
    let shelves = writer.finish()?;
    passes.iter_mut().for_each(|pass| pass.shelves.clone_from(&shelves));
    Ok(Raster { width, height, has_nodata, geo: None, rows: Box::new(Woven { passes, next: 0 }) })
}

/// Weaves the passes into whole rows.
struct Woven {
    passes: Vec<Pass>,
    next: usize,
}

impl RowSource for Woven {
    fn read(&mut self, cells: RowsMut<'_>, valid: Option<RowsMut<'_>>) -> Result<()> {
        let top = self.next;
        self.next += cells.height();
        for (plane, mut rows) in both(cells, valid).enumerate() {
            for y in top..self.next {
                let row = rows.row(y - top);
                row.fill(0);
                for pass in self.passes.iter_mut().filter(|pass| y % pass.step[1] == pass.first[1])
                {
                    let start = pass.offset + (y / pass.step[1]) as u64 * pass.width as u64;
                    let (words, first) = pass.shelves[plane].fetch(start, pass.width, 0)?;
                    let starts = (first..first + pass.width).step_by(64 / pass.step[0]);
                    for (word, x) in row.iter_mut().zip(starts) {
                        *word |= spread(bits::word_at(words, x), pass.step[0]) << pass.first[0];
                    }
                }
            }
        }
        Ok(())
    }
}

/// Moves bit `i` to bit `i × step`, for a step that is a power of two.
fn spread(word: u64, step: usize) -> u64 {
    let double = |word: u64, _| {
        let halve =
            |word: u64, shift: u32| (word | word << shift) & (u64::MAX / ((1 << shift) + 1));
        [16, 8, 4, 2, 1].into_iter().fold(word & 0xffff_ffff, halve)
    };
    (0..step.ilog2()).fold(word, double)
}
