//! The subcommands, and their help.

use std::path::PathBuf;

use clap::value_parser;

use super::bench::BenchArgs;
use super::console;
use super::generate::GenerateArgs;
use super::view::ViewArgs;
use crate::Sweep;
use crate::job::Operation;

/// Neighbour counts and unit squares on very large bitmaps, on the GPU and on SIMD CPU cores
#[derive(Debug, clap::Parser)]
#[command(
    name = "bitsweep",
    version,
    after_help = "\
Examples:
  bitsweep demo
  bitsweep generate 9x9 --mines 10 | bitsweep count - --to game
  bitsweep count mask.tif --radius 50 --shape disc --fraction -o density.tif
  bitsweep squares points.csv --heatmap corners.png"
)]
pub struct Args {
    #[command(subcommand)]
    pub subcommand: Subcommand,
}

#[derive(Debug, clap::Subcommand)]
pub enum Subcommand {
    #[command(flatten)]
    Operation(Operation),
    /// Explore a board of any size in the browser
    #[command(after_help = "\
Examples:
  bitsweep view random:1000000x1000000,pattern=clustered
  bitsweep view landcover.tif --set 41,42,43 --radius 13 --shape disc --fraction --colormap greens
  bitsweep view points.csv --job squares --port 8080 --no-open")]
    View(ViewArgs),
    /// Make a random board
    #[command(after_help = "\
Examples:
  bitsweep generate 30x16 --mines 99 --seed 7 --to game
  bitsweep generate 16384x16384 --pattern clustered -o board.pbm
  bitsweep generate 1000x1000 --density 0.45 | bitsweep filter - --rule majority -o caves.png")]
    Generate(GenerateArgs),
    /// Time the GPU beside the CPU, on random boards or on your own
    #[command(after_help = "\
Examples:
  bitsweep bench
  bitsweep bench --sizes 1024,16384 --export-html report.html --export-json results.json
  bitsweep bench landcover.tif --set 41-43 --radius 13,121 --shape disc --percent --result stats
  bitsweep bench soup.rle --job filter --steps 1000
  bitsweep bench --job count --radius 50 --shape disc --sizes 8192")]
    Bench(BenchArgs),
    /// List the adapters, their type and limits, and the CPU's SIMD level
    #[command(after_help = "\
Examples:
  bitsweep devices
  WGPU_BACKEND=vulkan bitsweep devices --json")]
    Devices {
        /// Print one JSON object
        #[arg(long)]
        json: bool,
    },
    /// Run both jobs on built-in inputs: verified, timed and drawn
    #[command(after_help = "\
Examples:
  bitsweep demo
  bitsweep demo pictures")]
    Demo {
        /// The folder for the heatmaps
        #[arg(default_value = "bitsweep-demo")]
        dir: PathBuf,
    },
    /// Print a completion script for a shell
    #[command(after_help = "\
Examples:
  source <(bitsweep completions bash)
  bitsweep completions fish > ~/.config/fish/completions/bitsweep.fish")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Where it runs")]
pub struct ProcessArgs {
    /// CPU threads [default: one a core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=4096))]
    threads: Option<u16>,
    /// Show no progress and no notes
    #[arg(short, long)]
    pub quiet: bool,
}

impl ProcessArgs {
    pub fn set_threads(&self) {
        crate::set_threads(self.threads.map_or(0, usize::from));
    }

    pub fn note(&self, text: &str) {
        if !self.quiet {
            console::print_labelled("note", text);
        }
    }

    /// Makes the sweep print its notes and progress, except under `--quiet`.
    pub fn with_progress(&self, sweep: Sweep) -> Sweep {
        if self.quiet { sweep } else { console::with_progress(sweep) }
    }
}
