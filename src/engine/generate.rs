//! Generates a board on the CPU, a few rows at a time. Twin of `gpu/stages/generate.rs`.

use super::tiles::split_range;
use super::{Band, BandBits, CellSource, GridBuffers, Plan, Reductions};
use crate::error::Result;
use crate::generate::Sampler;
use crate::grid::{Bands, Extent, Planes};
use crate::workers;

/// The size of a band that is generated at once, chosen to fit one core's cache.
const SMALL_BAND_BYTES: usize = 256 << 10;

/// An area of a generated board.
pub struct GeneratedArea {
    pub sampler: Sampler,
    /// The cells that the grid covers.
    pub area: Extent,
}

/// Calls `compute` on a band's cells, with the number of threads that it may use.
/// A generated band is split into small bands, each computed while it is still in the cache.
pub fn compute_band(
    plan: &Plan,
    band: &Band<'_>,
    mut grids: GridBuffers<'_>,
    threads: usize,
    compute: impl Fn(&Band<'_>, BandBits<'_>, GridBuffers<'_>, usize) -> Vec<Reductions> + Sync,
) -> Result<Vec<Reductions>> {
    let generated = match band.source {
        CellSource::BandBits(bits) => return Ok(compute(band, bits, grids, threads)),
        CellSource::Generator(generated) => generated,
    };
    let halo = plan.halo();
    // Each task generates its own halo, so one task for each thread pays only if the halo is thin.
    let tasks = if halo.rows == 1 { threads.min(band.height.div_ceil(16)) } else { 1 };
    let threads_each = if tasks == 1 { threads } else { 1 };
    let band_rows = (8 * SMALL_BAND_BYTES * threads_each / band.width.max(512))
        .max(8 * halo.rows.min(16))
        .max(halo.rows);

    let row_bytes = band.width * plan.value_type.size();
    let tasks = split_range(0..band.height, band.height.div_ceil(tasks)).map(|rows| {
        let band = Band { top: band.top + rows.start as u64, height: rows.len(), ..*band };
        (band, grids.split_off(rows.len(), row_bytes))
    });
    let results = workers::map(tasks, |(band, grids)| {
        draw(plan, &band, generated, grids, band_rows, threads_each, |band, bits, grids| {
            Ok(compute(band, bits, grids, threads_each))
        })
    });
    let mut sums = Reductions::empty_layers(plan, band);
    for result in results {
        Reductions::merge_layers(&mut sums, &result?);
    }
    Ok(sums)
}

/// Generates a band `band_rows` rows at a time, and calls `compute` on each of those small bands.
pub fn draw(
    plan: &Plan,
    band: &Band<'_>,
    generated: &GeneratedArea,
    mut grids: GridBuffers<'_>,
    band_rows: usize,
    threads: usize,
    mut compute: impl FnMut(&Band<'_>, BandBits<'_>, GridBuffers<'_>) -> Result<Vec<Reductions>>,
) -> Result<Vec<Reductions>> {
    let raster = generated.sampler.raster(threads);
    let mut bands = Bands::new(raster, generated.area, plan.halo(), plan.edge, plan.needs_valid());
    let mut planes = Planes::default();
    let end = band.top + band.height as u64;
    let mut sums = Reductions::empty_layers(plan, band);
    for top in (band.top..end).step_by(band_rows) {
        bands.fill(&mut planes, top..end.min(top + band_rows as u64))?;
        let boards = planes.boards();
        let bits = BandBits { boards: &boards, valid: planes.valid(), points: None };
        let small_band = Band::of_bits(top, bits);
        let mut grids = grids.split_off(small_band.height, band.width * plan.value_type.size());
        if let Some(cells) = grids.cells.take() {
            cells.copy_from(boards[0]);
        }
        Reductions::merge_layers(&mut sums, &compute(&small_band, bits, grids)?);
    }
    Ok(sums)
}
