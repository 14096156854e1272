//! A rectangle of cells as it lies on the device.

use std::ops::Range;

use super::recording::Texels;
use super::shared::{EDGE_MIRROR, EDGE_NEAREST, EDGE_REFLECT, EDGE_WRAP, Parameters};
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
    /// Whether its rows are copied to the occupancy texture.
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

    /// The quads to each side of a row. A window's ranks look one cell past its halo.
    pub fn margin(&self) -> usize {
        self.halo.columns / QUAD + 1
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

    pub fn parameters(&self, flags: u32) -> Parameters {
        Parameters {
            flags,
            width: self.width as u32,
            height: self.height as u32,
            quads: self.quads() as u32,
            stride: self.texels().stride as u32,
            margin: self.margin() as u32,
            top: self.top as u32,
            ..Parameters::default()
        }
    }

    /// For a shader that fills in its halo from rows of so many cells.
    pub fn edge_parameters(&self, flags: u32, edge: Edge, source_width: usize) -> Parameters {
        let edge_x = match edge {
            Edge::Zero => 0,
            Edge::Nearest => EDGE_NEAREST,
            Edge::Reflect => EDGE_REFLECT,
            Edge::Mirror => EDGE_MIRROR,
            Edge::Wrap | Edge::WrapX => EDGE_WRAP,
        };
        Parameters {
            edge_x,
            edge_y: if edge.ends_rows() { 0 } else { edge_x },
            radius_x: self.halo.columns as u32,
            source_width: source_width as u32,
            ..self.parameters(flags)
        }
    }
}

/// The most rows, up to `most`, that pass a test which fewer rows pass more easily; 1 if none do.
pub fn most_rows(most: usize, passes: impl Fn(usize) -> bool) -> usize {
    let halves = std::iter::successors(Some(most), |&rows| (rows > 1).then(|| rows.div_ceil(2)));
    halves.into_iter().find(|&rows| passes(rows)).unwrap_or(1)
}
