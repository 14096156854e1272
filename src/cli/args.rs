//! The flags, and their help.

use std::path::PathBuf;

use bitsweep::{Backend, Extent, Format, Kernel, Length, Pattern};
use clap::{Parser, Subcommand, ValueEnum, value_parser};

use super::bench::BenchArgs;
use super::figure_args::FigureArgs;
use super::input_args::InputArgs;
use super::parse::{self, word};
use super::view::ViewArgs;
use super::window_args::{CountArgs, FilterArgs};

/// Neighbour counts and unit squares on very large bitmaps, on the GPU and on SIMD CPU cores
#[derive(Debug, Parser)]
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
    pub command: Command,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// For each cell, count how many of its neighbours are set
    #[command(after_help = "\
Examples:
  echo '[[true,false,false],[false,true,false],[false,false,false]]' | bitsweep count -
  bitsweep count board.pbm -o counts.png --heatmap figure.png --stats
  bitsweep count random:100000x100000,pattern=clustered --stats --heatmap clouds.png
  bitsweep count landcover.tif --set 41-43 --radius 250m,1km --shape disc --percent -o forest.tif")]
    Count {
        #[command(flatten)]
        job: JobArgs,
        #[command(flatten)]
        count: CountArgs,
    },
    /// Count the unit squares that the set cells form, and mark their corners
    #[command(after_help = "\
Examples:
  echo '[0,0], [0,1], [1,1], [1,0], [0,2], [1,2]' | bitsweep squares -
  bitsweep squares points.csv --list squares.csv --heatmap corners.png
  bitsweep squares mask.png --region 1000,2000,64,64 -o corners.pbm")]
    Squares {
        #[command(flatten)]
        job: JobArgs,
        #[command(flatten)]
        squares: SquaresArgs,
    },
    /// Turn each cell's count into a new board, once or many times
    #[command(after_help = "\
Examples:
  bitsweep filter landcover.tif --set 41-43 --radius 13 --shape disc --rule '>=40%' -o forest.tif
  bitsweep filter random:80x40,density=0.45 --rule '>=5' --include-center --steps 4
  bitsweep filter soup.rle --steps 1000 -o later.rle")]
    Filter {
        #[command(flatten)]
        job: JobArgs,
        #[command(flatten)]
        filter: FilterArgs,
    },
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

/// What `count`, `squares` and `filter` share.
#[derive(Debug, clap::Args)]
pub struct JobArgs {
    #[command(flatten)]
    pub input: InputArgs,

    /// Write the grid, in the format that the extension names; - is standard output
    #[arg(short, long, value_name = "FILE", help_heading = "Results")]
    pub output: Option<PathBuf>,
    /// The grid's format
    #[arg(long, value_name = "FORMAT", value_parser = word(Format::ALL, Format::name), help_heading = "Results")]
    pub to: Option<Format>,
    /// Make the grid coarser: the mean of each N × N cells, or their maximum with --reduce max; on a map, N may be a length such as 1km
    #[arg(long, value_name = "N", help_heading = "Results")]
    pub block: Option<Length>,
    /// Print the summary, in place of what standard output would have shown
    #[arg(long, value_name = "FORM", num_args = 0..=1, require_equals = true, default_missing_value = "text", help_heading = "Results")]
    pub stats: Option<StatsForm>,
    /// Give every output for this rectangle alone
    #[arg(long, value_name = "X,Y,W,H", value_parser = parse::region, allow_hyphen_values = true, help_heading = "Results")]
    pub region: Option<Extent>,

    #[command(flatten)]
    pub figure: FigureArgs,

    /// auto lets a hardware GPU join a long job; gpu takes any adapter
    #[arg(long, default_value_t, value_parser = word(Backend::ALL, Backend::name), help_heading = "Where it runs")]
    pub backend: Backend,
    /// Which adapter, of those that `devices` lists
    #[arg(long, value_name = "NAME|INDEX", help_heading = "Where it runs")]
    pub adapter: Option<String>,
    /// One GPU thread a cell, or one for many bit-packed cells
    #[arg(long, default_value_t, value_parser = word(Kernel::ALL, Kernel::name), help_heading = "Where it runs")]
    pub kernel: Kernel,
    /// Check every cell against a second computation; exit with 1 on a difference
    #[arg(long, help_heading = "Where it runs")]
    pub verify: bool,
    #[command(flatten)]
    pub resources: ResourceArgs,
}

#[derive(Debug, clap::Args)]
pub struct ResourceArgs {
    /// CPU threads [default: one a core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=4096), help_heading = "Where it runs")]
    pub threads: Option<u16>,
    /// A budget for working buffers, such as 256KiB or 2GiB
    #[arg(long, value_name = "SIZE", value_parser = parse::memory, help_heading = "Where it runs")]
    pub memory: Option<u64>,
    /// Show no progress and no notes
    #[arg(short, long, help_heading = "Where it runs")]
    pub quiet: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum StatsForm {
    Text,
    Json,
}

#[derive(Debug, clap::Args)]
pub struct SquaresArgs {
    /// Write each square's least corner as CSV; - is standard output
    #[arg(long, value_name = "FILE", help_heading = "Results")]
    pub list: Option<PathBuf>,
}

#[derive(Debug, clap::Args)]
pub struct GenerateArgs {
    /// The board's width and height
    #[arg(value_name = "WxH", value_parser = parse::size)]
    pub size: (u64, u64),
    /// The share of cells that are set: 0 to 1
    #[arg(long, value_name = "P", default_value_t = 0.2, allow_negative_numbers = true)]
    pub density: f64,
    /// Set exactly this many cells
    #[arg(long, value_name = "N", conflicts_with = "density")]
    pub mines: Option<u64>,
    /// The same seed gives the same board on every machine
    #[arg(long, value_name = "S", default_value_t = 0)]
    pub seed: u64,
    /// How the set cells are spread
    #[arg(long, default_value_t, value_parser = word(Pattern::ALL, Pattern::name))]
    pub pattern: Pattern,
    /// Write to a file, in the format that its extension names [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// The format [default: pbm]
    #[arg(long, value_name = "FORMAT", value_parser = word(Format::ALL, Format::name))]
    pub to: Option<Format>,
    #[command(flatten)]
    pub resources: ResourceArgs,
}
