//! Cuts a row of a table into fields.

use std::ops::Range;

/// The byte between fields. A space stands for any run of spaces and tabs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Separator(pub u8);

/// The first field of some text.
pub struct Field {
    /// Without its quotes and the blanks around it.
    pub text: Range<usize>,
    /// With the separator or the line end that follows it.
    pub length: usize,
    pub is_quoted: bool,
    pub ends_row: bool,
}

impl Separator {
    pub const SPACE: Self = Self(b' ');
    pub const TAB: Self = Self(b'\t');
    pub const ALL: [Self; 5] = [Self::TAB, Self(b';'), Self(b','), Self(b'|'), Self::SPACE];

    /// Whether spreadsheets write it where the decimal mark is a comma.
    pub fn allows_decimal_comma(self) -> bool {
        matches!(self.0, b';' | b'\t')
    }

    #[inline(always)]
    pub fn skip_blanks(self, bytes: &[u8], mut at: usize) -> usize {
        while bytes.get(at).is_some_and(|&byte| byte == b' ' || byte == b'\t' && self != Self::TAB)
        {
            at += 1;
        }
        at
    }

    #[inline(always)]
    pub fn ends_field(self, byte: u8) -> bool {
        byte == self.0 || byte == b'\n' || byte == b'\t' && self == Self::SPACE
    }

    /// `None` if a quote is left open. A field that `bytes` cuts short seems to end its row.
    pub fn first_field(self, bytes: &[u8]) -> Option<Field> {
        let start = self.skip_blanks(bytes, 0);
        let closed =
            if bytes.get(start) == Some(&b'"') { past_quote(bytes, start)? } else { start };
        let mut stop = closed;
        while stop < bytes.len() && !self.ends_field(bytes[stop]) && !is_remark(bytes, stop) {
            stop += 1;
        }
        let mut end = start + bytes[start..stop].trim_ascii_end().len();
        let mut next = self.skip_blanks(bytes, stop);
        if is_remark(bytes, next) {
            next += memchr::memchr(b'\n', &bytes[next..]).unwrap_or(bytes.len() - next);
        }
        let ends_row = bytes.get(next).is_none_or(|&byte| byte == b'\n');
        if ends_row && end > closed && matches!(bytes[end - 1], b',' | b';') {
            end -= 1;
        }
        let is_quoted = closed > start && end == closed;
        if !is_quoted && bytes[start..closed].contains(&b'\n') {
            return None;
        }
        let text = if is_quoted { start + 1..end - 1 } else { start..end };
        let length = bytes.len().min(next + usize::from(ends_row || self != Self::SPACE));
        Some(Field { text, length, is_quoted, ends_row })
    }

    /// The trimmed fields of one line.
    pub fn split(self, line: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
        let mut rest = Some(line);
        std::iter::from_fn(move || {
            let bytes = rest.take()?;
            let Some(field) = self.first_field(bytes) else { return Some(bytes) };
            rest = (!field.ends_row).then(|| &bytes[field.length..]);
            Some(bytes[field.text].trim_ascii())
        })
    }
}

/// The place after the quote that closes the one at `start`. A doubled quote is text.
fn past_quote(bytes: &[u8], start: usize) -> Option<usize> {
    let mut at = start;
    while bytes.get(at) == Some(&b'"') {
        at += 2 + memchr::memchr(b'"', &bytes[at + 1..])?;
    }
    Some(at)
}

/// Whether a comment starts here, after a number and a space.
#[inline]
fn is_remark(bytes: &[u8], at: usize) -> bool {
    matches!(bytes[at..], [b'#', ..] | [b'/', b'/', ..])
        && bytes[..at].ends_with(b" ")
        && bytes[..at].iter().rfind(|&&byte| byte != b' ').is_some_and(u8::is_ascii_digit)
}
