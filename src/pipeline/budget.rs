//! How many rows make a band, and how many bands are in flight.

use super::backend::Side;
use super::engines::Engines;
use super::feed::{self, Pass};
use crate::engine::gpu::GENERATED_ROWS;
use crate::engine::{Plan, Stage};
use crate::error::{Error, Result};
use crate::grid::{BitRows, Block, Halo};
use crate::message::{flag, message};
use crate::notes::Notes;
use crate::units::{byte_size, grouped};
use crate::workers;

/// Small enough to stay in the last-level cache from one stage to the next.
const VALUE_BYTES_PER_THREAD: u64 = 2 << 20;
/// A band of bits alone holds eight times the cells. With less, waking a thread for each one shows.
const CELL_BYTES_PER_THREAD: u64 = 1 << 20;
/// For a band that takes no memory of its own: some hundredths of a second of a 3×3 count.
const CELLS_PER_THREAD: u64 = 1 << 28;
/// Cells × radius that keep a band of discs under a second, so that a run can be stopped.
const OUTLINE_CELLS_PER_THREAD: u64 = 1 << 34;
/// A few tiles, so that a GPU's submissions overlap.
const GPU_BAND_BYTES: u64 = 96 << 20;
/// A generated band that takes steps is on the GPU whole.
const GPU_STEPPED_BYTES: u64 = 512 << 20;
/// A band of steps is this many times as tall as they reach, so little of its work is on its halo.
const ROWS_PER_REACH: u64 = 16;

/// What one side must hold for each band.
#[derive(Debug, Clone, Copy)]
pub struct Needs<'a> {
    pub plan: &'a Plan,
    pub width: usize,
    pub height: u64,
    pub side: Side,
    pub on_hardware: bool,
    /// Whether the cells are read into the band, and not used where they lie.
    pub reads: bool,
    /// Whether the engine draws them.
    pub draws: bool,
    /// Whether the values go straight to the caller's memory.
    pub has_target: bool,
    pub verifies: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct BandSize {
    pub rows: u64,
    /// The threads that read and compute bands.
    pub lanes: usize,
    /// The bands in flight: one for each lane, and one that is being written.
    pub slots: usize,
}

impl BandSize {
    pub fn single(rows: u64) -> Self {
        Self { rows, lanes: 1, slots: 1 }
    }
}

impl<'a> Needs<'a> {
    pub fn of(pass: &Pass<'a>, side: Side, engines: &Engines, has_target: bool) -> Self {
        Self {
            reads: pass.reads(side),
            draws: pass.draws(side),
            has_target,
            ..Self::reading(
                pass.plan,
                [pass.width() as u64, pass.area.height as u64],
                side,
                engines,
            )
        }
    }

    /// For bands that are read from a raster of this size.
    pub fn reading(
        plan: &'a Plan,
        [width, height]: [u64; 2],
        side: Side,
        engines: &Engines,
    ) -> Self {
        let on_hardware =
            side == Side::Gpu && engines.adapter().is_some_and(|adapter| !adapter.software);
        let (width, verifies) = (width as usize, engines.placement.verify);
        Self {
            plan,
            width,
            height,
            side,
            on_hardware,
            reads: true,
            draws: false,
            has_target: false,
            verifies,
        }
    }

    fn holds_values(&self) -> bool {
        self.plan.wants.values && !self.has_target
    }

    /// Whether a band that waits to be written holds more than a few sums.
    pub fn keeps_results(&self) -> bool {
        let has_small_blocks = self.plan.wants.blocks.is_some_and(|size| size.width < 64);
        let has_long_histogram =
            self.plan.stats && self.plan.stages.iter().any(|stage| stage.bins() > 1 << 10);
        self.holds_values()
            || self.plan.wants.cells
            || self.plan.wants.anchors
            || has_small_blocks
            || has_long_histogram
    }

    /// The bytes of all the working buffers.
    pub fn bytes(&self, BandSize { rows, lanes, slots }: BandSize) -> u64 {
        let Self { plan, width, .. } = *self;
        let part = |wanted: bool, bytes: u64| if wanted { bytes } else { 0 };
        let bits = |rows: u64, halo: Halo| BitRows::bytes(width, rows as usize, halo);
        let (planes, halo) =
            ((plan.boards + usize::from(feed::reads_valid(plan))) as u64, feed::halo(plan));
        let (layers, evolves) = (plan.layers() as u64, plan.steps.is_some());
        let cells = planes * bits(rows, halo);
        let values =
            part(plan.wants.values, layers * rows * (width * plan.value_type.size()) as u64);
        let blocks = plan.wants.blocks.map_or(0, |size| {
            layers
                * rows
                * ((width.div_ceil(size.width) * size_of::<Block>()) as u64).div_ceil(size.height)
        });
        let marks =
            u64::from(plan.wants.anchors) + u64::from(evolves || self.draws && plan.wants.cells);
        let results = marks * bits(rows, 1.into()) + blocks;

        let slot = part(self.reads, cells) + part(!self.has_target, values) + results;
        // A GPU that cannot take all of a band's steps in one visit has the host draw it.
        let draws_on_host = self.draws && (self.side == Side::Cpu || evolves);
        let engine = part(evolves, 2 * bits(rows, halo)) + part(draws_on_host, cells);
        let staging = part(self.side == Side::Gpu, part(!self.draws, cells) + values + results);
        let verifier = part(self.verifies, values + results + engine + part(self.draws, cells));
        let carried_halo = part(self.reads, planes * bits(0, halo));
        slots as u64 * slot + lanes as u64 * (engine + staging + verifier) + carried_halo
    }

    /// The most rows, up to `size`'s, that fit in `budget`; 0 if not even one does.
    pub fn rows_within(&self, budget: u64, size: BandSize) -> u64 {
        let [fixed, with_one] = [0, 1].map(|rows| self.bytes(BandSize { rows, ..size }));
        let rows =
            |room: u64| room.checked_div(with_one - fixed).unwrap_or(size.rows).min(size.rows);
        budget.checked_sub(fixed).map_or(0, rows)
    }

    /// The rows of a band when memory is no concern.
    fn comfortable_rows(&self) -> u64 {
        let (plan, width, threads) =
            (self.plan, self.width as u64, workers::threads().max(2) as u64);
        let halo = feed::halo(plan).rows as u64;
        if self.draws && !plan.wants.grids() && !self.verifies && self.on_hardware {
            let rows = GENERATED_ROWS.saturating_sub(2 * halo);
            return match plan.steps {
                Some(_) => rows.min(8 * GPU_STEPPED_BYTES / width).max(ROWS_PER_REACH * halo),
                None => rows,
            };
        }
        // Each band ends its rows of blocks early, so those want tall bands too.
        let is_large = self.holds_values() || plan.wants.blocks.is_some();
        let band_bytes = match (self.on_hardware, is_large) {
            (true, _) => 2 * GPU_BAND_BYTES,
            // The CPU draws a band in chunks, which are what its caches must hold.
            _ if self.draws && !plan.wants.grids() => threads * CELLS_PER_THREAD / 8,
            (false, true) => threads * VALUE_BYTES_PER_THREAD,
            (false, false) => threads * CELL_BYTES_PER_THREAD,
        };
        // Engines also spend a little on each row, which a very narrow board would multiply.
        let most = (threads.max(if self.on_hardware { 8 } else { 0 }) * CELLS_PER_THREAD / width)
            .clamp(1, 1 << 17);
        let rows =
            self.rows_within(self.bytes(BandSize::single(0)) + band_bytes, BandSize::single(most));
        // Every band pays for its halo, so it grows with the radius.
        let rows =
            rows.max(if plan.steps.is_some() { ROWS_PER_REACH * halo } else { halo.div_ceil(2) });
        let has_outline = |stage: &Stage| matches!(stage, Stage::Slide(slide) if slide.footprints().any(|footprint| !footprint.is_rectangle()));
        if self.on_hardware || !plan.stages.iter().any(has_outline) {
            return rows;
        }
        rows.min((threads * OUTLINE_CELLS_PER_THREAD / (width * halo)).max(16))
    }

    /// The bands that overlap best.
    pub fn comfortable(&self) -> BandSize {
        let rows = self.comfortable_rows().clamp(1, self.height);
        let lanes = match self.side {
            _ if rows == self.height => return BandSize::single(rows),
            // One lane's submissions fill the gaps between another's.
            Side::Gpu => 2 + usize::from(self.on_hardware && !self.draws),
            Side::Cpu if self.reads => 2,
            Side::Cpu if self.keeps_results() => 1,
            Side::Cpu => return BandSize::single(rows),
        };
        BandSize { rows, lanes, slots: lanes + 1 }
    }

    /// `None` if not even one row fits.
    pub fn size_within(&self, budget: Option<u64>) -> Option<BandSize> {
        // The histograms take their part first, but never so much that they refuse a run.
        let bins: usize = self
            .plan
            .stages
            .iter()
            .map(Stage::bins)
            .filter(|&bins| self.plan.stats && bins > 1 << 10)
            .sum();
        let histograms = 8 * (bins * self.plan.boards) as u64;
        let (budget, most) = (budget.unwrap_or(u64::MAX), self.comfortable());
        let spare = budget.checked_sub(self.bytes(BandSize::single(1)))?;
        let budget = budget - histograms.min(spare / 2);
        let [overlapped, alone] =
            [most, BandSize::single(most.rows)].map(|size| self.rows_within(budget, size));
        // Overlap is not worth bands that are mostly halo.
        let least = alone.div_ceil(8).max(alone.min(feed::halo(self.plan).rows as u64 / 2));
        Some(if overlapped >= least {
            BandSize { rows: overlapped, ..most }
        } else {
            BandSize::single(alone)
        })
    }

    pub fn size(&self, budget: Option<u64>, notes: &Notes) -> Result<BandSize> {
        if let Some(size) = self.size_within(budget) {
            return Ok(size);
        }
        let (halo, width) = (feed::halo(self.plan).rows, grouped(self.width));
        let bytes = |rows: u64| byte_size(self.bytes(BandSize::single(rows.min(self.height))));
        if halo > 1 {
            // With fewer rows than this, a band is nearly all halo.
            let enough = bytes(halo.div_ceil(2) as u64);
            let radius = halo.max(self.plan.halo().columns);
            return Err(Error::options(message![
                flag("memory"),
                format!(
                    " is too small: a radius of {radius} on rows of {width} cells needs at least {enough}"
                ),
            ]));
        }
        notes.push(message![
            format!("one row of {width} cells needs {}, which is more than ", bytes(1)),
            flag("memory")
        ]);
        Ok(BandSize::single(1))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::grid::{Wants, Window};

    fn size(radius: u32, height: u64, budget: Option<u64>) -> Result<(BandSize, u64)> {
        let wants = Wants { values: true, ..Wants::default() };
        let plan = &Plan {
            wants,
            stats: true,
            has_nodata: true,
            ..Plan::counting(Window::new(radius).unwrap())
        };
        let (side, width) = (Side::Cpu, 100_000);
        let needs = Needs {
            plan,
            width,
            height,
            side,
            on_hardware: false,
            reads: true,
            draws: false,
            has_target: false,
            verifies: true,
        };
        let size = needs.size(budget, &Notes::default())?;
        Ok((size, needs.bytes(size)))
    }

    #[test]
    fn memory_does_not_grow_with_height() {
        assert_eq!(size(1, 1 << 20, None).unwrap(), size(1, 1 << 40, None).unwrap());
    }

    #[test]
    fn a_budget_is_kept_or_refused_with_a_size_that_serves_well() {
        for (radius, budget) in
            [(1, 400 << 10), (1, 2 << 20), (50, 6 << 20), (50, 20 << 20), (1000, 200 << 20)]
        {
            assert!(size(radius, 1 << 20, Some(budget)).unwrap().1 <= budget);
        }
        let message = size(50, 1 << 20, Some(1 << 20)).unwrap_err().to_string();
        let needed: u64 =
            message.rsplit(' ').next().unwrap().strip_suffix("MiB").unwrap().parse().unwrap();
        let (suggested, _) = size(50, 1 << 20, Some(needed << 20)).unwrap();
        assert!(suggested.rows * suggested.slots as u64 >= 20, "{suggested:?}");
    }

    #[test]
    fn histograms_take_their_part_of_the_budget() {
        let (_, bytes) = size(1000, 1 << 20, Some(300 << 20)).unwrap();
        assert!(bytes + 8 * 2001 * 2001 <= 300 << 20);
    }
}
