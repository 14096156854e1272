//! Applies the options to cells as they are read, and puts their rows aside as bits.

use super::scanner::Place;
use super::value::{Value, not_a_value};
use super::widths::{RowWidth, Widths};
use crate::error::Result;
use crate::grid::{BitRows, MAX_WIDTH, Raster, bits};
use crate::input::nodata::NodataValues;
use crate::input::number::Number;
use crate::input::rule::Predicate;
use crate::input::{Reading, RowSpill, doubts, memory};
use crate::message::{flag, flag_with, message};

/// Up to 64 cells: a word of those that are set, and a word of those that have data.
type Planes = [u64; 2];

pub struct Canvas<'a> {
    reading: &'a Reading,
    rule: Predicate,
    nodata: NodataValues,
    /// 64 cells each of 0, of 1 and of padding.
    zeros: Planes,
    ones: Planes,
    padding: Planes,
    row: [Vec<u64>; 2],
    column: usize,
    height: u64,
    /// A row that is too wide for the spill has it copied to one of twice the width.
    spill: RowSpill,
    spill_words: usize,
    widths: Widths,
    /// Two columns of numbers, which could as well be points.
    is_pairs: bool,
    seen: Seen,
}

/// What the cells so far give cause to remark on.
#[derive(Default)]
struct Seen {
    nonzero: Option<Number>,
    other_nonzero: Option<Number>,
    beyond_zero_and_one: bool,
    mark: Option<Place>,
    missing: Option<Place>,
}

impl Seen {
    fn add_nonzero(&mut self, number: Number) {
        if *self.nonzero.get_or_insert(number) != number {
            self.other_nonzero.get_or_insert(number);
        }
    }
}

impl<'a> Canvas<'a> {
    /// For numbers and words. A row has no value beyond its last written cell.
    pub fn of_values(reading: &'a Reading, is_pairs: bool) -> Self {
        let canvas = Self::new(reading, true);
        Self { padding: canvas.judge(Number::NAN), is_pairs, ..canvas }
    }

    /// For a drawing. A row is empty beyond its last mark.
    pub fn of_marks(reading: &'a Reading) -> Self {
        Self::new(reading, false)
    }

    fn new(reading: &'a Reading, may_have_nan: bool) -> Self {
        let declared = reading.side.pam.band(0).nodata;
        let nodata = NodataValues::new(reading, declared, may_have_nan, reading.is_placed());
        let mut canvas = Self {
            reading,
            rule: reading.options.sets.first().map(|rule| rule.0.clone()).unwrap_or_default(),
            zeros: [0; 2],
            ones: [0; 2],
            padding: [0; 2],
            row: Default::default(),
            column: 0,
            height: 0,
            spill: RowSpill::new(0, nodata.has_valid_plane()),
            spill_words: 0,
            nodata,
            widths: Widths::default(),
            is_pairs: false,
            seen: Seen::default(),
        };
        canvas.zeros = canvas.judge(Number::Whole(0));
        canvas.ones = canvas.judge(Number::Whole(1));
        canvas.padding = canvas.zeros;
        canvas
    }

    /// 64 cells of this value.
    fn judge(&self, value: Number) -> Planes {
        if value.is_nan() && self.nodata.flags_nan {
            return [!0, 0];
        }
        let is_valid = !self.nodata.contains(value);
        let passes = self.rule.matches(value, 1.0) != self.reading.options.invert;
        [is_valid && !value.is_nan() && passes, is_valid].map(|bit| u64::from(bit).wrapping_neg())
    }

    /// The cells in the current row.
    pub fn column(&self) -> u64 {
        self.column as u64
    }

    pub fn height(&self) -> u64 {
        self.height
    }

    #[inline]
    fn append(&mut self, planes: Planes, count: usize) -> Result<()> {
        let shift = self.column % 64;
        self.column += count;
        if self.column > MAX_WIDTH {
            self.reading.checked_width(self.column(), self.height + 1)?;
        }
        for (row, word) in
            self.row.iter_mut().zip(planes).take(1 + usize::from(self.nodata.has_valid_plane()))
        {
            let word = word & bits::low_mask(count);
            if row.len() == row.capacity() {
                memory::reserve(row, 2 * row.len() + 4)
                    .map_err(|cause| self.reading.failed(&cause))?;
            }
            match row.last_mut() {
                Some(last) if shift > 0 => {
                    *last |= word << shift;
                    if shift + count > 64 {
                        row.push(word >> (64 - shift));
                    }
                }
                _ if count > 0 => row.push(word),
                _ => {}
            }
        }
        Ok(())
    }

    /// Adds up to 64 cells of 0 and 1.
    #[inline]
    pub fn push_bits(&mut self, ones: u64, count: usize) -> Result<()> {
        if ones & self.ones[1] != 0 && self.seen.other_nonzero.is_none() {
            self.seen.add_nonzero(Number::Whole(1));
        }
        self.append([0, 1].map(|plane| ones & self.ones[plane] | !ones & self.zeros[plane]), count)
    }

    /// Adds the cell that `text` spells.
    pub fn push(&mut self, text: &[u8], decimal_comma: bool, place: Place) -> Result<()> {
        let number = match Value::parse(text, decimal_comma) {
            Some(Value::Number(number)) if !number.is_nan() => number,
            Some(Value::Boolean(flag)) => return self.push_bits(flag.into(), 1),
            Some(Value::Mark(flag)) => {
                self.seen.mark.get_or_insert(place);
                return self.append(if flag { self.ones } else { self.zeros }, 1);
            }
            Some(Value::Missing | Value::Number(_)) => {
                self.note_missing(place);
                Number::NAN
            }
            None => return Err(place.fault(self.reading, not_a_value(text))),
        };
        let planes = self.judge(number);
        if planes[1] != 0 && !number.is_nan() && number != Number::Whole(0) {
            let is_brightness = Number::Whole(0) < number && number <= Number::Whole(1);
            if matches!(self.rule, Predicate::Light | Predicate::Dark) && !is_brightness {
                let cause = message![
                    "text has no scale of brightness";
                    "use a rule such as ", flag_with("set", ">=128")
                ];
                return Err(place.fault(self.reading, cause));
            }
            self.seen.add_nonzero(number);
            self.seen.beyond_zero_and_one |= number != Number::Whole(1);
        }
        self.append(planes, 1)
    }

    pub fn note_missing(&mut self, place: Place) {
        self.seen.missing.get_or_insert(place);
    }

    pub fn discard_row(&mut self) {
        self.row.iter_mut().for_each(Vec::clear);
        self.column = 0;
    }

    /// Adds rows of padding above the current row.
    pub fn insert_blank_rows(&mut self, count: u64) -> Result<()> {
        let current = (std::mem::take(&mut self.row), std::mem::take(&mut self.column));
        (0..count).try_for_each(|_| self.end_row())?;
        (self.row, self.column) = current;
        Ok(())
    }

    pub fn end_row(&mut self) -> Result<()> {
        self.append(self.padding, self.column.wrapping_neg() % 64)?;
        if self.column / 64 > self.spill_words {
            self.respill((self.column / 64).max(2 * self.spill_words))?;
        }
        let mut row = std::mem::take(&mut self.row);
        self.spill_padded(&mut row)?;
        (self.row, self.height) = (row, self.height + 1);
        self.discard_row();
        Ok(())
    }

    fn spill_padded(&mut self, [cells, valid]: &mut [Vec<u64>; 2]) -> Result<()> {
        let has_nodata = self.nodata.has_valid_plane();
        cells.resize(self.spill_words, self.padding[0]);
        valid.resize(self.spill_words * usize::from(has_nodata), self.padding[1]);
        self.spill.push(cells, has_nodata.then_some(valid))
    }

    /// Cuts or pads the rows so far to another number of words.
    fn respill(&mut self, words: usize) -> Result<()> {
        let spill = RowSpill::new(64 * words, self.nodata.has_valid_plane());
        let mut old = std::mem::replace(&mut self.spill, spill).into_raster()?;
        let mut planes = [(); 2].map(|()| BitRows::new(old.width, 1, 0));
        self.spill_words = words;
        (0..old.height).try_for_each(|_| {
            let [cells, valid] = planes.each_mut().map(BitRows::inner_mut);
            old.rows.read(cells, old.has_nodata.then_some(valid))?;
            self.spill_padded(&mut planes.each_ref().map(|plane| plane.view().row(0).to_vec()))
        })
    }

    /// Ends a row that must be as wide as the others.
    pub fn end_even_row(&mut self, row: RowWidth) -> Result<()> {
        self.widths.add(row, self.reading)?;
        if self.is_pairs && self.seen.beyond_zero_and_one {
            // This would fail at the end too, but only after a long read.
            doubts::two_columns(self.reading, false)?;
        }
        self.end_row()
    }

    /// The width of the even rows.
    pub fn width(&self) -> u64 {
        self.widths.width()
    }

    /// The board, with each row cut or padded to `width`.
    pub fn finish(mut self, width: u64) -> Result<Raster<'static>> {
        let (reading, seen) = (self.reading, &self.seen);
        if self.is_pairs {
            doubts::two_columns(reading, !seen.beyond_zero_and_one)?;
        }
        let is_in_doubt = seen.beyond_zero_and_one && reading.options.kind.is_none();
        if is_in_doubt && doubts::could_be_triples(width, self.height) {
            return Err(doubts::three_columns(reading));
        }
        if matches!(self.rule, Predicate::Colours(_)) {
            return Err(reading.fault(
                message!["is text, which has no colours"; "give ", flag("set"), " a value"],
            ));
        }
        if let (Some(place), Some(_)) = (seen.mark, seen.nonzero) {
            return Err(place.fault(reading, "a mark of a drawing stands among numbers"));
        }
        if let (Some(first), Some(second)) = (seen.nonzero, seen.other_nonzero) {
            doubts::several_values(reading, first, second);
        }
        if let Some(place) = seen.missing.filter(|_| self.nodata.flags_nan) {
            reading.note(message![
                format!("cells with no value, as at {place}, are not set, and no share counts them");
                "to give them no result at all, use ", flag_with("nodata", "nan")
            ]);
        }
        let width = reading.checked_width(width, self.height)?;
        if bits::words_for(width) != self.spill_words {
            self.respill(bits::words_for(width))?;
        }
        let rules = reading.options.rule_names();
        let mut raster = Raster { width, rules, ..self.spill.into_raster()? };
        // The whole text is known by now, so NaN need not be allowed for if there was none.
        if self.seen.missing.is_none() {
            self.nodata.flags_nan = false;
            raster.has_nodata = self.nodata.values.iter().any(|value| !value.is_nan())
                || reading.options.nodata.contains(Number::NAN);
        }
        Ok(self.nodata.apply(raster, reading))
    }
}
