//! A line above the rows that gives their number or the board's size.

use std::ops::RangeInclusive;

use super::line::Line;
use super::scanner::Place;
use crate::error::Result;
use crate::input::Reading;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Size {
    Rows(u64),
    /// The likelier height first: `rows columns`, but `WxH`. The rows settle which is which.
    Sides(u64, u64),
}

impl Size {
    pub fn parse(text: &[u8]) -> Option<Self> {
        let text = str::from_utf8(text).ok()?.trim();
        let number = |digits: &str| {
            let is_plain = digits == "0" || digits.starts_with(|c| matches!(c, '1'..='9'));
            digits.parse().ok().filter(|_| is_plain)
        };
        let pair = |(a, b): (&str, &str)| Some((number(a.trim())?, number(b.trim())?));
        if let Some((width, height)) = text.split_once(['x', 'X', '×']).and_then(pair) {
            return Some(Self::Sides(height, width));
        }
        let sides = text.split_once([',', ';']).or_else(|| text.split_once([' ', '\t']));
        sides
            .and_then(pair)
            .map(|(a, b)| Self::Sides(a, b))
            .or_else(|| number(text).map(Self::Rows))
    }

    pub fn has_side(self, length: u64) -> bool {
        matches!(self, Self::Sides(a, b) if a == length || b == length)
    }
}

#[derive(Debug, Clone, Copy)]
pub struct SizeLine {
    pub size: Size,
    line: u64,
}

impl SizeLine {
    pub fn parse(line: &Line<'_>) -> Option<Self> {
        Size::parse(line.text).map(|size| Self { size, line: line.number })
    }

    /// The declared width and height, if they lie within what the rows allow.
    pub fn fit(
        self,
        widths: RangeInclusive<u64>,
        heights: RangeInclusive<u64>,
        reading: &Reading,
    ) -> Result<(u64, u64)> {
        let (width, height) = (*widths.start(), *heights.start());
        let (readings, declared) = match self.size {
            Size::Rows(rows) => ([(width, rows); 2], format!("{rows} rows")),
            Size::Sides(a, b) => ([(b, a), (a, b)], format!("sides of {a} and {b}")),
        };
        let fits = |(w, h): &(u64, u64)| widths.contains(w) && heights.contains(h);
        readings.into_iter().find(fits).ok_or_else(|| {
            let found = format!("what follows is {width} wide and {height} tall");
            Place::line(self.line)
                .fault(reading, format_args!("seems to declare {declared}, but {found}"))
        })
    }
}

/// Fails unless the rows have the declared size. Without one, a blank line between them, `gap`,
/// may have been meant to part two boards.
pub fn check_rows(
    size: Option<SizeLine>,
    gap: Option<u64>,
    [width, height]: [u64; 2],
    reading: &Reading,
) -> Result<()> {
    if let (None, Some(line)) = (size, gap) {
        reading.note(format!("line {line} is blank; the rows around it were read as one board"));
    }
    size.map_or(Ok(()), |size| size.fit(width..=width, height..=height, reading).map(drop))
}
