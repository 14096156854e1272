//! All that the merge needs of a tile: the totals of its closed components, and its open ones.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// Totals of closed components, and of cells.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ComponentTotals {
    /// At index k, the components of 2^k to 2^(k+1) − 1 cells. The last is not 0.
    pub sizes: Vec<u64>,
    pub largest: u64,
    pub set: u64,
    /// With blank cells as the foreground: the cells that have data, are not set, and have no
    /// blank cell in their 3×3.
    pub isolated: u64,
}

impl ComponentTotals {
    pub fn count(&self) -> u64 {
        self.sizes.iter().sum()
    }

    #[inline]
    pub fn add_component(&mut self, cells: u64) {
        let class = cells.ilog2() as usize;
        if cells > self.largest {
            self.largest = cells;
            self.sizes.resize(class + 1, 0);
        }
        self.sizes[class] += 1;
    }

    pub fn merge(&mut self, other: &Self) {
        self.sizes.resize(self.sizes.len().max(other.sizes.len()), 0);
        self.sizes.iter_mut().zip(&other.sizes).for_each(|(own, other)| *own += other);
        self.largest = self.largest.max(other.largest);
        self.set += other.set;
        self.isolated += other.isolated;
    }
}

/// A run along one side of a tile.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Run {
    pub start: u32,
    pub end: u32,
    /// An index among the open components.
    pub component: u32,
}

impl Run {
    /// Adds the next foreground cell along a side.
    #[inline]
    pub fn add_cell(side: &mut Vec<Self>, position: u32, component: u32) {
        match side.last_mut() {
            Some(last) if last.end == position => last.end += 1,
            _ => side.push(Self { start: position, end: position + 1, component }),
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TileBorder {
    /// Its place in the grid.
    pub columns: Range<usize>,
    pub rows: Range<u64>,
    /// The runs of its top row, bottom row, left column and right column, counted from its corner.
    pub sides: [Vec<Run>; 4],
    /// The cells that each open component has in this tile.
    pub open_sizes: Vec<u64>,
    pub closed: ComponentTotals,
}
