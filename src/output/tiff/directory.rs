//! The header and the one directory of a TIFF or a BigTIFF.

use std::collections::BTreeMap;

use bytemuck::Pod;

/// Room for either kind of header.
pub const HEADER_BYTES: usize = 16;

const STRIP_OFFSETS: u16 = 273;
const STRIP_BYTE_COUNTS: u16 = 279;

/// A type of a tag's values.
pub trait Field: Pod {
    /// TIFF's number for it.
    const TYPE: u16;
}

/// Text, with its closing NUL.
impl Field for u8 {
    const TYPE: u16 = 2;
}

impl Field for u16 {
    const TYPE: u16 = 3;
}

impl Field for u32 {
    const TYPE: u16 = 4;
}

impl Field for f64 {
    const TYPE: u16 = 12;
}

impl Field for u64 {
    const TYPE: u16 = 16;
}

/// The type of a file's offsets: `u32` in TIFF, and `u64` in BigTIFF.
trait Offset: Field + TryFrom<u64> {
    /// The header's words between the byte order and the directory's offset.
    const VERSION: &[u16];

    fn push_entry_count(count: usize, out: &mut Vec<u8>);
}

impl Offset for u32 {
    const VERSION: &[u16] = &[42];

    fn push_entry_count(count: usize, out: &mut Vec<u8>) {
        out.extend((count as u16).to_ne_bytes());
    }
}

impl Offset for u64 {
    const VERSION: &[u16] = &[43, 8, 0];

    fn push_entry_count(count: usize, out: &mut Vec<u8>) {
        out.extend((count as u64).to_ne_bytes());
    }
}

struct Entry {
    field_type: u16,
    count: usize,
    bytes: Vec<u8>,
}

/// Tags and their values, in the order that TIFF asks for.
#[derive(Default)]
pub struct Directory(BTreeMap<u16, Entry>);

impl Directory {
    /// Sets a tag, unless it has no values.
    pub fn put<T: Field>(&mut self, tag: u16, values: &[T]) {
        if !values.is_empty() {
            let bytes = bytemuck::cast_slice(values).to_vec();
            self.0.insert(tag, Entry { field_type: T::TYPE, count: values.len(), bytes });
        }
    }

    /// The header, and what follows the last strip: BigTIFF only if TIFF's offsets are too short.
    /// `strip_bounds` has where the first strip starts, and where each ends.
    pub fn lay_out(mut self, strip_bounds: &[u64]) -> (Vec<u8>, Vec<u8>) {
        self.lay_out_with::<u32>(strip_bounds)
            .or_else(|| self.lay_out_with::<u64>(strip_bounds))
            .expect("every offset fits in 64 bits")
    }

    fn lay_out_with<O: Offset>(&mut self, strip_bounds: &[u64]) -> Option<(Vec<u8>, Vec<u8>)> {
        let narrow = |number: u64| O::try_from(number).ok();
        let push = |number: u64, out: &mut Vec<u8>| {
            narrow(number).map(|number| out.extend(bytemuck::bytes_of(&number)))
        };
        let of_strips = |number: fn(&[u64]) -> u64| {
            strip_bounds.windows(2).map(number).map(narrow).collect::<Option<Vec<_>>>()
        };
        self.put(STRIP_OFFSETS, &of_strips(|bounds| bounds[0])?);
        self.put(STRIP_BYTE_COUNTS, &of_strips(|bounds| bounds[1] - bounds[0])?);

        // Values too long for their entries come first, and the entries after them.
        let tail_start = *strip_bounds.last()?;
        let align = |tail: &mut Vec<u8>| {
            let offset = (tail_start + tail.len() as u64).next_multiple_of(8);
            tail.resize((offset - tail_start) as usize, 0);
            offset
        };
        let (mut tail, mut entries) = (Vec::new(), Vec::new());
        O::push_entry_count(self.0.len(), &mut entries);
        for (tag, Entry { field_type, count, bytes }) in &self.0 {
            entries.extend([tag.to_ne_bytes(), field_type.to_ne_bytes()].as_flattened());
            push(*count as u64, &mut entries)?;
            if let Some(spare) = size_of::<O>().checked_sub(bytes.len()) {
                entries.extend(bytes.iter().copied().chain(std::iter::repeat_n(0, spare)));
            } else {
                push(align(&mut tail), &mut entries)?;
                tail.extend(bytes);
            }
        }
        // No directory follows.
        push(0, &mut entries)?;

        let mut header = if cfg!(target_endian = "big") { b"MM" } else { b"II" }.to_vec();
        header.extend(bytemuck::cast_slice::<u16, u8>(O::VERSION));
        push(align(&mut tail), &mut header)?;
        header.resize(HEADER_BYTES, 0);
        tail.extend(entries);
        narrow(tail_start + tail.len() as u64).map(|_| (header, tail))
    }
}

#[cfg(all(test, target_endian = "little"))]
mod tests {
    use super::*;

    fn lay_out(strip_bounds: &[u64]) -> (Vec<u8>, Vec<u8>) {
        Directory::default().lay_out(strip_bounds)
    }

    #[test]
    fn a_file_is_classic_for_as_long_as_its_directory_fits() {
        // Two entries, their count and the link to no next directory take 30 bytes.
        let last_start = (1 << 32) - 32;
        assert_eq!(lay_out(&[16, last_start]).0[..8], *b"II\x2A\0\xE0\xFF\xFF\xFF");
        assert_eq!(lay_out(&[16, last_start + 1]).0[..4], *b"II\x2B\0");
    }

    #[test]
    fn bigtiff_has_wide_offsets() {
        const END: u64 = 5 << 32;
        let (header, tail) = lay_out(&[16, 3 << 32, END]);
        let words = |bytes: &[u8]| -> Vec<u64> {
            bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect()
        };
        assert_eq!(header[..8], *b"II\x2B\0\x08\0\0\0");
        assert_eq!(words(&header[8..]), [END + 32]);
        let (values, rest) = tail.split_at(40);
        assert_eq!(words(values), [16, 3 << 32, (3 << 32) - 16, 2 << 32, 2]);
        for (entry, (tag, at)) in rest.chunks(20).zip([(0x11, END), (0x17, END + 16)]) {
            assert_eq!((&entry[..4], words(&entry[4..])), (&[tag, 1, 16, 0][..], vec![2, at]));
        }
        assert_eq!(rest[40..], [0; 8]);
    }
}
