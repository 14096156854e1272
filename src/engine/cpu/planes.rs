//! What the 3×3 kernels share: a cell's neighbours as vectors, and results as bit planes.

use fearless_simd::prelude::*;

use crate::engine::Stencil;
use crate::grid::{BitView, bits};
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
    pub fn inside(width: usize) -> Self {
        let mut plane = Self::EMPTY;
        bits::fill(&mut plane.0, 0..width);
        plane
    }

    /// Becomes the cells of a view's row that are also set in `other`.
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
    /// Row `y`, and those above and below it.
    #[inline(always)]
    pub fn around(cells: BitView<'a>, y: usize) -> [Self; 3] {
        let (y, start, stride) = (y as isize, cells.margin() - 1, cells.stride());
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

/// A sum of up to three cells: ones + 2 × twos.
type Sum<S> = [<S as Simd>::u64s; 2];

/// One for each column of a piece.
#[derive(Clone, Copy)]
struct RowSums([Plane; 2]);

impl RowSums {
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S, word: usize) -> Sum<S> {
        [self.0[0].load(simd, word), self.0[1].load(simd, word)]
    }

    #[inline(always)]
    fn store<S: Simd>(&mut self, word: usize, [ones, twos]: Sum<S>) {
        self.0[0].store::<S>(word, ones);
        self.0[1].store::<S>(word, twos);
    }
}

/// Counts a stencil down the rows. Each row is added up once, and kept while its neighbours need it.
pub struct StencilSums {
    /// What the even rows and the odd rows give to the rows above and below them.
    outer: [RowSums; 2],
    /// What the row in hand gives to itself.
    own: RowSums,
}

impl StencilSums {
    pub const EMPTY: Self =
        Self { outer: [RowSums([Plane::EMPTY; 2]); 2], own: RowSums([Plane::EMPTY; 2]) };

    /// Gets ready to count row `y`.
    #[inline(always)]
    pub fn start<S: Simd>(&mut self, simd: S, stencil: Stencil, cells: BitView<'_>, y: usize) {
        let [above, here, _] = Row::around(cells, y);
        for word in vectors::<S>(cells.width()) {
            self.outer[(y + 1) % 2]
                .store::<S>(word, add_row::<S>(stencil, above.load(simd, word)).0);
            let (outer, own) = add_row::<S>(stencil, here.load(simd, word));
            self.outer[y % 2].store::<S>(word, outer);
            self.own.store::<S>(word, own);
        }
    }

    /// Hands each vector of row `y`'s counts to `take`, and gets ready for the next row. It is
    /// fast only where `stencil` is a constant.
    #[inline(always)]
    pub fn count_row<S: Simd>(
        &mut self,
        simd: S,
        stencil: Stencil,
        cells: BitView<'_>,
        y: usize,
        mut take: impl FnMut(usize, [S::u64s; 4]),
    ) {
        let ([.., next], above) = (Row::around(cells, y), &mut self.outer[(y + 1) % 2]);
        for word in vectors::<S>(cells.width()) {
            next.prefetch_below(simd, word);
            let (below, own) = add_row::<S>(stencil, next.load(simd, word));
            let first = above.load(simd, word);
            let first = if stencil.corners { first } else { [first[0], below[1]] };
            take(word, add_rows::<S>(first, self.own.load(simd, word), below));
            above.store::<S>(word, below);
            self.own.store::<S>(word, own);
        }
    }
}

/// One vector of counts, with nothing kept.
#[inline(always)]
pub fn count_vector<S: Simd>(
    simd: S,
    stencil: Stencil,
    cells: BitView<'_>,
    y: usize,
    word: usize,
) -> [S::u64s; 4] {
    let [above, here, below] = Row::around(cells, y);
    add_rows::<S>(
        add_row::<S>(stencil, above.load(simd, word)).0,
        add_row::<S>(stencil, here.load(simd, word)).1,
        add_row::<S>(stencil, below.load(simd, word)).0,
    )
}

/// What a row gives to the rows above and below it, and what it gives to itself.
#[inline(always)]
fn add_row<S: Simd>(stencil: Stencil, [west, cell, east]: [S::u64s; 3]) -> (Sum<S>, Sum<S>) {
    let all = full_add(west, east, cell).into();
    (
        if stencil.corners { all } else { [cell, S::u64s::splat(cell.token(), 0)] },
        if stencil.center { all } else { [west ^ east, west & east] },
    )
}

/// ```text
/// the three ones add up to:           bit 0, and a fourth two
/// the four twos add up to:            bits 1, 2 and 3
/// ```
#[inline(always)]
fn add_rows<S: Simd>(above: Sum<S>, own: Sum<S>, below: Sum<S>) -> [S::u64s; 4] {
    let (ones, carry) = full_add(above[0], below[0], own[0]);
    let (twos, fours) = full_add(above[1], below[1], own[1]);
    [ones, twos ^ carry, fours ^ (twos & carry), fours & twos & carry]
}
