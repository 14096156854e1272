//! What the benchmark ran on, and how fast that can move bytes at all.

use super::samples::{repeat, seconds};
use crate::engine::SimdLevel;
use crate::engine::gpu::{Adapter, Ceilings};
use crate::error::Result;
use crate::workers;

/// Larger than a processor's caches.
const BYTES: usize = 256 << 20;

#[derive(Debug, Clone)]
pub struct Machine {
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
    pub fn measure(gpu: Option<GpuFacts>) -> Result<Self> {
        let mut words = vec![1_u64; BYTES / 8];
        let share = words.len().div_ceil(workers::threads());
        let best = |runs: Vec<f64>| BYTES as f64 / runs.into_iter().fold(f64::MAX, f64::min);
        let fill = |part: &mut [u64]| bytemuck::cast_slice_mut::<u64, u8>(part).fill(7);
        let host_write =
            best(repeat(|| seconds(|| Ok(workers::map(words.chunks_mut(share), fill))))?);
        // A search for a byte that is not there reads at the widest that the processor can.
        let scan = |part: &[u64]| memchr::memchr(0, bytemuck::cast_slice(part));
        let host_read = best(repeat(|| seconds(|| Ok(workers::map(words.chunks(share), scan))))?);
        Ok(Self {
            cpu: cpu_name(),
            simd: SimdLevel::best().name(),
            threads: workers::threads(),
            host_write,
            host_read,
            gpu,
        })
    }

    /// The hardware and the ceilings, as labelled lines.
    pub fn lines(&self) -> Vec<(&'static str, String)> {
        let rate = |bytes: f64| format!("{:.1} GB/s", bytes / 1e9);
        let mut lines = vec![
            ("CPU", format!("{}, {}, {} threads", self.cpu, self.simd, self.threads)),
            (
                "Host memory",
                format!("writes {}, reads {}", rate(self.host_write), rate(self.host_read)),
            ),
        ];
        match &self.gpu {
            Some(GpuFacts { adapter, ceilings }) => lines.extend([
                ("GPU", format!("{adapter}, on {}; driver {}", adapter.api, adapter.driver)),
                (
                    "Device memory",
                    format!("copies {}, read and written", rate(ceilings.device_copy)),
                ),
                ("Bus", format!("up {}, back {}", rate(ceilings.upload), rate(ceilings.readback))),
            ]),
            None => lines.push(("GPU", "none".to_owned())),
        }
        lines
    }
}

fn cpu_name() -> String {
    let on_linux = || {
        let facts = std::fs::read_to_string("/proc/cpuinfo").ok()?;
        let line = facts.lines().find(|line| line.starts_with("model name"))?;
        Some(line.split_once(':')?.1.to_owned())
    };
    let on_macos = || {
        let mut sysctl = std::process::Command::new("/usr/sbin/sysctl");
        let asked = cfg!(target_os = "macos")
            .then(|| sysctl.args(["-n", "machdep.cpu.brand_string"]).output());
        String::from_utf8(asked?.ok()?.stdout).ok()
    };
    let on_windows = || std::env::var("PROCESSOR_IDENTIFIER").ok();
    let name = on_linux().or_else(on_macos).or_else(on_windows);
    name.as_deref().unwrap_or(std::env::consts::ARCH).trim().to_owned()
}
