//! The GPU engine, and the only code that names wgpu.
//!
//! A band is cut into tiles that fit the device's limits. Each stage writes its work on a tile
//! into a recording, and a ring of submissions runs those in order.

mod adapters;
mod ceilings;
mod device;
mod recording;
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
pub(crate) use ring::Phases;
pub(crate) use stages::generate::GENERATED_ROWS;

use self::ring::{Resources, Ring};
use super::{Band, BusBytes, Engine, Evolution, Grids, Plan, Reductions, Source, generated, steps};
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
        let task = stages::BandWork { plan, band, kernel: self.kernel };
        let size = match (tiling::tile_size(&task, &self.device), band.source) {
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
        let bare = Plan {
            stats: false,
            wants: crate::grid::Wants { blocks: None, ..plan.wants },
            ..plan.clone()
        };
        self.device.guarded(|| {
            let mut ring = Ring::new(&self.device, &mut self.resources);
            tiling::run(&mut ring, task, size, grids, (&sums, &bare))?;
            ring.finish()
        })?;
        Ok(sums.iter().map(|sum| std::mem::take(&mut *lock(sum))).collect())
    }

    fn evolve(&mut self, evolution: &Evolution<'_>, result: RowsMut<'_>) -> Result<()> {
        let Self { device, kernel, resources, boards } = self;
        let tiling = stages::rule::tiling(evolution, device).ok_or_else(too_small)?;
        steps::evolve(evolution, result, tiling, boards, |mut patches| {
            let results: Vec<_> =
                patches.iter_mut().map(|patch| std::mem::take(&mut patch.result)).collect();
            device.guarded(|| {
                let (mut ring, count) = (Ring::new(device, resources), patches.len());
                for (index, (patch, result)) in patches.iter().zip(results).enumerate() {
                    // Each patch reports its share of the rows.
                    let [before, after] =
                        [index, index + 1].map(|done| evolution.kept.len() * done / count);
                    stages::rule::run(
                        &mut ring,
                        *kernel,
                        patch,
                        result,
                        (evolution.progress, after - before),
                    )?;
                }
                ring.finish()
            })
        })
    }

    fn take_bus_bytes(&mut self) -> BusBytes {
        std::mem::take(&mut self.resources.bus_bytes)
    }
}
