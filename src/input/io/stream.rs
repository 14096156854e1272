//! An input's bytes in order, from a file or a pipe, with unlimited look-ahead.

use std::fs::File;
use std::io::{self, BufRead, Read, Seek};
use std::path::{Path, PathBuf};

use super::{Store, memory};
use crate::error::{Error, Result};
use crate::input::Reading;
use crate::spill::{self, Spill};
use crate::units::grouped;

/// The size of one read: large enough to amortize the call, small enough to stay in the cache.
pub const READ_BYTES: usize = 1 << 18;

const MIN_BUFFER_BYTES: usize = 1 << 13;

enum Origin<'a> {
    /// The rest of a regular file or a spill, after what is in the buffer.
    Stored(Store),
    Pipe(Box<dyn Read + Send + 'a>),
}

impl Read for Origin<'_> {
    fn read(&mut self, target: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::Stored(store) => store.read(target),
            Self::Pipe(reader) => reader.read(target),
        }
    }
}

pub struct InputStream<'a> {
    origin: Origin<'a>,
    /// `buffer[start..end]` has been read from the origin and not yet consumed.
    buffer: Vec<u8>,
    start: usize,
    end: usize,
    /// A terminal would wait again if it were read past its end.
    ended: bool,
    /// Used to find side files and a mosaic's sources.
    pub path: Option<PathBuf>,
}

impl InputStream<'static> {
    /// Opens a file, a named pipe or a device.
    pub fn file(path: &Path) -> Result<Self> {
        if path.is_dir() {
            return Err(Error::input(path.display(), "is a folder, not a file"));
        }
        let stream = File::open(path).and_then(Self::opened);
        let stream = stream.map_err(|cause| Error::io(path.display(), &cause))?;
        Ok(Self { path: Some(path.to_owned()), ..stream })
    }

    /// A regular file that is opened for each read, since a row of a mosaic may have more files
    /// than a process may keep open.
    pub fn on_demand(path: &Path) -> Result<Self> {
        let length = path.metadata().map_err(|cause| Error::io(path.display(), &cause))?.len();
        let stream = Self::stored(Store::at_path(path.to_owned(), length));
        Ok(Self { path: Some(path.to_owned()), ..stream })
    }

    pub fn stdin() -> Self {
        // A redirected file keeps its known length and its random access.
        #[cfg(unix)]
        {
            use std::os::fd::AsFd;
            let file = io::stdin().as_fd().try_clone_to_owned().map(File::from);
            if let Ok(stream) = file.and_then(Self::opened) {
                return stream;
            }
        }
        Self::reader(io::stdin())
    }

    fn opened(mut file: File) -> io::Result<Self> {
        let metadata = file.metadata()?;
        // Files such as those in /proc report a length of 0, yet have contents.
        if !metadata.is_file() || metadata.len() == 0 {
            return Ok(Self::reader(file));
        }
        let start = file.stream_position()?;
        Ok(Self::stored(Store::of_file(file, start, metadata.len().saturating_sub(start))))
    }

    pub fn stored(store: Store) -> Self {
        Self::new(Origin::Stored(store))
    }
}

impl<'a> InputStream<'a> {
    pub fn reader(reader: impl Read + Send + 'a) -> Self {
        Self::new(Origin::Pipe(Box::new(reader)))
    }

    fn new(origin: Origin<'a>) -> Self {
        Self { origin, buffer: Vec::new(), start: 0, end: 0, ended: false, path: None }
    }

    /// Returns the next `count` bytes, or all that are left, without consuming them. The buffer
    /// grows only as bytes arrive, so `count` may come from an untrusted header.
    pub fn peek(&mut self, count: usize) -> io::Result<&[u8]> {
        if self.end - self.start < count {
            self.buffer.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
        }
        while self.end - self.start < count && !self.ended {
            if self.end == self.buffer.len() {
                let size = count.min(self.end * 2 + READ_BYTES).max(MIN_BUFFER_BYTES);
                memory::resize(&mut self.buffer, size)
                    .map_err(|_| memory::out_of_memory(count as u64))?;
            }
            // Bytes read beyond a large request would have to be moved before the next one.
            let limit = count.max(MIN_BUFFER_BYTES).min(self.buffer.len());
            match self.origin.read(&mut self.buffer[self.end..limit]) {
                Ok(0) => self.ended = true,
                Ok(read) => self.end += read,
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
                Err(cause) => return Err(cause),
            }
        }
        Ok(&self.buffer[self.start..][..count.min(self.end - self.start)])
    }

    /// Like [`Self::peek`], but consumes them.
    pub fn next_bytes(&mut self, count: usize) -> io::Result<&[u8]> {
        let count = self.peek(count)?.len();
        self.start += count;
        Ok(&self.buffer[self.start - count..self.start])
    }

    /// Consumes the next `count` bytes as a [`Store`]. `None` for a pipe, or if too few are left.
    pub fn next_stored(&mut self, count: u64) -> Option<Store> {
        let Origin::Stored(store) = &mut self.origin else { return None };
        let all = store.clone().rewound((self.end - self.start) as u64);
        let next = all.slice(0, count)?;
        *store = all.slice(count, all.len() - count)?;
        self.start = 0;
        self.end = 0;
        self.ended = false;
        Some(next)
    }

    /// How many bytes are left, if that is known.
    pub fn remaining(&self) -> Option<u64> {
        let buffered = (self.end - self.start) as u64;
        match &self.origin {
            Origin::Stored(store) => Some(buffered + store.len()),
            Origin::Pipe(_) => self.ended.then_some(buffered),
        }
    }

    /// Fails if fewer than `min_bytes` are left for a board of this size. A pipe passes once it has
    /// delivered a row, or [`READ_BYTES`] if that is more.
    pub fn check_length(
        &mut self,
        reading: &Reading,
        (width, height): (u64, u64),
        min_bytes: u128,
    ) -> Result<()> {
        if self.remaining().is_none() {
            let row = min_bytes / u128::from(height.max(1));
            let look_ahead = row.max(READ_BYTES as u128).min(min_bytes + 1);
            let look_ahead = usize::try_from(look_ahead).unwrap_or(usize::MAX);
            reading.check_io(self.peek(look_ahead))?;
        }
        match self.remaining() {
            Some(left) if u128::from(left) < min_bytes => Err(reading.error(format_args!(
                "is cut off, or its header is wrong: {} × {} cells need at least {} bytes, \
                 but there are {}",
                grouped(width),
                grouped(height),
                grouped(min_bytes),
                grouped(left)
            ))),
            _ => Ok(()),
        }
    }

    /// Returns the rest for random access. A pipe's bytes are first copied to a spill.
    pub fn into_store(mut self, reading: &Reading) -> Result<Store> {
        if let Origin::Stored(store) = self.origin {
            return Ok(store.rewound((self.end - self.start) as u64));
        }
        let mut spill = Spill::new(spill::INPUT_BYTES);
        loop {
            match reading.check_io(self.next_bytes(READ_BYTES))? {
                [] => return Store::of_spill(spill),
                bytes => spill.write(bytes)?,
            }
        }
    }
}

impl Read for InputStream<'_> {
    fn read(&mut self, target: &mut [u8]) -> io::Result<usize> {
        if self.start == self.end && !self.ended {
            return self.origin.read(target);
        }
        (&self.buffer[self.start..self.end]).read(target).inspect(|count| self.start += count)
    }
}

impl BufRead for InputStream<'_> {
    #[inline]
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.start == self.end {
            self.peek(READ_BYTES / 4)?;
        }
        Ok(&self.buffer[self.start..self.end])
    }

    #[inline]
    fn consume(&mut self, count: usize) {
        self.start += count;
    }
}
