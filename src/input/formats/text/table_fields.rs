//! Splits a row of a table into fields.

use std::ops::Range;

use super::value::CellValue;

/// The byte between fields. A space stands for any run of spaces and tabs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Separator(pub u8);

pub struct Field {
    /// The position of the field's text, without its quotes and the blanks around it.
    pub text: Range<usize>,
    /// The bytes that the field takes, including the separator or the line end after it.
    pub length: usize,
    pub is_quoted: bool,
    pub ends_row: bool,
}

impl Separator {
    pub const SPACE: Self = Self(b' ');
    pub const TAB: Self = Self(b'\t');
    pub const COMMA: Self = Self(b',');
    pub const BAR: Self = Self(b'|');
    pub const ALL: [Self; 5] = [Self::TAB, Self(b';'), Self::COMMA, Self::BAR, Self::SPACE];

    /// Whether spreadsheets use this separator in locales whose decimal mark is a comma.
    pub fn allows_decimal_comma(self) -> bool {
        matches!(self.0, b';' | b'\t')
    }

    #[inline(always)]
    pub fn skip_blanks(self, bytes: &[u8], mut at: usize) -> usize {
        let is_blank = |&byte: &u8| byte == b' ' || byte == b'\t' && self != Self::TAB;
        while bytes.get(at).is_some_and(is_blank) {
            at += 1;
        }
        at
    }

    #[inline(always)]
    pub fn ends_field(self, byte: u8) -> bool {
        byte == self.0 || byte == b'\n' || byte == b'\t' && self == Self::SPACE
    }

    /// Returns `None` if a quote is never closed. The end of `bytes` counts as the end of a row.
    pub fn first_field(self, bytes: &[u8]) -> Option<Field> {
        let start = self.skip_blanks(bytes, 0);
        // A doubled quote closes the quotes and reopens them at once.
        let mut quotes_end = start;
        while bytes.get(quotes_end) == Some(&b'"') {
            quotes_end += 2 + memchr::memchr(b'"', &bytes[quotes_end + 1..])?;
        }
        let mut stop = quotes_end;
        while stop < bytes.len() && !self.ends_field(bytes[stop]) && !starts_comment(bytes, stop) {
            stop += 1;
        }
        let mut end = start + bytes[start..stop].trim_ascii_end().len();
        let mut next = self.skip_blanks(bytes, stop);
        if starts_comment(bytes, next) {
            next += memchr::memchr(b'\n', &bytes[next..]).unwrap_or(bytes.len() - next);
        }
        let ends_row = bytes.get(next).is_none_or(|&byte| byte == b'\n');
        if ends_row && end > quotes_end && matches!(bytes[end - 1], b',' | b';') {
            end -= 1;
        }
        let is_quoted = quotes_end > start && end == quotes_end;
        if !is_quoted && bytes[start..quotes_end].contains(&b'\n') {
            return None;
        }
        let text = if is_quoted { start + 1..end - 1 } else { start..end };
        let length = bytes.len().min(next + usize::from(ends_row || self != Self::SPACE));
        Some(Field { text, length, is_quoted, ends_row })
    }

    pub fn split(self, text: &[u8]) -> SplitLine<'_> {
        let mut fields = Vec::new();
        let mut rest = Some(text);
        while let Some(bytes) = rest {
            let field = self.first_field(bytes);
            rest = field.as_ref().filter(|f| !f.ends_row).map(|field| &bytes[field.length..]);
            fields.push(field.map_or(bytes, |field| bytes[field.text].trim_ascii()));
        }
        let filled = fields.iter().rposition(|field| !field.is_empty()).map_or(0, |last| last + 1);
        let (mut values, mut marks, mut others) = (0, 0, 0);
        for field in fields.iter().filter(|field| !field.is_empty()) {
            match CellValue::parse(field, self.allows_decimal_comma()) {
                Some(CellValue::Mark(_)) => marks += 1,
                Some(_) => values += 1,
                None => others += 1,
            }
        }
        SplitLine { text, separator: self, fields, filled, values, marks, others }
    }
}

/// Whether a comment starts at `at`, after a number and a space.
#[inline]
fn starts_comment(bytes: &[u8], at: usize) -> bool {
    matches!(bytes[at..], [b'#', ..] | [b'/', b'/', ..])
        && bytes[..at].ends_with(b" ")
        && bytes[..at].iter().rfind(|&&byte| byte != b' ').is_some_and(u8::is_ascii_digit)
}

/// A line split into one or more trimmed fields.
pub struct SplitLine<'a> {
    pub text: &'a [u8],
    pub separator: Separator,
    pub fields: Vec<&'a [u8]>,
    /// The number of fields up to the last one that is not empty.
    pub filled: usize,
    /// The number of fields that are numbers, booleans or words for a missing value.
    pub values: usize,
    pub marks: usize,
    /// The number of fields that are not cells.
    pub others: usize,
}

impl<'a> SplitLine<'a> {
    /// Splits a line at the separator that yields the most plausible row of cells.
    pub fn guess(text: &'a [u8]) -> Self {
        let present = Separator::ALL.into_iter().filter(|s| s.0 != b' ' && text.contains(&s.0));
        present.map(|separator| separator.split(text)).fold(Separator::SPACE.split(text), |a, b| {
            let score = |s: &Self| (s.has_only_cells(), s.values + s.marks, s.fields.len());
            std::cmp::max_by_key(a, b, score)
        })
    }

    pub fn has_only_cells(&self) -> bool {
        self.others == 0 && self.filled > 0
    }

    /// Whether a header of `count` names lines up with this row.
    pub fn fits_header(&self, count: usize) -> bool {
        (self.filled..=self.fields.len()).contains(&count)
    }
}
