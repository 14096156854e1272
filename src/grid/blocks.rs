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

/// The rows of blocks that a band touches. Neighbouring bands may each hold a part of a row.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct BlockRows {
    pub first_row: u64,
    pub columns: usize,
    pub blocks: Vec<Block>,
}

impl BlockRows {
    /// Empty blocks over the given rows of a grid.
    pub fn covering(size: BlockSize, width: usize, rows: Range<u64>) -> Self {
        let first_row = rows.start / size.height;
        let columns = width.div_ceil(size.width);
        let count = (rows.end.div_ceil(size.height) - first_row) as usize * columns;
        Self { first_row, columns, blocks: vec![Block::default(); count] }
    }

    /// A row of blocks, by its number in the whole grid.
    pub fn row_mut(&mut self, row: u64) -> &mut [Block] {
        &mut self.blocks[(row - self.first_row) as usize * self.columns..][..self.columns]
    }

    /// Adds the blocks of a part of these rows.
    pub fn merge(&mut self, part: &Self) {
        let start = (part.first_row - self.first_row) as usize * self.columns;
        for (block, other) in self.blocks[start..].iter_mut().zip(&part.blocks) {
            block.merge(*other);
        }
    }
}
