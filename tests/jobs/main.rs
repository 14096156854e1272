//! Whole jobs, through the library and through the real binary.

#[path = "../common/mod.rs"]
mod common;

mod arrays;
mod batches;
mod bench;
mod command_line;
mod components;
mod drawn;
mod filter;
mod generated;
mod generator;
mod ground;
#[cfg(unix)]
mod guide;
mod layers;
mod model;
mod options;
mod places;
mod plane;
mod points;
mod shared_cells;
mod stacks;
mod streaming;
mod windows;

use bitsweep::{Backend, Kernel, Sweep};
use common::for_all;

fn has_gpu() -> bool {
    common::available("a GPU adapter", !bitsweep::adapters().is_empty())
}

/// Returns the flags for each available engine.
fn engines() -> &'static [&'static str] {
    let all = &["--backend cpu", "--backend gpu", "--backend gpu --kernel cell"];
    if has_gpu() { all } else { &all[..1] }
}

/// Returns a function for each available engine, which selects it on a sweep.
fn placements() -> Vec<fn(Sweep) -> Sweep> {
    let all: [fn(Sweep) -> Sweep; 3] = [
        |sweep| sweep.backend(Backend::Cpu),
        |sweep| sweep.backend(Backend::Gpu),
        |sweep| sweep.backend(Backend::Gpu).kernel(Kernel::Cell),
    ];
    all[..engines().len()].to_vec()
}
