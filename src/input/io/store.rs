//! Bytes that any thread can read at any offset, from a file or from memory.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use tempfile::SpooledData;

use crate::error::Result;
use crate::spill::{self, Spill};

enum Backing {
    Memory(Vec<u8>),
    File(File),
    /// A file that is opened for each read.
    Path(PathBuf),
}

/// A range of bytes. Clones and slices share them; [`Read`] consumes only its own view.
#[derive(Clone)]
pub struct Store {
    backing: Arc<Backing>,
    range: Range<u64>,
}

impl Store {
    pub fn of_file(file: File, start: u64, length: u64) -> Self {
        Self { backing: Arc::new(Backing::File(file)), range: start..start + length }
    }

    pub fn at_path(path: PathBuf, length: u64) -> Self {
        Self { backing: Arc::new(Backing::Path(path)), range: 0..length }
    }

    pub fn of_bytes(bytes: Vec<u8>) -> Self {
        Self { range: 0..bytes.len() as u64, backing: Arc::new(Backing::Memory(bytes)) }
    }

    pub fn of_spill(spill: Spill) -> Result<Self> {
        Ok(match spill.finish()?.into_inner() {
            SpooledData::InMemory(bytes) => Self::of_bytes(bytes.into_inner()),
            SpooledData::OnDisk(file) => {
                let length = file.metadata().map_err(spill::failed)?.len();
                Self::of_file(file, 0, length)
            }
        })
    }

    pub fn len(&self) -> u64 {
        self.range.end - self.range.start
    }

    pub fn slice(&self, offset: u64, length: u64) -> Option<Self> {
        (offset.checked_add(length)? <= self.len()).then(|| {
            let start = self.range.start + offset;
            Self { backing: Arc::clone(&self.backing), range: start..start + length }
        })
    }

    /// Moves the start back by `count` bytes, which must have been read.
    pub fn rewound(mut self, count: u64) -> Self {
        self.range.start -= count;
        self
    }

    pub fn read_at(&self, offset: u64, target: &mut [u8]) -> io::Result<()> {
        if offset.saturating_add(target.len() as u64) > self.len() {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let start = self.range.start + offset;
        match &*self.backing {
            Backing::Memory(bytes) => (&bytes[start as usize..]).read_exact(target),
            Backing::File(file) => read_file_at(file, start, target),
            Backing::Path(path) => read_file_at(&File::open(path)?, start, target),
        }
    }
}

#[cfg(unix)]
fn read_file_at(file: &File, offset: u64, target: &mut [u8]) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, target, offset)
}

#[cfg(windows)]
fn read_file_at(file: &File, offset: u64, target: &mut [u8]) -> io::Result<()> {
    /// Each read passes its own offset, so threads never depend on the file's cursor.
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
