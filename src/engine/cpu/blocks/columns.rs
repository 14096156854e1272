//! Block sums and maxima from rows of values.
//!
//! Values are first summed down each column, which vectorizes well. The columns are summed into
//! blocks only when a row of blocks ends.

use std::ops::Range;

use fearless_simd::prelude::*;

use crate::engine::cpu::out_of_line;
use crate::engine::cpu::window::count_type::CountType;
use crate::engine::tiles::BandTile;
use crate::grid::{Block, BlockRows, BlockSize};

pub struct ColumnBlocks {
    size: BlockSize,
    left: usize,
    /// The rows of the grid that are in `sums` but not yet in the blocks.
    pending_rows: Range<u64>,
    end_row: u64,
    /// The number of values that a column's sum can hold.
    max_rows: u64,
    sums: Vec<u32>,
    maxima: Vec<u32>,
    cells: Vec<u8>,
}

impl ColumnBlocks {
    pub fn new(size: BlockSize, tile: &BandTile<'_>, max_value: u32) -> Self {
        let Range { start, end } = tile.grid_rows();
        Self {
            size,
            left: tile.columns.start,
            pending_rows: start..start,
            end_row: end,
            max_rows: (u32::MAX / max_value).min(u8::MAX.into()).into(),
            sums: vec![0; tile.width()],
            maxima: vec![0; tile.width()],
            cells: vec![0; tile.width()],
        }
    }

    /// `blocks` must start at the tile's first block.
    #[inline(never)]
    pub fn add_row<S: Simd, T: CountType>(
        &mut self,
        simd: S,
        values: &[T],
        blocks: &mut BlockRows,
    ) {
        out_of_line!(simd, {
            for ((sum, max), &value) in self.sums.iter_mut().zip(&mut self.maxima).zip(values) {
                let data = if value == T::NODATA { 0 } else { value.get() };
                *sum += data;
                *max = data.max(*max);
            }
            for (cells, &value) in self.cells.iter_mut().zip(values) {
                *cells += u8::from(value != T::NODATA);
            }
        });
        self.pending_rows.end += 1;
        let Range { start, end } = self.pending_rows;
        if end.is_multiple_of(self.size.height)
            || end == self.end_row
            || end - start == self.max_rows
        {
            self.flush(blocks.row_mut(start / self.size.height));
            self.pending_rows.start = end;
        }
    }

    fn flush(&mut self, row: &mut [Block]) {
        let (mut start, mut end) = (0, self.size.width - self.left % self.size.width);
        for block in row {
            let columns = start..end.min(self.sums.len());
            block.merge(Block {
                sum: self.sums[columns.clone()].iter().copied().map(u64::from).sum(),
                cells: self.cells[columns.clone()].iter().copied().map(u64::from).sum(),
                max: self.maxima[columns].iter().copied().fold(0, u32::max).into(),
            });
            (start, end) = (end, end.saturating_add(self.size.width));
        }
        self.sums.fill(0);
        self.maxima.fill(0);
        self.cells.fill(0);
    }
}
