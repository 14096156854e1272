//! Checks a board's rows against each other, and against a line that declares its size.

use std::ops::RangeInclusive;

use super::scanner::Location;
use crate::error::Result;
use crate::input::Reading;

#[derive(Debug, Clone, Copy)]
pub struct RowWidth {
    /// The number of cells up to the last one that is not blank.
    pub filled: u64,
    /// The number of cells, including trailing blank ones.
    pub cells: u64,
    pub location: Location,
}

/// Checks that rows are equally wide, apart from trailing separators or spaces.
#[derive(Debug, Default)]
pub struct RowWidths {
    /// The row with the minimum of `cells`, and the row with the maximum of `filled`.
    extremes: Option<(RowWidth, RowWidth)>,
}

impl RowWidths {
    pub fn add(&mut self, row: RowWidth, reading: &Reading) -> Result<()> {
        let (narrowest, widest) = self.extremes.get_or_insert((row, row));
        for RowWidth { filled, cells, location } in [*widest, *narrowest] {
            let order = row.filled.cmp(&filled);
            if order.is_ne() && order == row.cells.cmp(&cells) {
                let other = format!("one on line {} is {filled} wide", location.line);
                let cause = format!("this row is {} wide, but {other}", row.filled);
                return Err(row.location.error(reading, cause));
            }
        }
        *narrowest = std::cmp::min_by_key(*narrowest, row, |row| row.cells);
        *widest = std::cmp::max_by_key(row, *widest, |row| row.filled);
        Ok(())
    }

    pub fn width(&self) -> u64 {
        self.extremes.map_or(0, |(_, widest)| widest.filled)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Size {
    Rows(u64),
    /// The side that is more likely the height comes first. The rows decide which it really is.
    Sides(u64, u64),
}

impl Size {
    /// Parses `WxH`, `ROWS COLUMNS` or `ROWS`.
    pub fn parse(text: &[u8]) -> Option<Self> {
        let text = str::from_utf8(text).ok()?.trim();
        let number = |digits: &str| {
            let is_canonical = digits == "0" || digits.starts_with(|c| matches!(c, '1'..='9'));
            digits.parse().ok().filter(|_| is_canonical)
        };
        let sides = |a: &str, b: &str| Some(Self::Sides(number(a.trim())?, number(b.trim())?));
        match (text.split_once(['x', 'X']), text.split_once([' ', '\t'])) {
            (Some((width, height)), _) => sides(height, width),
            (_, Some((rows, columns))) => sides(rows, columns),
            _ => number(text).map(Self::Rows),
        }
    }

    pub fn has_side(self, length: u64) -> bool {
        matches!(self, Self::Sides(a, b) if a == length || b == length)
    }
}

/// A line above the rows that declares the board's size.
#[derive(Debug, Clone, Copy)]
pub struct SizeLine {
    pub size: Size,
    pub line: u64,
}

impl SizeLine {
    /// Returns the declared width and height, or an error if they are outside these ranges.
    pub fn fit(
        self,
        widths: RangeInclusive<u64>,
        heights: RangeInclusive<u64>,
        reading: &Reading,
    ) -> Result<(u64, u64)> {
        let (width, height) = (*widths.start(), *heights.start());
        let (candidates, declared) = match self.size {
            Size::Rows(rows) => ([(width, rows); 2], format!("{rows} rows")),
            Size::Sides(a, b) => ([(b, a), (a, b)], format!("sides of {a} and {b}")),
        };
        let fits = |(w, h): &(u64, u64)| widths.contains(w) && heights.contains(h);
        candidates.into_iter().find(fits).ok_or_else(|| {
            let found = format!("what follows is {width} wide and {height} tall");
            Location::line(self.line)
                .error(reading, format_args!("seems to declare {declared}, but {found}"))
        })
    }
}

/// Fails if a size was declared and the rows have another. Without a declared size, a blank line
/// between the rows gets a note, since it may have been meant to separate two boards.
pub fn check_size(
    size: Option<SizeLine>,
    blank_line: Option<u64>,
    [width, height]: [u64; 2],
    reading: &Reading,
) -> Result<()> {
    if let Some(size) = size {
        size.fit(width..=width, height..=height, reading)?;
    } else if let Some(line) = blank_line {
        reading.note(format!("line {line} is blank; the rows around it were read as one board"));
    }
    Ok(())
}
