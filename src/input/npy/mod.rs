//! NumPy's `.npy`: a board in either order, or N × 2 points.

mod header;

use header::Header;
pub use header::MAGIC;

use super::patch::Patch;
use super::pixels::{Classifier, Colour, PixelFormat, RawRows, Sample, Scanlines, scan};
use super::rule::Number;
use super::shelf::ShelfWriter;
use super::stream::{BLOCK_BYTES, Stream};
use super::turned::Turn;
use super::{Contents, Reading, doubts};
use crate::error::{Error, Result};
use crate::grid::{Kind, Points, Raster};

pub fn read<'a>(mut stream: Stream<'a>, reading: &Reading) -> Result<Contents<'a>> {
    let header = Header::read(&mut stream, reading)?;
    let options = &reading.options;
    let (width, height) = match header.shape[..] {
        [height, width] => (width, height),
        [0] => (0, 0),
        ref shape => {
            let advice = if shape.len() > 2 { "save one slice of it" } else { "reshape it first" };
            return Err(reading.fault(format_args!(
                "is a {}-D array of shape {shape:?}, but a board has 2 dimensions; {advice}",
                shape.len()
            )));
        }
    };
    let array = Array { header, width: reading.checked_width(width, height)?, height, reading };
    let kind = match options.kind {
        Some(kind) => kind,
        None if width != 2 || array.header.is_bool => Kind::Board,
        None if height == 0 && options.prefer_points => Kind::Points,
        None if height == 0 => Kind::Board,
        None => {
            let store = stream.into_store(reading)?;
            let only_zero_and_one = array.holds_only_zero_and_one(Stream::stored(store.clone()))?;
            stream = Stream::stored(store);
            doubts::two_columns(reading, only_zero_and_one)?
        }
    };
    match kind {
        Kind::Board => array.board(stream).map(Contents::Raster),
        Kind::Points => array.points(stream).map(Contents::Points),
    }
}

struct Array<'r> {
    header: Header,
    width: usize,
    height: u64,
    reading: &'r Reading,
}

impl Array<'_> {
    fn sample_bytes(&self) -> usize {
        self.header.sample.bits / 8
    }

    fn rows<'a>(&self, stream: Stream<'a>) -> Result<RawRows<'a>> {
        let (size, row_bytes) =
            ((self.width as u64, self.height), self.width * self.sample_bytes());
        RawRows::new(stream, self.reading, size, row_bytes, |rest| rest.starts_with(MAGIC))
    }

    /// How many samples to take at each read, so as to take `total` in all.
    fn blocks(&self, total: u64) -> impl Iterator<Item = usize> + use<> {
        let step = BLOCK_BYTES / self.sample_bytes();
        (0..total).step_by(step).map(move |first| (total - first).min(step as u64) as usize)
    }

    fn holds_only_zero_and_one(&self, stream: Stream<'_>) -> Result<bool> {
        let mut rows = self.rows(stream)?;
        for count in self.blocks(2 * self.height) {
            let mut values = values(self.header.sample, rows.bytes(count * self.sample_bytes())?);
            if !values.all(|value| matches!(coordinate(value), Some(0 | 1))) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn board<'a>(&self, stream: Stream<'a>) -> Result<Raster<'a>> {
        let mut rows = self.rows(stream)?;
        let mut format = PixelFormat::new(self.header.sample, Colour::BlackIsZero);
        if self.header.is_bool {
            format.full_scale = 1;
        }
        let mut classifier = Classifier::new(format, self.reading);
        if !self.header.by_columns || self.width <= 1 || self.height <= 1 {
            return Ok(scan(rows, classifier, self.width, self.height));
        }
        let mut shelves = ShelfWriter::new(classifier.has_nodata());
        for count in self.blocks(self.width as u64 * self.height) {
            let mut patch = Patch::new(count, 1, classifier.has_nodata());
            let (cells, valid) = patch.rows_mut(0..1);
            classifier.fill(rows.bytes(count * self.sample_bytes())?, cells, valid);
            shelves.push(&patch)?;
        }
        rows.finish()?;
        Ok(Turn::TRANSPOSE.raster(shelves.finish()?, self.width, self.height))
    }

    fn points(&self, stream: Stream<'_>) -> Result<Points> {
        if self.width != 2 && self.height > 0 {
            let cause =
                format!("has {} columns, but points have 2; leave out --as points", self.width);
            return Err(self.reading.fault(cause));
        }
        let mut rows = self.rows(stream)?;
        let mut chunks: Vec<Vec<[i64; 2]>> = Vec::new();
        // By columns, all the x come before any y.
        let sweeps = if self.header.by_columns { &[0..1, 1..2][..] } else { &[const { 0..2 }] };
        for axes in sweeps {
            let mut row = 0_u64;
            for (index, count) in self.blocks(self.height).enumerate() {
                let bytes = rows.bytes(count * axes.len() * self.sample_bytes())?;
                let mut values = values(self.header.sample, bytes);
                if index == chunks.len() {
                    chunks.push(vec![[0; 2]; count]);
                }
                for point in &mut chunks[index] {
                    for (slot, value) in point[axes.clone()].iter_mut().zip(&mut values) {
                        *slot = coordinate(value).ok_or_else(|| self.no_coordinate(row, value))?;
                    }
                    row += 1;
                }
            }
        }
        rows.finish()?;
        Ok(Points::from_chunks(chunks))
    }

    fn no_coordinate(&self, row: u64, value: Number) -> Error {
        let cause = format!("a coordinate must be a whole number within i64, not {value}");
        Error::input(format_args!("{}, row {row}", self.reading.name), cause)
    }
}

fn values(sample: Sample, bytes: &[u8]) -> impl Iterator<Item = Number> {
    let count = bytes.len() * 8 / sample.bits;
    (0..count).map(move |index| sample.value(sample.key(sample.fetch(bytes, index))))
}

fn coordinate(value: Number) -> Option<i64> {
    match value {
        Number::Whole(whole) => whole.try_into().ok(),
        Number::Real(real) => {
            (real as i64 as f64 == real && real < i64::MAX as f64).then_some(real as i64)
        }
    }
}
