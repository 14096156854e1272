//! All that surrounds the plot: the title, the axes, and the place of the legend.

use super::geometry::{Axis, Geometry};
use super::key::Key;
use crate::heatmap::caption;
use crate::heatmap::draw::{Align, Canvas, INK, MUTED, Pen, Rect, WHITE, ticks};
use crate::output::Subject;

// Lengths are in ems of the figure's text.
const MARGIN: f32 = 1.2;
const TICK: f32 = 0.35;
const LINE: f32 = 1.45;
const TITLE_SIZE: f32 = 1.45;
const TITLE_LINE: f32 = 2.1;
const LEAST_HEADER_WIDTH: f32 = 26.0;
const KEY_GAP: f32 = 1.6;

/// Between ticks, along the plot's longer side.
const MOST_STEPS: f32 = 11.0;

/// Longer names lose their middle.
const LONGEST_NAME: usize = 40;

/// Draws all but the plot, and gives the area that is left for it.
pub fn draw(
    subject: &Subject,
    geometry: Geometry,
    facts: &[String],
    key: &Key<'_>,
) -> (Canvas, Rect) {
    let [width, height] = geometry.size();
    // Text grows with the plot, so that it stays legible when the figure is shown smaller.
    let em = (width.max(height) / 56.0).round().max(14.0);
    let (pen, stroke) = (Pen::new(em, INK), (em / 16.0).round());
    // Cells that are large enough may each have a label, however many there are.
    let spacing = |step| if step == 1 { 2.2 * em } else { width.max(height) / MOST_STEPS };
    let x_ticks = axis_ticks(geometry.x, spacing, |labels| pen.widest(labels) + 0.9 * em);
    let y_ticks = axis_ticks(geometry.y, spacing, |_| 1.6 * em);
    let overhang = |(offset, label): &(f32, String)| {
        [pen.width(label) / 2.0 - offset, pen.width(label) / 2.0 + offset - width]
    };

    let y_labels = pen.widest(y_ticks.iter().map(|tick| &tick.1));
    let left = (MARGIN * em + (y_labels + 2.4 * em).max(overhang(&x_ticks[0])[0])).round();
    let [key_width, key_height] = key.size(pen, height);
    let gap = match key_height > height {
        true => overhang(&x_ticks[x_ticks.len() - 1])[1].max(0.0) + KEY_GAP * em,
        false => KEY_GAP * em,
    };
    let body = (width + gap + key_width).max(width + overhang(&x_ticks[x_ticks.len() - 1])[1]);
    let header = Header::new(subject, facts, em, body);
    let area = Rect::new([left, header.bottom()], [width, height]);
    let bottom = (area.bottom() + 3.3 * em).max(area.top + key_height);
    let size = [left + body.max(header.width()), bottom].map(|side| side + MARGIN * em);

    let mut canvas = Canvas::new(size, WHITE);
    header.draw(&mut canvas, left);
    canvas.outline(area, stroke, INK);
    for (offset, label) in &x_ticks {
        let x = area.left + offset;
        canvas.fill(Rect::new([x - stroke / 2.0, area.bottom()], [stroke, TICK * em]), INK);
        pen.write(&mut canvas, label, [x, area.bottom() + 1.15 * em], Align::Middle);
    }
    for (offset, label) in &y_ticks {
        let y = if geometry.is_y_upward { area.bottom() - offset } else { area.top + offset };
        canvas.fill(Rect::new([left - TICK * em, y - stroke / 2.0], [TICK * em, stroke]), INK);
        pen.write(&mut canvas, label, [left - 0.65 * em, y], Align::End);
    }
    let [x_name, y_name] = if geometry.is_y_upward { ["x", "y"] } else { ["column", "row"] };
    let [x, y] = area.centre();
    pen.write(&mut canvas, x_name, [x, area.bottom() + 2.7 * em], Align::Middle);
    pen.write_upward(&mut canvas, y_name, [left - y_labels - 1.8 * em, y]);
    let key_area = Rect::new([(area.right() + gap).round(), area.top], [key_width, key_height]);
    key.draw(&mut canvas, key_area, pen, stroke);
    (canvas, area)
}

/// A title over a remark that there is nothing to show.
pub fn empty(subject: &Subject) -> Canvas {
    let em = 14.0;
    let mut facts = caption::facts(subject);
    facts.push("nothing to draw".into());
    let header = Header::new(subject, &facts, em, 0.0);
    let mut canvas = Canvas::new([header.width() + 2.0 * MARGIN * em, header.bottom()], WHITE);
    header.draw(&mut canvas, MARGIN * em);
    canvas
}

/// Each tick's distance from the axis's start, and its label. `spacing` says how many pixels apart
/// the ticks of a step should be, and `room` how far apart some labels must be.
fn axis_ticks(
    axis: Axis,
    spacing: impl Fn(i128) -> f32,
    room: impl Fn(Vec<&str>) -> f32,
) -> Vec<(f32, String)> {
    let first = i128::from(axis.origin);
    let fits = |step: i128, ticks: &[(i128, String)]| {
        let apart = (step as f64 * axis.pixels_per_cell()) as f32;
        let least = spacing(step).min(axis.pixels() as f32 / 4.0);
        apart >= least.max(room(ticks.iter().map(|tick| tick.1.as_str()).collect()))
    };
    let ticks = ticks::whole(first..=first + axis.cells as i128 - 1, fits);
    ticks.into_iter().map(|(coordinate, label)| (axis.offset_of(coordinate), label)).collect()
}

struct Header {
    em: f32,
    title: &'static str,
    lines: Vec<String>,
}

impl Header {
    fn new(subject: &Subject, facts: &[String], em: f32, width: f32) -> Self {
        let mut name: Vec<char> = caption::input_name(subject).chars().collect();
        if name.len() > LONGEST_NAME {
            name.splice(LONGEST_NAME / 2..=name.len() - LONGEST_NAME / 2, ['…']);
        }
        let pieces = [String::from_iter(name)].into_iter().chain(facts.iter().cloned());
        let lines = Pen::new(em, MUTED).wrap(pieces, "  ·  ", width.max(LEAST_HEADER_WIDTH * em));
        Self { em, title: caption::title(subject.quantity), lines }
    }

    fn pens(&self) -> [Pen; 2] {
        [Pen::new(TITLE_SIZE * self.em, INK), Pen::new(self.em, MUTED)]
    }

    fn width(&self) -> f32 {
        let [title, plain] = self.pens();
        title.width(self.title).max(plain.widest(&self.lines))
    }

    fn bottom(&self) -> f32 {
        ((MARGIN + TITLE_LINE + LINE * self.lines.len() as f32 + 0.4) * self.em).round()
    }

    fn draw(&self, canvas: &mut Canvas, left: f32) {
        let [title, plain] = self.pens();
        title.write(canvas, self.title, [left, (MARGIN + 0.6) * self.em], Align::Start);
        for (index, line) in self.lines.iter().enumerate() {
            let y = (MARGIN + TITLE_LINE + 0.35 + LINE * index as f32) * self.em;
            plain.write(canvas, line, [left, y], Align::Start);
        }
    }
}
