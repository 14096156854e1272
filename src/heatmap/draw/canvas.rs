//! A drawing surface. The same calls produce a PNG or an SVG with the same layout.

use std::collections::BTreeSet;

use super::bitmap::Bitmap;
use super::svg::Svg;
use super::text::{Align, Label, Pen};
use super::{CanvasPoint, Rect, Rgb};
use crate::heatmap::FigureFormat;

#[derive(Debug)]
pub struct Canvas {
    surface: Surface,
    /// The characters written so far that the embedded font cannot draw.
    pub undrawable: BTreeSet<char>,
}

#[derive(Debug)]
enum Surface {
    Bitmap(Bitmap),
    Svg(Svg),
}

impl Canvas {
    pub fn new(format: FigureFormat, size: [f32; 2], background: Rgb) -> Self {
        let surface = match format {
            FigureFormat::Png => Surface::Bitmap(Bitmap::new(size, background)),
            FigureFormat::Svg => Surface::Svg(Svg::new(size, background)),
        };
        Self { surface, undrawable: BTreeSet::new() }
    }

    /// Fills a rectangle, with its edges moved to the nearest pixel.
    pub fn fill(&mut self, rect: Rect, colour: Rgb) {
        match &mut self.surface {
            Surface::Bitmap(bitmap) => bitmap.fill(rect, colour),
            Surface::Svg(svg) => svg.fill(rect, colour),
        }
    }

    /// Draws a frame just outside a rectangle.
    pub fn outline(&mut self, rect: Rect, thickness: f32, colour: Rgb) {
        let outer = rect.grown(thickness);
        for top in [outer.top, rect.bottom()] {
            self.fill(Rect { top, height: thickness, ..outer }, colour);
        }
        for left in [outer.left, rect.right()] {
            self.fill(Rect { left, width: thickness, ..outer }, colour);
        }
    }

    /// Calls `paint` with the index and the pixels of each row of a rectangle.
    pub fn paint_rows(&mut self, rect: Rect, paint: impl FnMut(usize, &mut [Rgb])) {
        match &mut self.surface {
            Surface::Bitmap(bitmap) => bitmap.paint_rows(rect, paint),
            Surface::Svg(svg) => svg.paint_rows(rect, paint),
        }
    }

    pub fn disc(&mut self, centre: CanvasPoint, radius: f32, colour: Rgb) {
        self.line(centre, centre, 2.0 * radius, colour);
    }

    /// Draws a smooth line with round ends.
    pub fn line(&mut self, from: CanvasPoint, to: CanvasPoint, thickness: f32, colour: Rgb) {
        match &mut self.surface {
            Surface::Bitmap(bitmap) => bitmap.line(from, to, thickness, colour),
            Surface::Svg(svg) => svg.line(from, to, thickness, colour),
        }
    }

    /// Fills a triangle with a horizontal base centred on `base`. A negative height points up.
    pub fn wedge(&mut self, base: CanvasPoint, width: f32, height: f32, colour: Rgb) {
        match &mut self.surface {
            Surface::Bitmap(bitmap) => bitmap.wedge(base, width, height, colour),
            Surface::Svg(svg) => svg.wedge(base, width, height, colour),
        }
    }

    fn text(&mut self, label: &Label<'_>) {
        self.undrawable.extend(label.undrawable());
        match &mut self.surface {
            Surface::Bitmap(bitmap) => label.rasterize(bitmap),
            Surface::Svg(svg) => svg.text(label),
        }
    }

    /// Returns the PNG or SVG file.
    pub fn encode(self) -> Vec<u8> {
        match self.surface {
            Surface::Bitmap(bitmap) => bitmap.to_png(),
            Surface::Svg(svg) => svg.finish().into_bytes(),
        }
    }
}

impl Pen {
    /// Writes horizontally, with capital letters vertically centred on `at`.
    pub fn write(self, canvas: &mut Canvas, text: &str, at: CanvasPoint, align: Align) {
        canvas.text(&Label::new(self, text, at, align));
    }

    /// Writes from bottom to top, centred on `at`.
    pub fn write_upward(self, canvas: &mut Canvas, text: &str, [x, y]: CanvasPoint) {
        canvas.text(&Label { is_upward: true, ..Label::new(self, text, [-y, x], Align::Middle) });
    }
}
