//! How a grid's cells map to a plot's pixels.

use crate::grid::{BlockSize, Extent};
use crate::heatmap::DEFAULT_FIGURE_SIZE;

/// By default, several panels divide this many pixels among them.
const DEFAULT_PANELS_SIZE: usize = 1440;
const MIN_PANEL_SIZE: usize = 240;

/// The maximum pixels per cell, unless a size is requested.
const DEFAULT_MAX_ZOOM: usize = 64;

/// A plot is stretched rather than be more than this many times as long as it is wide.
const MAX_ASPECT: usize = 16;

/// A thin plot is not stretched if its cells have at least this many pixels a side.
const LEGIBLE_ZOOM: usize = 14;

/// One side of a plot. Either several cells make a block of one pixel, or a block is one cell of
/// several pixels.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Axis {
    /// The coordinate of the first cell.
    pub origin: i64,
    pub cells: u128,
    /// The cells in a block. The last block may have fewer.
    pub block: u128,
    /// The pixels in a block.
    pub zoom: usize,
}

impl Axis {
    pub fn blocks(self) -> usize {
        self.cells.div_ceil(self.block) as usize
    }

    pub fn pixels(self) -> usize {
        self.blocks() * self.zoom
    }

    pub fn pixels_per_cell(self) -> f64 {
        self.zoom as f64 / self.block as f64
    }

    fn stretched(self, min_pixels: usize) -> Self {
        if self.pixels() >= min_pixels || self.zoom >= LEGIBLE_ZOOM {
            return self;
        }
        let finer = Self { block: (self.cells / min_pixels as u128).max(1), ..self };
        Self { zoom: min_pixels.div_ceil(finer.blocks()), ..finer }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Geometry {
    pub x: Axis,
    pub y: Axis,
    pub is_y_upward: bool,
}

impl Geometry {
    /// The extent must have cells.
    pub fn new(extent: Extent, size: Option<usize>, panels: usize, is_y_upward: bool) -> Self {
        let across = (panels as f64).sqrt().ceil() as usize;
        let default = (DEFAULT_PANELS_SIZE / across).clamp(MIN_PANEL_SIZE, DEFAULT_FIGURE_SIZE);
        let (size, max_zoom) = size.map_or((default, DEFAULT_MAX_ZOOM), |size| (size, size));
        let longer = extent.width.max(extent.height);
        let block = longer.div_ceil(size as u128);
        let zoom = ((size as u128 / longer) as usize).clamp(1, max_zoom);
        let x = Axis { origin: extent.x, cells: extent.width, block, zoom };
        let y = Axis { origin: extent.y, cells: extent.height, block, zoom };
        let min = x.pixels().max(y.pixels()) / MAX_ASPECT;
        Self { x: x.stretched(min), y: y.stretched(min), is_y_upward }
    }

    pub fn is_reduced(self) -> bool {
        self.x.block > 1 || self.y.block > 1
    }

    /// Saturates. Only scattered points have larger blocks, and no engine reduces those.
    pub fn block_size(self) -> BlockSize {
        BlockSize {
            width: self.x.block.try_into().unwrap_or(usize::MAX),
            height: self.y.block.try_into().unwrap_or(u64::MAX),
        }
    }

    pub fn size(self) -> [f32; 2] {
        [self.x.pixels() as f32, self.y.pixels() as f32]
    }

    /// The pixels along a block's shorter side.
    pub fn zoom(self) -> usize {
        self.x.zoom.min(self.y.zoom)
    }

    /// Converts a row of blocks to its index from the top of the plot, or back.
    pub fn shown_row(self, row: usize) -> usize {
        if self.is_y_upward { self.y.blocks() - 1 - row } else { row }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plot_covers_every_cell_within_its_size() {
        let sides = [1, 2, 9, 73, 171, 1023, 1024, 1025, 100_000, 1 << 40, 1 << 64];
        for (width, height) in sides.iter().flat_map(|&w| sides.map(|h| (w, h))) {
            for size in [1, 2, 15, 16, 33, 600, 1024] {
                let extent = Extent { x: i64::MIN, y: i64::MIN, width, height };
                let Geometry { x, y, .. } = Geometry::new(extent, Some(size), 1, false);
                assert!(x.pixels().max(y.pixels()) <= size, "{x:?} {y:?} in {size}");
                assert!(x.pixels().max(y.pixels()) >= size / 2, "{x:?} {y:?} in {size}");
                for axis in [x, y] {
                    let covered = axis.blocks() as u128 * axis.block;
                    assert!((axis.cells..axis.cells + axis.block).contains(&covered), "{axis:?}");
                }
            }
        }
    }
}
