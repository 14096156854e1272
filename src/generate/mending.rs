//! Turns a board with about the right number of set cells into one with exactly that number.
//!
//! The cells to flip are drawn evenly from the kind that there are too many of, so every uniform
//! board of that number is as likely as any other. They are about the number's square root.

use super::random::{MENDING_STREAM, SplitMix};

/// The cells that are still to be flipped, as the rows go by.
pub struct Mending {
    /// Whether there are too many set cells, or too many empty ones.
    flips_set: bool,
    /// Each one's number among the cells of its kind in row order, the last first.
    ranks: Vec<u64>,
    /// The cells of that kind in the rows so far.
    passed: u64,
}

impl Mending {
    pub fn new(cells: u64, set: u64, wanted: u64, seed: u64) -> Self {
        let flips_set = set > wanted;
        let candidates = if flips_set { set } else { cells - set };
        let flips = set.abs_diff(wanted) as usize;
        let mut random = SplitMix::new(seed, MENDING_STREAM);
        let mut ranks = Vec::with_capacity(flips);
        while ranks.len() < flips {
            ranks.resize_with(flips, || random.below(candidates));
            ranks.sort_unstable_by(|a, b| b.cmp(a));
            ranks.dedup();
        }
        Self { flips_set, ranks, passed: 0 }
    }

    /// Mends the next row, which has `set` set cells.
    pub fn mend(&mut self, row: &mut [u64], width: usize, set: u64) {
        let end = self.passed + if self.flips_set { set } else { width as u64 - set };
        for word in row {
            if self.ranks.last().is_none_or(|&rank| rank >= end) {
                break;
            }
            // The bits past the width come after every cell, so no rank in this row is theirs.
            let candidates = if self.flips_set { *word } else { !*word };
            let word_end = end.min(self.passed + u64::from(candidates.count_ones()));
            while let Some(rank) = self.ranks.pop_if(|rank| *rank < word_end) {
                let rest = (self.passed..rank).fold(candidates, |rest, _| rest & (rest - 1));
                *word ^= 1 << rest.trailing_zeros();
            }
            self.passed = word_end;
        }
        self.passed = end;
    }
}
