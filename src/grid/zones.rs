//! A radius on the ground as footprints, which change from row to row if the cells do.

use super::{Extent, Footprint, Ground, Length, Window};
use crate::units::grouped;

/// Each footprint, with the first row that has it.
pub type Zones = Vec<(u64, Footprint)>;

/// The window with a radius on the ground, and its footprints down an area of a map.
pub fn on_ground(
    window: Window,
    radius: Length,
    ground: Option<&Ground>,
    area: Extent,
) -> Result<(Window, Zones), String> {
    let ground = ground.ok_or(format!(
        "has no position on the Earth, so a radius of {radius} means nothing; give it in cells"
    ))?;
    let mut zones = Zones::new();
    for row in 0..if ground.varies_by_row() { (area.height as u64).max(1) } else { 1 } {
        let cell = ground.cell_metres(row as f64 + 0.5).map_err(|cause| {
            format!("{cause}, so a radius of {radius} cannot be laid on it; give it in cells")
        })?;
        let footprint =
            Footprint::on_cells(window.shape, radius.in_metres(), cell, window.include_center);
        let reach = footprint.radii().columns.max(footprint.radii().rows);
        if reach > Window::MAX_RADIUS as usize {
            let place = if ground.varies_by_row() {
                format!(" in row {}", grouped(area.y + row as i64))
            } else {
                String::new()
            };
            return Err(format!(
                "a radius of {radius} is {} cells{place}, and the limit is {}",
                grouped(reach),
                Window::MAX_RADIUS
            ));
        }
        if zones.last().is_none_or(|(_, last)| !last.row_reaches().eq(footprint.row_reaches())) {
            zones.push((row, footprint));
        }
    }
    let footprints = || zones.iter().map(|(_, footprint)| footprint);
    let reach = footprints().map(|footprint| footprint.radii().columns).max().unwrap_or(0);
    let cells = footprints().map(Footprint::cells).max().unwrap_or(0);
    Ok((Window { radius: reach, ground: Some((radius, cells)), ..window }, zones))
}
