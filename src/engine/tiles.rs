//! Cuts a band into tiles, which threads process one at a time.

use std::ops::Range;

use super::{Band, Plan, Reductions};
use crate::grid::{BitView, BlockRows, RowsMut, ValueType, bits};

/// A tile of a band, with its slices of one layer's output buffers.
#[derive(Debug, Default)]
pub struct BandTile<'a> {
    /// The index in the grid of the band's first row.
    pub top: u64,
    pub rows: Range<usize>,
    /// Starts at a multiple of 64, unless the window changes along the rows.
    pub columns: Range<usize>,
    /// One slice per row. Empty if values are not requested.
    pub values: Vec<&'a mut [u8]>,
    /// One slice per row. Empty if anchors are not requested.
    pub anchors: Vec<&'a mut [u64]>,
}

impl<'a> BandTile<'a> {
    pub fn width(&self) -> usize {
        self.columns.len()
    }

    pub fn height(&self) -> usize {
        self.rows.len()
    }

    /// Returns its rows as indices in the whole grid.
    pub fn grid_rows(&self) -> Range<u64> {
        self.top + self.rows.start as u64..self.top + self.rows.end as u64
    }

    /// Crops one of the band's bit planes to the tile, which must start at a multiple of 64.
    pub fn view<'v>(&self, plane: BitView<'v>) -> BitView<'v> {
        plane.tile(&self.columns, &self.rows)
    }

    /// Splits it into smaller tiles, which have no anchors.
    pub fn split(self, size: TileSize, value_bytes: usize) -> Vec<Self> {
        let tiles = size.cut(self.columns, self.rows);
        deal(self.top, tiles, value_bytes, self.values.into_iter(), std::iter::empty())
    }

    /// Fills it with nodata, because its cells have no window. `cells` are the band's.
    pub fn without_results(self, plan: &Plan, cells: BitView<'_>) -> Reductions {
        let mut reductions = self.empty_reductions(plan);
        if plan.stats {
            let counts = self.rows.clone().map(|y| bits::count(cells.row(y), self.columns.clone()));
            reductions.totals.set = counts.sum();
        }
        for row in self.values {
            match plan.value_type {
                ValueType::F32 => bytemuck::cast_slice_mut(row).fill(f32::NAN),
                _ => row.fill(u8::MAX),
            }
        }
        reductions
    }

    /// Returns empty reductions that cover the tile's blocks.
    pub fn empty_reductions(&self, plan: &Plan) -> Reductions {
        let blocks = |size| BlockRows::covering_tile(size, self.columns.clone(), self.grid_rows());
        Reductions { blocks: plan.requested.blocks.map(blocks), ..Reductions::default() }
    }
}

/// A tile's maximum size. `columns` is a multiple of 64.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct TileSize {
    pub columns: usize,
    pub rows: usize,
}

impl TileSize {
    /// Makes the tile taller on a board that is narrower than it, up to the same number of words.
    pub fn for_width(self, width: usize) -> Self {
        let columns = self.columns.min(width.next_multiple_of(64));
        Self { columns, rows: self.rows * (self.columns / columns) }
    }

    /// Chooses a height that divides a `width` × `height` area evenly among the threads.
    /// Tiles keep at least `min_cells` cells, since a smaller one is not worth waking a thread for.
    pub fn shared(self, [width, height]: [usize; 2], threads: usize, min_cells: usize) -> Self {
        let across = width.div_ceil(self.columns);
        let min_rows = min_cells.div_ceil(width.max(256).min(self.columns));
        let tiles = (across * height.div_ceil(self.rows)).next_multiple_of(threads);
        Self { rows: height.div_ceil(tiles.div_ceil(across)).max(min_rows), ..self }
    }
}

/// Splits `whole` into ranges of at most `length`.
pub fn split_range(
    whole: Range<usize>,
    length: usize,
) -> impl Iterator<Item = Range<usize>> + Clone {
    whole.clone().step_by(length).map(move |start| start..whole.end.min(start + length))
}

/// Tiles that lie side by side.
#[derive(Debug, Clone)]
pub struct TileRow {
    pub rows: Range<usize>,
    pub columns: Vec<Range<usize>>,
}

impl TileSize {
    /// Cuts a rectangle into tiles of this size.
    pub fn cut(self, columns: Range<usize>, rows: Range<usize>) -> impl Iterator<Item = TileRow> {
        let columns = Vec::from_iter(split_range(columns, self.columns));
        split_range(rows, self.rows).map(move |rows| TileRow { rows, columns: columns.clone() })
    }
}

/// Cuts one layer's buffers into tiles, in row-major order. The tiles must cover the band.
pub fn cut<'a>(
    plan: &Plan,
    band: &Band<'_>,
    values: Option<&'a mut [u8]>,
    anchors: Option<RowsMut<'a>>,
    tiles: impl IntoIterator<Item = TileRow>,
) -> Vec<BandTile<'a>> {
    let size = plan.value_type.size();
    let values = values.unwrap_or_default().chunks_mut(band.width * size);
    deal(band.top, tiles, size, values, anchors.into_iter().flat_map(RowsMut::into_rows))
}

/// Hands each tile its slice of every row of values and anchors.
pub fn deal<'a>(
    top: u64,
    tile_rows: impl IntoIterator<Item = TileRow>,
    value_bytes: usize,
    mut values: impl ExactSizeIterator<Item = &'a mut [u8]>,
    mut anchors: impl Iterator<Item = &'a mut [u64]>,
) -> Vec<BandTile<'a>> {
    let mut tiles = Vec::new();
    for TileRow { rows, columns } in tile_rows {
        let first = tiles.len();
        tiles.extend(columns.into_iter().map(|columns| BandTile {
            top,
            rows: rows.clone(),
            columns,
            values: Vec::with_capacity(values.len().min(rows.len())),
            anchors: Vec::new(),
        }));
        let values = values.by_ref().take(rows.len());
        if let [only] = &mut tiles[first..] {
            let bytes = only.columns.len() * value_bytes;
            only.values.extend(values.map(|row| &mut row[..bytes]));
        } else {
            for mut row in values {
                for tile in &mut tiles[first..] {
                    tile.values.extend(row.split_off_mut(..tile.columns.len() * value_bytes));
                }
            }
        }
        for mut row in anchors.by_ref().take(rows.len()) {
            for tile in &mut tiles[first..] {
                tile.anchors.extend(row.split_off_mut(..bits::words_for(tile.columns.len())));
            }
        }
    }
    tiles
}
