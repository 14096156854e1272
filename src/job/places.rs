//! Converts the input's units to its cells. Those units are a map's own coordinates, the points' own
//! under `--cell`, and else the column and the row.

use std::ops::Range;

use super::RunOptions;
use crate::error::{Error, Result};
use crate::grid::{Extent, GeoTransform};
use crate::input::InputInfo;
use crate::message::{flag, message};

/// A place this close to a boundary, in cells, is on it, despite rounding errors.
const TOLERANCE: f64 = 1e-7;

/// Without a position, a cell's column and row are the coordinates of its centre.
const IN_CELLS: GeoTransform = [-0.5, 1.0, 0.0, -0.5, 0.0, 1.0];

fn transform(input: &InputInfo) -> Result<GeoTransform> {
    let Some(geo) = input.geo.as_ref().filter(|geo| geo.is_placed()) else { return Ok(IN_CELLS) };
    geo.transform().filter(|[_, a, b, _, c, d]| (a * d - b * c).is_normal()).ok_or_else(|| {
        Error::input(
            &input.name,
            "has no regular grid of coordinates; warp it first, as with gdalwarp",
        )
    })
}

/// Returns a function from a point to the cell that holds it.
pub fn cell_at(input: &InputInfo) -> Result<impl Fn([f64; 2]) -> Option<[i64; 2]> + use<>> {
    let [left, a, b, top, c, d] = transform(input)?;
    Ok(move |[x, y]: [f64; 2]| {
        let [x, y] = [x - left, y - top];
        let cell = [d * x - b * y, a * y - c * x]
            .map(|along| (along / (a * d - b * c) + TOLERANCE).floor());
        cell.iter().all(|index| index.abs() < 9e18).then(|| cell.map(|index| index as i64))
    })
}

impl RunOptions {
    /// Returns the cells of `--region`, or those whose centres lie within `--bounds`. The latter may
    /// reach past the board.
    pub fn region_in(&self, input: &InputInfo) -> Result<Option<Extent>> {
        let Some([x_min, y_min, x_max, y_max]) = self.bounds else { return Ok(self.region) };
        if self.region.is_some() {
            return Err(Error::options(message![
                "give either ",
                flag("region"),
                " or ",
                flag("bounds")
            ]));
        }
        let [left, across, 0.0, top, 0.0, down] = transform(input)? else {
            let cause = message!["is rotated, so bounds are no rectangle of its cells"; "use ", flag("region")];
            return Err(Error::input(&input.name, cause));
        };
        let cells = |ends: [f64; 2], corner: f64, step: f64| -> Range<i128> {
            let [one, other] = ends.map(|end| ((end - corner) / step - 0.5).clamp(-1e19, 1e19));
            (one.min(other) - TOLERANCE).ceil() as i128
                ..(one.max(other) + TOLERANCE).floor() as i128 + 1
        };
        Ok(Some(Extent::from_ranges([
            cells([x_min, x_max], left, across),
            cells([y_min, y_max], top, down),
        ])))
    }
}
