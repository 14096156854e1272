//! Opens the input that a command line names.

use std::path::Path;

use crate::error::{Error, Result};
use crate::{Generator, Input, Nodata, ReadOptions};

use super::files::is_dash;

/// `prefer_points` says how to read a table of two columns that could also be a board.
pub fn open(path: &Path, options: &ReadOptions, prefer_points: bool) -> Result<Input<'static>> {
    let options = options.clone().prefer_points(prefer_points);
    match recipe(path) {
        Some(recipe) => generated(recipe, options),
        None if is_dash(path) => Input::stdin(&options),
        None => Input::open(path, &options),
    }
}

/// Returns the path as the recipe of a generated board, unless it is none or a file has that name.
pub fn recipe(path: &Path) -> Option<&str> {
    path.to_str().filter(|text| text.starts_with("random:") && path.symlink_metadata().is_err())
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
