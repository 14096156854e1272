//! Block sums and maxima straight from bit planes. Twin of `shaders/blocks/planes.wgsl`.
//!
//! Each column's sum and maximum are bit planes too, so a row costs a few vector operations.
//! The columns are summed into blocks only when a row of blocks ends.

use std::ops::Range;

use fearless_simd::prelude::*;

use crate::engine::cpu::common::planes::{RowPlane, full_add, vectors};
use crate::engine::tiles::BandTile;
use crate::grid::{Block, BlockRows, BlockSize, bits};

const SUM_PLANES: usize = 10;
const MISSING_PLANES: usize = SUM_PLANES - 3;
const MAX_COUNT: u64 = 9;
/// The maximum number of rows that the sums can hold.
const MAX_ROWS: u64 = (1 << SUM_PLANES) / MAX_COUNT;

pub struct PlaneBlocks {
    sums: [RowPlane; SUM_PLANES],
    maxima: [RowPlane; 4],
    /// For each column, how many of its cells have no data.
    missing: [RowPlane; MISSING_PLANES],
    has_missing: bool,
    size: BlockSize,
    columns: Range<usize>,
    /// The rows of the grid that are in `sums` but not yet in the blocks.
    pending_rows: Range<u64>,
    end_row: u64,
}

impl PlaneBlocks {
    pub fn new(size: BlockSize, tile: &BandTile<'_>) -> Self {
        let top = tile.grid_rows().start;
        Self {
            sums: [RowPlane::EMPTY; SUM_PLANES],
            maxima: [RowPlane::EMPTY; 4],
            missing: [RowPlane::EMPTY; MISSING_PLANES],
            has_missing: false,
            size,
            columns: tile.columns.clone(),
            pending_rows: top..top,
            end_row: tile.grid_rows().end,
        }
    }

    #[inline(always)]
    pub fn add_row<S: Simd>(
        &mut self,
        simd: S,
        planes: &[RowPlane; 4],
        valid: Option<&RowPlane>,
        blocks: &mut BlockRows,
    ) {
        let zero = S::u64s::splat(simd, 0);
        for word in vectors::<S>(self.columns.len()) {
            // sum += value, by a ripple-carry adder
            let mut carry = zero;
            for (bit, sum) in self.sums.iter_mut().enumerate() {
                let value = if bit < 4 { planes[bit].load(simd, word) } else { zero };
                let added = full_add(sum.load(simd, word), value, carry);
                sum.store::<S>(word, added.0);
                carry = added.1;
            }
            // greater = value > max. The highest bit that differs decides.
            let mut greater = zero;
            for (plane, maximum) in planes.iter().zip(&self.maxima) {
                let (value, max) = (plane.load(simd, word), maximum.load(simd, word));
                greater = (value & !max) | (greater & !(value ^ max));
            }
            // max = if greater { value } else { max }
            for (plane, maximum) in planes.iter().zip(&mut self.maxima) {
                let (value, max) = (plane.load(simd, word), maximum.load(simd, word));
                maximum.store::<S>(word, max ^ ((value ^ max) & greater));
            }
        }
        if let Some(valid) = valid {
            self.has_missing = true;
            // missing += !valid
            for word in vectors::<S>(self.columns.len()) {
                let mut carry = !valid.load(simd, word);
                for plane in &mut self.missing {
                    let before = plane.load(simd, word);
                    plane.store::<S>(word, before ^ carry);
                    carry &= before;
                }
            }
        }
        self.pending_rows.end += 1;
        let Range { start, end } = self.pending_rows;
        if end.is_multiple_of(self.size.height) || end == self.end_row || end - start == MAX_ROWS {
            self.flush(blocks);
        }
    }

    #[inline(always)]
    fn flush(&mut self, blocks: &mut BlockRows) {
        let rows = self.pending_rows.end - self.pending_rows.start;
        let used = (MAX_COUNT * rows).ilog2() as usize + 1;
        let used_missing = if self.has_missing { used - 3 } else { 0 };
        let first = self.columns.start / self.size.width;
        let row = blocks.row_mut(self.pending_rows.start / self.size.height);
        let mut x = 0;
        for (block, index) in row.iter_mut().zip(first..) {
            let end = (index + 1).saturating_mul(self.size.width).min(self.columns.end)
                - self.columns.start;
            let mut added_block = Block { cells: (end - x) as u64 * rows, ..Block::default() };
            while x < end {
                let word = x / 64;
                let length = (64 - x % 64).min(end - x);
                let mut mask = bits::low_mask(length) << (x % 64);
                for (bit, sum) in self.sums[..used].iter().enumerate() {
                    added_block.sum += u64::from((sum.0[word] & mask).count_ones()) << bit;
                }
                for (bit, missing) in self.missing[..used_missing].iter().enumerate() {
                    added_block.cells -= u64::from((missing.0[word] & mask).count_ones()) << bit;
                }
                // Finds the maximum from its top bit down. `mask` keeps the columns tied for it.
                let mut max = 0;
                for maximum in self.maxima.iter().rev() {
                    let with_bit = maximum.0[word] & mask;
                    mask = if with_bit == 0 { mask } else { with_bit };
                    max = 2 * max + u64::from(with_bit != 0);
                }
                added_block.max = added_block.max.max(max);
                x += length;
            }
            block.merge(added_block);
            if end == self.columns.len() {
                break;
            }
        }
        let words = bits::words_for(self.columns.len());
        for plane in self.sums[..used]
            .iter_mut()
            .chain(&mut self.maxima)
            .chain(&mut self.missing[..used_missing])
        {
            plane.0[..words].fill(0);
        }
        self.pending_rows.start = self.pending_rows.end;
    }
}
