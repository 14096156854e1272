//! The directories of TIFF and BigTIFF: lists of tagged values.

use crate::error::Result;
use crate::input::Reading;
use crate::input::cells::Sample;
use crate::input::io::{Store, memory};
use crate::tiff_tag::Tag;

const DOUBLE: u64 = 12;

pub fn is_tiff(start: &[u8]) -> bool {
    matches!(start, [b'I', b'I', b'*' | b'+', 0, ..] | [b'M', b'M', 0, b'*' | b'+', ..])
}

#[derive(Clone)]
pub struct Tiff {
    pub store: Store,
    pub big_endian: bool,
    pub reading: Reading,
    /// The size of an offset: 4, or 8 in a BigTIFF.
    offset_bytes: usize,
}

impl Tiff {
    /// Returns the file, and the offset of its first directory.
    pub fn open(store: Store, reading: &Reading) -> Result<(Self, u64)> {
        let mut tiff = Self { store, big_endian: false, reading: reading.clone(), offset_bytes: 4 };
        let header = tiff.bytes("header", 0, 4)?;
        if !is_tiff(&header) {
            return Err(reading.error("is not a TIFF"));
        }
        tiff.big_endian = header[0] == b'M';
        if header.contains(&b'+') {
            tiff.offset_bytes = 8;
        }
        let size = tiff.offset_bytes as u64;
        let first = tiff.number(&tiff.bytes("header", size, size)?);
        Ok((tiff, first))
    }

    /// Returns a range of the file. `what` names it in an error.
    pub fn slice(&self, what: impl std::fmt::Display, offset: u64, length: u64) -> Result<Store> {
        self.store.slice(offset, length).ok_or_else(|| {
            self.reading.error(format_args!(
                "is cut off or damaged: its {what} at byte {offset} runs past the end, at byte {}",
                self.store.len()
            ))
        })
    }

    fn bytes(&self, what: &str, offset: u64, length: u64) -> Result<Vec<u8>> {
        let slice = self.slice(what, offset, length)?;
        let mut bytes = Vec::new();
        self.reading.check_io(memory::resize(&mut bytes, length as usize))?;
        self.reading.check_io(slice.read_at(0, &mut bytes))?;
        Ok(bytes)
    }

    fn number(&self, bytes: &[u8]) -> u64 {
        Sample { big_endian: self.big_endian, ..Sample::unsigned(bytes.len() * 8) }.fetch(bytes, 0)
    }

    pub fn directory(&self, offset: u64) -> Result<Directory<'_>> {
        let word = self.offset_bytes as u64;
        let count_bytes = if word == 8 { 8 } else { 2 };
        let count = self.number(&self.bytes("directory", offset, count_bytes)?);
        if offset < 8 || count == 0 || count > u16::MAX.into() {
            return Err(self.reading.damaged(format_args!("no directory at byte {offset}")));
        }
        let start = offset + count_bytes;
        let length = count * (4 + 2 * word);
        let entries = self.bytes("directory", start, length)?;
        let next = self.number(&self.bytes("directory", start + length, word)?);
        Ok(Directory { tiff: self, entries, next })
    }
}

/// The tags of one image. An absent tag has no values.
pub struct Directory<'t> {
    pub tiff: &'t Tiff,
    entries: Vec<u8>,
    /// The next directory's offset, or 0.
    pub next: u64,
}

impl Directory<'_> {
    fn entry(&self, tag: Tag) -> Option<&[u8]> {
        let mut entries = self.entries.chunks_exact(4 + 2 * self.tiff.offset_bytes);
        entries.find(|entry| self.tiff.number(&entry[..2]) == u64::from(tag.number))
    }

    pub fn has(&self, tag: Tag) -> bool {
        self.entry(tag).is_some()
    }

    /// Returns a tag's bytes, and the size of one value. `doubles` is whether they must be `f64`.
    fn values(&self, tag: Tag, doubles: bool) -> Result<(Vec<u8>, usize)> {
        let tiff = self.tiff;
        let word = self.tiff.offset_bytes;
        let Some(entry) = self.entry(tag) else { return Ok((Vec::new(), 1)) };
        let size = match (tiff.number(&entry[2..4]), doubles) {
            (1 | 2 | 6 | 7, false) => 1,
            (3 | 8, false) => 2,
            (4 | 9 | 13, false) => 4,
            (16..=18, false) | (DOUBLE, true) => 8,
            (kind, _) => {
                let cause = format!("its {} tag has values of type {kind}", tag.name);
                return Err(tiff.reading.damaged(cause));
            }
        };
        let (count, field) = entry[4..].split_at(word);
        let length = tiff.number(count).saturating_mul(size as u64);
        if length <= word as u64 {
            return Ok((field[..length as usize].to_vec(), size));
        }
        Ok((tiff.bytes(&format!("{} tag", tag.name), tiff.number(field), length)?, size))
    }

    fn words(&self, tag: Tag, doubles: bool) -> Result<Vec<u64>> {
        let (bytes, size) = self.values(tag, doubles)?;
        let mut words = Vec::new();
        self.tiff.reading.check_io(memory::reserve(&mut words, bytes.len() / size))?;
        words.extend(bytes.chunks_exact(size).map(|value| self.tiff.number(value)));
        Ok(words)
    }

    pub fn text(&self, tag: Tag) -> Result<Vec<u8>> {
        Ok(self.values(tag, false)?.0)
    }

    pub fn doubles(&self, tag: Tag) -> Result<Vec<f64>> {
        Ok(self.words(tag, true)?.into_iter().map(f64::from_bits).collect())
    }

    pub fn numbers(&self, tag: Tag) -> Result<Vec<u64>> {
        self.words(tag, false)
    }

    /// The value of a tag that has one value, or the same value for every raster band.
    pub fn number(&self, tag: Tag) -> Result<Option<u64>> {
        let numbers = self.numbers(tag)?;
        if numbers.iter().any(|number| *number != numbers[0]) {
            let cause =
                format!("its {} tag holds differing values, which is not supported", tag.name);
            return Err(self.tiff.reading.error(cause));
        }
        Ok(numbers.first().copied())
    }

    pub fn band_count(&self) -> Result<u64> {
        Ok(self.number(Tag::SAMPLES_PER_PIXEL)?.unwrap_or(1))
    }

    pub fn required(&self, tag: Tag) -> Result<u64> {
        let missing = || self.tiff.reading.damaged(format_args!("it has no {} tag", tag.name));
        self.number(tag)?.ok_or_else(missing)
    }
}
