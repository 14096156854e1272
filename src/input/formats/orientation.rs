//! Boards that are stored by columns, or from another corner than the top left.

use crate::error::Result;
use crate::grid::{BitRows, PerPlane, Raster, RowSource, RowsMut, Targets, bits};
use crate::input::Reading;
use crate::input::io::{BitSpill, SpilledBits};

/// The size of a batch of transposed rows. Each batch costs one read of every stored row.
const BATCH_BYTES: usize = 16 << 20;
const MAX_BATCH_ROWS: usize = 1 << 15;

/// How to make a stored board upright: first the transposition, then the flips.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Orientation {
    transpose: bool,
    flip_x: bool,
    flip_y: bool,
}

impl Orientation {
    pub const TRANSPOSE: Self = Self { transpose: true, flip_x: false, flip_y: false };

    /// From the Orientation tag of TIFF and Exif; `None` if there is nothing to do.
    pub fn from_tag(tag: u64) -> Option<Self> {
        (2..=8).contains(&tag).then_some(Self {
            transpose: tag >= 5,
            flip_x: matches!(tag, 2 | 3 | 6 | 7),
            flip_y: matches!(tag, 3 | 4 | 7 | 8),
        })
    }

    /// Reads a stored board to its end, and returns it upright.
    pub fn apply(self, mut stored: Raster<'_>, reading: &Reading) -> Result<Raster<'static>> {
        let sides = (stored.width as u64, stored.height);
        let (width, height) = if self.transpose { (sides.1, sides.0) } else { sides };
        let width = reading.checked_width(width, height)?;
        // The job is not known yet, and NaN must never be valid in a share.
        stored.leave_out_nan();
        let mut spill = BitSpill::new(&PerPlane::of(&stored));
        let batch_rows = (1_usize << 20).div_ceil(stored.width.max(64));
        let stored_rows = if stored.width == 0 { 0 } else { stored.height };
        for top in (0..stored_rows).step_by(batch_rows) {
            let rows = (stored.height - top).min(batch_rows as u64) as usize;
            spill.push((stored.width, rows), reading, |targets| stored.rows.read(top, targets))?;
        }
        stored.rows.finish()?;
        let upright = Raster::plain(width, height, self.rows(spill.finish()?, width, height));
        let Raster { has_nodata, declares_zero, rules, .. } = stored;
        Ok(Raster { has_nodata, declares_zero, rules, ..upright })
    }

    /// Returns the upright rows, of the given size, of cells that were spilled in stored order.
    pub fn rows(
        self,
        spilled: PerPlane<SpilledBits>,
        width: usize,
        height: u64,
    ) -> impl RowSource + use<> {
        let plane = |spilled: &SpilledBits| UprightPlane {
            spilled: spilled.clone(),
            orientation: self,
            height,
            batch: BitRows::new(width, 0, 0),
            batch_top: 0,
        };
        let mut planes = spilled.map(plane);
        move |top, mut targets: Targets<'_>| {
            if width == 0 {
                return Ok(());
            }
            planes.zip_mut(&mut targets).try_for_each(|(plane, rows)| plane.read(top, rows))
        }
    }
}

struct UprightPlane {
    spilled: SpilledBits,
    orientation: Orientation,
    height: u64,
    /// Transposed rows, numbered as they are before a flip of y.
    batch: BitRows,
    batch_top: u64,
}

impl UprightPlane {
    fn read(&mut self, top: u64, rows: &mut RowsMut<'_>) -> Result<()> {
        let width = rows.width();
        for index in 0..rows.height() {
            let y = top + index as u64;
            let y = if self.orientation.flip_y { self.height - 1 - y } else { y };
            let row = rows.row(index);
            if self.orientation.transpose {
                if y.wrapping_sub(self.batch_top) >= self.batch.view().height() as u64 {
                    self.transpose_around(y, width)?;
                }
                row.copy_from_slice(self.batch.view().row((y - self.batch_top) as usize));
                continue;
            }
            let (words, first) = self.spilled.fetch(y * width as u64, width, 0)?;
            if !self.orientation.flip_x {
                bits::copy(words, first, row, 0, width);
                continue;
            }
            // Word i is the i-th group of 64 cells from the row's right end, reversed.
            for (word, left) in row.iter_mut().zip((1..=width).rev().step_by(64)) {
                let count = left.min(64);
                *word = bits::word_at(words, first + left - count).reverse_bits() >> (64 - count);
            }
        }
        Ok(())
    }

    /// Fills the batch that contains row `y`, from a slice of every stored row.
    fn transpose_around(&mut self, y: u64, width: usize) -> Result<()> {
        let batch_rows = (BATCH_BYTES / 8 / bits::words_for(width)).clamp(1, MAX_BATCH_ROWS) as u64;
        self.batch_top = y / batch_rows * batch_rows;
        let count = batch_rows.min(self.height - self.batch_top) as usize;
        self.batch.reshape(width, count, 0)?;
        let mut batch = self.batch.inner_mut();
        let mut squares = vec![[0; 64]; bits::words_for(count)];
        for left in (0..width).step_by(64) {
            for x in left..width.min(left + 64) {
                let stored_row = if self.orientation.flip_x { width - 1 - x } else { x };
                let first = stored_row as u64 * self.height + self.batch_top;
                let (words, first) =
                    self.spilled.fetch(first, count, self.height - count as u64)?;
                for (index, square) in squares.iter_mut().enumerate() {
                    square[x - left] = bits::word_at(words, first + index * 64);
                }
            }
            squares.iter_mut().for_each(bits::transpose);
            for (y, &word) in squares.as_flattened()[..count].iter().enumerate() {
                batch.row(y)[left / 64] = word;
            }
        }
        Ok(())
    }
}
