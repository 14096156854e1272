//! NumPy's `.npy`, version 1.

use super::encoder::{Encoder, Plain};
use super::samples::Native;
use super::{Destination, Finished, Sink, Slab, Subject};
use crate::error::Result;
use crate::grid::{Extent, ValueType, Wants};

const MAGIC: &[u8] = b"\x93NUMPY\x01\x00";

/// A multiple of 64, which keeps a mapped array aligned. It holds the largest shape.
const HEAD_BYTES: usize = 128;

pub fn sink<'a>(destination: Destination<'a>, layers: &[Subject]) -> Box<dyn Sink + 'a> {
    let subject = &layers[0];
    let Extent { width, height, .. } = subject.extent;
    let descr = match subject.value_type {
        ValueType::U8 => "|u1",
        ValueType::U16 => "<u2",
        ValueType::U32 => "<u4",
        ValueType::F32 => "<f4",
    };
    let depth = if layers.len() > 1 { format!("{}, ", layers.len()) } else { String::new() };
    let shape = format!("({depth}{height}, {width})");
    let fields = format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': {shape}, }}");
    let length = (HEAD_BYTES - MAGIC.len() - size_of::<u16>()) as u16;
    let mut head = [MAGIC, &length.to_le_bytes(), fields.as_bytes()].concat();
    head.resize(HEAD_BYTES - 1, b' ');
    head.push(b'\n');
    if layers.len() == 1 {
        return Encoder::boxed(Native::of(subject), Plain::new(destination, head, b""), subject);
    }
    let row_bytes = width as u64 * subject.value_type.size() as u64;
    Box::new(Layers { destination: destination.seekable(), head, row_bytes, height: height as u64 })
}

/// The file has one layer after another, but they arrive side by side.
struct Layers<'a> {
    destination: Destination<'a>,
    head: Vec<u8>,
    row_bytes: u64,
    height: u64,
}

impl Sink for Layers<'_> {
    fn wants(&self) -> Wants {
        Wants { values: true, ..Wants::default() }
    }

    fn accept(&mut self, slab: &Slab<'_>) -> Result<()> {
        // No file system takes an offset that saturates, so the write reports it.
        let row = (slab.layer as u64).saturating_mul(self.height).saturating_add(slab.top);
        let offset = row.saturating_mul(self.row_bytes).saturating_add(HEAD_BYTES as u64);
        self.destination.write_at(offset, slab.values.bytes())
    }

    fn finish(mut self: Box<Self>) -> Result<Finished> {
        self.destination.write_at(0, &self.head)?;
        self.destination.finish()
    }
}
