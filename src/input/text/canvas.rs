//! Applies the options to cells as they are read, and puts their rows aside as bits.

use super::scanner::Place;
use super::value::{Value, not_a_value};
use crate::error::Result;
use crate::grid::{BitRows, MAX_WIDTH, Raster, RowSource, RowsMut, bits};
use crate::input::number::Number;
use crate::input::rule::Predicate;
use crate::input::{Reading, RowSpill, doubts, memory};
use crate::message::{flag, flag_with, message};

const NAN: Number = Number::Real(f64::NAN);

/// What a row holds beyond its last written cell.
pub enum Padding {
    Zero,
    Missing,
}

/// Up to 64 cells: a word of those that are set, and a word of those that have data.
type Planes = [u64; 2];

pub struct Canvas<'a> {
    reading: &'a Reading,
    rule: Predicate,
    nodata: Vec<Number>,
    /// 64 cells each of 0, of 1 and of padding.
    zeros: Planes,
    ones: Planes,
    padding: Planes,
    row: [Vec<u64>; 2],
    column: usize,
    height: u64,
    /// A row that is too wide for the last spill starts one of twice the width.
    spills: Vec<RowSpill>,
    spill_words: usize,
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
    pub fn new(reading: &'a Reading, padding: Padding) -> Self {
        let mut canvas = Self {
            reading,
            rule: reading.options.sets.first().map(|rule| rule.0.clone()).unwrap_or_default(),
            nodata: reading.options.nodata.values(None),
            zeros: [0; 2],
            ones: [0; 2],
            padding: [0; 2],
            row: Default::default(),
            column: 0,
            height: 0,
            spills: Vec::new(),
            spill_words: 0,
            seen: Seen::default(),
        };
        canvas.zeros = canvas.judge(Number::Whole(0));
        canvas.ones = canvas.judge(Number::Whole(1));
        canvas.padding = match padding {
            Padding::Zero => canvas.zeros,
            Padding::Missing => canvas.judge(NAN),
        };
        canvas
    }

    /// 64 cells of this value.
    fn judge(&self, value: Number) -> Planes {
        let is_nodata = |&nodata: &Number| nodata == value || nodata.is_nan() && value.is_nan();
        let is_valid = !self.nodata.iter().any(is_nodata);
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
            self.row.iter_mut().zip(planes).take(1 + usize::from(!self.nodata.is_empty()))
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
            Some(Value::Number(number)) => number,
            Some(Value::Boolean(flag)) => return self.push_bits(flag.into(), 1),
            Some(Value::Mark(flag)) => {
                self.seen.mark.get_or_insert(place);
                return self.append(if flag { self.ones } else { self.zeros }, 1);
            }
            Some(Value::Missing) => {
                self.note_missing(place);
                NAN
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
        let words = self.column / 64;
        if self.spills.is_empty() || words > self.spill_words {
            self.spill_words = words.max(2 * self.spill_words);
            self.spills.push(RowSpill::new(64 * self.spill_words, !self.nodata.is_empty()));
        }
        let [cells, valid] = &mut self.row;
        cells.resize(self.spill_words, self.padding[0]);
        let valid = (!self.nodata.is_empty()).then(|| {
            valid.resize(self.spill_words, self.padding[1]);
            &valid[..]
        });
        let last = self.spills.len() - 1;
        self.spills[last].push(cells, valid)?;
        self.height += 1;
        self.discard_row();
        Ok(())
    }

    /// Asks for `--as` if these two columns could as well be points. With `is_final` unset it
    /// only fails early where it would fail at the end.
    pub fn weigh_as_points(&self, is_final: bool) -> Result<()> {
        if is_final || self.seen.beyond_zero_and_one {
            doubts::two_columns(self.reading, !self.seen.beyond_zero_and_one)?;
        }
        Ok(())
    }

    /// Notes a table that may as well be a list of x, y and a value.
    pub fn weigh_as_triples(&self, width: u64) {
        if self.seen.beyond_zero_and_one {
            doubts::three_columns(self.reading, width, self.height);
        }
    }

    /// The board, with each row cut or padded to `width`.
    pub fn finish(self, width: u64) -> Result<Raster<'static>> {
        let Self { reading, height, padding, seen, .. } = self;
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
        if let (Some(place), false) = (seen.missing, self.nodata.iter().any(|value| value.is_nan()))
        {
            reading.note(message![
                format!("cells with no value, as at {place}, are not set");
                "to leave them out, use ", flag_with("nodata", "nan")
            ]);
        }
        let width = reading.checked_width(width, height)?;
        let mut parts =
            self.spills.into_iter().rev().map(RowSpill::into_raster).collect::<Result<Vec<_>>>()?;
        let rows = match parts
            .pop_if(|top| top.height == height && top.width == width.next_multiple_of(64))
        {
            Some(whole) => whole.rows,
            None => Box::new(Stitched {
                parts,
                padding,
                scratch: [(); 2].map(|()| BitRows::new(0, 0, 0)),
            }),
        };
        let (has_nodata, rules) = (!self.nodata.is_empty(), reading.options.rule_names());
        Ok(Raster { width, height, has_nodata, geo: None, rules, rows })
    }
}

/// Boards of several widths, one below the other.
struct Stitched {
    /// The next is last. Their heights count down.
    parts: Vec<Raster<'static>>,
    padding: Planes,
    scratch: [BitRows; 2],
}

impl RowSource for Stitched {
    fn read(&mut self, mut cells: RowsMut<'_>, mut valid: Option<RowsMut<'_>>) -> Result<()> {
        for y in 0..cells.height() {
            self.parts.pop_if(|part| part.height == 0);
            let Some(part) = self.parts.last_mut() else { break };
            self.scratch.iter_mut().try_for_each(|scratch| scratch.reshape(part.width, 1, 0))?;
            let [stored, stored_valid] = self.scratch.each_mut().map(BitRows::inner_mut);
            part.rows.read(stored, valid.is_some().then_some(stored_valid))?;
            part.height -= 1;
            let targets =
                std::iter::once(cells.row(y)).chain(valid.as_mut().map(|valid| valid.row(y)));
            for (plane, target) in targets.enumerate() {
                let source = self.scratch[plane].view().row(0);
                let (shared, beyond) = target.split_at_mut(source.len().min(target.len()));
                shared.copy_from_slice(&source[..shared.len()]);
                beyond.fill(self.padding[plane]);
            }
        }
        Ok(())
    }
}
