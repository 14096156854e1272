//! Grids as decimal numbers: text, CSV and JSON.

use super::encoder::{Encoder, Encoding, Plain, Span};
use super::samples::push_each;
use super::{Destination, Sink, Subject};
use crate::grid::{ValueType, Values};

/// The punctuation of one format.
pub struct Punctuation {
    head: &'static [u8],
    first_row_start: &'static [u8],
    row_start: &'static [u8],
    separator: u8,
    row_end: u8,
    /// The first and any later row of a grid with no columns.
    empty_rows: [&'static [u8]; 2],
    tail: &'static [u8],
    /// What stands for nodata, where that is not the stored value.
    null: Option<&'static [u8]>,
}

pub const SPACES: Punctuation = Punctuation {
    head: b"",
    first_row_start: b"",
    row_start: b"",
    separator: b' ',
    row_end: b'\n',
    empty_rows: [b"\n", b"\n"],
    tail: b"",
    null: None,
};

pub const CSV: Punctuation = Punctuation { separator: b',', ..SPACES };

pub const JSON: Punctuation = Punctuation {
    head: b"[",
    first_row_start: b"[",
    row_start: b",[",
    separator: b',',
    row_end: b']',
    empty_rows: [b"[]", b",[]"],
    tail: b"]\n",
    null: Some(b"null"),
};

/// A count of at most 7 digits and its separator, padded so that one store writes it.
#[derive(Clone, Copy)]
struct PaddedDigits {
    bytes: [u8; 8],
    length: u8,
}

impl PaddedDigits {
    fn new(word: &[u8], separator: u8) -> Self {
        let mut bytes = [separator; 8];
        bytes[..word.len()].copy_from_slice(word);
        Self { bytes, length: word.len() as u8 + 1 }
    }
}

struct Numbers {
    style: &'static Punctuation,
    value_type: ValueType,
    is_one_digit: bool,
    /// For counts of one or two bytes: each up to the largest, and then nodata.
    spellings: Vec<PaddedDigits>,
}

pub fn sink<'a>(
    style: &'static Punctuation,
    destination: Destination<'a>,
    subject: &Subject,
) -> Box<dyn Sink + 'a> {
    let (value_type, largest) = (subject.value_type, subject.quantity.largest());
    let is_one_digit = largest <= 9 && !subject.has_nodata;
    let mut numbers = Numbers { style, value_type, is_one_digit, spellings: Vec::new() };
    if value_type.size() <= 2 {
        let mut digits = itoa::Buffer::new();
        let spell = |count| PaddedDigits::new(numbers.word(count, &mut digits), style.separator);
        numbers.spellings = (0..=largest).chain([value_type.nodata()]).map(spell).collect();
    }
    Encoder::boxed(numbers, Plain::new(destination, style.head, style.tail), subject)
}

impl Numbers {
    fn word<'a>(&self, count: u32, digits: &'a mut itoa::Buffer) -> &'a [u8] {
        match self.style.null {
            Some(null) if count == self.value_type.nodata() => null,
            _ => digits.format(count).as_bytes(),
        }
    }

    fn push_spelled<T: Copy + Into<usize>>(&self, counts: &[T], out: &mut Vec<u8>) {
        let nodata = self.spellings.len() - 1;
        let mut end = out.len();
        out.resize(end + counts.len() * size_of::<u64>(), 0);
        let room = out.as_mut_slice();
        for &count in counts {
            let PaddedDigits { bytes, length } = self.spellings[nodata.min(count.into())];
            room[end..end + bytes.len()].copy_from_slice(&bytes);
            end += usize::from(length);
        }
        out.truncate(end);
    }

    fn push_fraction(&self, fraction: f32, out: &mut Vec<u8>) {
        if fraction.is_nan() {
            out.extend_from_slice(self.style.null.unwrap_or(b"NaN"));
        } else {
            // The shortest digits that read back exactly, several times as fast as `Display`.
            serde_json::to_writer(out, &fraction).expect("a vector takes any write");
        }
    }
}

impl Encoding for Numbers {
    fn cell_bits(&self) -> usize {
        if self.is_one_digit && self.value_type == ValueType::U8 { 16 } else { 64 }
    }

    fn encode(&self, span: &Span<'_>, out: &mut Vec<u8>) {
        let Punctuation { first_row_start, row_start, separator, row_end, .. } = *self.style;
        if span.starts_row() {
            out.extend_from_slice(if span.y() == 0 { first_row_start } else { row_start });
        }
        match span.values() {
            Values::U8(counts) if self.is_one_digit => {
                push_each(counts, out, |count| [b'0' | count, separator]);
            }
            Values::U8(counts) => self.push_spelled(counts, out),
            Values::U16(counts) => self.push_spelled(counts, out),
            Values::U32(counts) => {
                for &count in counts {
                    out.extend_from_slice(self.word(count, &mut itoa::Buffer::new()));
                    out.push(separator);
                }
            }
            Values::F32(fractions) => {
                for &fraction in fractions {
                    self.push_fraction(fraction, out);
                    out.push(separator);
                }
            }
        }
        if span.ends_row() {
            out.pop();
            out.push(row_end);
        }
    }

    fn empty_row(&self, y: u64) -> &'static [u8] {
        self.style.empty_rows[usize::from(y > 0)]
    }
}
