//! Neighbour counts and unit squares on very large bitmaps.

mod bench;
mod engine;
mod error;
mod generate;
mod grid;
mod heatmap;
mod input;
mod keyword;
mod notes;
mod output;
mod pipeline;
mod units;
mod workers;

pub use bench::{Bench, BenchFormat, BenchReport};
pub use engine::gpu::{Adapter, Kernel, adapters};
pub use error::{Error, ErrorKind, Result};
pub use generate::*;
pub use grid::*;
pub use heatmap::*;
pub use input::*;
pub use output::*;
pub use pipeline::*;
pub use workers::{set_threads, threads};
