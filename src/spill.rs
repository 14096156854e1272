//! A buffer that stays in memory while it is small, and then moves to a temporary file.

use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::marker::PhantomData;

use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::SpooledTempFile;

use crate::error::{Error, Result};

const BUFFER_BYTES: usize = 1 << 16;
const DRAIN_BYTES: usize = 1 << 18;
const STACK_BYTES: usize = 1 << 20;

/// The memory limits of an input's spill and of an output's. A cloud-optimized TIFF has one spill
/// for each overview.
pub const INPUT_BYTES: usize = 16 << 20;
pub const OUTPUT_BYTES: usize = 4 << 20;

pub struct Spill(BufWriter<SpooledTempFile>);

impl Spill {
    pub fn new(memory_bytes: usize) -> Self {
        Self(BufWriter::with_capacity(BUFFER_BYTES, SpooledTempFile::new(memory_bytes)))
    }

    #[inline]
    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.0.write_all(bytes).map_err(failed)
    }

    /// Sets the offset of the next write.
    pub fn seek(&mut self, offset: u64) -> Result<()> {
        self.0.seek(SeekFrom::Start(offset)).map(drop).map_err(failed)
    }

    /// Returns the contents, positioned at their start.
    pub fn finish(mut self) -> Result<SpooledTempFile> {
        self.seek(0)?;
        self.0.into_inner().map_err(|cause| failed(cause.into_error()))
    }

    /// Passes the contents to `write`, one chunk at a time.
    pub fn drain(self, mut write: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let mut file = self.finish()?;
        let mut buffer = vec![0; DRAIN_BYTES];
        loop {
            match file.read(&mut buffer).map_err(failed)? {
                0 => return Ok(()),
                count => write(&buffer[..count])?,
            }
        }
    }
}

/// A stack of records that moves to a temporary file when it grows.
pub struct SpillStack<T> {
    /// Each record, followed by its length.
    file: SpooledTempFile,
    end: u64,
    records: PhantomData<T>,
}

impl<T: Serialize + DeserializeOwned> SpillStack<T> {
    pub fn new() -> Self {
        Self { file: SpooledTempFile::new(STACK_BYTES), end: 0, records: PhantomData }
    }

    pub fn push(&mut self, record: &T) -> Result<()> {
        let mut bytes = postcard::to_stdvec(record).expect("a record holds only numbers and lists");
        bytes.extend((bytes.len() as u64).to_le_bytes());
        self.file.seek(SeekFrom::Start(self.end)).map_err(failed)?;
        self.end += bytes.len() as u64;
        self.file.write_all(&bytes).map_err(failed)
    }

    pub fn pop(&mut self) -> Result<Option<T>> {
        if self.end == 0 {
            return Ok(None);
        }
        let mut length = [0; 8];
        self.pop_bytes(&mut length)?;
        let mut bytes = vec![0; u64::from_le_bytes(length) as usize];
        self.pop_bytes(&mut bytes)?;
        postcard::from_bytes(&bytes).map(Some).map_err(|cause| failed(io::Error::other(cause)))
    }

    fn pop_bytes(&mut self, bytes: &mut [u8]) -> Result<()> {
        self.end -= bytes.len() as u64;
        self.file.seek(SeekFrom::Start(self.end)).map_err(failed)?;
        self.file.read_exact(bytes).map_err(failed)
    }
}

/// Returns an error that names the temporary folder, since a full disk is the usual cause.
pub fn failed(cause: io::Error) -> Error {
    Error::io(format_args!("a temporary file in {}", std::env::temp_dir().display()), &cause)
}
