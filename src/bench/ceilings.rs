//! How near each row comes to what the machine can move.

use super::machine::{Machine, PROBE_BYTES};
use super::report::Row;

/// The time that some bytes would take at a measured rate, as a share of a measured time.
#[derive(Debug, Clone, Copy)]
pub struct Share {
    pub ceiling: &'static str,
    pub value: f64,
    /// Whether so few bytes may have stayed in a cache.
    fits_cache: bool,
}

impl Share {
    fn of_bus(ceiling: &'static str, bytes: u64, rate: f64, seconds: f64) -> Self {
        Self { ceiling, value: bytes as f64 / rate / seconds, fits_cache: false }
    }

    fn of_memory(ceiling: &'static str, bytes: f64, rate: f64, seconds: f64) -> Self {
        Self { ceiling, value: bytes / rate / seconds, fits_cache: bytes < PROBE_BYTES as f64 }
    }

    /// Why it is above 100%, if it is.
    pub fn excuse(self) -> Option<&'static str> {
        let excuse =
            if self.fits_cache { "stays in a cache" } else { "outran the ceiling's probe" };
        (self.value > 1.0).then_some(excuse)
    }
}

fn largest(shares: impl IntoIterator<Item = Share>) -> Option<Share> {
    let shares = shares.into_iter().filter(|share| share.value > 0.0 && share.value.is_finite());
    shares.max_by(|a, b| a.value.total_cmp(&b.value))
}

/// The ceiling that leaves a row the least room. The CPU has none for a board that it generates.
pub fn binding(machine: &Machine, row: &Row) -> Option<Share> {
    let ([read, written], total) = (row.host_bytes, row.total.median());
    let host = [
        Share::of_memory("host reads", read, machine.host_read, total),
        Share::of_memory("host writes", written, machine.host_write, total),
    ];
    largest(host.into_iter().chain(bus(machine, row)).chain(device_copy(machine, row, total)))
}

/// The share of the total that the busier direction of the bus would need alone.
pub fn bus(machine: &Machine, row: &Row) -> Option<Share> {
    let (ceilings, total) =
        (row.gpu.as_ref().and(machine.gpu.as_ref())?.ceilings, row.total.median());
    largest([
        Share::of_bus("bus up", row.bus_bytes.up, ceilings.upload, total),
        Share::of_bus("bus back", row.bus_bytes.back, ceilings.readback, total),
    ])
}

/// The kernel's own traffic, as a share of what the device can copy in the kernel's time.
pub fn kernel(machine: &Machine, row: &Row) -> Option<Share> {
    largest(device_copy(machine, row, row.gpu.as_ref()?.kernel.median()))
}

fn device_copy(machine: &Machine, row: &Row, seconds: f64) -> Option<Share> {
    let (times, gpu) = row.gpu.as_ref().zip(machine.gpu.as_ref())?;
    Some(Share::of_memory("device copy", times.kernel_bytes, gpu.ceilings.device_copy, seconds))
}
