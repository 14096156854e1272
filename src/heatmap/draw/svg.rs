//! Builds an SVG file. Only `paint_rows` embeds pixels; text and shapes are vectors.

use base64::prelude::{BASE64_STANDARD, Engine};
use quick_xml::escape::escape;

use super::bitmap::Bitmap;
use super::text::Label;
use super::{Align, CanvasPoint, Rect, Rgb, WHITE};
use crate::heatmap::NamedColour;

#[derive(Debug)]
pub struct Svg {
    lines: Vec<String>,
}

impl Svg {
    pub fn new(size: [f32; 2], background: Rgb) -> Self {
        let [width, height] = size.map(|side| side.ceil().max(1.0));
        // Text was measured in DejaVu Sans. Verdana is as wide, and is on Windows and macOS.
        let root = format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="DejaVu Sans, Verdana, sans-serif" stroke-linecap="round" xml:space="preserve">"#
        );
        let mut svg =
            Self { lines: vec![r#"<?xml version="1.0" encoding="UTF-8"?>"#.into(), root] };
        svg.fill(Rect::new([0.0; 2], [width, height]), background);
        svg
    }

    pub fn fill(&mut self, rect: Rect, colour: Rgb) {
        self.lines.push(format!(r#"<rect {} fill="{}"/>"#, bounds(rect), hex(colour)));
    }

    pub fn paint_rows(&mut self, rect: Rect, paint: impl FnMut(usize, &mut [Rgb])) {
        let Rect { width, height, .. } = rect.snapped();
        let mut bitmap = Bitmap::new([width, height], WHITE);
        bitmap.paint_rows(Rect::new([0.0; 2], [width, height]), paint);
        // Editors read only the `image-rendering` attribute; browsers prefer the style.
        self.lines.push(format!(
            r#"<image {} image-rendering="optimizeSpeed" style="image-rendering:pixelated" xlink:href="data:image/png;base64,{}"/>"#,
            bounds(rect),
            BASE64_STANDARD.encode(bitmap.to_png())
        ));
    }

    pub fn line(&mut self, from: CanvasPoint, to: CanvasPoint, thickness: f32, colour: Rgb) {
        let [x, y] = from.map(round_to_hundredth);
        let [to_x, to_y] = to.map(round_to_hundredth);
        let colour = hex(colour);
        self.lines.push(if from == to {
            let radius = round_to_hundredth(thickness / 2.0);
            format!(r#"<circle cx="{x}" cy="{y}" r="{radius}" fill="{colour}"/>"#)
        } else {
            let width = round_to_hundredth(thickness);
            format!(
                r#"<path d="M{x} {y} {to_x} {to_y}" stroke="{colour}" stroke-width="{width}"/>"#
            )
        });
    }

    pub fn wedge(&mut self, [x, y]: CanvasPoint, width: f32, height: f32, colour: Rgb) {
        let left = x - width / 2.0;
        let half = width / 2.0;
        let colour = hex(colour);
        self.lines
            .push(format!(r#"<path d="M{left} {y}h{width}l-{half} {height}z" fill="{colour}"/>"#));
    }

    pub fn text(&mut self, label: &Label<'_>) {
        let [x, y] = label.anchor.map(round_to_hundredth);
        let size = round_to_hundredth(label.pen.size);
        let anchor = match label.align {
            Align::Start => "",
            Align::Middle => r#" text-anchor="middle""#,
            Align::End => r#" text-anchor="end""#,
        };
        let turn = if label.is_upward { r#" transform="rotate(-90)""# } else { "" };
        self.lines.push(format!(
            r#"<text x="{x}" y="{y}" font-size="{size}" fill="{}"{anchor}{turn}>{}</text>"#,
            hex(label.pen.colour),
            escape(label.text)
        ));
    }

    pub fn finish(self) -> String {
        self.lines.join("\n") + "\n</svg>\n"
    }
}

fn bounds(rect: Rect) -> String {
    let Rect { left, top, width, height } = rect.snapped();
    format!(r#"x="{left}" y="{top}" width="{width}" height="{height}""#)
}

fn hex(colour: Rgb) -> String {
    NamedColour(colour).to_string()
}

fn round_to_hundredth(length: f32) -> f32 {
    (length * 100.0).round() / 100.0
}
