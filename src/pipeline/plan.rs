//! How many rows make a band, and how many bands are in flight.

use crate::engine::Task;
use crate::engine::gpu::Adapter;
use crate::error::{Error, Result};
use crate::grid::{BitRows, Shape};
use crate::notes::Notes;
use crate::units::{byte_size, grouped};
use crate::workers;

/// One each for the reader, the engine and the writer.
const SLOTS: u64 = 3;
/// Small enough to stay in the last-level cache from one stage to the next.
const VALUE_BYTES_PER_THREAD: u64 = 2 << 20;
/// A band of bits alone holds eight times the cells, and can stay in a core's own cache.
const CELL_BYTES_PER_THREAD: u64 = 512 << 10;
/// Cells × radius that keep a band of discs under a second, so that a run can be stopped.
const OUTLINE_CELLS_PER_THREAD: u64 = 1 << 34;
/// Several tiles, so that the GPU's ring of slots fills.
const GPU_BAND_BYTES: u64 = 256 << 20;
/// Between two reports of progress, when a band takes no memory of its own.
const MOST_BAND_CELLS: u64 = 1 << 31;

/// What a run must hold for each band.
#[derive(Debug, Clone, Copy)]
pub struct Needs<'a> {
    pub task: &'a Task,
    pub width: usize,
    pub height: u64,
    /// Unless the cells are read where they lie.
    pub holds_cells: bool,
    /// Unless the values go straight to the caller's memory.
    pub holds_values: bool,
    pub verifies: bool,
    pub adapter: Option<&'a Adapter>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Plan {
    pub rows: usize,
    pub slots: usize,
}

impl Needs<'_> {
    /// The bytes of all the working buffers.
    fn bytes(&self, rows: u64, slots: u64) -> u64 {
        let Self { task, width, .. } = *self;
        let part = |wanted: bool, bytes: u64| if wanted { bytes } else { 0 };
        let planes = 1 + u64::from(task.needs_valid());
        let cells = |rows: u64| planes * BitRows::bytes(width, rows as usize, task.job.halo());
        let grid = rows * (width * task.job.value_type().size()) as u64;
        let values = part(task.wants.values, grid);
        let anchors = part(task.wants.anchors, BitRows::bytes(width, rows as usize, 0));

        let slot = part(self.holds_cells, cells(rows)) + part(self.holds_values, values) + anchors;
        let carried_halo = part(self.holds_cells, cells(0));
        let engine = part(task.job.is_fraction(), 2 * grid);
        let verifier = part(self.verifies, values + anchors + engine);
        let staging = part(self.adapter.is_some(), cells(rows) + values);
        slots * slot + carried_halo + engine + verifier + staging
    }

    /// The most rows, up to `most`, that fit in `budget`; 0 if not even one does.
    fn rows_within(&self, budget: u64, slots: u64, most: u64) -> u64 {
        let (fixed, per_row) = (self.bytes(0, slots), self.bytes(1, slots) - self.bytes(0, slots));
        budget
            .checked_sub(fixed)
            .map_or(0, |room| room.checked_div(per_row).unwrap_or(most).min(most))
    }

    /// The rows of a band when memory is no concern.
    fn comfortable_rows(&self) -> u64 {
        let (width, halo, threads) =
            (self.width as u64, self.task.job.halo() as u64, workers::threads().max(2) as u64);
        let on_hardware = self.adapter.is_some_and(|adapter| !adapter.software);
        // Each band ends its rows of blocks early, so those want tall bands too.
        let is_large = self.holds_values || self.task.wants.blocks.is_some();
        let band_bytes = match (on_hardware, is_large) {
            (true, _) => GPU_BAND_BYTES,
            (false, true) => threads * VALUE_BYTES_PER_THREAD,
            (false, false) => threads * CELL_BYTES_PER_THREAD,
        };
        // Engines also spend a little on each row, which a very narrow board would multiply.
        let most = (MOST_BAND_CELLS / width).min(1 << 17);
        // Every band pays for its halo, so it grows with the radius.
        let rows = self.rows_within(self.bytes(0, 1) + band_bytes, 1, most).max(halo.div_ceil(2));
        let is_slow = !on_hardware
            && self.task.wide_window().is_some_and(|window| window.shape != Shape::Box);
        let prompt = if is_slow {
            (threads * OUTLINE_CELLS_PER_THREAD / (width * halo)).max(16)
        } else {
            rows
        };
        rows.min(prompt).min(self.height)
    }

    pub fn plan(&self, budget: Option<u64>, notes: &Notes) -> Result<Plan> {
        let (comfortable, halo) = (self.comfortable_rows(), self.task.job.halo());
        let budget = budget.unwrap_or(u64::MAX);
        let (overlapped, alone) = (
            self.rows_within(budget, SLOTS, comfortable),
            self.rows_within(budget, 1, comfortable),
        );
        let has_stages = self.holds_cells || self.holds_values;
        let (rows, slots) = if alone < self.height && has_stages && 8 * overlapped >= alone.max(1) {
            (overlapped, SLOTS)
        } else {
            (alone, 1)
        };
        if rows == 0 {
            let (needed, width) = (byte_size(self.bytes(1, 1)), grouped(self.width));
            if halo > 1 {
                return Err(Error::options(format_args!(
                    "--memory is too small: a radius of {halo} on rows of {width} cells needs at least {needed}"
                )));
            }
            notes.push(format!(
                "one row of {width} cells needs {needed}, which is more than --memory"
            ));
        }
        Ok(Plan { rows: rows.max(1) as usize, slots: slots as usize })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::Job;
    use crate::grid::{Wants, Window};

    fn plan(radius: u32, height: u64, budget: Option<u64>) -> Result<(Plan, u64)> {
        let job = Job::Count(Window::new(radius).unwrap());
        let task = &Task {
            job,
            wants: Wants { values: true, ..Wants::default() },
            stats: true,
            has_nodata: true,
        };
        let needs = Needs {
            task,
            width: 100_000,
            height,
            holds_cells: true,
            holds_values: true,
            verifies: true,
            adapter: None,
        };
        let plan = needs.plan(budget, &Notes::default())?;
        Ok((plan, needs.bytes(plan.rows as u64, plan.slots as u64)))
    }

    #[test]
    fn memory_does_not_grow_with_height() {
        assert_eq!(plan(1, 1 << 20, None).unwrap(), plan(1, 1 << 40, None).unwrap());
    }

    #[test]
    fn a_budget_is_kept_or_refused_with_the_size_that_serves() {
        for (radius, budget) in
            [(1, 400 << 10), (1, 2 << 20), (50, 6 << 20), (50, 20 << 20), (1000, 200 << 20)]
        {
            assert!(plan(radius, 1 << 20, Some(budget)).unwrap().1 <= budget);
        }
        let message = plan(50, 1 << 20, Some(1 << 20)).unwrap_err().to_string();
        let needed: u64 =
            message.rsplit(' ').next().unwrap().strip_suffix("KiB").unwrap().parse().unwrap();
        assert_eq!(plan(50, 1 << 20, Some(needed << 10)).unwrap().0, Plan { rows: 1, slots: 1 });
        assert!(plan(50, 1 << 20, Some((needed - 1) << 10)).is_err());
    }
}
