//! The sizes of a pyramid's levels and tiles.

use std::ops::Range;

use crate::grid::Kind;
use crate::output::Subject;

/// The pixels along a whole tile.
pub const SIDE: u64 = 256;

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
pub struct Pyramid {
    pub width: u64,
    pub height: u64,
    /// Points have their least y at the bottom of the picture.
    pub is_y_upward: bool,
}

impl Pyramid {
    pub fn new(Subject { extent, kind, .. }: &Subject) -> Self {
        let is_y_upward = *kind == Kind::Points;
        Self { width: extent.width as u64, height: extent.height as u64, is_y_upward }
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

    /// The tiles that are halved into this one, row by row.
    pub fn children(self, Tile { depth, column, row }: Tile) -> impl Iterator<Item = Tile> {
        let [columns, rows] = self.tiles(depth - 1);
        (2 * row..rows.min(2 * row + 2)).flat_map(move |row| {
            let columns = 2 * column..columns.min(2 * column + 2);
            columns.map(move |column| Tile { depth: depth - 1, column, row })
        })
    }

    /// The grid's rows under some rows of tiles.
    pub fn rows_under(self, depth: usize, tiles: Range<u64>) -> Range<u64> {
        let [top, bottom] =
            [tiles.start, tiles.end].map(|row| self.height.min((row * SIDE) << depth));
        if self.is_y_upward { self.height - bottom..self.height - top } else { top..bottom }
    }

    /// Converts between a row of a level's pixels, counted from the least y, and its place from the
    /// top of the picture.
    pub fn shown_row(self, depth: usize, row: u64) -> u64 {
        if self.is_y_upward { self.pixels(depth)[1] - 1 - row } else { row }
    }
}
