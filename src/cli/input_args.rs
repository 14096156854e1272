//! The input, and the flags that say how it is read.

use std::path::PathBuf;

use bitsweep::{Input, Kind, Nodata, ReadOptions, SetRule};

use super::files::is_dash;
use super::parse::{self, word};

#[derive(Debug, clap::Args)]
pub struct InputArgs {
    /// A board or a list of points; - is standard input, and random:WxH,… a generated board
    #[arg(value_name = "INPUT")]
    pub path: PathBuf,

    /// Which cells are set: nonzero (the default), light, dark, values such as 41-43,90, '>=1,<100' or '#00ff00'
    #[arg(long, value_name = "RULE", allow_hyphen_values = true, help_heading = "Input")]
    pub set: Vec<SetRule>,
    /// Swap set and empty
    #[arg(long, help_heading = "Input")]
    invert: bool,
    /// Read a table of two columns as a board or as points
    #[arg(long = "as", value_name = "KIND", value_parser = word(Kind::ALL, Kind::name), help_heading = "Input")]
    kind: Option<Kind>,
    /// Lay points on this board from (0, 0), in place of their bounding box
    #[arg(long, value_name = "WxH", value_parser = parse::size, help_heading = "Input")]
    size: Option<(u64, u64)>,
    /// The values of cells with no data, such as 11,255 [default: what the file declares]
    #[arg(long, value_name = "VALUES|none", allow_hyphen_values = true, help_heading = "Input")]
    nodata: Option<Nodata>,
    /// The band, page or leading index to read, from 1
    #[arg(long, value_name = "N", help_heading = "Input")]
    band: Option<usize>,
    /// Put points with decimals into cells of this size
    #[arg(long, value_name = "SIZE", allow_negative_numbers = true, help_heading = "Input")]
    cell: Option<f64>,
    /// The points' columns, by name or by number from 1; with a third, a row is a point if that is set
    #[arg(long, value_name = "X,Y[,VALUE]", value_parser = columns, help_heading = "Input")]
    columns: Option<Columns>,
}

#[derive(Debug, Clone)]
struct Columns {
    x: String,
    y: String,
    value: Option<String>,
}

fn columns(text: &str) -> Result<Columns, &'static str> {
    let names: Vec<_> = text.split(',').map(str::trim).collect();
    let is_own = |(index, name): (usize, &&str)| !name.is_empty() && !names[..index].contains(name);
    match names[..] {
        [x, y] | [x, y, _] if names.iter().enumerate().all(is_own) => {
            Ok(Columns { x: x.into(), y: y.into(), value: names.get(2).map(|&name| name.into()) })
        }
        _ => Err("expected two or three different columns, such as lon,lat or 1,2,3"),
    }
}

impl InputArgs {
    pub fn read_options(&self) -> bitsweep::Result<ReadOptions> {
        let mut options =
            ReadOptions::new().invert(self.invert).nodata(self.nodata.unwrap_or_default());
        options = options.sets(self.set.clone());
        if let Some(kind) = self.kind {
            options = options.kind(kind);
        }
        if let Some((width, height)) = self.size {
            options = options.size(width, height);
        }
        if let Some(band) = self.band {
            options = options.band(band)?;
        }
        if let Some(size) = self.cell {
            options = options.cell(size)?;
        }
        if let Some(Columns { x, y, value }) = &self.columns {
            options =
                value.as_deref().into_iter().fold(options.columns(x, y), ReadOptions::value_column);
        }
        Ok(options)
    }

    pub fn open(&self, options: &ReadOptions) -> bitsweep::Result<Input<'static>> {
        let recipe = self.path.to_str().filter(|text| text.starts_with("random:"));
        if let Some(recipe) = recipe.filter(|_| self.path.symlink_metadata().is_err()) {
            return Input::generate(&recipe.parse()?, options).map(|input| input.named(recipe));
        }
        if is_dash(&self.path) { Input::stdin(options) } else { Input::open(&self.path, options) }
    }
}
