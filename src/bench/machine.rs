//! The machine's hardware, memory bandwidth and background load.

use std::env::consts::{ARCH, OS};
use std::time::Instant;

use sysinfo::{CpuRefreshKind, Pid, ProcessRefreshKind, ProcessesToUpdate, System};

use super::samples::repeat;
use crate::engine::SimdLevel;
use crate::engine::gpu::{Adapter, Ceilings, Device};
use crate::error::Result;
use crate::workers;

/// The size of the buffer on which bandwidth is measured. It is larger than a CPU's caches.
pub const PROBE_BYTES: usize = 256 << 20;

#[derive(Debug, Clone, Default)]
pub struct MachineInfo {
    pub os: String,
    pub cpu: String,
    pub simd: &'static str,
    pub threads: usize,
    /// Bytes per second, on all threads.
    pub host_write: f64,
    pub host_read: f64,
    pub gpu: Option<GpuInfo>,
}

#[derive(Debug, Clone)]
pub struct GpuInfo {
    pub adapter: Adapter,
    pub ceilings: Ceilings,
}

impl MachineInfo {
    pub fn measure(device: Option<&Device>) -> Result<Self> {
        let facts = |device: &Device| {
            Ceilings::measure(device)
                .map(|ceilings| GpuInfo { adapter: device.adapter.clone(), ceilings })
        };
        let mut words = vec![1_u64; PROBE_BYTES / 8];
        let per_thread = words.len().div_ceil(workers::threads());
        let fill = |chunk: &mut [u64]| bytemuck::cast_slice_mut::<u64, u8>(chunk).fill(7);
        let host_write = bandwidth(|| workers::map(words.chunks_mut(per_thread), fill))?;
        // Searching for an absent byte reads the whole buffer with the widest SIMD loads.
        let scan = |chunk: &[u64]| memchr::memchr(0, bytemuck::cast_slice(chunk));
        let host_read = bandwidth(|| workers::map(words.chunks(per_thread), scan))?;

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

/// Returns the bytes per second of the fastest of several passes over [`PROBE_BYTES`].
fn bandwidth<T>(mut pass: impl FnMut() -> T) -> Result<f64> {
    let seconds = repeat(|| {
        let start = Instant::now();
        std::hint::black_box(pass());
        Ok(start.elapsed().as_secs_f64().max(1e-9))
    })?;
    Ok(PROBE_BYTES as f64 / seconds.into_iter().fold(f64::MAX, f64::min))
}

/// Returns the available bytes of memory, within the container's limit if there is one.
pub fn free_memory() -> u64 {
    const IF_UNKNOWN: u64 = 1 << 30;
    let Ok(mut system) = System::new() else { return IF_UNKNOWN };
    system.refresh_memory();
    let in_container =
        system.cgroup_limits().map(|limits| limits.total_memory.saturating_sub(limits.rss));
    let free = system.available_memory().min(in_container.unwrap_or(u64::MAX));
    if free == 0 { IF_UNKNOWN } else { free }
}

/// Measures how much of the CPU other programs use while the benchmark runs.
pub struct LoadMeter {
    system: System,
    start: Instant,
    own_seconds: f64,
}

impl LoadMeter {
    /// Returns `None` if the system does not report CPU usage.
    pub fn start() -> Option<Self> {
        let mut system = System::new().ok()?;
        system.refresh_cpu_usage();
        Some(Self { own_seconds: own_cpu_seconds(&mut system), start: Instant::now(), system })
    }

    /// Returns a fraction of all cores, from 0 to 1.
    pub fn share_of_others(mut self) -> f64 {
        self.system.refresh_cpu_usage();
        let all = f64::from(self.system.global_cpu_usage()) / 100.0;
        let core_seconds =
            self.start.elapsed().as_secs_f64() * self.system.cpus().len().max(1) as f64;
        (all - (own_cpu_seconds(&mut self.system) - self.own_seconds) / core_seconds).max(0.0)
    }
}

fn own_cpu_seconds(system: &mut System) -> f64 {
    let id = Pid::from_u32(std::process::id());
    let cpu_only = ProcessRefreshKind::nothing().with_cpu().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), false, cpu_only);
    system.process(id).map_or(0.0, |process| process.accumulated_cpu_time() as f64 / 1e3)
}
