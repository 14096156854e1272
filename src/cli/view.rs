//! The `view` subcommand.

use std::path::PathBuf;

use super::{console, input, process};
use crate::error::Result;
use crate::job::{Count, Operation, RunOptions};
use crate::view::{OPERATIONS, Setup};
use crate::{Backend, Heatmap, ReadOptions, Viewer};

#[derive(Debug, clap::Args)]
#[command(mut_arg("breaks", |breaks| breaks.hide(true)))]
pub struct ViewArgs {
    /// What the page starts with
    #[arg(long, default_value = OPERATIONS[0], value_parser = OPERATIONS)]
    job: String,
    /// The port on 127.0.0.1 [default: any free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Only print the page's address, and open no browser
    #[arg(long)]
    no_open: bool,
    /// auto takes a hardware GPU when the job repays starting it; gpu takes any adapter
    #[arg(long, default_value_t)]
    backend: Backend,
    /// A board or a list of points; - is standard input, and random:WxH,… a generated board
    #[arg(value_name = "INPUT")]
    path: PathBuf,
    #[command(flatten)]
    read_options: ReadOptions,
    #[command(flatten)]
    count: Count,
    #[command(flatten)]
    style: Heatmap,
}

pub fn run(args: ViewArgs) -> Result<()> {
    process::share_one_heap();
    let ViewArgs { job, port, no_open, backend, path, read_options, count, style } = args;
    let options = RunOptions { backend, ..RunOptions::default() };
    let prefer_points = Operation::named(&job)?.properties().suits_points;
    let setup = Setup { operation: job, count, options, style };
    // Check the options first, since reading may take long.
    setup.check()?;
    let server = Viewer { input: input::open(&path, &read_options, prefer_points)?, setup }
        .listen(port.unwrap_or(0))?;
    console::print(server.url())?;
    console::print_labelled("note", "the page works until Ctrl-C stops this command");
    if !no_open && let Err(cause) = opener::open_browser(server.url()) {
        let note = format!("no browser could be started ({cause}); open the address in one");
        console::print_labelled("note", &note);
    }
    server.observe(|note| console::print_labelled("note", note)).run()
}
