//! The `generate` subcommand.

use std::path::{Path, PathBuf};

use super::args::ProcessArgs;
use super::{files, process};
use crate::error::Result;
use crate::options::OptionText;
use crate::units::parse_bytes;
use crate::{Backend, Format, Generator, Output, Pattern, Sweep};

#[derive(Debug, clap::Args)]
pub struct GenerateArgs {
    /// The board's width and height
    #[arg(value_name = "WxH", value_parser = <(u64, u64)>::from_text)]
    size: (u64, u64),
    /// The share of cells that are set: 0 to 1
    #[arg(long, value_name = "P", default_value_t = 0.2, allow_negative_numbers = true)]
    density: f64,
    /// Set exactly this many cells
    #[arg(long, value_name = "N", conflicts_with = "density")]
    mines: Option<u64>,
    /// The same seed gives the same board on every machine
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    /// How the set cells are spread
    #[arg(long, default_value_t)]
    pattern: Pattern,
    /// Write to a file, in the format that its extension names [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The format [default: pbm]
    #[arg(long, value_name = "FORMAT")]
    to: Option<Format>,
    #[command(flatten)]
    process: ProcessArgs,
    /// A budget for working buffers, such as 256KiB or 2GiB
    #[arg(long, value_name = "SIZE", value_parser = parse_bytes)]
    memory: Option<u64>,
}

pub fn run(args: &GenerateArgs) -> Result<()> {
    let board = Generator::new(args.size.0, args.size.1)?.seed(args.seed).pattern(args.pattern);
    let board = match args.mines {
        Some(mines) => board.mines(mines),
        None => board.density(args.density),
    }?;
    let path = args.output.as_deref().unwrap_or(Path::new("-"));
    let format = files::named_format(path, args.to)?.unwrap_or(Format::Pbm);
    files::check_shown(path, format)?;
    process::clean_up_on_signals();

    args.process.set_threads();
    let mut sweep = Sweep::cells().backend(Backend::Cpu);
    sweep.job.options.memory = args.memory;
    // In a pipe, the next command draws the progress bar.
    let sweep = if files::is_dash(path) { sweep } else { args.process.with_progress(sweep) };
    sweep.run(&board, [Output::grid(files::destination(path)?, format)])?;
    Ok(())
}
