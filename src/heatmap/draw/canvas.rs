//! What a picture is drawn on. The same calls give a PNG or an SVG of the same layout.

use std::collections::BTreeSet;

use super::bitmap::Bitmap;
use super::svg::Svg;
use super::text::{Align, Label, Pen};
use super::{Point, Rect, Rgb};

#[derive(Debug)]
pub struct Canvas {
    surface: Surface,
    undrawable: BTreeSet<char>,
}

#[derive(Debug)]
enum Surface {
    Bitmap(Bitmap),
    Svg(Svg),
}

impl Canvas {
    /// For a PNG file.
    pub fn new(size: [f32; 2], background: Rgb) -> Self {
        Self::on(Surface::Bitmap(Bitmap::new(size, background)))
    }

    /// For an SVG file.
    pub fn svg(size: [f32; 2], background: Rgb) -> Self {
        Self::on(Surface::Svg(Svg::new(size, background)))
    }

    fn on(surface: Surface) -> Self {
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

    /// Hands each row of a rectangle's pixels to `paint`, with its number in the rectangle.
    pub fn paint_rows(&mut self, rect: Rect, paint: impl FnMut(usize, &mut [Rgb])) {
        match &mut self.surface {
            Surface::Bitmap(bitmap) => bitmap.paint_rows(rect, paint),
            Surface::Svg(svg) => svg.paint_rows(rect, paint),
        }
    }

    pub fn disc(&mut self, centre: Point, radius: f32, colour: Rgb) {
        self.line(centre, centre, 2.0 * radius, colour);
    }

    /// Draws a smooth line with round ends.
    pub fn line(&mut self, from: Point, to: Point, thickness: f32, colour: Rgb) {
        match &mut self.surface {
            Surface::Bitmap(bitmap) => bitmap.line(from, to, thickness, colour),
            Surface::Svg(svg) => svg.line(from, to, thickness, colour),
        }
    }

    /// Fills a triangle whose level base has its middle at `base`. A negative height points up.
    pub fn wedge(&mut self, base: Point, width: f32, height: f32, colour: Rgb) {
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

    /// The characters written so far that the embedded font cannot draw.
    pub fn undrawable(&self) -> &BTreeSet<char> {
        &self.undrawable
    }

    /// The file's bytes.
    pub fn encode(self) -> Vec<u8> {
        match self.surface {
            Surface::Bitmap(bitmap) => bitmap.encode(),
            Surface::Svg(svg) => svg.finish().into_bytes(),
        }
    }
}

impl Pen {
    /// Writes from left to right, with the middle of the capitals at the height of `at`.
    pub fn write(self, canvas: &mut Canvas, text: &str, at: Point, align: Align) {
        canvas.text(&self.label(text, at, align, false));
    }

    /// Writes from bottom to top, centred on `at`.
    pub fn write_upward(self, canvas: &mut Canvas, text: &str, [x, y]: Point) {
        canvas.text(&self.label(text, [-y, x], Align::Middle, true));
    }
}
