//! Chooses the height of a band, and how many bands are in flight.

use super::engines::Engines;
use super::pass::{band_halo, reads_valid};
use super::processor::Processor::{self, Cpu, Gpu};
use crate::engine::gpu::GENERATED_BAND_ROWS;
use crate::engine::{Plan, Stage, components};
use crate::error::{Error, Result};
use crate::grid::{BitRows, Block, Extent, Halo, Requested};
use crate::message::{flag, message};
use crate::notes::Notes;
use crate::units::{byte_size, grouped};
use crate::workers;

/// Small enough that a band's values stay in the last-level cache between stages.
const VALUE_BYTES_PER_THREAD: u64 = 2 << 20;
/// For a band without values. With less, the cost of waking the threads is noticeable.
const CELL_BYTES_PER_THREAD: u64 = 1 << 20;
/// Limits a band that needs no buffers to a few hundredths of a second of a 3×3 count.
const CELLS_PER_THREAD: u64 = 1 << 28;
/// Limits cells × radius so that a band of discs takes under a second, and can be cancelled.
const OUTLINE_CELLS_PER_THREAD: u64 = 1 << 34;
/// Enough for a few tiles, so that a GPU's submissions overlap.
const GPU_BAND_BYTES: u64 = 96 << 20;
/// Limits a generated band of a filter, all of which is in GPU memory at once.
const GPU_FILTER_BYTES: u64 = 512 << 20;
/// Limits a band of components on a very wide board.
const MAX_LABELLED_CELLS: u64 = 1 << 28;
/// A filter's band is this many times as tall as its halo, so that the halo adds little work.
const ROWS_PER_HALO_ROW: u64 = 16;

/// Estimates the memory that one processor's bands need.
#[derive(Debug, Clone, Copy)]
pub struct BandMemory<'a> {
    pub plan: &'a Plan,
    pub area: Extent,
    pub processor: Processor,
    pub is_hardware_gpu: bool,
    /// Whether the cells are read into the band's own buffers.
    pub reads: bool,
    /// Whether the engine generates the cells.
    pub generates: bool,
    /// Whether the values go straight to the caller's buffer.
    pub has_target: bool,
    pub verifies: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct BandSize {
    pub rows: u64,
    /// The number of threads that read and compute bands.
    pub threads: usize,
    /// The number of bands in flight: one for each thread, and one that is being written.
    pub in_flight: usize,
}

impl BandSize {
    pub fn single(rows: u64) -> Self {
        Self { rows, threads: 1, in_flight: 1 }
    }
}

impl<'a> BandMemory<'a> {
    /// For bands that are read from a raster.
    pub fn new(plan: &'a Plan, area: Extent, processor: Processor, engines: &Engines) -> Self {
        let is_hardware = engines.adapter().is_some_and(|adapter| !adapter.software);
        Self {
            plan,
            area,
            processor,
            is_hardware_gpu: processor == Gpu && is_hardware,
            reads: true,
            generates: false,
            has_target: false,
            verifies: engines.options.verify,
        }
    }

    fn holds_values(&self) -> bool {
        self.plan.requested.values && !self.has_target
    }

    /// The total number of bins in those histograms that are large enough to matter.
    fn large_histogram_bins(&self) -> usize {
        let bins = self.plan.stages.iter().map(|stage| self.plan.bins(stage));
        bins.filter(|&bins| self.plan.stats && bins > 1 << 10).sum()
    }

    /// Whether a computed band holds more than a few sums.
    pub fn has_large_results(&self) -> bool {
        let Requested { cells, anchors, blocks, .. } = self.plan.requested;
        let small_blocks = blocks.is_some_and(|size| size.width < 64);
        let has_large_totals = self.large_histogram_bins() > 0 || self.plan.labelling().is_some();
        self.holds_values() || cells || anchors || small_blocks || has_large_totals
    }

    /// The total size of all working buffers.
    pub fn bytes(&self, BandSize { rows, threads, in_flight }: BandSize) -> u64 {
        let Self { plan, reads, generates, .. } = *self;
        let when = |is_needed: bool, bytes: u64| if is_needed { bytes } else { 0 };
        let width = self.area.width as usize;
        let plane = |rows: u64, halo: Halo| BitRows::bytes(width, rows as usize, halo);
        let halo = band_halo(plan);
        let is_filter = plan.steps.is_some();
        let planes = (plan.boards + plan.repeat_planes() + usize::from(reads_valid(plan))) as u64;
        let layer_rows = plan.layers() as u64 * rows;

        let cells = planes * plane(rows, halo);
        let values =
            when(plan.requested.values, layer_rows * (width * plan.value_type.size()) as u64);
        let blocks = plan.requested.blocks.map_or(0, |size| {
            let row_bytes = width.div_ceil(size.width) * size_of::<Block>();
            layer_rows * (row_bytes as u64).div_ceil(size.height)
        });
        let result_planes = u64::from(plan.requested.anchors)
            + u64::from(is_filter || generates && plan.requested.cells);
        let results = result_planes * plane(rows, 1.into()) + blocks;

        let band = when(reads, cells) + when(!self.has_target, values) + results;
        // If a GPU cannot run all of a band's steps at once, the host generates the band.
        let generates_on_host = generates && (self.processor == Cpu || is_filter);
        let engine = when(is_filter, 2 * plane(rows, halo)) + when(generates_on_host, cells);
        let staging = when(self.processor == Gpu, when(!generates, cells) + values + results);
        let verifier = when(self.verifies, values + results + engine + when(generates, cells));
        let carried_halo = when(reads, planes * plane(0, halo));
        in_flight as u64 * band + threads as u64 * (engine + staging + verifier) + carried_halo
    }

    /// How many rows fit in `budget`, up to `size.rows`. It may be 0.
    pub fn rows_within(&self, budget: u64, size: BandSize) -> u64 {
        let fixed = self.bytes(BandSize { rows: 0, ..size });
        let per_row = self.bytes(BandSize { rows: 1, ..size }) - fixed;
        let Some(spare) = budget.checked_sub(fixed) else { return 0 };
        spare.checked_div(per_row).unwrap_or(size.rows).min(size.rows)
    }

    fn preferred_rows(&self) -> u64 {
        let Self { plan, is_hardware_gpu, .. } = *self;
        let width = self.area.width as u64;
        let threads = workers::threads().max(2) as u64;
        let halo = band_halo(plan).rows as u64;
        let stores_no_cells = self.generates && !plan.requested.grids();
        if stores_no_cells && !self.verifies && is_hardware_gpu {
            let rows = GENERATED_BAND_ROWS.saturating_sub(2 * halo);
            return match plan.steps {
                Some(_) => rows.min(8 * GPU_FILTER_BYTES / width).max(ROWS_PER_HALO_ROW * halo),
                None => rows,
            };
        }
        let band_bytes = if is_hardware_gpu {
            2 * GPU_BAND_BYTES
        } else if stores_no_cells {
            // The CPU generates a tile at a time, so the band need not fit in the cache.
            threads * CELLS_PER_THREAD / 8
        } else if self.holds_values() || plan.requested.blocks.is_some() {
            // Blocks need tall bands too, since every band boundary splits a row of them.
            threads * VALUE_BYTES_PER_THREAD
        } else {
            threads * CELL_BYTES_PER_THREAD
        };
        let max_cells = threads.max(if is_hardware_gpu { 8 } else { 0 }) * CELLS_PER_THREAD;
        // Engines have an overhead for each row, which adds up on a very narrow board.
        let largest = BandSize::single((max_cells / width).clamp(1, 1 << 17));
        let rows = self.rows_within(self.bytes(BandSize::single(0)) + band_bytes, largest);
        // The halo is extra work for every band, so bands grow with it.
        let min_rows = match plan.labelling() {
            // Likewise for the seam that each band adds to the merge.
            Some(_) => (MAX_LABELLED_CELLS / width).clamp(1, components::TILE.rows as u64),
            None if plan.steps.is_some() => ROWS_PER_HALO_ROW * halo,
            None => halo.div_ceil(2),
        };
        if is_hardware_gpu || !plan.stages.iter().any(Stage::slides_outline) {
            return rows.max(min_rows);
        }
        rows.max(min_rows).min((threads * OUTLINE_CELLS_PER_THREAD / (width * halo)).max(16))
    }

    /// The fastest size when memory is unlimited.
    fn preferred_band_size(&self) -> BandSize {
        let rows = self.preferred_rows().clamp(1, self.area.height as u64);
        let threads = match self.processor {
            _ if rows == self.area.height as u64 => return BandSize::single(rows),
            // One thread's submissions fill the gaps between another's.
            Gpu => 2 + usize::from(self.is_hardware_gpu && !self.generates),
            Cpu if self.reads => 2,
            Cpu if self.has_large_results() => 1,
            Cpu => return BandSize::single(rows),
        };
        BandSize { rows, threads, in_flight: threads + 1 }
    }

    /// The fastest size within `budget`, or `None` if not even one row fits.
    pub fn size_within(&self, budget: Option<u64>) -> Option<BandSize> {
        let budget = budget.unwrap_or(u64::MAX);
        let preferred = self.preferred_band_size();
        let spare = budget.checked_sub(self.bytes(BandSize::single(1)))?;
        // Reserve memory for the histograms, but never so much that the run is refused.
        let histograms = 8 * (self.large_histogram_bins() * self.plan.boards) as u64;
        let budget = budget - histograms.min(spare / 2);
        let rows = self.rows_within(budget, preferred);
        let single = self.rows_within(budget, BandSize::single(preferred.rows));
        // One band in flight is better than several that are mostly halo.
        let min_rows = single.div_ceil(8).max(single.min(band_halo(self.plan).rows as u64 / 2));
        Some(if rows < min_rows {
            BandSize::single(single)
        } else {
            BandSize { rows, ..preferred }
        })
    }

    /// Like [`Self::size_within`], but too small a budget is an error, or a note for a 3×3 job.
    pub fn size(&self, budget: Option<u64>, notes: &Notes) -> Result<BandSize> {
        if let Some(size) = self.size_within(budget) {
            return Ok(size);
        }
        let halo = band_halo(self.plan).rows;
        let width = grouped(self.area.width);
        let height = self.area.height as u64;
        let bytes = |rows: u64| byte_size(self.bytes(BandSize::single(rows.min(height))));
        if halo > 1 {
            // With fewer rows than this, a band is nearly all halo.
            let enough = bytes(halo.div_ceil(2) as u64);
            let radius = halo.max(self.plan.halo().columns);
            let need =
                format!("a radius of {radius} on rows of {width} cells needs at least {enough}");
            return Err(Error::options(message![flag("memory"), " is too small: ", need]));
        }
        let need = format!("one row of {width} cells needs {}", bytes(1));
        notes.push(message![need, ", which is more than ", flag("memory")]);
        Ok(BandSize::single(1))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::grid::Window;
    use crate::job::RunOptions;

    /// Returns the band size for a verified count, and the bytes that it needs.
    fn size(radius: u32, height: u64, budget: Option<u64>) -> Result<(BandSize, u64)> {
        let mut plan = Plan::counting(Window::new(radius).unwrap());
        plan.requested.values = true;
        let plan = Plan { stats: true, has_nodata: true, ..plan };
        let notes = Notes::default();
        let engines = Engines::new(&RunOptions { verify: true, ..RunOptions::default() }, &notes);
        let memory = BandMemory::new(&plan, Extent::new(0, 0, 100_000, height), Cpu, &engines);
        memory.size(budget, &notes).map(|size| (size, memory.bytes(size)))
    }

    #[test]
    fn memory_does_not_grow_with_height() {
        assert_eq!(size(1, 1 << 20, None).unwrap(), size(1, 1 << 40, None).unwrap());
    }

    #[test]
    fn a_budget_is_met_or_the_error_suggests_a_good_one() {
        for (radius, budget) in
            [(1, 400 << 10), (1, 2 << 20), (50, 6 << 20), (50, 20 << 20), (1000, 200 << 20)]
        {
            assert!(size(radius, 1 << 20, Some(budget)).unwrap().1 <= budget);
        }
        let message = size(50, 1 << 20, Some(1 << 20)).unwrap_err().to_string();
        let needed: u64 =
            message.rsplit(' ').next().unwrap().strip_suffix("MiB").unwrap().parse().unwrap();
        let (suggested, _) = size(50, 1 << 20, Some(needed << 20)).unwrap();
        assert!(suggested.rows * suggested.in_flight as u64 >= 20, "{suggested:?}");
    }

    #[test]
    fn histograms_count_towards_the_budget() {
        let (_, bytes) = size(1000, 1 << 20, Some(300 << 20)).unwrap();
        assert!(bytes + 8 * 2001 * 2001 <= 300 << 20);
    }
}
