//! Packed rows with a halo around them, so that kernels have no edge cases.

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use super::bits;
use crate::error::{Error, Result};
use crate::units::grouped;

/// Words before the first row and after the last, so that vector loads may run past a row's ends.
const SLACK_WORDS: usize = 40;

/// The number of extra columns and rows on each side of a rectangle.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Halo {
    pub columns: usize,
    pub rows: usize,
}

impl Halo {
    /// Returns a halo that covers both.
    pub fn max(self, other: Self) -> Self {
        Self { columns: self.columns.max(other.columns), rows: self.rows.max(other.rows) }
    }
}

impl From<usize> for Halo {
    fn from(cells: usize) -> Self {
        Self { columns: cells, rows: cells }
    }
}

/// The layout of rows in a buffer, in words.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
struct Strides {
    width: usize,
    height: usize,
    /// The halo's width on each side. Whole words keep column 0 at the start of a word.
    margin: usize,
    stride: usize,
    /// The offset of row 0's left margin.
    origin: usize,
}

impl Strides {
    fn new(width: usize, height: usize, halo: Halo) -> Self {
        let margin = bits::words_for(halo.columns);
        let stride = bits::words_for(width) + 2 * margin;
        Self { width, height, margin, stride, origin: SLACK_WORDS + halo.rows * stride }
    }

    fn words(self) -> usize {
        self.height.saturating_mul(self.stride).saturating_add(2 * self.origin)
    }

    #[inline(always)]
    fn start(self, y: isize) -> usize {
        self.origin.wrapping_add_signed(y * self.stride as isize)
    }
}

/// An owned rectangle of bits and its halo.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct BitRows {
    words: Vec<u64>,
    layout: Strides,
}

impl BitRows {
    pub fn new(width: usize, height: usize, halo: impl Into<Halo>) -> Self {
        let layout = Strides::new(width, height, halo.into());
        Self { words: vec![0; layout.words()], layout }
    }

    /// Returns the number of bytes that [`Self::new`] allocates.
    pub fn bytes(width: usize, height: usize, halo: impl Into<Halo>) -> u64 {
        (Strides::new(width, height, halo.into()).words() as u64).saturating_mul(8)
    }

    /// Resizes, reusing the allocation if it is large enough. The cells are then arbitrary.
    pub fn reshape(&mut self, width: usize, height: usize, halo: impl Into<Halo>) -> Result<()> {
        let halo = halo.into();
        let layout = Strides::new(width, height, halo);
        if self.words.len() < layout.words() {
            *self = Self::default();
            self.words = bytemuck::try_zeroed_vec(layout.words()).map_err(|()| {
                let [rows, width] = [height + 2 * halo.rows, width].map(grouped);
                let what = format!("{rows} rows of {width} cells");
                Error::memory(what, (layout.words() as u64).saturating_mul(8))
            })?;
        }
        self.layout = layout;
        Ok(())
    }

    pub fn view(&self) -> BitView<'_> {
        BitView { words: &self.words, layout: self.layout }
    }

    /// Returns rows without their margins. Halo rows have indices outside `0..height`.
    pub fn rows_mut(&mut self, rows: Range<isize>) -> RowsMut<'_> {
        let Strides { stride, margin, width, .. } = self.layout;
        RowsMut { height: rows.len(), words: self.padded_mut(rows), stride, margin, width }
    }

    /// Returns all rows except the halo.
    pub fn inner_mut(&mut self) -> RowsMut<'_> {
        self.rows_mut(0..self.layout.height as isize)
    }

    /// Returns whole rows with their margins, as one slice.
    pub fn padded_mut(&mut self, rows: Range<isize>) -> &mut [u64] {
        &mut self.words[self.layout.start(rows.start)..self.layout.start(rows.end)]
    }

    /// Returns the buffer from a row's first cell onward, so stores may overrun the row.
    #[inline(always)]
    pub fn onward_mut(&mut self, y: usize) -> &mut [u64] {
        &mut self.words[self.layout.start(y as isize) + self.layout.margin..]
    }

    /// Copies one row over another, margins included.
    pub fn copy_row(&mut self, from: isize, to: isize) {
        let layout = self.layout;
        self.words.copy_within(layout.start(from)..layout.start(from + 1), layout.start(to));
    }
}

/// A borrowed rectangle of bits and its halo. The bits past `width` belong to the halo, so code
/// that reads whole words must mask the last one.
#[derive(Debug, Clone, Copy)]
pub struct BitView<'a> {
    words: &'a [u64],
    layout: Strides,
}

impl<'a> BitView<'a> {
    /// Returns a view with only a size, for cells that stay on a GPU. Its rows cannot be read.
    pub fn absent(width: usize, height: usize) -> Self {
        Self { words: &[], layout: Strides::new(width, height, Halo::default()) }
    }

    pub fn width(&self) -> usize {
        self.layout.width
    }

    pub fn height(&self) -> usize {
        self.layout.height
    }

    /// Returns the number of words before column 0 in a padded row.
    pub fn margin(&self) -> usize {
        self.layout.margin
    }

    /// Returns the number of words from one row to the next.
    pub fn stride(&self) -> usize {
        self.layout.stride
    }

    /// Returns the words that hold columns `0..width` of a row.
    #[inline(always)]
    pub fn row(&self, y: usize) -> &'a [u64] {
        &self.onward(y as isize)[self.margin()..][..bits::words_for(self.width())]
    }

    /// Returns the buffer from a row's left margin onward, so loads may overrun the row.
    #[inline(always)]
    pub fn onward(&self, y: isize) -> &'a [u64] {
        &self.words[self.layout.start(y)..]
    }

    /// Returns the whole buffer, and the offset of the byte that holds a row's first cell.
    #[inline(always)]
    pub fn bytes_at(&self, y: isize) -> (&'a [u8], usize) {
        (bytemuck::cast_slice(self.words), 8 * (self.layout.start(y) + self.margin()))
    }

    /// Returns one cell, which may be in the halo.
    #[inline]
    pub fn get(&self, x: isize, y: isize) -> bool {
        bits::get(self.onward(y), (x + 64 * self.margin() as isize) as usize)
    }

    /// Returns a range of rows, which may reach into the halo. The rows around it become its halo.
    pub fn rows(&self, rows: Range<isize>) -> Self {
        let origin = self.layout.start(rows.start);
        Self { layout: Strides { height: rows.len(), origin, ..self.layout }, ..*self }
    }

    /// Returns a rectangle that starts on a word boundary. The cells around it become its halo.
    pub fn tile(&self, columns: &Range<usize>, rows: &Range<usize>) -> Self {
        let origin = self.layout.start(rows.start as isize) + columns.start / 64;
        let (width, height) = (columns.len(), rows.len());
        Self { layout: Strides { width, height, origin, ..self.layout }, ..*self }
    }

    /// Copies a padded row into `target`, so that column `x` becomes column 0. `target` has a margin
    /// of `margin` words on each side, which is at most this view's.
    pub fn copy_shifted_row(&self, x: usize, y: isize, margin: usize, target: &mut [u64]) {
        let source = &self.onward(y)[self.margin() - margin..];
        for (index, word) in target.iter_mut().enumerate() {
            *word = bits::word_at(source, x + 64 * index);
        }
    }

    /// Copies a rectangle that may start at any column, with a halo that this view has around it.
    pub fn shifted_tile(&self, columns: &Range<usize>, rows: &Range<usize>, halo: Halo) -> BitRows {
        let mut copy = BitRows::new(columns.len(), rows.len(), halo);
        let margin = copy.layout.margin;
        for y in -(halo.rows as isize)..(rows.len() + halo.rows) as isize {
            self.copy_shifted_row(
                columns.start,
                rows.start as isize + y,
                margin,
                copy.padded_mut(y..y + 1),
            );
        }
        copy
    }

    /// Returns a copy with rows and columns swapped, of the cells and of a halo that they have.
    pub fn transposed(&self, halo: Halo) -> BitRows {
        let swapped = Halo { columns: halo.rows, rows: halo.columns };
        let mut copy = BitRows::new(self.height(), self.width(), swapped);
        let Strides { margin, stride, .. } = copy.layout;
        let rows = -(halo.rows as isize)..(self.height() + halo.rows) as isize;
        let columns = -(halo.columns as isize)..(self.width() + halo.columns) as isize;
        let first_bit = 64 * self.margin() - halo.columns;
        let targets = copy.padded_mut(columns);
        dispatch!(Level::new(), _ => {
            for word in 0..stride {
                let top = 64 * (word as isize - margin as isize);
                for (index, targets) in targets.chunks_mut(64 * stride).enumerate() {
                    let mut square = [0; 64];
                    for y in top.max(rows.start)..rows.end.min(top + 64) {
                        square[(y - top) as usize] = bits::word_at(self.onward(y), first_bit + 64 * index);
                    }
                    bits::transpose(&mut square);
                    for (row, bits) in targets.chunks_mut(stride).zip(square) {
                        row[word] = bits;
                    }
                }
            }
        });
        copy
    }

    /// Counts the set cells, excluding the halo.
    pub fn count(&self) -> u64 {
        dispatch!(Level::new(), _ => {
            let mut set = 0;
            for y in 0..self.height() {
                set += bits::count(self.row(y), 0..self.width());
            }
            set
        })
    }
}

/// Rows for a reader to fill.
#[derive(Debug)]
pub struct RowsMut<'a> {
    words: &'a mut [u64],
    stride: usize,
    margin: usize,
    width: usize,
    height: usize,
}

impl<'a> RowsMut<'a> {
    pub fn width(&self) -> usize {
        self.width
    }

    pub fn height(&self) -> usize {
        self.height
    }

    /// Returns the words that hold columns `0..width` of a row.
    #[inline]
    pub fn row(&mut self, y: usize) -> &mut [u64] {
        &mut self.words[y * self.stride + self.margin..][..bits::words_for(self.width)]
    }

    /// Returns each row's words. The board must be at least one cell wide.
    pub fn into_rows(self) -> impl Iterator<Item = &'a mut [u64]> {
        let Self { words, stride, margin, width, .. } = self;
        words.chunks_mut(stride).map(move |row| &mut row[margin..][..bits::words_for(width)])
    }

    pub fn reborrow(&mut self) -> RowsMut<'_> {
        RowsMut { words: self.words, ..*self }
    }

    /// Removes the first `height` rows and returns them.
    pub fn split_off(&mut self, height: usize) -> Self {
        let (words, rest) = std::mem::take(&mut self.words).split_at_mut(height * self.stride);
        self.words = rest;
        self.height -= height;
        Self { words, height, ..*self }
    }

    /// Splits into bands of at most `rows` rows, which threads can fill in parallel.
    pub fn chunks(&mut self, rows: usize) -> Vec<RowsMut<'_>> {
        let height = self.height;
        let mut rest = self.reborrow();
        (0..height).step_by(rows).map(|top| rest.split_off(rows.min(height - top))).collect()
    }

    /// Copies the cells of a view of the same size.
    pub fn copy_from(self, view: BitView<'_>) {
        self.into_rows().enumerate().for_each(|(y, row)| row.copy_from_slice(view.row(y)));
    }
}
