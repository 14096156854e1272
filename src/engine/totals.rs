//! What an engine reduces a band to.

use std::ops::Range;

use super::{Band, Plan};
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
        let mut histogram = Self::default();
        histogram.add_bins(first, bins);
        histogram
    }

    pub fn add_bins<T: Copy + Into<u64>>(&mut self, first: usize, bins: &[T]) {
        let occurs = |&bin: &T| bin.into() != 0;
        if let (Some(low), Some(high)) =
            (bins.iter().position(occurs), bins.iter().rposition(occurs))
        {
            for (bin, &more) in
                self.span(first + low..first + high + 1).iter_mut().zip(&bins[low..])
            {
                *bin += more.into();
            }
        }
    }

    /// Adds one cell for each of these counts.
    pub fn add_counts(&mut self, counts: &[u32]) {
        if let (Some(&low), Some(&high)) = (counts.iter().min(), counts.iter().max()) {
            let bins = self.span(low as usize..high as usize + 1);
            counts.iter().for_each(|count| bins[(count - low) as usize] += 1);
        }
    }

    /// The bins of these counts, which it grows to hold.
    fn span(&mut self, counts: Range<usize>) -> &mut [u64] {
        if self.bins.is_empty() {
            self.first = counts.start;
        }
        let missing_below = self.first.saturating_sub(counts.start);
        self.bins.splice(..0, std::iter::repeat_n(0, missing_below));
        self.first -= missing_below;
        self.bins.resize(self.bins.len().max(counts.end - self.first), 0);
        &mut self.bins[counts.start - self.first..counts.end - self.first]
    }

    fn merge(&mut self, other: &Self) {
        self.add_bins(other.first, &other.bins);
    }

    /// How many cells lie below the first break, from there to below the next, and so on.
    pub fn classes(&self, breaks: &[f64]) -> Vec<u64> {
        let mut classes = vec![0; breaks.len() + 1];
        for (cells, count) in self.bins.iter().zip(self.first..) {
            classes[breaks.partition_point(|&limit| limit <= count as f64)] += cells;
        }
        classes
    }

    /// So many bins, for the counts from 0 on.
    pub fn to_dense(&self, bins: usize) -> Vec<u64> {
        let mut dense = vec![0; bins.max(self.first + self.bins.len())];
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
    /// How many fractions lie in each class that the plan's breaks make.
    pub classes: Histogram,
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
        self.classes.merge(&other.classes);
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
    /// For each layer, with room for the band's blocks.
    pub fn of_nothing(plan: &Plan, band: &Band<'_>) -> Vec<Self> {
        let rows = band.top..band.top + band.height as u64;
        let blocks =
            || plan.wants.blocks.map(|size| BlockRows::covering(size, band.width, rows.clone()));
        (0..plan.layers()).map(|_| Self { totals: Totals::default(), blocks: blocks() }).collect()
    }

    pub fn merge_layers(sums: &mut [Self], parts: &[Self]) {
        sums.iter_mut().zip(parts).for_each(|(sum, part)| sum.merge(part));
    }

    pub fn merge(&mut self, part: &Self) {
        self.totals.merge(&part.totals);
        if let (Some(blocks), Some(part)) = (&mut self.blocks, &part.blocks) {
            blocks.merge(part);
        }
    }
}
