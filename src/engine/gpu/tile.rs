//! The layout of a tile in device memory.

use std::ops::Range;

use super::recording::Texels;
use super::shared::Parameters;
use crate::grid::{Edge, Halo};

/// The number of cells in one 16-byte load, and in one texel.
pub const QUAD: usize = 128;

#[derive(Debug, Clone, Copy)]
pub struct DeviceTile {
    /// Its first column and row in the grid.
    pub corner: [u64; 2],
    pub width: usize,
    pub height: usize,
    pub halo: Halo,
    /// The number of buffer rows above the tile: the halo, plus any skipped by [`Self::rows`].
    pub top: usize,
    /// Whether its rows are stored in the occupancy texture.
    pub is_texture: bool,
}

impl DeviceTile {
    pub fn new(
        corner: [u64; 2],
        [width, height]: [usize; 2],
        halo: Halo,
        is_texture: bool,
    ) -> Self {
        Self { corner, width, height, halo, top: halo.rows, is_texture }
    }

    /// Returns a tile for some of its rows, in the same buffer.
    pub fn rows(&self, rows: Range<usize>) -> Self {
        let corner = [self.corner[0], self.corner[1] + rows.start as u64];
        Self { corner, height: rows.len(), top: self.top + rows.start, ..*self }
    }

    /// Returns the number of quads in a row of results.
    pub fn quads(&self) -> usize {
        self.width.div_ceil(QUAD)
    }

    /// Returns the number of quads of halo on each side of a row.
    pub fn margin(&self) -> usize {
        self.halo.columns.div_ceil(QUAD)
    }

    /// Returns the layout of its rows, including the halo.
    pub fn texels(&self) -> Texels {
        let size = [self.quads() + 2 * self.margin(), self.height + 2 * self.halo.rows];
        let align =
            if self.is_texture { wgpu::COPY_BYTES_PER_ROW_ALIGNMENT as usize / 16 } else { 1 };
        Texels { size, stride: size[0].next_multiple_of(align) }
    }

    /// Returns the row stride in bytes.
    pub fn row_bytes(&self) -> usize {
        16 * self.texels().stride
    }

    /// Returns its size, including the halo.
    pub fn bytes(&self) -> u64 {
        self.row_bytes() as u64 * self.texels().size[1] as u64
    }

    /// Returns the byte range of its rows, without the halo above and below.
    pub fn own_bytes(&self) -> Range<u64> {
        let [start, end] =
            [self.top, self.top + self.height].map(|row| row as u64 * self.row_bytes() as u64);
        start..end
    }

    /// Returns the width, rounded up to whole quads.
    pub fn padded_width(&self) -> usize {
        self.quads() * QUAD
    }

    pub fn padded_cells(&self) -> u64 {
        self.padded_width() as u64 * self.height as u64
    }

    /// Returns the number of threads in a column, if each takes `rows` rows.
    pub fn threads_down(&self, rows: u32) -> u64 {
        (self.height as u64).div_ceil(rows.into())
    }

    pub fn parameters(&self) -> Parameters {
        Parameters {
            width: self.width as u32,
            height: self.height as u32,
            quads: self.quads() as u32,
            stride: self.texels().stride as u32,
            margin: self.margin() as u32,
            top: self.top as u32,
            ..Parameters::default()
        }
    }

    /// Returns its parameters, with `rectangle` as the valid cells.
    pub fn parameters_within(&self, rectangle: &Rectangle) -> Parameters {
        let first_column = i128::from(self.corner[0]) - (QUAD * self.margin()) as i128;
        let first_row = i128::from(self.corner[1]) - self.top as i128;
        let relative = |position: i128, first: i128| (position - first).clamp(0, 1 << 31) as u32;
        Parameters {
            valid_left: relative(rectangle.columns.start, first_column),
            valid_right: relative(rectangle.columns.end, first_column),
            valid_top: relative(rectangle.rows.start, first_row),
            valid_bottom: relative(rectangle.rows.end, first_row),
            ..self.parameters()
        }
    }
}

/// A rectangle in grid coordinates, which may extend outside the grid.
#[derive(Debug, Default)]
pub struct Rectangle {
    pub columns: Range<i128>,
    pub rows: Range<i128>,
}

impl Rectangle {
    pub fn of_size(width: usize, height: usize) -> Self {
        Self { columns: 0..width as i128, rows: 0..height as i128 }
    }

    /// Given the board's rectangle, returns the valid cells, including those the edge rule fills.
    pub fn extended(self, edge: Edge) -> Self {
        const ENDLESS: Range<i128> = -1 << 100..1 << 100;
        Self {
            columns: if edge == Edge::Zero { self.columns } else { ENDLESS },
            rows: if edge.ends_rows() { self.rows } else { ENDLESS },
        }
    }
}

/// Halves `rows` until `fits` accepts it. Returns 1 if `fits` accepts nothing.
pub fn halve_until(rows: usize, mut fits: impl FnMut(usize) -> bool) -> usize {
    let mut halves =
        std::iter::successors(Some(rows), |&rows| (rows > 1).then(|| rows.div_ceil(2)));
    halves.find(|&rows| fits(rows)).unwrap_or(1)
}
