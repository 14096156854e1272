//! The legend as a figure draws it: a column to the right of the plot.

use super::symbols;
use crate::heatmap::draw::{Align, Canvas, CanvasPoint, INK, Pen, Rect, Rgb};
use crate::heatmap::legend::{Bar, Legend};
use crate::heatmap::scale::Scale;

// Lengths are in ems of the figure's text.
const SYMBOL: f32 = 1.4;
const LABEL_LEFT: f32 = 2.0;
const ENTRY: f32 = 1.75;
const LINE: f32 = 1.3;
const HEADING_WIDTH: f32 = 6.0;
const MIN_BAR: f32 = 14.0;
/// The length of the arrow that marks out-of-range values, without and with its label.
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

    /// The legend's width and height beside a plot of the given height.
    pub fn size(&self, pen: Pen, plot_height: f32) -> [f32; 2] {
        let em = pen.size;
        let width = LABEL_LEFT * em + pen.widest(self.entries.iter().map(|entry| &entry.1));
        let height = self.entries.len() as f32 * ENTRY * em;
        match &self.bar {
            Some(bar) => {
                let ends = LABEL_LEFT * em + pen.widest(bar.above.iter().chain(&bar.below));
                let height = plot_height.max(height + MIN_BAR * em).round();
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
        let rect = Rect::new([column.left, top], [(SYMBOL * em).round(), height]);
        canvas.paint_rows(rect, |y, row| {
            row.fill(self.scale.along(1.0 - (y as f64 + 0.5) / f64::from(height)));
        });
        canvas.outline(rect, stroke, INK);
        for (position, label) in &bar.ticks {
            let y = rect.bottom() - *position as f32 * height;
            canvas.fill(Rect::new([rect.right(), y - stroke / 2.0], [0.35 * em, stroke]), INK);
            write_label(canvas, pen, label, [column.left, y]);
        }
        let ends = [(&bar.above, 1.0, rect.top, -1.0), (&bar.below, 0.0, rect.bottom(), 1.0)];
        for (label, position, base, outward) in ends {
            let Some(label) = label else { continue };
            let x = rect.centre()[0];
            let length = (ARROW * em).round();
            canvas.wedge([x, base], rect.width, outward * length, self.scale.along(position));
            for side in [rect.left - stroke / 2.0, rect.right() + stroke / 2.0] {
                canvas.line([side, base], [x, base + outward * length], stroke * 1.2, INK);
            }
            write_label(canvas, pen, label, [column.left, base + outward * 1.25 * em]);
        }
        for (index, line) in pen.wrap_words(&self.heading, column.height).iter().enumerate() {
            let x = column.left + heading_left(bar, pen) + index as f32 * LINE * em;
            pen.write_upward(canvas, line, [x, column.centre()[1]]);
        }
    }

    /// The height left for the bar above the entries.
    fn bar_height(&self, em: f32, height: f32) -> f32 {
        let gap = if self.entries.is_empty() { 0.0 } else { 0.7 };
        height - (self.entries.len() as f32 * ENTRY + gap) * em
    }

    fn heading_lines(&self, pen: Pen) -> Vec<String> {
        // A long heading gets wider lines, so that it does not grow too tall.
        let width =
            (pen.width(&self.heading) / 4.0).clamp(HEADING_WIDTH * pen.size, 16.0 * pen.size);
        pen.wrap_words(&self.heading, width)
    }
}

/// The distance from a bar's left edge to the middle of its vertical heading.
fn heading_left(bar: &Bar, pen: Pen) -> f32 {
    (LABEL_LEFT + 1.1) * pen.size + pen.widest(bar.ticks.iter().map(|tick| &tick.1))
}

fn write_label(canvas: &mut Canvas, pen: Pen, label: &str, [left, y]: CanvasPoint) {
    pen.write(canvas, label, [left + LABEL_LEFT * pen.size, y], Align::Start);
}
