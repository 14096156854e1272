//! The engine that a run chose, with its fallback and its verifier.

use super::backend::{Backend, gpu_repays};
use super::verify::{Locate, Verifier};
use crate::engine::gpu::{Adapter, Device, Gpu, Kernel};
use crate::engine::{Band, Cpu, Engine, Fractions, Grids, Reductions, Reference, Task};
use crate::error::Result;
use crate::grid::BitRows;
use crate::notes::Notes;
use crate::workers;

/// Where the user asked a job to run.
#[derive(Debug, Clone, Default)]
pub struct Placement {
    pub backend: Backend,
    pub adapter: Option<String>,
    pub kernel: Kernel,
    pub verify: bool,
}

pub struct Computer {
    engine: Fractions,
    /// `None` on the CPU.
    adapter: Option<Adapter>,
    may_fall_back: bool,
    verifier: Option<Verifier>,
    notes: Notes,
}

impl Computer {
    /// Starts a GPU only if it will be used.
    pub fn choose(placement: &Placement, task: &Task, cells: u128, notes: &Notes) -> Result<Self> {
        let wanted = placement.adapter.as_deref();
        let device = match placement.backend {
            Backend::Gpu => Some(Device::shared(wanted)?),
            Backend::Auto if gpu_repays(task, cells, workers::threads()) => {
                let hardware = match Device::find(wanted) {
                    Ok(adapter) if !adapter.software => Device::shared(wanted).map(Some),
                    Err(error) if wanted.is_some() => Err(error),
                    _ => Ok(None),
                };
                hardware.unwrap_or_else(|error| {
                    notes.push(format!("{error}; running on the CPU"));
                    None
                })
            }
            Backend::Auto if wanted.is_some() => {
                notes.push("this job would not repay starting a GPU, so it runs on the CPU; --backend gpu takes the adapter anyway");
                None
            }
            _ => None,
        };
        let Some(device) = device else {
            return Ok(Self::new(Cpu::best(), None, placement, notes));
        };
        let adapter = device.adapter.clone();
        if adapter.software {
            notes.push(format!(
                "{} is a software adapter: its timings say nothing of a GPU's",
                adapter.name
            ));
        }
        Ok(Self::new(Gpu::new(device, placement.kernel), Some(adapter), placement, notes))
    }

    pub fn new(
        engine: impl Engine + 'static,
        adapter: Option<Adapter>,
        placement: &Placement,
        notes: &Notes,
    ) -> Self {
        let verifier = placement.verify.then(|| match adapter {
            Some(_) => Verifier::new(Cpu::best(), "the GPU", "the CPU"),
            None => {
                Verifier::new(Reference { threads: workers::threads() }, "the CPU", "the reference")
            }
        });
        let may_fall_back = adapter.is_some() && placement.backend == Backend::Auto;
        Self {
            engine: Fractions::over(engine),
            adapter,
            may_fall_back,
            verifier,
            notes: notes.clone(),
        }
    }

    pub fn adapter(&self) -> Option<&Adapter> {
        self.adapter.as_ref()
    }

    pub fn verifies(&self) -> bool {
        self.verifier.is_some()
    }

    /// The backend and the device, as a summary names them.
    pub fn describe(&self) -> (Backend, String) {
        let Cpu { level, threads } = Cpu::best();
        match &self.adapter {
            Some(adapter) => (Backend::Gpu, adapter.to_string()),
            None if threads == 1 => (Backend::Cpu, format!("{}, 1 thread", level.name())),
            None => (Backend::Cpu, format!("{}, {threads} threads", level.name())),
        }
    }

    /// `anchors` takes the band's size if they are wanted.
    pub fn run(
        &mut self,
        task: &Task,
        band: &Band<'_>,
        values: &mut [u8],
        anchors: &mut BitRows,
        locate: Locate<'_>,
    ) -> Result<Reductions> {
        let reductions = match self.engine.run(task, band, Grids::of(task, band, values, anchors)) {
            Err(error) if self.may_fall_back => {
                self.notes.push(format!("{error}; finishing on the CPU"));
                let placement = Placement { verify: self.verifies(), ..Placement::default() };
                *self = Self::new(Cpu::best(), None, &placement, &self.notes);
                return self.run(task, band, values, anchors, locate);
            }
            result => result?,
        };
        if let Some(verifier) = &mut self.verifier {
            verifier.check(task, band, (values, anchors, &reductions), locate)?;
        }
        Ok(reductions)
    }
}
