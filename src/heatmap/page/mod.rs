//! The page that shows a pyramid, from a folder of tiles or from the viewer's server.

use serde::Serialize;
use serde_json::Value;

use super::caption::{Captions, is_minefield};
use super::draw::{BLACK, Rgb, ink_on};
use super::legend::Legend;
use super::pyramid::{Pyramid, SIDE};
use super::scale::{ColourRange, Extremes, Scale};
use super::sparse::{self, Dots, NonzeroPixels};
use super::{Colormap, Heatmap, PixelMeaning};
use crate::job::LayerInfo;

const STYLE: &str = include_str!("style.css");
const BODY: &str = include_str!("body.html");
const SCRIPT: &str = concat!(
    include_str!("coordinates.js"),
    include_str!("goto.js"),
    include_str!("view.js"),
    include_str!("data.js"),
    include_str!("draw.js"),
    include_str!("marks.js"),
    include_str!("rulers.js"),
    include_str!("panels.js"),
    include_str!("input.js"),
);

/// The description of the grid, which the page's script calls `grid`.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PageInfo {
    title: String,
    subtitle: Option<String>,
    name: String,
    facts: Vec<String>,
    size: [u64; 2],
    /// Strings, since a JavaScript number has only 53 bits.
    origin: [String; 2],
    is_y_upward: bool,
    /// If the columns and rows follow the axes of a map, or of points with a cell size.
    map: Option<MapAxes>,
    depths: usize,
    tile_side: u64,
    is_whole: bool,
    largest: u32,
    /// What a set cell is called.
    mark: &'static str,
    /// What a cell that is not set is called, if it has no value.
    no_value: &'static str,
    is_minefield: bool,
    /// Whether the values show the set cells by themselves, as a board's and components' do.
    shows_set_cells: bool,
    has_classes: bool,
    /// For `squares`, the colour of a point by its number of corners.
    point_colours: Option<[Rgb; 5]>,
    dot_diameters: [f64; 2],
    dot_remark: &'static str,
}

#[derive(Debug, Serialize)]
struct MapAxes {
    names: [&'static str; 2],
    corner: [f64; 2],
    step: [f64; 2],
}

impl PageInfo {
    pub fn new(style: &Heatmap, layer: &LayerInfo) -> Self {
        let layers = std::slice::from_ref(layer);
        let Captions { title, subtitle, name, facts, mark, .. } = Captions::new(style, layers);
        let pyramid = Pyramid::new(layer);
        let quantity = layer.quantity;
        let scale = Scale::new(style, ColourRange::nominal(style, quantity));
        let colours = [0.0, 1.0, 2.0, 3.0, 4.0].map(|corners| scale.point_colour(corners));
        Self {
            title,
            subtitle,
            name,
            facts,
            size: [pyramid.width, pyramid.height],
            origin: [layer.extent.x, layer.extent.y].map(|at| at.to_string()),
            is_y_upward: pyramid.is_y_upward,
            map: layer.ground().and_then(|ground| {
                Some(MapAxes {
                    names: ground.axis_names(),
                    corner: ground.corner,
                    step: ground.step?,
                })
            }),
            depths: pyramid.levels(),
            tile_side: SIDE,
            is_whole: PixelMeaning { quantity, reduce: None }.is_whole(),
            largest: quantity.largest,
            mark,
            no_value: quantity.words.no_data,
            is_minefield: is_minefield(layers),
            shows_set_cells: quantity.is_size || quantity.is_board,
            has_classes: !style.breaks.is_empty(),
            point_colours: quantity.has_squares.then_some(colours),
            dot_diameters: sparse::DIAMETERS,
            dot_remark: sparse::REMARK,
        }
    }
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct LevelColours {
    legend: Legend,
    /// Along the legend's bar, if it has one.
    shades: Vec<Rgb>,
    /// `(value, is_black)`, ascending: from each value up, digits are black or white.
    inks: Vec<(f32, bool)>,
    /// Whether, as in Minesweeper, neither a 0 nor a mine has a digit.
    is_game: bool,
    dots: Option<Dots>,
}

impl LevelColours {
    pub fn new(
        style: &Heatmap,
        meaning: PixelMeaning,
        scale: &Scale,
        extremes: Extremes,
        nonzero: NonzeroPixels,
    ) -> Self {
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
        let is_game = style.colormap == Colormap::Minesweeper;
        Self { shades: shades.collect(), legend, inks, is_game, dots: nonzero.dots(scale) }
    }
}

/// `script` supplies the tiles: it calls `start`, and may read `settings`. `head` is markup for the
/// top of the file, and `controls` for the row under the header.
pub fn html(about: &PageInfo, script: &str, settings: Value, head: &str, controls: &str) -> String {
    // Escaping `<` stops a file name from closing the script element.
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
