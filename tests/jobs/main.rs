//! The two jobs, end to end: through the library and through the real binary.

#[path = "../common/mod.rs"]
mod common;

mod bench;
mod command_line;
mod filter;
mod generated;
mod layers;
mod model;
mod points;
mod streaming;
mod windows;

use bitsweep::{Backend, Kernel, Sweep};

fn has_gpu() -> bool {
    common::available("a GPU adapter", !bitsweep::adapters().is_empty())
}

/// The options for each engine that can run here.
fn engines() -> &'static [&'static str] {
    let all = &["--backend cpu", "--backend gpu", "--backend gpu --kernel cell"];
    if has_gpu() { all } else { &all[..1] }
}

/// The same, as settings of a sweep.
fn placements() -> Vec<fn(Sweep) -> Sweep> {
    let all: [fn(Sweep) -> Sweep; 3] = [
        |sweep| sweep.backend(Backend::Cpu),
        |sweep| sweep.backend(Backend::Gpu),
        |sweep| sweep.backend(Backend::Gpu).kernel(Kernel::Cell),
    ];
    all[..engines().len()].to_vec()
}

/// Checks a property on cases that are the same in every run.
fn for_all<S: proptest::strategy::Strategy>(cases: u32, strategy: S, check: impl Fn(S::Value)) {
    use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
    let config =
        Config { cases, failure_persistence: None, max_shrink_iters: 200, ..Config::default() };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let checked = runner.run(&strategy, |case| {
        check(case);
        Ok(())
    });
    checked.unwrap_or_else(|failure| panic!("{failure}"));
}
