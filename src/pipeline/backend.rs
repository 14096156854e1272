//! The rule by which `auto` chooses between the GPU and the CPU.

use crate::engine::gpu::step_bytes;
use crate::engine::{SimdLevel, Task};
use crate::grid::Shape;
use crate::keyword::keyword_enum;

keyword_enum! {
    /// Where a job runs. Every choice gives the same bytes.
    #[derive(Default)]
    Backend, "backend" {
        /// A hardware GPU if the job is large enough to repay starting it, else the CPU. If the
        /// GPU fails, the CPU finishes the job.
        #[default]
        Auto = "auto",
        /// Any adapter, a software one too. Without one, or if it fails, the run fails.
        Gpu = "gpu",
        /// The SIMD engine.
        Cpu = "cpu",
    }
}

/// The name of the instruction set that the CPU engine uses here, such as `AVX2`.
pub fn simd_level() -> &'static str {
    SimdLevel::best().name()
}

/// Opening the device, making its buffers and closing it, as measured on an H100.
const GPU_START_SECONDS: f64 = 0.35;
/// Half of what an H100 has, as on PCIe 4.
const BUS_BYTES_PER_NANOSECOND: f64 = 25.0;
/// How many CPU threads the card's kernels are worth: a quarter of an H100's, for a disc.
const GPU_THREADS: f64 = 100.0;

/// Whether a hardware GPU would finish `cells` sooner than the CPU, with its start paid for.
pub(super) fn gpu_repays(task: &Task, cells: u128, threads: usize) -> bool {
    // A 3×3 job waits for the host's memory, and the way to a GPU moves more bytes through that.
    let Some(window) = task.cpu_wide_window() else { return false };
    let part = |wanted: bool, cost: f64| if wanted { cost } else { 0.0 };
    let values = task.wants.values || task.job.is_fraction();

    // Nanoseconds for a cell on one thread, measured with AVX-512.
    let (adding_steps, filling_uploads) = (0.5, 0.015);
    let counting = adding_steps
        + part(window.shape != Shape::Box, 0.03 * window.radius as f64)
        + part(task.stats, 0.9)
        + part(task.wants.blocks.is_some(), 0.3);
    let on_cpu = counting / threads as f64;
    let on_host = (filling_uploads + part(values, adding_steps)) / threads as f64;
    let bus_bytes = 0.125 + part(values, step_bytes(window) as f64);
    let on_gpu = on_host.max(counting / GPU_THREADS + bus_bytes / BUS_BYTES_PER_NANOSECOND);
    let passes = if task.job.is_fraction() { 2.0 } else { 1.0 };
    (on_cpu - on_gpu) * passes * cells as f64 * 1e-9 > GPU_START_SECONDS
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::Job;
    use crate::grid::{Wants, Window};

    #[test]
    fn the_window_and_the_size_decide() {
        let task = |radius, shape| Task {
            job: Job::Count(Window::new(radius).unwrap().shape(shape)),
            wants: Wants { values: true, ..Wants::default() },
            stats: false,
            has_nodata: false,
        };
        assert!(gpu_repays(&task(250, Shape::Disc), 1 << 32, 8));
        assert!(!gpu_repays(&task(250, Shape::Box), 1 << 32, 8));
        assert!(!gpu_repays(&task(1000, Shape::Disc), 81, 1));
        assert!(!gpu_repays(&task(1, Shape::Box), 1 << 40, 8));
        assert!(gpu_repays(&task(50, Shape::Disc), 1 << 33, 16));
        assert!(!gpu_repays(&task(50, Shape::Disc), 1 << 30, 16));
        assert!(!gpu_repays(&task(50, Shape::Box), 1 << 40, 1));
        let totals =
            |radius| Task { stats: true, wants: Wants::default(), ..task(radius, Shape::Box) };
        assert!(gpu_repays(&totals(2), 1 << 40, 2));
        assert!(!gpu_repays(&totals(1), 1 << 40, 1));
        assert!(!gpu_repays(&Task { has_nodata: true, ..totals(1) }, 1 << 40, 2));
    }
}
