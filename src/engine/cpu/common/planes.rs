//! Bit-sliced arithmetic for the 3×3 kernels.
//!
//! A row of numbers is stored as bit planes, where plane `n` holds bit `n` of every number. One
//! bitwise operation then acts as one logic gate for a whole vector of cells.

use fearless_simd::prelude::*;

use crate::engine::Stencil;
use crate::grid::{BitView, bits};
use crate::prefetch::prefetch;

/// A tile's maximum width, chosen so that a row's planes fit the L1 cache.
pub const TILE_COLUMNS: usize = 16384;
pub const TILE_WORDS: usize = TILE_COLUMNS / 64;

/// One bit for each column of a tile.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct RowPlane(pub [u64; TILE_WORDS]);

impl RowPlane {
    pub const EMPTY: Self = Self([0; TILE_WORDS]);

    /// Returns a mask of the tile's columns, which excludes any halo cells in its last vector.
    #[inline(always)]
    pub fn inside(width: usize) -> Self {
        let mut plane = Self::EMPTY;
        bits::fill(&mut plane.0, 0..width);
        plane
    }

    /// Sets `self` to `other` AND row `y` of `view`.
    #[inline(always)]
    pub fn intersect<S: Simd>(&mut self, simd: S, other: &Self, view: BitView<'_>, y: usize) {
        let row = &view.onward(y as isize)[view.margin()..];
        for word in vectors::<S>(view.width()) {
            self.store::<S>(word, other.load(simd, word) & load(simd, row, word));
        }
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

/// Yields the index of the first word of each vector in a row of `columns` cells.
#[inline(always)]
pub fn vectors<S: Simd>(columns: usize) -> impl Iterator<Item = usize> {
    let lanes = S::u64s::LEN;
    // The `min` lets the compiler remove the bounds checks on a plane.
    (0..columns.div_ceil(64 * lanes).min(TILE_WORDS / lanes)).map(move |index| index * lanes)
}

/// Adds three bits in each position. Returns `(sum, carry)`.
#[inline(always)]
pub fn full_add<S: Simd, V: SimdInt<S>>(a: V, b: V, c: V) -> (V, V) {
    // AVX-512 computes each result in one instruction, but only if they share no subexpression.
    let either = if S::u64s::LEN == 8 { a | b } else { a ^ b };
    (a ^ b ^ c, (a & b) | (either & c))
}

/// The upper part of a Harley–Seal counter, which adds eight bits at a time with a tree of adders.
///
/// ```text
/// total = 2 × twos + 4 × fours + 2 × (the sum of the four carries)
/// twos, fours, result = bits 1, 2 and 3 of total
/// ```
#[inline(always)]
pub fn add_carries<S: Simd, V: SimdInt<S>>(twos: &mut V, fours: &mut V, carries: [V; 4]) -> V {
    let (low, high, eights);
    (*twos, low) = full_add(*twos, carries[0], carries[1]);
    (*twos, high) = full_add(*twos, carries[2], carries[3]);
    (*fours, eights) = full_add(*fours, low, high);
    eights
}

/// A row of a tile, starting one word before its first column.
#[derive(Clone, Copy)]
pub struct PaddedRow<'a> {
    words: &'a [u64],
    stride: usize,
}

impl<'a> PaddedRow<'a> {
    /// Returns the rows `y − 1`, `y` and `y + 1`.
    #[inline(always)]
    pub fn around(cells: BitView<'a>, y: usize) -> [Self; 3] {
        let y = y as isize;
        let start = cells.margin() - 1;
        let stride = cells.stride();
        [
            Self { words: &cells.onward(y - 1)[start..], stride },
            Self { words: &cells.onward(y)[start..], stride },
            Self { words: &cells.onward(y + 1)[start..], stride },
        ]
    }

    /// Prefetches the same vector two rows further down.
    #[inline(always)]
    pub fn prefetch_below<S: Simd>(self, simd: S, word: usize) {
        prefetch(simd, self.words, word + 2 * self.stride);
    }

    /// Returns `[west, cell, east]` for each cell of a vector.
    #[inline(always)]
    pub fn load<S: Simd>(self, simd: S, word: usize) -> [S::u64s; 3] {
        let words = &self.words[word..word + S::u64s::LEN + 2];
        let before = load(simd, words, 0);
        let here = load(simd, words, 1);
        let after = load(simd, words, 2);
        [(here << 1) | (before >> 63), here, (here >> 1) | (after << 63)]
    }
}

/// A sum of up to three cells: ones + 2 × twos.
type TwoBitSum<S> = [<S as Simd>::u64s; 2];

/// A `TwoBitSum` for each column of a tile.
#[derive(Clone, Copy)]
struct RowSums([RowPlane; 2]);

impl RowSums {
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S, word: usize) -> TwoBitSum<S> {
        [self.0[0].load(simd, word), self.0[1].load(simd, word)]
    }

    #[inline(always)]
    fn store<S: Simd>(&mut self, word: usize, [ones, twos]: TwoBitSum<S>) {
        self.0[0].store::<S>(word, ones);
        self.0[1].store::<S>(word, twos);
    }
}

/// Counts a stencil row by row. Each row is summed horizontally once, and used for three rows.
pub struct StencilSums {
    /// The contribution of row `y` to the rows above and below it, at index `y % 2`.
    outer: [RowSums; 2],
    /// The contribution of the current row to its own counts.
    own: RowSums,
}

impl StencilSums {
    pub const EMPTY: Self =
        Self { outer: [RowSums([RowPlane::EMPTY; 2]); 2], own: RowSums([RowPlane::EMPTY; 2]) };

    /// Prepares to count row `y`.
    #[inline(always)]
    pub fn start<S: Simd>(&mut self, simd: S, stencil: Stencil, cells: BitView<'_>, y: usize) {
        let [above, here, _] = PaddedRow::around(cells, y);
        for word in vectors::<S>(cells.width()) {
            self.outer[(y + 1) % 2]
                .store::<S>(word, add_row::<S>(stencil, above.load(simd, word)).0);
            let (outer, own) = add_row::<S>(stencil, here.load(simd, word));
            self.outer[y % 2].store::<S>(word, outer);
            self.own.store::<S>(word, own);
        }
    }

    /// Calls `take(word, counts)` for each vector of row `y`, and prepares for the next row.
    /// It is fast only if `stencil` is a compile-time constant.
    #[inline(always)]
    pub fn count_row<S: Simd>(
        &mut self,
        simd: S,
        stencil: Stencil,
        cells: BitView<'_>,
        y: usize,
        mut emit: impl FnMut(usize, [S::u64s; 4]),
    ) {
        let [.., next] = PaddedRow::around(cells, y);
        let above = &mut self.outer[(y + 1) % 2];
        for word in vectors::<S>(cells.width()) {
            next.prefetch_below(simd, word);
            let (below, own) = add_row::<S>(stencil, next.load(simd, word));
            let first = above.load(simd, word);
            // For a cross, `first[1]` is 0. `below[1]` is a constant 0, which saves a load.
            let first = if stencil.corners { first } else { [first[0], below[1]] };
            emit(word, add_rows::<S>(first, self.own.load(simd, word), below));
            above.store::<S>(word, below);
            self.own.store::<S>(word, own);
        }
    }
}

/// Computes one vector of counts from scratch.
#[inline(always)]
pub fn count_vector<S: Simd>(
    simd: S,
    stencil: Stencil,
    cells: BitView<'_>,
    y: usize,
    word: usize,
) -> [S::u64s; 4] {
    let [above, here, below] = PaddedRow::around(cells, y);
    add_rows::<S>(
        add_row::<S>(stencil, above.load(simd, word)).0,
        add_row::<S>(stencil, here.load(simd, word)).1,
        add_row::<S>(stencil, below.load(simd, word)).0,
    )
}

/// Returns a row's contributions: to the rows above and below it, and to itself.
#[inline(always)]
fn add_row<S: Simd>(
    stencil: Stencil,
    [west, cell, east]: [S::u64s; 3],
) -> (TwoBitSum<S>, TwoBitSum<S>) {
    let all = full_add(west, east, cell).into();
    (
        if stencil.corners { all } else { [cell, S::u64s::splat(cell.token(), 0)] },
        if stencil.center { all } else { [west ^ east, west & east] },
    )
}

/// Adds three 2-bit numbers into four bit planes.
///
/// ```text
/// bit 0, carry    = the sum of the three ones
/// bits 1, 2 and 3 = the sum of the three twos, plus carry
/// ```
#[inline(always)]
fn add_rows<S: Simd>(above: TwoBitSum<S>, own: TwoBitSum<S>, below: TwoBitSum<S>) -> [S::u64s; 4] {
    let (ones, carry) = full_add(above[0], below[0], own[0]);
    let (twos, fours) = full_add(above[1], below[1], own[1]);
    [ones, twos ^ carry, fours ^ (twos & carry), fours & twos & carry]
}
