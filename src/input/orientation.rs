//! Boards that are stored by columns, or from another corner than the top left.

use super::Reading;
use super::bit_spill::{BitSpill, SpilledBits};
use super::patch::{PerPlane, PlaneRect, Targets};
use crate::error::Result;
use crate::grid::{BitRows, Raster, RowSource, RowsMut, bits};

/// The rows that are made at a time. Each batch costs a read for every stored row.
const BATCH_BYTES: usize = 16 << 20;
const MOST_BATCH_ROWS: usize = 1 << 15;

/// What puts a stored board upright: first the transposition, then the flips.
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

    /// Reads a stored board to its end, and gives it upright.
    pub fn apply(self, mut stored: Raster<'_>, reading: &Reading) -> Result<Raster<'static>> {
        let sides = (stored.width as u64, stored.height);
        let (width, height) = if self.transpose { (sides.1, sides.0) } else { sides };
        let width = reading.checked_width(width, height)?;
        // The job is not known yet, and NaN must never be valid in a share.
        stored.leave_out_nan();
        let planes = PerPlane::of(&stored);
        let mut spill = BitSpill::new(&planes);
        let step = (1_usize << 20).div_ceil(stored.width.max(64));
        let stored_rows = if stored.width == 0 { 0 } else { stored.height };
        for top in (0..stored_rows).step_by(step) {
            let rows = (stored.height - top).min(step as u64) as usize;
            let mut patch = PlaneRect::empty(stored.width, rows, &planes)
                .map_err(|cause| reading.failed(&cause))?;
            let PerPlane { mut boards, valid } = patch.rows_mut(0..rows);
            stored.rows.read_boards(&mut boards, valid)?;
            spill.push(&patch)?;
        }
        stored.rows.finish()?;
        let upright = self.raster(spill.finish()?, width, height, reading);
        Ok(Raster { declares_zero: stored.declares_zero, ..upright })
    }

    /// The upright board, of the given size, whose stored cells were put aside.
    pub fn raster(
        self,
        spilled: PerPlane<SpilledBits>,
        width: usize,
        height: u64,
        reading: &Reading,
    ) -> Raster<'static> {
        let plane = |spilled: &SpilledBits| UprightPlane {
            spilled: spilled.clone(),
            turn: self,
            height,
            batch: BitRows::new(width, 0, 0),
            batch_top: 0,
            next: 0,
        };
        let (has_nodata, rules) = (spilled.valid.is_some(), reading.options.rule_names());
        Raster {
            has_nodata,
            rules,
            ..Raster::plain(width, height, UprightRows(spilled.map(plane)))
        }
    }
}

struct UprightRows(PerPlane<UprightPlane>);

impl RowSource for UprightRows {
    fn read_boards(
        &mut self,
        boards: &mut [RowsMut<'_>],
        valid: Option<RowsMut<'_>>,
    ) -> Result<()> {
        let mut targets = Targets::lent(boards, valid);
        let height = targets.height() as u64;
        if targets.width() > 0 {
            self.0.with_mut(&mut targets).try_for_each(|(plane, rows)| plane.read(rows))?;
        }
        self.0.iter_mut().for_each(|plane| plane.next += height);
        Ok(())
    }

    fn skip_to(&mut self, row: u64) -> Result<bool> {
        self.0.iter_mut().for_each(|plane| plane.next = row);
        Ok(true)
    }
}

struct UprightPlane {
    spilled: SpilledBits,
    turn: Orientation,
    height: u64,
    /// Transposed rows, numbered as they are before a flip of y.
    batch: BitRows,
    batch_top: u64,
    next: u64,
}

impl UprightPlane {
    fn read(&mut self, rows: &mut RowsMut<'_>) -> Result<()> {
        let width = rows.width();
        for index in 0..rows.height() {
            let y = self.next + index as u64;
            let y = if self.turn.flip_y { self.height - 1 - y } else { y };
            let row = rows.row(index);
            if self.turn.transpose {
                if y.wrapping_sub(self.batch_top) >= self.batch.view().height() as u64 {
                    self.transpose_around(y, width)?;
                }
                row.copy_from_slice(self.batch.view().row((y - self.batch_top) as usize));
                continue;
            }
            let (words, first) = self.spilled.fetch(y * width as u64, width, 0)?;
            if !self.turn.flip_x {
                bits::copy(words, first, row, 0, width);
                continue;
            }
            for (word, left) in row.iter_mut().zip((1..=width).rev().step_by(64)) {
                let count = left.min(64);
                *word = bits::word_at(words, first + left - count).reverse_bits() >> (64 - count);
            }
        }
        Ok(())
    }

    /// Makes the batch that holds row `y`, from a slice of every stored row.
    fn transpose_around(&mut self, y: u64, width: usize) -> Result<()> {
        let step = (BATCH_BYTES / 8 / bits::words_for(width)).clamp(1, MOST_BATCH_ROWS) as u64;
        self.batch_top = y / step * step;
        let count = step.min(self.height - self.batch_top) as usize;
        self.batch.reshape(width, count, 0)?;
        let mut batch = self.batch.inner_mut();
        let mut blocks = vec![[0; 64]; bits::words_for(count)];
        for left in (0..width).step_by(64) {
            for x in left..width.min(left + 64) {
                let stored_row = if self.turn.flip_x { width - 1 - x } else { x };
                let first = stored_row as u64 * self.height + self.batch_top;
                let (words, first) =
                    self.spilled.fetch(first, count, self.height - count as u64)?;
                for (index, block) in blocks.iter_mut().enumerate() {
                    block[x - left] = bits::word_at(words, first + index * 64);
                }
            }
            blocks.iter_mut().for_each(transpose);
            for (y, &word) in blocks.as_flattened()[..count].iter().enumerate() {
                batch.row(y)[left / 64] = word;
            }
        }
        Ok(())
    }
}

/// Transposes 64 × 64 bits: swap the two off-diagonal quarters, then do so within each quarter.
fn transpose(block: &mut [u64; 64]) {
    let mut mask = u64::MAX;
    for half in [32, 16, 8, 4, 2, 1] {
        mask ^= mask << half;
        for pair in block.chunks_exact_mut(2 * half) {
            let (upper, lower) = pair.split_at_mut(half);
            for (upper, lower) in upper.iter_mut().zip(lower) {
                let swapped = (*upper >> half ^ *lower) & mask;
                *upper ^= swapped << half;
                *lower ^= swapped;
            }
        }
    }
}
