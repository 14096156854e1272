//! Bytes that wait for their turn: in memory, or on disk when there are too many.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

#[derive(Debug)]
pub enum Spill {
    Memory(Vec<u8>),
    /// Opened only while in use, as there may be more of them than a process can have open.
    File(PathBuf),
}

impl Spill {
    pub fn file_in(folder: &Path) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self::File(folder.join(NEXT.fetch_add(1, Ordering::Relaxed).to_string()))
    }

    /// In a file if there is a folder for one.
    pub fn holding(bytes: Vec<u8>, folder: Option<&Path>) -> io::Result<Self> {
        let Some(folder) = folder else { return Ok(Self::Memory(bytes)) };
        let mut spill = Self::file_in(folder);
        spill.add([&bytes[..]]).map(|()| spill)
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
