//! Raw PBM and PGM.

use super::encoder::{Encoding, PlainWriter};
use super::samples::{push_each, push_packed};
use super::{Destination, Sink};
use crate::grid::{Extent, ValueType, Values};
use crate::job::LayerInfo;

pub fn pbm_sink<'a>(destination: Destination<'a>, layer: &LayerInfo) -> Box<dyn Sink + 'a> {
    let Extent { width, height, .. } = layer.extent;
    let file = PlainWriter::new(destination, format!("P4\n{width} {height}\n"), b"");
    let needs_values = !layer.is_board();
    let encoding = Encoding { needs_values, cell_bits: 1, ..Encoding::default() };
    encoding.sink(file, layer, move |segment, out| push_packed(segment, needs_values, out))
}

pub fn pgm_sink<'a>(destination: Destination<'a>, layer: &LayerInfo) -> Box<dyn Sink + 'a> {
    let Extent { width, height, .. } = layer.extent;
    // Readers rescale any maxval but the type's maximum.
    let maxval = layer.value_type.nodata();
    let file = PlainWriter::new(destination, format!("P5\n{width} {height}\n{maxval}\n"), b"");
    if layer.value_type == ValueType::U8 {
        return Box::new(file);
    }
    let encoding = Encoding { needs_values: true, cell_bits: 16, ..Encoding::default() };
    encoding.sink(file, layer, |segment, out| {
        let Values::U16(counts) = segment.values() else { unreachable!("counts of two bytes") };
        push_each(counts, out, u16::to_be_bytes);
    })
}
