//! The page that shows a pyramid, from a folder of tiles or from the viewer's server.

use serde::Serialize;

use super::caption::{Captions, is_minefield};
use super::draw::{BLACK, Rgb, ink_on};
use super::legend::Legend;
use super::pyramid::{Pyramid, SIDE};
use super::scale::{Extremes, Range, Scale};
use super::{Heatmap, Meaning};
use crate::output::{Quantity, Subject};

const STYLE: &str = include_str!("style.css");
const BODY: &str = include_str!("body.html");
const SCRIPT: &str = concat!(
    include_str!("view.js"),
    include_str!("data.js"),
    include_str!("draw.js"),
    include_str!("marks.js"),
    include_str!("rulers.js"),
    include_str!("panels.js"),
    include_str!("input.js"),
);

/// What the page knows of the grid.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct About {
    title: String,
    name: String,
    facts: Vec<String>,
    size: [u64; 2],
    /// As text, since a number in a script has only 53 bits.
    origin: [String; 2],
    is_y_upward: bool,
    depths: usize,
    tile_side: u64,
    is_whole: bool,
    largest: u32,
    /// What a set cell is called.
    mark: &'static str,
    is_minefield: bool,
    /// For `squares`, the colour of a point at which so many meet.
    dots: Option<[Rgb; 5]>,
}

impl About {
    pub fn new(style: &Heatmap, subject: &Subject) -> Self {
        let layers = std::slice::from_ref(subject);
        let Captions { title, name, facts, mark, .. } = Captions::new(style, layers);
        let (pyramid, quantity) = (Pyramid::new(subject), subject.quantity);
        let scale = Scale::new(style, Range::nominal(style, quantity), Scale::ALL_SHADES);
        let dots = [0.0, 1.0, 2.0, 3.0, 4.0].map(|corners| scale.point_colour(corners));
        Self {
            title,
            name,
            facts,
            size: [pyramid.width, pyramid.height],
            origin: [subject.extent.x, subject.extent.y].map(|at| at.to_string()),
            is_y_upward: pyramid.is_y_upward,
            depths: pyramid.levels(),
            tile_side: SIDE,
            is_whole: Meaning { quantity, reduce: None }.is_whole(),
            largest: quantity.largest(),
            mark,
            is_minefield: is_minefield(layers),
            dots: (quantity == Quantity::Corners).then_some(dots),
        }
    }
}

/// The colours of one level.
#[derive(Debug, Serialize)]
pub struct Level {
    legend: Legend,
    /// Along the legend's bar, if it has one.
    shades: Vec<Rgb>,
    /// Ascending values, each with whether digits are black from there up.
    inks: Vec<(f32, bool)>,
}

impl Level {
    pub fn new(style: &Heatmap, meaning: Meaning, scale: &Scale, extremes: Extremes) -> Self {
        let positions = |steps: u16| (0..=steps).map(move |n| f64::from(n) / f64::from(steps));
        let legend = Legend::new(style, meaning, scale, extremes);
        let shades = positions(64).filter(|_| legend.bar.is_some()).map(|at| scale.along(at));

        let steps = positions(256).map(|position| scale.range.value_at(position));
        let steps = steps.chain(scale.breaks.iter().copied()).map(|value| value as f32);
        let mut steps: Vec<_> = steps.chain([0.0, f32::MIN_POSITIVE]).collect();
        steps.sort_by(f32::total_cmp);
        let ink = |value: f32| (value, ink_on(scale.colour(value)) == BLACK);
        let mut inks: Vec<_> =
            steps.into_iter().filter(|value| value.is_finite()).map(ink).collect();
        inks.dedup_by_key(|ink| ink.1);
        Self { shades: shades.collect(), legend, inks }
    }
}

/// Where a page's tiles come from.
#[derive(Debug)]
pub struct Source<'a> {
    /// It calls `start`, and may read `settings`.
    pub script: &'a str,
    pub settings: serde_json::Value,
    /// Markup for the top of the file, and for the row under the header.
    pub head: &'a str,
    pub controls: &'a str,
}

pub fn html(about: &About, Source { script, settings, head, controls }: &Source<'_>) -> String {
    // With no `<` in it, no name can end the script. The page shows names only as text.
    let data = serde_json::json!([about, settings]).to_string().replace('<', "\\u003c");
    let body = BODY.replace("<!-- controls -->\n", controls);
    format!(
        r#"<!DOCTYPE html>
{head}
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>Heatmap</title>
<style>
{STYLE}</style>
{body}<script>
"use strict";
const [grid, settings] = {data};
{SCRIPT}{script}</script>
</html>
"#
    )
}
