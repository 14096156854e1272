//! Turns components into results for their cells.

use super::numbering::TileLabels;
use super::sums::{ComponentSums, PlacedTile, Search};
use crate::engine::ComponentFilter;
use crate::engine::tiles::{self, BandTile, TileSize};
use crate::grid::{BitView, Block, BlockRows, BlockSize, Component, ComponentValue, RowsMut, bits};
use crate::workers;

/// A band in the second pass.
pub struct BandPainter<'a> {
    pub top: u64,
    pub cells: BitView<'a>,
    /// The cells that have data. `None` if all do.
    pub valid: Option<BitView<'a>>,
    pub tile_size: TileSize,
    /// Row by row.
    pub tiles: Vec<TilePainter<'a>>,
}

impl BandPainter<'_> {
    /// Hands each tile its slices of the values or of the bits, on all threads.
    fn for_each_tile(
        &self,
        values: &mut [u8],
        bits: Option<RowsMut<'_>>,
        paint: impl Fn(&TilePainter<'_>, BandTile<'_>) + Sync + Send,
    ) {
        let width = self.cells.width();
        let tiles = self.tile_size.cut(0..width, 0..self.cells.height());
        let values = values.chunks_mut(size_of::<u32>() * width);
        let bits = bits.into_iter().flat_map(RowsMut::into_rows);
        let outputs = tiles::deal(self.top, tiles, size_of::<u32>(), values, bits);
        workers::map(self.tiles.iter().zip(outputs), |(tile, output)| paint(tile, output));
    }

    /// Writes each cell's label or size as `u32`, and 0 between the components.
    pub fn values(&self, value: ComponentValue, target: &mut [u8]) {
        self.for_each_tile(target, None, |tile, mut output| tile.values(value, &mut output.values));
    }

    /// Writes the sizes, and marks the cells without data.
    pub fn pictured_values(&self, target: &mut [u8]) {
        self.for_each_tile(target, None, |tile, mut output| {
            tile.values(ComponentValue::Size, &mut output.values);
            tile.mark_nodata(&mut output.values);
        });
    }

    /// Reduces the cells' sizes to blocks.
    pub fn blocks(&self, size: BlockSize) -> BlockRows {
        let rows = self.top..self.top + self.cells.height() as u64;
        let mut blocks = BlockRows::covering(size, self.cells.width(), rows);
        workers::map(&self.tiles, |tile| tile.blocks(size))
            .iter()
            .for_each(|tile| blocks.merge(tile));
        blocks
    }

    /// Returns the components whose first cells are in the band, in the order of their labels.
    pub fn list(&self) -> Vec<Component> {
        let mut list = workers::map(&self.tiles, TilePainter::list).concat();
        // A stable sort merges the tiles' lists, which are in order already.
        list.sort_by_key(|component| component.label);
        list
    }

    /// Writes the band's cells, with the components that the filter selects inverted.
    pub fn filtered(&self, filter: &ComponentFilter, target: RowsMut<'_>) {
        self.for_each_tile(&mut [], Some(target), |tile, mut output| {
            tile.filtered(filter, output.view(self.cells), &mut output.anchors);
        });
    }
}

pub struct TilePainter<'a> {
    pub search: &'a Search,
    pub tile: PlacedTile<'a>,
    pub labels: &'a TileLabels,
}

impl TilePainter<'_> {
    /// Returns something of each component, in the order of their numbers in the tile.
    #[inline(always)]
    fn map<T>(&self, value_of: impl Fn(u64, &ComponentSums) -> T) -> Vec<T> {
        let mut values = Vec::with_capacity(self.tile.labelled.sizes.len());
        self.search.for_each_component(self.tile, self.labels, |label, sums, _| {
            values.push(value_of(label, sums));
        });
        values
    }

    fn values(&self, value: ComponentValue, rows: &mut [&mut [u8]]) {
        let values = match value {
            ComponentValue::Label => self.map(|label, _| label as u32),
            ComponentValue::Size => self.map(|_, sums| sums.cells as u32),
        };
        self.tile.labelled.for_each_row(
            #[inline(always)]
            |y, runs, components| {
                let row: &mut [u32] = bytemuck::cast_slice_mut(rows[y]);
                let mut filled = 0;
                for (run, &component) in runs.iter().zip(components) {
                    let [start, end] = run.map(|x| x as usize);
                    fill_onward(row, filled, start, 0);
                    fill_onward(row, start, end, values[component as usize]);
                    filled = end;
                }
                row[filled..].fill(0);
            },
        );
    }

    fn mark_nodata(&self, rows: &mut [&mut [u8]]) {
        let Some(valid) = self.tile.valid else { return };
        for (y, row) in rows.iter_mut().enumerate() {
            let missing = Vec::from_iter(valid.row(y).iter().map(|word| !word));
            let row: &mut [u32] = bytemuck::cast_slice_mut(row);
            bits::ones(&missing, valid.width()).for_each(|x| row[x] = u32::MAX);
        }
    }

    fn blocks(&self, size: BlockSize) -> BlockRows {
        let PlacedTile { labelled, corner: [left, top], valid } = self.tile;
        let columns = left as usize..left as usize + labelled.columns.len();
        let rows = top..top + labelled.rows.len() as u64;
        let mut blocks = BlockRows::covering_tile(size, columns.clone(), rows);
        // The tile's column at which each block ends.
        let ends = (blocks.first_column + 1..).take(blocks.columns);
        let ends =
            Vec::from_iter(ends.map(|next| {
                (next.saturating_mul(size.width).min(columns.end) - columns.start) as u32
            }));
        let sizes = self.map(|_, sums| sums.cells);
        labelled.for_each_row(|y, runs, components| {
            let row = blocks.row_mut((top + y as u64) / size.height);
            let mut start = 0;
            for (block, &end) in row.iter_mut().zip(&ends) {
                let cells = std::mem::replace(&mut start, end) as usize..end as usize;
                block.cells +=
                    valid.map_or(cells.len() as u64, |valid| bits::count(valid.row(y), cells));
            }
            let mut index = 0;
            for (&[mut start, end], &component) in runs.iter().zip(components) {
                let max = sizes[component as usize];
                while start < end {
                    while ends[index] <= start {
                        index += 1;
                    }
                    let length = end.min(ends[index]) - start;
                    row[index].merge(Block {
                        sum: max.saturating_mul(length.into()),
                        cells: 0,
                        max,
                    });
                    start += length;
                }
            }
        });
        blocks
    }

    fn list(&self) -> Vec<Component> {
        let mut list = Vec::new();
        self.search.for_each_component(self.tile, self.labels, |label, sums, is_first| {
            list.extend(is_first.then(|| self.search.component(label, sums)));
        });
        list
    }

    fn filtered(&self, filter: &ComponentFilter, cells: BitView<'_>, rows: &mut [&mut [u64]]) {
        let is_selected = self.map(|_, sums| {
            let size = if filter.areas.is_some() { sums.area } else { sums.cells };
            size < filter.below && !sums.is_outside
        });
        self.tile.labelled.for_each_row(|y, runs, components| {
            let row = &mut *rows[y];
            row.fill(0);
            for (&[start, end], &component) in runs.iter().zip(components) {
                if is_selected[component as usize] {
                    bits::fill(row, start as usize..end as usize);
                }
            }
            row.iter_mut().zip(cells.row(y)).for_each(|(word, cells)| *word ^= cells);
        });
    }
}

/// Fills `start..end`, and perhaps some values after it. Most runs are short, and one vector store
/// is far quicker for them than a loop.
#[inline(always)]
fn fill_onward(row: &mut [u32], start: usize, end: usize, value: u32) {
    const STORE: usize = 8;
    match row.get_mut(start..start + STORE) {
        Some(store) if end - start <= STORE => store.fill(value),
        _ => row[start..end].fill(value),
    }
}
