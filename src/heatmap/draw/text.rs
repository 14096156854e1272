//! Text in the embedded font, DejaVu Sans.

use std::sync::LazyLock;

use ab_glyph::{Font, FontRef, Glyph, ScaleFont, point};

use super::bitmap::Bitmap;
use super::{CanvasPoint, Rgb};

static FONT: LazyLock<FontRef<'static>> = LazyLock::new(|| {
    FontRef::try_from_slice(dejavu::sans::regular()).expect("the embedded font is sound")
});

/// The height of the font's digits and capitals, in ems.
const CAP_HEIGHT: f32 = 0.729;

/// The height of the font from descender to ascender, in ems, by which `ab_glyph` scales it.
const FULL_HEIGHT: f32 = 1.164;

/// A word wider than this many ems may be broken across lines.
const MAX_WORD_WIDTH: f32 = 12.0;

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

    /// Joins items into lines no wider than `width`. An item that is wider gets its own line.
    pub fn wrap<T: AsRef<str>>(
        self,
        items: impl IntoIterator<Item = T>,
        separator: &str,
        width: f32,
    ) -> Vec<String> {
        let mut lines: Vec<String> = Vec::new();
        for item in items {
            let item = item.as_ref();
            match lines.last_mut().map(|line| (format!("{line}{separator}{item}"), line)) {
                Some((longer, line)) if self.width(&longer) <= width => *line = longer,
                _ => lines.push(item.to_owned()),
            }
        }
        lines
    }

    /// Wraps text at spaces. A very long word is broken between characters.
    pub fn wrap_words(self, text: &str, width: f32) -> Vec<String> {
        let longest = width.max(MAX_WORD_WIDTH * self.size);
        let items = text
            .split_whitespace()
            .flat_map(|word| self.wrap(word.split_inclusive(|_| true), "", longest));
        self.wrap(items, " ", width)
    }

    /// Calls `place` with each glyph, positioned from x = 0, and returns the total width.
    fn lay_out(self, text: &str, mut place: impl FnMut(Glyph)) -> f32 {
        let font = FONT.as_scaled(self.size * FULL_HEIGHT);
        let mut x = 0.0;
        let mut previous = None;
        for mut glyph in text.chars().map(|character| font.scaled_glyph(character)) {
            x += previous.replace(glyph.id).map_or(0.0, |previous| font.kern(previous, glyph.id));
            glyph.position.x = x;
            // Another font will stand in for a missing glyph in an SVG, and may need a whole em.
            x += if glyph.id.0 == 0 { self.size } else { font.h_advance(glyph.id) };
            place(glyph);
        }
        x
    }
}

/// A positioned line of text.
pub(super) struct Label<'a> {
    pub pen: Pen,
    pub text: &'a str,
    /// A point on the baseline. For upward text, in rotated coordinates.
    pub anchor: CanvasPoint,
    pub align: Align,
    pub is_upward: bool,
}

impl<'a> Label<'a> {
    /// Centres the text's capital letters vertically on `y`.
    pub fn new(pen: Pen, text: &'a str, [x, y]: CanvasPoint, align: Align) -> Self {
        let anchor = [x, (y + pen.size * CAP_HEIGHT / 2.0).round()];
        Self { pen, text, anchor, align, is_upward: false }
    }

    /// The characters that have no glyph, or belong to a right-to-left script.
    pub fn undrawable(&self) -> impl Iterator<Item = char> {
        self.text.chars().filter(|&character| {
            FONT.glyph_id(character).0 == 0 || ('\u{590}'..='\u{8FF}').contains(&character)
        })
    }

    pub fn rasterize(&self, bitmap: &mut Bitmap) {
        let Self { pen, text, anchor: [x, baseline], .. } = *self;
        let start = match self.align {
            Align::Start => x,
            Align::Middle => x - pen.width(text) / 2.0,
            Align::End => x - pen.width(text),
        };
        pen.lay_out(text, |mut glyph| {
            glyph.position = point(start + glyph.position.x, baseline);
            let Some(outline) = FONT.outline_glyph(glyph) else { return };
            let corner = outline.px_bounds().min;
            outline.draw(|x, y, coverage| {
                let (x, y) = (corner.x as isize + x as isize, corner.y as isize + y as isize);
                let (x, y) = if self.is_upward { (y, -x - 1) } else { (x, y) };
                bitmap.blend(x, y, pen.colour, coverage);
            });
        });
    }
}
