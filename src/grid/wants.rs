//! What the outputs need from an engine. Whatever nobody wants is not computed or brought back.

use super::BlockSize;

/// The products of a job, beyond its totals.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Wants {
    /// Every cell's value.
    pub values: bool,
    /// The values go into a grid that no cache holds, so they are best stored past the caches.
    pub uncached: bool,
    /// The board itself, which a GPU that made it would otherwise keep.
    pub cells: bool,
    /// A bit on the least corner of each unit square.
    pub anchors: bool,
    /// The values reduced to blocks of this size.
    pub blocks: Option<BlockSize>,
}

impl Wants {
    /// Whether something is wanted of every cell, and not only sums.
    pub fn grids(self) -> bool {
        self.values || self.cells || self.anchors
    }

    /// For values that go straight into a whole grid of so many bytes.
    pub fn kept_in(self, grid_bytes: usize) -> Self {
        Self { uncached: grid_bytes >= 64 << 20, ..self }
    }
}
