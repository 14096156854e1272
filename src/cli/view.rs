//! `view`.

use bitsweep::{Backend, Viewer};
use clap::parser::ValueSource;
use clap::{ArgMatches, Args as _, ValueEnum};

use super::figure_args::LookArgs;
use super::input_args::InputArgs;
use super::parse::word;
use super::window_args::WindowArgs;
use super::{Failure, console, process};

#[derive(Debug, clap::Args)]
pub struct ViewArgs {
    /// What the page starts with
    #[arg(long, value_enum, default_value_t = ViewJob::Count)]
    job: ViewJob,
    /// The port on 127.0.0.1 [default: any free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Only print the page's address, and open no browser
    #[arg(long)]
    no_open: bool,
    /// auto takes a hardware GPU when the job repays starting it; gpu takes any adapter
    #[arg(long, default_value_t, value_parser = word(Backend::ALL, Backend::name))]
    backend: Backend,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    window: WindowArgs,
    #[command(flatten)]
    look: LookArgs,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
enum ViewJob {
    Count,
    Squares,
}

/// `matches` are those that `args` were parsed from.
pub fn run(args: &ViewArgs, matches: &ArgMatches) -> Result<(), Failure> {
    process::share_one_heap();
    let ((window, radius), style) = (args.window.single()?, args.look.style()?);
    let is_squares = args.job == ViewJob::Squares;
    let input = args.input.open(&args.input.read_options()?.prefer_points(is_squares))?;
    let mut words = input_arguments(matches);
    // Each job has its own idea of a table of two columns, and the page can change the job.
    if input.kind() == bitsweep::Kind::Points && !words.iter().any(|word| word == "--as") {
        words.extend(["--as", "points"].map(String::from));
    }
    let viewer = Viewer::new(input).window(window).radius(radius).squares(is_squares).style(&style);
    let server =
        viewer.backend(args.backend).input_arguments(words).listen(args.port.unwrap_or(0))?;
    console::print(server.url())?;
    console::remark("note", "the page works until Ctrl-C stops this command");
    if !args.no_open
        && let Err(cause) = opener::open_browser(server.url())
    {
        console::remark(
            "note",
            &format!("no browser could be started ({cause}); open the address in one"),
        );
    }
    Ok(server.observe(|note| console::remark("note", note)).run()?)
}

/// The input and its flags, as they were typed.
fn input_arguments(matches: &ArgMatches) -> Vec<String> {
    let Some((_, given)) = matches.subcommand() else { return Vec::new() };
    let mut words = Vec::new();
    for argument in InputArgs::augment_args(clap::Command::default()).get_arguments() {
        let id = argument.get_id().as_str();
        if given.value_source(id) != Some(ValueSource::CommandLine) {
            continue;
        }
        for values in given.get_raw_occurrences(id).into_iter().flatten() {
            words.extend(argument.get_long().map(|name| format!("--{name}")));
            let values: Vec<_> = values.map(|value| value.to_string_lossy()).collect();
            words.extend(argument.get_action().takes_values().then(|| values.join(",")));
        }
    }
    words
}
