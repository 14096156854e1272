//! Applies the options to cells as they are read, and buffers their rows as bits.

use super::board_size::{RowWidth, RowWidths};
use super::scanner::Location;
use super::value::{CellValue, not_a_value};
use crate::error::Result;
use crate::grid::{BitRows, MAX_WIDTH, Raster, Targets, bits};
use crate::input::cells::{NodataValues, Number, Predicate};
use crate::input::io::memory;
use crate::input::{Contents, Reading, RowSpill, ambiguity};
use crate::message::{flag, flag_with, message};

/// Up to 64 cells, as a mask of those that are set and a mask of those that have data.
type CellMasks = [u64; 2];

pub struct BoardBuilder<'a> {
    reading: &'a Reading,
    rule: Predicate,
    nodata: NodataValues,
    /// The masks for a cell of 0, for a cell of 1, and for a cell past the end of a short row.
    zeros: CellMasks,
    ones: CellMasks,
    padding: CellMasks,
    row: [Vec<u64>; 2],
    column: usize,
    height: u64,
    /// The finished rows. If a row is too wide for it, they are copied to one twice as wide.
    spill: RowSpill,
    spill_words: usize,
    widths: RowWidths,
    /// Whether the text is two columns of numbers, which could as well be points.
    is_pairs: bool,
    notable: NotableValues,
}

/// The first examples of values that may call for a note or an error.
#[derive(Default)]
struct NotableValues {
    nonzero: Option<Number>,
    other_nonzero: Option<Number>,
    beyond_zero_and_one: bool,
    mark: Option<Location>,
    missing: Option<Location>,
}

impl NotableValues {
    fn add_nonzero(&mut self, number: Number) {
        if *self.nonzero.get_or_insert(number) != number {
            self.other_nonzero.get_or_insert(number);
        }
    }
}

impl<'a> BoardBuilder<'a> {
    /// A builder for numbers and words. Cells past the end of a short row have no value.
    pub fn for_values(reading: &'a Reading, is_pairs: bool) -> Self {
        let board = Self::new(reading, true);
        Self { padding: board.masks_for(Number::NAN), is_pairs, ..board }
    }

    /// A builder for a drawing. Cells past the end of a short row are empty.
    pub fn for_marks(reading: &'a Reading) -> Self {
        Self::new(reading, false)
    }

    fn new(reading: &'a Reading, may_have_nan: bool) -> Self {
        let declared = reading.side.pam.band(0).nodata;
        let nodata = NodataValues::new(reading, declared, may_have_nan, reading.is_map());
        let mut board = Self {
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
            widths: RowWidths::default(),
            is_pairs: false,
            notable: NotableValues::default(),
        };
        board.zeros = board.masks_for(Number::Whole(0));
        board.ones = board.masks_for(Number::Whole(1));
        board.padding = board.zeros;
        board
    }

    /// Returns the masks for 64 cells of this value.
    fn masks_for(&self, value: Number) -> CellMasks {
        if value.is_nan() && self.nodata.flags_nan {
            return [!0, 0];
        }
        let is_valid = !self.nodata.contains(value);
        let passes = self.rule.matches(value, 1.0) != self.reading.options.invert;
        // for each mask: if bit { !0 } else { 0 }
        [is_valid && !value.is_nan() && passes, is_valid].map(|bit| u64::from(bit).wrapping_neg())
    }

    /// The number of cells in the current row so far.
    pub fn column(&self) -> u64 {
        self.column as u64
    }

    pub fn height(&self) -> u64 {
        self.height
    }

    #[inline]
    fn append(&mut self, planes: CellMasks, count: usize) -> Result<()> {
        let shift = self.column % 64;
        self.column += count;
        if self.column > MAX_WIDTH {
            self.reading.checked_width(self.column(), self.height + 1)?;
        }
        let plane_count = 1 + usize::from(self.nodata.has_valid_plane());
        for (row, word) in self.row.iter_mut().zip(planes).take(plane_count) {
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
        if ones & self.ones[1] != 0 && self.notable.other_nonzero.is_none() {
            self.notable.add_nonzero(Number::Whole(1));
        }
        // for each bit: if ones { self.ones } else { self.zeros }
        self.append([0, 1].map(|plane| ones & self.ones[plane] | !ones & self.zeros[plane]), count)
    }

    /// Parses and adds one cell.
    pub fn push(&mut self, text: &[u8], decimal_comma: bool, location: Location) -> Result<()> {
        let number = match CellValue::parse(text, decimal_comma) {
            Some(CellValue::Number(number)) if !number.is_nan() => number,
            Some(CellValue::Boolean(flag)) => return self.push_bits(flag.into(), 1),
            Some(CellValue::Mark(flag)) => {
                self.notable.mark.get_or_insert(location);
                return self.append(if flag { self.ones } else { self.zeros }, 1);
            }
            Some(CellValue::Missing | CellValue::Number(_)) => {
                self.record_missing(location);
                Number::NAN
            }
            None => return Err(location.error(self.reading, not_a_value(text))),
        };
        let planes = self.masks_for(number);
        if planes[1] != 0 && !number.is_nan() && number != Number::Whole(0) {
            let is_brightness = Number::Whole(0) < number && number <= Number::Whole(1);
            if matches!(self.rule, Predicate::Light | Predicate::Dark) && !is_brightness {
                let cause = message![
                    "text has no scale of brightness";
                    "use a rule such as ", flag_with("set", ">=128")
                ];
                return Err(location.error(self.reading, cause));
            }
            self.notable.add_nonzero(number);
            self.notable.beyond_zero_and_one |= number != Number::Whole(1);
        }
        self.append(planes, 1)
    }

    pub fn record_missing(&mut self, location: Location) {
        self.notable.missing.get_or_insert(location);
    }

    pub fn discard_row(&mut self) {
        self.row.iter_mut().for_each(Vec::clear);
        self.column = 0;
    }

    /// Adds rows of padding above the current row.
    pub fn insert_blank_rows(&mut self, count: u64) -> Result<()> {
        let row = std::mem::take(&mut self.row);
        let column = std::mem::take(&mut self.column);
        (0..count).try_for_each(|_| self.end_row())?;
        self.row = row;
        self.column = column;
        Ok(())
    }

    pub fn end_row(&mut self) -> Result<()> {
        self.append(self.padding, self.column.next_multiple_of(64) - self.column)?;
        if self.column / 64 > self.spill_words {
            self.resize_spill((self.column / 64).max(2 * self.spill_words))?;
        }
        let mut row = std::mem::take(&mut self.row);
        self.spill_padded(&mut row)?;
        self.row = row;
        self.height += 1;
        self.discard_row();
        Ok(())
    }

    fn spill_padded(&mut self, [cells, valid]: &mut [Vec<u64>; 2]) -> Result<()> {
        let has_nodata = self.nodata.has_valid_plane();
        cells.resize(self.spill_words, self.padding[0]);
        valid.resize(self.spill_words * usize::from(has_nodata), self.padding[1]);
        self.spill.push(cells, has_nodata.then_some(valid))
    }

    /// Truncates or pads the finished rows to the given number of words.
    fn resize_spill(&mut self, words: usize) -> Result<()> {
        let spill = RowSpill::new(64 * words, self.nodata.has_valid_plane());
        let mut old = std::mem::replace(&mut self.spill, spill).into_raster()?;
        let mut planes = [(); 2].map(|()| BitRows::new(old.width, 1, 0));
        self.spill_words = words;
        (0..old.height).try_for_each(|y| {
            let [cells, valid] = planes.each_mut().map(BitRows::inner_mut);
            old.rows
                .read(y, Targets { boards: vec![cells], valid: old.has_nodata.then_some(valid) })?;
            self.spill_padded(&mut planes.each_ref().map(|plane| plane.view().row(0).to_vec()))
        })
    }

    /// Ends a row that must be as wide as the others.
    pub fn end_checked_row(&mut self, row: RowWidth) -> Result<()> {
        self.widths.add(row, self.reading)?;
        if self.is_pairs && self.notable.beyond_zero_and_one {
            // Fail early, rather than in `finish` after a long read.
            ambiguity::two_columns(self.reading, false)?;
        }
        self.end_row()
    }

    /// Like [`Self::end_checked_row`], for a row that has no trailing blanks.
    pub fn end_full_row(&mut self, location: Location) -> Result<()> {
        self.end_checked_row(RowWidth { filled: self.column(), cells: self.column(), location })
    }

    /// The width of the checked rows.
    pub fn width(&self) -> u64 {
        self.widths.width()
    }

    /// Returns the board, with each row truncated or padded to `width`.
    pub fn finish(mut self, width: u64) -> Result<Contents<'static>> {
        let Self { reading, ref notable, .. } = self;
        if self.is_pairs {
            ambiguity::two_columns(reading, !notable.beyond_zero_and_one)?;
        }
        let is_ambiguous = notable.beyond_zero_and_one && reading.options.kind.is_none();
        if is_ambiguous && ambiguity::could_be_triples(width, self.height) {
            return Err(ambiguity::three_columns(reading));
        }
        if matches!(self.rule, Predicate::Colours(_)) {
            return Err(reading.error(
                message!["is text, which has no colours"; "give ", flag("set"), " a value"],
            ));
        }
        if let (Some(location), Some(_)) = (notable.mark, notable.nonzero) {
            return Err(location.error(reading, "a mark of a drawing stands among numbers"));
        }
        if let (Some(first), Some(second)) = (notable.nonzero, notable.other_nonzero) {
            ambiguity::several_values(reading, first, second);
        }
        if let Some(location) = notable.missing.filter(|_| self.nodata.flags_nan) {
            reading.note(message![
                format!("cells with no value, as at {location}, are not set, and no share counts them");
                "to give them no result at all, use ", flag_with("nodata", "nan")
            ]);
        }
        let width = reading.checked_width(width, self.height)?;
        if bits::words_for(width) != self.spill_words {
            self.resize_spill(bits::words_for(width))?;
        }
        let rules = reading.options.rule_names();
        let mut raster = Raster { width, rules, ..self.spill.into_raster()? };
        // If the text had no NaN, the raster needs no nodata on account of it.
        if self.notable.missing.is_none() {
            self.nodata.flags_nan = false;
            raster.has_nodata = self.nodata.values.iter().any(|value| !value.is_nan())
                || reading.options.nodata.contains(Number::NAN);
        }
        Ok(Contents::Raster(self.nodata.apply(raster, reading)))
    }
}
