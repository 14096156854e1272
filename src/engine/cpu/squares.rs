//! Unit squares and their corners, a vector at a time. Twin of `shaders/squares_packed.wgsl`.

use fearless_simd::prelude::*;

use super::planes::{Plane, PlaneProducts, Row, full_add, vectors};
use crate::engine::pieces::Piece;
use crate::engine::{Band, Reductions, Task, Totals};
use crate::grid::Wants;

const STREAMS: usize = 4;

#[inline(always)]
pub fn run<S: Simd>(simd: S, task: &Task, band: &Band<'_>, mut piece: Piece<'_>) -> Reductions {
    if task.wants == Wants::default() && !task.stats {
        let totals = Totals { squares: count_only(simd, band, &piece), ..Totals::default() };
        return Reductions { totals, blocks: None };
    }
    let inside = Plane::inside(&piece);
    let (mut planes, mut anchors) = ([Plane::EMPTY; 4], Plane::EMPTY);
    let mut products = PlaneProducts::new(task, band, &piece);
    let mut sums = [S::u64s::splat(simd, 0); 6];
    for y in piece.rows.clone() {
        let [above, here, below] = Row::around(band, &piece, y);
        for word in vectors::<S>(piece.columns.len()) {
            below.prefetch_below(simd, word);
            let [north_west, north, north_east] = above.load(simd, word);
            let [west, cell, east] = here.load(simd, word);
            let [south_west, south, south_east] = below.load(simd, word);
            let cell = cell & inside.load(simd, word);

            // A cell is a corner of each of the four squares around it that is whole.
            let (up, down) = (cell & north, cell & south);
            let anchor = down & east & south_east;
            let (ones, twos) =
                full_add(up & west & north_west, up & east & north_east, down & west & south_west);
            planes[0].store::<S>(word, ones ^ anchor);
            planes[1].store::<S>(word, twos ^ (ones & anchor));
            planes[2].store::<S>(word, twos & ones & anchor);
            anchors.store::<S>(word, anchor);

            sums[0] += anchor.count_ones();
            if task.stats {
                let open_below = cell & !south;
                sums[1] += cell.count_ones();
                sums[2] += (ones | twos | anchor).count_ones();
                sums[3] += (cell & east).count_ones() + down.count_ones();
                sums[4] += (cell & west).count_ones() + up.count_ones();
                sums[5] += (open_below & south_west & !west).count_ones()
                    + (open_below & south_east & !east).count_ones();
            }
        }
        products.add_row(simd, &mut planes, None, &mut piece, y);
        if let Some(row) = piece.anchors.get_mut(y - piece.rows.start) {
            row.copy_from_slice(&anchors.0[..row.len()]);
        }
    }
    let mut totals = [0; 6];
    for (total, sum) in totals.iter_mut().zip(sums) {
        *total = sum.reduce_sum();
    }
    Reductions { totals: Totals::of_squares(totals, task.stats), ..products.reductions }
}

/// ```text
/// pairs   = row AND the row below
/// squares = pairs AND pairs moved one column left
/// ```
#[inline(always)]
fn count_only<S: Simd>(simd: S, band: &Band<'_>, piece: &Piece<'_>) -> u64 {
    let inside = Plane::inside(piece);
    let mut squares = S::u64s::splat(simd, 0);
    // Several runs of rows at once: one alone keeps too few loads in flight to fill the bus.
    let (top, run) = (piece.rows.start, piece.rows.len() / STREAMS);
    for y in top..top + run {
        let rows: [_; STREAMS] = std::array::from_fn(|stream| y + stream * run);
        squares += count_rows(simd, band, piece, &inside, rows);
    }
    for y in top + STREAMS * run..piece.rows.end {
        squares += count_rows(simd, band, piece, &inside, [y]);
    }
    squares.reduce_sum()
}

#[inline(always)]
fn count_rows<S: Simd, const N: usize>(
    simd: S,
    band: &Band<'_>,
    piece: &Piece<'_>,
    inside: &Plane,
    rows: [usize; N],
) -> S::u64s {
    let rows = rows.map(|y| Row::around(band, piece, y));
    let mut squares = S::u64s::splat(simd, 0);
    for word in vectors::<S>(piece.columns.len()) {
        for [_, here, below] in &rows {
            below.prefetch_below(simd, word);
            let ([_, cell, east], [_, south, south_east]) =
                (here.load(simd, word), below.load(simd, word));
            squares += (cell & south & east & south_east & inside.load(simd, word)).count_ones();
        }
    }
    squares
}
