//! The subcommand of each operation: `count`, `squares`, `filter` and `components`.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use clap::{Arg, ArgMatches, Args as _, FromArgMatches, value_parser};

use super::args::ProcessArgs;
use super::figure_args::FigureArgs;
use super::files::{self, is_dash};
use super::{batch, input, process, sites, stats};
use crate::error::{Error, Result};
use crate::job::{Job, Operation, RunOptions};
use crate::message::escape_controls;
use crate::{Destination, Format, Heatmap, Length, Output, ReadOptions, Summary, Sweep};

/// The largest grid that is printed on a terminal without being asked for.
const MAX_PRINTED_COLUMNS: u128 = 120;
const MAX_PRINTED_ROWS: u128 = 200;

// The flags that all operations share.
#[derive(Debug, clap::Args)]
pub struct JobArgs {
    /// Boards or lists of points; - is standard input, and random:WxH,… a generated board
    #[arg(value_name = "INPUT", required = true)]
    pub inputs: Vec<PathBuf>,
    #[command(flatten)]
    pub read_options: ReadOptions,
    /// Write the grid, in the format that the extension names; - is standard output, and {} the input's name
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
    pub process: ProcessArgs,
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

/// A command line whose options have been checked. It can run on any number of inputs.
pub struct JobCommand {
    pub args: JobArgs,
    operation: Operation,
    style: Heatmap,
    /// The outputs' names, which may hold `{}`. Under `--at`, the table takes the grid's place.
    grid: Option<PathBuf>,
    list: Option<PathBuf>,
    heatmap: Option<PathBuf>,
    format: Option<Format>,
    pub at: Option<PathBuf>,
    /// Whether the grid goes to standard output because no output is named.
    prints_grid: bool,
    prints_summary: bool,
}

/// `matches` are those of the operation's subcommand.
pub fn run(operation: Operation, matches: &ArgMatches) -> Result<()> {
    // Options and outputs are checked first, so that a bad one is found before a long read.
    let command = JobCommand::new(operation, matches)?;
    command.args.process.set_threads();
    if command.outputs().any(|path| !is_dash(path)) {
        process::clean_up_on_signals();
    }
    match &command.args.inputs[..] {
        [path] => command
            .run(path, Destination::stdout(), |sweep| command.args.process.with_progress(sweep)),
        _ => batch::run(&command),
    }
}

impl JobCommand {
    fn new(operation: Operation, matches: &ArgMatches) -> Result<Self> {
        let args = JobArgs::from_arg_matches(matches).unwrap_or_else(|error| error.exit());
        operation.check()?;
        let properties = operation.properties();
        let stdout = Path::new("-");
        let [at, list] = ["at", "list"].map(|id| matches.try_get_one::<PathBuf>(id).ok().flatten());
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
        let prints_grid =
            !names_output && properties.headline_key.is_none() && args.stats.is_none();
        let grid = grid.or(prints_grid.then_some(stdout));
        if args.block.is_some() && grid.is_none() {
            return Err(Error::options("--block makes the grid coarser; name its file with -o"));
        }

        let style = args.figure.style(properties.breaks)?;
        let format = match (grid, at) {
            (Some(table), Some(points)) => {
                sites::check(table, points, &args.inputs).map(|()| None)?
            }
            (Some(grid), None) => files::named_format(grid, args.to)?,
            (None, _) => None,
        };
        grid.zip(format).map(|(path, format)| files::check_shown(path, format)).transpose()?;
        heatmap.map(|path| files::check_shown(path, Format::Png)).transpose()?;
        let [grid, list, heatmap] = [grid, list, heatmap].map(|path| path.map(Path::to_owned));
        let prints_summary =
            args.stats.is_some() || properties.headline_key.is_some() && printed == 0;
        let at = at.cloned();
        Ok(Self {
            args,
            operation,
            style,
            grid,
            list,
            heatmap,
            format,
            at,
            prints_grid,
            prints_summary,
        })
    }

    /// Returns the names of the outputs, other than the summary.
    pub fn outputs(&self) -> impl Iterator<Item = &Path> {
        let paths = [&self.grid, &self.list, &self.heatmap, &self.args.figure.tiles];
        paths.into_iter().flatten().map(PathBuf::as_path)
    }

    /// Runs on one input. `observed` adds an observer to the sweep.
    pub fn run(
        &self,
        path: &Path,
        summary: Destination<'_>,
        observed: impl FnOnce(Sweep) -> Sweep,
    ) -> Result<()> {
        let Self { args, .. } = self;
        let properties = self.operation.properties();
        let named = |name: &Option<PathBuf>| {
            name.as_ref().map(|name| files::prepare_for(name, path)).transpose()
        };
        let open = |name| named(name)?.map(|path| files::destination(&path)).transpose();
        let mut grid = open(&self.grid)?;
        let mut outputs = Vec::new();
        outputs.extend(open(&self.list)?.map(Output::list));
        outputs.extend(open(&self.heatmap)?.map(Output::heatmap));
        outputs.extend(named(&args.figure.tiles)?.map(Output::tiles).transpose()?);

        let input = input::open(path, &args.read_options, properties.suits_points)?;
        let mut job = Job { operation: self.operation.clone(), options: args.options.clone() };
        if let Some(points) = &self.at {
            let table = grid.expect("by default the table is printed");
            return sites::run(&observed(Sweep::of(job)), input, points, table);
        }

        let shows_grid =
            self.grid.as_deref().is_some_and(is_dash) && std::io::stdout().is_terminal();
        let extent = args.options.region_in(&input.0.info)?.unwrap_or(input.extent());
        let side = u128::from(args.block.and_then(Length::in_cells).unwrap_or(1));
        let is_large =
            extent.width > MAX_PRINTED_COLUMNS * side || extent.height > MAX_PRINTED_ROWS * side;
        let mut form = args.stats;
        if self.prints_grid && shows_grid && is_large {
            grid = None;
            form = Some(StatsForm::Text);
            args.process.note(
                "the grid is too large to read here; -o FILE saves it, and --to text prints it",
            );
        }
        let format = self.format.unwrap_or(match properties.makes_board {
            true if shows_grid => Format::Game,
            true => Format::Pbm,
            false if input.0.info.is_json => Format::Json,
            false => Format::Text,
        });
        if let Some(grid) = grid.map(|destination| Output::grid(destination, format)) {
            outputs.push(args.block.into_iter().try_fold(grid, Output::block)?);
        }

        if form == Some(StatsForm::Text) {
            job.operation.prepare_stats_lines();
        }
        let sweep = observed(Sweep::of(job).stats(form.is_some()));
        let operation = sweep.job.operation.clone();
        let render = move |summary: &Summary| self.render(&operation, form, path, summary);
        let prints_summary = self.prints_summary || form.is_some();
        outputs.extend(prints_summary.then(|| Output::summary(summary, render)));
        sweep.run(input, outputs.into_iter().map(|output| output.style(&self.style))).map(drop)
    }

    fn render(
        &self,
        operation: &Operation,
        form: Option<StatsForm>,
        path: &Path,
        summary: &Summary,
    ) -> String {
        let name = path.to_string_lossy();
        let label = (self.args.inputs.len() > 1).then(|| escape_controls(&name));
        let headline = || {
            let key = operation.properties().headline_key.unwrap_or_default();
            operation.stats_json(summary)[key].to_string()
        };
        match (form, label) {
            (Some(StatsForm::Json), _) => stats::json(operation, &name, summary) + "\n",
            (Some(StatsForm::Text), None) => stats::text(operation, summary) + "\n",
            (Some(StatsForm::Text), Some(label)) => {
                format!("{label}:\n{}\n\n", stats::text(operation, summary))
            }
            (None, None) => headline() + "\n",
            (None, Some(label)) => format!("{label}: {}\n", headline()),
        }
    }
}
