//! Turns rows of pixels into rows of cells, and notes values that may have been meant otherwise.

use super::bilevel::Bilevel;
use super::matcher::Matcher;
use super::{Colour, Observed, PixelFormat};
use crate::error::Result;
use crate::grid::{Raster, RowSource, RowsMut, bits};
use crate::input::number::Number;
use crate::input::patch::{PerPlane, Targets};
use crate::input::rule::Predicate;
use crate::input::{Reading, doubts};
use crate::message::{flag_with, message};

/// Rows narrower than this are joined into one run, which spreads its fixed costs.
const NARROW: usize = 2048;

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
            format = format.bare();
        }
        let compares = reading.options.sets.iter().any(|set| matches!(set.0, Predicate::AllOf(_)));
        if compares && matches!(format.colour, Colour::Rgb) && !format.is_map {
            doubts::compared_by_brightness(reading);
        }
        let matcher = Matcher::new(format, reading);
        let (bilevel, observed) = (Bilevel::new(&matcher), Observed::default());
        Ok(Self { matcher, bilevel, reading: reading.clone(), observed })
    }

    pub fn format(&self) -> &PixelFormat {
        &self.matcher.format
    }

    /// The planes that it can fill.
    pub fn planes(&self) -> PerPlane<()> {
        self.matcher.planes()
    }

    /// Completes a raster whose rows this classifier has made.
    pub fn complete<'a>(&self, raster: Raster<'a>) -> Raster<'a> {
        self.matcher.nodata_values.apply(raster, &self.reading)
    }

    /// The board whose rows `source` makes with this classifier.
    pub fn raster<'a, S: RowSource + 'a>(
        self,
        width: usize,
        height: u64,
        source: impl FnOnce(Self) -> S,
    ) -> Raster<'a> {
        let (has_nodata, rules) =
            (self.planes().valid.is_some(), self.reading.options.rule_names());
        let (nodata, reading) = (self.matcher.nodata_values.clone(), self.reading.clone());
        let raster = Raster { has_nodata, rules, ..Raster::plain(width, height, source(self)) };
        nodata.apply(raster, &reading)
    }

    /// Fills `targets` from rows that lie `row_bytes` apart in each plane. Any thread may call it;
    /// what it returns goes to [`Self::record`].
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
            bilevel.rows(planes[0], row_bytes, targets, &mut observed);
        } else if width < NARROW && width * self.format().pixel_bits() == row_bytes * 8 {
            let count = width * height;
            let mut joined = targets.map(|_| vec![0; bits::words_for(count)]);
            self.matcher.run(planes, count, joined.map_mut(Vec::as_mut_slice), &mut observed);
            targets.with(&joined).for_each(|(rows, joined)| split(joined, rows));
        } else {
            let mut row = planes.to_vec();
            for y in 0..height {
                row.iter_mut().zip(planes).for_each(|(row, plane)| *row = &plane[y * row_bytes..]);
                self.matcher.run(&row, width, targets.map_mut(|rows| rows.row(y)), &mut observed);
            }
        }
        observed
    }

    /// Takes in what [`Self::classify`] saw, in the board's order.
    pub fn record(&mut self, observed: Observed) -> Result<()> {
        if observed.any_colour {
            return Err(doubts::values_of_colours(&self.reading));
        }
        let had_second = self.observed.second.is_some();
        self.observed.merge(observed);
        let (false, Some(first), Some(second)) =
            (had_second, self.observed.first, self.observed.second)
        else {
            return Ok(());
        };
        if self.format().is_lossy {
            return Err(doubts::noise_would_be_set(&self.reading));
        }
        self.note_two_values(first, second);
        Ok(())
    }

    fn note_two_values(&self, first: [u64; 3], second: [u64; 3]) {
        let shown = |key| self.format().sample.shown(key);
        let (reading, [a, b]) = (&self.reading, [first, second].map(|pixel| pixel.map(shown)));
        match self.format().colour {
            Colour::Rgb => {
                let [a, b] = [a, b].map(|[red, green, blue]| format!("({red}, {green}, {blue})"));
                doubts::several_colours(
                    reading,
                    format!("{a} and {b}"),
                    flag_with("set", "#rrggbb"),
                );
            }
            Colour::Palette(_) => {
                let examples = format!("palette entries {} and {}", a[0], b[0]);
                let other = message!["an index, as in ", flag_with("set", b[0])];
                doubts::several_colours(reading, examples, other);
            }
            _ => doubts::several_values(reading, a[0], b[0]),
        }
    }

    /// [`Self::classify`] and [`Self::record`], for whole rows end to end on one thread.
    pub fn fill(&mut self, bytes: &[u8], targets: Targets<'_>) -> Result<()> {
        let row_bytes = self.format().row_bytes(targets.width());
        self.record(self.classify(&[bytes], row_bytes, targets))
    }

    /// Whether a pixel with this value in every channel is set in each plane.
    pub fn uniform(&self, value: Number) -> (PerPlane<bool>, Observed) {
        let pixels = self.format().sample.eight_of(value).repeat(self.format().interleaved);
        let mut observed = self.observed;
        (self.matcher.uniform(&pixels, &mut observed), observed)
    }

    /// Adds the notes that need the whole board.
    pub fn finish(&self) {
        if self.observed.any_transparent && !self.observed.any_set {
            doubts::emptied_by_transparency(&self.reading);
        }
    }
}

fn split(joined: &[u64], rows: &mut RowsMut<'_>) {
    let width = rows.width();
    for y in 0..rows.height() {
        for (index, word) in rows.row(y).iter_mut().enumerate() {
            *word = bits::word_at(joined, y * width + index * 64);
        }
    }
}
