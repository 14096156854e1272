//! What a sweep reports.

use super::Backend;
use crate::engine::BusBytes;
use crate::grid::{Extent, Length};

/// How a sweep went, and what it added up.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Summary {
    /// The cells that the results cover, in the input's coordinates.
    pub extent: Extent,
    /// The side that did more: [`Backend::Gpu`] or [`Backend::Cpu`].
    pub backend: Backend,
    /// The adapter's name, marked if it is a software one, or the CPU's SIMD level and threads.
    pub device: String,
    /// From opening the input to the last output.
    pub seconds: f64,
    /// Whether every cell was checked against a second computation.
    pub verified: bool,
    /// The number of unit squares, for a sweep of squares.
    pub squares: Option<u64>,
    /// For a sweep of counts with [`stats`](crate::Sweep::stats): those of its first layer. A
    /// filter has them too, of the board that it made.
    pub count_stats: Option<CountStats>,
    /// For a sweep of squares with [`stats`](crate::Sweep::stats).
    pub square_stats: Option<SquareStats>,
    /// With [`stats`](crate::Sweep::stats): how many cells have data.
    pub valid: Option<u128>,
    /// For a sweep of counts with [`stats`](crate::Sweep::stats): each layer, in order.
    pub layers: Vec<LayerStats>,
    /// The share of the cells that a GPU computed, from 0 to 1.
    pub gpu_share: f64,
    /// What really went to a GPU, and came from it.
    pub bus_bytes: BusBytes,
}

/// One rule and one radius of a sweep of counts.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct LayerStats {
    /// The rule that says which cells are set, if one was named.
    pub set_rule: Option<String>,
    /// How far its window reaches.
    pub radius: Length,
    /// Its totals.
    pub counts: CountStats,
    /// On a map: the square metres in each class.
    pub areas: Option<Vec<f64>>,
}

/// The totals of a sweep of counts.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct CountStats {
    /// How many cells are set.
    pub set: u64,
    /// How many cells have each count, from 0 to the window's size. Cells without data are left
    /// out. A sweep of fractions has the counts from which they are made, and one of percentages
    /// has the 101 percentages.
    pub histogram: Vec<u64>,
    /// With [`breaks`](crate::Sweep::breaks): how many cells are in each class.
    pub classes: Vec<u64>,
}

/// The totals of a sweep of squares. Those of regions that tile a board add up to the board's.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct SquareStats {
    /// How many cells are set.
    pub set: u64,
    /// How many cells are a corner of at least one square.
    pub corners: u64,
    /// How many cell sides lie between set and empty.
    pub perimeter: u64,
    /// Objects less holes, with cells joined by their sides.
    pub euler4: i64,
    /// Objects less holes, with cells joined by their sides or corners.
    pub euler8: i64,
}
