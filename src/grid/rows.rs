//! Packed rows with a halo around them, so that kernels have no edge cases.

use std::ops::Range;

use super::bits;

/// Words after the last row, so that a vector load may start at any word of any row.
const SLACK_WORDS: usize = 24;

/// The place of each row in a buffer.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
struct Layout {
    width: usize,
    height: usize,
    /// Rows above and below, and at least as many columns left and right.
    halo: usize,
}

impl Layout {
    /// Whole words to each side, which keeps column 0 at the start of a word.
    fn margin(self) -> usize {
        bits::words_for(self.halo)
    }

    fn stride(self) -> usize {
        bits::words_for(self.width) + 2 * self.margin()
    }

    fn words(self) -> usize {
        (self.height + 2 * self.halo) * self.stride() + SLACK_WORDS
    }

    #[inline(always)]
    fn start(self, y: isize) -> usize {
        (y + self.halo as isize) as usize * self.stride()
    }
}

/// An owned rectangle of bits and its halo.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct BitRows {
    words: Vec<u64>,
    layout: Layout,
}

impl BitRows {
    /// All empty.
    pub fn new(width: usize, height: usize, halo: usize) -> Self {
        let layout = Layout { width, height, halo };
        Self { words: vec![0; layout.words()], layout }
    }

    /// The bytes that [`Self::new`] takes.
    pub fn bytes(width: usize, height: usize, halo: usize) -> u64 {
        Layout { width, height, halo }.words() as u64 * 8
    }

    /// Takes another size in the same allocation. The cells are then arbitrary.
    pub fn reshape(&mut self, width: usize, height: usize, halo: usize) {
        self.layout = Layout { width, height, halo };
        if self.words.len() < self.layout.words() {
            self.words = vec![0; self.layout.words()];
        }
    }

    pub fn view(&self) -> BitView<'_> {
        BitView { words: &self.words, layout: self.layout }
    }

    /// Rows to fill, without their margins. Those of the halo have numbers outside `0..height`.
    pub fn rows_mut(&mut self, rows: Range<isize>) -> RowsMut<'_> {
        let Self { words, layout } = self;
        RowsMut {
            words: &mut words[layout.start(rows.start)..layout.start(rows.end)],
            stride: layout.stride(),
            margin: layout.margin(),
            width: layout.width,
            height: rows.len(),
        }
    }

    /// Every row but the halo's.
    pub fn inner_mut(&mut self) -> RowsMut<'_> {
        self.rows_mut(0..self.layout.height as isize)
    }

    /// Whole rows with their margins, end to end.
    pub fn padded_mut(&mut self, rows: Range<isize>) -> &mut [u64] {
        &mut self.words[self.layout.start(rows.start)..self.layout.start(rows.end)]
    }

    /// Copies one row over another, margins included.
    pub fn copy_row(&mut self, from: isize, to: isize) {
        let layout = self.layout;
        self.words.copy_within(layout.start(from)..layout.start(from + 1), layout.start(to));
    }
}

/// A borrowed rectangle of bits and its halo. The bits past `width` belong to the halo, so
/// whoever reads whole words must mask the last one.
#[derive(Debug, Clone, Copy)]
pub struct BitView<'a> {
    words: &'a [u64],
    layout: Layout,
}

impl<'a> BitView<'a> {
    pub fn width(&self) -> usize {
        self.layout.width
    }

    pub fn height(&self) -> usize {
        self.layout.height
    }

    /// The words before column 0 in a padded row.
    pub fn margin(&self) -> usize {
        self.layout.margin()
    }

    /// The words in a padded row.
    pub fn stride(&self) -> usize {
        self.layout.stride()
    }

    /// The words that hold columns `0..width` of a row.
    #[inline(always)]
    pub fn row(&self, y: usize) -> &'a [u64] {
        &self.onward(y as isize)[self.margin()..][..bits::words_for(self.width())]
    }

    /// Everything from the left margin of a row on, so that loads may run past its end.
    #[inline(always)]
    pub fn onward(&self, y: isize) -> &'a [u64] {
        &self.words[self.layout.start(y)..]
    }

    /// One cell, of the halo too.
    #[inline]
    pub fn get(&self, x: isize, y: isize) -> bool {
        bits::get(self.onward(y), (x + 64 * self.margin() as isize) as usize)
    }

    /// Some of the rows. Their neighbours become their halo.
    pub fn rows(&self, rows: Range<usize>) -> Self {
        Self {
            words: &self.words[rows.start * self.stride()..],
            layout: Layout { height: rows.len(), ..self.layout },
        }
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

    /// The words that hold columns `0..width` of a row.
    #[inline]
    pub fn row(&mut self, y: usize) -> &mut [u64] {
        &mut self.words[y * self.stride + self.margin..][..bits::words_for(self.width)]
    }

    /// The same rows, to lend to another reader.
    pub fn reborrow(&mut self) -> RowsMut<'_> {
        RowsMut { words: self.words, ..*self }
    }

    /// Each row's words, for a board at least one cell wide.
    pub fn into_rows(self) -> impl Iterator<Item = &'a mut [u64]> {
        let Self { words, stride, margin, width, .. } = self;
        words.chunks_mut(stride).map(move |row| &mut row[margin..][..bits::words_for(width)])
    }

    /// Splits into runs of at most `rows` rows, which threads can fill side by side.
    pub fn chunks(&mut self, rows: usize) -> Vec<RowsMut<'_>> {
        let Self { stride, margin, width, height, .. } = *self;
        let mut rest = &mut *self.words;
        let split_off = |top: usize| {
            let height = rows.min(height - top);
            let (words, tail) = std::mem::take(&mut rest).split_at_mut(height * stride);
            rest = tail;
            RowsMut { words, stride, margin, width, height }
        };
        (0..height).step_by(rows).map(split_off).collect()
    }
}
