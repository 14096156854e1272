//! Pixels in memory, and shapes drawn on them. All drawing is clipped.

use super::{CanvasPoint, Rect, Rgb, mix};
use crate::output::encode_png;

/// The number of anti-aliasing levels. Few levels let a picture fit a palette.
const EDGE_SHADES: f32 = 15.0;

#[derive(Debug, Clone)]
pub struct Bitmap {
    width: usize,
    height: usize,
    pixels: Vec<Rgb>,
}

impl Bitmap {
    pub fn new([width, height]: [f32; 2], background: Rgb) -> Self {
        let [width, height] = [width, height].map(|side| (side.ceil() as usize).max(1));
        Self { width, height, pixels: vec![background; width * height] }
    }

    pub fn to_png(&self) -> Vec<u8> {
        encode_png(&self.pixels, self.width)
    }

    pub fn fill(&mut self, rect: Rect, colour: Rgb) {
        self.paint_rows(rect, |_, row| row.fill(colour));
    }

    pub fn paint_rows(&mut self, rect: Rect, mut paint: impl FnMut(usize, &mut [Rgb])) {
        let [columns, rows] = self.clip(rect);
        for (index, y) in rows.enumerate() {
            paint(index, &mut self.pixels[y * self.width..][columns.clone()]);
        }
    }

    pub fn wedge(&mut self, [x, y]: CanvasPoint, width: f32, height: f32, colour: Rgb) {
        for step in (0..height.abs() as usize).map(|step| step as f32 + 0.5) {
            let row = [width * (1.0 - step / height.abs()), 1.0];
            self.fill(Rect::around([x, y + step.copysign(height)], row), colour);
        }
    }

    pub fn line(&mut self, from: CanvasPoint, to: CanvasPoint, thickness: f32, colour: Rgb) {
        let [dx, dy] = [to[0] - from[0], to[1] - from[1]];
        let bounds = Rect::around([from[0] + dx / 2.0, from[1] + dy / 2.0], [dx.abs(), dy.abs()]);
        let length_squared = (dx * dx + dy * dy).max(f32::MIN_POSITIVE);
        let [columns, rows] = self.clip(bounds.grown(thickness / 2.0 + 1.0));
        for row in rows {
            for column in columns.clone() {
                let [x, y] = [column as f32 + 0.5 - from[0], row as f32 + 0.5 - from[1]];
                let along = ((x * dx + y * dy) / length_squared).clamp(0.0, 1.0);
                let distance = ((x - along * dx).powi(2) + (y - along * dy).powi(2)).sqrt();
                let coverage = thickness / 2.0 + 0.5 - distance;
                self.blend(column as isize, row as isize, colour, coverage);
            }
        }
    }

    pub(super) fn blend(&mut self, x: isize, y: isize, colour: Rgb, coverage: f32) {
        let (x, y) = (x as usize, y as usize);
        if coverage > 0.0 && x < self.width && y < self.height {
            let share = f32::from((coverage.min(1.0) * EDGE_SHADES + 0.5) as u8) / EDGE_SHADES;
            let pixel = &mut self.pixels[y * self.width + x];
            *pixel = mix(*pixel, colour, share);
        }
    }

    /// The columns and the rows of a rectangle that lie on the bitmap.
    fn clip(&self, rect: Rect) -> [std::ops::Range<usize>; 2] {
        let span = |from: f32, to: f32, limit: usize| {
            let [from, to] = [from, to].map(|edge| ((edge + 0.5) as usize).min(limit));
            from..to.max(from)
        };
        [span(rect.left, rect.right(), self.width), span(rect.top, rect.bottom(), self.height)]
    }
}
