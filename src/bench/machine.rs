//! What the benchmark ran on, how fast that can move bytes at all, and how busy it was.

use std::env::consts::{ARCH, OS};
use std::time::Instant;

use sysinfo::{CpuRefreshKind, Pid, ProcessRefreshKind, ProcessesToUpdate, System};

use super::samples::{repeat, seconds};
use crate::engine::SimdLevel;
use crate::engine::gpu::{Adapter, Ceilings, Device};
use crate::error::Result;
use crate::workers;

/// What the ceilings are measured on. It is larger than a processor's caches.
pub const PROBE_BYTES: usize = 256 << 20;

#[derive(Debug, Clone, Default)]
pub struct Machine {
    pub os: String,
    pub cpu: String,
    pub simd: &'static str,
    pub threads: usize,
    /// Bytes a second, on all threads.
    pub host_write: f64,
    pub host_read: f64,
    pub gpu: Option<GpuFacts>,
}

#[derive(Debug, Clone)]
pub struct GpuFacts {
    pub adapter: Adapter,
    pub ceilings: Ceilings,
}

impl Machine {
    pub fn measure(device: Option<&Device>) -> Result<Self> {
        let facts = |device: &Device| {
            Ceilings::measure(device)
                .map(|ceilings| GpuFacts { adapter: device.adapter.clone(), ceilings })
        };
        let mut words = vec![1_u64; PROBE_BYTES / 8];
        let share = words.len().div_ceil(workers::threads());
        let best = |runs: Vec<f64>| PROBE_BYTES as f64 / runs.into_iter().fold(f64::MAX, f64::min);
        let fill = |part: &mut [u64]| bytemuck::cast_slice_mut::<u64, u8>(part).fill(7);
        let host_write =
            best(repeat(|| seconds(|| Ok(workers::map(words.chunks_mut(share), fill))))?);
        // A search for a byte that is not there reads at the widest that the processor can.
        let scan = |part: &[u64]| memchr::memchr(0, bytemuck::cast_slice(part));
        let host_read = best(repeat(|| seconds(|| Ok(workers::map(words.chunks(share), scan))))?);

        let brand = System::new().ok().and_then(|mut system| {
            system.refresh_cpu_list(CpuRefreshKind::nothing());
            Some(system.cpus().first()?.brand().trim().to_owned()).filter(|brand| !brand.is_empty())
        });
        let os = System::long_os_version().unwrap_or_else(|_| OS.to_owned());
        Ok(Self {
            os: format!("{os}, {ARCH}"),
            cpu: brand.unwrap_or_else(|| ARCH.to_owned()),
            simd: SimdLevel::best().name(),
            threads: workers::threads(),
            host_write,
            host_read,
            gpu: device.map(facts).transpose()?,
        })
    }
}

/// The bytes that the system, or this process's container, can still give.
pub fn free_memory() -> u64 {
    const IF_UNKNOWN: u64 = 1 << 30;
    let Ok(mut system) = System::new() else { return IF_UNKNOWN };
    system.refresh_memory();
    let in_container =
        system.cgroup_limits().map(|limits| limits.total_memory.saturating_sub(limits.rss));
    let free = system.available_memory().min(in_container.unwrap_or(u64::MAX));
    if free == 0 { IF_UNKNOWN } else { free }
}

/// Measures how much of the processor other programs take while the benchmark runs.
pub struct LoadMeter {
    system: System,
    start: Instant,
    own_seconds: f64,
}

impl LoadMeter {
    /// `None` on a system that does not tell.
    pub fn start() -> Option<Self> {
        let mut system = System::new().ok()?;
        system.refresh_cpu_usage();
        Some(Self { own_seconds: own_cpu_seconds(&mut system), start: Instant::now(), system })
    }

    /// From 0 to 1, over all cores.
    pub fn share_of_others(mut self) -> f64 {
        self.system.refresh_cpu_usage();
        let all = f64::from(self.system.global_cpu_usage()) / 100.0;
        let core_seconds =
            self.start.elapsed().as_secs_f64() * self.system.cpus().len().max(1) as f64;
        (all - (own_cpu_seconds(&mut self.system) - self.own_seconds) / core_seconds).max(0.0)
    }
}

fn own_cpu_seconds(system: &mut System) -> f64 {
    let (id, wanted) =
        (Pid::from_u32(std::process::id()), ProcessRefreshKind::nothing().with_cpu());
    system.refresh_processes_specifics(
        ProcessesToUpdate::Some(&[id]),
        false,
        wanted.without_tasks(),
    );
    system.process(id).map_or(0.0, |process| process.accumulated_cpu_time() as f64 / 1e3)
}
