//! Text in the embedded font, DejaVu Sans.

use std::sync::LazyLock;

use ab_glyph::{Font, FontRef, Glyph, ScaleFont, point};

use super::{Canvas, Point, Rgb};

static FONT: LazyLock<FontRef<'static>> = LazyLock::new(|| {
    FontRef::try_from_slice(dejavu::sans::regular()).expect("the embedded font is sound")
});

/// The height of the font's digits and capitals, in ems.
const CAP_HEIGHT: f32 = 0.729;

/// The height of the font from descender to ascender, in ems, by which `ab_glyph` scales it.
const FULL_HEIGHT: f32 = 1.164;

/// Which part of a text lies at the point given for it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Align {
    Start,
    Middle,
    End,
}

/// A size and a colour of text.
#[derive(Debug, Clone, Copy)]
pub struct Pen {
    /// The em, in pixels.
    pub size: f32,
    pub colour: Rgb,
}

impl Pen {
    pub fn new(size: f32, colour: Rgb) -> Self {
        Self { size, colour }
    }

    pub fn width(self, text: &str) -> f32 {
        self.lay_out(text, |_| {})
    }

    /// The width of the widest text.
    pub fn widest<T: AsRef<str>>(self, texts: impl IntoIterator<Item = T>) -> f32 {
        texts.into_iter().map(|text| self.width(text.as_ref())).fold(0.0, f32::max)
    }

    /// Joins pieces into lines, each no wider than `width` unless a lone piece is.
    pub fn wrap<T: AsRef<str>>(
        self,
        pieces: impl IntoIterator<Item = T>,
        separator: &str,
        width: f32,
    ) -> Vec<String> {
        let mut lines: Vec<String> = Vec::new();
        for piece in pieces {
            let piece = piece.as_ref();
            match lines.last_mut().map(|line| (format!("{line}{separator}{piece}"), line)) {
                Some((longer, line)) if self.width(&longer) <= width => *line = longer,
                _ => lines.push(piece.to_owned()),
            }
        }
        lines
    }

    /// Writes from left to right, with the middle of the capitals at the height of `at`.
    pub fn write(self, canvas: &mut Canvas, text: &str, at: Point, align: Align) {
        self.trace(text, at, align, |x, y, coverage| canvas.blend(x, y, self.colour, coverage));
    }

    /// Writes from bottom to top, centred on `at`.
    pub fn write_upward(self, canvas: &mut Canvas, text: &str, [x, y]: Point) {
        self.trace(text, [-y, x], Align::Middle, |along, across, coverage| {
            canvas.blend(across, -along - 1, self.colour, coverage);
        });
    }

    fn trace(self, text: &str, at: Point, align: Align, mut plot: impl FnMut(isize, isize, f32)) {
        let start = match align {
            Align::Start => at[0],
            Align::Middle => at[0] - self.width(text) / 2.0,
            Align::End => at[0] - self.width(text),
        };
        let baseline = (at[1] + self.size * CAP_HEIGHT / 2.0).round();
        self.lay_out(text, |mut glyph| {
            glyph.position = point(start + glyph.position.x, baseline);
            if let Some(outline) = FONT.outline_glyph(glyph) {
                let corner = outline.px_bounds().min;
                outline.draw(|x, y, coverage| {
                    plot(corner.x as isize + x as isize, corner.y as isize + y as isize, coverage);
                });
            }
        });
    }

    /// Places each glyph along a line from 0, and gives the line's length.
    fn lay_out(self, text: &str, mut place: impl FnMut(Glyph)) -> f32 {
        let font = FONT.as_scaled(self.size * FULL_HEIGHT);
        let (mut x, mut previous) = (0.0, None);
        for mut glyph in text.chars().map(|character| font.scaled_glyph(character)) {
            x += previous.replace(glyph.id).map_or(0.0, |previous| font.kern(previous, glyph.id));
            glyph.position.x = x;
            x += font.h_advance(glyph.id);
            place(glyph);
        }
        x
    }
}
