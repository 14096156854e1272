//! NumPy's `.npy`: a board in C or Fortran order, or one point in each row.

mod header;
mod npz;

use header::NpyHeader;
pub use header::{MAGIC, parse_dtype};
pub use npz::read as read_archive;

use super::Orientation;
use crate::error::Result;
use crate::grid::{Kind, Points, Raster};
use crate::input::cells::{
    Classifier, Colour, CoordinateTable, Number, PixelFormat, RawRows, Scanlines,
};
use crate::input::io::{BitSpill, InputStream, READ_BYTES, memory};
use crate::input::{Contents, Reading, ambiguity};
use crate::message::{Message, flag, message};

pub fn read<'a>(mut stream: InputStream<'a>, reading: &Reading) -> Result<Contents<'a>> {
    let header = NpyHeader::read(&mut stream, reading)?;
    let options = &reading.options;
    let [slices, height, width] = sides(&header.shape, reading)?;
    let slice = reading.checked_band(slices, "slice")?.unwrap_or(0) as u64;
    let width = reading.checked_width(width, height.saturating_mul(slices))?;
    let array = NpyArray { header, width, height, slices, slice, reading };
    let is_table = width == 2 || ambiguity::could_be_triples(width as u64, height);
    let kind = match options.kind {
        Some(kind) => kind,
        None if !is_table || slices > 1 || array.header.is_bool => Kind::Board,
        None if height == 0 && options.prefer_points => Kind::Points,
        None if height == 0 => Kind::Board,
        None => {
            let store = stream.into_store(reading)?;
            let only_zero_and_one =
                array.holds_only_zero_and_one(InputStream::stored(store.clone()))?;
            stream = InputStream::stored(store);
            match width {
                2 => ambiguity::two_columns(reading, only_zero_and_one)?,
                _ if only_zero_and_one => Kind::Board,
                _ => return Err(ambiguity::three_columns(reading)),
            }
        }
    };
    match kind {
        Kind::Board => array.board(stream).map(Contents::Raster),
        Kind::Points => array.points(stream).map(Contents::Points),
    }
}

/// Returns an array's slices, rows and columns, ignoring extra axes of length 1.
fn sides(shape: &[u64], reading: &Reading) -> Result<[u64; 3]> {
    let mut sides = shape.to_vec();
    while sides.len() > 2 && sides.pop_if(|side| *side == 1).is_some() {}
    let max_axes = if reading.options.band.is_some() { 3 } else { 2 };
    while let Some(axis) =
        sides.iter().position(|&side| side == 1).filter(|_| sides.len() > max_axes)
    {
        sides.remove(axis);
    }
    let advice = match sides[..] {
        [0] => return Ok([1, 0, 0]),
        [height, width] => return Ok([1, height, width]),
        [slices, height, width] if max_axes == 3 => return Ok([slices, height, width]),
        [_, _, _] => message!["choose its first index with ", flag("band")],
        [] | [_] => "reshape it first".into(),
        _ => "save one slice of it".into(),
    };
    let fact =
        format!("is a {}-D array of shape {shape:?}, but a board has 2 dimensions", shape.len());
    Err(reading.error(message![fact; advice]))
}

struct NpyArray<'r> {
    header: NpyHeader,
    width: usize,
    height: u64,
    /// The length of the leading axis, and the index on it that is read.
    slices: u64,
    slice: u64,
    reading: &'r Reading,
}

impl NpyArray<'_> {
    fn sample_bytes(&self) -> usize {
        self.header.sample.bits / 8
    }

    fn rows<'a>(&self, stream: InputStream<'a>) -> Result<RawRows<'a>> {
        let size = (self.width as u64, self.height * self.slices);
        let row_bytes = self.width * self.sample_bytes();
        RawRows::new(stream, self.reading, size, row_bytes, |rest| rest.starts_with(MAGIC))
    }

    fn holds_only_zero_and_one(&self, stream: InputStream<'_>) -> Result<bool> {
        let mut rows = self.rows(stream)?;
        for count in read_counts(self.width as u64 * self.height, self.sample_bytes()) {
            let bytes = rows.bytes(count * self.sample_bytes())?;
            let mut values = (0..count).map(|index| self.header.sample.value_at(bytes, index));
            if !values.all(|value| matches!(value.to_integer(), Some(0 | 1))) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn board<'a>(&self, stream: InputStream<'a>) -> Result<Raster<'a>> {
        let mut rows = self.rows(stream)?;
        let mut format = PixelFormat::new(self.header.sample, Colour::BlackIsZero);
        if self.header.is_bool {
            format.full_scale = 1;
        }
        let reading = self.reading;
        let cells = self.width as u64 * self.height;
        format.nodata = reading.side.pam.band(self.slice as usize).nodata;
        format.is_map = reading.is_map();
        if self.header.by_columns {
            // The slices are then interleaved, like a picture's channels.
            format.interleaved = self.slices as usize;
            format.first = self.slice as usize;
        }
        let mut classifier = Classifier::new(format, reading)?;
        let is_flat = self.slices == 1 && (self.width <= 1 || self.height <= 1);
        if !self.header.by_columns || is_flat {
            rows.skip(u128::from(self.slice * cells) * self.sample_bytes() as u128)?;
            return rows.raster(classifier, self.height);
        }
        let mut spill = BitSpill::new(&classifier.planes());
        let cell_bytes = classifier.format().row_bytes(1);
        for count in read_counts(cells, cell_bytes) {
            let bytes = rows.bytes(count * cell_bytes)?;
            spill.push((count, 1), reading, |targets| classifier.fill(bytes, targets))?;
        }
        rows.finish()?;
        let rows = Orientation::TRANSPOSE.rows(spill.finish()?, self.width, self.height);
        Ok(classifier.raster(self.width, self.height, |_| rows))
    }

    /// The columns of x and y.
    fn axes(&self) -> Result<[usize; 2]> {
        let Self { width, reading, .. } = *self;
        let index = |name: &String| self.column(name);
        let cause = match reading.options.axis_columns().map(|names| names.each_ref().map(index)) {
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
        Err(reading.error(cause))
    }

    /// Converts a column's number, from 1, to its index.
    fn column(&self, name: &str) -> Option<usize> {
        name.parse::<usize>().ok()?.checked_sub(1).filter(|&index| index < self.width)
    }

    fn no_such_column(&self) -> Message {
        message!["has no names, so ", flag("columns"), " takes numbers from 1 to ", self.width]
    }

    fn value_column(&self, axes: [usize; 2]) -> Result<Option<usize>> {
        let name = self.reading.options.value_column().filter(|_| self.height > 0);
        let index = |name| self.column(name).filter(|index| !axes.contains(index));
        name.map(|name| index(name).ok_or_else(|| self.reading.error(self.no_such_column())))
            .transpose()
    }

    fn points(&self, stream: InputStream<'_>) -> Result<Points> {
        let axes = self.axes()?;
        let sample = self.header.sample;
        let value_column = self.value_column(axes)?;
        let mut is_kept = Vec::new();
        let mut rows = self.rows(stream)?;
        // One list, since sorting several would copy them into one. It grows as rows arrive.
        let mut points: Vec<[i64; 2]> = Vec::new();
        // In Fortran order each pass reads one column. In C order one pass reads all.
        let stride = if self.header.by_columns { 1 } else { self.width.max(1) };
        let row_bytes = stride * self.sample_bytes();
        for first in (0..self.width).step_by(stride).filter(|_| self.height > 0) {
            let mut top = 0;
            for count in read_counts(self.height, row_bytes) {
                let bytes = rows.bytes(count * row_bytes)?;
                let end = top + count;
                if end > points.len() {
                    let capacity = (end.next_power_of_two() as u64).min(self.height) as usize;
                    memory::reserve(&mut points, capacity).map_err(|_| {
                        self.reading.failed(&memory::out_of_memory(self.height.saturating_mul(16)))
                    })?;
                    points.resize(end, [0; 2]);
                }
                let columns = first..first + stride;
                let value = |row, column| sample.value_at(bytes, row * stride + column - first);
                let name = &self.reading.name;
                let table = CoordinateTable { bytes, sample, stride, name, first_row: top };
                for axis in (0..2).filter(|&axis| columns.contains(&axes[axis])) {
                    let size = self.reading.options.cell;
                    table.read(axes[axis] - first, size, &mut points[top..end], axis)?;
                }
                if let Some(column) = value_column.filter(|column| columns.contains(column)) {
                    let values = (0..count).map(|row| self.as_written(value(row, column)));
                    is_kept.extend(values.map(|value| self.reading.options.keeps_row(value)));
                }
                top = end;
            }
        }
        rows.finish()?;
        let mut is_kept = is_kept.into_iter();
        points.retain(|_| is_kept.next().unwrap_or(true));
        Ok(points.into())
    }

    /// Returns the shortest decimal that rounds to an `f32`: 0.3, not 0.2999….
    fn as_written(&self, value: Number) -> Number {
        match value {
            Number::Real(real) if self.header.sample.bits == 32 && real.fract() != 0.0 => {
                Number::parse(&(real as f32).to_string()).unwrap_or(value)
            }
            _ => value,
        }
    }
}

/// Splits `total` items of this size into the counts for successive reads.
fn read_counts(total: u64, item_bytes: usize) -> impl Iterator<Item = usize> {
    let max = READ_BYTES.div_ceil(item_bytes);
    (0..total).step_by(max).map(move |first| (total - first).min(max as u64) as usize)
}
