//! ESRI's ASCII grid: a header of keys and numbers, then the values from the top left.
//!
//! Line ends mean nothing among the values, so threads can start at any blank.

use std::io::BufRead;

use super::nodata::parse_declared;
use super::number::Number;
use super::pixels::{Classifier, Colour, Encoding, PixelFormat, Sample, Scanlines, scan};
use super::stream::{BLOCK_BYTES, Stream};
use super::text::quoted;
use super::{Reading, memory};
use crate::error::Result;
use crate::grid::{GeoTags, GeoTransform, Raster};
use crate::units::grouped;
use crate::workers;

const KEYS: [&str; 10] = [
    "ncols",
    "nrows",
    "xllcorner",
    "yllcorner",
    "xllcenter",
    "yllcenter",
    "cellsize",
    "dx",
    "dy",
    "nodata_value",
];

const MOST_HEADER_BYTES: usize = 1 << 12;
const MOST_PIECES: usize = 32;

/// DOS marked the end of a text with 0x1a.
fn is_blank(byte: &u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b'\r' | 0x0c | 0x1a)
}

fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(is_blank).filter(|word| !word.is_empty())
}

fn key(word: &[u8]) -> Option<&'static str> {
    KEYS.into_iter().find(|key| key.as_bytes().eq_ignore_ascii_case(word))
}

pub fn is_ascii_grid(start: &[u8]) -> bool {
    let header = Header::parse(start).0;
    ["ncols", "nrows"].iter().all(|key| header.text(key).is_some())
}

/// The keys, and the text of their values.
struct Header(Vec<(&'static str, String)>);

impl Header {
    /// Also gives its length.
    fn parse(text: &[u8]) -> (Self, usize) {
        let (mut entries, mut length) = (Vec::new(), 0);
        for line in text.split_inclusive(|byte| b"\r\n".contains(byte)) {
            let mut words = words(line);
            if let Some(first) = words.next() {
                let (Some(key), Some(value)) = (key(first), words.next()) else { break };
                entries.push((key, String::from_utf8_lossy(value).into_owned()));
            }
            length += line.len();
        }
        (Self(entries), length)
    }

    fn text(&self, key: &str) -> Option<&str> {
        self.0.iter().find(|entry| entry.0 == key).map(|entry| entry.1.as_str())
    }

    fn get<T>(&self, key: &str, parse: impl Fn(&str) -> Option<T>) -> Result<Option<T>, String> {
        let wrong = |text: &str| format!("{key} cannot be {}", quoted(text.as_bytes()));
        self.text(key).map(|text| parse(text).ok_or_else(|| wrong(text))).transpose()
    }

    fn side(&self, key: &str) -> Result<u64, String> {
        let whole = |text: &str| {
            let real = number(text.as_bytes()).filter(|side| *side >= 0.0 && side.fract() == 0.0);
            text.parse().ok().or(real.map(|side| side as u64))
        };
        self.get(key, whole)?.ok_or_else(|| format!("its header has no {key}"))
    }

    fn transform(&self, height: u64) -> Result<GeoTransform, String> {
        let real = |key| self.get(key, |text| number(text.as_bytes()).filter(|it| it.is_finite()));
        let size = |key| {
            real("cellsize")?.or(real(key)?).ok_or_else(|| "its header has no cellsize".to_owned())
        };
        let (width_of_cell, height_of_cell) = (size("dx")?, size("dy")?);
        let corner = |corner, centre, size: f64| -> Result<f64, String> {
            Ok(real(corner)?.or(real(centre)?.map(|centre| centre - size / 2.0)).unwrap_or(0.0))
        };
        let left = corner("xllcorner", "xllcenter", width_of_cell)?;
        let bottom = corner("yllcorner", "yllcenter", height_of_cell)?;
        Ok([
            left,
            width_of_cell,
            0.0,
            bottom + height as f64 * height_of_cell,
            0.0,
            -height_of_cell,
        ])
    }

    fn nodata(&self) -> Result<Option<Number>, String> {
        self.get("nodata_value", |text| {
            parse_declared(text).or_else(|| value(text.as_bytes(), true).map(Number::Real))
        })
    }
}

pub fn read<'a>(mut stream: Stream<'a>, reading: &Reading) -> Result<Raster<'a>> {
    let start = stream.peek(MOST_HEADER_BYTES).map_err(|cause| reading.failed(&cause))?;
    let (header, length) = Header::parse(start);
    stream.consume(length);
    let fault = |cause: String| reading.fault(cause);
    let size = (header.side("ncols").map_err(fault)?, header.side("nrows").map_err(fault)?);
    let width = reading.checked_width(size.0, size.1)?;
    let geo = GeoTags::from_transform(header.transform(size.1).map_err(fault)?);
    stream.check_room(reading, size, u128::from(size.0 * size.1))?;

    let format = PixelFormat::new(Sample::DOUBLE, Colour::BlackIsZero).for_reading(reading)?;
    let nodata = header.nodata().map_err(fault)?.or(format.nodata);
    let band_type =
        reading.mosaic_type.or_else(|| band_type(&reading.options.nodata.values(nodata)));
    let classifier =
        Classifier::new(PixelFormat { nodata, band_type, is_map: true, ..format }, reading)?;
    let lines = ValueReader {
        stream,
        reading: reading.clone(),
        size,
        has_stars: header.text("nodata_value") == Some("*"),
        parsed: 0,
        values: Vec::new(),
        taken: 0,
    };
    Ok(Raster { geo: Some(geo), ..scan(lines, classifier, width, size.1) })
}

/// GDAL reads a grid as `Int32` or `Float32`, unless its nodata needs more.
fn band_type(nodata: &[Number]) -> Option<Sample> {
    let is_int =
        |value: &Number| matches!(*value, Number::Whole(whole) if i32::try_from(whole).is_ok());
    let is_single = |value: &Number| !(value.to_f64() as f32).is_infinite();
    let encoding = if nodata.iter().all(is_int) { Encoding::Signed } else { Encoding::Float };
    nodata.iter().all(is_single).then_some(Sample { encoding, bits: 32, big_endian: false })
}

#[inline]
fn number(word: &[u8]) -> Option<f64> {
    let digits = word.strip_prefix(b"-").unwrap_or(word);
    if (1..10).contains(&digits.len()) && digits.iter().all(u8::is_ascii_digit) {
        let size = digits.iter().fold(0, |sum, digit| sum * 10 + i32::from(digit - b'0'));
        return Some(if digits.len() < word.len() { -size } else { size }.into());
    }
    match str::from_utf8(word).ok()? {
        "null" => Some(f64::NAN),
        text => text.parse().ok().or_else(|| text.replace(',', ".").parse().ok()),
    }
}

/// GRASS writes a cell without data as `*`.
#[inline]
fn value(word: &[u8], has_stars: bool) -> Option<f64> {
    number(word).or_else(|| (has_stars && word == b"*").then_some(f64::NAN))
}

struct ValueReader<'a> {
    stream: Stream<'a>,
    reading: Reading,
    size: (u64, u64),
    has_stars: bool,
    /// How many values the text has given.
    parsed: u64,
    /// The last of those, of which `taken` have been handed out.
    values: Vec<f64>,
    taken: usize,
}

impl ValueReader<'_> {
    /// Parses a block of text on all threads, and says whether there was any.
    fn parse_more(&mut self) -> Result<bool> {
        let Self { stream, reading, size: (width, height), has_stars, parsed, values, .. } = self;
        let wanted = BLOCK_BYTES * (2 * workers::threads()).min(MOST_PIECES);
        let text = stream.peek(wanted).map_err(|cause| reading.failed(&cause))?;
        // A word that the block cuts in two is left for the next.
        let end = text
            .iter()
            .rposition(is_blank)
            .filter(|_| text.len() == wanted)
            .map_or(text.len(), |last| last + 1);
        let mut rest = &text[..end];
        let pieces = std::iter::from_fn(|| {
            let blank = rest.iter().skip(BLOCK_BYTES).position(is_blank);
            let piece = rest.split_off(..blank.map_or(rest.len(), |at| BLOCK_BYTES + at));
            piece.filter(|piece| !piece.is_empty())
        });
        let pieces = workers::map(pieces, |piece| {
            let mut values = Vec::with_capacity(piece.len() / 2 + 1);
            let wrong = words(piece)
                .find(|word| value(word, *has_stars).map(|value| values.push(value)).is_none());
            (values, wrong)
        });
        for (piece, wrong) in pieces {
            *parsed += piece.len() as u64;
            if *parsed + u64::from(wrong.is_some()) > *width * *height {
                let (width, height) = (grouped(*width), grouped(*height));
                return Err(reading.fault(format_args!(
                    "goes on after the {width} × {height} values that its header declares"
                )));
            }
            if let Some(word) = wrong {
                let (row, column, word) =
                    (*parsed / *width + 1, *parsed % *width + 1, quoted(word));
                return Err(reading
                    .fault(format_args!("row {row}, column {column}: {word} is not a number")));
            }
            memory::reserve(values, (values.len() + piece.len()).next_power_of_two())
                .map_err(|cause| reading.failed(&cause))?;
            values.extend(piece);
        }
        stream.consume(end);
        Ok(end > 0)
    }
}

impl Scanlines for ValueReader<'_> {
    fn next(&mut self, rows: usize) -> Result<&[u8]> {
        let count = rows * self.size.0 as usize;
        while self.values.len() - self.taken < count {
            self.values.drain(..std::mem::take(&mut self.taken));
            if !self.parse_more()? {
                let (found, all) = (grouped(self.parsed), grouped(self.size.0 * self.size.1));
                return Err(self.reading.fault(format_args!(
                    "is cut off after {found} of the {all} values that its header declares"
                )));
            }
        }
        self.taken += count;
        Ok(bytemuck::cast_slice(&self.values[self.taken - count..self.taken]))
    }

    fn finish(&mut self) -> Result<()> {
        while self.parse_more()? {}
        Ok(())
    }
}
