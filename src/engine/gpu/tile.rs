//! A rectangle of cells as it lies on the device.

use std::ops::Range;

use super::recording::Texels;
use super::shared::Parameters;
use crate::grid::{Edge, Halo};

/// The cells in one 16-byte load, and in one texel.
pub const QUAD: usize = 128;

#[derive(Debug, Clone, Copy)]
pub struct Tile {
    /// Its first column and row in the grid.
    pub corner: [u64; 2],
    pub width: usize,
    pub height: usize,
    pub halo: Halo,
    /// The rows of its buffer that lie above it: the halo's, and more for a part of a tile.
    pub top: usize,
    /// Whether its rows lie in the occupancy texture.
    pub is_texture: bool,
}

impl Tile {
    pub fn new(
        corner: [u64; 2],
        [width, height]: [usize; 2],
        halo: Halo,
        is_texture: bool,
    ) -> Self {
        Self { corner, width, height, halo, top: halo.rows, is_texture }
    }

    /// Some of its rows, in the same buffer.
    pub fn part(&self, rows: Range<usize>) -> Self {
        let corner = [self.corner[0], self.corner[1] + rows.start as u64];
        Self { corner, height: rows.len(), top: self.top + rows.start, ..*self }
    }

    /// The quads in a row of results.
    pub fn quads(&self) -> usize {
        self.width.div_ceil(QUAD)
    }

    /// The quads to each side of a row.
    pub fn margin(&self) -> usize {
        self.halo.columns.div_ceil(QUAD)
    }

    /// The rows with their halo.
    pub fn texels(&self) -> Texels {
        let size = [self.quads() + 2 * self.margin(), self.height + 2 * self.halo.rows];
        let align =
            if self.is_texture { wgpu::COPY_BYTES_PER_ROW_ALIGNMENT as usize / 16 } else { 1 };
        Texels { size, stride: size[0].next_multiple_of(align) }
    }

    /// The bytes from one row to the next.
    pub fn row_bytes(&self) -> usize {
        16 * self.texels().stride
    }

    /// The bytes of its rows with their halo.
    pub fn bytes(&self) -> u64 {
        self.row_bytes() as u64 * self.texels().size[1] as u64
    }

    /// Where its own rows lie in its buffer.
    pub fn own_bytes(&self) -> Range<u64> {
        let [start, end] =
            [self.top, self.top + self.height].map(|row| row as u64 * self.row_bytes() as u64);
        start..end
    }

    /// Each row's words from its first cell on, given the bytes of [`Self::own_bytes`].
    pub fn own_rows<'a>(&self, bytes: &'a [u8]) -> impl Iterator<Item = &'a [u64]> + use<'a> {
        let indent = 16 * self.margin();
        bytes.chunks(self.row_bytes()).map(move |row| bytemuck::cast_slice(&row[indent..]))
    }

    /// The columns in a row of results.
    pub fn padded_width(&self) -> usize {
        self.quads() * QUAD
    }

    pub fn padded_cells(&self) -> u64 {
        self.padded_width() as u64 * self.height as u64
    }

    /// How many runs of so many rows it has.
    pub fn runs(&self, rows: u32) -> u64 {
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

    /// The same, with this rectangle of the grid as the valid one.
    pub fn parameters_within(&self, rectangle: &Rectangle) -> Parameters {
        let first_column = i128::from(self.corner[0]) - (QUAD * self.margin()) as i128;
        let first_row = i128::from(self.corner[1]) - self.top as i128;
        let place = |position: i128, first: i128| (position - first).clamp(0, 1 << 31) as u32;
        Parameters {
            valid_left: place(rectangle.columns.start, first_column),
            valid_right: place(rectangle.columns.end, first_column),
            valid_top: place(rectangle.rows.start, first_row),
            valid_bottom: place(rectangle.rows.end, first_row),
            ..self.parameters()
        }
    }
}

/// Columns and rows of the grid. They may reach beyond it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Rectangle {
    pub columns: Range<i128>,
    pub rows: Range<i128>,
}

impl Rectangle {
    pub fn of_size(width: usize, height: usize) -> Self {
        Self { columns: 0..width as i128, rows: 0..height as i128 }
    }

    /// The cells that have data, if this is the board: also those that the edge rule fills in.
    pub fn extended(self, edge: Edge) -> Self {
        const ENDLESS: Range<i128> = -1 << 100..1 << 100;
        Self {
            columns: if edge == Edge::Zero { self.columns } else { ENDLESS },
            rows: if edge.ends_rows() { self.rows } else { ENDLESS },
        }
    }
}

/// The most rows, up to `most`, that pass a test which fewer rows pass more easily; 1 if none do.
pub fn most_rows(most: usize, passes: impl Fn(usize) -> bool) -> usize {
    let halves = std::iter::successors(Some(most), |&rows| (rows > 1).then(|| rows.div_ceil(2)));
    halves.into_iter().find(|&rows| passes(rows)).unwrap_or(1)
}
