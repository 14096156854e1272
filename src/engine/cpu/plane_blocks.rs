//! Block sums and maxima straight from bit planes. Twin of `shaders/planes/blocks.wgsl`.
//!
//! Each column's sum and maximum are kept as planes too, so a row costs a few vector operations.
//! The columns are added across only when a row of blocks ends.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::planes::{Plane, full_add, vectors};
use crate::engine::pieces::Piece;
use crate::grid::{Block, BlockRows, BlockSize, bits};

const SUM_PLANES: usize = 10;
const MISSING_PLANES: usize = SUM_PLANES - 3;
const LARGEST_COUNT: u64 = 9;
/// The rows that the sums can hold.
const MOST_ROWS: u64 = (1 << SUM_PLANES) / LARGEST_COUNT;

pub struct PlaneBlocks {
    sums: [Plane; SUM_PLANES],
    maxima: [Plane; 4],
    /// For each column, how many of its cells have no data.
    missing: [Plane; MISSING_PLANES],
    has_missing: bool,
    size: BlockSize,
    columns: Range<usize>,
    /// The grid's rows that the sums hold.
    held: Range<u64>,
    last_row: u64,
}

impl PlaneBlocks {
    pub fn new(size: BlockSize, piece: &Piece<'_>) -> Self {
        let top = piece.grid_rows().start;
        Self {
            sums: [Plane::EMPTY; SUM_PLANES],
            maxima: [Plane::EMPTY; 4],
            missing: [Plane::EMPTY; MISSING_PLANES],
            has_missing: false,
            size,
            columns: piece.columns.clone(),
            held: top..top,
            last_row: piece.grid_rows().end,
        }
    }

    #[inline(always)]
    pub fn add_row<S: Simd>(
        &mut self,
        simd: S,
        planes: &[Plane; 4],
        valid: Option<&Plane>,
        blocks: &mut BlockRows,
    ) {
        let zero = S::u64s::splat(simd, 0);
        for word in vectors::<S>(self.columns.len()) {
            let (mut carry, mut greater) = (zero, zero);
            for (bit, sum) in self.sums.iter_mut().enumerate() {
                let value = if bit < 4 { planes[bit].load(simd, word) } else { zero };
                let added = full_add(sum.load(simd, word), value, carry);
                sum.store::<S>(word, added.0);
                carry = added.1;
            }
            // Going up the bits, each difference overrules those below it.
            for (plane, maximum) in planes.iter().zip(&self.maxima) {
                let (value, most) = (plane.load(simd, word), maximum.load(simd, word));
                greater = (value & !most) | (greater & !(value ^ most));
            }
            for (plane, maximum) in planes.iter().zip(&mut self.maxima) {
                let (value, most) = (plane.load(simd, word), maximum.load(simd, word));
                maximum.store::<S>(word, most ^ ((value ^ most) & greater));
            }
        }
        if let Some(valid) = valid {
            self.has_missing = true;
            for word in vectors::<S>(self.columns.len()) {
                let mut carry = !valid.load(simd, word);
                for plane in &mut self.missing {
                    let before = plane.load(simd, word);
                    plane.store::<S>(word, before ^ carry);
                    carry &= before;
                }
            }
        }
        self.held.end += 1;
        let Range { start, end } = self.held;
        if end.is_multiple_of(self.size.height) || end == self.last_row || end - start == MOST_ROWS
        {
            self.add_across(blocks);
        }
    }

    #[inline(always)]
    fn add_across(&mut self, blocks: &mut BlockRows) {
        let rows = self.held.end - self.held.start;
        let used = (LARGEST_COUNT * rows).ilog2() as usize + 1;
        let used_missing = if self.has_missing { used - 3 } else { 0 };
        let first = self.columns.start / self.size.width;
        let row = blocks.row_mut(self.held.start / self.size.height);
        let mut x = 0;
        for (block, index) in row.iter_mut().zip(first..) {
            let end = (index + 1).saturating_mul(self.size.width).min(self.columns.end)
                - self.columns.start;
            let mut part = Block { cells: (end - x) as u64 * rows, ..Block::default() };
            while x < end {
                let (word, step) = (x / 64, (64 - x % 64).min(end - x));
                let mut mask = bits::low_mask(step) << (x % 64);
                for (bit, sum) in self.sums[..used].iter().enumerate() {
                    part.sum += u64::from((sum.0[word] & mask).count_ones()) << bit;
                }
                for (bit, missing) in self.missing[..used_missing].iter().enumerate() {
                    part.cells -= u64::from((missing.0[word] & mask).count_ones()) << bit;
                }
                // From the top bit down, keep the columns that are still the greatest.
                let mut most = 0;
                for maximum in self.maxima.iter().rev() {
                    let ahead = maximum.0[word] & mask;
                    mask = if ahead == 0 { mask } else { ahead };
                    most = 2 * most + u32::from(ahead != 0);
                }
                part.max = part.max.max(most);
                x += step;
            }
            block.merge(part);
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
        self.held.start = self.held.end;
    }
}
