//! The GPU engine, and the only code that names wgpu.
//!
//! A band is cut into tiles that fit the device's limits. A few threads each take one tile
//! at a time through a slot of their own, so that filling, device work and unpacking all overlap.

mod adapters;
mod buffers;
mod ceilings;
mod commands;
mod device;
mod readback;
mod shaders;
mod tile;
mod upload;

use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Instant;

pub use adapters::{Adapter, adapters};
pub(crate) use ceilings::{Ceilings, wake};
pub(crate) use device::Device;
pub(crate) use tile::step_bytes;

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

const SLOTS: usize = 4;

/// The engine. It keeps its buffers from one band to the next.
pub(crate) struct Gpu {
    device: Arc<Device>,
    kernel: Kernel,
    workspace: Workspace,
    slots: Vec<Slot>,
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
        Self { device, kernel, workspace: Workspace::default(), slots: Vec::new(), log: None }
    }

    /// Makes it wait after each phase of each tile, and add the times to `log`.
    pub fn in_phases(self, log: Arc<Mutex<Phases>>) -> Self {
        Self { log: Some(log), ..self }
    }

    /// Makes room for the tiles, on the device and in enough slots.
    fn fit(&mut self, tiles: &[Tile]) -> Result<()> {
        self.workspace.fit(&self.device, tiles);
        let mut idle = std::mem::take(&mut self.slots).into_iter();
        let slots = if self.log.is_some() { 1 } else { SLOTS.min(tiles.len()) };
        self.slots.extend((0..slots).map(|_| Slot::fitting(&self.device, tiles, idle.next())));
        self.device.check()
    }

    fn run_overlapped<'a>(
        &self,
        band: &Band<'_>,
        work: impl Iterator<Item = (Tile, Piece<'a>)> + Send,
        reductions: &Mutex<Reductions>,
    ) -> Result<()> {
        let work = Mutex::new(work);
        let take_tiles = &|slot: &Slot| loop {
            // Uploads take turns on the bus, so that the first is soon on its way.
            let mut turn = lock(&work);
            let Some((tile, piece)) = turn.next() else { return Ok(()) };
            upload::fill(&slot.upload, &tile, band, &piece)?;
            drop(turn);
            let submission = self.device.submit(|encoder| {
                commands::upload(encoder, &tile, slot, &self.workspace);
                commands::compute(encoder, &self.device, &tile, &self.workspace, None);
                commands::read_back(encoder, &tile, slot, &self.workspace);
            });
            slot.map_after(&self.device, submission)?;
            readback::unpack(&slot.readback, &tile, band, piece, reductions)?;
        };
        thread::scope(|scope| {
            let spawn = |slot| thread::Builder::new().spawn_scoped(scope, move || take_tiles(slot));
            // Where the system gives no more threads, this one takes all the tiles.
            let others: Vec<_> = self.slots[1..].iter().flat_map(spawn).collect();
            let own = take_tiles(&self.slots[0]);
            let join = |other: thread::ScopedJoinHandle<'_, Result<()>>| {
                other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            };
            others.into_iter().map(join).fold(own, Result::and)
        })
    }

    fn run_timed(
        &self,
        band: &Band<'_>,
        (tile, piece): (Tile, Piece<'_>),
        reductions: &Mutex<Reductions>,
        phases: &mut Phases,
    ) -> Result<()> {
        let (device, workspace, slot) = (&self.device, &self.workspace, &self.slots[0]);
        let stopwatch = device.stopwatch();
        let start = Instant::now();
        upload::fill(&slot.upload, &tile, band, &piece)?;
        device.wait(device.submit(|encoder| commands::upload(encoder, &tile, slot, workspace)))?;
        phases.upload += start.elapsed().as_secs_f64();

        let start = Instant::now();
        device.wait(device.submit(|encoder| {
            commands::compute(encoder, device, &tile, workspace, stopwatch.as_ref())
        }))?;
        let waited = start.elapsed().as_secs_f64();
        let stamped = stopwatch.map(|watch| watch.seconds(device)).transpose()?.flatten();
        phases.kernel += stamped.unwrap_or(waited);
        phases.wall_clock |= stamped.is_none();

        let start = Instant::now();
        let submission =
            device.submit(|encoder| commands::read_back(encoder, &tile, slot, workspace));
        slot.map_after(device, submission)?;
        readback::unpack(&slot.readback, &tile, band, piece, reductions)?;
        phases.readback += start.elapsed().as_secs_f64();

        phases.upload_bytes += tile.upload_bytes();
        phases.kernel_bytes += tile.kernel_bytes();
        phases.readback_bytes += tile.readback_bytes();
        Ok(())
    }
}

impl Engine for Gpu {
    fn run(&mut self, task: &Task, band: &Band<'_>, grids: Grids<'_>) -> Result<Reductions> {
        let size = tile::largest_size(task, self.kernel, band, &self.device)?;
        let pieces = pieces::cut(task, band, grids, size);
        let tile = |piece| {
            let points = band.points.map(|points| upload::points_of(points, piece).count());
            Tile::new(task, self.kernel, band.top, piece, points)
        };
        let tiles: Vec<Tile> = pieces.iter().map(tile).collect();
        let reductions = Mutex::new(pieces::no_reductions(task, band, 0..band.cells.height()));
        Arc::clone(&self.device).guarded(|| {
            self.fit(&tiles)?;
            let mut work = tiles.into_iter().zip(pieces);
            match &self.log {
                None => self.run_overlapped(band, work, &reductions),
                Some(log) => work
                    .try_for_each(|next| self.run_timed(band, next, &reductions, &mut lock(log))),
            }
        })?;
        Ok(std::mem::take(&mut lock(&reductions)))
    }
}
