//! The `demo` subcommand: `count` and `squares` on built-in inputs, on every available backend.

use std::path::Path;

use indicatif::HumanCount;

use super::{console, process};
use crate::{
    Backend, Destination, Error, Generator, Heatmap, Input, Output, Pattern, Points, Result,
    Summary, Sweep, Window,
};

pub fn run(folder: &Path) -> Result<()> {
    std::fs::create_dir_all(folder).map_err(|cause| Error::io(folder.display(), &cause))?;
    process::clean_up_on_signals();

    let small = Generator::new(16, 12)?.mines(36)?.seed(5).board()?;
    let large = Generator::new(8192, 6144)?.pattern(Pattern::Clustered).seed(3).board()?;
    let count = Sweep::count(Window::default());
    show(&count, &folder.join("small-board.png"), || Input::from(&small).named("a small board"))?;
    show(&count, &folder.join("clustered.png"), || Input::from(&large).named("a clustered board"))?;
    let point_set = || Input::from(points()).named("a set of points");
    show(&Sweep::squares(), &folder.join("points.png"), point_set)?;

    if crate::adapters().is_empty() {
        console::print("No GPU adapter was found, so only the CPU ran.")?;
    }
    console::print(
        "Each time is one run with the totals, from memory. `bitsweep bench` measures with care.",
    )
}

/// Returns a ring with gaps in it, and a few stray points.
fn points() -> Points {
    let plane = (-9..=9_i64).flat_map(|y| (-12..=12_i64).map(move |x| [x, y]));
    let chosen = |&[x, y]: &[i64; 2]| {
        let on_ring = (14..=72).contains(&(x * x * 3 / 5 + y * y));
        let is_flipped = (7 * x * x + 13 * y * y + 5 * x * y + 3 * x + 11 * y).rem_euclid(17) == 0;
        on_ring != is_flipped
    };
    plane.filter(chosen).collect()
}

/// Draws the sweep's figure at `path`, and verifies and times it on each backend.
fn show<'a>(sweep: &Sweep, path: &Path, input: impl Fn() -> Input<'a>) -> Result<()> {
    let job = sweep.job.operation.name();
    let gpu = (!crate::adapters().is_empty()).then_some(Backend::Gpu);
    for backend in [Backend::Cpu].into_iter().chain(gpu) {
        let sweep = sweep.clone().backend(backend).stats(true);
        // The verified run also compiles the shaders, so the timed one does not.
        let figure = (backend == Backend::Cpu).then(|| Destination::file(path)).transpose()?;
        let style = Heatmap::new().size(640)?;
        let figure = figure.map(|file| Output::heatmap(file).style(&style));
        let verified = sweep.clone().verify(true).run(input(), figure)?;
        if backend == Backend::Cpu {
            let totals = describe_totals(&verified);
            console::print(format_args!("{job} on {}: {totals}", verified.extent))?;
        }
        let milliseconds = 1e3 * sweep.run(input(), [])?.seconds;
        let device = verified.device;
        console::print(format_args!("  {backend} {milliseconds:9.3} ms, verified   {device}"))?;
    }
    console::print(format_args!("  drawn in {}\n", path.display()))
}

fn describe_totals(summary: &Summary) -> String {
    let Some(stats) = &summary.count_stats else {
        return format!("{} unit squares", HumanCount(summary.squares.unwrap_or_default()));
    };
    let [mines, isolated] = [stats.set, stats.histogram[0]].map(HumanCount);
    format!("{mines} mines, {isolated} cells with none around them")
}
