//! A grid reduced to blocks, one for each pixel of a figure.

use std::ops::Range;

/// A fraction of 1 in a [`Block`]. Whole numbers add up alike in any order, and floats do not.
pub const FRACTION_ONE: u32 = 1 << 24;

/// The cells in a block, each side at least 1. Blocks start at the grid's first cell, so the last
/// of a row or a column may be ragged.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct BlockSize {
    pub width: usize,
    pub height: u64,
}

/// What is known of a block's cells. Those without data are left out.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Block {
    pub sum: u64,
    pub cells: u64,
    pub max: u32,
}

impl Block {
    #[inline]
    pub fn merge(&mut self, other: Self) {
        self.sum = self.sum.saturating_add(other.sum);
        self.cells += other.cells;
        self.max = self.max.max(other.max);
    }
}

/// The blocks that a rectangle touches. Neighbouring rectangles may each hold a part of one.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct BlockRows {
    pub first_row: u64,
    /// 0 for a band, which is as wide as the grid.
    pub first_column: usize,
    pub columns: usize,
    pub blocks: Vec<Block>,
}

impl BlockRows {
    /// Empty blocks over the given rows of a grid.
    pub fn covering(size: BlockSize, width: usize, rows: Range<u64>) -> Self {
        Self::covering_part(size, 0..width, rows)
    }

    /// Empty blocks over a rectangle of a grid.
    pub fn covering_part(size: BlockSize, columns: Range<usize>, rows: Range<u64>) -> Self {
        let (first_row, first_column) = (rows.start / size.height, columns.start / size.width);
        let columns = columns.end.div_ceil(size.width) - first_column;
        let count = (rows.end.div_ceil(size.height) - first_row) as usize * columns;
        Self { first_row, first_column, columns, blocks: vec![Block::default(); count] }
    }

    /// A row of blocks, by its number in the whole grid.
    pub fn row_mut(&mut self, row: u64) -> &mut [Block] {
        &mut self.blocks[(row - self.first_row) as usize * self.columns..][..self.columns]
    }

    /// Adds the blocks of a part of this rectangle.
    pub fn merge(&mut self, part: &Self) {
        let indent = part.first_column - self.first_column;
        for (others, row) in part.blocks.chunks(part.columns.max(1)).zip(part.first_row..) {
            for (block, other) in self.row_mut(row)[indent..].iter_mut().zip(others) {
                block.merge(*other);
            }
        }
    }
}
