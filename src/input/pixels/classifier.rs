//! Turns rows of pixels into rows of cells, and voices the doubts that they raise.

use super::bilevel::Bilevel;
use super::sieve::Sieve;
use super::{Colour, PixelFormat, Seen};
use crate::error::Result;
use crate::grid::{RowsMut, bits};
use crate::input::patch::both;
use crate::input::rule::{NodataRule, Number, Rule, SetRule};
use crate::input::store::Store;
use crate::input::{Reading, doubts};
use crate::workers;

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
    pub fn new(format: PixelFormat, reading: &Reading) -> Self {
        let options = &reading.options;
        if options.nodata.0 == NodataRule::Declared && format.nodata == Some(Number::Whole(0)) {
            doubts::zero_is_nodata(reading);
        }
        if let (Colour::Rgb, Some(SetRule(Rule::OneOf(_) | Rule::Compare { .. }))) =
            (&format.colour, &options.set)
        {
            reading.note("is a colour picture, so --set is compared with each pixel's brightness");
        }
        let sieve = Sieve::new(format, options);
        let (bilevel, seen) = (Bilevel::new(&sieve), Seen::default());
        Self { sieve, bilevel, reading: reading.clone(), seen }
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
                    "--set light or --set dark",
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

    /// [`Self::fill`] on all threads, for blocks of rows that lie end to end in `stored`.
    pub fn fill_from<'a>(
        &mut self,
        stored: &Store,
        blocks: impl Iterator<Item = (RowsMut<'a>, Option<RowsMut<'a>>)>,
    ) -> Result<()> {
        let mut end = 0;
        let placed = blocks.map(|(cells, valid)| {
            let (offset, row_bytes) = (end, self.format().row_bytes(cells.width()));
            end += (row_bytes * cells.height()) as u64;
            (offset, row_bytes, cells, valid)
        });
        let seen = workers::map(placed, |(offset, row_bytes, cells, valid)| {
            let mut bytes = vec![0; row_bytes * cells.height()];
            stored.read_at(offset, &mut bytes).map_err(|cause| self.reading.failed(&cause))?;
            Ok(self.classify(&[&bytes], row_bytes, cells, valid))
        });
        seen.into_iter().try_for_each(|seen| seen.map(|seen| self.record(seen)))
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
