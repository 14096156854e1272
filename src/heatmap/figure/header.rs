//! The title, and the lines of facts under it.

use crate::heatmap::draw::{Align, Canvas, CanvasPoint, INK, MUTED, Pen};

// Lengths are in ems of the figure's text.
const LINE: f32 = 1.45;
const TITLE_SIZE: f32 = 1.45;
const TITLE_LINE: f32 = 1.9;
const MIN_WIDTH: f32 = 26.0;

#[derive(Debug)]
pub struct FigureHeader {
    /// Each line's pen, its text, and its distance from the top.
    lines: Vec<(Pen, String, f32)>,
    pub width: f32,
    pub height: f32,
}

impl FigureHeader {
    pub fn new(title: &str, facts: &[String], em: f32, max_width: f32) -> Self {
        let large = Pen::new(TITLE_SIZE * em, INK);
        let plain = Pen::new(em, MUTED);
        let max_width = max_width.max(MIN_WIDTH * em);
        let title = large.wrap_words(title, max_width);
        let facts = facts.iter().flat_map(|fact| plain.wrap_words(fact, max_width));
        let facts = plain.wrap(facts, "  ·  ", max_width);
        let facts_top = 0.2 + TITLE_LINE * title.len() as f32;
        let width = large.widest(&title).max(plain.widest(&facts));
        let height = (facts_top + LINE * facts.len() as f32 + 0.4) * em;
        let mut lines = Vec::new();
        for (index, line) in title.into_iter().enumerate() {
            lines.push((large, line, (0.6 + TITLE_LINE * index as f32) * em));
        }
        for (index, line) in facts.into_iter().enumerate() {
            lines.push((plain, line, (facts_top + 0.35 + LINE * index as f32) * em));
        }
        Self { lines, width, height }
    }

    pub fn draw(&self, canvas: &mut Canvas, [left, top]: CanvasPoint) {
        for (pen, text, y) in &self.lines {
            pen.write(canvas, text, [left, top + y], Align::Start);
        }
    }
}
