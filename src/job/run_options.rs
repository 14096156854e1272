//! The options that every operation has: which cells get results, and where the job runs.

use serde::{Deserialize, Serialize};

use crate::engine::gpu::Kernel;
use crate::grid::Extent;
use crate::keyword::keyword_enum;
use crate::options::as_text;

keyword_enum! {
    /// Where a job runs. Every choice gives the same bytes.
    ///
    /// ```
    /// use bitsweep::{Backend, Board, Sweep};
    ///
    /// let board = Board::from_rows(&[[true; 2]; 2])?;
    /// let summary = Sweep::squares().backend("cpu".parse()?).run(&board, [])?;
    /// assert_eq!(summary.backend, Backend::Cpu);
    /// # Ok::<(), bitsweep::Error>(())
    /// ```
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

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args), command(next_help_heading = "Where it runs"))]
#[serde(default)]
pub struct RunOptions {
    /// Give every output for this rectangle alone
    #[cfg_attr(feature = "cli", arg(long, value_name = "X,Y,W,H", allow_hyphen_values = true))]
    #[cfg_attr(feature = "cli", arg(value_parser = <Extent as crate::options::OptionText>::from_text))]
    #[cfg_attr(feature = "cli", arg(help_heading = "Results"))]
    #[serde(with = "as_text")]
    pub region: Option<Extent>,
    /// As --region, in a map's own coordinates or the points' own: the cells whose centres lie within
    #[cfg_attr(
        feature = "cli",
        arg(long, value_name = "XMIN,YMIN,XMAX,YMAX", allow_hyphen_values = true)
    )]
    #[cfg_attr(feature = "cli", arg(value_parser = <[f64; 4] as crate::options::OptionText>::from_text))]
    #[cfg_attr(feature = "cli", arg(help_heading = "Results"))]
    #[serde(with = "as_text")]
    pub bounds: Option<[f64; 4]>,
    /// auto lets a hardware GPU join a long job; gpu takes any adapter
    #[cfg_attr(feature = "cli", arg(long, default_value_t))]
    pub backend: Backend,
    /// Which adapter, of those that `devices` lists
    #[cfg_attr(feature = "cli", arg(long, value_name = "NAME|INDEX"))]
    pub adapter: Option<String>,
    /// One GPU thread a cell, or one for many bit-packed cells
    #[cfg_attr(feature = "cli", arg(long, default_value_t))]
    pub kernel: Kernel,
    /// Check every cell against a second computation; exit with 1 on a difference
    #[cfg_attr(feature = "cli", arg(long))]
    pub verify: bool,
    /// A budget for working buffers, such as 256KiB or 2GiB
    #[cfg_attr(feature = "cli", arg(long, value_name = "SIZE", value_parser = crate::units::parse_bytes))]
    pub memory: Option<u64>,
}
