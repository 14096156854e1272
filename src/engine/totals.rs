//! The totals, histograms and block sums that an engine reduces a band to.

use std::ops::Range;

use super::components::{ComponentTotals, TileBorder};
use super::{Band, Plan};
use crate::grid::BlockRows;

/// The number of cells with each count. It stores only the range of counts that occurs, since a
/// wide window has millions of possible counts.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Histogram {
    first: usize,
    bins: Vec<u64>,
}

impl Histogram {
    /// `bins[i]` is the number of cells with the count `first + i`.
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
            let sums = self.bins_mut(first + low..first + high + 1);
            sums.iter_mut().zip(&bins[low..]).for_each(|(sum, &bin)| *sum += bin.into());
        }
    }

    /// Adds one cell for each of these counts.
    pub fn add_counts(&mut self, counts: &[u32]) {
        if let (Some(&low), Some(&high)) = (counts.iter().min(), counts.iter().max()) {
            let bins = self.bins_mut(low as usize..high as usize + 1);
            counts.iter().for_each(|count| bins[(count - low) as usize] += 1);
        }
    }

    /// Returns the bins of these counts, growing the histogram if needed.
    fn bins_mut(&mut self, counts: Range<usize>) -> &mut [u64] {
        if self.bins.is_empty() {
            self.first = counts.start;
        }
        let missing_below = self.first.saturating_sub(counts.start);
        self.bins.splice(..0, std::iter::repeat_n(0, missing_below));
        self.first -= missing_below;
        self.bins.resize(self.bins.len().max(counts.end - self.first), 0);
        &mut self.bins[counts.start - self.first..counts.end - self.first]
    }

    /// Returns the number of cells in each class. Each break is the lower bound of the next class.
    pub fn classes(&self, breaks: &[f64]) -> Vec<u64> {
        let mut classes = vec![0; breaks.len() + 1];
        for (cells, count) in self.bins.iter().zip(self.first..) {
            classes[breaks.partition_point(|&limit| limit <= count as f64)] += cells;
        }
        classes
    }

    /// Returns at least `bins` bins, starting at the count 0.
    pub fn to_dense(&self, bins: usize) -> Vec<u64> {
        let mut dense = vec![0; bins.max(self.first + self.bins.len())];
        dense[self.first..][..self.bins.len()].copy_from_slice(&self.bins);
        dense
    }
}

/// Sums over a band. Each item is attributed to exactly one cell, so the totals of bands add up.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Totals {
    pub set: u64,
    /// For `count`.
    pub histogram: Histogram,
    /// The number of fractions in each class that the plan's breaks define.
    pub classes: Histogram,
    /// For `components`. The merge fills this in, and not an engine.
    pub components: ComponentTotals,
    /// This field and the following ones are for `squares`.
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
        self.histogram.add_bins(other.histogram.first, &other.histogram.bins);
        self.classes.add_bins(other.classes.first, &other.classes.bins);
        self.squares += other.squares;
        self.corners += other.corners;
        self.pairs_ahead += other.pairs_ahead;
        self.pairs_behind += other.pairs_behind;
        self.diagonals += other.diagonals;
    }

    /// Subtracts totals of `squares`. It leaves the histograms unchanged.
    pub fn remove(&mut self, other: &Self) {
        self.set -= other.set;
        self.squares -= other.squares;
        self.corners -= other.corners;
        self.pairs_ahead -= other.pairs_ahead;
        self.pairs_behind -= other.pairs_behind;
        self.diagonals -= other.diagonals;
    }

    /// Builds the totals of `squares` from `sums`, which is in the kernels' order.
    /// Without `stats`, only the number of squares is kept.
    pub fn of_squares(sums: [u64; 6], stats: bool) -> Self {
        let [squares, ..] = sums;
        let [_, set, corners, pairs_ahead, pairs_behind, diagonals] =
            if stats { sums } else { [0; 6] };
        Self { squares, set, corners, pairs_ahead, pairs_behind, diagonals, ..Self::default() }
    }

    /// Returns the number of sides between a set cell and an empty one.
    pub fn perimeter(&self) -> u64 {
        4 * self.set - self.pairs_ahead - self.pairs_behind
    }

    /// Returns objects minus holes under 4-connectivity: vertices − edges + faces.
    pub fn euler4(&self) -> i64 {
        self.set as i64 - self.pairs_ahead as i64 + self.squares as i64
    }

    /// Returns objects minus holes under 8-connectivity, where each diagonal is an extra edge.
    pub fn euler8(&self) -> i64 {
        self.euler4() - self.diagonals as i64
    }
}

/// The totals of a band or a tile, and its blocks if they are requested.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Reductions {
    pub totals: Totals,
    pub blocks: Option<BlockRows>,
    /// For `components`: its tiles, in any order.
    pub borders: Vec<TileBorder>,
}

impl Reductions {
    /// Returns empty reductions for each layer, which cover the band's blocks.
    pub fn empty_layers(plan: &Plan, band: &Band<'_>) -> Vec<Self> {
        let rows = band.top..band.top + band.height as u64;
        let blocks = || {
            plan.requested.blocks.map(|size| BlockRows::covering(size, band.width, rows.clone()))
        };
        (0..plan.layers()).map(|_| Self { blocks: blocks(), ..Self::default() }).collect()
    }

    pub fn merge_layers(sums: &mut [Self], others: &[Self]) {
        sums.iter_mut().zip(others).for_each(|(sum, other)| sum.merge(other));
    }

    pub fn merge(&mut self, other: &Self) {
        self.totals.merge(&other.totals);
        self.borders.extend_from_slice(&other.borders);
        if let (Some(blocks), Some(other)) = (&mut self.blocks, &other.blocks) {
            blocks.merge(other);
        }
    }
}
