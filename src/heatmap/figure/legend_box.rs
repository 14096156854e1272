//! The legend as a figure draws it: a column to the right of the plot.

use super::symbols;
use crate::heatmap::draw::{Align, Canvas, INK, Pen, Point, Rect, Rgb};
use crate::heatmap::legend::{Bar, Legend};
use crate::heatmap::scale::Scale;

// Lengths are in ems of the figure's text.
const SYMBOL: f32 = 1.4;
const LABEL_LEFT: f32 = 2.0;
const ENTRY: f32 = 1.75;
const LINE: f32 = 1.3;
const HEADING_WIDTH: f32 = 6.0;
const LEAST_BAR: f32 = 14.0;
/// The arrow at the end of a bar that values lie past, and that arrow with its label.
const ARROW: f32 = 1.1;
const ARROW_ROOM: f32 = 1.7;

#[derive(Debug, Clone, Copy)]
pub enum Symbol {
    Swatch(Rgb),
    Dot(Rgb),
    Mine,
    SetCell,
    Square,
}

#[derive(Debug)]
pub struct LegendBox<'a> {
    heading: String,
    pub scale: &'a Scale,
    pub bar: Option<Bar>,
    pub entries: Vec<(Symbol, String)>,
}

impl<'a> LegendBox<'a> {
    pub fn new(Legend { heading, bar, swatches }: Legend, scale: &'a Scale) -> Self {
        let entries = swatches.into_iter().map(|(colour, label)| (Symbol::Swatch(colour), label));
        Self { heading, scale, bar, entries: entries.collect() }
    }

    /// Its width and height beside a plot of the given height.
    pub fn size(&self, pen: Pen, plot_height: f32) -> [f32; 2] {
        let em = pen.size;
        let width = LABEL_LEFT * em + pen.widest(self.entries.iter().map(|entry| &entry.1));
        let height = self.entries.len() as f32 * ENTRY * em;
        match &self.bar {
            Some(bar) => {
                let ends = LABEL_LEFT * em + pen.widest(bar.above.iter().chain(&bar.below));
                let height = plot_height.max(height + LEAST_BAR * em).round();
                let lines = pen.wrap_words(&self.heading, self.bar_height(em, height)).len() as f32;
                [width.max(ends).max(heading_left(bar, pen) + (lines * LINE - 0.7) * em), height]
            }
            None => {
                let lines = self.heading_lines(pen);
                [width.max(pen.widest(&lines)), height + (lines.len() as f32 * LINE + 0.3) * em]
            }
        }
    }

    pub fn draw(&self, canvas: &mut Canvas, area: Rect, pen: Pen, stroke: f32) {
        let em = pen.size;
        let entries_top = area.bottom() - self.entries.len() as f32 * ENTRY * em;
        if let Some(bar) = &self.bar {
            let column = Rect { height: self.bar_height(em, area.height), ..area };
            self.draw_bar(canvas, bar, column, pen, stroke);
        } else {
            for (index, line) in self.heading_lines(pen).iter().enumerate() {
                let y = area.top + (index as f32 * LINE + 0.4) * em;
                pen.write(canvas, line, [area.left, y], Align::Start);
            }
        }
        for (index, (symbol, label)) in self.entries.iter().enumerate() {
            let top = (entries_top + ((index + 1) as f32 * ENTRY - SYMBOL) * em).round();
            let place = Rect::new([area.left, top], [(SYMBOL * em).round(); 2]);
            match *symbol {
                Symbol::Swatch(colour) => {
                    canvas.fill(place, colour);
                    canvas.outline(place, stroke, INK);
                }
                Symbol::Dot(colour) => symbols::draw_dot(canvas, place.centre(), 0.55 * em, colour),
                Symbol::Mine => symbols::draw_mine(canvas, place.centre(), 1.7 * em),
                Symbol::SetCell => symbols::draw_set_cell(canvas, place.centre(), 0.25 * em),
                Symbol::Square => symbols::draw_square(canvas, place, stroke),
            }
            write_label(canvas, pen, label, [area.left, place.centre()[1]]);
        }
    }

    fn draw_bar(&self, canvas: &mut Canvas, bar: &Bar, column: Rect, pen: Pen, stroke: f32) {
        let em = pen.size;
        let room = |end: &Option<String>| if end.is_some() { ARROW_ROOM * em } else { 0.0 };
        let top = (column.top + room(&bar.above)).round();
        let height = (column.bottom() - room(&bar.below)).round() - top;
        let strip = Rect::new([column.left, top], [(SYMBOL * em).round(), height]);
        canvas.paint_rows(strip, |y, row| {
            row.fill(self.scale.along(1.0 - (y as f64 + 0.5) / f64::from(height)));
        });
        canvas.outline(strip, stroke, INK);
        for (position, label) in &bar.ticks {
            let y = strip.bottom() - *position as f32 * height;
            canvas.fill(Rect::new([strip.right(), y - stroke / 2.0], [0.35 * em, stroke]), INK);
            write_label(canvas, pen, label, [column.left, y]);
        }
        let ends = [(&bar.above, 1.0, strip.top, -1.0), (&bar.below, 0.0, strip.bottom(), 1.0)];
        for (label, position, base, outward) in ends {
            let Some(label) = label else { continue };
            let (x, length) = (strip.centre()[0], (ARROW * em).round());
            canvas.wedge([x, base], strip.width, outward * length, self.scale.along(position));
            for side in [strip.left - stroke / 2.0, strip.right() + stroke / 2.0] {
                canvas.line([side, base], [x, base + outward * length], stroke * 1.2, INK);
            }
            write_label(canvas, pen, label, [column.left, base + outward * 1.25 * em]);
        }
        for (index, line) in pen.wrap_words(&self.heading, column.height).iter().enumerate() {
            let x = column.left + heading_left(bar, pen) + index as f32 * LINE * em;
            pen.write_upward(canvas, line, [x, column.centre()[1]]);
        }
    }

    /// What the entries leave of the key's height.
    fn bar_height(&self, em: f32, height: f32) -> f32 {
        let gap = if self.entries.is_empty() { 0.0 } else { 0.7 };
        height - (self.entries.len() as f32 * ENTRY + gap) * em
    }

    fn heading_lines(&self, pen: Pen) -> Vec<String> {
        // A long heading gets longer lines, so that it does not tower over the entries.
        let width =
            (pen.width(&self.heading) / 4.0).clamp(HEADING_WIDTH * pen.size, 16.0 * pen.size);
        pen.wrap_words(&self.heading, width)
    }
}

/// How far right of a bar's left edge the middle of its heading lies.
fn heading_left(bar: &Bar, pen: Pen) -> f32 {
    (LABEL_LEFT + 1.1) * pen.size + pen.widest(bar.ticks.iter().map(|tick| &tick.1))
}

fn write_label(canvas: &mut Canvas, pen: Pen, label: &str, [left, y]: Point) {
    pen.write(canvas, label, [left + LABEL_LEFT * pen.size, y], Align::Start);
}
