//! Reads and labels a board twice, a band at a time.

use std::collections::VecDeque;
use std::ops::Range;

use super::numbering::{Joiner, Numbering, TileLabels};
use super::paint::{BandPainter, TilePainter};
use super::sums::{PlacedTile, Search};
use crate::engine::BandBits;
use crate::engine::components::{ComponentTotals, LabelledTile, TILE};
use crate::engine::tiles::{TileSize, split_range};
use crate::error::Result;
use crate::grid::{Bands, BitView, Extent, Planes, Raster};
use crate::message::{flag, message};
use crate::schedule::context::Context;
use crate::schedule::verify::locator;
use crate::schedule::worker::Worker;
use crate::units::{byte_size, grouped};
use crate::workers;

/// Gives each thread a few tiles between two waits for the others.
const CELLS_PER_THREAD: u64 = 1 << 22;
/// Without a budget, a board up to this size is labelled only once. That takes about a byte a cell.
const MAX_KEPT_CELLS: u128 = 1 << 27;
/// The bytes that labelling a cell can need, if every other cell is a component of its own.
const BYTES_PER_CELL: u64 = 13;
/// The same for the merge, for each column of the board.
const BYTES_PER_COLUMN: u64 = 400;

/// Labels the tiles of one band after another.
pub struct BandLabeller<'a> {
    search: &'a Search,
    worker: Worker<'a>,
    bands: Bands<'a>,
    has_nodata: bool,
    planes: Planes,
    /// The board's column and row of the first cell that `bands` reads.
    origin: [u64; 2],
    tile_size: TileSize,
    /// Row by row.
    tiles: Vec<LabelledTile>,
    /// The band that the tiles are of.
    rows: Range<u64>,
}

impl<'a> BandLabeller<'a> {
    /// `area` is the rectangle to label, in the raster's coordinates.
    pub fn new(
        context: Context<'a>,
        search: &'a Search,
        raster: Raster<'a>,
        area: Extent,
        origin: [u64; 2],
        tile_size: TileSize,
    ) -> Self {
        let has_nodata = raster.has_nodata;
        let reads_valid = has_nodata || search.labelling.needs_valid();
        Self {
            search,
            worker: Worker::new(context.engines, context.engines.first_processor()),
            bands: Bands::new(raster, area, search.labelling.halo(), search.edge, reads_valid),
            has_nodata,
            planes: Planes::default(),
            origin,
            tile_size,
            tiles: Vec::new(),
            rows: 0..0,
        }
    }

    fn read(&mut self, rows: Range<u64>) -> Result<()> {
        self.rows = rows.clone();
        self.bands.fill(&mut self.planes, rows)
    }

    pub fn label(&mut self, rows: Range<u64>) -> Result<()> {
        self.read(rows.clone())?;
        let boards = self.planes.boards();
        let columns = split_range(0..boards[0].width(), self.tile_size.columns);
        let places = split_range(0..boards[0].height(), self.tile_size.rows)
            .flat_map(|rows| columns.clone().map(move |columns| (columns, rows.clone())));
        self.tiles.resize_with(places.clone().count(), LabelledTile::default);
        self.tiles
            .iter_mut()
            .zip(places)
            .for_each(|(tile, (columns, rows))| tile.reset(columns, rows));

        let [left, top] = [self.origin[0], self.origin[1] + rows.start];
        let board = self.search.board;
        let [x, y] = [board.x.wrapping_add_unsigned(left), board.y.wrapping_add_unsigned(top)];
        let bits = BandBits { boards: &boards, valid: self.planes.valid(), points: None };
        self.worker.label(
            self.search.labelling,
            bits,
            &mut self.tiles,
            &locator(Extent { x, y, ..board }),
        )
    }

    fn cells(&self) -> BitView<'_> {
        self.planes.boards()[0]
    }

    /// Returns the cells that have data, or `None` if all do.
    fn valid(&self) -> Option<BitView<'_>> {
        self.planes.valid().filter(|_| self.has_nodata)
    }

    pub fn tiles(&self) -> impl Iterator<Item = PlacedTile<'_>> {
        let [left, top] = [self.origin[0], self.origin[1] + self.rows.start];
        self.tiles.iter().map(move |labelled| PlacedTile {
            labelled,
            corner: [left + labelled.columns.start as u64, top + labelled.rows.start as u64],
            valid: self.valid().map(|valid| valid.tile(&labelled.columns, &labelled.rows)),
        })
    }

    /// `labels` are those of its tiles.
    pub fn painter<'s>(&'s self, labels: &'s [TileLabels]) -> BandPainter<'s> {
        let painter = |(tile, labels)| TilePainter { search: self.search, tile, labels };
        BandPainter {
            top: self.rows.start,
            cells: self.cells(),
            valid: self.valid(),
            tile_size: self.tile_size,
            tiles: self.tiles().zip(labels).map(painter).collect(),
        }
    }
}

pub struct TwoPasses<'a> {
    context: Context<'a>,
    labeller: BandLabeller<'a>,
    band_rows: u64,
    /// Each band's tiles from the first pass, if the board is small enough to keep them.
    kept: Option<VecDeque<Vec<LabelledTile>>>,
}

impl<'a> TwoPasses<'a> {
    /// The raster is the whole board, and must support seeking. The results of the second pass take
    /// at most `result_bytes` for each cell.
    pub fn new(
        context: Context<'a>,
        search: &'a Search,
        raster: Raster<'a>,
        result_bytes: u64,
    ) -> Self {
        let width = raster.width as u64;
        let threads = workers::threads().max(2) as u64;
        // Every row of tiles adds a seam to merge and to keep, so a band is never very thin.
        let min_rows = ((1 << 24) / width).clamp(8, 128);
        let mut rows = (threads * CELLS_PER_THREAD / width.max(256)).max(min_rows);
        if let Some(budget) = context.memory {
            let repeats = 1 + u64::from(context.engines.options.verify);
            let row_bytes = width.max(64) * (repeats * BYTES_PER_CELL + result_bytes);
            let spare = budget - (width * BYTES_PER_COLUMN).min(budget / 2);
            if budget < row_bytes {
                let need =
                    format!("one row of {} cells needs {}", grouped(width), byte_size(row_bytes));
                context.reporter.notes.push(message![
                    need,
                    ", which is more than ",
                    flag("memory")
                ]);
            }
            rows = rows.min(spare / row_bytes).max(1);
        }
        let tile = TILE.for_width(raster.width);
        let tile_size = TileSize { rows: tile.rows.min(rows as usize), ..tile };
        let area = Extent::new(0, 0, width, raster.height);
        let labeller = BandLabeller::new(context, search, raster, area, [0, 0], tile_size);
        let kept = (context.memory.is_none() && area.cells() <= MAX_KEPT_CELLS).then(VecDeque::new);
        Self { context, labeller, band_rows: rows - rows % tile_size.rows as u64, kept }
    }

    /// Labels each band, and calls `visit` with it.
    fn pass(
        &mut self,
        index: u64,
        mut visit: impl FnMut(&BandLabeller<'_>) -> Result<()>,
    ) -> Result<()> {
        let board = self.labeller.search.board;
        let height = board.height as u64;
        self.context.reporter.set_passes(index, 2);
        for top in (0..height).step_by(self.band_rows as usize) {
            let end = height.min(top + self.band_rows);
            match self.kept.as_mut().filter(|_| index > 0).and_then(VecDeque::pop_front) {
                Some(tiles) => {
                    self.labeller.tiles = tiles;
                    self.labeller.read(top..end)?;
                }
                None => self.labeller.label(top..end)?,
            }
            visit(&self.labeller)?;
            if let Some(kept) = self.kept.as_mut().filter(|_| index == 0) {
                kept.push_back(std::mem::take(&mut self.labeller.tiles));
            }
            self.context.reporter.progress_in(board, end)?;
        }
        Ok(())
    }

    pub fn first(&mut self) -> Result<(ComponentTotals, Numbering)> {
        let search = self.labeller.search;
        let across = (search.board.width as usize).div_ceil(self.labeller.tile_size.columns);
        let mut joiner = Joiner::new(search);
        self.pass(0, |band| {
            let mut records = workers::map(band.tiles(), |tile| search.record(tile)).into_iter();
            while records.len() > 0 {
                joiner.add_row(records.by_ref().take(across).collect())?;
            }
            Ok(())
        })?;
        joiner.finish()
    }

    pub fn second(
        &mut self,
        mut numbering: Numbering,
        mut visit: impl FnMut(BandPainter<'_>) -> Result<()>,
    ) -> Result<()> {
        self.pass(1, |band| {
            let mut labels = Vec::new();
            for _ in (0..band.cells().height()).step_by(band.tile_size.rows) {
                labels.extend(numbering.next_row()?);
            }
            visit(band.painter(&labels))
        })
    }
}
