//! The rule by which `auto` chooses between the GPU and the CPU.

use crate::engine::{Job, SimdLevel, Task};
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

/// These three are cautious guesses at a mid-range card, not measurements.
const GPU_START_SECONDS: f64 = 0.5;
const BUS_BYTES_PER_NANOSECOND: f64 = 10.0;
/// How many CPU threads the card's kernels are worth.
const GPU_THREADS: f64 = 30.0;

/// Whether a hardware GPU would finish `cells` sooner than the CPU, with its start paid for.
pub(super) fn gpu_repays(task: &Task, cells: u128, threads: usize) -> bool {
    let part = |wanted: bool, cost: f64| if wanted { cost } else { 0.0 };
    let (values, blocks) =
        (task.wants.values || task.job.is_fraction(), task.wants.blocks.is_some());

    // Nanoseconds for a cell on one thread, measured with AVX-512. Storing the values is left
    // out, since that stays with the host either way.
    let (counting, bytes_back) = match task.cpu_wide_window() {
        None if task.job == Job::Squares => {
            (0.01 + part(task.stats, 0.02) + part(blocks, 0.05), 0.5)
        }
        None => (0.02 + part(task.stats, 0.02) + part(blocks, 0.05), 0.5),
        Some(window) => {
            let outline = part(window.shape != Shape::Box, 0.03 * window.radius as f64);
            (
                0.5 + outline + part(task.stats, 0.9) + part(blocks, 0.3),
                window.count_type().size() as f64,
            )
        }
    };
    let filling_uploads = 0.015;
    let on_cpu = counting / threads as f64;
    let on_gpu = filling_uploads / threads as f64
        + counting / GPU_THREADS
        + (0.125 + part(values, bytes_back)) / BUS_BYTES_PER_NANOSECOND;
    let passes = if task.job.is_fraction() { 2.0 } else { 1.0 };
    (on_cpu - on_gpu) * passes * cells as f64 * 1e-9 > GPU_START_SECONDS
}

#[cfg(test)]
mod tests {
    use super::*;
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
        let masked = Task { has_nodata: true, stats: true, ..task(1, Shape::Box) };
        assert!(!gpu_repays(&masked, 1 << 40, 2));
    }
}
