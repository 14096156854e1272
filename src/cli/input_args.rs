//! The input, and the flags that say how it is read.

use std::path::PathBuf;

use crate::error::{Error, Result};
use crate::{Generator, Input, Nodata, ReadOptions};

use super::files::is_dash;

#[derive(Debug, clap::Args)]
pub struct InputArgs {
    /// A board or a list of points; - is standard input, and random:WxH,… a generated board
    #[arg(value_name = "INPUT")]
    pub path: PathBuf,
    #[command(flatten)]
    pub options: ReadOptions,
}

impl InputArgs {
    /// `prefer_points` says how to read a table of two columns that could also be a board.
    pub fn open(&self, prefer_points: bool) -> Result<Input<'static>> {
        let options = self.options.clone().prefer_points(prefer_points);
        let recipe = self.path.to_str().filter(|text| text.starts_with("random:"));
        match recipe.filter(|_| self.path.symlink_metadata().is_err()) {
            Some(recipe) => generated(recipe, options),
            None if is_dash(&self.path) => Input::stdin(&options),
            None => Input::open(&self.path, &options),
        }
    }
}

fn generated(recipe: &str, options: ReadOptions) -> Result<Input<'static>> {
    let generator = recipe.parse::<Generator>()?.inverted(options.invert);
    let is_points = options.asks_for_points() || options.size.is_some();
    let reads_values = !options.sets.is_empty()
        || options.nodata != Nodata::default()
        || options.band_index().is_some_and(|band| band > 0);
    if is_points || reads_values {
        return Err(Error::options(
            "a generated board has only set and empty cells, so of the input's options it takes just --invert",
        ));
    }
    let mut input = Input::from(&generator).named(recipe);
    input.0.info.options = options;
    Ok(input)
}
