//! A rectangle of cells stored as one byte each.

use std::ops::Range;

use crate::grid::Halo;

/// A rectangle and its halo, with 1 for a set cell. (0, 0) is the rectangle's first cell.
pub struct ByteCells {
    cells: Vec<u8>,
    pub width: usize,
    pub height: usize,
    pub halo: Halo,
}

impl ByteCells {
    /// Copies some columns and rows of a board, and their halo.
    pub fn new(
        columns: &Range<usize>,
        rows: &Range<usize>,
        halo: Halo,
        is_set: impl Fn(isize, isize) -> bool,
    ) -> Self {
        let grown = |range: &Range<usize>, margin: usize| {
            range.start as isize - margin as isize..(range.end + margin) as isize
        };
        let mut cells = Vec::new();
        for y in grown(rows, halo.rows) {
            cells.extend(grown(columns, halo.columns).map(|x| u8::from(is_set(x, y))));
        }
        Self { cells, width: columns.len(), height: rows.len(), halo }
    }

    /// Returns the cells from (x, y) onwards.
    pub fn starting_at(&self, x: isize, y: isize) -> &[u8] {
        let row = self.halo.rows.wrapping_add_signed(y);
        let column = self.halo.columns.wrapping_add_signed(x);
        &self.cells[row * (self.width + 2 * self.halo.columns) + column..]
    }

    /// Returns the rectangle's own cells, row by row.
    pub fn inner(&self) -> impl Iterator<Item = u8> {
        (0..self.height as isize).flat_map(|y| &self.starting_at(0, y)[..self.width]).copied()
    }
}
