//! The fields of a request, checked against the grid and against the server's limits.

use std::collections::HashMap;
use std::fmt::Display;
use std::str::FromStr;

use super::recipe::{Recipe, Setup};
use super::schedule::{Area, Viewport};
use super::state::State;
use crate::error::{Error, Result};
use crate::heatmap::pyramid::{Pyramid, Tile};
use crate::heatmap::scale::Range;
use crate::heatmap::{ColorScale, Heatmap};

/// The most tiles on one screen, which is enough for 4K at any zoom.
pub const MOST_TILES: u64 = 192;

#[derive(Debug)]
pub struct Query(HashMap<String, String>);

impl Query {
    pub fn new(text: &str) -> Self {
        Self(form_urlencoded::parse(text.as_bytes()).into_owned().collect())
    }

    pub fn optional<T: FromStr<Err: Display>>(&self, name: &str) -> Result<Option<T>> {
        let parse = |text: &String| text.parse().map_err(|cause| refused(name, cause));
        self.0.get(name).map(parse).transpose()
    }

    pub fn required<T: FromStr<Err: Display>>(&self, name: &str) -> Result<T> {
        self.optional(name)?.ok_or_else(|| refused(name, "is missing"))
    }

    /// So many numbers with commas or colons between them, or `None` for an empty field.
    fn numbers<T: FromStr, const N: usize>(&self, name: &str) -> Result<Option<[T; N]>> {
        let parse = |text: &String| {
            let numbers = text.split([',', ':']).map(|part| part.parse().ok());
            let numbers = numbers.collect::<Option<Vec<T>>>().and_then(|all| all.try_into().ok());
            numbers.ok_or_else(|| refused(name, format_args!("needs {N} numbers, not {text:?}")))
        };
        self.0.get(name).filter(|text| !text.is_empty()).map(parse).transpose()
    }

    /// What is not given is as the viewer was started.
    pub fn recipe(&self, state: &State) -> Result<Recipe> {
        let setup = &state.setup;
        let is_squares = match self.0.get("job").map(String::as_str) {
            None => setup.is_squares,
            Some(job @ ("count" | "squares")) => job == "squares",
            Some(job) => {
                return Err(refused("job", format_args!("is count or squares, not {job:?}")));
            }
        };
        let radius = self.optional("radius")?.unwrap_or(setup.radius());
        let shape = self.optional("shape")?.unwrap_or(setup.window.shape);
        let window = Some(state.window(radius, shape)?).filter(|_| !is_squares);
        Ok(Recipe { window, reduce: self.optional("reduce")?.unwrap_or(setup.style.reduce) })
    }

    pub fn style(&self, setup: &Setup) -> Result<Heatmap> {
        let mut style = setup.style.clone();
        style.reduce = self.optional("reduce")?.unwrap_or(style.reduce);
        style.colormap = self.optional("colormap")?.unwrap_or(style.colormap);
        let scale = self.optional("scale")?.unwrap_or(style.scale);
        let given = style.range.take();
        match if self.0.contains_key("range") { self.numbers("range")? } else { given } {
            Some([low, high]) => style.scale(scale)?.range(low, high),
            None => style.scale(scale),
        }
    }

    /// The colour range of a picture, from the fields that [`range_fields`] made.
    pub fn range(&self, style: &Heatmap) -> Result<Range> {
        let [low, high] = self.numbers("ends")?.ok_or_else(|| refused("ends", "is missing"))?;
        style.clone().range(low, high)?;
        let is_log = style.scale == ColorScale::Log;
        Ok(Range { low, high, zero_apart: self.required("apart")?, is_log })
    }

    pub fn tile(&self, name: &str, pyramid: Pyramid) -> Result<Option<Tile>> {
        let Some([depth, column, row]) = self.numbers::<u64, 3>(name)? else { return Ok(None) };
        let tile = Tile { depth: depth.try_into().unwrap_or(usize::MAX), column, row };
        match tile.depth < pyramid.levels() && Area::level(pyramid, tile.depth).contains(tile) {
            true => Ok(Some(tile)),
            false => Err(refused(name, "is not a tile of this grid")),
        }
    }

    pub fn viewport(&self, state: &State) -> Result<Viewport> {
        let pyramid = state.pyramid;
        let corner = |name| self.tile(name, pyramid)?.ok_or_else(|| refused(name, "is missing"));
        let (first, last) = (corner("first")?, corner("last")?);
        let (columns, rows) = (first.column..last.column + 1, first.row..last.row + 1);
        let [across, down] = [&columns, &rows].map(|span| span.end.saturating_sub(span.start));
        if first.depth != last.depth || !(1..=MOST_TILES).contains(&across.saturating_mul(down)) {
            let cause = format_args!("a screen has 1 to {MOST_TILES} tiles of one level");
            return Err(refused("last", cause));
        }
        let readout = self.tile("readout", pyramid)?;
        if readout.is_some_and(|tile| tile.depth > 0) {
            return Err(refused("readout", "is not a tile of single cells"));
        }
        let screen = Area { depth: first.depth, columns, rows };
        Ok(Viewport { recipe: self.recipe(state)?, screen, readout })
    }
}

pub fn range_fields(Range { low, high, zero_apart, .. }: Range) -> String {
    format!("ends={low:e},{high:e}&apart={zero_apart}")
}

fn refused(field: &str, cause: impl Display) -> Error {
    Error::options(format_args!("{field}: {cause}"))
}
