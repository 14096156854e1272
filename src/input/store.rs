//! Bytes that any thread can read at any offset: part of a file, or what was put aside.

use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use super::spool::{HELD_BYTES, temporary_file_failed};
use crate::error::Result;

enum Place {
    Memory(Vec<u8>),
    File(File),
    /// A file that is opened for each read.
    Path(PathBuf),
}

/// A range of bytes. Clones and slices share them; [`Read`] consumes only its own view.
#[derive(Clone)]
pub struct Store {
    place: Arc<Place>,
    range: Range<u64>,
}

impl Store {
    pub fn part_of(file: File, start: u64, length: u64) -> Self {
        Self { place: Arc::new(Place::File(file)), range: start..start + length }
    }

    pub fn at_path(path: PathBuf, length: u64) -> Self {
        Self { place: Arc::new(Place::Path(path)), range: 0..length }
    }

    pub fn of_bytes(bytes: Vec<u8>) -> Self {
        Self { range: 0..bytes.len() as u64, place: Arc::new(Place::Memory(bytes)) }
    }

    pub fn len(&self) -> u64 {
        self.range.end - self.range.start
    }

    /// `None` if the part is not wholly inside.
    pub fn slice(&self, offset: u64, length: u64) -> Option<Self> {
        (offset.checked_add(length)? <= self.len()).then(|| {
            let start = self.range.start + offset;
            Self { place: Arc::clone(&self.place), range: start..start + length }
        })
    }

    /// Takes back the last `count` bytes that were read.
    pub fn rewound(mut self, count: u64) -> Self {
        self.range.start -= count;
        self
    }

    pub fn read_at(&self, offset: u64, target: &mut [u8]) -> io::Result<()> {
        if offset.saturating_add(target.len() as u64) > self.len() {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let start = self.range.start + offset;
        match &*self.place {
            Place::Memory(bytes) => (&bytes[start as usize..]).read_exact(target),
            Place::File(file) => read_file_at(file, start, target),
            Place::Path(path) => read_file_at(&File::open(path)?, start, target),
        }
    }
}

#[cfg(unix)]
fn read_file_at(file: &File, offset: u64, target: &mut [u8]) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, target, offset)
}

#[cfg(windows)]
fn read_file_at(file: &File, offset: u64, target: &mut [u8]) -> io::Result<()> {
    /// Each read names its own offset, so threads never depend on the file's cursor.
    struct At<'a>(&'a File, u64);

    impl Read for At<'_> {
        fn read(&mut self, target: &mut [u8]) -> io::Result<usize> {
            let count = std::os::windows::fs::FileExt::seek_read(self.0, target, self.1)?;
            self.1 += count as u64;
            Ok(count)
        }
    }

    At(file, offset).read_exact(target)
}

impl Read for Store {
    fn read(&mut self, target: &mut [u8]) -> io::Result<usize> {
        let count = self.len().min(target.len() as u64) as usize;
        self.read_at(0, &mut target[..count])?;
        self.range.start += count as u64;
        Ok(count)
    }
}

/// Makes a [`Store`]: in memory while it is small, then in a nameless temporary file.
#[derive(Default)]
pub struct StoreWriter {
    held: Vec<u8>,
    file: Option<BufWriter<File>>,
    length: u64,
}

impl StoreWriter {
    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.length += bytes.len() as u64;
        if self.length <= HELD_BYTES as u64 {
            self.held.extend_from_slice(bytes);
            return Ok(());
        }
        self.spill(bytes).map_err(|cause| temporary_file_failed(&cause))
    }

    fn spill(&mut self, bytes: &[u8]) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            None => self.file.insert(BufWriter::new(tempfile::tempfile()?)),
        };
        file.write_all(&std::mem::take(&mut self.held))?;
        file.write_all(bytes)
    }

    pub fn finish(self) -> Result<Store> {
        let place = match self.file.map(BufWriter::into_inner) {
            None => Place::Memory(self.held),
            Some(file) => Place::File(file.map_err(|cause| temporary_file_failed(cause.error()))?),
        };
        Ok(Store { place: Arc::new(place), range: 0..self.length })
    }
}
