//! The GPU engine, and the only code that names wgpu.
//!
//! A band is cut into tiles that fit the device's limits. Each stage writes its work on a tile
//! into a recording, and a ring of submissions runs those in order.

mod adapters;
mod ceilings;
mod compute;
mod device;
mod patches;
#[cfg(test)]
mod portability;
mod recording;
mod resident;
mod ring;
mod shaders;
mod shared;
mod stages;
mod staging;
mod submission;
mod tile;
mod tiling;
mod workspace;

use std::sync::{Arc, Mutex};

pub use adapters::{Adapter, adapters, wrap_adapter_search};
pub(crate) use ceilings::{Ceilings, wake};
pub(crate) use device::Device;
pub use resident::{GpuBoard, GpuRecorder, GpuTarget};
pub(crate) use resident::{ResidentJob, ResidentRun};
pub(crate) use ring::Phases;
#[cfg(test)]
pub(crate) use shaders::Shader;
pub(crate) use stages::generate::GENERATED_ROWS;

use self::patches::Visit;
use self::ring::{Resources, Ring};
use self::stages::BandWork;
use self::stages::valid::Validity;
use self::tile::Rectangle;
use super::pieces::spans;
use super::steps::Patch;
use super::{
    Band, Bits, BusBytes, Engine, Evolution, Filtering, Grids, Plan, Reductions, Source, Start,
    generated, steps,
};
use crate::error::{Error, Result};
use crate::grid::{BitRows, RowsMut};
use crate::keyword::keyword_enum;
use crate::workers::{self, lock};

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

/// The cells that the host draws at a time, for a board that the device cannot.
const HOST_DRAWN_CELLS: usize = 1 << 28;

/// The engine. It keeps its buffers from one band to the next.
pub(crate) struct Gpu {
    device: Arc<Device>,
    kernel: Kernel,
    resources: Resources,
    /// A board between two rounds of steps, if it is too large for the device.
    boards: [BitRows; 2],
}

impl Gpu {
    pub fn new(device: Arc<Device>, kernel: Kernel) -> Self {
        Self { device, kernel, resources: Resources::default(), boards: Default::default() }
    }

    /// Makes it wait after each phase of each tile, and add the times to `log`.
    pub fn in_phases(mut self, log: Arc<Mutex<Phases>>) -> Self {
        self.resources.log = Some(log);
        self
    }
}

fn too_small() -> Error {
    Error::gpu("the adapter's buffers are too small for this window")
}

impl Engine for Gpu {
    fn run(&mut self, plan: &Plan, band: &Band<'_>, grids: Grids<'_>) -> Result<Vec<Reductions>> {
        let validity = &Validity::of(plan, band);
        let task = BandWork { plan, band, kernel: self.kernel, validity };
        let size = match (tiling::tile_size(&task, &self.device.compute), band.source) {
            (Some(size), _) => size,
            (None, Source::Bits(_)) => return Err(too_small()),
            (None, Source::Generator(recipe)) => {
                let chunks = (
                    HOST_DRAWN_CELLS.div_ceil(band.width).max(plan.halo().rows),
                    workers::threads(),
                );
                return generated::draw(plan, band, recipe, grids, chunks, |chunk, _, grids| {
                    self.run(plan, chunk, grids)
                });
            }
        };
        let sums: Vec<_> = Reductions::of_nothing(plan, band).into_iter().map(Mutex::new).collect();
        self.device.guarded(|| {
            let mut ring = Ring::new(&self.device, &mut self.resources);
            tiling::run(&mut ring, task, size, grids, &sums)?;
            ring.finish()
        })?;
        Ok(sums.iter().map(|sum| std::mem::take(&mut *lock(sum))).collect())
    }

    fn evolve(&mut self, evolution: &Evolution<'_>, result: RowsMut<'_>) -> Result<()> {
        let Self { device, kernel, resources, boards } = self;
        let tiling = patches::tiling(evolution, *kernel, &device.compute).ok_or_else(too_small)?;
        steps::evolve(evolution, result, tiling, boards, |mut patches| {
            let results: Vec<_> =
                patches.iter_mut().map(|patch| std::mem::take(&mut patch.result)).collect();
            device.guarded(|| {
                let mut ring = Ring::new(device, resources);
                for (index, (patch, result)) in patches.iter().zip(results).enumerate() {
                    // Each patch reports its share of the rows.
                    let [before, after] =
                        [index, index + 1].map(|done| evolution.kept.len() * done / patches.len());
                    let visit = Visit::new(patch, *kernel, &device.compute);
                    visit.upload(&mut ring)?;
                    visit.step(&mut ring, evolution.progress, after - before)?;
                    visit.download(&mut ring, result)?;
                }
                ring.finish()
            })
        })
    }

    /// Patches of whole rows that take all the steps in one visit are drawn and reduced there too.
    fn filter(
        &mut self,
        filtering: &Filtering<'_>,
        result: &mut BitRows,
    ) -> Result<Option<Vec<Reductions>>> {
        let (device, kernel) = (Arc::clone(&self.device), self.kernel);
        let (evolution, width) = (filtering.evolution(), filtering.width());
        let Evolution { steps, cells, valid, ref kept, progress } = evolution;
        let tiling = patches::tiling(&evolution, kernel, &device.compute).ok_or_else(too_small)?;
        let strips = spans(kept.clone(), tiling.rows);
        let patches: Vec<_> = strips
            .clone()
            .map(|rows| Patch::new(steps, (cells, valid), [&(0..width), &rows]))
            .collect();
        let visits: Vec<_> =
            patches.iter().map(|patch| Visit::new(patch, kernel, &device.compute)).collect();
        let can_start = |visit: &Visit<'_>| match filtering.start {
            Start::Bits { .. } => true,
            Start::Generator(recipe, _) => visit.can_draw(recipe, &device.compute),
        };
        if tiling.columns < width || tiling.steps < steps.len() || !visits.iter().all(can_start) {
            let evolve =
                |evolution: &Evolution<'_>, rows: RowsMut<'_>| self.evolve(evolution, rows);
            return filtering.on_host(result, evolve).map(|()| None);
        }

        // The stages find this band's cells on the device.
        let source = Source::Bits(Bits { boards: &[], valid, points: None });
        let top = filtering.sums.map_or(0, |sums| sums.top);
        let band = &Band { top, width, height: kept.len(), source };
        let validity = &valid.map_or(Validity::Rectangle(Rectangle::of_size(0, 0)), Validity::Bits);
        let task = filtering.sums.map(|sums| BandWork { plan: sums.plan, band, kernel, validity });
        let sum = task.map(|task| Mutex::new(Reductions::of_nothing(task.plan, band).remove(0)));
        let mut rows = match filtering.wants_board || task.is_none() {
            true => Some(filtering.rows_of(result)?),
            false => None,
        };
        device.guarded(|| {
            let mut ring = Ring::new(&device, &mut self.resources);
            for (visit, strip) in visits.iter().zip(strips) {
                match &filtering.start {
                    Start::Bits { .. } => visit.upload(&mut ring)?,
                    Start::Generator(recipe, rows) => visit.draw(&mut ring, recipe, rows.start)?,
                }
                visit.step(&mut ring, progress, strip.len())?;
                if let Some(rows) = &mut rows {
                    visit.download(&mut ring, rows.split_off(strip.len()).into_rows())?;
                }
                if let Some((task, sum)) = task.zip(sum.as_ref()) {
                    visit.reduce(&mut ring, task, top + (strip.start - kept.start) as u64, sum)?;
                }
            }
            ring.finish()
        })?;
        Ok(sum.map(|sum| vec![std::mem::take(&mut *lock(&sum))]))
    }

    fn take_bus_bytes(&mut self) -> BusBytes {
        std::mem::take(&mut self.resources.bus_bytes)
    }
}
