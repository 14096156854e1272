//! `demo`: both jobs on built-in inputs, on every backend there is.

use std::path::Path;

use bitsweep::{
    Backend, Destination, Generator, Heatmap, Input, Output, Pattern, Points, Summary, Sweep,
    Window,
};
use indicatif::HumanCount;

use super::{Failure, console, process};

pub fn run(folder: &Path) -> Result<(), Failure> {
    std::fs::create_dir_all(folder).map_err(|cause| Failure::io(folder.display(), &cause))?;
    process::tidy_up_on_signals();
    let has_adapter = !bitsweep::adapters().is_empty();
    let demo = Demo {
        folder,
        backends: if has_adapter { &[Backend::Cpu, Backend::Gpu] } else { &[Backend::Cpu] },
    };

    let small = Generator::new(16, 12)?.mines(36)?.seed(5).board()?;
    let large = Generator::new(8192, 6144)?.pattern(Pattern::Clustered).seed(3).board()?;
    let count = Sweep::count(Window::default());
    demo.show("count", &count, "small-board", &|| Input::from(&small).named("a small board"))?;
    demo.show("count", &count, "clustered", &|| Input::from(&large).named("a clustered board"))?;
    demo.show("squares", &Sweep::squares(), "points", &|| {
        Input::from(points()).named("a set of points")
    })?;

    if !has_adapter {
        console::print("No GPU adapter was found, so only the CPU ran.")?;
    }
    console::print(
        "Each time is one run with the totals, from memory. `bitsweep bench` measures with care.",
    )
}

/// A ring with gaps in it, and a few strays.
fn points() -> Points {
    let plane = (-9..=9_i64).flat_map(|y| (-12..=12_i64).map(move |x| [x, y]));
    let chosen = |&[x, y]: &[i64; 2]| {
        let on_ring = (14..=72).contains(&(x * x * 3 / 5 + y * y));
        let is_odd_one = (7 * x * x + 13 * y * y + 5 * x * y + 3 * x + 11 * y).rem_euclid(17) == 0;
        on_ring != is_odd_one
    };
    plane.filter(chosen).collect()
}

struct Demo<'a> {
    folder: &'a Path,
    backends: &'a [Backend],
}

impl Demo<'_> {
    fn show<'a>(
        &self,
        job: &str,
        sweep: &Sweep,
        file: &str,
        input: &dyn Fn() -> Input<'a>,
    ) -> Result<(), Failure> {
        let path = self.folder.join(file).with_extension("png");
        for (index, &backend) in self.backends.iter().enumerate() {
            let sweep = sweep.clone().backend(backend).stats(true);
            // The verified run also compiles the shaders, so the timed one does not.
            let figure = (index == 0).then(|| Destination::file(&path)).transpose()?;
            let style = Heatmap::new().size(640)?;
            let figure = figure.map(|file| Output::heatmap(file).style(&style));
            let verified = sweep.clone().verify(true).run(input(), figure)?;
            if index == 0 {
                console::print(format_args!(
                    "{job} on {}: {}",
                    verified.extent,
                    findings(&verified)
                ))?;
            }
            let milliseconds = 1e3 * sweep.run(input(), [])?.seconds;
            console::print(format_args!(
                "  {backend} {milliseconds:9.3} ms, verified   {}",
                verified.device
            ))?;
        }
        console::print(format_args!("  drawn in {}\n", path.display()))
    }
}

fn findings(summary: &Summary) -> String {
    match (&summary.count_stats, summary.squares) {
        (Some(stats), _) => {
            format!(
                "{} mines, {} cells with none around them",
                HumanCount(stats.set),
                HumanCount(stats.histogram[0])
            )
        }
        (None, squares) => format!("{} unit squares", HumanCount(squares.unwrap_or_default())),
    }
}
