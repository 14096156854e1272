//! Grids as decimal numbers: text, CSV and JSON.

use super::encoder::{Encoding, PlainWriter, RowSegment};
use super::samples::push_each;
use super::{Destination, Format, Sink};
use crate::grid::{ValueType, Values};
use crate::job::LayerInfo;

/// A count of at most 7 digits and its separator, padded so that one store writes it.
#[derive(Clone, Copy)]
struct PaddedDigits {
    bytes: [u8; 8],
    length: u8,
}

impl PaddedDigits {
    fn new(text: &[u8], separator: u8) -> Self {
        let mut bytes = [separator; 8];
        bytes[..text.len()].copy_from_slice(text);
        Self { bytes, length: text.len() as u8 + 1 }
    }
}

struct DecimalEncoding {
    /// JSON has brackets instead of lines, and `null` for nodata.
    is_json: bool,
    separator: u8,
    value_type: ValueType,
    is_one_digit: bool,
    /// For 8- and 16-bit counts: the text of each count up to the maximum, and then of nodata.
    texts: Vec<PaddedDigits>,
}

pub fn sink<'a>(
    format: Format,
    destination: Destination<'a>,
    layer: &LayerInfo,
) -> Box<dyn Sink + 'a> {
    let value_type = layer.value_type;
    let largest = layer.quantity.largest;
    let is_one_digit = largest <= 9 && !layer.has_nodata;
    let is_json = format == Format::Json;
    let separator = if format == Format::Text { b' ' } else { b',' };
    let mut numbers =
        DecimalEncoding { is_json, separator, value_type, is_one_digit, texts: Vec::new() };
    if value_type.size() <= 2 {
        let mut digits = itoa::Buffer::new();
        let padded = |count| PaddedDigits::new(numbers.text(count, &mut digits), separator);
        numbers.texts = (0..=largest).chain([value_type.nodata()]).map(padded).collect();
    }
    let (header, trailer) = if is_json { ("[", "]\n") } else { ("", "") };
    let empty_rows = if is_json { ["[]", ",[]"] } else { ["\n"; 2] };
    let cell_bits = if is_one_digit && value_type == ValueType::U8 { 16 } else { 64 };
    let encoding = Encoding { needs_values: true, cell_bits, empty_rows, ..Encoding::default() };
    let file = PlainWriter::new(destination, header, trailer.as_bytes());
    encoding.sink(file, layer, move |segment, out| numbers.encode(segment, out))
}

impl DecimalEncoding {
    fn text<'a>(&self, count: u32, digits: &'a mut itoa::Buffer) -> &'a [u8] {
        let is_null = self.is_json && count == self.value_type.nodata();
        if is_null { b"null" } else { digits.format(count).as_bytes() }
    }

    fn push_from_table<T: Copy + Into<usize>>(&self, counts: &[T], out: &mut Vec<u8>) {
        let nodata = self.texts.len() - 1;
        let mut end = out.len();
        out.resize(end + counts.len() * size_of::<u64>(), 0);
        let buffer = out.as_mut_slice();
        for &count in counts {
            let PaddedDigits { bytes, length } = self.texts[nodata.min(count.into())];
            buffer[end..end + bytes.len()].copy_from_slice(&bytes);
            end += usize::from(length);
        }
        out.truncate(end);
    }

    fn push_fraction(&self, fraction: f32, out: &mut Vec<u8>) {
        if fraction.is_nan() {
            out.extend_from_slice(if self.is_json { b"null" } else { b"NaN" });
        } else {
            // Writes the shortest digits that round-trip, several times as fast as `Display`.
            serde_json::to_writer(out, &fraction).expect("a vector takes any write");
        }
    }

    fn encode(&self, segment: &RowSegment<'_>, out: &mut Vec<u8>) {
        let separator = self.separator;
        if self.is_json && segment.starts_row() {
            out.extend_from_slice(if segment.y() == 0 { b"[" } else { b",[" });
        }
        match segment.values() {
            Values::U8(counts) if self.is_one_digit => {
                push_each(counts, out, |count| [b'0' | count, separator]);
            }
            Values::U8(counts) => self.push_from_table(counts, out),
            Values::U16(counts) => self.push_from_table(counts, out),
            Values::U32(counts) => {
                for &count in counts {
                    out.extend_from_slice(self.text(count, &mut itoa::Buffer::new()));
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
        if segment.ends_row() {
            out.pop();
            out.push(if self.is_json { b']' } else { b'\n' });
        }
    }
}
