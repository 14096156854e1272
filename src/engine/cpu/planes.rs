//! What the two 3×3 kernels share: a cell's neighbours as vectors, and results as bit planes.

use fearless_simd::prelude::*;

use super::Bypass;
use super::plane_blocks::PlaneBlocks;
use super::widen::widen_past;
use crate::engine::pieces::Piece;
use crate::engine::{Band, Reductions, Task};
use crate::grid::bits;
use crate::prefetch::prefetch;

/// Keeps a row's planes in the first-level cache.
pub const PIECE_COLUMNS: usize = 16384;
pub const PIECE_WORDS: usize = PIECE_COLUMNS / 64;

/// One bit for each column of a piece.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Plane(pub [u64; PIECE_WORDS]);

impl Plane {
    pub const EMPTY: Self = Self([0; PIECE_WORDS]);

    /// Set for a piece's own columns, and not for the halo that shares its last vector.
    #[inline(always)]
    pub fn inside(piece: &Piece<'_>) -> Self {
        let mut plane = Self::EMPTY;
        bits::fill(&mut plane.0, 0..piece.columns.len());
        plane
    }

    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S, word: usize) -> S::u64s {
        load(simd, &self.0, word)
    }

    #[inline(always)]
    pub fn store<S: Simd>(&mut self, word: usize, vector: S::u64s) {
        vector.store_slice(&mut self.0[word..word + S::u64s::LEN]);
    }
}

#[inline(always)]
pub fn load<S: Simd>(simd: S, words: &[u64], start: usize) -> S::u64s {
    S::u64s::from_slice(simd, &words[start..start + S::u64s::LEN])
}

/// The first word of each vector in a row of `columns` cells.
#[inline(always)]
pub fn vectors<S: Simd>(columns: usize) -> impl Iterator<Item = usize> {
    let lanes = S::u64s::LEN;
    // The bound lets the compiler drop the checks on a plane's index.
    (0..columns.div_ceil(64 * lanes).min(PIECE_WORDS / lanes)).map(move |index| index * lanes)
}

/// Adds three bits in each position: (sum, carry).
#[inline(always)]
pub fn full_add<S: Simd, V: SimdInt<S>>(a: V, b: V, c: V) -> (V, V) {
    // AVX-512 does each in one instruction, but only if they share no part.
    let either = if S::u64s::LEN == 8 { a | b } else { a ^ b };
    (a ^ b ^ c, (a & b) | (either & c))
}

/// Adds four carries of 2 to a Harley–Seal counter, and gives its carry of 8.
#[inline(always)]
pub fn add_carries<S: Simd, V: SimdInt<S>>(twos: &mut V, fours: &mut V, carries: [V; 4]) -> V {
    let (low, high, eights);
    (*twos, low) = full_add(*twos, carries[0], carries[1]);
    (*twos, high) = full_add(*twos, carries[2], carries[3]);
    (*fours, eights) = full_add(*fours, low, high);
    eights
}

/// A row of a piece, from the word before it on.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    words: &'a [u64],
    stride: usize,
}

impl<'a> Row<'a> {
    /// The piece's row `y`, and those above and below it.
    #[inline(always)]
    pub fn around(band: &Band<'a>, piece: &Piece<'_>, y: usize) -> [Self; 3] {
        let start = band.cells.margin() + piece.columns.start / 64 - 1;
        let (y, cells, stride) = (y as isize, band.cells, band.cells.stride());
        [
            Self { words: &cells.onward(y - 1)[start..], stride },
            Self { words: &cells.onward(y)[start..], stride },
            Self { words: &cells.onward(y + 1)[start..], stride },
        ]
    }

    /// Asks for the same vector two rows further down.
    #[inline(always)]
    pub fn prefetch_below<S: Simd>(self, simd: S, word: usize) {
        prefetch(simd, self.words, word + 2 * self.stride);
    }

    /// For each cell of a vector: its left neighbour, itself and its right neighbour.
    #[inline(always)]
    pub fn load<S: Simd>(self, simd: S, word: usize) -> [S::u64s; 3] {
        let words = &self.words[word..word + S::u64s::LEN + 2];
        let (before, here, after) =
            (load(simd, words, 0), load(simd, words, 1), load(simd, words, 2));
        [(here << 1) | (before >> 63), here, (here >> 1) | (after << 63)]
    }
}

/// Turns each row's planes into the values and blocks that are wanted.
pub struct PlaneProducts {
    blocks: Option<Box<PlaneBlocks>>,
    bypass: Option<Bypass>,
    pub reductions: Reductions,
}

impl PlaneProducts {
    pub fn new(task: &Task, band: &Band<'_>, piece: &Piece<'_>) -> Self {
        let blocks = task.wants.blocks.map(|size| Box::new(PlaneBlocks::new(size, band, piece)));
        // With nodata, each row is gone over a second time.
        let bypass = Bypass::when(task.wants.uncached && !task.has_nodata);
        Self { blocks, bypass, reductions: piece.no_reductions(task, band) }
    }

    /// `planes` hold the values of the band's row `y`, least bit first, and 0 where not `valid`.
    #[inline(always)]
    pub fn add_row<S: Simd>(
        &mut self,
        simd: S,
        planes: &mut [Plane; 4],
        valid: Option<&Plane>,
        piece: &mut Piece<'_>,
        y: usize,
    ) {
        if let (Some(sums), Some(blocks)) = (&mut self.blocks, &mut self.reductions.blocks) {
            sums.add_row(simd, planes, valid, blocks);
        }
        let Some(values) = piece.values.get_mut(y - piece.rows.start) else { return };
        // No count is 15, so that stands for nodata until the values are bytes.
        for plane in planes.iter_mut() {
            let Some(valid) = valid else { break };
            for word in vectors::<S>(values.len()) {
                plane.store::<S>(word, plane.load(simd, word) | !valid.load(simd, word));
            }
        }
        widen_past(
            simd,
            [&planes[0].0, &planes[1].0, &planes[2].0, &planes[3].0],
            values,
            self.bypass.as_ref(),
        );
        if valid.is_some() {
            for value in values.iter_mut() {
                *value = if *value == 15 { u8::MAX } else { *value };
            }
        }
    }
}
