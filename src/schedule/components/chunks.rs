//! The same two passes for a caller that stores the board in chunks. Each chunk is one tile.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::check_range;
use super::numbering::{Joiner, TileLabels, TileRecord};
use super::passes::BandLabeller;
use super::sums::Search;
use crate::engine::components::ComponentTotals;
use crate::engine::tiles::TileSize;
use crate::engine::{ComponentFilter, FilterPass, Plan, Stage};
use crate::error::{Error, Result};
use crate::grid::{BitRows, Component, ComponentValue, Extent, Raster, bits};
use crate::job::LayerInfo;
use crate::schedule::context::Context;

/// A tile's runs and sizes are counted in 32 bits.
const MAX_CHUNK_CELLS: u128 = 1 << 31;

#[derive(Debug)]
pub struct ChunkJob {
    search: Search,
    name: String,
    values: ChunkValues,
}

#[derive(Debug)]
enum ChunkValues {
    Components(ComponentValue),
    Filtered(ComponentFilter),
    /// Only the list is made.
    None,
}

/// Where the second pass puts its results for a chunk.
pub enum ChunkResult<'a> {
    /// Labels or sizes as `u32`, or a filter's cells as bytes.
    Values(&'a mut [u8]),
    List(&'a mut Vec<Component>),
}

impl ChunkJob {
    /// Returns `None` unless the plan finds components, or applies one rule on components once.
    pub fn new(plan: &Plan, layer: &LayerInfo, is_listed: bool) -> Option<Self> {
        let passes = plan.passes.as_ref().map(|passes| (&passes.sequence[..], passes.times));
        let (search, values) = match (&plan.stages[0], passes) {
            (&Stage::Components { labelling, value }, _) => (
                Search::of_layer(labelling, plan.edge, layer, is_listed),
                if is_listed { ChunkValues::None } else { ChunkValues::Components(value) },
            ),
            (_, Some(([FilterPass::Components(filter)], 1))) if !is_listed => {
                (Search::of_filter(filter, layer.extent), ChunkValues::Filtered(filter.clone()))
            }
            _ => return None,
        };
        Some(Self { search, name: layer.name.clone(), values })
    }

    /// `corner` is the board's column and row of the raster's first cell. `own` is the chunk without
    /// its halo, on the board.
    fn label<'a>(
        &'a self,
        context: Context<'a>,
        raster: Raster<'a>,
        corner: [i64; 2],
        own: Extent,
    ) -> Result<BandLabeller<'a>> {
        let with_halo = Extent::new(corner[0], corner[1], raster.width as u64, raster.height);
        let board = Extent { x: 0, y: 0, ..self.search.board };
        if !(1..=MAX_CHUNK_CELLS).contains(&own.cells())
            || own.intersection(&with_halo).intersection(&board) != own
        {
            return Err(Error::options(format_args!(
                "a chunk of {own} must have 1 to 2^31 cells, within its input and the board"
            )));
        }
        let area = Extent { x: own.x - corner[0], y: own.y - corner[1], ..own };
        let size = TileSize {
            columns: (own.width as usize).next_multiple_of(64),
            rows: own.height as usize,
        };
        let origin = [own.x as u64, own.y as u64];
        let mut labeller = BandLabeller::new(context, &self.search, raster, area, origin, size);
        labeller.label(0..own.height as u64).map(|()| labeller)
    }

    /// Runs the first pass on a chunk.
    pub fn border(
        &self,
        context: Context<'_>,
        raster: Raster<'_>,
        corner: [i64; 2],
        own: Extent,
    ) -> Result<Vec<u8>> {
        let labeller = self.label(context, raster, corner, own)?;
        let tile = labeller.tiles().next().expect("a chunk is one tile");
        Ok(encode(&self.search.record(tile)))
    }

    /// Merges the borders of all chunks, row by row. Returns the labels for each, and the totals.
    pub fn join(&self, borders: &[impl AsRef<[u8]>]) -> Result<(Vec<Vec<u8>>, ComponentTotals)> {
        let Extent { width, height, .. } = self.search.board;
        let mut joiner = Joiner::new(&self.search);
        let mut row: Vec<TileRecord> = Vec::new();
        let mut next = (0, 0);
        let misplaced =
            || Error::options("the chunks must cover the board, in rows from the top left");
        for bytes in borders {
            let record: TileRecord = decode(bytes.as_ref())?;
            let (columns, rows) = (record.border.columns.clone(), record.border.rows.clone());
            if (columns.start, rows.start) != next
                || row.last().is_some_and(|last| last.border.rows != rows)
            {
                return Err(misplaced());
            }
            row.push(record);
            next.0 = columns.end;
            if columns.end as u128 == width {
                joiner.add_row(std::mem::take(&mut row))?;
                next = (0, rows.end);
            }
        }
        if width > 0 && u128::from(next.1) != height {
            return Err(misplaced());
        }
        let (totals, mut numbering) = joiner.finish()?;
        if let ChunkValues::Components(value) = self.values {
            check_range(value, &totals, &self.name)?;
        }
        let mut labels = Vec::new();
        while labels.len() < borders.len() {
            labels.extend(numbering.next_row()?.iter().map(encode));
        }
        Ok((labels, totals))
    }

    /// Runs the second pass on a chunk.
    pub fn finish(
        &self,
        context: Context<'_>,
        raster: Raster<'_>,
        corner: [i64; 2],
        own: Extent,
        labels: &[u8],
        result: ChunkResult<'_>,
    ) -> Result<()> {
        let labeller = self.label(context, raster, corner, own)?;
        let labels: [TileLabels; 1] = [decode(labels)?];
        let band = labeller.painter(&labels);
        match (result, &self.values) {
            (ChunkResult::List(list), ChunkValues::None) => *list = band.list(),
            (ChunkResult::Values(target), &ChunkValues::Components(value)) => {
                band.values(value, target)
            }
            (ChunkResult::Values(target), ChunkValues::Filtered(filter)) => {
                let width = band.cells.width();
                let mut cells = BitRows::new(width, band.cells.height(), 0);
                band.filtered(filter, cells.inner_mut());
                for (y, row) in target.chunks_mut(width).enumerate() {
                    let set = cells.view().row(y);
                    for (x, value) in row.iter_mut().enumerate() {
                        let has_data = band.valid.is_none_or(|valid| bits::get(valid.row(y), x));
                        *value = if has_data { bits::get(set, x).into() } else { u8::MAX };
                    }
                }
            }
            _ => return Err(Error::options("these chunks were joined for another result")),
        }
        Ok(())
    }
}

fn encode(record: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(record).expect("a record holds only numbers and lists")
}

fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    postcard::from_bytes(bytes).map_err(|cause| Error::input("a chunk's border or labels", cause))
}
