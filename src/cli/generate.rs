//! `generate`.

use std::path::Path;

use bitsweep::{Backend, Format, Generator, Output, Sweep};

use super::args::{GenerateArgs, ResourceArgs};
use super::{Failure, files, job, process};

pub fn run(args: &GenerateArgs) -> Result<(), Failure> {
    let board = Generator::new(args.size.0, args.size.1)?.seed(args.seed).pattern(args.pattern);
    let board = match args.mines {
        Some(mines) => board.mines(mines),
        None => board.density(args.density),
    }?;
    let path = args.output.as_deref().unwrap_or(Path::new("-"));
    let format = files::named_format(path, args.to)?.unwrap_or(Format::Pbm);
    files::check_shown(path, format)?;
    process::tidy_up_on_signals();

    // In a pipe, the next command draws the progress bar.
    let resources =
        ResourceArgs { quiet: args.resources.quiet || files::is_dash(path), ..args.resources };
    let sweep = job::with_resources(Sweep::cells().backend(Backend::Cpu), &resources);
    sweep.run(&board, [Output::grid(files::destination(path)?, format)])?;
    Ok(())
}
