//! The values that a plot shows, one for each block, gathered as the grid streams by.

use super::geometry::Geometry;
use crate::error::Result;
use crate::grid::{BlockRows, bits};
use crate::heatmap::scale::SAMPLE_SIZE;
use crate::heatmap::{Reduce, extend_with_floats};
use crate::output::{Receive, Reducer, Scattered, Slab, Subject};

#[derive(Debug)]
pub struct Plane {
    pub geometry: Geometry,
    /// Row by row from the least y, with NaN for nodata.
    pub values: Vec<f32>,
    /// Like `values`, or empty if they are not to be marked.
    pub set: Vec<bool>,
    pub anchors: Vec<bool>,
}

impl Plane {
    pub fn width(&self) -> usize {
        self.geometry.x.blocks()
    }

    /// Values to fit a colour range to. Partial blocks at the edges are left out, as their means are noisier.
    pub fn sample(&self) -> Vec<f32> {
        let Geometry { x, y, .. } = self.geometry;
        let [columns, rows] = [x, y].map(|axis| ((axis.cells / axis.block) as usize).max(1));
        // A stride that shares a factor with the width would see only some of the columns.
        let least = (columns * rows).div_ceil(SAMPLE_SIZE);
        let is_coprime = |stride: &usize| (2..=*stride).all(|n| stride % n + columns % n > 0);
        let stride = (least..).find(is_coprime).unwrap_or(least);
        let places = (0..columns * rows).step_by(stride);
        places.map(|place| self.values[place / columns * self.width() + place % columns]).collect()
    }
}

/// Builds a [`Plane`].
#[derive(Debug)]
pub struct PlaneBuilder {
    plane: Plane,
    reducer: Reducer,
}

impl PlaneBuilder {
    pub fn new(geometry: Geometry, reduce: Reduce, layer: &Subject) -> Self {
        let Geometry { x, y, .. } = geometry;
        let values = Vec::with_capacity(x.blocks() * y.blocks());
        Self {
            plane: Plane { geometry, values, set: Vec::new(), anchors: Vec::new() },
            reducer: Reducer::new(layer.extent, [x.block, y.block], reduce, layer.value_type),
        }
    }

    pub fn add_values(&mut self, slab: &Slab<'_>) {
        extend_with_floats(&mut self.plane.values, slab.values);
    }

    pub fn add_marks(&mut self, slab: &Slab<'_>) {
        let Plane { set, anchors, .. } = &mut self.plane;
        for (marks, view) in [(set, Some(slab.cells)), (anchors, slab.anchors)] {
            let Some(view) = view else { continue };
            for y in 0..view.height() {
                marks.extend((0..view.width()).map(|x| bits::get(view.row(y), x)));
            }
        }
    }

    pub fn add_blocks(&mut self, part: &BlockRows) -> Result<()> {
        self.reducer.add_blocks(part, append_to(&mut self.plane))
    }

    pub fn add_scattered(&mut self, cells: &[Scattered]) -> Result<()> {
        self.reducer.add_scattered(cells, append_to(&mut self.plane))
    }

    pub fn finish(self) -> Result<Plane> {
        let Self { mut plane, reducer } = self;
        // A plane of single cells is full already.
        if plane.values.len() < plane.width() * plane.geometry.y.blocks() {
            reducer.finish(append_to(&mut plane))?;
        }
        Ok(plane)
    }
}

fn append_to(plane: &mut Plane) -> impl Receive {
    |values: &[f32], _: &[f32]| {
        plane.values.extend_from_slice(values);
        Ok(())
    }
}
