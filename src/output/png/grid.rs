//! PNG with one pixel per cell, whose palette index or grey level is the value.

use super::chunks::{self, Colours, END, NO_FILTER, SUB_FILTER};
use crate::error::Result;
use crate::grid::{Extent, Values};
use crate::job::LayerInfo;
use crate::message::{flag_with, message};
use crate::output::deflate::Deflater;
use crate::output::encoder::{Encoding, FileWriter, PlainWriter, RowSegment};
use crate::output::samples::{is_smooth, push_each_pair, push_nibbles, push_packed};
use crate::output::{Destination, Finished, Sink};
use crate::units::grouped;

/// Many viewers fail beyond Cairo's maximum side, or half a GiB of decoded pixels.
const VIEWABLE_SIDE: u128 = i16::MAX as u128;
const VIEWABLE_PIXELS: u128 = 1 << 27;

pub fn sink<'a>(
    destination: Destination<'a>,
    layer: &LayerInfo,
    palette: &[[u8; 3]],
) -> Box<dyn Sink + 'a> {
    let Extent { width, height, .. } = layer.extent;
    let is_viewable = width.max(height) <= VIEWABLE_SIDE && width * height <= VIEWABLE_PIXELS;
    if !is_viewable && !layer.quantity.is_board {
        let size = format!("{} × {} pixels", grouped(width), grouped(height));
        layer.notes.push(message![
            destination.name(), ": ", size, " is more than many viewers open";
            flag_with("tiles", "DIR"), " zooms at any size"
        ]);
    }
    // There is no 2-bit form, since no window's maximum count is 2 or 3.
    let cell_bits = match layer.quantity.largest {
        0..=1 if !layer.has_nodata => 1,
        2..=15 if !layer.has_nodata => 4,
        _ if is_smooth(layer) => 8 * layer.value_type.size(),
        _ => 8,
    };
    let takes_differences = cell_bits >= 8 && is_smooth(layer);
    let needs_values = cell_bits > 1 || !layer.is_board();
    let bytes = (height * (1 + (width * cell_bits as u128).div_ceil(8))) as u64;
    let file = PlainWriter::new(destination, header(layer, cell_bits as u8, palette), END);
    let png = Png { file, deflater: Deflater::new(bytes), chunk: Vec::new() };
    let encoding = Encoding { needs_values, cell_bits, ..Encoding::default() };
    encoding.sink(png, layer, move |segment, out| {
        if segment.starts_row() {
            out.push(if takes_differences { SUB_FILTER } else { NO_FILTER });
        }
        match cell_bits {
            1 => push_packed(segment, needs_values, out),
            4 => push_nibbles(segment.values().bytes(), out),
            _ if takes_differences => push_differences(segment, out),
            _ => out.extend_from_slice(segment.values().bytes()),
        }
    })
}

/// Returns the bytes before the pixel data.
fn header(layer: &LayerInfo, depth: u8, palette: &[[u8; 3]]) -> Vec<u8> {
    let size = [layer.extent.width, layer.extent.height].map(|side| side as u32);
    // A board is black and white, so that it reads back as itself.
    if depth > 8 || layer.quantity.is_board {
        let transparent = layer.has_nodata.then(|| layer.value_type.nodata() as u16);
        return chunks::header(size, depth, Colours::Grey { transparent });
    }
    let count = layer.quantity.largest as usize + 1;
    let mut colours = palette[..count].to_vec();
    if layer.has_nodata {
        colours.resize(256, palette[count]);
    }
    // Black reads back as an empty cell, so only 0 may be black.
    colours[1..].iter_mut().filter(|colour| **colour == [0; 3]).for_each(|black| *black = [1; 3]);
    chunks::header(size, depth, Colours::Indexed(&colours))
}

/// PNG's Sub filter: each byte minus the same byte of the pixel to its left.
fn push_differences(segment: &RowSegment<'_>, out: &mut Vec<u8>) {
    let before = segment.count_before();
    match segment.values() {
        Values::U16(counts) => push_each_pair(before as u16, counts, out, |left, count| {
            // [count.high - left.high, count.low - left.low], with no borrow between the bytes
            let high = (count & 0xFF00).wrapping_sub(left & 0xFF00);
            (high | count.wrapping_sub(left) & 0xFF).to_be_bytes()
        }),
        counts => push_each_pair(before as u8, counts.bytes(), out, |left, count| {
            [count.wrapping_sub(left)]
        }),
    }
}

struct Png<'a> {
    file: PlainWriter<'a>,
    deflater: Deflater,
    chunk: Vec<u8>,
}

impl FileWriter for Png<'_> {
    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.deflater.push(bytes).iter().try_for_each(|compressed| {
            self.chunk.clear();
            chunks::push(b"IDAT", compressed, &mut self.chunk);
            self.file.write(&self.chunk)
        })
    }

    fn finish(self) -> Result<Finished> {
        self.file.finish()
    }
}
