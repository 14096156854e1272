//! What an engine reduces a band to.

use crate::grid::BlockRows;

/// How many cells have each count. It stores only the span that occurs, since a wide window has
/// millions of possible counts.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Histogram {
    first: usize,
    bins: Vec<u64>,
}

impl Histogram {
    /// From the bins of the counts `first`, `first + 1` and so on.
    pub fn new<T: Copy + Into<u64>>(first: usize, bins: &[T]) -> Self {
        let occurs = |&bin: &T| bin.into() != 0;
        match (bins.iter().position(occurs), bins.iter().rposition(occurs)) {
            (Some(low), Some(high)) => Self {
                first: first + low,
                bins: bins[low..=high].iter().map(|&bin| bin.into()).collect(),
            },
            _ => Self::default(),
        }
    }

    fn merge(&mut self, other: &Self) {
        if other.bins.is_empty() {
            return;
        }
        if self.bins.is_empty() {
            self.first = other.first;
        }
        let missing_below = self.first.saturating_sub(other.first);
        self.bins.splice(..0, std::iter::repeat_n(0, missing_below));
        self.first -= missing_below;
        let start = other.first - self.first;
        self.bins.resize(self.bins.len().max(start + other.bins.len()), 0);
        for (bin, more) in self.bins[start..].iter_mut().zip(&other.bins) {
            *bin += more;
        }
    }

    /// One bin for each count from 0 to `largest`.
    pub fn to_dense(&self, largest: u32) -> Vec<u64> {
        let mut dense = vec![0; (largest as usize + 1).max(self.first + self.bins.len())];
        dense[self.first..][..self.bins.len()].copy_from_slice(&self.bins);
        dense
    }
}

/// Sums over a band. Each thing counted belongs to one set cell, so the sums of bands add up.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Totals {
    pub set: u64,
    /// For `count`.
    pub histogram: Histogram,
    /// This and the rest are for `squares`.
    pub squares: u64,
    /// Cells that are a corner of at least one square.
    pub corners: u64,
    /// Set neighbours to the right of, and below, a set cell.
    pub pairs_ahead: u64,
    /// Set neighbours to the left of, and above, a set cell. It differs from `pairs_ahead` only
    /// across the border of a band or a region.
    pub pairs_behind: u64,
    /// Set cells in the next row that touch a set cell at a corner and share no set neighbour
    /// with it.
    pub diagonals: u64,
}

impl Totals {
    pub fn merge(&mut self, other: &Self) {
        self.set += other.set;
        self.histogram.merge(&other.histogram);
        self.squares += other.squares;
        self.corners += other.corners;
        self.pairs_ahead += other.pairs_ahead;
        self.pairs_behind += other.pairs_behind;
        self.diagonals += other.diagonals;
    }

    /// Takes away a part of the totals of `squares`.
    pub fn remove(&mut self, part: &Self) {
        self.set -= part.set;
        self.squares -= part.squares;
        self.corners -= part.corners;
        self.pairs_ahead -= part.pairs_ahead;
        self.pairs_behind -= part.pairs_behind;
        self.diagonals -= part.diagonals;
    }

    /// The totals of `squares`, in the order in which the kernels count them. All but the first
    /// are kept only with `stats`.
    pub fn of_squares(sums: [u64; 6], stats: bool) -> Self {
        let [squares, ..] = sums;
        let [_, set, corners, pairs_ahead, pairs_behind, diagonals] =
            if stats { sums } else { [0; 6] };
        Self { squares, set, corners, pairs_ahead, pairs_behind, diagonals, ..Self::default() }
    }

    /// Cell sides between set and empty.
    pub fn perimeter(&self) -> u64 {
        4 * self.set - self.pairs_ahead - self.pairs_behind
    }

    /// Objects less holes, with cells joined by their sides: vertices − edges + faces.
    pub fn euler4(&self) -> i64 {
        self.set as i64 - self.pairs_ahead as i64 + self.squares as i64
    }

    /// The same with cells joined by their corners too, where each lone diagonal is one more edge.
    pub fn euler8(&self) -> i64 {
        self.euler4() - self.diagonals as i64
    }
}

/// The totals of a band or a part of one, and its blocks if they are wanted.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Reductions {
    pub totals: Totals,
    pub blocks: Option<BlockRows>,
}

impl Reductions {
    pub(super) fn merge(&mut self, part: &Self) {
        self.totals.merge(&part.totals);
        if let (Some(blocks), Some(part)) = (&mut self.blocks, &part.blocks) {
            blocks.merge(part);
        }
    }
}
