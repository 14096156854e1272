//! A plot: one value for each block, collected from the streaming grid and then painted.

use super::geometry::Geometry;
use crate::error::Result;
use crate::grid::bits;
use crate::heatmap::draw::{Canvas, Rect};
use crate::heatmap::scale::{SAMPLE_SIZE, Scale};
use crate::heatmap::{Reduce, extend_with_floats, sparse};
use crate::job::LayerInfo;
use crate::output::{PointResult, Receive, Reducer, ResultBand};

#[derive(Debug)]
pub struct Plot {
    pub geometry: Geometry,
    /// Row by row from the minimum y, with NaN for nodata.
    pub values: Vec<f32>,
    /// The set cells and the squares' anchors, in the same order. Empty if no marks are drawn.
    pub set: Vec<bool>,
    pub anchors: Vec<bool>,
    reducer: Reducer,
}

impl Plot {
    pub fn new(geometry: Geometry, reduce: Reduce, layer: &LayerInfo) -> Self {
        let Geometry { x, y, .. } = geometry;
        let values = Vec::with_capacity(x.blocks() * y.blocks());
        let reducer = Reducer::new(layer.extent, [x.block, y.block], reduce, layer.value_type);
        Self { geometry, values, set: Vec::new(), anchors: Vec::new(), reducer }
    }

    pub fn add_band(&mut self, band: &ResultBand<'_>, has_marks: bool) -> Result<()> {
        let Self { geometry, values, set, anchors, reducer } = self;
        for (marks, view) in [(set, Some(band.cells)), (anchors, band.anchors)] {
            let Some(view) = view.filter(|_| has_marks) else { continue };
            for y in 0..view.height() {
                marks.extend((0..view.width()).map(|x| bits::get(view.row(y), x)));
            }
        }
        if !geometry.is_reduced() {
            extend_with_floats(values, band.values);
        } else if let Some(blocks) = band.blocks {
            reducer.add_blocks(blocks, append_to(values))?;
        }
        Ok(())
    }

    pub fn add_points(&mut self, cells: &[PointResult]) -> Result<()> {
        self.reducer.add_points(cells, append_to(&mut self.values))
    }

    pub fn finish(&mut self) -> Result<()> {
        let rows = self.geometry.y.blocks();
        // Values of single cells bypass the reducer, and are complete already.
        if self.values.len() < self.width() * rows {
            self.reducer.close_rows_before(rows as u64, &mut append_to(&mut self.values))?;
        }
        Ok(())
    }

    pub fn width(&self) -> usize {
        self.geometry.x.blocks()
    }

    /// Samples values to fit a colour range to, skipping the noisier partial blocks at the edges.
    pub fn sample(&self) -> Vec<f32> {
        let Geometry { x, y, .. } = self.geometry;
        let [columns, rows] = [x, y].map(|axis| ((axis.cells / axis.block) as usize).max(1));
        // A stride that shares a factor with the width would see only some of the columns.
        let min = (columns * rows).div_ceil(SAMPLE_SIZE);
        let is_coprime = |stride: &usize| (2..=*stride).all(|n| stride % n + columns % n > 0);
        let stride = (min..).find(is_coprime).unwrap_or(min);
        let places = (0..columns * rows).step_by(stride);
        places.map(|place| self.values[place / columns * self.width() + place % columns]).collect()
    }

    /// Fills each block with the colour of its value.
    pub fn paint(&self, canvas: &mut Canvas, area: Rect, scale: &Scale) {
        let Self { geometry, values, .. } = self;
        canvas.paint_rows(area, |y, pixels| {
            let row = &values[geometry.shown_row(y / geometry.y.zoom) * self.width()..];
            for (block, &value) in pixels.chunks_mut(geometry.x.zoom).zip(row) {
                block.fill(scale.colour(value));
            }
        });
    }

    /// The pixels of the block at `index` in the values.
    pub fn block_rect(&self, area: Rect, index: usize) -> Rect {
        let Geometry { x, y, .. } = self.geometry;
        let left = index % self.width() * x.zoom;
        let top = self.geometry.shown_row(index / self.width()) * y.zoom;
        Rect::new([area.left + left as f32, area.top + top as f32], [x.zoom as f32, y.zoom as f32])
    }

    /// Returns the radius in blocks to which nonzero blocks may be enlarged, or 0.
    pub fn dot_radius(&self) -> usize {
        let Geometry { x, y, .. } = self.geometry;
        let room = sparse::room(sparse::count_nonzero(&self.values), self.values.len() as f64);
        let diameter = room.min(sparse::DIAMETERS[1] / x.zoom.max(y.zoom) as f64);
        (diameter as usize).saturating_sub(1) / 2
    }

    /// Spreads each nonzero block over the zeros within `radius`. Where dots overlap, the greatest
    /// value shows. Returns whether anything changed.
    pub fn enlarge_nonzero(&mut self, radius: usize) -> bool {
        let values = &self.values;
        let mut enlarged = values.clone();
        let mut has_changed = false;
        for index in (0..values.len()).filter(|&index| values[index] > 0.0) {
            for (near, distance_squared) in self.around(index, radius) {
                if values[near] == 0.0 && distance_squared <= radius * (radius + 1) {
                    enlarged[near] = enlarged[near].max(values[index]);
                    has_changed = true;
                }
            }
        }
        self.values = enlarged;
        has_changed
    }

    /// The index and squared distance of each block within `reach` of `index` on both axes.
    fn around(&self, index: usize, reach: usize) -> impl Iterator<Item = (usize, usize)> {
        let (width, height) = (self.width(), self.geometry.y.blocks());
        let (x, y) = (index % width, index / width);
        let span =
            move |centre: usize, end| centre.saturating_sub(reach)..(centre + reach + 1).min(end);
        span(y, height).flat_map(move |row| {
            let distance_squared = move |column| x.abs_diff(column).pow(2) + y.abs_diff(row).pow(2);
            span(x, width).map(move |column| (row * width + column, distance_squared(column)))
        })
    }
}

fn append_to(all: &mut Vec<f32>) -> impl Receive {
    |values: &[f32], _: &[f32]| {
        all.extend_from_slice(values);
        Ok(())
    }
}
