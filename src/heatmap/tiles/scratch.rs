//! Parts of tiles that wait for their turn, in memory or in a scratch file each.
//!
//! A [`Spill`](crate::spill::Spill) keeps its file open, and a wide grid has more waiting parts
//! than a process may have open files.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

#[derive(Debug)]
pub enum Scratch {
    Memory(Vec<u8>),
    /// Open only while it is written or read, and then removed.
    File(PathBuf),
}

impl Scratch {
    pub fn file_in(folder: &Path) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self::File(folder.join(NEXT.fetch_add(1, Ordering::Relaxed).to_string()))
    }

    /// In a file if there is a folder for one.
    pub fn holding(bytes: Vec<u8>, folder: Option<&Path>) -> io::Result<Self> {
        let Some(folder) = folder else { return Ok(Self::Memory(bytes)) };
        let mut scratch = Self::file_in(folder);
        scratch.add([&bytes[..]]).map(|()| scratch)
    }

    pub fn add<'a>(&mut self, pieces: impl IntoIterator<Item = &'a [u8]>) -> io::Result<()> {
        match self {
            Self::Memory(bytes) => pieces.into_iter().for_each(|piece| bytes.extend(piece)),
            Self::File(path) => {
                let mut file = File::options().append(true).create(true).open(path)?;
                file.write_all(&Vec::from_iter(pieces).concat())?;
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
