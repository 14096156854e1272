//! The header and the directories of a TIFF or a BigTIFF.

use std::collections::BTreeMap;

use bytemuck::Pod;

use crate::tiff_tag::Tag;

/// A type that a tag's values can have.
pub trait TagValue: Pod {
    /// TIFF's code for the type.
    const TYPE: u16;
}

/// Text, with its closing NUL.
impl TagValue for u8 {
    const TYPE: u16 = 2;
}

impl TagValue for u16 {
    const TYPE: u16 = 3;
}

impl TagValue for u32 {
    const TYPE: u16 = 4;
}

impl TagValue for f64 {
    const TYPE: u16 = 12;
}

enum TagEntry {
    Values {
        field_type: u16,
        count: usize,
        bytes: Vec<u8>,
    },
    /// Offsets or lengths, whose type depends on the variant.
    Offsets(Vec<u64>),
}

/// Tags and their values, in ascending order as TIFF requires.
#[derive(Default)]
pub struct DirectoryBuilder(BTreeMap<u16, TagEntry>);

impl DirectoryBuilder {
    /// Sets a tag, unless it has no values.
    pub fn put<T: TagValue>(&mut self, tag: Tag, values: &[T]) {
        if !values.is_empty() {
            let bytes = bytemuck::cast_slice(values).to_vec();
            let entry = TagEntry::Values { field_type: T::TYPE, count: values.len(), bytes };
            self.0.insert(tag.number, entry);
        }
    }

    pub fn put_offsets(&mut self, tag: Tag, offsets: Vec<u64>) {
        self.0.insert(tag.number, TagEntry::Offsets(offsets));
    }
}

/// Whether offsets have 32 or 64 bits. Methods return `None` if an offset does not fit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TiffVariant {
    Classic,
    Big,
}

impl TiffVariant {
    /// Tries `lay_out` for classic TIFF, which more programs read, and then for BigTIFF.
    pub fn first_that_fits<T>(mut lay_out: impl FnMut(Self) -> Option<T>) -> T {
        lay_out(Self::Classic).or_else(|| lay_out(Self::Big)).expect("any offset fits in 64 bits")
    }

    pub fn reaches(self, offset: u64) -> bool {
        self == Self::Big || offset <= u32::MAX.into()
    }

    fn push(self, offset: u64, out: &mut Vec<u8>) -> Option<()> {
        match self {
            Self::Classic => out.extend(u32::try_from(offset).ok()?.to_le_bytes()),
            Self::Big => out.extend(offset.to_le_bytes()),
        }
        Some(())
    }

    pub fn header(self, first_directory: u64) -> Option<Vec<u8>> {
        let version: &[u16] = if self == Self::Big { &[43, 8, 0] } else { &[42] };
        let mut header = b"II".to_vec();
        header.extend(bytemuck::cast_slice::<u16, u8>(version));
        self.push(first_directory, &mut header).map(|()| header)
    }

    /// Serializes a chain of directories for the even file offset `start`, followed by the values
    /// that are too long for their entries.
    pub fn directories(self, chain: &[&DirectoryBuilder], start: u64) -> Option<Vec<u8>> {
        const LONG8: u16 = 16;
        let word = if self == Self::Big { 8 } else { 4 };
        let count_bytes = if self == Self::Big { 8 } else { 2 };
        let offset_type = if self == Self::Big { LONG8 } else { u32::TYPE };
        let length =
            |directory: &&DirectoryBuilder| count_bytes + directory.0.len() * (4 + 2 * word) + word;
        let values_start = start + chain.iter().map(length).sum::<usize>() as u64;
        let mut entries = Vec::new();
        let mut values = Vec::new();
        for (index, DirectoryBuilder(tags)) in chain.iter().enumerate() {
            entries.extend(&(tags.len() as u64).to_le_bytes()[..count_bytes]);
            for (tag, entry) in tags {
                let mut narrowed = Vec::new();
                let (field_type, count, bytes) = match entry {
                    TagEntry::Values { field_type, count, bytes } => (*field_type, *count, bytes),
                    TagEntry::Offsets(offsets) => {
                        offsets.iter().try_for_each(|&offset| self.push(offset, &mut narrowed))?;
                        (offset_type, offsets.len(), &narrowed)
                    }
                };
                entries.extend([tag.to_le_bytes(), field_type.to_le_bytes()].as_flattened());
                self.push(count as u64, &mut entries)?;
                if let Some(spare) = word.checked_sub(bytes.len()) {
                    entries.extend(bytes.iter().copied().chain(std::iter::repeat_n(0, spare)));
                } else {
                    values.resize(values.len().next_multiple_of(2), 0);
                    self.push(values_start + values.len() as u64, &mut entries)?;
                    values.extend(bytes);
                }
            }
            let next = start + (entries.len() + word) as u64;
            self.push(if index + 1 < chain.len() { next } else { 0 }, &mut entries)?;
        }
        self.reaches(values_start + values.len() as u64).then(|| [entries, values].concat())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lay_out(offsets: &[u64], start: u64) -> (Vec<u8>, Vec<u8>) {
        let mut directory = DirectoryBuilder::default();
        directory.put_offsets(Tag::STRIP_OFFSETS, offsets.to_vec());
        TiffVariant::first_that_fits(|variant| {
            Some((variant.header(start)?, variant.directories(&[&directory], start)?))
        })
    }

    #[test]
    fn a_file_is_classic_for_as_long_as_its_directory_fits() {
        // The entry count, one entry and the next directory's offset take 18 bytes.
        let last_start = (1 << 32) - 20;
        assert_eq!(lay_out(&[16], last_start).0, *b"II\x2A\0\xEC\xFF\xFF\xFF");
        assert_eq!(lay_out(&[16], last_start + 2).0[..4], *b"II\x2B\0");
    }

    #[test]
    fn bigtiff_has_wide_offsets() {
        let (header, directory) = lay_out(&[200, 3 << 32], 16);
        let words = |bytes: &[u8]| -> Vec<u64> {
            bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect()
        };
        assert_eq!(header, *b"II\x2B\0\x08\0\0\0\x10\0\0\0\0\0\0\0");
        assert_eq!((words(&directory[..8]), &directory[8..12]), (vec![1], &[0x11, 1, 16, 0][..]));
        assert_eq!(words(&directory[12..]), [2, 16 + 36, 0, 200, 3 << 32]);
    }
}
