//! A map's scale bar.

use super::geometry::Geometry;
use crate::grid::Ground;
use crate::heatmap::draw::{Align, Canvas, CanvasPoint, INK, Pen, Rect, WHITE};
use crate::units::distance;

#[derive(Debug, PartialEq)]
pub struct ScaleBar {
    pixels: f32,
    label: String,
}

impl ScaleBar {
    /// `None` if the map's unit is not a known length, or the plot is too small.
    pub fn new(ground: &Ground, geometry: Geometry) -> Option<Self> {
        let (cell, latitude) = ground.middle_cell().ok()?;
        let metres_per_pixel = cell.width / geometry.x.pixels_per_cell();
        let longest = metres_per_pixel * geometry.x.pixels() as f64 / 3.5;
        let power = 10_f64.powf(longest.log10().floor());
        let metres =
            [5.0, 2.0, 1.0].map(|digit| digit * power).into_iter().find(|&m| m <= longest)?;
        let mut label = distance(metres);
        // Where the map's scale varies, the bar is true at its middle.
        match latitude.map(f64::round) {
            Some(0.0) => label += " at the equator",
            Some(north) if north > 0.0 => label += &format!(" at {north}° N"),
            Some(north) => label += &format!(" at {}° S", -north),
            None => {}
        }
        let pixels = (metres / metres_per_pixel) as f32;
        (pixels >= 6.0 && latitude.is_none_or(|latitude| latitude.abs() < 89.0))
            .then_some(Self { pixels, label })
    }

    pub fn width(&self, pen: Pen) -> f32 {
        self.pixels + 0.6 * pen.size + pen.width(&self.label)
    }

    /// `[x, y]` is the middle of the bar's left end.
    pub fn draw(&self, canvas: &mut Canvas, [x, y]: CanvasPoint, pen: Pen, stroke: f32) {
        let bar = Rect::new([x, y - 0.25 * pen.size], [self.pixels, 0.5 * pen.size]).snapped();
        canvas.fill(bar, INK);
        let half = Rect { left: bar.centre()[0], width: bar.width / 2.0, ..bar };
        canvas.fill(half.grown(-stroke), WHITE);
        pen.write(canvas, &self.label, [bar.right() + 0.6 * pen.size, y], Align::Start);
    }
}
