//! Flips about √N cells of a board that has roughly N set cells, so that it has exactly N.
//!
//! The candidates are the set cells if there are too many, and otherwise the empty ones. The flips
//! are chosen uniformly among them, so all uniform boards with N set cells are equally likely.

use super::random::{FLIP_STREAM, SplitMix};
use crate::error::Result;

/// The counts of a taller board's rows are computed twice instead of being stored.
const MAX_STORED_ROWS: u64 = 1 << 22;

/// Passes each row's number of set cells to a callback, from the top and in batches.
pub type RowCounts<'a> = &'a mut dyn FnMut(&mut dyn FnMut(&[u32])) -> Result<()>;

/// The cells to flip.
#[derive(Debug, Clone, Default)]
pub struct Flips {
    /// Whether the candidates are the set cells, rather than the empty ones.
    pub flips_set: bool,
    /// Each cell's row, and its rank (its index among that row's candidates). Sorted.
    flips: Vec<(u64, u32)>,
}

impl Flips {
    pub fn new(
        width: u64,
        height: u64,
        target: u64,
        seed: u64,
        counts: RowCounts<'_>,
    ) -> Result<Self> {
        let mut set = 0;
        let mut stored = Vec::new();
        counts(&mut |rows| {
            set += rows.iter().copied().map(u64::from).sum::<u64>();
            stored.extend(rows.iter().filter(|_| height <= MAX_STORED_ROWS));
        })?;
        let flips_set = set > target;
        let candidates = if flips_set { set } else { width * height - set };
        let mut ranks = random_ranks(candidates, set.abs_diff(target) as usize, seed);

        let mut flips = Vec::new();
        let mut y = 0;
        let mut passed = 0;
        let mut locate = |rows: &[u32]| {
            for set in rows.iter().copied().map(u64::from) {
                let end = passed + if flips_set { set } else { width - set };
                while let Some(rank) = ranks.pop_if(|rank| *rank < end) {
                    flips.push((y, (rank - passed) as u32));
                }
                y += 1;
                passed = end;
            }
        };
        if height <= MAX_STORED_ROWS {
            locate(&stored);
        } else {
            counts(&mut locate)?;
        }
        Ok(Self { flips_set, flips })
    }

    pub fn len(&self) -> usize {
        self.flips.len()
    }

    /// Returns the ranks of the flipped cells in a row, in ascending order.
    pub fn ranks(&self, y: u64) -> impl Iterator<Item = u32> {
        let later = &self.flips[self.flips.partition_point(|&(row, _)| row < y)..];
        later.iter().take_while(move |&&(row, _)| row == y).map(|&(_, rank)| rank)
    }

    #[inline(always)]
    pub fn apply(&self, y: u64, row: &mut [u64]) {
        let mut ranks = self.ranks(y).peekable();
        let mut passed = 0;
        for word in row {
            if ranks.peek().is_none() {
                break;
            }
            // Bits past the width come after every cell, so no rank refers to them.
            let candidates = if self.flips_set { *word } else { !*word };
            let end = passed + candidates.count_ones();
            while let Some(rank) = ranks.next_if(|&rank| rank < end) {
                // Clear the lowest `rank - passed` candidates, then flip the lowest that remains.
                let rest = (passed..rank).fold(candidates, |rest, _| rest & (rest - 1));
                *word ^= 1 << rest.trailing_zeros();
            }
            passed = end;
        }
    }
}

/// Returns `count` distinct random numbers below `candidates`, in descending order.
fn random_ranks(candidates: u64, count: usize, seed: u64) -> Vec<u64> {
    let mut random = SplitMix::new(seed, FLIP_STREAM);
    let mut ranks = Vec::with_capacity(count);
    while ranks.len() < count {
        ranks.resize_with(count, || random.below(candidates));
        ranks.sort_unstable_by(|a, b| b.cmp(a));
        ranks.dedup();
    }
    ranks
}
