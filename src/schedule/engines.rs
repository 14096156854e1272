//! The engines that a run can use, and a record of what each processor did.

use std::sync::{Arc, Mutex, OnceLock};

use super::processor::{PerProcessor, Processor};
use crate::engine::gpu::{Adapter, Device, Gpu};
use crate::engine::{BusBytes, Cpu, Engine, simd_level};
use crate::error::{Error, Result};
use crate::job::{Backend, RunOptions};
use crate::message::{flag_with, message};
use crate::notes::Notes;
use crate::workers::{self, lock};

pub type MakeEngine = Box<dyn Fn() -> Box<dyn Engine> + Send + Sync>;
/// Returns `None` if no adapter is worth using.
type OpenGpu = Box<dyn Fn() -> Result<Option<(Adapter, MakeEngine)>> + Send + Sync>;

#[derive(Debug, Default)]
pub struct Usage {
    /// The cells computed. A filter counts each cell once for each step.
    pub cells: PerProcessor<u128>,
    pub bus_bytes: BusBytes,
    has_gpu_failed: bool,
}

pub struct Engines {
    pub options: RunOptions,
    /// `auto` opens a GPU only if the CPU has more than this many seconds of work left.
    pub gpu_threshold: f64,
    pub usage: Mutex<Usage>,
    pub make_cpu: MakeEngine,
    pub open_gpu: OpenGpu,
    gpu: OnceLock<Option<(Adapter, MakeEngine)>>,
    notes: Notes,
}

impl Engines {
    pub fn new(options: &RunOptions, notes: &Notes) -> Self {
        let RunOptions { backend, adapter: name, kernel, .. } = options.clone();
        let open_gpu = move || {
            if backend == Backend::Auto {
                match Device::find(name.as_deref()) {
                    Ok(adapter) if !adapter.software => {}
                    Err(error) if name.is_some() => return Err(error),
                    _ => return Ok(None),
                }
            }
            let device = Device::shared(name.as_deref())?;
            let adapter = device.adapter.clone();
            let make: MakeEngine =
                Box::new(move || Box::new(Gpu::new(Arc::clone(&device), kernel)));
            Ok(Some((adapter, make)))
        };
        Self {
            options: options.clone(),
            // Loading a driver takes a few tenths of a second, by when a shorter job has ended.
            gpu_threshold: if Device::is_open() { 0.03 } else { 0.6 },
            usage: Mutex::default(),
            make_cpu: Box::new(|| Box::new(Cpu::best())),
            open_gpu: Box::new(open_gpu),
            gpu: OnceLock::new(),
            notes: notes.clone(),
        }
    }

    /// Opens the GPU if the job must run on one. Call it before the first band.
    pub fn start(&self) -> Result<()> {
        if self.options.backend == Backend::Gpu && self.gpu.get().is_none() {
            let gpu = (self.open_gpu)()?;
            if let Some((Adapter { name, software: true, .. }, _)) = self.gpu.get_or_init(|| gpu) {
                self.notes.push(format!(
                    "{name} is a software adapter: its timings say nothing of a GPU's"
                ));
            }
        }
        Ok(())
    }

    /// Replaces the engines of the processor that starts the work.
    pub fn replace_first(&mut self, make: MakeEngine) {
        match self.gpu.get_mut() {
            Some(Some((_, make_gpu))) => *make_gpu = make,
            _ => self.make_cpu = make,
        }
    }

    /// The processor that starts the work.
    pub fn first_processor(&self) -> Processor {
        if self.options.backend == Backend::Gpu { Processor::Gpu } else { Processor::Cpu }
    }

    /// Whether a GPU might still join the CPU.
    pub fn may_add_gpu(&self) -> bool {
        let is_absent =
            self.gpu.get().is_some_and(Option::is_none) || lock(&self.usage).has_gpu_failed;
        self.options.backend == Backend::Auto && !is_absent
    }

    /// Opens the GPU, which may be slow, and returns whether there is one. An error becomes a note.
    pub fn try_open_gpu(&self) -> bool {
        let note = |error: Error| {
            self.notes.push(message![error.message(); "running on the CPU"]);
            None
        };
        self.gpu.get_or_init(|| (self.open_gpu)().unwrap_or_else(note)).is_some()
    }

    /// The GPU's adapter, if it is open.
    pub fn adapter(&self) -> Option<&Adapter> {
        self.gpu.get()?.as_ref().map(|(adapter, _)| adapter)
    }

    /// Creates an engine. A GPU must have been opened first.
    pub fn make(&self, processor: Processor) -> Box<dyn Engine> {
        match (processor, self.gpu.get()) {
            (Processor::Gpu, Some(Some((_, make)))) => make(),
            _ => (self.make_cpu)(),
        }
    }

    /// Records a GPU's error, and returns whether the CPU may take over.
    pub fn fall_back_to_cpu(&self, error: &Error) -> bool {
        let is_auto = self.options.backend == Backend::Auto;
        if is_auto && !std::mem::replace(&mut lock(&self.usage).has_gpu_failed, true) {
            self.notes.push(message![error.message(); "finishing on the CPU"]);
        }
        is_auto
    }

    /// The fraction of the cells that the GPU computed.
    pub fn gpu_share(&self) -> f64 {
        match lock(&self.usage).cells {
            PerProcessor { cpu: 0, gpu: 0 } => f64::from(self.options.backend == Backend::Gpu),
            PerProcessor { cpu, gpu } => gpu as f64 / (cpu + gpu) as f64,
        }
    }

    /// Returns the backend that computed more cells, and the name of its device.
    pub fn describe(&self) -> (Backend, String) {
        let RunOptions { adapter, backend, .. } = &self.options;
        if adapter.is_some() && *backend == Backend::Auto && self.gpu.get().is_none() {
            self.notes.push(message![
                "this job would not repay starting a GPU, so it runs on the CPU";
                flag_with("backend", "gpu"), " takes the adapter anyway"
            ]);
        }
        match (self.adapter().filter(|_| self.gpu_share() > 0.5), workers::threads()) {
            (Some(adapter), _) => (Backend::Gpu, adapter.to_string()),
            (None, 1) => (Backend::Cpu, format!("{}, 1 thread", simd_level())),
            (None, threads) => (Backend::Cpu, format!("{}, {threads} threads", simd_level())),
        }
    }
}
