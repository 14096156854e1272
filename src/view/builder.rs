//! Makes a batch's tiles from a sweep's results, and publishes them as their rows arrive.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use super::cache::{Computed, Timing};
use super::schedule::{Area, Batch, Lane};
use super::state::State;
use crate::error::Result;
use crate::grid::{BlockSize, Extent, Values, Wants};
use crate::heatmap::extend_with_floats;
use crate::heatmap::pyramid::{MarkRow, Pixels, SIDE, Tile, mark_row};
use crate::output::{Finished, Quantity, Receive, Reducer, Scattered, Sink, Slab};

/// How often the pages get tiles that are not yet complete.
const PACE: Duration = Duration::from_millis(300);

/// A tile's rows so far, from the least y.
struct PartialTile {
    tile: Tile,
    width: usize,
    values: Vec<f32>,
    weights: Vec<f32>,
    marks: Vec<MarkRow>,
}

pub struct Builder<'a> {
    state: &'a State,
    batch: &'a Batch,
    timing: &'a Arc<OnceLock<Timing>>,
    quantity: Quantity,
    /// The rows of tiles that are yet to be started.
    strips: std::ops::Range<u64>,
    /// One row of tiles, or nothing between two of them.
    strip: Vec<PartialTile>,
    published: Instant,
}

impl<'a> Builder<'a> {
    pub fn new(state: &'a State, batch: &'a Batch, timing: &'a Arc<OnceLock<Timing>>) -> Self {
        let (quantity, strips) = (batch.recipe.quantity(), batch.area.rows.clone());
        Self {
            state,
            batch,
            timing,
            quantity,
            strips,
            strip: Vec::new(),
            published: Instant::now(),
        }
    }

    /// For the batch's next rows of cells, which start on a pixel's edge.
    pub fn sink(&mut self, region: Extent) -> Box<dyn Sink + '_> {
        let (Batch { area, recipe, .. }, value_type) = (self.batch, self.quantity.value_type());
        let side = 1 << area.depth;
        match area.depth {
            0 => Box::new(CellSink(self)),
            _ => Box::new(BlockSink {
                reducer: Reducer::new(region, [side.into(); 2], recipe.reduce, value_type),
                size: BlockSize { width: side as usize, height: side },
                builder: self,
            }),
        }
    }

    fn add_pixels(&mut self, values: &[f32], weights: &[f32]) -> Result<()> {
        // Only the overview is halved into other tiles.
        let keeps_weights = self.batch.lane == Lane::Overview;
        self.add_row(|part, left| {
            part.values.extend_from_slice(&values[left..][..part.width]);
            if keeps_weights {
                part.weights.extend_from_slice(&weights[left..][..part.width]);
            }
        })
    }

    /// Has `fill` add a row to each tile of the strip, given the tile's first column in the batch.
    fn add_row(&mut self, fill: impl Fn(&mut PartialTile, usize)) -> Result<()> {
        let pyramid = self.state.pyramid;
        if self.strip.is_empty() {
            let row =
                if pyramid.is_y_upward { self.strips.next_back() } else { self.strips.next() };
            let rows = row.map_or(0..0, |row| row..row + 1);
            self.strip.extend(Area { rows, ..self.batch.area.clone() }.tiles().map(|tile| {
                let (values, weights, marks) = Default::default();
                PartialTile { tile, width: pyramid.size_of(tile)[0], values, weights, marks }
            }));
        }
        for (index, part) in self.strip.iter_mut().enumerate() {
            fill(part, index * SIDE as usize);
        }
        let is_full =
            |part: &PartialTile| part.values.len() == part.width * pyramid.size_of(part.tile)[1];
        let is_complete = self.strip.iter().all(is_full);
        if is_complete || self.published.elapsed() >= PACE {
            self.publish()?;
        }
        if is_complete {
            self.strip.clear();
        }
        Ok(())
    }

    fn publish(&mut self) -> Result<()> {
        self.state.source.check()?;
        let tiles: Vec<_> =
            self.strip.iter().map(|part| (part.tile, self.computed(part))).collect();
        self.state.publish(|schedule| {
            for (tile, computed) in tiles {
                schedule.cache.put(self.batch.recipe, tile, computed);
            }
            schedule.trim();
        });
        self.published = Instant::now();
        Ok(())
    }

    fn computed(&self, part: &PartialTile) -> Computed {
        let pyramid = self.state.pyramid;
        let ([width, height], rows) = (pyramid.size_of(part.tile), part.values.len() / part.width);
        let shown = |all: &[f32]| top_first(all, width, height, pyramid.is_y_upward);
        let pixels = match part.weights.is_empty() {
            true => Pixels::of_cells(width, shown(&part.values)),
            false => Pixels::of_blocks(part.tile, width, shown(&part.values), shown(&part.weights)),
        };
        let marks = match part.marks.len() / rows {
            0 => Vec::new(),
            planes => top_first(&part.marks, planes, height, pyramid.is_y_upward),
        };
        Computed {
            marks,
            timings: vec![Arc::clone(self.timing)],
            ..Computed::new(pyramid, pixels, rows)
        }
    }
}

/// Rows from the least y, filled up to `height` and put in the picture's order.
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

/// For tiles of single cells.
struct CellSink<'a, 'b>(&'b mut Builder<'a>);

impl Sink for CellSink<'_, '_> {
    fn wants(&self) -> Wants {
        Wants { values: true, anchors: self.0.quantity == Quantity::Corners, ..Wants::default() }
    }

    fn accept(&mut self, slab: &Slab<'_>) -> Result<()> {
        let (width, value_type) = (slab.cells.width(), slab.values.value_type());
        let mut floats = Vec::with_capacity(width);
        for (y, row) in slab.values.bytes().chunks(width * value_type.size()).enumerate() {
            floats.clear();
            extend_with_floats(&mut floats, Values::from_bytes(value_type, row));
            self.0.add_row(|part, left| {
                part.values.extend_from_slice(&floats[left..][..part.width]);
                let planes = [slab.cells].into_iter().chain(slab.anchors);
                part.marks.extend(planes.map(|plane| mark_row(plane.row(y), left, part.width)));
            })?;
        }
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<Finished> {
        Ok(Finished::already())
    }
}

/// For coarser tiles, whose pixels an engine reduces.
struct BlockSink<'a, 'b> {
    builder: &'b mut Builder<'a>,
    size: BlockSize,
    reducer: Reducer,
}

fn rows_of(builder: &mut Builder<'_>) -> impl Receive {
    |values: &[f32], weights: &[f32]| builder.add_pixels(values, weights)
}

impl Sink for BlockSink<'_, '_> {
    fn wants(&self) -> Wants {
        Wants { blocks: Some(self.size), ..Wants::default() }
    }

    fn accept(&mut self, slab: &Slab<'_>) -> Result<()> {
        slab.blocks.map_or(Ok(()), |part| self.reducer.add_blocks(part, rows_of(self.builder)))
    }

    fn accept_scattered(&mut self, cells: &[Scattered]) -> Result<()> {
        self.reducer.add_scattered(cells, rows_of(self.builder))
    }

    fn finish(self: Box<Self>) -> Result<Finished> {
        self.reducer.finish(rows_of(self.builder)).map(|()| Finished::already())
    }
}
