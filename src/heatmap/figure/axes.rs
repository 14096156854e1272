//! The ticks and names of a plot's axes: in cells, or in a map's own coordinates.

use super::geometry::{Axis, Geometry};
use crate::grid::Ground;
use crate::heatmap::draw::{Pen, ticks};

/// The maximum number of intervals between ticks along the plot's longer side.
const MAX_INTERVALS: f32 = 11.0;

#[derive(Debug)]
pub struct Ruler {
    pub name: String,
    pub is_upward: bool,
    /// Each tick's distance in pixels from the edge of the first cell, and its label.
    pub ticks: Vec<(f32, String)>,
}

/// The rulers along x and y.
pub fn rulers(geometry: Geometry, ground: Option<&Ground>, pen: Pen) -> [Ruler; 2] {
    let em = pen.size;
    let [width, height] = geometry.size();
    let spacing = width.max(height) / MAX_INTERVALS;
    [0, 1].map(|index| {
        let axis = [geometry.x, geometry.y][index];
        // The minimum distance between ticks: enough for their labels, and not too dense.
        let room = |labels: Vec<&String>, spacing: f32| {
            let label = if index == 0 { pen.widest(labels) + 0.9 * em } else { 1.6 * em };
            label.max(spacing.min(axis.pixels() as f32 / 4.0))
        };
        let (name, ticks) = match ground.and_then(|ground| Some((ground, ground.step?))) {
            Some((ground, step)) => {
                let ticks =
                    ground_ticks(axis, ground, index, step[index], |labels| room(labels, spacing));
                (ground.axis_name(index), ticks)
            }
            None => {
                let names = if geometry.is_y_upward { ["x", "y"] } else { ["column", "row"] };
                // Cells that are large enough may each have a label, however many there are.
                let room = |step, labels: Vec<&String>| {
                    room(labels, if step == 1 { 2.2 * em } else { spacing })
                };
                (names[index].to_owned(), cell_ticks(axis, room))
            }
        };
        Ruler { name, ticks, is_upward: index == 1 && geometry.is_y_upward }
    })
}

fn cell_ticks(axis: Axis, room: impl Fn(i128, Vec<&String>) -> f32) -> Vec<(f32, String)> {
    let first = i128::from(axis.origin);
    let fits = |step: i128, ticks: &[(i128, String)]| {
        let apart = (step as f64 * axis.pixels_per_cell()) as f32;
        apart >= room(step, ticks.iter().map(|tick| &tick.1).collect())
    };
    let ticks = ticks::whole(first..=first + axis.cells as i128 - 1, fits);
    let centre_of = |cell: i128| (((cell - first) as f64 + 0.5) * axis.pixels_per_cell()) as f32;
    ticks.into_iter().map(|(cell, label)| (centre_of(cell), label)).collect()
}

fn ground_ticks(
    axis: Axis,
    ground: &Ground,
    index: usize,
    step: f64,
    room: impl Fn(Vec<&String>) -> f32,
) -> Vec<(f32, String)> {
    let start = ground.corner[index];
    let end = start + step * axis.cells as f64;
    let place = |(value, label): (f64, String)| {
        let label = if ground.is_in_degrees() { bearing(index, value, &label) } else { label };
        (((value - start) / step * axis.pixels_per_cell()) as f32, label)
    };
    let mut chosen = Vec::new();
    for max in (1..=MAX_INTERVALS as u32).rev() {
        let ticks = ticks::linear(start.min(end), start.max(end), max, false);
        let ticks: Vec<_> = ticks.into_iter().map(place).collect();
        let room = room(ticks.iter().map(|tick| &tick.1).collect());
        match &ticks[..] {
            [] => break,
            [first, second, ..] if (second.0 - first.0).abs() < room => {
                chosen = vec![first.clone()]
            }
            _ => return ticks,
        }
    }
    chosen
}

/// A longitude or a latitude with its hemisphere, such as `12.5° W`.
fn bearing(index: usize, degrees: f64, label: &str) -> String {
    let side = match degrees {
        0.0 => "",
        _ => [[" E", " W"], [" N", " S"]][index][usize::from(degrees < 0.0)],
    };
    format!("{}°{side}", label.trim_start_matches('−'))
}
