//! The sizes of a pyramid's levels and tiles.

use std::ops::Range;

use crate::grid::Kind;
use crate::job::LayerInfo;

/// The side of a full tile, in pixels.
pub const SIDE: u64 = 256;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct TileId {
    /// How many times the grid was halved. Deep Zoom numbers its levels in the opposite order.
    pub depth: usize,
    pub column: u64,
    /// From the top of the picture.
    pub row: u64,
}

impl TileId {
    pub fn parent(self) -> Self {
        Self { depth: self.depth + 1, column: self.column / 2, row: self.row / 2 }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Pyramid {
    pub width: u64,
    pub height: u64,
    /// True for points, whose minimum y is at the bottom of the picture.
    pub is_y_upward: bool,
}

impl Pyramid {
    pub fn new(LayerInfo { extent, kind, .. }: &LayerInfo) -> Self {
        let is_y_upward = *kind == Kind::Points;
        Self { width: extent.width as u64, height: extent.height as u64, is_y_upward }
    }

    /// The number of levels, from the full grid down to a single pixel.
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

    pub fn size_of(self, tile: TileId) -> [usize; 2] {
        let [width, height] = self.pixels(tile.depth);
        [width - tile.column * SIDE, height - tile.row * SIDE].map(|rest| rest.min(SIDE) as usize)
    }

    /// The tiles that are halved into this one, row by row.
    pub fn children(self, TileId { depth, column, row }: TileId) -> impl Iterator<Item = TileId> {
        let [columns, rows] = self.tiles(depth - 1);
        (2 * row..rows.min(2 * row + 2)).flat_map(move |row| {
            let columns = 2 * column..columns.min(2 * column + 2);
            columns.map(move |column| TileId { depth: depth - 1, column, row })
        })
    }

    /// The grid's rows that a range of tile rows covers.
    pub fn rows_under(self, depth: usize, tiles: Range<u64>) -> Range<u64> {
        let [top, bottom] =
            [tiles.start, tiles.end].map(|row| self.height.min((row * SIDE) << depth));
        if self.is_y_upward { self.height - bottom..self.height - top } else { top..bottom }
    }

    /// Converts a row of the grid to its index from the top of the picture, or back.
    pub fn shown_row(self, row: u64) -> u64 {
        if self.is_y_upward { self.height - 1 - row } else { row }
    }
}
