//! Converts rows of pixels to rows of cells, and adds notes about ambiguous values.

use super::bilevel::Bilevel;
use super::matcher::Matcher;
use super::{Colour, Observed, PixelFormat};
use crate::error::Result;
use crate::grid::{PerPlane, Raster, RowSource, RowsMut, Targets, bits};
use crate::input::cells::{Number, Predicate};
use crate::input::{Reading, ambiguity};
use crate::message::{flag_with, message};

/// Narrower rows are classified as one long row, which avoids the overhead of each.
const NARROW_WIDTH: usize = 2048;

#[derive(Debug)]
pub struct Classifier {
    matcher: Matcher,
    bilevel: Option<Bilevel>,
    reading: Reading,
    observed: Observed,
}

impl Classifier {
    pub fn new(mut format: PixelFormat, reading: &Reading) -> Result<Self> {
        if reading.mosaic_type.is_some() {
            reading.check_mosaic_type(format.band_type.unwrap_or(format.sample))?;
            format = format.values_only();
        }
        let compares = reading.options.sets.iter().any(|set| matches!(set.0, Predicate::AllOf(_)));
        if compares && matches!(format.colour, Colour::Rgb) && !format.is_map {
            ambiguity::compared_by_brightness(reading);
        }
        let matcher = Matcher::new(format, reading);
        let bilevel = Bilevel::new(&matcher);
        let observed = Observed::default();
        Ok(Self { matcher, bilevel, reading: reading.clone(), observed })
    }

    pub fn format(&self) -> &PixelFormat {
        &self.matcher.format
    }

    pub fn planes(&self) -> PerPlane<()> {
        self.matcher.planes()
    }

    /// Passes this classifier to `source`, and returns the raster that reads from the result.
    pub fn raster<'a, S: RowSource + 'a>(
        self,
        width: usize,
        height: u64,
        source: impl FnOnce(Self) -> S,
    ) -> Raster<'a> {
        let has_nodata = self.planes().valid.is_some();
        let rules = self.reading.options.rule_names();
        let nodata = self.matcher.nodata_values.clone();
        let reading = self.reading.clone();
        let raster = Raster { has_nodata, rules, ..Raster::plain(width, height, source(self)) };
        nodata.apply(raster, &reading)
    }

    /// Fills `targets` from rows that are `row_bytes` apart in each plane. Any thread may call
    /// this. Pass the result to [`Self::record`].
    #[must_use]
    pub fn classify(
        &self,
        planes: &[&[u8]],
        row_bytes: usize,
        mut targets: Targets<'_>,
    ) -> Observed {
        let mut observed = self.observed;
        let (width, height) = (targets.width(), targets.height());
        if let Some(bilevel) = &self.bilevel {
            bilevel.classify(planes[0], row_bytes, targets, &mut observed);
        } else if width < NARROW_WIDTH && width * self.format().pixel_bits() == row_bytes * 8 {
            let count = width * height;
            let mut joined = targets.map(|_| vec![0; bits::words_for(count)]);
            self.matcher.classify(planes, count, joined.map_mut(Vec::as_mut_slice), &mut observed);
            targets.zip(&joined).for_each(|(rows, joined)| split_rows(joined, rows));
        } else {
            let mut row = planes.to_vec();
            for y in 0..height {
                row.iter_mut().zip(planes).for_each(|(row, plane)| *row = &plane[y * row_bytes..]);
                let words = targets.map_mut(|rows| rows.row(y));
                self.matcher.classify(&row, width, words, &mut observed);
            }
        }
        observed
    }

    /// Merges a result of [`Self::classify`]. Call this in row order.
    pub fn record(&mut self, observed: Observed) -> Result<()> {
        if observed.any_colour {
            return Err(ambiguity::values_of_colours(&self.reading));
        }
        let is_noted = self.observed.second.is_some();
        self.observed.merge(observed);
        if !is_noted && let Some((first, second)) = self.observed.first.zip(self.observed.second) {
            if self.format().is_lossy {
                return Err(ambiguity::noise_would_be_set(&self.reading));
            }
            self.note_two_values(first, second);
        }
        Ok(())
    }

    fn note_two_values(&self, first: [u64; 3], second: [u64; 3]) {
        let shown = |key| self.format().sample.shown(key);
        let reading = &self.reading;
        let [a, b] = [first, second].map(|pixel| pixel.map(shown));
        match self.format().colour {
            Colour::Rgb => {
                let [a, b] = [a, b].map(|[red, green, blue]| format!("({red}, {green}, {blue})"));
                let examples = format!("{a} and {b}");
                ambiguity::several_colours(reading, examples, flag_with("set", "#rrggbb"));
            }
            Colour::Palette(_) => {
                let examples = format!("palette entries {} and {}", a[0], b[0]);
                let other = message!["an index, as in ", flag_with("set", b[0])];
                ambiguity::several_colours(reading, examples, other);
            }
            _ => ambiguity::several_values(reading, a[0], b[0]),
        }
    }

    /// Classifies and records contiguous rows on the caller's thread.
    pub fn fill(&mut self, bytes: &[u8], targets: Targets<'_>) -> Result<()> {
        let row_bytes = self.format().row_bytes(targets.width());
        self.record(self.classify(&[bytes], row_bytes, targets))
    }

    /// Classifies a pixel that has `value` in every channel.
    pub fn uniform(&self, value: Number) -> (PerPlane<bool>, Observed) {
        let pixels = self.format().sample.encode_eight(value).repeat(self.format().interleaved);
        let mut observed = self.observed;
        (self.matcher.uniform(&pixels, &mut observed), observed)
    }

    /// Adds the notes that need the whole board.
    pub fn finish(&self) {
        if self.observed.any_transparent && !self.observed.any_set {
            ambiguity::emptied_by_transparency(&self.reading);
        }
    }
}

fn split_rows(joined: &[u64], rows: &mut RowsMut<'_>) {
    let width = rows.width();
    for (y, row) in rows.reborrow().into_rows().enumerate() {
        if width.is_multiple_of(64) {
            row.iter_mut().zip(&joined[y * width / 64..]).for_each(|(word, bits)| *word = *bits);
            continue;
        }
        for (index, word) in row.iter_mut().enumerate() {
            *word = bits::word_at(joined, y * width + index * 64);
        }
    }
}
