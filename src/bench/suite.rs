//! The workloads and board sizes of the standard suite.

use super::work::{BenchResult, Workload};
use crate::api::Sweep;
use crate::error::Result;
use crate::grid::{Shape, Window};

const LIFE_STEPS: u64 = 200;

pub struct SuiteEntry {
    pub work: Workload,
    /// The default sides of the boards.
    pub sides: &'static [u64],
    /// Whether to also time the reference, a single CPU thread and the GPU's `cell` kernel.
    pub has_all_rows: bool,
}

impl SuiteEntry {
    pub fn full(work: Workload) -> Self {
        Self { work, sides: &[256, 1024, 4096, 16384], has_all_rows: true }
    }
}

/// Returns the workloads, roughly from the most bus traffic per cell to the least.
pub fn standard() -> Result<Vec<SuiteEntry>> {
    let count = Sweep::count(Window::default());
    let disc = Sweep::count(Window::new(50)?.shape(Shape::Disc));
    let life = Sweep::filter(Window::default(), ["B3/S23".parse()?], LIFE_STEPS);
    let work = |sweep: &Sweep, result| Workload::new(sweep.job.operation.clone(), result);
    let generated = Workload { is_generated: true, ..work(&count, Some(BenchResult::Stats)) };
    let brief = |work, sides: &'static [u64]| SuiteEntry { work, sides, has_all_rows: false };
    Ok(vec![
        SuiteEntry::full(work(&count, None)),
        SuiteEntry::full(work(&Sweep::squares(), None)),
        brief(work(&count, Some(BenchResult::Heatmap)), &[4096, 16384, 65536]),
        brief(generated, &[4096, 16384, 65536, 262_144]),
        brief(work(&disc, None), &[512, 2048, 8192]),
        brief(work(&life, None), &[256, 1024, 4096, 16384]),
    ])
}
