//! The values that a plot shows, one for each block, gathered as the grid streams by.

use super::geometry::Geometry;
use crate::grid::{Block, BlockRows, FRACTION_ONE, ValueType, bits};
use crate::heatmap::scale::SAMPLE_SIZE;
use crate::heatmap::{Reduce, extend_with_floats};
use crate::output::{Scattered, Slab};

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

    /// Values to fit a colour range to. Ragged blocks are left out, as their means are noisier.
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

/// Builds a [`Plane`], and keeps only the row of blocks that is not yet complete.
#[derive(Debug)]
pub struct Gatherer {
    plane: Plane,
    reduce: Reduce,
    /// What a value of 1 is in a block.
    unit: f64,
    open: Vec<Block>,
    /// Whether the blocks come from an engine, which counts their cells.
    is_dense: bool,
}

impl Gatherer {
    pub fn new(geometry: Geometry, reduce: Reduce, value_type: ValueType) -> Self {
        let values = Vec::with_capacity(geometry.x.blocks() * geometry.y.blocks());
        Self {
            plane: Plane { geometry, values, set: Vec::new(), anchors: Vec::new() },
            reduce,
            unit: if value_type == ValueType::F32 { FRACTION_ONE.into() } else { 1.0 },
            open: vec![Block::default(); geometry.x.blocks()],
            is_dense: false,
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

    pub fn add_blocks(&mut self, part: &BlockRows) {
        self.is_dense = true;
        for (index, row) in part.blocks.chunks(part.columns).enumerate() {
            self.close_rows_before(part.first_row as usize + index);
            self.open.iter_mut().zip(row).for_each(|(block, other)| block.merge(*other));
        }
    }

    pub fn add_scattered(&mut self, cells: &[Scattered]) {
        let Geometry { x, y, .. } = self.plane.geometry;
        for cell in cells.iter().filter(|cell| cell.corners > 0) {
            self.close_rows_before(y.block_of(cell.point[1]));
            let block = Block { sum: cell.corners.into(), cells: 0, max: cell.corners.into() };
            self.open[x.block_of(cell.point[0])].merge(block);
        }
    }

    pub fn finish(mut self) -> Plane {
        self.close_rows_before(self.plane.geometry.y.blocks());
        self.plane
    }

    fn close_rows_before(&mut self, end: usize) {
        let Geometry { x, y, .. } = self.plane.geometry;
        for row in self.plane.values.len() / self.open.len()..end {
            for (column, block) in self.open.iter_mut().map(std::mem::take).enumerate() {
                let cells = match self.is_dense {
                    true => block.cells as f64,
                    false => x.cells_in(column) as f64 * y.cells_in(row) as f64,
                };
                let value = match self.reduce {
                    _ if cells == 0.0 => f64::NAN,
                    Reduce::Mean => block.sum as f64 / cells,
                    Reduce::Max => block.max.into(),
                };
                self.plane.values.push((value / self.unit) as f32);
            }
        }
    }
}
