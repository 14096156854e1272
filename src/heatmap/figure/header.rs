//! The title, and the lines of facts under it.

use crate::heatmap::draw::{Align, Canvas, INK, MUTED, Pen, Point};

// Lengths are in ems of the figure's text.
const LINE: f32 = 1.45;
const TITLE_SIZE: f32 = 1.45;
const TITLE_LINE: f32 = 1.9;
const LEAST_WIDTH: f32 = 26.0;

#[derive(Debug)]
pub struct Header {
    em: f32,
    title: Vec<String>,
    facts: Vec<String>,
}

impl Header {
    pub fn new(title: &str, facts: &[String], em: f32, width: f32) -> Self {
        let ([large, plain], width) = (pens(em), width.max(LEAST_WIDTH * em));
        Self {
            em, title: large.wrap_words(title, width), facts: plain.wrap(facts, "  ·  ", width)
        }
    }

    pub fn width(&self) -> f32 {
        let [large, plain] = pens(self.em);
        large.widest(&self.title).max(plain.widest(&self.facts))
    }

    pub fn height(&self) -> f32 {
        (self.facts_top() + LINE * self.facts.len() as f32 + 0.4) * self.em
    }

    pub fn draw(&self, canvas: &mut Canvas, [left, top]: Point) {
        let [large, plain] = pens(self.em);
        let blocks = [
            (large, &self.title, 0.6, TITLE_LINE),
            (plain, &self.facts, self.facts_top() + 0.35, LINE),
        ];
        for (pen, lines, first, pitch) in blocks {
            for (index, line) in lines.iter().enumerate() {
                let y = top + (first + pitch * index as f32) * self.em;
                pen.write(canvas, line, [left, y], Align::Start);
            }
        }
    }

    fn facts_top(&self) -> f32 {
        0.2 + TITLE_LINE * self.title.len() as f32
    }
}

fn pens(em: f32) -> [Pen; 2] {
    [Pen::new(TITLE_SIZE * em, INK), Pen::new(em, MUTED)]
}
