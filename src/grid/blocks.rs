//! A grid reduced to blocks, for `--block` or for a figure's pixels.

use std::ops::Range;

/// 1.0 in a [`Block`]'s fixed point. Unlike floats, integers have the same sum in any order.
pub const FRACTION_ONE: u32 = 1 << 24;

/// A block's size in cells, at least 1 × 1. Blocks start at the grid's first cell, so those at the
/// right and bottom edges may be smaller.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct BlockSize {
    pub width: usize,
    pub height: u64,
}

/// The sum, number and maximum of a block's cells that have data.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Block {
    pub sum: u64,
    pub cells: u64,
    pub max: u64,
}

impl Block {
    /// Returns the block of one cell.
    #[inline]
    pub fn of_cell(value: u32) -> Self {
        Self { sum: value.into(), cells: 1, max: value.into() }
    }

    #[inline]
    pub fn merge(&mut self, other: Self) {
        self.sum = self.sum.saturating_add(other.sum);
        self.cells += other.cells;
        self.max = self.max.max(other.max);
    }
}

/// The blocks that a band or tile overlaps. One that crosses its border holds partial totals.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct BlockRows {
    pub first_row: u64,
    /// 0 for a band, which is as wide as the grid.
    pub first_column: usize,
    pub columns: usize,
    pub blocks: Vec<Block>,
}

impl BlockRows {
    /// Returns empty blocks that cover whole rows of a grid.
    pub fn covering(size: BlockSize, width: usize, rows: Range<u64>) -> Self {
        Self::covering_tile(size, 0..width, rows)
    }

    /// Returns empty blocks that cover a rectangle of a grid.
    pub fn covering_tile(size: BlockSize, columns: Range<usize>, rows: Range<u64>) -> Self {
        let (first_row, first_column) = (rows.start / size.height, columns.start / size.width);
        let columns = columns.end.div_ceil(size.width) - first_column;
        let count = (rows.end.div_ceil(size.height) - first_row) as usize * columns;
        Self { first_row, first_column, columns, blocks: vec![Block::default(); count] }
    }

    /// Returns a row of blocks, by its index in the whole grid.
    pub fn row_mut(&mut self, row: u64) -> &mut [Block] {
        &mut self.blocks[(row - self.first_row) as usize * self.columns..][..self.columns]
    }

    /// Adds the blocks of a rectangle that lies within this one.
    pub fn merge(&mut self, inner: &Self) {
        let offset = inner.first_column - self.first_column;
        for (others, row) in inner.blocks.chunks(inner.columns.max(1)).zip(inner.first_row..) {
            for (block, other) in self.row_mut(row)[offset..].iter_mut().zip(others) {
                block.merge(*other);
            }
        }
    }
}
