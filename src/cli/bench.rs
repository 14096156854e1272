//! `bench`.

use std::io::IsTerminal;
use std::path::PathBuf;

use bitsweep::{Bench, BenchFormat, BenchResult, Input, Rule, Sweep, Window};
use clap::{ValueEnum, value_parser};
use indicatif::{ProgressBar, ProgressFinish};

use super::input_args::InputArgs;
use super::parse::word;
use super::window_args::CountArgs;
use super::{Failure, console, files, process};

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
enum BenchJob {
    Count,
    Squares,
    Filter,
}

#[derive(Debug, clap::Args)]
#[command(mut_arg("path", |input| input.required(false)))]
#[command(mut_group("InputArgs", |flags| flags.requires("path")))]
pub struct BenchArgs {
    /// The sides of the random boards [default: those that fit in about a minute]
    #[arg(long, value_name = "SIDES", value_delimiter = ',', conflicts_with = "path")]
    sizes: Vec<u32>,
    /// One job only [default: count for an INPUT, and otherwise six kinds of work]
    #[arg(long)]
    job: Option<BenchJob>,
    /// What each row must produce [default: the number of squares, or the grid]
    #[arg(long, value_parser = word(BenchResult::ALL, BenchResult::name))]
    result: Option<BenchResult>,
    /// Which adapter, of those that `devices` lists
    #[arg(long, value_name = "NAME|INDEX")]
    adapter: Option<String>,
    /// CPU threads [default: one a core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=4096))]
    threads: Option<u16>,
    /// Show no progress
    #[arg(short, long)]
    quiet: bool,

    /// Save one self-contained page with the verdict, the charts and the tables
    #[arg(long, value_name = "FILE", help_heading = "Exports")]
    export_html: Option<PathBuf>,
    /// Save every run's time as JSON; - is standard output
    #[arg(long, value_name = "FILE", help_heading = "Exports")]
    export_json: Option<PathBuf>,
    /// Save the table as CSV
    #[arg(long, value_name = "FILE", help_heading = "Exports")]
    export_csv: Option<PathBuf>,
    /// Save the tables and the verdict as Markdown
    #[arg(long, value_name = "FILE", help_heading = "Exports")]
    export_markdown: Option<PathBuf>,
    /// Draw the verdict, the times, and the GPU's time split by phase
    #[arg(long, value_name = "FILE.png", help_heading = "Exports")]
    chart: Option<PathBuf>,

    #[command(flatten)]
    input: Option<InputArgs>,
    #[command(flatten)]
    count: CountArgs,

    /// A rule of filter, which may be given several times [default: an RLE input's own]
    #[arg(long, value_name = "RULE", help_heading = "Rules")]
    rule: Vec<Rule>,
    /// How many times the rules are applied [default: 1]
    #[arg(long, value_name = "N", help_heading = "Rules")]
    steps: Option<u64>,
}

impl BenchArgs {
    /// The job that is named, or that its options imply.
    fn job(&self) -> Result<Option<BenchJob>, Failure> {
        let has_rules = !self.rule.is_empty() || self.steps.is_some();
        let job = self.job.or(has_rules.then_some(BenchJob::Filter));
        match job {
            Some(BenchJob::Filter) if self.count.has_result_options() => Err(Failure::usage(
                "--fraction, --percent, --only-set and --breaks are for --job count",
            )),
            Some(BenchJob::Count | BenchJob::Squares) if has_rules => {
                Err(Failure::usage("--rule and --steps are for --job filter"))
            }
            _ => Ok(job),
        }
    }

    fn choose_work(&self, input: Option<&Input<'_>>) -> Result<Bench, Failure> {
        let (bench, window) = (Bench::new(), &self.count.window);
        Ok(match self.job()? {
            Some(BenchJob::Filter) => {
                bench.sweep(window.footprint.filter(&self.rule, self.steps.unwrap_or(1), input)?)
            }
            Some(BenchJob::Squares) => bench.sweep(Sweep::squares()),
            Some(BenchJob::Count) => bench.sweep(self.count.sweep()?),
            None if input.is_some() => bench.sweep(self.count.sweep()?),
            None if window.window().is_ok_and(|window| window == Window::default())
                && self.count.breaks.is_empty() =>
            {
                bench
            }
            None => bench.sweep(self.count.sweep()?).squares(true),
        })
    }
}

pub fn run(args: &BenchArgs) -> Result<(), Failure> {
    // A bad option or export is found before a long read.
    let is_squares = args.job()? == Some(BenchJob::Squares);
    drop(args.count.sweep()?);
    bitsweep::set_threads(args.threads.map_or(0, usize::from));
    args.chart.as_deref().map(files::check_png).transpose()?;
    let wanted = [
        (&args.export_html, BenchFormat::Html),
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
    let exports = exports.collect::<Result<Vec<_>, Failure>>()?;

    let open = |input: &InputArgs| input.open(&input.read_options()?.prefer_points(is_squares));
    let input = args.input.as_ref().map(open).transpose()?;
    let mut bench = args.choose_work(input.as_ref())?.command(&command_line());
    if !args.sizes.is_empty() {
        bench = bench.sizes(&args.sizes)?;
    }
    if let Some(result) = args.result {
        bench = bench.result(result);
    }
    if let Some(adapter) = &args.adapter {
        bench = bench.adapter(adapter);
    }
    if !args.quiet && std::io::stderr().is_terminal() {
        // It moves only between measurements, so that no thread competes with them.
        let line = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
        bench = bench.observe(move |step| line.set_message(format!("measuring {step}")));
    }
    let report = match input {
        Some(input) => bench.run_on(input, exports)?,
        None => bench.run(exports)?,
    };
    drop(bench);
    if printed == 0 { console::print(report) } else { Ok(()) }
}

/// As it could be typed again, without the folder that the binary lies in.
fn command_line() -> String {
    let words: Vec<_> =
        std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    format!("bitsweep {}", shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default())
}
