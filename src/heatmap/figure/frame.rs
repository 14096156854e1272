//! Lays out all that surrounds the plots: the header, the axes, the captions and the legend.

use super::axes::{Ruler, rulers};
use super::geometry::Geometry;
use super::header::FigureHeader;
use super::legend_box::LegendBox;
use super::scale_bar::ScaleBar;
use crate::grid::Ground;
use crate::heatmap::FigureFormat;
use crate::heatmap::draw::{Align, Canvas, INK, Pen, Rect, WHITE};

// Lengths are in ems of the figure's text.
const MARGIN: f32 = 1.2;
const TICK: f32 = 0.35;
const LEGEND_GAP: f32 = 1.6;
const PANEL_GAP: f32 = 1.2;
const CAPTION_LINE: f32 = 1.4;
/// The room under a plot for the tick labels and the axis name.
const AXIS_HEIGHT: f32 = 3.3;
const SCALE_BAR_HEIGHT: f32 = 1.5;

const MIN_EM: f32 = 14.0;

/// Panels are arranged to be about this many times as wide as they are tall.
const ASPECT: f32 = 1.4;

pub struct FigureFrame<'a> {
    pub format: FigureFormat,
    pub title: &'a str,
    pub facts: &'a [String],
    /// One for each panel; an empty string if there is only one panel.
    pub captions: &'a [String],
    pub geometry: Geometry,
    pub ground: Option<&'a Ground>,
    pub legend: &'a LegendBox<'a>,
}

/// Returns `[columns, rows]` for a grid of panels of the given size.
pub fn arrangement(panels: usize, [width, height]: [f32; 2]) -> [usize; 2] {
    let misfit = |&[columns, rows]: &[usize; 2]| {
        (columns as f32 * width / (rows as f32 * height * ASPECT)).ln().abs()
    };
    let choices = (1..=panels).map(|rows| panels.div_ceil(rows));
    let choices = choices.map(|columns| [columns, panels.div_ceil(columns)]);
    choices.min_by(|a, b| misfit(a).total_cmp(&misfit(b))).unwrap_or([1, 1])
}

impl FigureFrame<'_> {
    /// Draws everything except the plots, and returns the area reserved for each.
    pub fn draw(&self) -> (Canvas, Vec<Rect>) {
        let Self { geometry, captions, legend, .. } = *self;
        let [width, height] = geometry.size();
        let [columns, rows] = arrangement(captions.len(), [width, height]);
        // Text grows with the plots, so that it stays legible when the figure is shown smaller.
        let longer = (columns as f32 * width).max(rows as f32 * height);
        let em = (longer / if captions.len() > 1 { 76.0 } else { 56.0 }).round().max(MIN_EM);
        let pen = Pen::new(em, INK);
        let [x_ruler, y_ruler] = &rulers(geometry, self.ground, pen);
        let scale_bar = self.ground.and_then(|ground| ScaleBar::new(ground, geometry));

        // How far the x labels extend past the plot's left and right edges.
        let name = (width / 2.0, x_ruler.name.clone());
        let overhang = x_ruler.ticks.iter().chain([&name]).fold([0.0_f32; 2], |max, (at, text)| {
            let half = pen.width(text) / 2.0;
            [max[0].max(half - at), max[1].max(half + at - width)]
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
        let [legend_width, legend_height] = legend.size(pen, all_height);
        let legend_gap =
            LEGEND_GAP * em + if legend_height > all_height { overhang[1] } else { 0.0 };
        let bar_width = scale_bar.as_ref().map_or(0.0, |bar| bar.width(pen));
        let legend_left = (all_width + legend_gap).round();
        let body = (legend_left + legend_width).max(all_width + overhang[1]).max(bar_width);
        let header = FigureHeader::new(self.title, self.facts, em, body);
        let top = (MARGIN * em + header.height).round() + caption_height;
        // A scale bar that reaches under the legend goes below it.
        let cleared = if bar_width > legend_left { legend_height } else { 0.0 };
        let axis_bottom = (all_height + AXIS_HEIGHT * em).max(cleared);
        let bar_height = if scale_bar.is_some() { SCALE_BAR_HEIGHT * em } else { 0.0 };
        let size =
            [left + body.max(header.width), top + legend_height.max(axis_bottom + bar_height)];

        let mut canvas = Canvas::new(self.format, size.map(|side| side + MARGIN * em), WHITE);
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
            draw_y_ruler(&mut canvas, area, y_ruler, pen, column == 0.0);
            areas.push(area);
        }
        let name_centre = [left - y_labels - 1.8 * em, top + all_height / 2.0];
        pen.write_upward(&mut canvas, &y_ruler.name, name_centre);
        if let Some(bar) = scale_bar {
            bar.draw(&mut canvas, [left, top + axis_bottom + bar_height / 2.0], pen, stroke(em));
        }
        let legend_area = Rect::new([left + legend_left, top], [legend_width, legend_height]);
        legend.draw(&mut canvas, legend_area, pen, stroke(em));
        (canvas, areas)
    }
}

fn draw_y_ruler(canvas: &mut Canvas, area: Rect, ruler: &Ruler, pen: Pen, has_labels: bool) {
    let em = pen.size;
    let stroke = stroke(pen.size);
    for (offset, label) in &ruler.ticks {
        let y = if ruler.is_upward { area.bottom() - offset } else { area.top + offset };
        canvas.fill(Rect::new([area.left - TICK * em, y - stroke / 2.0], [TICK * em, stroke]), INK);
        if has_labels {
            pen.write(canvas, label, [area.left - 0.65 * em, y], Align::End);
        }
    }
}

fn draw_x_ruler(canvas: &mut Canvas, area: Rect, ruler: &Ruler, pen: Pen, has_labels: bool) {
    let em = pen.size;
    let stroke = stroke(pen.size);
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
    let header = FigureHeader::new(title, facts, MIN_EM, 0.0);
    let margin = MARGIN * MIN_EM;
    let mut canvas =
        Canvas::new(format, [header.width + 2.0 * margin, header.height + margin], WHITE);
    header.draw(&mut canvas, [margin; 2]);
    canvas
}
