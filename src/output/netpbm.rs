//! Raw PBM and PGM.

use super::encoder::{Encoder, Plain};
use super::samples::{BigEndian, Bits, Native};
use super::{Destination, Sink, Subject};
use crate::grid::{Extent, ValueType};

pub fn pbm_sink<'a>(destination: Destination<'a>, subject: &Subject) -> Box<dyn Sink + 'a> {
    let Extent { width, height, .. } = subject.extent;
    let file = Plain::new(destination, format!("P4\n{width} {height}\n"), b"");
    Encoder::boxed(Bits::of(subject), file, subject)
}

pub fn pgm_sink<'a>(destination: Destination<'a>, subject: &Subject) -> Box<dyn Sink + 'a> {
    let Extent { width, height, .. } = subject.extent;
    let value_type = subject.value_type;
    // Readers rescale any maxval but the type's largest.
    let maxval = value_type.nodata();
    let file = Plain::new(destination, format!("P5\n{width} {height}\n{maxval}\n"), b"");
    match value_type {
        ValueType::U8 => Encoder::boxed(Native::of(subject), file, subject),
        _ => Encoder::boxed(BigEndian, file, subject),
    }
}
