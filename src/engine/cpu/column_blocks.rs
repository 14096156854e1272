//! Block sums and maxima from rows of values.
//!
//! Each column is added down first, which takes a few vector operations a row. The columns are
//! added across only when a row of blocks ends.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::count::Count;
use super::out_of_line;
use crate::engine::pieces::Piece;
use crate::grid::{Block, BlockRows, BlockSize};

/// The rows that a column's sums can hold, of values up to 2^24.
const MOST_ROWS: u64 = 255;

pub struct ColumnBlocks {
    size: BlockSize,
    left: usize,
    /// The grid's rows that the sums hold.
    held: Range<u64>,
    last_row: u64,
    sums: Vec<u32>,
    maxima: Vec<u32>,
    cells: Vec<u8>,
}

impl ColumnBlocks {
    pub fn new(size: BlockSize, piece: &Piece<'_>) -> Self {
        let (Range { start, end }, width) = (piece.grid_rows(), piece.width());
        let (sums, maxima, cells) = (vec![0; width], vec![0; width], vec![0; width]);
        Self {
            size,
            left: piece.columns.start,
            held: start..start,
            last_row: end,
            sums,
            maxima,
            cells,
        }
    }

    /// `blocks` are the piece's own.
    #[inline(never)]
    pub fn add_row<S: Simd, T: Count>(&mut self, simd: S, values: &[T], blocks: &mut BlockRows) {
        out_of_line!(simd, {
            for ((sum, most), &value) in self.sums.iter_mut().zip(&mut self.maxima).zip(values) {
                let data = if value == T::NODATA { 0 } else { value.get() };
                (*sum, *most) = (*sum + data, data.max(*most));
            }
            for (cells, &value) in self.cells.iter_mut().zip(values) {
                *cells += u8::from(value != T::NODATA);
            }
        });
        self.held.end += 1;
        let Range { start, end } = self.held;
        if end.is_multiple_of(self.size.height) || end == self.last_row || end - start == MOST_ROWS
        {
            self.add_across(blocks.row_mut(start / self.size.height));
            self.held.start = end;
        }
    }

    fn add_across(&mut self, row: &mut [Block]) {
        let (mut start, mut end) = (0, self.size.width - self.left % self.size.width);
        for block in row {
            let columns = start..end.min(self.sums.len());
            block.merge(Block {
                sum: self.sums[columns.clone()].iter().copied().map(u64::from).sum(),
                cells: self.cells[columns.clone()].iter().copied().map(u64::from).sum(),
                max: self.maxima[columns].iter().copied().fold(0, u32::max),
            });
            (start, end) = (end, end.saturating_add(self.size.width));
        }
        self.sums.fill(0);
        self.maxima.fill(0);
        self.cells.fill(0);
    }
}
