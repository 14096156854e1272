//! What a page is told: at first, and then of each screen that it shows.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;
use serde_json::json;

use super::cache::{Computed, overview_depth};
use super::query::{MOST_TILES, Query, range_fields};
use super::schedule::{Area, Schedule, Viewport};
use super::state::State;
use crate::error::Result;
use crate::grid::Shape;
use crate::heatmap::page::{self, About, Level};
use crate::heatmap::pyramid::{Pyramid, Tile};
use crate::heatmap::scale::{Extremes, FEW, Range, SAMPLE_SIZE, Scale};
use crate::heatmap::{ColorScale, Colormap, Heatmap, Meaning, Reduce};

pub fn html(state: &State) -> Result<String> {
    fn names<T: ToString>(all: &[T]) -> Vec<String> {
        all.iter().map(T::to_string).collect()
    }
    let (setup, style) = (&state.setup, &state.setup.style);
    let settings = json!({
        "mostTiles": MOST_TILES,
        "overviewDepth": overview_depth(state.pyramid),
        "choices": {
            "job": ["count", "squares"],
            "shape": names(Shape::ALL),
            "reduce": names(Reduce::ALL),
            "colormap": names(Colormap::ALL),
            "scale": names(ColorScale::ALL),
        },
        "defaults": {
            "job": if setup.is_squares { "squares" } else { "count" },
            "radius": setup.radius().to_string(),
            "shape": setup.window.shape.name(),
            "reduce": style.reduce.name(),
            "colormap": style.colormap.name(),
            "scale": style.scale.name(),
            "range": style.range.map(|[low, high]| format!("{low}:{high}")).unwrap_or_default(),
        },
    });
    let (script, controls) = (include_str!("source.js"), include_str!("controls.html"));
    let about = About::new(style, &state.subject(Query::new("").recipe(state)?));
    Ok(page::html(&about, &page::Source { script, settings, head: "", controls }))
}

#[derive(Debug, Serialize)]
pub struct Report {
    /// The page asks again with this, to wait for the next change.
    version: u64,
    about: About,
    command: String,
    /// The screen's colours, and the fields that ask for a picture in them, once it has values.
    colours: Option<(Level, String)>,
    /// The screen's tiles that have any rows, as `column_row`, each with how many.
    rows: BTreeMap<String, usize>,
    /// The tiles whose exact cells are to be had.
    exact: Vec<String>,
    /// The shares that are done: of putting the input aside, of the screen and of the overview.
    reading: Option<f64>,
    screen: f64,
    overview: f64,
    /// Where the screen's tiles were computed, and how long that took.
    devices: Vec<String>,
    seconds: f64,
    fault: Option<String>,
}

type Found = Vec<(Tile, Arc<Computed>)>;

impl Report {
    pub fn new(state: &State, page: u64, viewport: &Viewport, style: &Heatmap) -> Self {
        let (pyramid, version) = (state.pyramid, *state.version.borrow());
        let Viewport { recipe, screen, readout } = viewport;
        let subject = state.subject(*recipe);
        let changed = state.source.check().err();
        changed.iter().for_each(|fault| state.tell(&fault.to_string()));

        let overview = Area::level(pyramid, overview_depth(pyramid));
        // From the overview up, colours suit the whole grid, so that they hold still as it moves.
        let is_whole = screen.depth >= overview.depth;
        let coloured = if is_whole { Area::level(pyramid, screen.depth) } else { screen.clone() };
        let mut schedule = state.schedule();
        let mut find = |area: &Area| -> Found {
            area.tiles()
                .filter_map(|tile| Some((tile, schedule.cache.get(*recipe, tile)?)))
                .collect()
        };
        let [shown, for_colours, of_overview] = [screen, &coloured, &overview].map(&mut find);
        let read = readout.map(|tile| find(&Area::of(tile))).unwrap_or_default();

        let meaning = Meaning::at_depth(style, subject.quantity, screen.depth);
        let is_final = is_whole && share(pyramid, &coloured, &for_colours) == 1.0;
        let fitted_for = format!("{recipe:?} {} {style:?}", screen.depth);
        let colours = fit(pyramid, style, meaning, &for_colours).map(|(best, extremes)| {
            let range = settle(&mut schedule, page, fitted_for, best, is_final);
            let scale = Scale::new(style, range, Scale::ALL_SHADES);
            (Level::new(style, meaning, &scale, extremes), range_fields(range))
        });
        let reading = schedule.reading.clone().transpose();
        let own_fault = schedule.page(page).and_then(|page| page.faults.iter().flatten().next());
        let fault = changed.or(reading.clone().err()).or(own_fault.cloned());
        drop(schedule);

        let key = |tile: &Tile| format!("{}_{}", tile.column, tile.row);
        let exact =
            shown.iter().chain(&read).filter(|(tile, own)| tile.depth == 0 && own.is_complete());
        let (devices, seconds) = timing(&shown);
        Self {
            version,
            about: About::new(style, &subject),
            command: state.setup.command(*recipe, style),
            colours,
            rows: shown.iter().map(|(tile, own)| (key(tile), own.rows)).collect(),
            exact: exact.map(|(tile, _)| key(tile)).collect(),
            reading: reading.unwrap_or_default(),
            screen: share(pyramid, screen, &shown),
            overview: share(pyramid, &overview, &of_overview),
            devices,
            seconds,
            fault: fault.map(|fault| fault.to_string()),
        }
    }
}

/// The share of an area's pixels that are done.
fn share(pyramid: Pyramid, area: &Area, found: &Found) -> f64 {
    let all: usize = area.tiles().map(|tile| pyramid.size_of(tile).iter().product::<usize>()).sum();
    found.iter().map(|(_, tile)| tile.values(pyramid).len()).sum::<usize>() as f64 / all as f64
}

/// The range that best shows some tiles, if there are any, with their extremes.
fn fit(
    pyramid: Pyramid,
    style: &Heatmap,
    meaning: Meaning,
    tiles: &Found,
) -> Option<(Range, Extremes)> {
    let extremes = tiles.iter().map(|(_, tile)| tile.extremes).reduce(Extremes::join)?;
    // Few counts each keep their colour, whichever of them are on screen.
    if meaning.is_whole() && f64::from(meaning.quantity.largest()) <= FEW {
        return Some((Range::nominal(style, meaning.quantity), extremes));
    }
    let values = || tiles.iter().map(|(_, tile)| tile.values(pyramid));
    // Odd, so that it falls on every column of a tile in turn.
    let stride = (4 * values().map(<[f32]>::len).sum::<usize>() / SAMPLE_SIZE) | 1;
    let sample = values().flat_map(|values| values.iter().step_by(stride).copied());
    Some((Range::fit(style, meaning, extremes, sample.collect()), extremes))
}

/// Keeps a page's range for as long as it serves, since new colours mean new pictures.
fn settle(
    schedule: &mut Schedule,
    page: u64,
    fitted_for: String,
    best: Range,
    is_final: bool,
) -> Range {
    let Some(page) = schedule.page(page) else { return best };
    let kept = page
        .range
        .take()
        .filter(|(earlier, range)| !is_final && *earlier == fitted_for && range.serves_for(best));
    page.range.insert(kept.unwrap_or((fitted_for, best))).1
}

/// The devices and the total time of the sweeps that some tiles come from.
fn timing(tiles: &Found) -> (Vec<String>, f64) {
    let mut sweeps: Vec<_> = tiles.iter().flat_map(|(_, tile)| &tile.timings).collect();
    sweeps.sort_by_key(|sweep| Arc::as_ptr(sweep));
    sweeps.dedup_by_key(|sweep| Arc::as_ptr(sweep));
    let ended = || sweeps.iter().filter_map(|sweep| sweep.get());
    let mut devices: Vec<_> = ended().filter_map(|timing| timing.device.clone()).collect();
    devices.sort();
    devices.dedup();
    (devices, ended().map(|timing| timing.seconds).sum())
}
