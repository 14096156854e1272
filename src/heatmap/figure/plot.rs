//! The plot's colours.

use super::geometry::Geometry;
use super::plane::Plane;
use crate::heatmap::draw::{Canvas, Rect};
use crate::heatmap::scale::Scale;

/// Gives each block the colour of its value.
pub fn paint(canvas: &mut Canvas, area: Rect, geometry: Geometry, values: &[f32], scale: &Scale) {
    canvas.paint_rows(area, |y, pixels| {
        let row = &values[geometry.shown_row(y / geometry.y.zoom) * geometry.x.blocks()..];
        for (block, &value) in pixels.chunks_mut(geometry.x.zoom).zip(row) {
            block.fill(scale.colour(value));
        }
    });
}

/// The pixels of a block, given by its index in the plane.
pub fn block_rect(area: Rect, plane: &Plane, index: usize) -> Rect {
    let Geometry { x, y, .. } = plane.geometry;
    let left = index % plane.width() * x.zoom;
    let top = plane.geometry.shown_row(index / plane.width()) * y.zoom;
    Rect::new([area.left + left as f32, area.top + top as f32], [x.zoom as f32, y.zoom as f32])
}

/// Pixels that stand alone among zeros, which a reader would miss at their true size.
#[derive(Debug)]
pub struct IsolatedBlocks {
    /// Indices in the plane, from the least value up.
    blocks: Vec<usize>,
    radius: usize,
}

impl IsolatedBlocks {
    /// A block is lone if no more than `MOST_NEIGHBOURS` blocks within `REACH` of it are other than 0.
    const REACH: usize = 8;
    const MOST_NEIGHBOURS: usize = 9;

    /// The share of the plot that dots may cover. More would pass for density.
    const MOST_COVER: f64 = 0.02;

    pub fn find(plane: &Plane) -> Option<Self> {
        let Plane { values, geometry, .. } = plane;
        let nonzero = || (0..values.len()).filter(|&index| values[index] > 0.0);
        if geometry.x.zoom.max(geometry.y.zoom) > 1 || nonzero().count() > values.len() / 2 {
            return None;
        }
        let is_lone = |&index: &usize| {
            let mut neighbours =
                around(plane, index, Self::REACH).filter(|near| values[near.0] > 0.0);
            neighbours.nth(Self::MOST_NEIGHBOURS).is_none()
        };
        let mut blocks: Vec<_> = nonzero().filter(is_lone).collect();
        blocks.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
        let room = Self::MOST_COVER * values.len() as f64 / blocks.len() as f64;
        let widest = (geometry.x.pixels().max(geometry.y.pixels()) / 250).max(2);
        let radius = ((room.sqrt() - 1.0) as usize / 2).min(widest);
        (radius > 0 && !blocks.is_empty()).then_some(Self { blocks, radius })
    }

    /// The plane's values with each made a dot. Only zeros are covered, so no value is hidden.
    pub fn enlarged(&self, plane: &Plane) -> Vec<f32> {
        let mut values = plane.values.clone();
        for &index in &self.blocks {
            for (near, distance_squared) in around(plane, index, self.radius) {
                if plane.values[near] == 0.0 && distance_squared <= self.radius * (self.radius + 1)
                {
                    values[near] = plane.values[index];
                }
            }
        }
        values
    }
}

/// The blocks within `reach` of one along each axis, with the squares of their distances.
fn around(plane: &Plane, index: usize, reach: usize) -> impl Iterator<Item = (usize, usize)> {
    let (width, height) = (plane.width(), plane.geometry.y.blocks());
    let (x, y) = (index % width, index / width);
    let span =
        move |centre: usize, end| centre.saturating_sub(reach)..(centre + reach + 1).min(end);
    span(y, height).flat_map(move |row| {
        let distance_squared = move |column| x.abs_diff(column).pow(2) + y.abs_diff(row).pow(2);
        span(x, width).map(move |column| (row * width + column, distance_squared(column)))
    })
}
