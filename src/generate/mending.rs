//! Turns a board with about the right number of set cells into one with exactly that number.
//!
//! The cells to flip are drawn evenly from the kind that there are too many of, so every uniform
//! board of that number is as likely as any other. They are about the number's square root.

use super::random::{MENDING_STREAM, SplitMix};
use crate::error::Result;

/// A taller board is counted a second time, so that its rows' counts need not be kept.
const MOST_KEPT_ROWS: u64 = 1 << 22;

/// Hands each row's number of set cells to a receiver, top first, some rows at a time.
pub type RowCounts<'a> = &'a mut dyn FnMut(&mut dyn FnMut(&[u32])) -> Result<()>;

/// The cells to flip.
#[derive(Debug, Clone, Default)]
pub struct Mending {
    /// Whether there are too many set cells, or too many empty ones.
    pub flips_set: bool,
    /// In order: each one's row, and its number among that row's cells of its kind.
    flips: Vec<(u64, u32)>,
}

impl Mending {
    pub fn new(
        width: u64,
        height: u64,
        wanted: u64,
        seed: u64,
        counts: RowCounts<'_>,
    ) -> Result<Self> {
        let (mut set, mut kept) = (0, Vec::new());
        counts(&mut |rows| {
            set += rows.iter().copied().map(u64::from).sum::<u64>();
            kept.extend(rows.iter().filter(|_| height <= MOST_KEPT_ROWS));
        })?;
        let flips_set = set > wanted;
        let candidates = if flips_set { set } else { width * height - set };
        let mut ranks = draw_ranks(candidates, set.abs_diff(wanted) as usize, seed);

        let (mut flips, mut y, mut passed) = (Vec::new(), 0, 0);
        let mut locate = |rows: &[u32]| {
            for set in rows.iter().copied().map(u64::from) {
                let end = passed + if flips_set { set } else { width - set };
                while let Some(rank) = ranks.pop_if(|rank| *rank < end) {
                    flips.push((y, (rank - passed) as u32));
                }
                (y, passed) = (y + 1, end);
            }
        };
        if height <= MOST_KEPT_ROWS {
            locate(&kept);
        } else {
            counts(&mut locate)?;
        }
        Ok(Self { flips_set, flips })
    }

    /// How many cells are flipped.
    pub fn len(&self) -> usize {
        self.flips.len()
    }

    /// Each flipped cell's number among the row's cells of its kind, in order.
    pub fn ranks(&self, y: u64) -> impl Iterator<Item = u32> {
        let later = &self.flips[self.flips.partition_point(|&(row, _)| row < y)..];
        later.iter().take_while(move |&&(row, _)| row == y).map(|&(_, rank)| rank)
    }

    #[inline(always)]
    pub fn mend(&self, y: u64, row: &mut [u64]) {
        let (mut ranks, mut passed) = (self.ranks(y).peekable(), 0);
        for word in row {
            if ranks.peek().is_none() {
                break;
            }
            // The bits past the width come after every cell, so no rank is theirs.
            let candidates = if self.flips_set { *word } else { !*word };
            let end = passed + candidates.count_ones();
            while let Some(rank) = ranks.next_if(|&rank| rank < end) {
                let rest = (passed..rank).fold(candidates, |rest, _| rest & (rest - 1));
                *word ^= 1 << rest.trailing_zeros();
            }
            passed = end;
        }
    }
}

/// So many different numbers below `candidates`, the largest first.
fn draw_ranks(candidates: u64, count: usize, seed: u64) -> Vec<u64> {
    let mut random = SplitMix::new(seed, MENDING_STREAM);
    let mut ranks = Vec::with_capacity(count);
    while ranks.len() < count {
        ranks.resize_with(count, || random.below(candidates));
        ranks.sort_unstable_by(|a, b| b.cmp(a));
        ranks.dedup();
    }
    ranks
}
