//! Turns rows of pixels into rows of cells, and voices the doubts that they raise.

use super::bilevel::Bilevel;
use super::sieve::Sieve;
use super::{Colour, PixelFormat, Seen};
use crate::error::Result;
use crate::grid::{RowsMut, bits};
use crate::input::number::Number;
use crate::input::patch::both;
use crate::input::rule::{Rule, SetRule};
use crate::input::{Reading, doubts, vrt};

/// Rows narrower than this are joined into one run, which spreads its fixed costs.
const NARROW: usize = 2048;

#[derive(Debug)]
pub struct Classifier {
    sieve: Sieve,
    bilevel: Option<Bilevel>,
    reading: Reading,
    seen: Seen,
}

impl Classifier {
    pub fn new(mut format: PixelFormat, reading: &Reading) -> Result<Self> {
        let options = &reading.options;
        if reading.mosaic_type.is_some() {
            vrt::check_type(format.band_type.unwrap_or(format.sample), reading)?;
            format = format.bare();
        } else if options.nodata.is_declared() && format.nodata == Some(Number::Whole(0)) {
            doubts::zero_is_nodata(reading);
        }
        if let (Colour::Rgb, Some(SetRule(Rule::OneOf(_) | Rule::AllOf(_)))) =
            (&format.colour, &options.set)
        {
            reading.note(
                "is a colour picture, so --set is compared with each pixel's brightness; \
                 --band takes one channel, and --set '#rrggbb' one colour",
            );
        }
        let sieve = Sieve::new(format, reading);
        let (bilevel, seen) = (Bilevel::new(&sieve), Seen::default());
        Ok(Self { sieve, bilevel, reading: reading.clone(), seen })
    }

    pub fn format(&self) -> &PixelFormat {
        &self.sieve.format
    }

    pub fn has_nodata(&self) -> bool {
        self.sieve.has_nodata()
    }

    /// Fills `cells` from rows that lie `row_bytes` apart in each plane. Any thread may call it;
    /// what it returns goes to [`Self::record`].
    #[must_use]
    pub fn classify(
        &self,
        planes: &[&[u8]],
        row_bytes: usize,
        mut cells: RowsMut<'_>,
        mut valid: Option<RowsMut<'_>>,
    ) -> Seen {
        let mut seen = self.seen;
        let (width, height) = (cells.width(), cells.height());
        if let Some(bilevel) = &self.bilevel {
            bilevel.rows(planes[0], row_bytes, cells, valid, &mut seen);
        } else if width < NARROW && width * self.format().pixel_bits() == row_bytes * 8 {
            let joined = || vec![0; bits::words_for(width * height)];
            let (mut all_cells, mut all_valid) = (joined(), valid.is_some().then(joined));
            let count = width * height;
            self.sieve.run(planes, count, &mut all_cells, all_valid.as_deref_mut(), &mut seen);
            for (joined, rows) in both((all_cells, cells), all_valid.zip(valid)) {
                split(&joined, rows);
            }
        } else {
            let mut row = planes.to_vec();
            for y in 0..height {
                row.iter_mut().zip(planes).for_each(|(row, plane)| *row = &plane[y * row_bytes..]);
                let valid = valid.as_mut().map(|valid| valid.row(y));
                self.sieve.run(&row, width, cells.row(y), valid, &mut seen);
            }
        }
        seen
    }

    /// Takes in what [`Self::classify`] saw, in the board's order.
    pub fn record(&mut self, seen: Seen) {
        if seen.any_nan && !self.seen.any_nan && !self.reading.options.nodata.is_none() {
            doubts::undeclared_nan(&self.reading);
        }
        let already_noted = self.seen.second.is_some();
        self.seen.merge(seen);
        let (false, Some(first), Some(second)) = (already_noted, self.seen.first, self.seen.second)
        else {
            return;
        };
        let shown = |key| self.format().sample.shown(key);
        let (reading, [a, b]) = (&self.reading, [first, second].map(|pixel| pixel.map(shown)));
        match self.format().colour {
            Colour::Rgb => {
                let [a, b] = [a, b].map(|[red, green, blue]| format!("({red}, {green}, {blue})"));
                doubts::several_colours(
                    reading,
                    format!("{a} and {b}"),
                    "--set light, --set dark or --set '#rrggbb'",
                );
            }
            Colour::Palette(_) => {
                let examples = format!("palette entries {} and {}", a[0], b[0]);
                let options = format!("--set light, --set dark or an index, as in --set {}", b[0]);
                doubts::several_colours(reading, examples, &options);
            }
            _ => doubts::several_values(reading, a[0], b[0]),
        }
    }

    /// [`Self::classify`] and [`Self::record`], for whole rows end to end on one thread.
    pub fn fill(&mut self, bytes: &[u8], cells: RowsMut<'_>, valid: Option<RowsMut<'_>>) {
        let row_bytes = self.format().row_bytes(cells.width());
        self.record(self.classify(&[bytes], row_bytes, cells, valid));
    }

    /// Whether a pixel with this value in every channel is set, and whether it has data.
    pub fn uniform(&self, value: Number) -> ([bool; 2], Seen) {
        let pixels = self.format().sample.eight_of(value).repeat(self.format().interleaved);
        let (mut cells, mut valid, mut seen) = ([0], [0], self.seen);
        self.sieve.run(&[&pixels[..]; 4], 8, &mut cells, Some(&mut valid), &mut seen);
        ([cells[0] & 1 == 1, valid[0] & 1 == 1], seen)
    }

    /// Adds the notes that need the whole board.
    pub fn finish(&self) {
        if self.seen.any_transparent && !self.seen.any_set {
            doubts::emptied_by_transparency(&self.reading);
        }
    }
}

fn split(joined: &[u64], mut rows: RowsMut<'_>) {
    let width = rows.width();
    for y in 0..rows.height() {
        for (index, word) in rows.row(y).iter_mut().enumerate() {
            *word = bits::word_at(joined, y * width + index * 64);
        }
    }
}
