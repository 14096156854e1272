//! How close each measurement comes to a ceiling: the bandwidth of a memory or of the bus.

use super::machine::{MachineInfo, PROBE_BYTES};
use super::report::ReportRow;

/// The fraction of a ceiling that a run used: `bytes / bandwidth / seconds`.
#[derive(Debug, Clone, Copy)]
pub struct Utilization {
    pub ceiling: &'static str,
    pub value: f64,
    /// Whether the data is small enough to have stayed in a cache.
    fits_cache: bool,
}

impl Utilization {
    fn of_bus(ceiling: &'static str, bytes: u64, rate: f64, seconds: f64) -> Self {
        Self { ceiling, value: bytes as f64 / rate / seconds, fits_cache: false }
    }

    fn of_memory(ceiling: &'static str, bytes: f64, rate: f64, seconds: f64) -> Self {
        Self { ceiling, value: bytes / rate / seconds, fits_cache: bytes < PROBE_BYTES as f64 }
    }

    /// Returns the likely reason if the value is above 100%.
    pub fn note(self) -> Option<&'static str> {
        let note = if self.fits_cache { "stays in a cache" } else { "outran the ceiling's probe" };
        (self.value > 1.0).then_some(note)
    }
}

fn largest(shares: impl IntoIterator<Item = Utilization>) -> Option<Utilization> {
    let shares = shares.into_iter().filter(|share| share.value > 0.0 && share.value.is_finite());
    shares.max_by(|a, b| a.value.total_cmp(&b.value))
}

/// Returns the highest utilization of any ceiling. `None` for the CPU on a generated board.
pub fn bottleneck(machine: &MachineInfo, row: &ReportRow) -> Option<Utilization> {
    let [read, written] = row.host_bytes;
    let total = row.total.median();
    let host = [
        Utilization::of_memory("host reads", read, machine.host_read, total),
        Utilization::of_memory("host writes", written, machine.host_write, total),
    ];
    largest(host.into_iter().chain(bus(machine, row)).chain(device_copy(machine, row, total)))
}

/// Returns the utilization of the bus, in its busier direction.
pub fn bus(machine: &MachineInfo, row: &ReportRow) -> Option<Utilization> {
    let ceilings = row.gpu.as_ref().and(machine.gpu.as_ref())?.ceilings;
    let total = row.total.median();
    largest([
        Utilization::of_bus("bus up", row.bus_bytes.up, ceilings.upload, total),
        Utilization::of_bus("bus back", row.bus_bytes.back, ceilings.readback, total),
    ])
}

/// Returns the utilization of device memory while the kernel runs.
pub fn kernel(machine: &MachineInfo, row: &ReportRow) -> Option<Utilization> {
    largest(device_copy(machine, row, row.gpu.as_ref()?.kernel.median()))
}

fn device_copy(machine: &MachineInfo, row: &ReportRow, seconds: f64) -> Option<Utilization> {
    let (times, gpu) = row.gpu.as_ref().zip(machine.gpu.as_ref())?;
    let rate = gpu.ceilings.device_copy;
    Some(Utilization::of_memory("device copy", times.kernel_bytes, rate, seconds))
}
