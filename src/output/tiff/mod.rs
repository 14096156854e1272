//! TIFF in deflated strips, in the machine's byte order.
//!
//! The strips come first and the directory last, when their sizes are known. Only then is it
//! known whether the file must be BigTIFF, so the header is filled in at the end too.

mod directory;
mod geo;

use self::directory::{Directory, HEADER_BYTES};
use super::deflate::{Deflater, PIECE_BYTES, Search};
use super::encoder::{Container, Encoder, Encoding, Span};
use super::samples::{Bits, Native, is_smooth, push_each_pair};
use super::{Destination, Finished, Quantity, Sink, Subject};
use crate::error::Result;
use crate::grid::{ValueType, Values};

pub const LONGEST_SIDE: u32 = u32::MAX;

const IMAGE_WIDTH: u16 = 256;
const IMAGE_LENGTH: u16 = 257;
const BITS_PER_SAMPLE: u16 = 258;
const COMPRESSION: u16 = 259;
const PHOTOMETRIC: u16 = 262;
const SAMPLES_PER_PIXEL: u16 = 277;
const ROWS_PER_STRIP: u16 = 278;
const PLANAR_CONFIGURATION: u16 = 284;
const PREDICTOR: u16 = 317;
const SAMPLE_FORMAT: u16 = 339;
const GDAL_NODATA: u16 = 42113;

const DEFLATE: u16 = 8;
const BLACK_IS_ZERO: u16 = 1;
const CHUNKY: u16 = 1;
const HORIZONTAL_DIFFERENCES: u16 = 2;
const UNSIGNED: u16 = 1;
const FLOAT: u16 = 3;

pub fn sink<'a>(destination: Destination<'a>, subject: &Subject) -> Result<Box<dyn Sink + 'a>> {
    let mut directory = describe(subject);
    if subject.quantity == Quantity::Cells {
        in_strips(Bits::Cells, directory, destination, subject)
    } else if is_smooth(subject) {
        directory.put(PREDICTOR, &[HORIZONTAL_DIFFERENCES]);
        in_strips(Differences(Native::of(subject)), directory, destination, subject)
    } else {
        in_strips(Native::of(subject), directory, destination, subject)
    }
}

/// The tags that do not depend on how the cells are encoded.
fn describe(subject: &Subject) -> Directory {
    let value_type = subject.quantity.value_type();
    let mut directory = Directory::default();
    directory.put(IMAGE_WIDTH, &[subject.extent.width as u32]);
    directory.put(IMAGE_LENGTH, &[subject.extent.height as u32]);
    directory.put(COMPRESSION, &[DEFLATE]);
    directory.put(PHOTOMETRIC, &[BLACK_IS_ZERO]);
    directory.put(SAMPLES_PER_PIXEL, &[1_u16]);
    directory.put(PLANAR_CONFIGURATION, &[CHUNKY]);
    if value_type == ValueType::F32 {
        directory.put(SAMPLE_FORMAT, &[FLOAT]);
        // Even a board without nodata can have a window with no valid cell.
        directory.put(GDAL_NODATA, b"nan\0");
    } else {
        directory.put(SAMPLE_FORMAT, &[UNSIGNED]);
        if subject.has_nodata {
            directory.put(GDAL_NODATA, format!("{}\0", value_type.nodata()).as_bytes());
        }
    }
    if let Some(tags) = &subject.geo {
        geo::put(tags, subject.extent, &mut directory);
    }
    directory
}

fn in_strips<'a>(
    encoding: impl Encoding + 'a,
    mut directory: Directory,
    destination: Destination<'a>,
    subject: &Subject,
) -> Result<Box<dyn Sink + 'a>> {
    let (width, height) = (subject.extent.width as u64, subject.extent.height as u64);
    let row_bytes = (width * encoding.cell_bits() as u64).div_ceil(8);
    let strip_rows = (PIECE_BYTES as u64 / row_bytes).clamp(1, height);
    directory.put(BITS_PER_SAMPLE, &[encoding.cell_bits() as u16]);
    directory.put(ROWS_PER_STRIP, &[strip_rows as u32]);
    // A window gives few distinct fractions, so their four bytes recur.
    let is_fraction = subject.quantity.value_type() == ValueType::F32;
    let search = if is_fraction { Search::Repeats } else { Search::Runs };
    let tiff = Tiff {
        destination: destination.with_late_head(HEADER_BYTES)?,
        deflater: Deflater::new(search, strip_rows * row_bytes, height.saturating_mul(row_bytes)),
        directory,
        strip_bounds: vec![HEADER_BYTES as u64],
        length: HEADER_BYTES as u64,
    };
    Ok(Encoder::boxed(encoding, tiff, subject))
}

/// Each count less the one to its left.
struct Differences(Native);

impl Encoding for Differences {
    fn cell_bits(&self) -> usize {
        self.0.cell_bits()
    }

    fn encode(&self, span: &Span<'_>, out: &mut Vec<u8>) {
        let before = span.count_before();
        match span.values() {
            Values::U8(counts) => push_each_pair(before as u8, counts, out, |left, count| {
                count.wrapping_sub(left).to_ne_bytes()
            }),
            Values::U16(counts) => push_each_pair(before as u16, counts, out, |left, count| {
                count.wrapping_sub(left).to_ne_bytes()
            }),
            Values::U32(counts) => push_each_pair(before, counts, out, |left, count| {
                count.wrapping_sub(left).to_ne_bytes()
            }),
            Values::F32(_) => unreachable!("fractions are stored whole"),
        }
    }
}

struct Tiff<'a> {
    destination: Destination<'a>,
    deflater: Deflater,
    directory: Directory,
    /// Where the first strip starts, and where each ends.
    strip_bounds: Vec<u64>,
    length: u64,
}

impl Container for Tiff<'_> {
    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.deflater.push(bytes, |compressed, ends_strip| {
            self.length += compressed.len() as u64;
            if ends_strip {
                self.strip_bounds.push(self.length);
            }
            self.destination.write(compressed)
        })
    }

    fn finish(mut self) -> Result<Finished> {
        let (header, tail) = self.directory.lay_out(&self.strip_bounds);
        self.destination.write(&tail)?;
        self.destination.finish_with_head(&header)
    }
}
