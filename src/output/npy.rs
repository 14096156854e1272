//! NumPy's `.npy`, version 1.

use super::encoder::{Encoder, Plain};
use super::samples::Native;
use super::{Destination, Sink, Subject};
use crate::grid::{Extent, ValueType};

const MAGIC: &[u8] = b"\x93NUMPY\x01\x00";

/// A multiple of 64, which keeps a mapped array aligned. It holds the largest shape.
const HEAD_BYTES: usize = 128;

pub fn sink<'a>(destination: Destination<'a>, subject: &Subject) -> Box<dyn Sink + 'a> {
    let Extent { width, height, .. } = subject.extent;
    let order = if cfg!(target_endian = "big") { '>' } else { '<' };
    let descr = match subject.quantity.value_type() {
        ValueType::U8 => "|u1".to_owned(),
        ValueType::U16 => format!("{order}u2"),
        ValueType::U32 => format!("{order}u4"),
        ValueType::F32 => format!("{order}f4"),
    };
    let fields =
        format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': ({height}, {width}), }}");
    let length = (HEAD_BYTES - MAGIC.len() - size_of::<u16>()) as u16;
    let mut head = [MAGIC, &length.to_le_bytes(), fields.as_bytes()].concat();
    head.resize(HEAD_BYTES - 1, b' ');
    head.push(b'\n');
    Encoder::boxed(Native::of(subject), Plain::new(destination, head, b""), subject)
}
