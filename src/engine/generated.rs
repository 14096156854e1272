//! A source that is a recipe, and how the host draws it. Twin of `gpu/stages/generate.rs`.

use super::{Band, Bits, Grids, Plan, Reductions};
use crate::error::Result;
use crate::generate::Sampler;
use crate::grid::{Bands, Extent, Planes};
use crate::workers;

/// What a thread draws before it counts it, which its own cache holds.
const CHUNK_BYTES: usize = 256 << 10;

/// A part of a generated board.
pub struct Generated {
    pub sampler: Sampler,
    /// The part that the grid covers.
    pub area: Extent,
}

/// Draws a band a few rows at a time, and has `compute` run on those while they are in the cache.
/// It is told how many threads to take.
pub fn in_chunks(
    plan: &Plan,
    band: &Band<'_>,
    generated: &Generated,
    mut grids: Grids<'_>,
    threads: usize,
    compute: impl Fn(&Band<'_>, Bits<'_>, Grids<'_>, usize) -> Vec<Reductions> + Sync,
) -> Result<Vec<Reductions>> {
    let (halo, row_bytes) = (plan.halo(), band.width * plan.value_type.size());
    // Each run of rows draws its own halo, so only a thin one is worth a run for each thread.
    let runs = if halo.rows == 1 { threads.min(band.height.div_ceil(16)) } else { 1 };
    let threads_each = if runs == 1 { threads } else { 1 };
    let chunk_rows = (8 * CHUNK_BYTES * threads_each / band.width.max(512))
        .max(8 * halo.rows.min(16))
        .max(halo.rows);

    let run_rows = band.height.div_ceil(runs);
    let runs = (0..band.height).step_by(run_rows).map(|top| {
        let height = run_rows.min(band.height - top);
        (band.top + top as u64, height, grids.split_off(height, row_bytes))
    });
    let parts = workers::map(runs, |(top, height, grids)| {
        let compute = |chunk: &Band<'_>, bits: Bits<'_>, grids: Grids<'_>| {
            Ok(compute(chunk, bits, grids, threads_each))
        };
        draw(
            plan,
            &Band { top, height, ..*band },
            generated,
            grids,
            (chunk_rows, threads_each),
            compute,
        )
    });
    let mut sums = Reductions::of_nothing(plan, band);
    for part in parts {
        Reductions::merge_layers(&mut sums, &part?);
    }
    Ok(sums)
}

/// Draws a band so many rows at a time, on so many threads, and has `compute` run on each chunk.
pub fn draw(
    plan: &Plan,
    band: &Band<'_>,
    generated: &Generated,
    mut grids: Grids<'_>,
    (chunk_rows, threads): (usize, usize),
    mut compute: impl FnMut(&Band<'_>, Bits<'_>, Grids<'_>) -> Result<Vec<Reductions>>,
) -> Result<Vec<Reductions>> {
    let raster = generated.sampler.raster(threads);
    let mut bands = Bands::new(raster, generated.area, plan.halo(), plan.edge, plan.needs_valid());
    let (mut planes, end) = (Planes::default(), band.top + band.height as u64);
    let mut sums = Reductions::of_nothing(plan, band);
    for top in (band.top..end).step_by(chunk_rows) {
        bands.fill(&mut planes, top..end.min(top + chunk_rows as u64))?;
        let boards = planes.boards();
        let bits = Bits { boards: &boards, valid: planes.valid(), points: None };
        let chunk = Band::of_bits(top, bits);
        let mut grids = grids.split_off(chunk.height, band.width * plan.value_type.size());
        if let Some(cells) = grids.cells.take() {
            cells.copy_from(boards[0]);
        }
        Reductions::merge_layers(&mut sums, &compute(&chunk, bits, grids)?);
    }
    Ok(sums)
}
