//! PNG at a pixel a cell, whose palette index or grey level is the value.

use super::chunks::{self, Colours, END, NO_FILTER, SUB_FILTER};
use crate::error::Result;
use crate::grid::{Extent, ValueType, Values, Wants};
use crate::message::{flag_with, message};
use crate::output::deflate::Deflater;
use crate::output::encoder::{Container, Encoder, Encoding, Plain, Span};
use crate::output::samples::{Bits, is_smooth, push_each_pair, push_nibbles};
use crate::output::{Destination, Finished, Quantity, Sink, Subject};
use crate::units::grouped;

/// Viewers tend to give up past the side that Cairo allows, or half a GiB of decoded pixels.
const VIEWABLE_SIDE: u128 = i16::MAX as u128;
const VIEWABLE_PIXELS: u128 = 1 << 27;

pub fn sink<'a>(
    destination: Destination<'a>,
    subject: &Subject,
    palette: &[[u8; 3]],
) -> Box<dyn Sink + 'a> {
    let Extent { width, height, .. } = subject.extent;
    let is_viewable = width.max(height) <= VIEWABLE_SIDE && width * height <= VIEWABLE_PIXELS;
    if !is_viewable && subject.quantity != Quantity::Cells {
        let size = format!("{} × {} pixels", grouped(width), grouped(height));
        subject.notes.push(message![
            destination.name(), ": ", size, " is more than many viewers open";
            flag_with("tiles", "DIR"), " zooms at any size"
        ]);
    }
    let lines = RowFormat::of(subject);
    let bytes = (height * (1 + (width * lines.cell_bits() as u128).div_ceil(8))) as u64;
    let png = Png {
        file: Plain::new(destination, head(subject, lines.cell_bits() as u8, palette), END),
        deflater: Deflater::new(bytes),
        chunk: Vec::new(),
    };
    Encoder::boxed(lines, png, subject)
}

/// Everything before the pixels.
fn head(subject: &Subject, depth: u8, palette: &[[u8; 3]]) -> Vec<u8> {
    let size = [subject.extent.width, subject.extent.height].map(|side| side as u32);
    // A board is black and white, so that it reads back as itself.
    if depth > 8 || subject.quantity == Quantity::Cells {
        let transparent = subject.has_nodata.then(|| subject.value_type.nodata() as u16);
        return chunks::head(size, depth, Colours::Grey { transparent });
    }
    let count = subject.quantity.largest() as usize + 1;
    let mut colours = palette[..count].to_vec();
    if subject.has_nodata {
        colours.resize(256, palette[count]);
    }
    // To a reader, black is an empty cell.
    colours[1..].iter_mut().filter(|colour| **colour == [0; 3]).for_each(|black| *black = [1; 3]);
    chunks::head(size, depth, Colours::Indexed(&colours))
}

/// The rows of pixels, each after its filter's number. No window's largest count is 2 or 3, so
/// two bits are never the fewest that serve.
enum RowFormat {
    Bits(Bits),
    Nibbles,
    Bytes,
    /// Each byte less the same byte of the pixel to its left.
    Differences(ValueType),
}

impl RowFormat {
    fn of(subject: &Subject) -> Self {
        match subject.quantity.largest() {
            0..=1 if !subject.has_nodata => Self::Bits(Bits::of(subject)),
            2..=15 if !subject.has_nodata => Self::Nibbles,
            _ if is_smooth(subject) => Self::Differences(subject.value_type),
            _ => Self::Bytes,
        }
    }
}

impl Encoding for RowFormat {
    fn wants(&self) -> Wants {
        Wants { values: !matches!(self, Self::Bits(Bits::Cells)), ..Wants::default() }
    }

    fn cell_bits(&self) -> usize {
        match self {
            Self::Bits(_) => 1,
            Self::Nibbles => 4,
            Self::Bytes => 8,
            Self::Differences(value_type) => 8 * value_type.size(),
        }
    }

    fn encode(&self, span: &Span<'_>, out: &mut Vec<u8>) {
        if span.starts_row() {
            out.push(if matches!(self, Self::Differences(_)) { SUB_FILTER } else { NO_FILTER });
        }
        match self {
            Self::Bits(bits) => bits.encode(span, out),
            Self::Nibbles => push_nibbles(span.values().bytes(), out),
            Self::Bytes => out.extend_from_slice(span.values().bytes()),
            Self::Differences(_) => push_differences(span, out),
        }
    }
}

fn push_differences(span: &Span<'_>, out: &mut Vec<u8>) {
    let before = span.count_before();
    match span.values() {
        Values::U16(counts) => push_each_pair(before as u16, counts, out, |left, count| {
            let high = (count & 0xFF00).wrapping_sub(left & 0xFF00);
            (high | count.wrapping_sub(left) & 0xFF).to_be_bytes()
        }),
        counts => push_each_pair(before as u8, counts.bytes(), out, |left, count| {
            [count.wrapping_sub(left)]
        }),
    }
}

struct Png<'a> {
    file: Plain<'a>,
    deflater: Deflater,
    chunk: Vec<u8>,
}

impl Container for Png<'_> {
    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.deflater.push(bytes, |compressed| {
            self.chunk.clear();
            chunks::push_data(compressed, &mut self.chunk);
            self.file.write(&self.chunk)
        })
    }

    fn finish(self) -> Result<Finished> {
        self.file.finish()
    }
}
