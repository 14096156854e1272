//! What is timed: an engine, as the pipeline would drive it in a process that is already warm.

use std::sync::{Arc, Mutex};

use super::source::Source;
use super::work::{Outcome, Work};
use crate::engine::gpu::{Device, Gpu, Kernel, Phases};
use crate::engine::{
    Band, BusBytes, Cpu, Engine, Evolution, Filtering, Grids, Plan, Reductions, Reference,
    SimdLevel,
};
use crate::error::Result;
use crate::grid::{BitRows, RowsMut};
use crate::pipeline::{Backend, MakeEngine, Summary};
use crate::workers::{self, lock};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Contender {
    Reference,
    Cpu {
        threads: usize,
    },
    Gpu(Kernel),
    /// The GPU, on a board that is there already and to results that stay there.
    Resident,
    Auto,
}

impl Contender {
    /// Its name, which never lets a software adapter pass for a GPU.
    pub fn label(self, is_software: bool) -> String {
        match self {
            Self::Reference => "naive reference".to_owned(),
            Self::Cpu { threads: 1 } => "CPU, 1 thread".to_owned(),
            Self::Cpu { threads } => format!("CPU, {threads} threads"),
            Self::Gpu(kernel) if is_software => format!("software adapter, {kernel}"),
            Self::Gpu(kernel) => format!("GPU, {kernel}"),
            Self::Resident if is_software => "software adapter, resident".to_owned(),
            Self::Resident => "GPU, board on the card".to_owned(),
            Self::Auto => "auto".to_owned(),
        }
    }

    /// Whether it is a GPU on the same work as the CPU, from host memory to host memory.
    pub fn is_gpu(self) -> bool {
        matches!(self, Self::Gpu(_))
    }
}

type SharedMakeEngine = Arc<dyn Fn() -> Box<dyn Engine> + Send + Sync>;

/// A contender that is ready to run.
pub struct Entrant {
    backend: Backend,
    /// The adapter's index.
    adapter: Option<String>,
    threads: usize,
    /// In place of the backend's own engines.
    engines: Option<SharedMakeEngine>,
}

impl Entrant {
    pub fn new(contender: Contender, device: Option<&Arc<Device>>) -> Self {
        let cpu = Self {
            backend: Backend::Cpu,
            adapter: None,
            threads: workers::threads(),
            engines: None,
        };
        match (contender, device) {
            (Contender::Reference, _) => {
                Self { threads: 1, ..Self::on_cpu(|| Reference { threads: 1 }) }
            }
            (Contender::Cpu { threads }, _) => Self { threads, ..cpu },
            (Contender::Gpu(kernel), Some(device)) => {
                // Each lane takes an engine whose buffers an earlier run has already allocated.
                let (device, pool) =
                    (Arc::clone(device), Mutex::new(Vec::<Arc<Mutex<Gpu>>>::new()));
                Self::on_gpu(&Arc::clone(&device), move || {
                    let mut pool = lock(&pool);
                    let idle = pool.iter().position(|gpu| Arc::strong_count(gpu) == 1);
                    let index = idle.unwrap_or_else(|| {
                        pool.push(Arc::new(Mutex::new(Gpu::new(Arc::clone(&device), kernel))));
                        pool.len() - 1
                    });
                    SharedGpu(Arc::clone(&pool[index]))
                })
            }
            (Contender::Auto | Contender::Gpu(_) | Contender::Resident, _) => {
                let adapter = device.map(|device| device.adapter.index.to_string());
                Self { backend: Backend::Auto, adapter, ..cpu }
            }
        }
    }

    /// One engine for all lanes, which waits after each phase and adds its time to `log`.
    pub fn in_phases(device: &Arc<Device>, kernel: Kernel, log: &Arc<Mutex<Phases>>) -> Self {
        let gpu =
            Arc::new(Mutex::new(Gpu::new(Arc::clone(device), kernel).in_phases(Arc::clone(log))));
        Self::on_gpu(device, move || SharedGpu(Arc::clone(&gpu)))
    }

    /// The naive reference on all threads.
    pub fn reference() -> Self {
        Self::on_cpu(|| Reference { threads: workers::threads() })
    }

    /// The CPU engine in its narrowest instruction set, which is other machine code than is timed.
    pub fn narrow_cpu() -> Self {
        let level = SimdLevel::available().pop().unwrap_or_else(SimdLevel::best);
        Self::on_cpu(move || Cpu::new(level, workers::threads()))
    }

    pub fn on_cpu<E: Engine + 'static>(make: impl Fn() -> E + Send + Sync + 'static) -> Self {
        let engines: SharedMakeEngine = Arc::new(move || Box::new(make()));
        Self {
            backend: Backend::Cpu,
            adapter: None,
            threads: workers::threads(),
            engines: Some(engines),
        }
    }

    fn on_gpu(device: &Device, make: impl Fn() -> SharedGpu + Send + Sync + 'static) -> Self {
        let adapter = Some(device.adapter.index.to_string());
        Self { backend: Backend::Gpu, adapter, ..Self::on_cpu(make) }
    }

    /// Gives the run's seconds.
    pub fn run(
        &self,
        work: &Work,
        source: &Source,
        outcome: &mut Outcome,
    ) -> Result<(f64, Summary)> {
        let mut sweep = work.sweep.clone().backend(self.backend);
        if let Some(adapter) = &self.adapter {
            sweep = sweep.adapter(adapter);
        }
        let engines = self.engines.clone().map(|make| Box::new(move || make()) as MakeEngine);
        let all_threads = workers::threads();
        if self.threads == all_threads {
            return outcome.produce((work, source), &sweep, engines);
        }
        workers::set_threads(self.threads);
        let result = outcome.produce((work, source), &sweep, engines);
        workers::set_threads(all_threads);
        result
    }
}

/// A GPU engine that outlives the run which uses it.
struct SharedGpu(Arc<Mutex<Gpu>>);

impl Engine for SharedGpu {
    fn run(&mut self, plan: &Plan, band: &Band<'_>, grids: Grids<'_>) -> Result<Vec<Reductions>> {
        lock(&self.0).run(plan, band, grids)
    }

    fn evolve(&mut self, evolution: &Evolution<'_>, result: RowsMut<'_>) -> Result<()> {
        lock(&self.0).evolve(evolution, result)
    }

    fn filter(
        &mut self,
        filtering: &Filtering<'_>,
        result: &mut BitRows,
    ) -> Result<Option<Vec<Reductions>>> {
        lock(&self.0).filter(filtering, result)
    }

    fn take_bus_bytes(&mut self) -> BusBytes {
        lock(&self.0).take_bus_bytes()
    }
}
