//! `count`, `squares` and `filter`.

use std::io::IsTerminal;
use std::path::Path;

use bitsweep::{Destination, Format, Length, Output, Summary, Sweep};

use super::args::{JobArgs, ResourceArgs, SquaresArgs, StatsForm};
use super::files::{self, is_dash};
use super::window_args::{CountArgs, FilterArgs};
use super::{Failure, console, process, stats};

/// The largest grid that is printed on a terminal unasked.
const READABLE: (u128, u128) = (120, 200);

/// Where a summary for people cuts fractions that have no classes.
const TENTHS: [f64; 9] = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9];

#[derive(Clone, Copy)]
pub enum Task<'a> {
    Count(&'a CountArgs),
    Squares(&'a SquaresArgs),
    Filter(&'a FilterArgs),
}

pub fn run(args: &JobArgs, task: Task<'_>) -> Result<(), Failure> {
    let squares = if let Task::Squares(squares) = task { Some(squares) } else { None };
    // A bad window is found before a long read.
    let counting = if let Task::Count(count) = task { Some(count.sweep()?) } else { None };
    let stdout = Path::new("-");
    let list = squares.and_then(|squares| squares.list.as_deref());
    let grid = args.output.as_deref().or(args.to.map(|_| stdout));
    let paths = [grid, list, args.figure.heatmap.as_deref()];
    let printed = files::count_printed(paths.into_iter().flatten())?;
    if printed > 0 && args.stats.is_some() && !args.resources.quiet {
        console::remark(
            "note",
            "--stats takes the place of what standard output would have shown; name a file to get both",
        );
    }
    let is_named = paths.iter().any(Option::is_some) || args.figure.tiles.is_some();
    let [grid, list, heatmap] =
        paths.map(|path| path.filter(|path| args.stats.is_none() || !is_dash(path)));
    let prints_unasked = !is_named && squares.is_none() && args.stats.is_none();
    let grid = grid.or(prints_unasked.then_some(stdout));

    if args.block.is_some() && grid.is_none() {
        return Err(Failure::usage("--block makes the grid coarser; name its file with -o"));
    }

    // Outputs are opened first, so that a bad one is found before a long read.
    let style = args.figure.style()?;
    bitsweep::set_threads(args.resources.threads.map_or(0, usize::from));
    if is_named {
        process::tidy_up_on_signals();
    }
    let format = grid.map(|path| files::named_format(path, args.to)).transpose()?.flatten();
    for (path, format) in [(grid, format), (heatmap, Some(Format::Png))] {
        path.zip(format).map(|(path, format)| files::check_shown(path, format)).transpose()?;
    }
    let mut grid = grid.map(files::destination).transpose()?;
    let mut outputs = Vec::new();
    outputs.extend(list.map(files::destination).transpose()?.map(Output::list));
    outputs.extend(heatmap.map(files::destination).transpose()?.map(Output::heatmap));
    outputs.extend(args.figure.tiles.as_ref().map(Output::tiles).transpose()?);

    let input = args.input.open(&args.input.read_options()?.prefer_points(squares.is_some()))?;

    let mut form = args.stats;
    let extent = args.region.unwrap_or(input.extent());
    let side = u128::from(args.block.and_then(Length::in_cells).unwrap_or(1));
    if prints_unasked
        && std::io::stdout().is_terminal()
        && (extent.width > READABLE.0 * side || extent.height > READABLE.1 * side)
    {
        (grid, form) = (None, Some(StatsForm::Text));
        if !args.resources.quiet {
            console::remark(
                "note",
                "the grid is too large to read here; -o FILE saves it, and --to text prints it",
            );
        }
    }
    let format = format.unwrap_or(match task {
        Task::Filter(_)
            if grid.is_some()
                && args.output.as_deref().is_none_or(is_dash)
                && std::io::stdout().is_terminal() =>
        {
            Format::Game
        }
        Task::Filter(_) => Format::Pbm,
        _ if input.is_json() => Format::Json,
        _ => Format::Text,
    });
    if let Some(grid) = grid.map(|destination| Output::grid(destination, format)) {
        outputs.push(args.block.into_iter().try_fold(grid, Output::block)?);
    }

    let (mut sweep, mut legend) =
        (counting.unwrap_or_else(Sweep::squares), stats::Legend::default());
    match task {
        Task::Filter(filter) => (sweep, legend.steps) = (filter.sweep(&input)?, Some(filter.steps)),
        Task::Count(count) => {
            (legend.breaks, legend.is_percent) = (count.breaks.clone(), count.is_percent());
            if count.is_fraction() && count.breaks.is_empty() && form == Some(StatsForm::Text) {
                (sweep, legend.breaks, legend.is_tenths) =
                    (sweep.breaks(&TENTHS)?, TENTHS.to_vec(), true);
            }
        }
        Task::Squares(_) => {}
    }
    sweep = with_resources(sweep, &args.resources);
    sweep =
        sweep.backend(args.backend).kernel(args.kernel).verify(args.verify).stats(form.is_some());
    if let Some(adapter) = &args.adapter {
        sweep = sweep.adapter(adapter);
    }
    if let Some(region) = args.region {
        sweep = sweep.region(region);
    }
    let style = match task {
        Task::Count(count) => style.breaks(&count.breaks)?,
        _ => style,
    };
    let render = move |summary: &Summary| match (form, summary.squares) {
        (Some(StatsForm::Text), _) => stats::text(summary, &legend) + "\n",
        (Some(StatsForm::Json), _) => stats::json(summary, &legend) + "\n",
        (None, squares) => format!("{}\n", squares.unwrap_or_default()),
    };
    if form.is_some() || squares.is_some() && printed == 0 {
        outputs.push(Output::summary(Destination::stdout(), render));
    }
    sweep.run(input, outputs.into_iter().map(|output| output.style(&style)))?;
    Ok(())
}

pub fn with_resources(sweep: Sweep, args: &ResourceArgs) -> Sweep {
    bitsweep::set_threads(args.threads.map_or(0, usize::from));
    let sweep = if args.quiet { sweep } else { console::narrated(sweep) };
    match args.memory {
        Some(bytes) => sweep.memory(bytes),
        None => sweep,
    }
}
