//! `bench`.

use std::io::IsTerminal;

use bitsweep::{Bench, BenchFormat};
use indicatif::{ProgressBar, ProgressFinish};

use super::args::{BenchArgs, BenchJob};
use super::{Failure, console, files, process};

pub fn run(args: &BenchArgs) -> Result<(), Failure> {
    let window = args.window.window()?;
    let mut bench = Bench::new()
        .count((args.job != Some(BenchJob::Squares)).then_some(window))
        .squares(args.job != Some(BenchJob::Count));
    if !args.sizes.is_empty() {
        bench = bench.sizes(&args.sizes)?;
    }
    if let Some(adapter) = &args.adapter {
        bench = bench.adapter(adapter);
    }
    if !args.quiet && std::io::stderr().is_terminal() {
        // It moves only between measurements, so that no thread competes with them.
        let line = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
        bench = bench.observe(move |step| line.set_message(format!("measuring {step}")));
    }
    bitsweep::set_threads(args.threads.map_or(0, usize::from));

    args.chart.as_deref().map(files::check_png).transpose()?;
    let wanted = [
        (&args.export_json, BenchFormat::Json),
        (&args.export_csv, BenchFormat::Csv),
        (&args.export_markdown, BenchFormat::Markdown),
        (&args.chart, BenchFormat::Chart),
    ];
    let wanted: Vec<_> =
        wanted.into_iter().filter_map(|(path, format)| Some((path.as_deref()?, format))).collect();
    let printed = files::count_printed(wanted.iter().map(|&(path, _)| path))?;
    process::tidy_up_on_signals();
    let exports = wanted.into_iter().map(|(path, format)| Ok((files::destination(path)?, format)));
    let report = bench.run(exports.collect::<Result<Vec<_>, Failure>>()?)?;
    drop(bench);
    if printed == 0 { console::print(report) } else { Ok(()) }
}
