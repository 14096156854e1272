//! The input, and the flags that say how it is read.

use std::path::PathBuf;

use bitsweep::{Input, Kind, Nodata, ReadOptions, SetRule};

use super::files::is_dash;
use super::parse::{self, word};

#[derive(Debug, clap::Args)]
pub struct InputArgs {
    /// A board or a list of points; - is standard input
    #[arg(value_name = "INPUT")]
    pub path: PathBuf,

    /// Which cells are set: nonzero (the default), light, dark, values such as 2,5,7, or '>=128'
    #[arg(long, value_name = "RULE", allow_hyphen_values = true, help_heading = "Input")]
    pub set: Option<SetRule>,
    /// Swap set and empty
    #[arg(long, help_heading = "Input")]
    invert: bool,
    /// Read a table of two columns as a board or as points
    #[arg(long = "as", value_name = "KIND", value_parser = word(Kind::ALL, Kind::name), help_heading = "Input")]
    kind: Option<Kind>,
    /// Lay points on this board from (0, 0), in place of their bounding box
    #[arg(long, value_name = "WxH", value_parser = parse::size, help_heading = "Input")]
    size: Option<(u64, u64)>,
    /// The value of cells with no data [default: what a GeoTIFF declares]
    #[arg(long, value_name = "VALUE|none", allow_hyphen_values = true, help_heading = "Input")]
    nodata: Option<Nodata>,
}

impl InputArgs {
    pub fn read_options(&self) -> ReadOptions {
        let mut options =
            ReadOptions::new().invert(self.invert).nodata(self.nodata.unwrap_or_default());
        if let Some(rule) = &self.set {
            options = options.set(rule.clone());
        }
        if let Some(kind) = self.kind {
            options = options.kind(kind);
        }
        if let Some((width, height)) = self.size {
            options = options.size(width, height);
        }
        options
    }

    pub fn open(&self, options: &ReadOptions) -> bitsweep::Result<Input<'static>> {
        if is_dash(&self.path) { Input::stdin(options) } else { Input::open(&self.path, options) }
    }
}
