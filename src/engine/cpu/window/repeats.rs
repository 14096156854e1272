//! Counts points, several of which may share a cell. [`Repeats`](crate::engine::Repeats) has the
//! formula.

use fearless_simd::prelude::*;

use super::count::{WindowWriter, adjust};
use super::count_type::{CountType, padded};
use super::slider::Slider;
use crate::engine::Plan;
use crate::engine::cpu::common::aligned::Aligned;
use crate::engine::cpu::{LayerTile, out_of_line};
use crate::grid::{BitView, Footprint, Halo, Measure, bits};

/// `T` holds the counts of one bit plane. There is one layer.
pub fn run<S: Simd, T: CountType>(
    simd: S,
    plan: &Plan,
    footprint: &Footprint,
    repeats: &[BitView<'_>],
    mut layers: Vec<LayerTile<'_>>,
) {
    let layer = layers.remove(0);
    let [width, height] = [padded(layer.tile.width()), layer.tile.height()];
    let planes = [(layer.cells, 0)].into_iter().chain(repeats.iter().copied().zip(0..));
    // Only the densest clusters have any of the higher digits.
    let planes = planes.filter(|&(plane, _)| !is_empty(plane, footprint.radii()));
    let mut sliders = Vec::from_iter(
        planes.map(|(plane, digit)| (plane, digit, Slider::<T>::new(simd, footprint, plane, 0))),
    );
    let mut writer = WindowWriter::new(plan, Measure::Count, &footprint.with_center(), layer);
    let mut without_center = Aligned::<T>::zeroed(width);
    let mut sums = Aligned::<u32>::zeroed(width);
    for y in 0..height {
        sums.fill(0);
        for (plane, digit, slider) in &mut sliders {
            if y > 0 {
                slider.advance(simd);
            }
            if footprint.has_center() {
                add_shifted(simd, &slider.counts, *digit, &mut sums);
            } else {
                adjust(simd, &slider.counts, [Some(*plane), None], y, &mut without_center);
                add_shifted(simd, &without_center, *digit, &mut sums);
            }
        }
        writer.add_row(simd, y, &sums, &[]);
    }
    writer.finish(simd);
}

/// Whether no cell is set in any word that a window reaches.
fn is_empty(plane: BitView<'_>, radii: Halo) -> bool {
    let margin = plane.margin();
    let words = margin - bits::words_for(radii.columns)
        ..margin + bits::words_for(plane.width() + radii.columns);
    let mut rows = -(radii.rows as isize)..(plane.height() + radii.rows) as isize;
    rows.all(|y| plane.onward(y)[words.clone()].iter().fold(0, |any, word| any | word) == 0)
}

/// Counts past the end of the row are arbitrary, so the sums may wrap there.
#[inline(never)]
fn add_shifted<S: Simd, T: CountType>(simd: S, counts: &[T], shift: u32, sums: &mut [u32]) {
    out_of_line!(simd, {
        for (sum, count) in sums.iter_mut().zip(counts) {
            *sum = sum.wrapping_add(count.get() << shift);
        }
    });
}
