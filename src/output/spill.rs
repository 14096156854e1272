//! Bytes that wait for their turn in an output: in memory while few, then in a temporary file.

use std::io::{self, Read, Seek, SeekFrom, Write};

use tempfile::SpooledTempFile;

use crate::error::{Error, Result};

const HELD_BYTES: usize = 4 << 20;
const BLOCK_BYTES: usize = 1 << 18;

pub struct Spill(SpooledTempFile);

impl Spill {
    pub fn new() -> Self {
        Self(SpooledTempFile::new(HELD_BYTES))
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.0.write_all(bytes).map_err(failed)
    }

    /// Moves the place of the next write.
    pub fn seek(&mut self, offset: u64) -> Result<()> {
        self.0.seek(SeekFrom::Start(offset)).map(drop).map_err(failed)
    }

    /// Hands over all of it, a block at a time.
    pub fn drain(mut self, mut write: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        self.seek(0)?;
        let mut block = vec![0; BLOCK_BYTES];
        loop {
            match self.0.read(&mut block).map_err(failed)? {
                0 => return Ok(()),
                count => write(&block[..count])?,
            }
        }
    }
}

fn failed(cause: io::Error) -> Error {
    Error::io(format_args!("a temporary file in {}", std::env::temp_dir().display()), &cause)
}
