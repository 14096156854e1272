//! Neighbour counts and unit squares on very large bitmaps.

mod error;
mod generate;
mod grid;
mod heatmap;
mod input;
mod keyword;
mod notes;
mod output;
mod units;
mod workers;

pub use error::{Error, ErrorKind, Result};
pub use generate::*;
pub use grid::*;
pub use heatmap::*;
pub use input::*;
pub use output::*;
pub use workers::{set_threads, threads};
