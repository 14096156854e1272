//! The header of a `.npy` file: a Python dictionary with three known keys.
//!
//! The text is searched, not parsed, so deep nesting can do no harm.

use crate::error::Result;
use crate::input::Reading;
use crate::input::cells::{NumberKind, Sample};
use crate::input::io::InputStream;

pub const MAGIC: &[u8] = b"\x93NUMPY";

/// A plain array's header takes 128 bytes.
const MAX_HEADER_BYTES: usize = 1 << 16;

pub struct NpyHeader {
    pub sample: Sample,
    pub is_bool: bool,
    pub by_columns: bool,
    pub shape: Vec<u64>,
}

impl NpyHeader {
    pub fn read(stream: &mut InputStream<'_>, reading: &Reading) -> Result<Self> {
        let mut next = |count: usize| match stream.next_bytes(count) {
            Ok(bytes) if bytes.len() == count => Ok(bytes.to_vec()),
            Ok(_) => Err(reading.error("is cut off in its .npy header")),
            Err(cause) => Err(reading.failed(&cause)),
        };
        if next(MAGIC.len())? != MAGIC {
            return Err(reading.error("holds no .npy array"));
        }
        let length = match next(2)?[0] {
            1 => next(2)?,
            2 | 3 => next(4)?,
            version => {
                return Err(reading.error(format_args!("is of .npy version {version}, not 1 to 3")));
            }
        };
        let length = length.iter().rev().fold(0, |sum, &byte| sum << 8 | usize::from(byte));
        if length > MAX_HEADER_BYTES {
            let cause =
                format!("its .npy header claims {length} bytes, too many for a plain array");
            return Err(reading.error(cause));
        }
        Self::parse(&String::from_utf8_lossy(&next(length)?)).map_err(|cause| reading.error(cause))
    }

    fn parse(text: &str) -> Result<Self, String> {
        let text: String = text.replace('"', "'").split_whitespace().collect();
        let damaged = |key: &str| format!("its .npy header is damaged: it has no valid '{key}'");
        let after = |key: &str| text.split_once(&format!("'{key}':")).map_or("", |parts| parts.1);
        let between = |key: &str, open: char, close: char| {
            let inside = after(key).strip_prefix(open).and_then(|rest| rest.split_once(close));
            inside.map(|parts| parts.0).ok_or_else(|| damaged(key))
        };
        if after("descr").starts_with('[') {
            return Err("holds records with named fields; save a plain array of numbers".into());
        }
        let dtype = between("descr", '\'', '\'')?;
        let (sample, is_bool) = parse_dtype(dtype)?;
        let by_columns = match after("fortran_order") {
            rest if rest.starts_with("True") => true,
            rest if rest.starts_with("False") => false,
            _ => return Err(damaged("fortran_order")),
        };
        // Python 2 wrote `3L`.
        let side = |side: &str| side.trim_end_matches('L').parse().map_err(|_| damaged("shape"));
        let shape = between("shape", '(', ')')?.split_terminator(',').map(side);
        Ok(Self { sample, is_bool, by_columns, shape: shape.collect::<Result<_, _>>()? })
    }
}

/// Parses a type such as `<f4`. Also returns whether it is `bool`.
pub fn parse_dtype(dtype: &str) -> Result<(Sample, bool), String> {
    let code = dtype.trim_start_matches(['<', '>', '|', '=']);
    let refuse = |what: &str| {
        let dtype = dtype.escape_debug();
        Err(format!("holds {what} (dtype {dtype}); save it as bool, integers or float64"))
    };
    let (kind, bytes) = match code.as_bytes() {
        b"b1" | b"?" => (NumberKind::Unsigned, b'1'),
        &[b'u', bytes @ (b'1' | b'2' | b'4' | b'8')] => (NumberKind::Unsigned, bytes),
        &[b'i', bytes @ (b'1' | b'2' | b'4' | b'8')] => (NumberKind::Signed, bytes),
        &[b'f', bytes @ (b'2' | b'4' | b'8')] => (NumberKind::Float, bytes),
        b"f12" | b"f16" => return refuse("long doubles, whose layout differs between machines"),
        [b'O', ..] => return refuse("Python objects"),
        [b'c', ..] => return refuse("complex numbers"),
        [b'S' | b'U', ..] => return refuse("strings"),
        _ => return refuse("values that are not real numbers"),
    };
    let big_endian = dtype.starts_with('>');
    let sample = Sample { kind, bits: usize::from(bytes - b'0') * 8, big_endian };
    Ok((sample, code.starts_with(['b', '?'])))
}
