//! The sizes of a pyramid's levels and tiles.

use crate::grid::Extent;

/// The pixels along a whole tile.
pub const SIDE: u64 = 256;

/// The tiles side by side that make one job, and share a file of values.
pub const RUN_TILES: u64 = 8;
pub const RUN_WIDTH: usize = (RUN_TILES * SIDE) as usize;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Tile {
    /// How often the grid was halved for its level. Deep Zoom counts from the other end.
    pub depth: usize,
    pub column: u64,
    /// From the top of the picture.
    pub row: u64,
}

impl Tile {
    pub fn parent(self) -> Self {
        Self { depth: self.depth + 1, column: self.column / 2, row: self.row / 2 }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Layout {
    pub width: u64,
    pub height: u64,
}

impl Layout {
    pub fn new(extent: Extent) -> Self {
        Self { width: extent.width as u64, height: extent.height as u64 }
    }

    /// Down to a single pixel.
    pub fn levels(self) -> usize {
        self.width.max(self.height).next_power_of_two().ilog2() as usize + 1
    }

    pub fn pixels(self, depth: usize) -> [u64; 2] {
        [self.width, self.height].map(|side| side.div_ceil(1 << depth))
    }

    /// The columns and rows of tiles in a level.
    pub fn tiles(self, depth: usize) -> [u64; 2] {
        self.pixels(depth).map(|side| side.div_ceil(SIDE))
    }

    pub fn size_of(self, tile: Tile) -> [usize; 2] {
        let [width, height] = self.pixels(tile.depth);
        [width - tile.column * SIDE, height - tile.row * SIDE].map(|rest| rest.min(SIDE) as usize)
    }

    /// How many tiles are halved into this one.
    pub fn children(self, tile: Tile) -> usize {
        let [columns, rows] = self.tiles(tile.depth - 1);
        ((columns - 2 * tile.column).min(2) * (rows - 2 * tile.row).min(2)) as usize
    }

    /// The row of tiles that holds the grid's row `y`, and the first row of the grid past it.
    pub fn strip_of(self, y: u64, is_y_upward: bool) -> (u64, u64) {
        if is_y_upward {
            let row = (self.height - 1 - y) / SIDE;
            (row, self.height - row * SIDE)
        } else {
            (y / SIDE, self.height.min((y / SIDE + 1) * SIDE))
        }
    }
}
