//! The fields of a request, checked against the grid and against the server's limits.

use std::collections::HashMap;
use std::fmt::Display;
use std::str::FromStr;

use super::schedule::{Area, Viewport};
use super::setup::{COUNT_CONTROLS, STYLE_CONTROLS, Setup, TileSpec};
use super::state::State;
use crate::error::{Error, Result};
use crate::heatmap::Heatmap;
use crate::heatmap::pyramid::{Pyramid, TileId};
use crate::heatmap::scale::ColourRange;
use crate::options::{self, OptionMap};

/// The maximum tiles on one screen: enough for 4K at any zoom.
pub const MAX_TILES: u64 = 192;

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

    /// Parses `N` comma-separated numbers. Returns `None` if the field is missing or empty.
    fn numbers<T: FromStr, const N: usize>(&self, name: &str) -> Result<Option<[T; N]>> {
        let parse = |text: &String| {
            let numbers = text.split(',').map(|number| number.parse().ok());
            let numbers = numbers.collect::<Option<Vec<T>>>().and_then(|all| all.try_into().ok());
            numbers.ok_or_else(|| refused(name, format_args!("needs {N} numbers, not {text:?}")))
        };
        self.0.get(name).filter(|text| !text.is_empty()).map(parse).transpose()
    }

    /// Missing fields default to the viewer's initial options.
    pub fn spec(&self, state: &State) -> Result<TileSpec> {
        let name = self.0.get("job").unwrap_or(&state.setup.operation);
        let job = state.setup.job(name, &self.options(&COUNT_CONTROLS))?;
        Ok(TileSpec { viewed: state.resolve(job)?, reduce: self.style(&state.setup)?.reduce })
    }

    pub fn style(&self, setup: &Setup) -> Result<Heatmap> {
        let style: Heatmap = options::with_changes(&setup.style, &self.options(&STYLE_CONTROLS))?;
        style.check().map(|()| style)
    }

    /// Returns those of the named options that are given. An empty field is an option without a value.
    fn options(&self, names: &[&str]) -> OptionMap {
        let given = self.0.iter().filter(|(name, _)| names.contains(&name.as_str()));
        let value = |text: &str| Some(text).filter(|text| !text.is_empty()).into();
        given.map(|(name, text)| (name.clone(), value(text))).collect()
    }

    /// The colour range of a picture, from the fields that [`range_fields`] made.
    pub fn range(&self, style: &Heatmap) -> Result<ColourRange> {
        let [low, high] = self.numbers("ends")?.ok_or_else(|| refused("ends", "is missing"))?;
        style.clone().range(low, high)?;
        let is_log = style.is_log();
        Ok(ColourRange { low, high, zero_apart: self.required("apart")?, is_log })
    }

    pub fn tile(&self, name: &str, pyramid: Pyramid) -> Result<Option<TileId>> {
        let Some([depth, column, row]) = self.numbers::<u64, 3>(name)? else { return Ok(None) };
        let tile = TileId { depth: depth.try_into().unwrap_or(usize::MAX), column, row };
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
        if first.depth != last.depth || !(1..=MAX_TILES).contains(&across.saturating_mul(down)) {
            let cause = format_args!("a screen has 1 to {MAX_TILES} tiles of one level");
            return Err(refused("last", cause));
        }
        let readout = self.tile("readout", pyramid)?;
        if readout.is_some_and(|tile| tile.depth > 0) {
            return Err(refused("readout", "is not a tile of single cells"));
        }
        let screen = Area { depth: first.depth, columns, rows };
        Ok(Viewport { spec: self.spec(state)?, screen, readout })
    }
}

pub fn range_fields(ColourRange { low, high, zero_apart, .. }: ColourRange) -> String {
    format!("ends={low:e},{high:e}&apart={zero_apart}")
}

fn refused(field: &str, cause: impl Display) -> Error {
    Error::options(format_args!("{field}: {cause}"))
}
