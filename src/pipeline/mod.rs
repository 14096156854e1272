//! Joins an input, an engine and the outputs into one pass.

mod array;
mod backend;
mod bounds;
mod budget;
pub(crate) mod chunks;
mod engines;
mod feed;
mod filter;
mod filter_job;
mod held;
mod host_blocks;
mod input;
mod job;
mod output;
mod plane;
mod points;
mod report;
mod run;
mod scheduler;
mod sharing;
mod sinks;
mod slot;
mod summary;
mod sweep;
mod tally;
#[cfg(test)]
mod tests;
mod verify;
mod worker;

pub use array::{Array, Element};
pub use backend::{Backend, simd_level};
pub(crate) use engines::MakeEngine;
pub use input::Input;
pub(crate) use output::check_files_apart;
pub use output::{Output, Rows};
pub use report::Event;
pub use summary::{CountStats, LayerStats, SquareStats, Summary};
pub use sweep::{Sweep, corners, count, squares};
pub(crate) use {input::Cells, points::PointList};
