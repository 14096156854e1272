//! Lays out all that surrounds the plots: the header, the axes, the captions and the legend.

use super::axes::{Ruler, rulers};
use super::geometry::Geometry;
use super::header::Header;
use super::legend_box::LegendBox;
use super::scale_bar::ScaleBar;
use crate::grid::Ground;
use crate::heatmap::FigureFormat;
use crate::heatmap::draw::{Align, Canvas, INK, Pen, Rect, Rgb, WHITE};

// Lengths are in ems of the figure's text.
const MARGIN: f32 = 1.2;
const TICK: f32 = 0.35;
const KEY_GAP: f32 = 1.6;
const PANEL_GAP: f32 = 1.2;
const CAPTION_LINE: f32 = 1.4;
/// Under a plot: the labels of its ticks with the axis's name, and the scale bar.
const AXIS_HEIGHT: f32 = 3.3;
const SCALE_BAR_HEIGHT: f32 = 1.5;

const LEAST_EM: f32 = 14.0;

/// Panels are arranged to be about this many times as wide as they are tall.
const ASPECT: f32 = 1.4;

/// What surrounds the plots.
#[derive(Debug)]
pub struct Frame<'a> {
    pub format: FigureFormat,
    pub title: &'a str,
    pub facts: &'a [String],
    /// One for each panel. A lone panel's is empty.
    pub captions: &'a [String],
    pub geometry: Geometry,
    pub ground: Option<&'a Ground>,
    pub key: &'a LegendBox<'a>,
}

pub fn blank(format: FigureFormat, size: [f32; 2], background: Rgb) -> Canvas {
    match format {
        FigureFormat::Png => Canvas::new(size, background),
        FigureFormat::Svg => Canvas::svg(size, background),
    }
}

/// The columns and rows in which so many panels of a size are arranged.
pub fn arrangement(panels: usize, [width, height]: [f32; 2]) -> [usize; 2] {
    let misfit = |&[columns, rows]: &[usize; 2]| {
        (columns as f32 * width / (rows as f32 * height * ASPECT)).ln().abs()
    };
    let choices = (1..=panels).map(|rows| panels.div_ceil(rows));
    let choices = choices.map(|columns| [columns, panels.div_ceil(columns)]);
    choices.min_by(|a, b| misfit(a).total_cmp(&misfit(b))).unwrap_or([1, 1])
}

impl Frame<'_> {
    /// Draws all but the plots, and gives the area that is left for each.
    pub fn draw(&self) -> (Canvas, Vec<Rect>) {
        let Self { geometry, captions, key, .. } = *self;
        let [width, height] = geometry.size();
        let [columns, rows] = arrangement(captions.len(), [width, height]);
        // Text grows with the plots, so that it stays legible when the figure is shown smaller.
        let longer = (columns as f32 * width).max(rows as f32 * height);
        let em = (longer / if captions.len() > 1 { 76.0 } else { 56.0 }).round().max(LEAST_EM);
        let pen = Pen::new(em, INK);
        let [x_ruler, y_ruler] = &rulers(geometry, self.ground, pen);
        let scale_bar = self.ground.and_then(|ground| ScaleBar::new(ground, geometry));

        // How far the words under a plot reach past its left and its right.
        let name = (width / 2.0, x_ruler.name.clone());
        let overhang =
            x_ruler.ticks.iter().chain([&name]).fold([0.0_f32; 2], |most, (at, text)| {
                let half = pen.width(text) / 2.0;
                [most[0].max(half - at), most[1].max(half + at - width)]
            });
        let captions = Vec::from_iter(captions.iter().map(|text| pen.wrap_words(text, width)));
        let caption_lines = captions.iter().map(Vec::len).max().unwrap_or(0);
        let caption_height = (caption_lines as f32 * CAPTION_LINE * em).round();
        let panel_width = width.max(pen.widest(captions.iter().flatten()));
        let pitch = [
            (panel_width + (PANEL_GAP * em).max(overhang[0] + overhang[1] + 0.6 * em)).round(),
            (height + caption_height + PANEL_GAP * em).round(),
        ];
        let all_width = (columns - 1) as f32 * pitch[0] + panel_width;
        let all_height = (rows - 1) as f32 * pitch[1] + height;

        let y_labels = pen.widest(y_ruler.ticks.iter().map(|tick| &tick.1));
        let left = (MARGIN * em + (y_labels + 2.4 * em).max(overhang[0])).round();
        let [key_width, key_height] = key.size(pen, all_height);
        let key_gap = KEY_GAP * em + if key_height > all_height { overhang[1] } else { 0.0 };
        let bar_width = scale_bar.as_ref().map_or(0.0, |bar| bar.width(pen));
        let key_left = (all_width + key_gap).round();
        let body = (key_left + key_width).max(all_width + overhang[1]).max(bar_width);
        let header = Header::new(self.title, self.facts, em, body);
        let top = (MARGIN * em + header.height()).round() + caption_height;
        // A scale bar that reaches under the legend goes below it.
        let axis_bottom = (all_height + AXIS_HEIGHT * em).max(if bar_width > key_left {
            key_height
        } else {
            0.0
        });
        let bar_height = if scale_bar.is_some() { SCALE_BAR_HEIGHT * em } else { 0.0 };
        let size =
            [left + body.max(header.width()), top + key_height.max(axis_bottom + bar_height)];

        let mut canvas = blank(self.format, size.map(|side| side + MARGIN * em), WHITE);
        header.draw(&mut canvas, [left, MARGIN * em]);
        let mut areas = Vec::new();
        for (index, lines) in captions.iter().enumerate() {
            let [column, row] = [index % columns, index / columns].map(|place| place as f32);
            let area = Rect::new([left + column * pitch[0], top + row * pitch[1]], [width, height]);
            for (above, line) in lines.iter().rev().enumerate() {
                let y = area.top - (above as f32 * CAPTION_LINE + 0.75) * em;
                pen.write(&mut canvas, line, [area.left, y], Align::Start);
            }
            canvas.outline(area, stroke(em), INK);
            // Panels share their axes, so only the outer ones are labelled.
            draw_x_ruler(&mut canvas, area, x_ruler, pen, index + columns >= captions.len());
            self.draw_y_ruler(&mut canvas, area, y_ruler, pen, column == 0.0);
            areas.push(area);
        }
        pen.write_upward(
            &mut canvas,
            &y_ruler.name,
            [left - y_labels - 1.8 * em, top + all_height / 2.0],
        );
        if let Some(bar) = scale_bar {
            bar.draw(&mut canvas, [left, top + axis_bottom + bar_height / 2.0], pen, stroke(em));
        }
        key.draw(
            &mut canvas,
            Rect::new([left + key_left, top], [key_width, key_height]),
            pen,
            stroke(em),
        );
        (canvas, areas)
    }

    fn draw_y_ruler(
        &self,
        canvas: &mut Canvas,
        area: Rect,
        ruler: &Ruler,
        pen: Pen,
        has_labels: bool,
    ) {
        let (em, stroke) = (pen.size, stroke(pen.size));
        for (offset, label) in &ruler.ticks {
            let y =
                if self.geometry.is_y_upward { area.bottom() - offset } else { area.top + offset };
            canvas.fill(
                Rect::new([area.left - TICK * em, y - stroke / 2.0], [TICK * em, stroke]),
                INK,
            );
            if has_labels {
                pen.write(canvas, label, [area.left - 0.65 * em, y], Align::End);
            }
        }
    }
}

fn draw_x_ruler(canvas: &mut Canvas, area: Rect, ruler: &Ruler, pen: Pen, has_labels: bool) {
    let (em, stroke) = (pen.size, stroke(pen.size));
    for (offset, label) in &ruler.ticks {
        let x = area.left + offset;
        canvas.fill(Rect::new([x - stroke / 2.0, area.bottom()], [stroke, TICK * em]), INK);
        if has_labels {
            pen.write(canvas, label, [x, area.bottom() + 1.15 * em], Align::Middle);
        }
    }
    if has_labels {
        pen.write(canvas, &ruler.name, [area.centre()[0], area.bottom() + 2.7 * em], Align::Middle);
    }
}

/// The thickness of lines.
fn stroke(em: f32) -> f32 {
    (em / 16.0).round()
}

/// A header alone, for a grid without cells.
pub fn empty(format: FigureFormat, title: &str, facts: &[String]) -> Canvas {
    let (header, margin) = (Header::new(title, facts, LEAST_EM, 0.0), MARGIN * LEAST_EM);
    let mut canvas =
        blank(format, [header.width() + 2.0 * margin, header.height() + margin], WHITE);
    header.draw(&mut canvas, [margin; 2]);
    canvas
}
