//! An input's bytes in order, from a file or a pipe, with as much look-ahead as a reader wants.

use std::fs::File;
use std::io::{self, BufRead, Read, Seek};
use std::path::{Path, PathBuf};

use super::store::Store;
use super::{Reading, memory};
use crate::error::{Error, Result};
use crate::spill::{self, Spill};
use crate::units::grouped;

/// One read's worth: large enough to repay the call, small enough to stay in the cache.
pub(super) const BLOCK_BYTES: usize = 1 << 18;

const FIRST_BLOCK_BYTES: usize = 1 << 13;

enum Origin<'a> {
    /// What has not reached the buffer of a regular file, or of bytes put aside.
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

/// An input whose format is not yet known.
pub struct Stream<'a> {
    origin: Origin<'a>,
    /// `buffer[start..end]` has been read from the origin and not yet consumed.
    buffer: Vec<u8>,
    start: usize,
    end: usize,
    /// A terminal would wait again if it were read past its end.
    ended: bool,
    /// Side files and a mosaic's sources are looked for beside it.
    pub(super) path: Option<PathBuf>,
}

impl Stream<'static> {
    /// Opens a file, a named pipe or a device.
    pub fn file(path: &Path) -> Result<Self> {
        if path.is_dir() {
            return Err(Error::input(path.display(), "is a folder, not a file"));
        }
        let stream = File::open(path).and_then(Self::opened);
        let stream = stream.map_err(|cause| Error::io(path.display(), &cause))?;
        Ok(Self { path: Some(path.to_owned()), ..stream })
    }

    /// A regular file that is open only while it is read, since a mosaic may have more files
    /// side by side than a process may hold.
    pub(super) fn on_demand(path: &Path) -> Result<Self> {
        let length = path.metadata().map_err(|cause| Error::io(path.display(), &cause))?.len();
        let stream = Self::stored(Store::at_path(path.to_owned(), length));
        Ok(Self { path: Some(path.to_owned()), ..stream })
    }

    pub fn stdin() -> Self {
        // A file that was redirected here keeps its known length and its random access.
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
        Ok(Self::stored(Store::part_of(file, start, metadata.len().saturating_sub(start))))
    }

    pub(super) fn stored(store: Store) -> Self {
        Self::new(Origin::Stored(store))
    }
}

impl<'a> Stream<'a> {
    pub fn reader(reader: impl Read + Send + 'a) -> Self {
        Self::new(Origin::Pipe(Box::new(reader)))
    }

    fn new(origin: Origin<'a>) -> Self {
        Self { origin, buffer: Vec::new(), start: 0, end: 0, ended: false, path: None }
    }

    /// The next `count` bytes, or all that are left, without consuming them. The buffer grows only
    /// as bytes arrive, so `count` may come from a header.
    pub(super) fn peek(&mut self, count: usize) -> io::Result<&[u8]> {
        if self.end - self.start < count {
            self.buffer.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
        }
        while self.end - self.start < count && !self.ended {
            if self.end == self.buffer.len() {
                let size = count.min(self.end * 2 + BLOCK_BYTES).max(FIRST_BLOCK_BYTES);
                memory::resize(&mut self.buffer, size)
                    .map_err(|_| memory::lacking(count as u64))?;
            }
            // Whatever is read beyond a large request would have to be moved before the next.
            let limit = count.max(FIRST_BLOCK_BYTES).min(self.buffer.len());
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
    pub(super) fn next_bytes(&mut self, count: usize) -> io::Result<&[u8]> {
        let count = self.peek(count)?.len();
        self.start += count;
        Ok(&self.buffer[self.start - count..self.start])
    }

    /// The next `count` bytes for any thread to read, unless they come from a pipe or are too few.
    pub(super) fn next_stored(&mut self, count: u64) -> Option<Store> {
        let Origin::Stored(store) = &mut self.origin else { return None };
        let all = store.clone().rewound((self.end - self.start) as u64);
        let next = all.slice(0, count)?;
        *store = all.slice(count, all.len() - count)?;
        (self.start, self.end, self.ended) = (0, 0, false);
        Some(next)
    }

    /// How many bytes are left, where that is known.
    pub(super) fn remaining(&self) -> Option<u64> {
        let held = (self.end - self.start) as u64;
        match &self.origin {
            Origin::Stored(store) => Some(held + store.len()),
            Origin::Pipe(_) => self.ended.then_some(held),
        }
    }

    /// Fails unless the stream can hold a board whose rows take at least `least_bytes` in all.
    /// A pipe is trusted once it has delivered a row, or a block if that is more.
    pub(super) fn check_room(
        &mut self,
        reading: &Reading,
        (width, height): (u64, u64),
        least_bytes: u128,
    ) -> Result<()> {
        if self.remaining().is_none() {
            let row = least_bytes / u128::from(height.max(1));
            let proof = row.max(BLOCK_BYTES as u128).min(least_bytes + 1);
            let proof = usize::try_from(proof).unwrap_or(usize::MAX);
            self.peek(proof).map_err(|cause| reading.failed(&cause))?;
        }
        match self.remaining() {
            Some(left) if u128::from(left) < least_bytes => Err(reading.fault(format_args!(
                "is cut off, or its header is wrong: {} × {} cells need at least {} bytes, \
                 but there are {}",
                grouped(width),
                grouped(height),
                grouped(least_bytes),
                grouped(left)
            ))),
            _ => Ok(()),
        }
    }

    /// The rest, for random access. What comes from a pipe is put aside first.
    pub(super) fn into_store(mut self, reading: &Reading) -> Result<Store> {
        let failed = |cause| reading.failed(&cause);
        if let Origin::Stored(store) = self.origin {
            return Ok(store.rewound((self.end - self.start) as u64));
        }
        let mut spill = Spill::new(spill::INPUT_BYTES);
        loop {
            match self.next_bytes(BLOCK_BYTES).map_err(failed)? {
                [] => return Store::of_spill(spill),
                block => spill.write(block)?,
            }
        }
    }
}

impl Read for Stream<'_> {
    fn read(&mut self, target: &mut [u8]) -> io::Result<usize> {
        if self.start == self.end && !self.ended {
            return self.origin.read(target);
        }
        (&self.buffer[self.start..self.end]).read(target).inspect(|count| self.start += count)
    }
}

impl BufRead for Stream<'_> {
    #[inline]
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.start == self.end {
            self.peek(BLOCK_BYTES / 4)?;
        }
        Ok(&self.buffer[self.start..self.end])
    }

    #[inline]
    fn consume(&mut self, count: usize) {
        self.start += count;
    }
}
