//! The stage for any window: slides it over a piece of each board, and over the valid bits once.

use std::sync::Mutex;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::aligned::Aligned;
use super::count::{Count, padded, with_count_type};
use super::slide_products::SlideProducts;
use super::slider::Slider;
use super::{Layer, SimdLevel, out_of_line};
use crate::engine::pieces::{Piece, PieceSize};
use crate::engine::{Plan, Stage};
use crate::grid::{BitView, Footprint, Measure, Wants};

/// A piece pays once for its first row and its sides, so it grows with the radius.
pub fn piece_size(footprint: &Footprint) -> PieceSize {
    let radii = footprint.radii();
    PieceSize {
        columns: (4 * radii.columns).next_multiple_of(2048).max(4096),
        rows: radii.rows.max(256),
    }
}

/// `valid` is given if the measure divides.
pub fn run(
    level: SimdLevel,
    plan: &Plan,
    measure: Measure,
    footprint: &Footprint,
    valid: Option<BitView<'_>>,
    layers: Vec<Layer<'_>>,
) {
    fn run<S: Simd, T: Count>(
        simd: S,
        plan: &Plan,
        measure: Measure,
        footprint: &Footprint,
        valid: Option<BitView<'_>>,
        layers: Vec<Layer<'_>>,
    ) {
        let height = layers[0].piece.height();
        let start = |cells| Slider::<T>::new(simd, footprint, cells, 0);
        let mut valid = valid.map(start);
        let mut layers: Vec<_> = layers
            .into_iter()
            .map(|layer| (start(layer.cells), SlideProducts::new(plan, measure, footprint, layer)))
            .collect();
        for y in 0..height {
            if let Some(valid) = valid.as_mut().filter(|_| y > 0) {
                valid.advance(simd);
            }
            for (set, products) in &mut layers {
                if y > 0 {
                    set.advance(simd);
                }
                products.add_row(
                    simd,
                    y,
                    &set.counts,
                    valid.as_ref().map_or(&[][..], |valid| &valid.counts),
                );
            }
        }
        layers.into_iter().for_each(|(_, products)| products.finish(simd));
    }
    with_count_type!(footprint, T => dispatch!(level.0, simd => run::<_, T>(simd, plan, measure, footprint, valid, layers)));
}

/// A piece's first row of counts, and the deltas to its later rows, as a GPU has found them.
#[derive(Clone, Copy)]
pub struct GivenDeltas<'a> {
    pub first_row: &'a [u32],
    /// From the piece's first cell on.
    pub deltas: &'a [u8],
    /// The bytes from one row of deltas to the next.
    pub stride: usize,
    /// How far after its low byte a delta has its high byte, if it has one.
    pub high_bytes: Option<usize>,
}

/// Stores a piece's counts. The GPU has made all the sums that the plan wants.
pub fn counts_from_deltas<'a>(
    plan: &Plan,
    footprint: &Footprint,
    given: GivenDeltas<'_>,
    (cells, mask): (BitView<'a>, Option<BitView<'a>>),
    piece: Piece<'a>,
) {
    fn add_up<S: Simd, T: Count>(
        simd: S,
        mut products: SlideProducts<'_, T>,
        given: GivenDeltas<'_>,
        [width, height]: [usize; 2],
    ) {
        let mut counts = Aligned::zeroed(padded(width));
        for (count, &first) in counts.iter_mut().zip(&given.first_row[..width]) {
            *count = T::wrap(first);
        }
        products.add_row(simd, 0, &counts, &[]);
        for y in 1..height {
            let low = &given.deltas[y * given.stride..][..width];
            out_of_line!(
                simd,
                match given.high_bytes {
                    None => {
                        for (count, low) in counts.iter_mut().zip(low) {
                            *count = count.plus(T::step(low.cast_signed()));
                        }
                    }
                    Some(offset) => {
                        let high = &given.deltas[y * given.stride + offset..];
                        for ((count, &low), high) in counts.iter_mut().zip(low).zip(high) {
                            *count = count.plus(T::step(i16::from_le_bytes([low, *high])));
                        }
                    }
                }
            );
            products.add_row(simd, y, &counts, &[]);
        }
    }
    let wants = Wants { blocks: None, ..plan.wants };
    let plan = Plan { wants, ..Plan::of(Stage::Cells, plan.value_type) };
    let size = [piece.width(), piece.height()];
    let sum = Mutex::default();
    let layer = Layer { cells, mask, piece, sum: &sum };
    with_count_type!(footprint, T => {
        let products = SlideProducts::<T>::new(&plan, Measure::Count, footprint, layer);
        dispatch!(SimdLevel::best().0, simd => add_up(simd, products, given, size));
    });
}
