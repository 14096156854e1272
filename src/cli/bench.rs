//! The `bench` subcommand.

use std::io::IsTerminal;
use std::path::PathBuf;

use clap::parser::ValueSource;
use clap::{ArgMatches, ValueEnum};
use indicatif::{ProgressBar, ProgressFinish};

use super::args::ProcessArgs;
use super::input;
use super::{console, files, process};
use crate::error::{Error, Result};
use crate::job::{
    Components, Count, Filter, Operation, OperationSpec, RuleOptions, Squares, WindowOptions,
};
use crate::message::file_name;
use crate::{Bench, BenchFormat, BenchResult, ReadOptions};

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
enum BenchJob {
    Count,
    Squares,
    Filter,
    Components,
}

#[derive(Debug, clap::Args)]
#[command(mut_group("ReadOptions", |flags| flags.requires("path")))]
pub struct BenchArgs {
    /// The sides of the random boards [default: those that fit in about a minute]
    #[arg(long, value_name = "SIDES", value_delimiter = ',', conflicts_with = "path")]
    sizes: Vec<u32>,
    /// One job only [default: count for an INPUT, and otherwise six kinds of work]
    #[arg(long)]
    job: Option<BenchJob>,
    /// What each row must produce [default: the number of squares or components, or else the grid]
    #[arg(long)]
    result: Option<BenchResult>,
    /// Which adapter, of those that `devices` lists
    #[arg(long, value_name = "NAME|INDEX")]
    adapter: Option<String>,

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

    /// A board or a list of points; - is standard input, and random:WxH,… a generated board
    #[arg(value_name = "INPUT")]
    path: Option<PathBuf>,
    #[command(flatten)]
    read_options: ReadOptions,
    #[command(flatten)]
    count: Count,
    #[command(flatten)]
    rules: RuleOptions,
    /// With --job components: those of Minesweeper's blank cells
    #[arg(long)]
    openings: bool,
    #[command(flatten)]
    process: ProcessArgs,
}

impl BenchArgs {
    /// Returns the operations that the flags name or imply. If empty, the standard suite runs.
    fn operations(&self, matches: &ArgMatches) -> Result<Vec<Operation>> {
        let is_given = |id| matches.value_source(id) == Some(ValueSource::CommandLine);
        let has_rules = is_given("rule") || is_given("steps");
        let window = self.count.window.clone();
        let count = Operation::Count(self.count.clone());
        count.check()?;
        let implied =
            has_rules.then_some(BenchJob::Filter).or(self.openings.then_some(BenchJob::Components));
        let job = self.job.or(implied);
        if self.openings && job != Some(BenchJob::Components) {
            return Err(Error::options("--openings is for --job components"));
        }
        let only_edge = WindowOptions { edge: window.edge, ..WindowOptions::default() };
        match job {
            Some(BenchJob::Filter)
                if self.count != (Count { window: window.clone(), ..Count::default() }) =>
            {
                Err(Error::options(
                    "--fraction, --percent, --only-set and --breaks are for --job count",
                ))
            }
            Some(BenchJob::Filter) => {
                Ok(vec![Operation::Filter(Filter { rules: self.rules.clone(), window })])
            }
            Some(_) if has_rules => Err(Error::options("--rule and --steps are for --job filter")),
            Some(BenchJob::Components)
                if self.count != (Count { window: only_edge, ..Count::default() }) =>
            {
                Err(Error::options("of the window's options, --job components takes just --edge"))
            }
            Some(BenchJob::Components) => {
                let RuleOptions { connectivity, .. } = self.rules;
                let (edge, openings) = (window.edge(), self.openings);
                let components = Components { connectivity, edge, openings, ..Default::default() };
                components.check().map(|()| vec![Operation::Components(components)])
            }
            Some(BenchJob::Squares) => Ok(vec![Operation::Squares(Squares {})]),
            Some(BenchJob::Count) => Ok(vec![count]),
            None if self.path.is_some() => Ok(vec![count]),
            None if self.count == Count::default() => Ok(Vec::new()),
            None => Ok(vec![count, Operation::Squares(Squares {})]),
        }
    }
}

pub fn run(args: &BenchArgs, matches: &ArgMatches) -> Result<()> {
    // Check the options and exports first, since reading may take long.
    let operations = args.operations(matches)?;
    args.process.set_threads();
    args.chart.as_deref().map(files::check_png).transpose()?;
    let requested = [
        (&args.export_html, BenchFormat::Html),
        (&args.export_json, BenchFormat::Json),
        (&args.export_csv, BenchFormat::Csv),
        (&args.export_markdown, BenchFormat::Markdown),
        (&args.chart, BenchFormat::Chart),
    ];
    let requested: Vec<_> = requested
        .into_iter()
        .filter_map(|(path, format)| Some((path.as_deref()?, format)))
        .collect();
    let printed = files::count_printed(requested.iter().map(|&(path, _)| path))?;
    process::clean_up_on_signals();
    let exports =
        requested.into_iter().map(|(path, format)| Ok((files::destination(path)?, format)));
    let exports = exports.collect::<Result<Vec<_>>>()?;

    let prefer_points = operations.iter().any(|operation| operation.properties().suits_points);
    let mut bench = Bench::of(operations, command_line(matches));
    if !args.sizes.is_empty() {
        bench = bench.sizes(&args.sizes)?;
    }
    if let Some(result) = args.result {
        bench = bench.result(result);
    }
    if let Some(adapter) = &args.adapter {
        bench = bench.adapter(adapter);
    }
    bench.no_card_note().iter().for_each(|note| args.process.note(note));
    let open = |path| input::open(path, &args.read_options, prefer_points);
    let input = args.path.as_deref().map(open).transpose()?;
    if !args.process.quiet && std::io::stderr().is_terminal() {
        // The spinner has no timer thread, which would disturb the measurements.
        let line = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
        bench = bench.observe(move |text| line.set_message(format!("measuring {text}")));
    }
    let report = match input {
        Some(input) => bench.run_on(input, exports)?,
        None => bench.run(exports)?,
    };
    // Clears the spinner.
    drop(bench);
    if printed == 0 { console::print(report) } else { Ok(()) }
}

/// Returns this process's command line, quoted for a shell and with no file's folders.
fn command_line(matches: &ArgMatches) -> String {
    let files = [
        "path",
        "footprint",
        "export_html",
        "export_json",
        "export_csv",
        "export_markdown",
        "chart",
    ];
    let paths = files.into_iter().filter_map(|id| matches.get_raw(id)).flatten();
    let paths = Vec::from_iter(paths.map(|path| path.to_string_lossy()));
    let shortened = |word: std::ffi::OsString| {
        let word = word.to_string_lossy();
        // A path is a word of its own, or follows `--flag=`.
        let known =
            paths.iter().filter(|path| word.ends_with(&***path)).max_by_key(|path| path.len());
        match known {
            Some(path) => word[..word.len() - path.len()].to_owned() + file_name(path),
            None => word.into_owned(),
        }
    };
    let words = Vec::from_iter(std::env::args_os().skip(1).map(shortened));
    format!("bitsweep {}", shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default())
}
