//! NumPy's `.npy`: a board in either order, or a point a row.

mod header;
mod npz;

use header::Header;
pub use header::{MAGIC, parse_dtype};
pub use npz::read as read_archive;

use super::bit_spill::BitSpill;
use super::cell_size::Decimal;
use super::number::Number;
use super::orientation::Orientation;
use super::patch::PlaneRect;
use super::pixels::{Classifier, Colour, PixelFormat, RawRows, Sample, Scanlines};
use super::stream::{BLOCK_BYTES, Stream};
use super::{Contents, Reading, doubts, memory};
use crate::error::{Error, Result};
use crate::grid::{Kind, Points, Raster};
use crate::message::{Message, flag, message};

pub fn read<'a>(mut stream: Stream<'a>, reading: &Reading) -> Result<Contents<'a>> {
    let header = Header::read(&mut stream, reading)?;
    let options = &reading.options;
    let [slices, height, width] = sides(&header.shape, reading)?;
    let slice = reading.band_among(slices, "slice")?.unwrap_or(0) as u64;
    let width = reading.checked_width(width, height.saturating_mul(slices))?;
    let array = Array { header, width, height, slices, slice, reading };
    let is_table = width == 2 || doubts::could_be_triples(width as u64, height);
    let kind = match options.kind {
        Some(kind) => kind,
        None if !is_table || slices > 1 || array.header.is_bool => Kind::Board,
        None if height == 0 && options.prefer_points => Kind::Points,
        None if height == 0 => Kind::Board,
        None => {
            let store = stream.into_store(reading)?;
            let only_zero_and_one = array.holds_only_zero_and_one(Stream::stored(store.clone()))?;
            stream = Stream::stored(store);
            match width {
                2 => doubts::two_columns(reading, only_zero_and_one)?,
                _ if only_zero_and_one => Kind::Board,
                _ => return Err(doubts::three_columns(reading)),
            }
        }
    };
    match kind {
        Kind::Board => array.board(stream).map(Contents::Raster),
        Kind::Points => array.points(stream).map(Contents::Points),
    }
}

/// The slices, rows and columns of an array, once its extra axes of length 1 are gone.
fn sides(shape: &[u64], reading: &Reading) -> Result<[u64; 3]> {
    let mut sides = shape.to_vec();
    while sides.len() > 2 && sides.pop_if(|side| *side == 1).is_some() {}
    let most = if reading.options.band.is_some() { 3 } else { 2 };
    while let Some(axis) = sides.iter().position(|&side| side == 1).filter(|_| sides.len() > most) {
        sides.remove(axis);
    }
    let advice = match sides[..] {
        [0] => return Ok([1, 0, 0]),
        [height, width] => return Ok([1, height, width]),
        [slices, height, width] if most == 3 => return Ok([slices, height, width]),
        [_, _, _] => message!["choose its first index with ", flag("band")],
        [] | [_] => "reshape it first".into(),
        _ => "save one slice of it".into(),
    };
    let fact =
        format!("is a {}-D array of shape {shape:?}, but a board has 2 dimensions", shape.len());
    Err(reading.fault(message![fact; advice]))
}

struct Array<'r> {
    header: Header,
    width: usize,
    height: u64,
    /// The length of the leading axis, and the index on it that is read.
    slices: u64,
    slice: u64,
    reading: &'r Reading,
}

impl Array<'_> {
    fn sample_bytes(&self) -> usize {
        self.header.sample.bits / 8
    }

    fn rows<'a>(&self, stream: Stream<'a>) -> Result<RawRows<'a>> {
        let (size, row_bytes) =
            ((self.width as u64, self.height * self.slices), self.width * self.sample_bytes());
        RawRows::new(stream, self.reading, size, row_bytes, |rest| rest.starts_with(MAGIC))
    }

    fn holds_only_zero_and_one(&self, stream: Stream<'_>) -> Result<bool> {
        let mut rows = self.rows(stream)?;
        for count in blocks(self.width as u64 * self.height, self.sample_bytes()) {
            let mut values = values(self.header.sample, rows.bytes(count * self.sample_bytes())?);
            if !values.all(|value| matches!(whole(value), Some(0 | 1))) {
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
        let (reading, cells) = (self.reading, self.width as u64 * self.height);
        format.nodata = reading.side.pam.band(self.slice as usize).nodata;
        format.is_map = reading.is_placed();
        if self.header.by_columns {
            // The slices' samples then lie side by side, as a picture's channels do.
            (format.interleaved, format.first) = (self.slices as usize, self.slice as usize);
        }
        let mut classifier = Classifier::new(format, reading)?;
        let is_flat = self.slices == 1 && (self.width <= 1 || self.height <= 1);
        if !self.header.by_columns || is_flat {
            rows.skip(u128::from(self.slice * cells) * self.sample_bytes() as u128)?;
            return rows.raster(classifier, self.height);
        }
        let mut spill = BitSpill::new(&classifier.planes());
        let cell_bytes = classifier.format().row_bytes(1);
        for count in blocks(cells, cell_bytes) {
            let mut patch = PlaneRect::empty(count, 1, &classifier.planes())
                .map_err(|cause| reading.failed(&cause))?;
            classifier.fill(rows.bytes(count * cell_bytes)?, patch.rows_mut(0..1))?;
            spill.push(&patch)?;
        }
        rows.finish()?;
        let raster =
            Orientation::TRANSPOSE.raster(spill.finish()?, self.width, self.height, reading);
        Ok(classifier.complete(raster))
    }

    /// The columns of x and y.
    fn axes(&self) -> Result<[usize; 2]> {
        let Self { width, reading, .. } = *self;
        let index = |name: &String| self.column(name);
        let cause = match reading.options.columns.as_ref().map(|names| names.each_ref().map(index))
        {
            _ if self.slices > 1 => "has 3 dimensions, but points have 2".into(),
            _ if self.height == 0 => return Ok([0, 1]),
            None if width == 2 => return Ok([0, 1]),
            Some([Some(x), Some(y)]) => return Ok([x, y]),
            None => message![
                format!("has {width} columns, but points have 2");
                "choose them with ", flag("columns")
            ],
            Some(_) => self.no_such_column(),
        };
        Err(reading.fault(cause))
    }

    /// The index of a column that is named by its number from 1.
    fn column(&self, name: &str) -> Option<usize> {
        name.parse::<usize>().ok()?.checked_sub(1).filter(|&index| index < self.width)
    }

    fn no_such_column(&self) -> Message {
        message!["has no names, so ", flag("columns"), " takes numbers from 1 to ", self.width]
    }

    fn value_column(&self, axes: [usize; 2]) -> Result<Option<usize>> {
        let name = self.reading.options.value_column.as_deref().filter(|_| self.height > 0);
        let index = |name| self.column(name).filter(|index| !axes.contains(index));
        name.map(|name| index(name).ok_or_else(|| self.reading.fault(self.no_such_column())))
            .transpose()
    }

    fn points(&self, stream: Stream<'_>) -> Result<Points> {
        let (axes, sample) = (self.axes()?, self.header.sample);
        let value_column = self.value_column(axes)?;
        let mut is_kept = Vec::new();
        let mut rows = self.rows(stream)?;
        // One list, since sorting would copy pieces into one. It grows as the rows come.
        let mut points: Vec<[i64; 2]> = Vec::new();
        // By columns, a pass over the rows gives one column; otherwise it gives all.
        let step = if self.header.by_columns { 1 } else { self.width.max(1) };
        let row_bytes = step * self.sample_bytes();
        for first in (0..self.width).step_by(step).filter(|_| self.height > 0) {
            let mut top = 0;
            for count in blocks(self.height, row_bytes) {
                let (bytes, end) = (rows.bytes(count * row_bytes)?, top + count);
                if end > points.len() {
                    let room = (end.next_power_of_two() as u64).min(self.height) as usize;
                    memory::reserve(&mut points, room).map_err(|_| {
                        self.reading.failed(&memory::lacking(self.height.saturating_mul(16)))
                    })?;
                    points.resize(end, [0; 2]);
                }
                for axis in (0..2).filter(|&axis| (first..first + step).contains(&axes[axis])) {
                    for (row, point) in points[top..end].iter_mut().enumerate() {
                        let stored = sample.fetch(bytes, row * step + axes[axis] - first);
                        point[axis] =
                            self.coordinate(sample.value(sample.key(stored)), (top + row) as u64)?;
                    }
                }
                if let Some(column) = value_column.filter(|at| (first..first + step).contains(at)) {
                    let stored =
                        (0..count).map(|row| sample.fetch(bytes, row * step + column - first));
                    is_kept.extend(
                        stored.map(|stored| self.keeps_row(sample.value(sample.key(stored)))),
                    );
                }
                top = end;
            }
        }
        rows.finish()?;
        let mut is_kept = is_kept.into_iter();
        points.retain(|_| is_kept.next().unwrap_or(true));
        Ok(points.into())
    }

    fn keeps_row(&self, value: Number) -> bool {
        self.reading.options.keeps_row(self.as_written(value))
    }

    /// A float stands for the shortest decimal that gives it: 0.3, and not 0.2999….
    fn as_written(&self, value: Number) -> Number {
        match value {
            Number::Real(real) if self.header.sample.bits == 32 && real.fract() != 0.0 => {
                Number::parse(&(real as f32).to_string()).unwrap_or(value)
            }
            _ => value,
        }
    }

    #[inline]
    fn coordinate(&self, value: Number, row: u64) -> Result<i64> {
        let cell = self.reading.options.cell;
        let found = cell.map_or_else(
            || whole(value),
            |_| {
                let text = match value {
                    Number::Real(real) if self.header.sample.bits == 32 => {
                        format!("{:e}", real as f32)
                    }
                    _ => value.to_string(),
                };
                Decimal::parse(text.as_bytes(), false)?.cell(cell).ok()
            },
        );
        found.ok_or_else(|| {
            let cause = match cell {
                Some(_) => format!("the cell of {value} is not within i64").into(),
                None => message![
                    "a coordinate must be a whole number within i64, not ", value;
                    "for decimals, give a cell's size with ", flag("cell")
                ],
            };
            Error::input(format_args!("{}, row {row}", self.reading.name), cause)
        })
    }
}

/// How many items of this size to take at each read, so as to take `total` in all.
fn blocks(total: u64, item_bytes: usize) -> impl Iterator<Item = usize> {
    let step = BLOCK_BYTES.div_ceil(item_bytes);
    (0..total).step_by(step).map(move |first| (total - first).min(step as u64) as usize)
}

fn values(sample: Sample, bytes: &[u8]) -> impl Iterator<Item = Number> {
    let count = bytes.len() * 8 / sample.bits;
    (0..count).map(move |index| sample.value(sample.key(sample.fetch(bytes, index))))
}

fn whole(value: Number) -> Option<i64> {
    match value {
        Number::Whole(whole) => whole.try_into().ok(),
        Number::Real(real) => {
            (real as i64 as f64 == real && real < i64::MAX as f64).then_some(real as i64)
        }
    }
}
