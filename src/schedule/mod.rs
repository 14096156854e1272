//! Runs a planned job: cuts the board into bands, divides them between the CPU and a GPU, verifies
//! them, and passes them to the outputs in order. Start reading at `run.rs`.

mod budget;
mod buffers;
mod class_areas;
mod components;
mod context;
mod engines;
mod filter_passes;
mod host_blocks;
mod load_balancer;
mod pass;
mod plane;
mod points;
mod processor;
mod report;
mod run;
mod scheduler;
mod sinks;
mod sites;
mod step_monitor;
mod steps;
mod totals;
mod verify;
mod whole_board;
mod worker;
mod zoned_step;

pub(crate) use components::{ChunkJob, ChunkResult};
pub(crate) use context::Context;
pub(crate) use engines::{Engines, MakeEngine};
pub use report::Event;
pub(crate) use report::{EventObserver, Reporter};
pub(crate) use run::{PreparedRun, Request};
pub(crate) use sinks::{Render, Sinks};
