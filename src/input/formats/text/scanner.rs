//! A buffered reader with look-ahead, which tracks its line and column.

use std::fmt::{self, Display};
use std::io::{ErrorKind, Read};

use super::encoding;
use crate::error::{Error, Result};
use crate::input::Reading;
use crate::message::Message;

const MIN_BUFFER_BYTES: usize = 1 << 10;

/// A line, and a column of characters or of fields. Both count from 1; column 0 is the whole line.
#[derive(Debug, Clone, Copy, Default)]
pub struct Location {
    pub line: u64,
    pub column: u64,
}

impl Location {
    pub fn line(line: u64) -> Self {
        Self { line, column: 0 }
    }

    pub fn error(self, reading: &Reading, cause: impl Into<Message>) -> Error {
        reading.error(cause.into().at(self))
    }
}

impl Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.column {
            0 => write!(f, "line {}", self.line),
            column => write!(f, "line {}, column {column}", self.line),
        }
    }
}

/// Yields [normalized](encoding::normalize) text in which every line ends in `\n`, the last too.
pub struct Scanner<'a> {
    reader: Box<dyn Read + 'a>,
    pub reading: &'a Reading,
    /// `start..end` is normalized. `end..filled` cannot be until more bytes have been read.
    buffer: Vec<u8>,
    start: usize,
    end: usize,
    filled: usize,
    /// The offsets in the text at which the buffer and the current line start.
    buffer_offset: u64,
    line_offset: u64,
    line: u64,
    is_mid_line: bool,
    has_ended: bool,
}

impl<'a> Scanner<'a> {
    pub fn new(reader: impl Read + 'a, reading: &'a Reading) -> Self {
        Self {
            reader: Box::new(reader),
            reading,
            buffer: Vec::new(),
            start: 0,
            end: 0,
            filled: 0,
            buffer_offset: 0,
            line_offset: 0,
            line: 1,
            is_mid_line: false,
            has_ended: false,
        }
    }

    /// Returns the next `count` bytes or more, or fewer if the text ends sooner.
    #[inline]
    pub fn peek(&mut self, count: usize) -> Result<&[u8]> {
        if self.end - self.start < count && !self.has_ended {
            self.fill(count)?;
        }
        Ok(self.buffered())
    }

    /// Like [`Self::peek`], but never returns more than `count` bytes.
    pub fn peek_at_most(&mut self, count: usize) -> Result<&[u8]> {
        self.peek(count).map(|bytes| &bytes[..bytes.len().min(count)])
    }

    /// Returns the rest of the line without its `\n`, cut off after 4 KiB.
    pub fn peek_line(&mut self) -> Result<&[u8]> {
        let bytes = self.peek_at_most(1 << 12)?;
        Ok(&bytes[..memchr::memchr(b'\n', bytes).unwrap_or(bytes.len())])
    }

    #[inline]
    pub fn buffered(&self) -> &[u8] {
        &self.buffer[self.start..self.end]
    }

    #[cold]
    fn fill(&mut self, count: usize) -> Result<()> {
        self.buffer.copy_within(self.start..self.filled, 0);
        self.buffer_offset += self.start as u64;
        self.end -= self.start;
        self.filled -= self.start;
        self.start = 0;
        while self.end < count && !self.has_ended {
            if self.filled == self.buffer.len() {
                self.buffer.resize(MIN_BUFFER_BYTES.max(2 * self.filled), 0);
            }
            match self.reader.read(&mut self.buffer[self.filled..]) {
                Ok(length) => self.normalize(length),
                Err(cause) if cause.kind() == ErrorKind::Interrupted => {}
                Err(cause) => return Err(self.reading.failed(&cause)),
            }
        }
        Ok(())
    }

    /// Normalizes the `length` bytes that were just read. A length of 0 is the end of the input.
    fn normalize(&mut self, length: usize) {
        self.has_ended = length == 0;
        let raw = &mut self.buffer[self.end..self.filled + length];
        let is_complete = self.has_ended && raw != [encoding::END_OF_FILE];
        let pending = if is_complete { 0 } else { encoding::incomplete_suffix(raw) };
        let complete = raw.len() - pending;
        let written = encoding::normalize(&mut raw[..complete]);
        raw.copy_within(complete.., written);
        if let Some(&last) = raw[..written].last() {
            self.is_mid_line = last != b'\n';
        }
        self.end += written;
        if self.has_ended && self.is_mid_line {
            self.buffer[self.end] = b'\n';
            self.end += 1;
        }
        self.filled = self.end + pending;
    }

    /// Consumes `count` bytes that contain no line end.
    #[inline]
    pub fn advance(&mut self, count: usize) {
        self.start += count;
    }

    /// Consumes `count` bytes that contain `lines` line ends, one of them as the last byte.
    #[inline]
    pub fn advance_lines(&mut self, count: usize, lines: u64) {
        self.start += count;
        self.line += lines;
        self.line_offset = self.offset();
    }

    /// Consumes `count` bytes, and counts the line ends among them.
    pub fn skip(&mut self, count: usize) {
        let bytes = &self.buffered()[..count];
        let whole_lines = memchr::memrchr(b'\n', bytes).map_or(0, |last| last + 1);
        if whole_lines > 0 {
            self.advance_lines(whole_lines, memchr::memchr_iter(b'\n', bytes).count() as u64);
        }
        self.advance(count - whole_lines);
    }

    pub fn skip_line(&mut self) -> Result<()> {
        while let length @ 1.. = self.peek_line()?.len() {
            self.advance(length);
        }
        self.skip(self.buffered().len().min(1));
        Ok(())
    }

    #[inline]
    pub fn offset(&self) -> u64 {
        self.buffer_offset + self.start as u64
    }

    #[inline]
    pub fn location(&self) -> Location {
        Location { line: self.line, column: self.offset() - self.line_offset + 1 }
    }
}
