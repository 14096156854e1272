//! The command line: the only code that prints.

mod args;
mod batch;
mod bench;
mod console;
mod demo;
mod devices;
mod figure_args;
mod files;
mod generate;
mod input;
mod job;
mod process;
mod sites;
mod stats;
#[cfg(test)]
mod tests;
mod view;

use std::process::ExitCode;

use clap::{ArgMatches, CommandFactory, FromArgMatches};

use self::args::{Args, Subcommand};
use crate::error::{ErrorKind, Result};

/// Runs the `bitsweep` command on this process's arguments. It needs the feature `cli`.
pub fn main() -> ExitCode {
    let matches = command().get_matches();
    let args = Args::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let (_, matches) = matches.subcommand().expect("clap requires a subcommand");
    process::prepare();
    let Err(error) = run(args.subcommand, matches) else { return ExitCode::SUCCESS };
    if error.kind() != ErrorKind::ClosedPipe {
        console::print_labelled("error", &error.to_string());
    }
    exit_status(error.kind()).into()
}

fn command() -> clap::Command {
    Args::command().mut_subcommands(job::add_shared_flags)
}

fn run(subcommand: Subcommand, matches: &ArgMatches) -> Result<()> {
    match subcommand {
        Subcommand::Operation(operation) => job::run(operation, matches),
        Subcommand::View(args) => view::run(args),
        Subcommand::Generate(args) => generate::run(&args),
        Subcommand::Bench(args) => bench::run(&args, matches),
        Subcommand::Devices { json } => devices::run(json),
        Subcommand::Demo { dir } => demo::run(&dir),
        Subcommand::Completions { shell } => {
            // The generator would panic if it wrote straight to a closed pipe.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut command(), "bitsweep", &mut script);
            console::print(String::from_utf8_lossy(&script).trim_end())
        }
    }
}

fn exit_status(kind: ErrorKind) -> u8 {
    match kind {
        ErrorKind::ClosedPipe => 0,
        ErrorKind::Mismatch => 1,
        _ => 2,
    }
}
