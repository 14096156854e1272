//! Cells that a reader holds for a while before it hands them on.

use std::io;
use std::ops::Range;

use super::memory;
use crate::grid::{BitRows, BitView, RowsMut};

/// A rectangle of cells and, for a board with nodata, of which cells are valid.
pub struct Patch {
    cells: BitRows,
    valid: Option<BitRows>,
}

impl Patch {
    pub fn new(width: usize, height: usize, has_nodata: bool) -> io::Result<Self> {
        memory::check(BitRows::bytes(width, height, 0) * (1 + u64::from(has_nodata)))?;
        let plane = || BitRows::new(width, height, 0);
        Ok(Self { cells: plane(), valid: has_nodata.then(plane) })
    }

    pub fn rows_mut(&mut self, rows: Range<usize>) -> (RowsMut<'_>, Option<RowsMut<'_>>) {
        let rows = rows.start as isize..rows.end as isize;
        (self.cells.rows_mut(rows.clone()), self.valid.as_mut().map(|valid| valid.rows_mut(rows)))
    }

    pub fn planes(&self) -> impl Iterator<Item = BitView<'_>> {
        both(&self.cells, self.valid.as_ref()).map(BitRows::view)
    }
}

/// The planes in their usual order: the cells, then the valid ones if they are wanted.
pub fn both<T>(cells: T, valid: Option<T>) -> impl Iterator<Item = T> {
    std::iter::once(cells).chain(valid)
}
