//! The command line: the only code that prints.

mod args;
mod bench;
mod console;
mod demo;
mod devices;
mod failure;
mod figure_args;
mod files;
mod generate;
mod input_args;
mod job;
mod parse;
mod process;
mod stats;
mod view;
mod window_args;

use std::process::ExitCode;

use clap::{ArgMatches, CommandFactory, FromArgMatches};

use self::args::{Args, Command};
use self::failure::Failure;
use self::job::Task;

pub fn main() -> ExitCode {
    let matches = Args::command().get_matches();
    let args = Args::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    process::prepare();
    match run(args.command, &matches) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => failure.report(),
    }
}

fn run(command: Command, matches: &ArgMatches) -> Result<(), Failure> {
    match command {
        Command::Count { job, count } => job::run(&job, Task::Count(&count)),
        Command::Squares { job, squares } => job::run(&job, Task::Squares(&squares)),
        Command::Filter { job, filter } => job::run(&job, Task::Filter(&filter)),
        Command::View(args) => view::run(&args, matches),
        Command::Generate(args) => generate::run(&args),
        Command::Bench(args) => bench::run(&args),
        Command::Devices { json } => devices::run(json),
        Command::Demo { dir } => demo::run(&dir),
        Command::Completions { shell } => {
            // Straight to standard output, the generator would panic on a closed pipe.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Args::command(), "bitsweep", &mut script);
            console::print(String::from_utf8_lossy(&script).trim_end())
        }
    }
}
