//! A buffer for tile data, in memory or in a temporary file.
//!
//! A [`Spill`](crate::spill::Spill) keeps its file open, and a wide grid needs more buffers than a
//! process may have open files.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

#[derive(Debug)]
pub enum TileBuffer {
    Memory(Vec<u8>),
    /// Open only while it is written or read, and then removed.
    File(PathBuf),
}

impl TileBuffer {
    /// An empty buffer: a file in `folder`, or `capacity` bytes of memory if that is `None`.
    pub fn new(folder: Option<&Path>, capacity: usize) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let Some(folder) = folder else { return Self::Memory(Vec::with_capacity(capacity)) };
        Self::File(folder.join(NEXT.fetch_add(1, Ordering::Relaxed).to_string()))
    }

    pub fn from_bytes(bytes: Vec<u8>, folder: Option<&Path>) -> io::Result<Self> {
        match Self::new(folder, 0) {
            Self::Memory(_) => Ok(Self::Memory(bytes)),
            Self::File(path) => fs::write(&path, bytes).map(|()| Self::File(path)),
        }
    }

    pub fn add<'a>(&mut self, slices: impl IntoIterator<Item = &'a [u8]>) -> io::Result<()> {
        match self {
            Self::Memory(bytes) => slices.into_iter().for_each(|slice| bytes.extend(slice)),
            Self::File(path) => {
                let mut file = File::options().append(true).create(true).open(path)?;
                file.write_all(&Vec::from_iter(slices).concat())?;
            }
        }
        Ok(())
    }

    pub fn take(self) -> io::Result<Vec<u8>> {
        match self {
            Self::Memory(bytes) => Ok(bytes),
            Self::File(path) => fs::read(&path).and_then(|all| fs::remove_file(path).map(|()| all)),
        }
    }
}
