//! Set cells on a plane without bounds, as the tiles that have any.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::error::Result;
use crate::grid::{BitRows, BitView, Extent, Raster, RowSource, RowsMut, bits};

/// A tile's side in cells, so that each of its rows is one word.
pub const SIDE: usize = 64;

pub type Tile = [u64; SIDE];

/// A rectangle of tiles. The tile in column 0 and row 0 starts at the plane's origin.
#[derive(Debug, Clone)]
pub struct TileArea {
    pub columns: Range<i64>,
    pub rows: Range<i64>,
}

#[derive(Default)]
pub struct Pattern {
    /// By row, and then by column.
    tiles: BTreeMap<[i64; 2], Box<Tile>>,
}

impl Pattern {
    /// The raster's first cell goes to the origin.
    pub fn read(mut raster: Raster<'_>) -> Result<Self> {
        let mut pattern = Self::default();
        let mut band = BitRows::default();
        band.reshape(raster.width, SIDE, 0)?;
        let height = if raster.width == 0 { 0 } else { raster.height };
        for (top, row) in (0..height).step_by(SIDE).zip(0..) {
            let count = (height - top).min(SIDE as u64) as isize;
            raster.rows.read(band.rows_mut(0..count), None)?;
            band.rows_mut(0..count).into_rows().for_each(|row| bits::clear_from(row, raster.width));
            band.rows_mut(count..SIDE as isize).into_rows().for_each(|row| row.fill(0));
            for word in 0..bits::words_for(raster.width) {
                pattern.insert([word as i64, row], band.view(), [word, 0]);
            }
        }
        raster.rows.finish()?;
        Ok(pattern)
    }

    /// Copies a tile from a board, if it has a set cell. Both places are a column and a row of tiles.
    pub fn insert(&mut self, [column, row]: [i64; 2], board: BitView<'_>, from: [usize; 2]) {
        let tile: Tile = std::array::from_fn(|y| board.row(from[1] * SIDE + y)[from[0]]);
        if tile != [0; SIDE] {
            self.tiles.insert([row, column], Box::new(tile));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.tiles.is_empty()
    }

    pub fn bytes(&self) -> u64 {
        (self.tiles.len() * size_of::<Tile>()) as u64
    }

    /// Each tile's column and row.
    pub fn places(&self) -> impl Iterator<Item = [i64; 2]> + Clone {
        self.tiles.keys().map(|&[row, column]| [column, row])
    }

    pub fn tiles_in(&self, area: &TileArea) -> impl Iterator<Item = ([i64; 2], &Tile)> {
        let Range { start, end } = area.columns;
        let tiles =
            area.rows.clone().flat_map(move |row| self.tiles.range([row, start]..[row, end]));
        tiles.map(|(&[row, column], tile)| ([column, row], &**tile))
    }

    /// The least rectangle that holds the set cells.
    pub fn bounds(&self) -> Extent {
        let spans = self.tiles.iter().map(|(&[row, column], tile)| {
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
        union.map(Extent::from_spans).unwrap_or_default()
    }

    /// The board that covers `extent`.
    pub fn into_raster(self, extent: Extent) -> Raster<'static> {
        let rows = PatternRows { pattern: self, extent, next: 0 };
        Raster::plain(extent.width as usize, extent.height as u64, rows)
    }
}

struct PatternRows {
    pattern: Pattern,
    extent: Extent,
    next: u64,
}

impl RowSource for PatternRows {
    fn read_boards(&mut self, boards: &mut [RowsMut<'_>], _: Option<RowsMut<'_>>) -> Result<()> {
        const SIDE_CELLS: i128 = SIDE as i128;
        let mut cells = boards[0].reborrow();
        let [columns, rows] = self.extent.spans();
        let top = rows.start + i128::from(self.next);
        let rows = top..top + cells.height() as i128;
        self.next += cells.height() as u64;
        cells.reborrow().into_rows().for_each(|row| row.fill(0));
        let in_tiles = |cells: &Range<i128>| {
            cells.start.div_euclid(SIDE_CELLS) as i64..cells.end.div_euclid(SIDE_CELLS) as i64 + 1
        };
        let area = TileArea { columns: in_tiles(&columns), rows: in_tiles(&rows) };
        for (place, tile) in self.pattern.tiles_in(&area) {
            let [left, first] = place.map(|index| i128::from(index) * SIDE_CELLS);
            let shown = left.max(columns.start)..(left + SIDE_CELLS).min(columns.end);
            let [from, to, count] =
                [shown.start - left, shown.start - columns.start, shown.end - shown.start]
                    .map(|cells| cells as usize);
            for (y, &word) in (first..).zip(tile).filter(|(y, _)| rows.contains(y)) {
                bits::copy(&[word, 0], from, cells.row((y - top) as usize), to, count);
            }
        }
        Ok(())
    }

    fn skip_to(&mut self, row: u64) -> Result<bool> {
        self.next = row;
        Ok(true)
    }
}
