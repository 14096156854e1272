//! Numbers in memory, of a type that is known only at run time, read with the rules of files.

use super::masked::{mask_reading, masked};
use super::npy::parse_dtype;
use super::patch::Targets;
use super::pixels::{Classifier, Colour, Observed, PixelFormat};
use super::side::BandInfo;
use super::stream::BLOCK_BYTES;
use super::{Nodata, ReadOptions, Reading, memory, unset};
use crate::error::Result;
use crate::grid::{Raster, RowSource, RowsMut};
use crate::notes::Notes;
use crate::workers;

const CACHE_LINE_BYTES: usize = 64;

/// A 2-D array as NumPy describes one. Its values need not be aligned.
#[derive(Debug, Clone, Copy)]
pub struct Strided<'a> {
    /// From its lowest address to its highest.
    pub bytes: &'a [u8],
    /// Such as `<f4`.
    pub dtype: &'a str,
    /// Its rows and its columns.
    pub shape: [usize; 2],
    /// The bytes from one row to the next, and from one column to the next.
    pub strides: [isize; 2],
}

/// What an array says of its own values, as a file's header does.
#[derive(Debug, Clone, Copy, Default)]
pub struct Attributes {
    /// The values that it declares to be no data. The options' own take their place.
    pub nodata: Option<Nodata>,
    /// What turns a stored value into the one that it stands for: a scale and an offset.
    pub scaling: Option<[f64; 2]>,
    /// A part of a board cannot tell what the whole holds, so it gives no notes or errors on that.
    pub is_chunk: bool,
}

impl<'a> Strided<'a> {
    /// The cells that are true in `mask` have no data.
    pub(crate) fn raster(
        self,
        mask: Option<Self>,
        attributes: Attributes,
        reading: &Reading,
    ) -> Result<Raster<'a>> {
        let mut reading = reading.clone();
        if let Some(own) = attributes.nodata.filter(|_| reading.options.nodata.is_declared()) {
            reading.options.nodata = own.declared();
        }
        if attributes.is_chunk {
            reading.notes = Notes::default();
        }
        let [scale, offset] = attributes.scaling.map_or([None; 2], |pair| pair.map(Some));
        let band = BandInfo { scale, offset, ..BandInfo::default() };
        let mut image = self.classified(&band, reading.clone())?;
        if let Some(mask) = mask {
            let mut unmasked = mask_reading("mask".into());
            unmasked.options.invert = true;
            let mask = mask.classified(&BandInfo::default(), unmasked)?;
            image = masked(image, mask, &Reading::new(reading.name.clone(), ReadOptions::new()));
        }
        Ok(match attributes.is_chunk {
            true => Raster { declares_zero: false, ..image },
            false => unset::watched(image, &reading),
        })
    }

    fn classified(self, band: &BandInfo, reading: Reading) -> Result<Raster<'a>> {
        let [height, width] = self.shape;
        reading.checked_width(width as u64, height as u64)?;
        let (sample, is_bool) = parse_dtype(self.dtype).map_err(|cause| reading.fault(cause))?;
        reading.check_scale(band, sample)?;
        let mut format = PixelFormat::new(sample, Colour::BlackIsZero);
        format.full_scale = if is_bool { 1 } else { format.full_scale };
        let classifier = Classifier::new(format, &reading)?;
        let rows = |classifier| StridedRows { array: self, classifier, reading, next: 0 };
        Ok(classifier.raster(width, height as u64, rows))
    }

    fn offset(&self, y: usize, x: usize) -> usize {
        // Along a negative stride, the last cell comes first in memory.
        let along = |axis: usize, index: usize| {
            let steps = if self.strides[axis] < 0 { self.shape[axis] - 1 - index } else { index };
            steps * self.strides[axis].unsigned_abs()
        };
        along(0, y) + along(1, x)
    }

    fn is_by_columns(&self) -> bool {
        let [down, across] = self.strides.map(isize::unsigned_abs);
        (1..across).contains(&down)
    }

    /// Copies the rows from `top` on end to end, and goes through memory the shorter way.
    fn gather<const SIZE: usize>(&self, top: usize, rows: &mut [u8]) {
        let (values, width) = (rows.as_chunks_mut::<SIZE>().0, self.shape[1]);
        let height = values.len() / width;
        let mut copy = |y: usize, x: usize| {
            values[y * width + x].copy_from_slice(&self.bytes[self.offset(top + y, x)..][..SIZE]);
        };
        if self.is_by_columns() {
            (0..width).for_each(|x| (0..height).for_each(|y| copy(y, x)));
        } else {
            (0..height).for_each(|y| (0..width).for_each(|x| copy(y, x)));
        }
    }
}

struct StridedRows<'a> {
    array: Strided<'a>,
    classifier: Classifier,
    reading: Reading,
    next: usize,
}

impl StridedRows<'_> {
    fn fill(&self, top: usize, targets: Targets<'_>) -> Result<Observed> {
        let Self { array, classifier, reading, .. } = self;
        let [size, row_bytes] =
            [1, targets.width()].map(|cells| classifier.format().row_bytes(cells));
        let mut copied = Vec::new();
        let (bytes, step) = match array.strides {
            [down, across] if down >= 0 && across == size as isize => {
                (&array.bytes[array.offset(top, 0)..], down as usize)
            }
            _ => {
                memory::resize(&mut copied, targets.height() * row_bytes)
                    .map_err(|cause| reading.failed(&cause))?;
                match size {
                    1 => array.gather::<1>(top, &mut copied),
                    2 => array.gather::<2>(top, &mut copied),
                    4 => array.gather::<4>(top, &mut copied),
                    _ => array.gather::<8>(top, &mut copied),
                }
                (&copied[..], row_bytes)
            }
        };
        Ok(classifier.classify(&[bytes], step, targets))
    }
}

impl RowSource for StridedRows<'_> {
    fn read_boards(
        &mut self,
        boards: &mut [RowsMut<'_>],
        valid: Option<RowsMut<'_>>,
    ) -> Result<()> {
        let (mut targets, top) = (Targets::lent(boards, valid), self.next);
        self.next += targets.height();
        if targets.width() == 0 {
            return Ok(());
        }
        let format = self.classifier.format();
        let least =
            if self.array.is_by_columns() { CACHE_LINE_BYTES / format.row_bytes(1) } else { 1 };
        let step = BLOCK_BYTES.div_ceil(format.row_bytes(targets.width())).max(least);
        let pieces = (top..).step_by(step).zip(targets.chunks(step));
        let seen = workers::map(pieces, |(top, piece)| self.fill(top, piece));
        seen.into_iter().try_for_each(|observed| self.classifier.record(observed?))
    }

    fn skip_to(&mut self, row: u64) -> Result<bool> {
        self.next = row as usize;
        Ok(true)
    }
}
