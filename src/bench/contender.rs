//! The engine configurations that are compared. Each runs as in a real job, after a warm-up.

use std::sync::{Arc, Mutex};

use super::source::StoredInput;
use super::work::{RunResult, Workload};
use crate::api::Sweep;
use crate::engine::components::{LabelledTile, Labelling};
use crate::engine::gpu::{Device, Gpu, Kernel, PhaseTimes};
use crate::engine::{
    Band, BandBits, BusBytes, Cpu, Engine, FilterTask, GridBuffers, Plan, Reductions, SimdLevel,
    StepTask,
};
use crate::error::Result;
use crate::grid::{BitRows, RowsMut};
use crate::job::{Backend, Job, Reference, Summary};
use crate::schedule::MakeEngine;
use crate::workers::{self, lock};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Contender {
    Reference,
    Cpu {
        threads: usize,
    },
    Gpu(Kernel),
    /// The GPU, with both the board and the results in device memory.
    Resident,
    Auto,
}

impl Contender {
    /// Whether it is a GPU that does the same work as the CPU: host memory to host memory.
    pub fn is_gpu(self) -> bool {
        matches!(self, Self::Gpu(_))
    }
}

type SharedMakeEngine = Arc<dyn Fn() -> Box<dyn Engine> + Send + Sync>;

pub struct Executor {
    backend: Backend,
    /// The adapter's index.
    adapter: Option<String>,
    threads: usize,
    /// Overrides the backend's own engines.
    engines: Option<SharedMakeEngine>,
}

impl Executor {
    pub fn new(contender: Contender, device: Option<&Arc<Device>>) -> Self {
        match (contender, device) {
            (Contender::Reference, _) => {
                Self { threads: 1, ..Self::on_cpu(|| Reference { threads: 1 }) }
            }
            (Contender::Cpu { threads }, _) => Self { threads, ..Self::cpu() },
            (Contender::Gpu(kernel), Some(device)) => {
                // Reuse engines, so that timed runs do not allocate GPU buffers.
                let pool = Mutex::new(Vec::<Arc<Mutex<Gpu>>>::new());
                let shared = Arc::clone(device);
                Self::on_gpu(device, move || {
                    let mut pool = lock(&pool);
                    let idle = pool.iter().position(|gpu| Arc::strong_count(gpu) == 1);
                    let index = idle.unwrap_or_else(|| {
                        pool.push(Arc::new(Mutex::new(Gpu::new(Arc::clone(&shared), kernel))));
                        pool.len() - 1
                    });
                    SharedGpu(Arc::clone(&pool[index]))
                })
            }
            (Contender::Auto | Contender::Gpu(_) | Contender::Resident, _) => {
                let adapter = device.map(|device| device.adapter.index.to_string());
                Self { backend: Backend::Auto, adapter, ..Self::cpu() }
            }
        }
    }

    /// A single GPU engine that waits after each phase and adds the phase's time to `log`.
    pub fn with_phase_timing(
        device: &Arc<Device>,
        kernel: Kernel,
        log: &Arc<Mutex<PhaseTimes>>,
    ) -> Self {
        let gpu = Arc::new(Mutex::new(
            Gpu::new(Arc::clone(device), kernel).with_phase_timing(Arc::clone(log)),
        ));
        Self::on_gpu(device, move || SharedGpu(Arc::clone(&gpu)))
    }

    /// The naive reference on all threads.
    pub fn reference() -> Self {
        Self::on_cpu(|| Reference { threads: workers::threads() })
    }

    /// The CPU engine at its lowest SIMD level, so that it runs different code from the timed one.
    pub fn lowest_simd() -> Self {
        let level = SimdLevel::available().pop().unwrap_or_else(SimdLevel::best);
        Self::on_cpu(move || Cpu::new(level, workers::threads()))
    }

    pub fn on_cpu<E: Engine + 'static>(make: impl Fn() -> E + Send + Sync + 'static) -> Self {
        Self { engines: Some(Arc::new(move || Box::new(make()))), ..Self::cpu() }
    }

    fn cpu() -> Self {
        Self { backend: Backend::Cpu, adapter: None, threads: workers::threads(), engines: None }
    }

    fn on_gpu(device: &Device, make: impl Fn() -> SharedGpu + Send + Sync + 'static) -> Self {
        let adapter = Some(device.adapter.index.to_string());
        Self { backend: Backend::Gpu, adapter, ..Self::on_cpu(make) }
    }

    /// Runs once into new buffers, and returns them.
    pub fn result(&self, work: &Workload, source: &StoredInput) -> Result<RunResult> {
        let mut outcome = RunResult::new(work, source)?;
        self.run(work, source, &mut outcome)?;
        Ok(outcome)
    }

    /// Runs once, and returns the seconds taken and the summary.
    pub fn run(
        &self,
        work: &Workload,
        source: &StoredInput,
        outcome: &mut RunResult,
    ) -> Result<(f64, Summary)> {
        let mut sweep = Sweep::of(Job::new(work.operation.clone()))
            .stats(work.has_totals)
            .backend(self.backend);
        if let Some(adapter) = &self.adapter {
            sweep = sweep.adapter(adapter);
        }
        let engines = self.engines.clone().map(|make| Box::new(move || make()) as MakeEngine);
        let all_threads = workers::threads();
        if self.threads == all_threads {
            return outcome.produce(work, source, &sweep, engines);
        }
        workers::set_threads(self.threads);
        let result = outcome.produce(work, source, &sweep, engines);
        workers::set_threads(all_threads);
        result
    }
}

/// A GPU engine that is reused across runs.
struct SharedGpu(Arc<Mutex<Gpu>>);

impl Engine for SharedGpu {
    fn run(
        &mut self,
        plan: &Plan,
        band: &Band<'_>,
        grids: GridBuffers<'_>,
    ) -> Result<Vec<Reductions>> {
        lock(&self.0).run(plan, band, grids)
    }

    fn evolve(&mut self, evolution: &StepTask<'_>, result: RowsMut<'_>) -> Result<()> {
        lock(&self.0).evolve(evolution, result)
    }

    fn filter(
        &mut self,
        filtering: &FilterTask<'_>,
        result: &mut BitRows,
    ) -> Result<Option<Vec<Reductions>>> {
        lock(&self.0).filter(filtering, result)
    }

    fn label(
        &mut self,
        labelling: Labelling,
        band: BandBits<'_>,
        tiles: &mut [LabelledTile],
    ) -> Result<()> {
        lock(&self.0).label(labelling, band, tiles)
    }

    fn take_bus_bytes(&mut self) -> BusBytes {
        lock(&self.0).take_bus_bytes()
    }
}
