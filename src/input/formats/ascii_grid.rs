//! ESRI's ASCII grid: a header of keys and numbers, then the values from the top left.
//!
//! Line ends have no meaning among the values, so threads can start at any blank.

use std::io::BufRead;

use super::{PictureRaster, quoted};
use crate::error::Result;
use crate::grid::{GeoTags, GeoTransform, Raster};
use crate::input::Reading;
use crate::input::cells::{
    Classifier, Colour, Number, NumberKind, PixelFormat, Sample, Scanlines, parse_declared, scan,
};
use crate::input::io::{InputStream, READ_BYTES, memory};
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

const MAX_HEADER_BYTES: usize = 1 << 12;
const MAX_CHUNKS: usize = 32;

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
    let header = AsciiHeader::parse(start).0;
    ["ncols", "nrows"].iter().all(|key| header.text(key).is_some())
}

struct AsciiHeader(Vec<(&'static str, String)>);

impl AsciiHeader {
    /// Returns the header and its length in bytes.
    fn parse(text: &[u8]) -> (Self, usize) {
        let mut entries = Vec::new();
        let mut length = 0;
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
        let invalid = |text: &str| format!("{key} cannot be {}", quoted(text.as_bytes()));
        self.text(key).map(|text| parse(text).ok_or_else(|| invalid(text))).transpose()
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
        let top = bottom + height as f64 * height_of_cell;
        Ok([left, width_of_cell, 0.0, top, 0.0, -height_of_cell])
    }

    fn nodata(&self) -> Result<Option<Number>, String> {
        self.get("nodata_value", |text| {
            parse_declared(text).or_else(|| value(text.as_bytes(), true).map(Number::Real))
        })
    }
}

pub fn read<'a>(mut stream: InputStream<'a>, reading: &Reading) -> Result<PictureRaster<'a>> {
    let start = reading.check_io(stream.peek(MAX_HEADER_BYTES))?;
    let (header, length) = AsciiHeader::parse(start);
    stream.consume(length);
    let damaged = |cause: String| reading.error(cause);
    let size = (header.side("ncols").map_err(damaged)?, header.side("nrows").map_err(damaged)?);
    let width = reading.checked_width(size.0, size.1)?;
    let geo = GeoTags::from_transform(header.transform(size.1).map_err(damaged)?);
    stream.check_length(reading, size, u128::from(size.0 * size.1))?;

    let format = PixelFormat::new(Sample::DOUBLE, Colour::BlackIsZero).for_reading(reading)?;
    let nodata = header.nodata().map_err(damaged)?.or(format.nodata);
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
    let raster = Raster { geo: Some(geo), ..scan(lines, classifier, width, size.1) };
    Ok(PictureRaster { raster, bands: 1 })
}

/// GDAL reads a grid as `Int32` or `Float32`, if that type holds its nodata.
fn band_type(nodata: &[Number]) -> Option<Sample> {
    let is_int =
        |value: &Number| matches!(*value, Number::Whole(whole) if i32::try_from(whole).is_ok());
    let is_single = |value: &Number| !(value.to_f64() as f32).is_infinite();
    let kind = if nodata.iter().all(is_int) { NumberKind::Signed } else { NumberKind::Float };
    nodata.iter().all(is_single).then_some(Sample { kind, bits: 32, big_endian: false })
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
    stream: InputStream<'a>,
    reading: Reading,
    size: (u64, u64),
    has_stars: bool,
    /// How many values have been parsed in all.
    parsed: u64,
    /// The latest values, of which the first `taken` have been returned.
    values: Vec<f64>,
    taken: usize,
}

impl ValueReader<'_> {
    /// Parses more text on all threads. Returns `false` at the end of the input.
    fn parse_more(&mut self) -> Result<bool> {
        let Self { stream, reading, size: (width, height), has_stars, parsed, values, .. } = self;
        let requested = READ_BYTES * (2 * workers::threads()).min(MAX_CHUNKS);
        let text = reading.check_io(stream.peek(requested))?;
        // A word that is cut in two is left for the next call.
        let end = text
            .iter()
            .rposition(is_blank)
            .filter(|_| text.len() == requested)
            .map_or(text.len(), |last| last + 1);
        let mut rest = &text[..end];
        let chunks = std::iter::from_fn(|| {
            let blank = rest.iter().skip(READ_BYTES).position(is_blank);
            let chunk = rest.split_off(..blank.map_or(rest.len(), |at| READ_BYTES + at));
            chunk.filter(|chunk| !chunk.is_empty())
        });
        let chunks = workers::map(chunks, |chunk| {
            let mut values = Vec::with_capacity(chunk.len() / 2 + 1);
            let invalid = words(chunk)
                .find(|word| value(word, *has_stars).map(|value| values.push(value)).is_none());
            (values, invalid)
        });
        for (chunk, invalid) in chunks {
            *parsed += chunk.len() as u64;
            if *parsed + u64::from(invalid.is_some()) > *width * *height {
                let (width, height) = (grouped(*width), grouped(*height));
                return Err(reading.error(format_args!(
                    "goes on after the {width} × {height} values that its header declares"
                )));
            }
            if let Some(word) = invalid {
                let (row, column) = (*parsed / *width + 1, *parsed % *width + 1);
                let word = quoted(word);
                return Err(reading
                    .error(format_args!("row {row}, column {column}: {word} is not a number")));
            }
            let capacity = (values.len() + chunk.len()).next_power_of_two();
            reading.check_io(memory::reserve(values, capacity))?;
            values.extend(chunk);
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
                let found = grouped(self.parsed);
                let all = grouped(self.size.0 * self.size.1);
                return Err(self.reading.error(format_args!(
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
