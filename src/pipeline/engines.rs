//! The engines that a run can call on, and a record of what each side did.

use std::sync::{Arc, Mutex, OnceLock};

use super::backend::{Backend, Placement, Side};
use crate::engine::gpu::{Adapter, Device, Gpu};
use crate::engine::{BusBytes, Cpu, Engine};
use crate::error::{Error, Result};
use crate::message::{flag_with, message};
use crate::notes::Notes;
use crate::workers::{self, lock};

/// Loading a driver takes some tenths of a second, so a shorter job is over before a GPU can help.
const WORTH_OPENING_SECONDS: f64 = 0.6;
/// For a process that has a device open already.
const WORTH_JOINING_SECONDS: f64 = 0.03;

pub type MakeEngine = Box<dyn Fn() -> Box<dyn Engine> + Send + Sync>;
/// `None` if there is no adapter worth using.
pub type OpenGpu = Box<dyn Fn() -> Result<Option<(Adapter, MakeEngine)>> + Send + Sync>;

#[derive(Debug, Clone, Copy, Default)]
pub struct Usage {
    /// For each side. A rule counts each cell once for each step.
    pub cells: [u128; 2],
    pub bus_bytes: BusBytes,
    pub has_gpu_failed: bool,
}

pub struct Engines {
    pub placement: Placement,
    /// How much of the CPU's time must be left for `auto` to call on a GPU.
    pub least_seconds: f64,
    pub usage: Mutex<Usage>,
    make_cpu: MakeEngine,
    open_gpu: OpenGpu,
    gpu: OnceLock<Option<(Adapter, MakeEngine)>>,
    notes: Notes,
}

impl Engines {
    /// It starts a GPU now only for [`Backend::Gpu`].
    pub fn new(placement: &Placement, notes: &Notes) -> Result<Self> {
        let Placement { backend, adapter: wanted, kernel, .. } = placement.clone();
        let open_gpu = move || {
            if backend == Backend::Auto {
                match Device::find(wanted.as_deref()) {
                    Ok(adapter) if !adapter.software => {}
                    Err(error) if wanted.is_some() => return Err(error),
                    _ => return Ok(None),
                }
            }
            let device = Device::shared(wanted.as_deref())?;
            let adapter = device.adapter.clone();
            let make: MakeEngine =
                Box::new(move || Box::new(Gpu::new(Arc::clone(&device), kernel)));
            Ok(Some((adapter, make)))
        };
        let least_seconds =
            if Device::is_open() { WORTH_JOINING_SECONDS } else { WORTH_OPENING_SECONDS };
        Self::with(
            placement,
            notes,
            (Box::new(|| Box::new(Cpu::best())), Box::new(open_gpu)),
            least_seconds,
        )
    }

    pub fn with(
        placement: &Placement,
        notes: &Notes,
        (make_cpu, open_gpu): (MakeEngine, OpenGpu),
        least_seconds: f64,
    ) -> Result<Self> {
        let gpu = if placement.backend == Backend::Gpu {
            OnceLock::from(open_gpu()?)
        } else {
            OnceLock::new()
        };
        let (placement, usage, notes) = (placement.clone(), Mutex::default(), notes.clone());
        let engines = Self { placement, least_seconds, usage, make_cpu, open_gpu, gpu, notes };
        if let Some(Adapter { name, software: true, .. }) = engines.adapter() {
            engines
                .notes
                .push(format!("{name} is a software adapter: its timings say nothing of a GPU's"));
        }
        Ok(engines)
    }

    /// Has the side that starts the work use these engines in place of its own.
    pub fn replace_first(&mut self, make: MakeEngine) {
        match self.gpu.get_mut() {
            Some(Some((_, make_gpu))) => *make_gpu = make,
            _ => self.make_cpu = make,
        }
    }

    /// The side that starts the work.
    pub fn first_side(&self) -> Side {
        if self.placement.backend == Backend::Gpu { Side::Gpu } else { Side::Cpu }
    }

    /// Whether a GPU might still join the CPU.
    pub fn may_share(&self) -> bool {
        let is_absent =
            self.gpu.get().is_some_and(Option::is_none) || lock(&self.usage).has_gpu_failed;
        self.placement.backend == Backend::Auto && !is_absent
    }

    /// Starts the GPU, which may take long. A failure is only a note.
    pub fn open_gpu(&self) -> Option<&Adapter> {
        self.gpu.get_or_init(|| {
            (self.open_gpu)().unwrap_or_else(|error| {
                self.notes.push(message![error.message(); "running on the CPU"]);
                None
            })
        });
        self.adapter()
    }

    /// The GPU's, once it is open.
    pub fn adapter(&self) -> Option<&Adapter> {
        self.gpu.get()?.as_ref().map(|(adapter, _)| adapter)
    }

    /// A GPU must be open.
    pub fn make(&self, side: Side) -> Box<dyn Engine> {
        match (side, self.gpu.get()) {
            (Side::Gpu, Some(Some((_, make)))) => make(),
            _ => (self.make_cpu)(),
        }
    }

    /// Says whether the CPU may take over from a GPU that failed so.
    pub fn survive(&self, error: &Error) -> bool {
        let survives = self.placement.backend == Backend::Auto;
        if survives && !std::mem::replace(&mut lock(&self.usage).has_gpu_failed, true) {
            self.notes.push(message![error.message(); "finishing on the CPU"]);
        }
        survives
    }

    /// The share of the cells that the GPU computed.
    pub fn gpu_share(&self) -> f64 {
        match lock(&self.usage).cells {
            [0, 0] => f64::from(self.first_side() == Side::Gpu),
            [cpu, gpu] => gpu as f64 / (cpu + gpu) as f64,
        }
    }

    /// The side that did more, and its device, as a summary names them.
    pub fn describe(&self) -> (Backend, String) {
        if self.placement.adapter.is_some()
            && self.placement.backend == Backend::Auto
            && self.gpu.get().is_none()
        {
            self.notes.push(message![
                "this job would not repay starting a GPU, so it runs on the CPU";
                flag_with("backend", "gpu"), " takes the adapter anyway"
            ]);
        }
        match (self.adapter().filter(|_| self.gpu_share() > 0.5), workers::threads()) {
            (Some(adapter), _) => (Backend::Gpu, adapter.to_string()),
            (None, 1) => (Backend::Cpu, format!("{}, 1 thread", super::simd_level())),
            (None, threads) => {
                (Backend::Cpu, format!("{}, {threads} threads", super::simd_level()))
            }
        }
    }
}
