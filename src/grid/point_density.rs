//! How many points share a cell, which bounds the counts before any is computed.

use std::cmp::Reverse;
use std::sync::Arc;

use super::{Edge, Extent, Halo};

#[derive(Debug, Clone)]
pub struct PointDensity {
    /// The number of points in each cell that has several, in descending order.
    shared_cells: Arc<[u64]>,
    /// The number of cells with exactly one point.
    single_cells: u64,
}

impl PointDensity {
    /// Takes the number of points in each occupied cell.
    pub fn new(counts: &[u64]) -> Self {
        let mut shared = Vec::from_iter(counts.iter().copied().filter(|&count| count > 1));
        crate::workers::sort_by_key(&mut shared, |&count| Reverse(count));
        Self { single_cells: (counts.len() - shared.len()) as u64, shared_cells: shared.into() }
    }

    /// Returns how many bits a cell's repeats take: its points, less the first.
    pub fn repeat_bits(&self) -> usize {
        self.shared_cells.first().map_or(0, |&most| (most - 1).ilog2() as usize + 1)
    }

    /// Returns an upper bound on the points in a window of `cells` cells: those of the fullest ones.
    pub fn max_in_window(&self, cells: u32, radii: Halo, edge: Edge, board: Extent) -> u64 {
        // Beyond the edge, a window may meet the same cell again.
        let copies = |radius: usize, length: u128| match edge {
            Edge::Zero => 1,
            Edge::Nearest => 2 * radius as u64 + 1,
            _ => 2 * (2 * radius as u128 + 1).div_ceil(length.max(2) - 1) as u64,
        };
        let copies = copies(radii.columns, board.width) * copies(radii.rows, board.height);
        let mut cells_left = u64::from(cells);
        let mut points = 0_u64;
        for &count in self.shared_cells.iter().take(cells as usize) {
            let times = copies.min(cells_left);
            points = points.saturating_add(times.saturating_mul(count));
            cells_left -= times;
        }
        points.saturating_add(cells_left.min(copies.saturating_mul(self.single_cells)))
    }
}
