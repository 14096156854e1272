//! The page's HTML, and the progress reports that it polls for.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;
use serde_json::json;

use super::cache::{ComputedTile, overview_depth};
use super::query::{MAX_TILES, Query, range_fields};
use super::schedule::{Area, Viewport};
use super::setup::OPERATIONS;
use super::state::State;
use crate::error::Result;
use crate::grid::Shape;
use crate::heatmap::page::{self, LevelColours, PageInfo};
use crate::heatmap::pyramid::{Pyramid, TileId};
use crate::heatmap::scale::{ColourRange, Extremes, MAX_SWATCH_SPAN, SAMPLE_SIZE, Scale};
use crate::heatmap::sparse::NonzeroPixels;
use crate::heatmap::{ColorScale, Colormap, DEFAULT_FIGURE_SIZE, Heatmap, PixelMeaning, Reduce};

pub fn html(state: &State) -> Result<String> {
    let settings = json!({
        "maxTiles": MAX_TILES,
        "figureSize": DEFAULT_FIGURE_SIZE,
        "overviewDepth": overview_depth(state.pyramid),
        "choices": {
            "job": OPERATIONS,
            "shape": Shape::ALL,
            "reduce": Reduce::ALL,
            "colormap": Colormap::ALL,
            "scale": ColorScale::ALL,
        },
        "defaults": state.setup.control_values(),
        "isDrawn": state.setup.count.window.footprint.is_some(),
    });
    let script = include_str!("source.js");
    let controls = include_str!("controls.html");
    let about = PageInfo::new(&state.setup.style, &Query::new("").spec(state)?.viewed.layer);
    Ok(page::html(&about, script, settings, "", controls))
}

#[derive(Debug, Serialize)]
pub struct Report {
    /// The page asks again with this, to wait for the next change.
    version: u64,
    about: PageInfo,
    command: String,
    /// The screen's colours, and the query fields that request pictures in them.
    colours: Option<(LevelColours, String)>,
    /// The number of finished rows in each tile on screen, keyed by `column_row`.
    rows: BTreeMap<String, usize>,
    /// The tiles whose exact cells are available.
    exact: Vec<String>,
    /// The fraction done of buffering the input, of the screen and of the overview.
    reading: Option<f64>,
    screen: f64,
    overview: f64,
    /// Where the screen's tiles were computed, and how long that took.
    devices: Vec<String>,
    seconds: f64,
    error: Option<String>,
}

type CachedTiles = Vec<(TileId, Arc<ComputedTile>)>;

impl Report {
    pub fn new(state: &State, page: u64, viewport: &Viewport, style: &Heatmap) -> Self {
        let pyramid = state.pyramid;
        let version = *state.version.borrow();
        let Viewport { spec, screen, readout } = viewport;
        let layer = &spec.viewed.layer;
        let changed = state.source.check().inspect_err(|error| state.notify(error)).err();

        let overview = Area::level(pyramid, overview_depth(pyramid));
        // At the overview and coarser, fit colours to the whole grid, so that panning keeps them.
        let is_whole = screen.depth >= overview.depth;
        let coloured = if is_whole { Area::level(pyramid, screen.depth) } else { screen.clone() };
        let mut schedule = state.schedule();
        let mut find = |area: &Area| -> CachedTiles {
            area.tiles().filter_map(|tile| Some((tile, schedule.cache.get(spec, tile)?))).collect()
        };
        let [shown, for_colours, of_overview] = [screen, &coloured, &overview].map(&mut find);
        let read = readout.map(|tile| find(&Area::of(tile))).unwrap_or_default();

        let meaning = PixelMeaning::at_depth(style, layer.quantity, screen.depth);
        let is_final = is_whole && fraction_done(pyramid, &coloured, &for_colours) == 1.0;
        let fitted_for = format!("{:?} {} {style:?}", spec.viewed.job, screen.depth);
        let mut figure_style = style.clone();
        let colours = fit(pyramid, style, meaning, &for_colours).map(|(best, extremes)| {
            // New colours reload every picture, so keep the page's range while it is close to `best`.
            let range = schedule.page(page).map_or(best, |page| {
                page.range.take_if(|(earlier, range)| {
                    is_final || *earlier != fitted_for || !range.is_close_to(best)
                });
                page.range.get_or_insert((fitted_for, best)).1
            });
            let scale = Scale::new(style, range);
            // A figure would fit its own range, to other pixels than these.
            if style.ends().contains(&None) {
                figure_style.range = Some(range.as_ends());
            }
            let mut nonzero = NonzeroPixels::NONE;
            for_colours.iter().for_each(|(_, tile)| nonzero.add(&tile.nonzero));
            (LevelColours::new(style, meaning, &scale, extremes, nonzero), range_fields(range))
        });
        let reading = schedule.reading.clone().transpose();
        let page_error = schedule.page(page).and_then(|page| page.errors.iter().flatten().next());
        let error = changed.or(reading.clone().err()).or(page_error.cloned());
        drop(schedule);

        let key = |tile: &TileId| format!("{}_{}", tile.column, tile.row);
        let exact = shown
            .iter()
            .chain(&read)
            .filter(|(tile, cached)| tile.depth == 0 && cached.is_complete());
        let (devices, seconds) = timing(&shown);
        Self {
            version,
            about: PageInfo::new(style, layer),
            command: spec.viewed.command(&state.source.info, &figure_style),
            colours,
            rows: shown.iter().map(|(tile, cached)| (key(tile), cached.rows)).collect(),
            exact: exact.map(|(tile, _)| key(tile)).collect(),
            reading: reading.unwrap_or_default(),
            screen: fraction_done(pyramid, screen, &shown),
            overview: fraction_done(pyramid, &overview, &of_overview),
            devices,
            seconds,
            error: error.map(|error| error.to_string()),
        }
    }
}

fn fraction_done(pyramid: Pyramid, area: &Area, found: &CachedTiles) -> f64 {
    let all: usize = area.tiles().map(|tile| pyramid.size_of(tile).iter().product::<usize>()).sum();
    found.iter().map(|(_, tile)| tile.values(pyramid).len()).sum::<usize>() as f64 / all as f64
}

/// Fits a range to the tiles, and returns it with their extremes. `None` if there are no tiles.
fn fit(
    pyramid: Pyramid,
    style: &Heatmap,
    meaning: PixelMeaning,
    tiles: &CachedTiles,
) -> Option<(ColourRange, Extremes)> {
    let extremes = tiles.iter().map(|(_, tile)| tile.extremes).reduce(Extremes::join)?;
    // Small counts keep fixed colours, whichever of them are on screen.
    if meaning.is_whole() && f64::from(meaning.quantity.largest) <= MAX_SWATCH_SPAN {
        return Some((ColourRange::nominal(style, meaning.quantity), extremes));
    }
    let values = || tiles.iter().map(|(_, tile)| tile.values(pyramid));
    // An odd stride visits every column of a tile in turn.
    let stride = (4 * values().map(<[f32]>::len).sum::<usize>() / SAMPLE_SIZE) | 1;
    let sample = values().flat_map(|values| values.iter().step_by(stride).copied());
    Some((ColourRange::fit(style, meaning, extremes, sample.collect()), extremes))
}

/// The devices and the total time of the sweeps that some tiles come from.
fn timing(tiles: &CachedTiles) -> (Vec<String>, f64) {
    let mut sweeps: Vec<_> = tiles.iter().flat_map(|(_, tile)| &tile.timings).collect();
    sweeps.sort_by_key(|sweep| Arc::as_ptr(sweep));
    sweeps.dedup_by_key(|sweep| Arc::as_ptr(sweep));
    let ended = || sweeps.iter().filter_map(|sweep| sweep.get());
    let mut devices: Vec<_> = ended().filter_map(|timing| timing.device.clone()).collect();
    devices.sort();
    devices.dedup();
    (devices, ended().map(|timing| timing.seconds).sum())
}
