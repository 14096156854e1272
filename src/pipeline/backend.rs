//! Where a job runs.

use crate::engine::SimdLevel;
use crate::engine::gpu::Kernel;
use crate::keyword::keyword_enum;

keyword_enum! {
    /// Where a job runs. Every choice gives the same bytes.
    #[derive(Default)]
    Backend, "backend" {
        /// The CPU, joined by a hardware GPU if the job is long and the GPU speeds it up. If the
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

/// Where the user asked a job to run.
#[derive(Debug, Clone, Default)]
pub struct Placement {
    pub backend: Backend,
    pub adapter: Option<String>,
    pub kernel: Kernel,
    pub verify: bool,
}

/// What a band runs on. As a number, it picks one of a pair.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Cpu,
    Gpu,
}
