//! A sliding view of the text, which knows its line and column.

use std::fmt::{self, Display};
use std::io::{ErrorKind, Read};

use super::encoding;
use crate::error::{Error, Result};
use crate::input::Reading;
use crate::message::Message;

const FIRST_BUFFER_BYTES: usize = 1 << 10;

/// A line, and a column of characters or of fields. Both count from 1; column 0 is the whole line.
#[derive(Debug, Clone, Copy, Default)]
pub struct Place {
    pub line: u64,
    pub column: u64,
}

impl Place {
    pub fn line(line: u64) -> Self {
        Self { line, column: 0 }
    }

    pub fn fault(self, reading: &Reading, cause: impl Into<Message>) -> Error {
        reading.fault(cause.into().at(self))
    }
}

impl Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.column {
            0 => write!(f, "line {}", self.line),
            column => write!(f, "line {}, column {column}", self.line),
        }
    }
}

/// Gives tidied text in which every line, the last too, ends in `\n`.
pub struct Scanner<'a> {
    reader: Box<dyn Read + 'a>,
    pub reading: &'a Reading,
    /// `at..end` is ready; `end..filled` waits for the bytes that follow it.
    buffer: Vec<u8>,
    at: usize,
    end: usize,
    filled: usize,
    /// The offset of the buffer in the text.
    base: u64,
    is_mid_line: bool,
    has_ended: bool,
    line: u64,
    line_start: u64,
}

impl<'a> Scanner<'a> {
    pub fn new(reader: impl Read + 'a, reading: &'a Reading) -> Self {
        Self {
            reader: Box::new(reader),
            reading,
            buffer: Vec::new(),
            at: 0,
            end: 0,
            filled: 0,
            base: 0,
            is_mid_line: false,
            has_ended: false,
            line: 1,
            line_start: 0,
        }
    }

    /// What comes next: `count` bytes or more, unless the text ends sooner.
    #[inline]
    pub fn ahead(&mut self, count: usize) -> Result<&[u8]> {
        if self.end - self.at < count && !self.has_ended {
            self.fill(count)?;
        }
        Ok(self.ready())
    }

    /// What has been read ahead.
    #[inline]
    pub fn ready(&self) -> &[u8] {
        &self.buffer[self.at..self.end]
    }

    #[cold]
    fn fill(&mut self, count: usize) -> Result<()> {
        self.buffer.copy_within(self.at..self.filled, 0);
        self.base += self.at as u64;
        (self.end, self.filled, self.at) = (self.end - self.at, self.filled - self.at, 0);
        while self.end < count && !self.has_ended {
            if self.filled == self.buffer.len() {
                self.buffer.resize(FIRST_BUFFER_BYTES.max(2 * self.filled), 0);
            }
            match self.reader.read(&mut self.buffer[self.filled..]) {
                Ok(length) => self.accept(length),
                Err(cause) if cause.kind() == ErrorKind::Interrupted => {}
                Err(cause) => return Err(self.reading.failed(&cause)),
            }
        }
        Ok(())
    }

    /// Takes in `length` new bytes, or the end of the input.
    fn accept(&mut self, length: usize) {
        self.has_ended = length == 0;
        let raw = &mut self.buffer[self.end..self.filled + length];
        let waiting = if self.has_ended { 0 } else { encoding::undecided(raw) };
        let decided = raw.len() - waiting;
        let kept = encoding::tidy(&mut raw[..decided]);
        raw.copy_within(decided.., kept);
        if let Some(&last) = raw[..kept].last() {
            self.is_mid_line = last != b'\n';
        }
        self.end += kept;
        if self.has_ended && self.is_mid_line {
            self.buffer[self.end] = b'\n';
            self.end += 1;
        }
        self.filled = self.end + waiting;
    }

    /// The next line without its end, or as much of a long one as tells what kind it is.
    pub fn line_start(&mut self) -> Result<&[u8]> {
        const ENOUGH: usize = 1 << 12;
        let bytes = self.ahead(ENOUGH)?;
        let bytes = &bytes[..bytes.len().min(ENOUGH)];
        Ok(&bytes[..memchr::memchr(b'\n', bytes).unwrap_or(bytes.len())])
    }

    /// Moves on within a line.
    #[inline]
    pub fn advance(&mut self, count: usize) {
        self.at += count;
    }

    /// Moves past `count` bytes that finish `lines` lines.
    #[inline]
    pub fn advance_lines(&mut self, count: usize, lines: u64) {
        self.at += count;
        self.line += lines;
        self.line_start = self.offset();
    }

    /// Moves past `count` bytes of any kind.
    pub fn pass(&mut self, count: usize) {
        let bytes = &self.ready()[..count];
        let whole = memchr::memrchr(b'\n', bytes).map_or(0, |last| last + 1);
        if whole > 0 {
            self.advance_lines(whole, memchr::memchr_iter(b'\n', bytes).count() as u64);
        }
        self.advance(count - whole);
    }

    /// Moves past the rest of the line.
    pub fn skip_line(&mut self) -> Result<()> {
        loop {
            let bytes = self.ahead(1)?;
            match (memchr::memchr(b'\n', bytes), bytes.len()) {
                (Some(end), _) => break self.advance_lines(end + 1, 1),
                (None, 0) => break,
                (None, length) => self.advance(length),
            }
        }
        Ok(())
    }

    #[inline]
    pub fn offset(&self) -> u64 {
        self.base + self.at as u64
    }

    #[inline]
    pub fn place(&self) -> Place {
        Place { line: self.line, column: self.offset() - self.line_start + 1 }
    }
}
