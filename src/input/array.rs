//! Reads numbers in memory, of any type and in any order, by the same rules as a file.

use super::cells::{
    Classifier, Colour, Observed, PixelFormat, Sample, mask_reading, masked, note_empty_rules,
};
use super::formats::parse_dtype;
use super::io::{READ_BYTES, memory};
use super::side::BandInfo;
use super::{Contents, Nodata, OpenedInput, ReadOptions, Reading};
use crate::error::{Error, Result};
use crate::grid::{GeoTags, Raster, RowSource, Targets, WholeMap, bits, check_size};
use crate::notes::Notes;
use crate::workers;

/// An array that is stored by columns is read at most this many rows at a time.
const MAX_COLUMN_ROWS: usize = 2048;

/// Where an array's values lie. They need not be aligned.
#[derive(Clone, Copy)]
pub struct ArrayView<'a> {
    bytes: &'a [u8],
    sample: Sample,
    is_bool: bool,
    pub width: usize,
    pub height: usize,
    /// The bytes from a cell to the one on its right, and to the one below it.
    pub strides: [isize; 2],
    /// The offset of cell (0, 0).
    origin: usize,
}

/// What is known about an array's values, as a file's header would say it.
#[derive(Clone, Copy, Default)]
pub struct ArrayHeader<'a> {
    /// The default, if the options name no nodata values.
    pub nodata: Option<Nodata>,
    /// True where a cell has no data.
    pub mask: Option<ArrayView<'a>>,
    /// A scale and an offset.
    pub scaling: Option<[f64; 2]>,
    /// GDAL's geotransform, and the coordinate system as text.
    pub position: Option<([f64; 6], &'a str)>,
    /// A chunk cannot tell what the whole board holds, so it causes no notes or errors about that.
    pub chunk_of: Option<WholeMap>,
}

impl<'a> ArrayView<'a> {
    /// `strides` count units of `unit` bytes, and so does the error for too few bytes.
    pub fn new(
        [width, height]: [usize; 2],
        bytes: &'a [u8],
        dtype: &str,
        strides: [isize; 2],
        unit: usize,
    ) -> Result<Self> {
        let error = |cause| Error::input(format_args!("an array of {width} × {height}"), cause);
        check_size(width as u128, height as u128).map_err(|cause| Error::input("board", cause))?;
        let (sample, is_bool) = parse_dtype(dtype).map_err(error)?;
        // The signed distance from the first cell to the last, along each axis.
        let [across, down] = [(width, strides[0]), (height, strides[1])]
            .map(|(cells, stride)| cells.saturating_sub(1) as i128 * stride as i128);
        let needed = across.unsigned_abs() + down.unsigned_abs() + (sample.bits / 8 / unit) as u128;
        let given = bytes.len() / unit;
        if width.min(height) > 0 && needed > given as u128 {
            let units = if unit == sample.bits / 8 { "values" } else { "bytes" };
            return Err(error(format!(
                "strides of {strides:?} need {needed} {units}, not {given}"
            )));
        }
        // Along a negative stride, the last cell comes first in memory.
        let origin = (-(across.min(0) + down.min(0)) as usize).wrapping_mul(unit);
        let strides = strides.map(|stride| stride.wrapping_mul(unit as isize));
        Ok(Self { bytes, sample, is_bool, width, height, strides, origin })
    }

    pub fn read(
        self,
        name: String,
        header: ArrayHeader<'a>,
        options: &ReadOptions,
    ) -> Result<OpenedInput<'a>> {
        let mut reading = Reading::new(name, options.clone());
        if options.asks_for_points() || options.band_index().is_some_and(|band| band > 0) {
            return Err(Error::options("an array is a board of one band; use `Points` for points"));
        }
        if let Some(nodata) = header.nodata.filter(|_| options.nodata.is_declared()) {
            reading.options.nodata = nodata;
        }
        let notes =
            if header.chunk_of.is_some() { Notes::default() } else { reading.notes.clone() };
        let values_reading = Reading { notes, ..reading.clone() };
        let [scale, offset] = header.scaling.map_or([None; 2], |scaling| scaling.map(Some));
        values_reading
            .check_scale(&BandInfo { scale, offset, ..BandInfo::default() }, self.sample)?;

        let mut raster = self.raster(values_reading)?;
        if let Some(mask) = header.mask {
            let mut mask_reading = mask_reading("mask".into());
            mask_reading.options.invert = true;
            let plain = Reading::new(reading.name.clone(), ReadOptions::new());
            raster = masked(raster, mask.raster(mask_reading)?, &plain);
        }
        raster = match header.chunk_of.is_some() {
            true => Raster { declares_zero: false, ..raster },
            false => note_empty_rules(raster, &reading),
        };
        if let Some((transform, crs)) = header.position {
            let geo = GeoTags { chunk_of: header.chunk_of, ..GeoTags::from_transform(transform) };
            raster.geo.insert(geo).set_crs(crs);
        }
        OpenedInput::read(Contents::Raster(raster), reading)
    }

    fn raster(self, reading: Reading) -> Result<Raster<'a>> {
        let mut format = PixelFormat::new(self.sample, Colour::BlackIsZero);
        if self.is_bool {
            format.full_scale = 1;
        }
        let classifier = Classifier::new(format, &reading)?;
        let rows = |classifier| ArrayRows { array: self, classifier, reading };
        Ok(classifier.raster(self.width, self.height as u64, rows))
    }

    fn value_bytes(&self) -> usize {
        self.sample.bits / 8
    }

    /// Whether going down a column is the shorter way through memory.
    fn is_by_columns(&self) -> bool {
        let [across, down] = self.strides.map(isize::unsigned_abs);
        (1..across).contains(&down) && self.height > 1
    }

    fn offset(&self, x: usize, y: usize) -> usize {
        let [across, down] = self.strides;
        self.origin.wrapping_add_signed(x as isize * across + y as isize * down)
    }

    pub fn rows(self, top: usize, height: usize) -> Self {
        Self { origin: self.offset(0, top), height, ..self }
    }

    fn transposed(self) -> Self {
        let [across, down] = self.strides;
        Self { width: self.height, height: self.width, strides: [down, across], ..self }
    }

    /// Copies its values into `buffer`, row after row.
    fn gather<const SIZE: usize>(&self, buffer: &mut [u8]) {
        for (y, row) in buffer.as_chunks_mut::<SIZE>().0.chunks_mut(self.width).enumerate() {
            if self.strides[0] == SIZE as isize {
                row.copy_from_slice(&self.bytes[self.offset(0, y)..].as_chunks().0[..self.width]);
            } else if self.strides[0] == -(SIZE as isize) {
                let stored = self.bytes[self.offset(self.width - 1, y)..].as_chunks().0;
                row.iter_mut().rev().zip(stored).for_each(|(value, stored)| *value = *stored);
            } else {
                for (x, value) in row.iter_mut().enumerate() {
                    value.copy_from_slice(&self.bytes[self.offset(x, y)..][..SIZE]);
                }
            }
        }
    }
}

struct ArrayRows<'a> {
    array: ArrayView<'a>,
    classifier: Classifier,
    reading: Reading,
}

impl ArrayRows<'_> {
    fn classify_rows(&self, rows: ArrayView<'_>, targets: Targets<'_>) -> Result<Observed> {
        let [across, down] = rows.strides;
        if across == rows.value_bytes() as isize && down >= 0 {
            return Ok(self.classifier.classify(
                &[&rows.bytes[rows.origin..]],
                down as usize,
                targets,
            ));
        }
        let row_bytes = rows.width * rows.value_bytes();
        let mut buffer = Vec::new();
        self.reading.check_io(memory::resize(&mut buffer, rows.height * row_bytes))?;
        match rows.value_bytes() {
            1 => rows.gather::<1>(&mut buffer),
            2 => rows.gather::<2>(&mut buffer),
            4 => rows.gather::<4>(&mut buffer),
            _ => rows.gather::<8>(&mut buffer),
        }
        Ok(self.classifier.classify(&[&buffer], row_bytes, targets))
    }

    /// Classifies 64 columns at a time as if they were rows, and transposes their bits.
    fn classify_columns(&self, rows: ArrayView<'_>, mut targets: Targets<'_>) -> Result<Observed> {
        let mut columns = self.reading.check_io(memory::planes(rows.height, 64, &targets))?;
        let mut observed = Observed::default();
        for left in (0..rows.width).step_by(64) {
            let count = (rows.width - left).min(64);
            let values = rows.transposed().rows(left, count);
            observed.merge(self.classify_rows(values, columns.rows_mut(0..count))?);
            for (target, plane) in targets.zip(&columns.views()) {
                for top in (0..rows.height).step_by(64) {
                    let mut square = std::array::from_fn(|x| plane.row(x)[top / 64]);
                    bits::transpose(&mut square);
                    for (y, word) in (top..rows.height).zip(square) {
                        target.row(y)[left / 64] = word;
                    }
                }
            }
        }
        Ok(observed)
    }
}

impl RowSource for ArrayRows<'_> {
    fn read(&mut self, top: u64, mut targets: Targets<'_>) -> Result<()> {
        let array = self.array;
        if array.width == 0 {
            return Ok(());
        }
        let mut rows_per_task = READ_BYTES.div_ceil(array.width * array.value_bytes());
        if array.is_by_columns() {
            let share = targets.height().div_ceil(workers::threads());
            rows_per_task = rows_per_task.max(share.min(MAX_COLUMN_ROWS));
        }
        let tasks = (top as usize..).step_by(rows_per_task).zip(targets.chunks(rows_per_task));
        let results = workers::map(tasks, |(top, targets)| {
            let rows = array.rows(top, targets.height());
            match array.is_by_columns() {
                true => self.classify_columns(rows, targets),
                false => self.classify_rows(rows, targets),
            }
        });
        results.into_iter().try_for_each(|observed| self.classifier.record(observed?))
    }
}
