//! The stage for any footprint, which slides a window down a tile.

mod bins;
mod box_deltas;
mod count;
pub mod count_type;
pub mod diagonals;
mod one_hot;
pub mod outline;
pub mod repeats;
pub mod slider;

use std::sync::Mutex;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use self::count::WindowWriter;
use self::count_type::{CountType, padded, with_count_type};
use self::slider::Slider;
use super::common::aligned::Aligned;
use super::{LayerTile, SimdLevel, out_of_line};
use crate::engine::tiles::{BandTile, TileSize};
use crate::engine::{Plan, Stage};
use crate::grid::{BitView, Footprint, Measure, Requested};

/// A tile's first row and its halo are overhead, so tiles grow with the radius.
pub fn tile_size(footprint: &Footprint) -> TileSize {
    let radii = footprint.radii();
    TileSize {
        columns: (4 * radii.columns).next_multiple_of(2048).max(4096),
        rows: radii.rows.max(256),
    }
}

/// Processes the same tile of every board. `valid`, if the measure needs it, is counted only once.
pub fn run<S: Simd, T: CountType>(
    simd: S,
    plan: &Plan,
    measure: Measure,
    footprint: &Footprint,
    valid: Option<BitView<'_>>,
    layers: Vec<LayerTile<'_>>,
) {
    let height = layers[0].tile.height();
    let start = |cells| Slider::<T>::new(simd, footprint, cells, 0);
    let mut valid = valid.map(start);
    let mut layers: Vec<_> = layers
        .into_iter()
        .map(|layer| (start(layer.cells), WindowWriter::new(plan, measure, footprint, layer)))
        .collect();
    for y in 0..height {
        if let Some(valid) = valid.as_mut().filter(|_| y > 0) {
            valid.advance(simd);
        }
        for (set, writer) in &mut layers {
            if y > 0 {
                set.advance(simd);
            }
            let valid = valid.as_ref().map_or(&[][..], |valid| &valid.counts);
            writer.add_row(simd, y, &set.counts, valid);
        }
    }
    layers.into_iter().for_each(|(_, writer)| writer.finish(simd));
}

/// A tile's counts as a GPU returns them: the first row, and each later row as deltas.
#[derive(Clone, Copy)]
pub struct GpuDeltas<'a> {
    pub first_row: &'a [u32],
    /// Starts at the tile's first cell.
    pub deltas: &'a [u8],
    /// The bytes from one row of deltas to the next.
    pub stride: usize,
    /// The offset from a delta's low byte to its high byte. `None` if deltas are one byte.
    pub high_bytes: Option<usize>,
}

/// Adds up the deltas and stores the counts. The GPU has already computed the plan's reductions.
pub fn counts_from_deltas<'a>(
    plan: &Plan,
    footprint: &Footprint,
    given: GpuDeltas<'_>,
    cells: BitView<'a>,
    mask: Option<BitView<'a>>,
    tile: BandTile<'a>,
) {
    fn add_up<S: Simd, T: CountType>(
        simd: S,
        mut writer: WindowWriter<'_, T>,
        given: GpuDeltas<'_>,
        [width, height]: [usize; 2],
    ) {
        let mut counts = Aligned::zeroed(padded(width));
        for (count, &first) in counts.iter_mut().zip(&given.first_row[..width]) {
            *count = T::wrap(first);
        }
        writer.add_row(simd, 0, &counts, &[]);
        for y in 1..height {
            let low = &given.deltas[y * given.stride..][..width];
            out_of_line!(
                simd,
                match given.high_bytes {
                    None => {
                        for (count, low) in counts.iter_mut().zip(low) {
                            *count = count.plus(T::delta(low.cast_signed()));
                        }
                    }
                    Some(offset) => {
                        let high = &given.deltas[y * given.stride + offset..];
                        for ((count, &low), high) in counts.iter_mut().zip(low).zip(high) {
                            *count = count.plus(T::delta(i16::from_le_bytes([low, *high])));
                        }
                    }
                }
            );
            writer.add_row(simd, y, &counts, &[]);
        }
    }
    let requested = Requested { blocks: None, ..plan.requested };
    let plan = Plan { requested, ..Plan::of(Stage::Cells, plan.value_type) };
    let size = [tile.width(), tile.height()];
    let sum = Mutex::default();
    let layer = LayerTile { cells, mask, tile, sum: &sum };
    with_count_type!(footprint, T => {
        let writer = WindowWriter::<T>::new(&plan, Measure::Count, footprint, layer);
        dispatch!(SimdLevel::best().0, simd => add_up(simd, writer, given, size));
    });
}
