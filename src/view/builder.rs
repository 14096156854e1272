//! Makes a batch's tiles from a sweep's results, and publishes them as their rows arrive.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use super::cache::{ComputedTile, Timing};
use super::schedule::{Area, Batch, Role};
use super::state::State;
use crate::error::{Error, Result};
use crate::grid::{BlockSize, Extent, Requested, Values};
use crate::heatmap::extend_with_floats;
use crate::heatmap::pyramid::{MarkRow, Pixels, SIDE, TileId, mark_row};
use crate::output::{Finished, PointResult, Receive, Reducer, ResultBand, Sink};

/// How often incomplete tiles are published.
const PUBLISH_INTERVAL: Duration = Duration::from_millis(300);

/// A tile's rows so far, from the minimum y.
#[derive(Default)]
struct PartialTile {
    id: TileId,
    width: usize,
    values: Vec<f32>,
    weights: Vec<f32>,
    marks: Vec<MarkRow>,
}

pub struct TileBuilder<'a> {
    state: &'a State,
    batch: &'a Batch,
    timing: &'a Arc<OnceLock<Timing>>,
    /// The rows of tiles that are yet to be started.
    rows_left: std::ops::Range<u64>,
    /// The row of tiles that is being filled. Empty between two rows.
    current: Vec<PartialTile>,
    published: Instant,
}

impl<'a> TileBuilder<'a> {
    pub fn new(state: &'a State, batch: &'a Batch, timing: &'a Arc<OnceLock<Timing>>) -> Self {
        let rows_left = batch.area.rows.clone();
        Self { state, batch, timing, rows_left, current: Vec::new(), published: Instant::now() }
    }

    /// Returns a sink for the batch's next region, which must start on a pixel boundary.
    pub fn sink(&mut self, region: Extent) -> Box<dyn Sink + '_> {
        let Batch { area, spec, .. } = self.batch;
        let value_type = spec.viewed.layer.quantity.value_type;
        let reducer = (area.depth > 0)
            .then(|| Reducer::new(region, [1 << area.depth; 2], spec.reduce, value_type));
        Box::new(RegionSink { builder: self, reducer })
    }

    fn add_cells(&mut self, band: &ResultBand<'_>) -> Result<()> {
        let width = band.cells.width();
        let value_type = band.values.value_type();
        let mut floats = Vec::with_capacity(width);
        for (y, row) in band.values.bytes().chunks(width * value_type.size()).enumerate() {
            floats.clear();
            extend_with_floats(&mut floats, Values::from_bytes(value_type, row));
            self.add_row(|tile, left| {
                tile.values.extend_from_slice(&floats[left..][..tile.width]);
                let planes = [band.cells].into_iter().chain(band.anchors);
                tile.marks.extend(planes.map(|plane| mark_row(plane.row(y), left, tile.width)));
            })?;
        }
        Ok(())
    }

    fn add_pixels(&mut self, values: &[f32], weights: &[f32]) -> Result<()> {
        // Only the overview is halved into other tiles.
        let keeps_weights = self.batch.role == Role::Overview;
        self.add_row(|tile, left| {
            tile.values.extend_from_slice(&values[left..][..tile.width]);
            if keeps_weights {
                tile.weights.extend_from_slice(&weights[left..][..tile.width]);
            }
        })
    }

    /// Calls `fill` with each current tile and its first column in the batch, to append one row.
    fn add_row(&mut self, fill: impl Fn(&mut PartialTile, usize)) -> Result<()> {
        let pyramid = self.state.pyramid;
        if self.current.is_empty() {
            let rows_left = &mut self.rows_left;
            let row = if pyramid.is_y_upward { rows_left.next_back() } else { rows_left.next() };
            let rows = row.map_or(0..0, |row| row..row + 1);
            let empty =
                |id| PartialTile { id, width: pyramid.size_of(id)[0], ..Default::default() };
            self.current.extend(Area { rows, ..self.batch.area.clone() }.tiles().map(empty));
        }
        for (index, tile) in self.current.iter_mut().enumerate() {
            fill(tile, index * SIDE as usize);
        }
        let is_full =
            |tile: &PartialTile| tile.values.len() == tile.width * pyramid.size_of(tile.id)[1];
        let is_complete = self.current.iter().all(is_full);
        if is_complete || self.published.elapsed() >= PUBLISH_INTERVAL {
            self.publish()?;
        }
        if is_complete {
            self.current.clear();
        }
        Ok(())
    }

    fn publish(&mut self) -> Result<()> {
        self.state.source.check()?;
        let tiles: Vec<_> =
            self.current.iter().map(|tile| (tile.id, self.computed(tile))).collect();
        self.state.publish(|schedule| {
            for (tile, computed) in tiles {
                schedule.cache.put(&self.batch.spec, tile, computed);
            }
            schedule.trim();
        });
        self.published = Instant::now();
        Ok(())
    }

    fn computed(&self, tile: &PartialTile) -> ComputedTile {
        let pyramid = self.state.pyramid;
        let [width, height] = pyramid.size_of(tile.id);
        let rows = tile.values.len() / tile.width;
        let shown = |all: &[f32]| top_first(all, width, height, pyramid.is_y_upward);
        let pixels = match tile.weights.is_empty() {
            true => Pixels::of_cells(width, shown(&tile.values)),
            false => Pixels::of_blocks(tile.id, width, shown(&tile.values), shown(&tile.weights)),
        };
        let marks = match tile.marks.len() / rows {
            0 => Vec::new(),
            planes => top_first(&tile.marks, planes, height, pyramid.is_y_upward),
        };
        let timings = vec![Arc::clone(self.timing)];
        ComputedTile { marks, timings, ..ComputedTile::new(pyramid, tile.id, pixels, rows) }
    }
}

/// Pads rows to `height`, and reorders them from the top of the picture.
fn top_first<T: Copy + Default>(
    rows: &[T],
    width: usize,
    height: usize,
    is_y_upward: bool,
) -> Vec<T> {
    let mut all = vec![T::default(); width * height];
    for (y, row) in rows.chunks(width).enumerate() {
        all[if is_y_upward { height - 1 - y } else { y } * width..][..width].copy_from_slice(row);
    }
    all
}

struct RegionSink<'a, 'b> {
    builder: &'b mut TileBuilder<'a>,
    /// `None` at depth 0, where a pixel is a single cell.
    reducer: Option<Reducer>,
}

fn rows_of(builder: &mut TileBuilder<'_>) -> impl Receive {
    |values: &[f32], weights: &[f32]| builder.add_pixels(values, weights)
}

impl Sink for RegionSink<'_, '_> {
    fn requested(&self) -> Requested {
        let Batch { area, spec, .. } = self.builder.batch;
        let values = self.reducer.is_none();
        let anchors = values && spec.viewed.layer.quantity.has_squares;
        let block = BlockSize { width: 1 << area.depth, height: 1 << area.depth };
        Requested { values, anchors, blocks: (!values).then_some(block), ..Requested::default() }
    }

    fn accept(&mut self, band: &ResultBand<'_>) -> Result<()> {
        let Some(reducer) = &mut self.reducer else { return self.builder.add_cells(band) };
        band.blocks.map_or(Ok(()), |blocks| reducer.add_blocks(blocks, rows_of(self.builder)))
    }

    fn accept_points(&mut self, cells: &[PointResult]) -> Result<()> {
        let unsupported =
            || Error::options("an output needs every cell, but the points are too thinly spread");
        let reducer = self.reducer.as_mut().ok_or_else(unsupported)?;
        reducer.add_points(cells, rows_of(self.builder))
    }

    fn finish(self: Box<Self>) -> Result<Finished> {
        self.reducer.map_or(Ok(()), |reducer| reducer.finish(rows_of(self.builder)))?;
        Ok(Finished::empty())
    }
}
