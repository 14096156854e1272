//! Stores a plane without bounds as only those tiles that have a set cell.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::error::Result;
use crate::grid::{BitRows, BitView, Extent, Raster, Targets, bits};

/// A tile's side in cells, so that each of its rows is one word.
pub const SIDE: usize = 64;

pub type TileBits = [u64; SIDE];

#[derive(Default)]
pub struct SparsePattern {
    /// Keyed by row and column. The tile at `[0, 0]` starts at the plane's origin.
    tiles: BTreeMap<[i64; 2], Box<TileBits>>,
}

impl SparsePattern {
    /// Reads a raster, placing its first cell at the start of this tile.
    pub fn read(mut raster: Raster<'_>, [left, first_row]: [i64; 2]) -> Result<Self> {
        let mut pattern = Self::default();
        let mut band = BitRows::default();
        band.reshape(raster.width, SIDE, 0)?;
        let height = if raster.width == 0 { 0 } else { raster.height };
        for (top, row) in (0..height).step_by(SIDE).zip(first_row..) {
            let count = (height - top).min(SIDE as u64) as isize;
            raster.rows.read(top, Targets::single(band.rows_mut(0..count)))?;
            band.rows_mut(0..count).into_rows().for_each(|row| bits::clear_from(row, raster.width));
            band.rows_mut(count..SIDE as isize).into_rows().for_each(|row| row.fill(0));
            for word in 0..bits::words_for(raster.width) {
                pattern.insert([left + word as i64, row], band.view(), [word, 0]);
            }
        }
        raster.rows.finish()?;
        Ok(pattern)
    }

    /// Copies the tile at `from` on a board, if it has a set cell. Positions are in tiles.
    pub fn insert(&mut self, [column, row]: [i64; 2], board: BitView<'_>, from: [usize; 2]) {
        let tile: TileBits = std::array::from_fn(|y| board.row(from[1] * SIDE + y)[from[0]]);
        if tile != [0; SIDE] {
            self.tiles.insert([row, column], Box::new(tile));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.tiles.is_empty()
    }

    pub fn bytes(&self) -> u64 {
        (self.tiles.len() * size_of::<TileBits>()) as u64
    }

    /// Each tile's column and row.
    pub fn positions(&self) -> impl Iterator<Item = [i64; 2]> + Clone {
        self.tiles.keys().map(|&[row, column]| [column, row])
    }

    /// The tiles in a range of columns and a range of rows, with their positions.
    pub fn tiles_in(&self, area: [Range<i64>; 2]) -> impl Iterator<Item = ([i64; 2], &TileBits)> {
        let [Range { start, end }, rows] = area;
        let tiles = rows.flat_map(move |row| self.tiles.range([row, start]..[row, end]));
        tiles.map(|(&[row, column], tile)| ([column, row], &**tile))
    }

    /// The bounding box of the set cells.
    pub fn bounds(&self) -> Extent {
        let spans = self.tiles.iter().map(|(&[row, column], tile)| {
            // Bit i of `columns` = column i has a set cell, and likewise for `rows`.
            // The range on each axis runs from the lowest set bit to the highest.
            let columns = tile.iter().fold(0, |any, word| any | word);
            let rows = tile.iter().rev().fold(0_u64, |any, &word| any << 1 | u64::from(word != 0));
            [(column, columns), (row, rows)].map(|(index, set)| {
                let start = i128::from(index) * SIDE as i128;
                start + i128::from(set.trailing_zeros())..start + i128::from(set.ilog2()) + 1
            })
        });
        let union = spans.reduce(|a, b| {
            [0, 1].map(|axis| a[axis].start.min(b[axis].start)..a[axis].end.max(b[axis].end))
        });
        union.map(Extent::from_ranges).unwrap_or_default()
    }

    pub fn into_raster(self, extent: Extent) -> Raster<'static> {
        Raster::plain(
            extent.width as usize,
            extent.height as u64,
            move |top, targets: Targets<'_>| {
                self.copy_rows(extent, top, targets);
                Ok(())
            },
        )
    }

    /// Copies the rows of `extent` from its row `top` on.
    fn copy_rows(&self, extent: Extent, top: u64, mut targets: Targets<'_>) {
        const SIDE_CELLS: i128 = SIDE as i128;
        let cells = &mut targets.boards[0];
        let [columns, rows] = extent.spans();
        let top = rows.start + i128::from(top);
        let rows = top..top + cells.height() as i128;
        cells.reborrow().into_rows().for_each(|row| row.fill(0));
        let in_tiles = |cells: &Range<i128>| {
            cells.start.div_euclid(SIDE_CELLS) as i64..cells.end.div_euclid(SIDE_CELLS) as i64 + 1
        };
        for (position, tile) in self.tiles_in([&columns, &rows].map(in_tiles)) {
            let [left, first] = position.map(|index| i128::from(index) * SIDE_CELLS);
            let shown = left.max(columns.start)..(left + SIDE_CELLS).min(columns.end);
            let from = (shown.start - left) as usize;
            let to = (shown.start - columns.start) as usize;
            let count = (shown.end - shown.start) as usize;
            for (y, &word) in (first..).zip(tile).filter(|(y, _)| rows.contains(y)) {
                bits::copy(&[word, 0], from, cells.row((y - top) as usize), to, count);
            }
        }
    }
}
