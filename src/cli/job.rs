//! The subcommand of each operation: `count`, `squares`, `filter` and `components`.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use clap::{Arg, ArgMatches, Args as _, FromArgMatches, value_parser};

use super::args::ProcessArgs;
use super::figure_args::FigureArgs;
use super::files::{self, is_dash};
use super::input_args::InputArgs;
use super::{process, sites, stats};
use crate::error::{Error, Result};
use crate::job::{Job, Operation, RunOptions};
use crate::{Destination, Format, Length, Output, Summary, Sweep};

/// The largest grid that is printed on a terminal without being asked for.
const MAX_PRINTED_COLUMNS: u128 = 120;
const MAX_PRINTED_ROWS: u128 = 200;

// The flags that all operations share.
#[derive(Debug, clap::Args)]
pub struct JobArgs {
    #[command(flatten)]
    pub input: InputArgs,
    /// Write the grid, in the format that the extension names; - is standard output
    #[arg(short, long, value_name = "FILE", help_heading = "Results")]
    output: Option<PathBuf>,
    /// The grid's format
    #[arg(long, value_name = "FORMAT", help_heading = "Results")]
    to: Option<Format>,
    /// Make the grid coarser: the mean of each N × N cells, or their maximum with --reduce max; on a map, N may be a length such as 1km
    #[arg(long, value_name = "N", help_heading = "Results")]
    block: Option<Length>,
    /// Print the summary, in place of what standard output would have shown
    #[arg(long, value_name = "FORM", num_args = 0..=1, require_equals = true, default_missing_value = "text", help_heading = "Results")]
    stats: Option<StatsForm>,
    #[command(flatten)]
    pub figure: FigureArgs,
    #[command(flatten)]
    pub options: RunOptions,
    #[command(flatten)]
    process: ProcessArgs,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum StatsForm {
    Text,
    Json,
}

/// Adds the shared flags to a subcommand, if it is an operation's.
pub fn add_shared_flags(command: clap::Command) -> clap::Command {
    let Ok(operation) = Operation::named(command.get_name()) else { return command };
    let list = operation.properties().list_help.map(|help| {
        let list = Arg::new("list").long("list").value_name("FILE").help(help);
        list.value_parser(value_parser!(PathBuf)).help_heading("Results")
    });
    let about = command.get_about().cloned().unwrap_or_default();
    let at = matches!(operation, Operation::Count(_)).then(|| {
        let help = "In place of the grid, write a CSV table of the results at these points, which are in the input's units";
        let at = Arg::new("at").long("at").value_name("POINTS").help(help).help_heading("Results");
        at.value_parser(value_parser!(PathBuf)).conflicts_with_all(["to", "block", "stats", "heatmap", "tiles", "breaks"])
    });
    JobArgs::augment_args(command.next_help_heading(None)).args(list).args(at).about(about)
}

/// `matches` are those of the operation's subcommand.
pub fn run(mut operation: Operation, matches: &ArgMatches) -> Result<()> {
    let args = JobArgs::from_arg_matches(matches).unwrap_or_else(|error| error.exit());
    // Options and outputs are checked first, so that a bad one is found before a long read.
    operation.check()?;
    let properties = operation.properties();
    let stdout = Path::new("-");
    if let Ok(Some(points)) = matches.try_get_one::<PathBuf>("at") {
        return run_at(operation, args, points);
    }
    let list = properties.list_help.and_then(|_| matches.get_one::<PathBuf>("list"));
    let grid = args.output.as_deref().or(args.to.map(|_| stdout));
    let paths = [grid, list.map(PathBuf::as_path), args.figure.heatmap.as_deref()];
    let printed = files::count_printed(paths.into_iter().flatten())?;
    if printed > 0 && args.stats.is_some() {
        args.process.note(
            "--stats takes the place of what standard output would have shown; name a file to get both",
        );
    }
    let names_output = paths.iter().any(Option::is_some) || args.figure.tiles.is_some();
    let [grid, list, heatmap] =
        paths.map(|path| path.filter(|path| args.stats.is_none() || !is_dash(path)));
    let prints_grid = !names_output && properties.headline_key.is_none() && args.stats.is_none();
    let grid = grid.or(prints_grid.then_some(stdout));
    if args.block.is_some() && grid.is_none() {
        return Err(Error::options("--block makes the grid coarser; name its file with -o"));
    }

    let style = args.figure.style()?.breaks(properties.breaks)?;
    args.process.set_threads();
    if names_output {
        process::clean_up_on_signals();
    }
    let format = grid.map(|path| files::named_format(path, args.to)).transpose()?.flatten();
    grid.zip(format).map(|(path, format)| files::check_shown(path, format)).transpose()?;
    heatmap.map(|path| files::check_shown(path, Format::Png)).transpose()?;
    let mut grid = grid.map(files::destination).transpose()?;
    let mut outputs = Vec::new();
    outputs.extend(list.map(files::destination).transpose()?.map(Output::list));
    outputs.extend(heatmap.map(files::destination).transpose()?.map(Output::heatmap));
    outputs.extend(args.figure.tiles.as_ref().map(Output::tiles).transpose()?);

    let input = args.input.open(properties.suits_points)?;

    let is_terminal = std::io::stdout().is_terminal();
    let extent = args.options.region_in(&input.0.info)?.unwrap_or(input.extent());
    let side = u128::from(args.block.and_then(Length::in_cells).unwrap_or(1));
    let is_large =
        extent.width > MAX_PRINTED_COLUMNS * side || extent.height > MAX_PRINTED_ROWS * side;
    let mut form = args.stats;
    if prints_grid && is_terminal && is_large {
        grid = None;
        form = Some(StatsForm::Text);
        args.process
            .note("the grid is too large to read here; -o FILE saves it, and --to text prints it");
    }
    let goes_to_terminal = is_terminal && args.output.as_deref().is_none_or(is_dash);
    let format = format.unwrap_or(match properties.makes_board {
        true if goes_to_terminal => Format::Game,
        true => Format::Pbm,
        false if input.0.info.is_json => Format::Json,
        false => Format::Text,
    });
    if let Some(grid) = grid.map(|destination| Output::grid(destination, format)) {
        outputs.push(args.block.into_iter().try_fold(grid, Output::block)?);
    }

    let headline_key = properties.headline_key;
    let prints_summary = form.is_some() || headline_key.is_some() && printed == 0;
    if form == Some(StatsForm::Text) {
        operation.prepare_stats_lines();
    }
    let render = |summary: &Summary| match form {
        Some(StatsForm::Text) => stats::text(&operation, summary) + "\n",
        Some(StatsForm::Json) => stats::json(&operation, summary) + "\n",
        None => format!("{}\n", operation.stats_json(summary)[headline_key.unwrap_or_default()]),
    };
    outputs.extend(prints_summary.then(|| Output::summary(Destination::stdout(), render)));
    let sweep = Sweep::of(Job { operation: operation.clone(), options: args.options });
    let sweep = args.process.with_progress(sweep.stats(form.is_some()));
    sweep.run(input, outputs.into_iter().map(|output| output.style(&style))).map(drop)
}

fn run_at(operation: Operation, args: JobArgs, points: &Path) -> Result<()> {
    let path = args.output.as_deref().unwrap_or(Path::new("-"));
    if Format::from_path(path).is_some_and(|format| !matches!(format, Format::Csv | Format::Text)) {
        return Err(Error::options(format!(
            "{}: --at writes a CSV table; name it FILE.csv",
            path.display()
        )));
    }
    if is_dash(points) && is_dash(&args.input.path) {
        return Err(Error::options("the input and --at cannot both be standard input"));
    }
    args.process.set_threads();
    process::clean_up_on_signals();
    let table = files::destination(path)?;
    let sweep = args.process.with_progress(Sweep::of(Job { operation, options: args.options }));
    sites::run(&sweep, args.input.open(false)?, points, table)
}
