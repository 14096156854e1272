//! The values of one tile, and how they are halved for the next level.

use super::layout::{SIDE, TileId};
use crate::heatmap::Reduce;

#[derive(Debug, Clone)]
pub struct Pixels {
    pub width: usize,
    /// With NaN for nodata.
    pub values: Vec<f32>,
    /// The number of cells with data behind each value. Empty if all equal `even_weight`.
    weights: Vec<f32>,
    even_weight: f32,
}

impl Pixels {
    pub fn of_cells(width: usize, values: Vec<f32>) -> Self {
        Self { width, values, weights: Vec::new(), even_weight: 1.0 }
    }

    /// `weights` has the number of cells with data in each block.
    #[cfg(feature = "view")]
    pub fn of_blocks(tile: TileId, width: usize, values: Vec<f32>, weights: Vec<f32>) -> Self {
        let even_weight = 4_f32.powi(tile.depth as i32);
        let is_even = weights.iter().all(|&weight| weight == even_weight);
        Self { width, values, weights: if is_even { Vec::new() } else { weights }, even_weight }
    }

    pub fn height(&self) -> usize {
        self.values.len() / self.width
    }

    #[cfg(feature = "view")]
    pub fn bytes(&self) -> usize {
        size_of_val(&self.values[..]) + size_of_val(&self.weights[..])
    }

    /// Halves the tile on both axes, and returns the bytes of that quarter of its parent.
    pub fn quarter(&self, reduce: Reduce, has_nodata: bool) -> Vec<u8> {
        self.halved(reduce, has_nodata)
            .each_ref()
            .map(|floats| bytemuck::cast_slice(floats))
            .concat()
    }

    /// Assembles a tile from the [`Self::quarter`] of each of its children.
    pub fn join(tile: TileId, [width, height]: [usize; 2], quarters: &[(TileId, Vec<u8>)]) -> Self {
        const HALF: usize = SIDE as usize / 2;
        let even_weight = 4_f32.powi(tile.depth as i32);
        let values = vec![0.0; width * height];
        let mut joined = Self { width, values, weights: Vec::new(), even_weight };
        for (child, bytes) in quarters {
            let [left, top] = [child.column, child.row].map(|place| place as usize % 2 * HALF);
            let [columns, rows] = [width - left, height - top].map(|rest| rest.min(HALF));
            let (values, weights) = bytes.split_at(columns * rows * size_of::<f32>());
            if !weights.is_empty() {
                joined.weights.resize(width * height, even_weight);
            }
            for (target, bytes) in [(&mut joined.values, values), (&mut joined.weights, weights)] {
                for (y, row) in bytes.chunks(columns * size_of::<f32>()).enumerate() {
                    let target = &mut target[(top + y) * width + left..][..columns];
                    bytemuck::cast_slice_mut(target).copy_from_slice(row);
                }
            }
        }
        joined
    }

    /// Reduces each 2 × 2 pixels. Returns the values, and their weights unless all are equal.
    fn halved(&self, reduce: Reduce, has_nodata: bool) -> [Vec<f32>; 2] {
        let Self { width, ref values, .. } = *self;
        let height = self.height();
        let mut halved = Vec::with_capacity(width.div_ceil(2) * height.div_ceil(2));
        let mut weights = Vec::new();
        if self.weights.is_empty() && !has_nodata && (width | height).is_multiple_of(2) {
            for rows in values.chunks(2 * width) {
                let (upper, lower) = rows.split_at(width);
                let fours = upper.as_chunks().0.iter().zip(lower.as_chunks().0);
                match reduce {
                    Reduce::Mean => {
                        halved.extend(fours.map(|([a, b], [c, d])| ((a + b) + (c + d)) / 4.0));
                    }
                    Reduce::Max => {
                        halved.extend(fours.map(|([a, b], [c, d])| a.max(*b).max(c.max(*d))));
                    }
                }
            }
            return [halved, weights];
        }
        let corners = |y| (0..width).step_by(2).map(move |x| (y, x));
        for (top, left) in (0..height).step_by(2).flat_map(corners) {
            let mut sum = 0.0;
            let mut weight = 0.0;
            let mut max = f32::NAN;
            let columns = left..width.min(left + 2);
            let indices = (top..height.min(top + 2))
                .flat_map(|y| columns.clone().map(move |x| y * width + x));
            for index in indices.filter(|&index| !values[index].is_nan()) {
                let own = f64::from(*self.weights.get(index).unwrap_or(&self.even_weight));
                sum += f64::from(values[index]) * own;
                weight += own;
                max = max.max(values[index]);
            }
            halved.push(if reduce == Reduce::Mean { (sum / weight) as f32 } else { max });
            weights.push(weight as f32);
        }
        [halved, weights]
    }
}
