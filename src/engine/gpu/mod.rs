//! The GPU engine, and the only code that names wgpu.
//!
//! A band is cut into tiles that fit the device's limits. Each stage lists its commands for a tile
//! in a `Recording`, and a `Ring` submits the recordings in order.
//!
//! A *quad* is 128 consecutive cells of a row: four 32-bit words, which a shader loads at once.

mod adapters;
mod ceilings;
mod compute;
mod device;
#[cfg(test)]
mod portability;
mod recording;
mod resident;
mod ring;
mod shaders;
mod shared;
mod stages;
mod staging;
mod step_tiles;
mod submission;
mod tile;
mod tiling;
mod workspace;

use std::sync::{Arc, Mutex};

pub use adapters::{Adapter, adapters, wrap_adapter_search};
pub(crate) use ceilings::{Ceilings, wake};
pub(crate) use device::Device;
pub use resident::{GpuBoard, GpuRecorder, GpuTarget};
pub(crate) use resident::{ResidentJob, ResidentTimer};
pub(crate) use ring::PhaseTimes;
#[cfg(test)]
pub(crate) use shaders::Shader;
pub(crate) use stages::generate::GENERATED_BAND_ROWS;

use self::ring::{Resources, Ring};
use self::stages::BandWork;
use self::stages::valid::Validity;
use self::step_tiles::DeviceStepTile;
use super::components::{LabelledTile, Labelling};
use super::steps::StepTile;
use super::tiles::split_range;
use super::{
    Band, BandBits, BusBytes, CellSource, Engine, FilterTask, GridBuffers, InitialBoard, Plan,
    Reductions, StepTask, generate, steps,
};
use crate::error::{Error, Result};
use crate::grid::{BitRows, RowsMut};
use crate::keyword::keyword_enum;
use crate::workers::{self, lock};

keyword_enum! {
    /// How the GPU divides the cells among its threads. The results are identical.
    ///
    /// ```no_run
    /// use bitsweep::{Backend, Generator, Kernel, Sweep, Window};
    ///
    /// // Check the fast kernel against the simple one.
    /// let board = Generator::new(1000, 1000)?.board()?;
    /// let sweep = |kernel| Sweep::count(Window::default()).backend(Backend::Gpu).kernel(kernel);
    /// assert_eq!(sweep(Kernel::Packed).grid::<u8>(&board)?, sweep(Kernel::Cell).grid(&board)?);
    /// # Ok::<(), bitsweep::Error>(())
    /// ```
    #[derive(Default)]
    Kernel, "kernel" {
        /// One thread a cell.
        Cell = "cell",
        /// One thread for many bit-packed cells.
        #[default]
        Packed = "packed",
    }
}

/// The number of cells that the host generates at a time, when the device cannot generate a board.
const HOST_GENERATED_CELLS: usize = 1 << 28;

/// The GPU engine. It keeps its buffers from one band to the next.
pub(crate) struct Gpu {
    device: Arc<Device>,
    kernel: Kernel,
    resources: Resources,
    /// Holds the board between rounds of steps, if it is too large for the device.
    boards: [BitRows; 2],
}

impl Gpu {
    pub fn new(device: Arc<Device>, kernel: Kernel) -> Self {
        Self { device, kernel, resources: Resources::default(), boards: Default::default() }
    }

    /// Makes the engine wait after each phase of each tile, and add the times to `log`.
    pub fn with_phase_timing(mut self, log: Arc<Mutex<PhaseTimes>>) -> Self {
        self.resources.log = Some(log);
        self
    }
}

fn too_small() -> Error {
    Error::gpu("the adapter's buffers are too small for this window")
}

impl Engine for Gpu {
    fn run(
        &mut self,
        plan: &Plan,
        band: &Band<'_>,
        grids: GridBuffers<'_>,
    ) -> Result<Vec<Reductions>> {
        let validity = &Validity::of(plan, band);
        let task = BandWork { plan, band, kernel: self.kernel, validity };
        let size = match (tiling::tile_size(&task, &self.device.compute), band.source) {
            (Some(size), _) => size,
            (None, CellSource::BandBits(_)) => return Err(too_small()),
            (None, CellSource::Generator(recipe)) => {
                let rows = HOST_GENERATED_CELLS.div_ceil(band.width).max(plan.halo().rows);
                let threads = workers::threads();
                return generate::draw(
                    plan,
                    band,
                    recipe,
                    grids,
                    rows,
                    threads,
                    |band, _, grids| self.run(plan, band, grids),
                );
            }
        };
        let sums: Vec<_> =
            Reductions::empty_layers(plan, band).into_iter().map(Mutex::new).collect();
        self.device.guarded(|| {
            let mut ring = Ring::new(&self.device, &mut self.resources);
            tiling::run(&mut ring, task, size, grids, &sums)?;
            ring.finish()
        })?;
        Ok(sums.iter().map(|sum| std::mem::take(&mut *lock(sum))).collect())
    }

    fn evolve(&mut self, evolution: &StepTask<'_>, result: RowsMut<'_>) -> Result<()> {
        let Self { device, kernel, resources, boards } = self;
        let tiling =
            step_tiles::tiling(evolution, *kernel, &device.compute).ok_or_else(too_small)?;
        steps::evolve(evolution, result, tiling, boards, |mut tiles| {
            let results: Vec<_> =
                tiles.iter_mut().map(|tile| std::mem::take(&mut tile.result)).collect();
            device.guarded(|| {
                let mut ring = Ring::new(device, resources);
                for (index, (tile, result)) in tiles.iter().zip(results).enumerate() {
                    // Each tile reports an equal share of the progress.
                    let [before, after] =
                        [index, index + 1].map(|done| evolution.kept.len() * done / tiles.len());
                    let device_tile = DeviceStepTile::new(tile, *kernel, &device.compute);
                    device_tile.upload(&mut ring)?;
                    device_tile.step(&mut ring, evolution.progress, after - before)?;
                    device_tile.download(&mut ring, result)?;
                }
                ring.finish()
            })
        })
    }

    /// If each tile spans whole rows and takes all the steps at once, the device also generates the
    /// board and reduces the result. Otherwise the host does both.
    fn filter(
        &mut self,
        filtering: &FilterTask<'_>,
        result: &mut BitRows,
    ) -> Result<Option<Vec<Reductions>>> {
        let device = Arc::clone(&self.device);
        let kernel = self.kernel;
        let evolution = filtering.evolution();
        let width = filtering.width();
        let StepTask { steps, cells, valid, ref kept, progress } = evolution;
        let tiling =
            step_tiles::tiling(&evolution, kernel, &device.compute).ok_or_else(too_small)?;
        let tile_rows = split_range(kept.clone(), tiling.rows);
        let tiles: Vec<_> = tile_rows
            .clone()
            .map(|rows| StepTile::new(steps, cells, valid, &(0..width), &rows))
            .collect();
        let device_tiles: Vec<_> =
            tiles.iter().map(|tile| DeviceStepTile::new(tile, kernel, &device.compute)).collect();
        let can_start = |device_tile: &DeviceStepTile<'_>| match filtering.start {
            InitialBoard::BandBits { .. } => true,
            InitialBoard::Generator(recipe, _) => device_tile.can_generate(recipe, &device.compute),
        };
        if tiling.columns < width
            || tiling.steps < steps.len()
            || !device_tiles.iter().all(can_start)
        {
            return filtering.on_host(self, result).map(|()| None);
        }

        // The band needs no cells, since they are already on the device.
        let source = CellSource::BandBits(BandBits { boards: &[], valid, points: None });
        let top = filtering.sums.map_or(0, |sums| sums.top);
        let band = &Band { top, width, height: kept.len(), source };
        let validity = &Validity { bits: valid, ..Validity::default() };
        let task = filtering.sums.map(|sums| BandWork { plan: sums.plan, band, kernel, validity });
        let task = task
            .filter(|task| device_tiles.iter().all(|tile| tile.can_reduce(task, &device.compute)));
        let sum = task.map(|task| Mutex::new(Reductions::empty_layers(task.plan, band).remove(0)));
        let needs_board = filtering.needs_board || task.is_none();
        let mut rows = needs_board.then(|| filtering.rows_of(result)).transpose()?;
        device.guarded(|| {
            let mut ring = Ring::new(&device, &mut self.resources);
            for (device_tile, kept_rows) in device_tiles.iter().zip(tile_rows) {
                match &filtering.start {
                    InitialBoard::BandBits { .. } => device_tile.upload(&mut ring)?,
                    InitialBoard::Generator(recipe, rows) => {
                        device_tile.generate(&mut ring, recipe, rows.start)?
                    }
                }
                device_tile.step(&mut ring, progress, kept_rows.len())?;
                if let Some(rows) = &mut rows {
                    device_tile.download(&mut ring, rows.split_off(kept_rows.len()).into_rows())?;
                }
                if let Some((task, sum)) = task.zip(sum.as_ref()) {
                    let tile_top = top + (kept_rows.start - kept.start) as u64;
                    device_tile.reduce(&mut ring, task, tile_top, sum)?;
                }
            }
            ring.finish()
        })?;
        Ok(sum.map(|sum| vec![std::mem::take(&mut *lock(&sum))]))
    }

    fn label(
        &mut self,
        labelling: Labelling,
        band: BandBits<'_>,
        tiles: &mut [LabelledTile],
    ) -> Result<()> {
        self.device.guarded(|| {
            let mut ring = Ring::new(&self.device, &mut self.resources);
            for tile in tiles {
                stages::components::push_labels(&mut ring, labelling, band, tile)?;
            }
            ring.finish()
        })
    }

    fn take_bus_bytes(&mut self) -> BusBytes {
        std::mem::take(&mut self.resources.bus_bytes)
    }
}
