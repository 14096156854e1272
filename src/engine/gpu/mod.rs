//! The GPU engine, and the only code that names wgpu.
//!
//! A band is cut into tiles that fit the device's limits. They go round a ring of slots, so the
//! host fills one upload and empties one read-back while the device works on a third.

mod adapters;
mod buffers;
mod ceilings;
mod commands;
mod device;
mod readback;
mod shaders;
mod tile;
mod upload;

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Instant;

pub use adapters::{Adapter, adapters};
pub(crate) use ceilings::Ceilings;
pub(crate) use device::Device;

use self::buffers::{Slot, Workspace};
use self::tile::Tile;
use super::pieces::{self, Piece};
use super::{Band, Engine, Grids, Reductions, Task};
use crate::error::Result;
use crate::keyword::keyword_enum;
use crate::workers::lock;

keyword_enum! {
    /// How the GPU's threads share the cells. Both give the same bytes.
    #[derive(Default)]
    Kernel, "kernel" {
        /// One thread a cell.
        Cell = "cell",
        /// One thread for many bit-packed cells.
        #[default]
        Packed = "packed",
    }
}

const SLOTS: usize = 3;

/// The engine. It keeps its buffers from one band to the next.
pub(crate) struct Gpu {
    device: Arc<Device>,
    kernel: Kernel,
    workspace: Workspace,
    idle_slots: Vec<Slot>,
    log: Option<Arc<Mutex<Phases>>>,
}

/// The seconds that each phase of a run takes when none overlaps another.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Phases {
    /// Filling the upload buffer, and copying it to the device.
    pub upload: f64,
    pub kernel: f64,
    /// Copying the results to the host, and unpacking them.
    pub readback: f64,
    /// Whether `kernel` comes from the wall clock, for want of timestamps.
    pub wall_clock: bool,
    pub upload_bytes: u64,
    /// What the kernels must read and write.
    pub kernel_bytes: u64,
    pub readback_bytes: u64,
}

impl Gpu {
    pub fn new(device: Arc<Device>, kernel: Kernel) -> Self {
        Self { device, kernel, workspace: Workspace::default(), idle_slots: Vec::new(), log: None }
    }

    /// Makes it wait after each phase of each tile, and add the times to `log`.
    pub fn in_phases(self, log: Arc<Mutex<Phases>>) -> Self {
        Self { log: Some(log), ..self }
    }

    fn run_overlapped(
        &mut self,
        task: &Task,
        band: &Band<'_>,
        tiles: Vec<Piece<'_>>,
        reductions: &mut Reductions,
    ) -> Result<()> {
        let mut in_flight = VecDeque::new();
        for piece in tiles {
            let (tile, mut slot) = self.stage(task, band, &piece)?;
            slot.map_after(self.device.submit(|encoder| {
                commands::upload(encoder, &tile, &slot, &self.workspace);
                commands::compute(encoder, &self.device, &tile, &self.workspace, None);
                commands::read_back(encoder, &tile, &slot, &self.workspace);
            }));
            in_flight.push_back((tile, slot, piece));
            if in_flight.len() == SLOTS
                && let Some(oldest) = in_flight.pop_front()
            {
                self.finish(oldest, reductions)?;
            }
        }
        in_flight.into_iter().try_for_each(|oldest| self.finish(oldest, reductions))
    }

    fn run_timed(
        &mut self,
        task: &Task,
        band: &Band<'_>,
        piece: Piece<'_>,
        reductions: &mut Reductions,
        phases: &mut Phases,
    ) -> Result<()> {
        let device = Arc::clone(&self.device);
        let stopwatch = device.stopwatch();
        let start = Instant::now();
        let (tile, mut slot) = self.stage(task, band, &piece)?;
        device.wait(
            device.submit(|encoder| commands::upload(encoder, &tile, &slot, &self.workspace)),
        )?;
        phases.upload += start.elapsed().as_secs_f64();

        let start = Instant::now();
        device.wait(device.submit(|encoder| {
            commands::compute(encoder, &device, &tile, &self.workspace, stopwatch.as_ref())
        }))?;
        let waited = start.elapsed().as_secs_f64();
        let stamped = stopwatch.map(|watch| watch.seconds(&device)).transpose()?.flatten();
        phases.kernel += stamped.unwrap_or(waited);
        phases.wall_clock |= stamped.is_none();

        let start = Instant::now();
        slot.map_after(
            device.submit(|encoder| commands::read_back(encoder, &tile, &slot, &self.workspace)),
        );
        self.finish((tile, slot, piece), reductions)?;
        phases.readback += start.elapsed().as_secs_f64();

        phases.upload_bytes += tile.upload_bytes();
        phases.kernel_bytes += tile.kernel_bytes();
        phases.readback_bytes += tile.readback_bytes();
        Ok(())
    }

    /// Makes room for a piece, and fills a slot's upload buffer with it.
    fn stage(&mut self, task: &Task, band: &Band<'_>, piece: &Piece<'_>) -> Result<(Tile, Slot)> {
        let points = band.points.map(|points| upload::points_of(points, piece).count());
        let tile = Tile::new(task, self.kernel, band.top, piece, points);
        self.workspace.fit(&self.device, &tile);
        let slot = Slot::fitting(&self.device, &tile, self.idle_slots.pop());
        self.device.check()?;
        upload::fill(&slot.upload, &tile, band, piece)?;
        Ok((tile, slot))
    }

    fn finish(
        &mut self,
        (tile, mut slot, piece): (Tile, Slot, Piece<'_>),
        reductions: &mut Reductions,
    ) -> Result<()> {
        slot.wait_until_mapped(&self.device)?;
        readback::unpack(&slot.readback, &tile, piece, reductions)?;
        self.idle_slots.push(slot);
        Ok(())
    }
}

impl Engine for Gpu {
    fn run(&mut self, task: &Task, band: &Band<'_>, grids: Grids<'_>) -> Result<Reductions> {
        let size = tile::largest_size(task, self.kernel, band, &self.device.limits)?;
        let tiles = pieces::cut(task, band, grids, size);
        let mut reductions = pieces::no_reductions(task, band, 0..band.cells.height());
        Arc::clone(&self.device).guarded(|| match self.log.clone() {
            None => self.run_overlapped(task, band, tiles, &mut reductions),
            Some(log) => tiles.into_iter().try_for_each(|piece| {
                self.run_timed(task, band, piece, &mut reductions, &mut lock(&log))
            }),
        })?;
        Ok(reductions)
    }
}
