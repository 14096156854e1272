//! NumPy's `.npy`, version 1.

use super::encoder::PlainWriter;
use super::{Destination, Finished, ResultBand, Sink};
use crate::error::Result;
use crate::grid::{Extent, ValueType};
use crate::job::LayerInfo;

const MAGIC: &[u8] = b"\x93NUMPY\x01\x00";

/// Enough for the largest shape, and a multiple of 64 so that a memory-mapped array is aligned.
const HEADER_BYTES: usize = 128;

pub fn sink<'a>(destination: Destination<'a>, layers: &[LayerInfo]) -> Box<dyn Sink + 'a> {
    let LayerInfo { extent: Extent { width, height, .. }, value_type, .. } = layers[0];
    let descr = match value_type {
        ValueType::U8 => "|u1",
        ValueType::U16 => "<u2",
        ValueType::U32 => "<u4",
        ValueType::F32 => "<f4",
    };
    let depth = if layers.len() > 1 { format!("{}, ", layers.len()) } else { String::new() };
    let shape = format!("({depth}{height}, {width})");
    let fields = format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': {shape}, }}");
    let length = (HEADER_BYTES - MAGIC.len() - size_of::<u16>()) as u16;
    let mut header = [MAGIC, &length.to_le_bytes(), fields.as_bytes()].concat();
    header.resize(HEADER_BYTES - 1, b' ');
    header.push(b'\n');
    if layers.len() == 1 {
        return Box::new(PlainWriter::new(destination, header, b""));
    }
    let row_bytes = width as u64 * value_type.size() as u64;
    Box::new(LayeredSink {
        destination: destination.seekable(),
        header,
        row_bytes,
        height: height as u64,
    })
}

/// Seeks for each band, since layers arrive interleaved but are stored one after another.
struct LayeredSink<'a> {
    destination: Destination<'a>,
    header: Vec<u8>,
    row_bytes: u64,
    height: u64,
}

impl Sink for LayeredSink<'_> {
    fn accept(&mut self, band: &ResultBand<'_>) -> Result<()> {
        // No file system accepts a saturated offset, so the write reports the overflow.
        let row = (band.layer as u64).saturating_mul(self.height).saturating_add(band.top);
        let offset = row.saturating_mul(self.row_bytes).saturating_add(HEADER_BYTES as u64);
        self.destination.write_at(offset, band.values.bytes())
    }

    fn finish(mut self: Box<Self>) -> Result<Finished> {
        self.destination.write_at(0, &self.header)?;
        self.destination.finish()
    }
}
