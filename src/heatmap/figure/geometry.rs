//! How a grid's cells map to a plot's pixels.

use crate::grid::{BlockSize, Extent};

const DEFAULT_SIZE: usize = 1024;

/// What several panels share of the longer side when no size is asked for, and the least for each.
const DEFAULT_PANELS_SIZE: usize = 1440;
const LEAST_PANEL_SIZE: usize = 240;

/// The most pixels along a cell when no size is asked for.
const DEFAULT_MOST_ZOOM: usize = 64;

/// A plot is stretched rather than be more than this many times as long as it is wide.
const MOST_ASPECT: usize = 16;

/// Cells with this many pixels a side are easy to see, so a thin plot of them stays true to scale.
const PLAIN_ZOOM: usize = 14;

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

    /// How many pixels from the plot's first edge the centre of a cell lies.
    pub fn offset_of(self, coordinate: i128) -> f32 {
        (((coordinate - i128::from(self.origin)) as f64 + 0.5) * self.pixels_per_cell()) as f32
    }

    fn stretched(self, least_pixels: usize) -> Self {
        if self.pixels() >= least_pixels || self.zoom >= PLAIN_ZOOM {
            return self;
        }
        let finer = Self { block: (self.cells / least_pixels as u128).max(1), ..self };
        Self { zoom: least_pixels.div_ceil(finer.blocks()), ..finer }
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
        let default = (DEFAULT_PANELS_SIZE / across).clamp(LEAST_PANEL_SIZE, DEFAULT_SIZE);
        let (size, most_zoom) = size.map_or((default, DEFAULT_MOST_ZOOM), |size| (size, size));
        let longer = extent.width.max(extent.height);
        let block = longer.div_ceil(size as u128);
        let zoom = ((size as u128 / longer) as usize).clamp(1, most_zoom);
        let x = Axis { origin: extent.x, cells: extent.width, block, zoom };
        let y = Axis { origin: extent.y, cells: extent.height, block, zoom };
        let least = x.pixels().max(y.pixels()) / MOST_ASPECT;
        Self { x: x.stretched(least), y: y.stretched(least), is_y_upward }
    }

    pub fn is_reduced(self) -> bool {
        self.x.block > 1 || self.y.block > 1
    }

    /// Blocks too large for this are of scattered points, which no engine reduces.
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

    /// Converts between a row of blocks and its place from the top of the plot.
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
