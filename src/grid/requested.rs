//! What the outputs request from an engine. Nothing else is computed or read back from a GPU.

use super::BlockSize;

/// The results requested from a job, in addition to its totals.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Requested {
    /// Every cell's value.
    pub values: bool,
    /// Whether the values' destination is too large for the caches, so stores should bypass them.
    pub uncached: bool,
    /// The board's cells. A board generated on a GPU is read back only if this is set.
    pub cells: bool,
    /// A bit on each unit square's corner with the minimum x and y.
    pub anchors: bool,
    /// The values reduced to blocks of this size.
    pub blocks: Option<BlockSize>,
    /// The list of connected components.
    pub components: bool,
}

impl Requested {
    /// Whether any per-cell result is requested, and not only sums.
    pub fn grids(self) -> bool {
        self.values || self.cells || self.anchors
    }
}
