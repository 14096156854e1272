//! The 8 neighbours of a whole vector of cells at once. Twin of `shaders/count_packed.wgsl`.

use fearless_simd::prelude::*;

use super::planes::{Plane, PlaneProducts, Row, add_carries, full_add, load, vectors};
use crate::engine::pieces::Piece;
use crate::engine::{Band, Histogram, Reductions, Task};
use crate::grid::bits;

#[inline(always)]
pub fn run<S: Simd>(simd: S, task: &Task, band: &Band<'_>, mut piece: Piece<'_>) -> Reductions {
    let (width, first_word) = (piece.columns.len(), band.cells.margin() + piece.columns.start / 64);
    let inside = Plane::inside(&piece);
    let (mut planes, mut counted) = ([Plane::EMPTY; 4], inside);
    let valid = band.valid.filter(|_| task.has_nodata);
    let mut products = PlaneProducts::new(task, band, &piece);
    let mut tally = Tally::default();
    // Each row is added up once, and kept while the rows beside it need it.
    let [mut even, mut odd, mut sides] = [RowSums::EMPTY; 3];
    let (mut above, mut here) = (&mut even, &mut odd);
    let [first, second, _] = Row::around(band, &piece, piece.rows.start);
    for word in vectors::<S>(width) {
        above.store::<S>(word, add_row::<S>(first.load(simd, word)).0);
        let (all, outer) = add_row::<S>(second.load(simd, word));
        here.store::<S>(word, all);
        sides.store::<S>(word, outer);
    }
    for y in piece.rows.clone() {
        if let Some(valid) = valid {
            let valid = &valid.onward(y as isize)[first_word..];
            for word in vectors::<S>(width) {
                counted.store::<S>(word, inside.load(simd, word) & load(simd, valid, word));
            }
        }
        let [.., next] = Row::around(band, &piece, y);
        for word in vectors::<S>(width) {
            next.prefetch_below(simd, word);
            let (below, outer) = add_row::<S>(next.load(simd, word));
            let counts = add_neighbours::<S>(above.load(simd, word), sides.load(simd, word), below);
            above.store::<S>(word, below);
            sides.store::<S>(word, outer);
            for (plane, bits) in planes.iter_mut().zip(counts) {
                plane.store::<S>(word, bits & counted.load(simd, word));
            }
        }
        (above, here) = (here, above);
        if task.stats {
            let cells = &band.cells.onward(y as isize)[first_word..];
            tally.add_row(simd, &planes, cells, &counted, width);
            tally.having[0] +=
                if valid.is_some() { bits::count(&counted.0, 0..width) } else { width as u64 };
        }
        products.add_row(simd, &mut planes, valid.map(|_| &counted), &mut piece, y);
    }
    let mut reductions = products.reductions;
    (reductions.totals.set, reductions.totals.histogram) = (tally.set, tally.histogram());
    reductions
}

/// A sum of up to three cells: ones + 2 × twos.
type Sum<S> = [<S as Simd>::u64s; 2];

/// One for each column of a piece.
#[derive(Clone, Copy)]
struct RowSums([Plane; 2]);

impl RowSums {
    const EMPTY: Self = Self([Plane::EMPTY; 2]);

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

/// All three cells, and the outer two.
#[inline(always)]
fn add_row<S: Simd>([west, cell, east]: [S::u64s; 3]) -> (Sum<S>, Sum<S>) {
    (full_add(west, east, cell).into(), [west ^ east, west & east])
}

/// ```text
/// the three ones add up to:           bit 0, and a fourth two
/// the four twos add up to:            bits 1, 2 and 3
/// ```
#[inline(always)]
fn add_neighbours<S: Simd>(above: Sum<S>, sides: Sum<S>, below: Sum<S>) -> [S::u64s; 4] {
    let (ones, carry) = full_add(above[0], below[0], sides[0]);
    let (twos, fours) = full_add(above[1], below[1], sides[1]);
    [ones, twos ^ carry, fours ^ (twos & carry), fours & twos & carry]
}

/// Population counts from which the histogram follows.
#[derive(Default)]
struct Tally {
    /// `having[n]` counts the cells whose count has at least the bits of `n`. That takes fewer
    /// operations than a test for each exact count.
    having: [u64; 9],
    set: u64,
}

impl Tally {
    #[inline(always)]
    fn add_row<S: Simd>(
        &mut self,
        simd: S,
        planes: &[Plane; 4],
        cells: &[u64],
        counted: &Plane,
        width: usize,
    ) {
        let [one, two, four, eight] = [&planes[0].0[..], &planes[1].0, &planes[2].0, &planes[3].0];
        self.having[1] += population(simd, [one], width);
        self.having[2] += population(simd, [two], width);
        self.having[3] += population(simd, [two, one], width);
        self.having[4] += population(simd, [four], width);
        self.having[5] += population(simd, [four, one], width);
        self.having[6] += population(simd, [four, two], width);
        self.having[7] += population(simd, [four, two, one], width);
        self.having[8] += population(simd, [eight], width);
        self.set += population(simd, [&counted.0, cells], width);
    }

    /// From "at least these bits" to "exactly these": take away each count with more of them.
    fn histogram(&self) -> Histogram {
        let mut bins = self.having;
        for count in (0..9).rev() {
            bins[count] -= (count + 1..9)
                .filter(|more| more & count == count)
                .map(|more| bins[more])
                .sum::<u64>();
        }
        Histogram::new(0, &bins)
    }
}

/// How many bits are set in all of `rows` at once, up to the end of the vector that holds column
/// `width − 1`. Adders first reduce eight vectors to one carry, as in Harley and Seal's count,
/// since before AVX-512 a population count costs more than an adder.
#[inline(always)]
fn population<S: Simd, const N: usize>(simd: S, rows: [&[u64]; N], width: usize) -> u64 {
    let (lanes, zero) = (S::u64s::LEN, S::u64s::splat(simd, 0));
    let words = width.div_ceil(64 * lanes) * lanes;
    let (mut sum, mut start) = (zero, 0);
    if lanes < 8 && words >= 8 * lanes {
        let (mut ones, mut twos, mut fours) = (zero, zero, zero);
        while start + 8 * lanes <= words {
            let mut carries = [zero; 4];
            let mut group = rows;
            for row in &mut group {
                *row = &row[start..start + 8 * lanes];
            }
            for (pair, carry) in carries.iter_mut().enumerate() {
                (ones, *carry) = full_add(
                    ones,
                    all_of(simd, group, 2 * pair * lanes),
                    all_of(simd, group, (2 * pair + 1) * lanes),
                );
            }
            sum += add_carries(&mut twos, &mut fours, carries).count_ones();
            start += 8 * lanes;
        }
        sum = (sum << 3) + (fours.count_ones() << 2) + (twos.count_ones() << 1) + ones.count_ones();
    }
    while start < words {
        sum += all_of(simd, rows, start).count_ones();
        start += lanes;
    }
    sum.reduce_sum()
}

#[inline(always)]
fn all_of<S: Simd, const N: usize>(simd: S, rows: [&[u64]; N], word: usize) -> S::u64s {
    let mut all = load(simd, rows[0], word);
    for row in &rows[1..] {
        all &= load(simd, row, word);
    }
    all
}
