//! A PNG's rows of pixels.
//!
//! The `png` crate parses the chunks and inflates them. Its own row reader is not used, since
//! that stops at the last row, and so sees neither surplus rows nor the checksum after them.

use std::io::{self, BufRead};

use png::{DecodeOptions, Decoded, DecodingError, Info, StreamingDecoder, UnfilterRegion, chunk};

use super::filter;
use crate::error::{Error, Result};
use crate::input::pixels::Scanlines;
use crate::input::stream::{BLOCK_BYTES, Stream};
use crate::input::{Reading, memory};

pub struct Lines<'a> {
    chunks: Chunks<'a>,
    reading: Reading,
    pixel_bytes: usize,
    /// Of the current pass, in an interlaced picture.
    row_bytes: usize,
    /// The row that messages name.
    pub row: u64,
    /// The rows that were last handed out, after the row above them.
    bytes: Vec<u8>,
}

impl<'a> Lines<'a> {
    /// Reads up to the first row.
    pub fn open(stream: Stream<'a>, reading: &Reading) -> Result<(Self, Info<'static>)> {
        let mut options = DecodeOptions::default();
        options.set_ignore_adler32(false);
        options.set_skip_ancillary_crc_failures(false);
        options.set_ignore_text_chunk(true);
        options.set_ignore_iccp_chunk(true);
        let mut chunks = Chunks {
            stream,
            decoder: StreamingDecoder::new_with_options(options),
            inflated: vec![0; BLOCK_BYTES],
            region: UnfilterRegion::default(),
            taken: 0,
            has_ended: false,
        };
        let is_found = chunks
            .pass_to_pixels()
            .map_err(|cause| explain(reading, "before its first row", cause))?;
        let info = chunks.decoder.info().filter(|_| is_found).cloned();
        let info = info.ok_or_else(|| reading.fault("is damaged: it has no pixels"))?;
        let (reading, pixel_bytes) = (reading.clone(), info.bytes_per_pixel());
        Ok((Self { chunks, reading, pixel_bytes, row_bytes: 0, row: 0, bytes: Vec::new() }, info))
    }

    pub fn stream(&mut self) -> &mut Stream<'a> {
        &mut self.chunks.stream
    }

    /// Starts the picture, or a pass of an interlaced one.
    pub fn start(&mut self, row_bytes: usize) {
        self.row_bytes = row_bytes;
        self.bytes.clear();
    }
}

impl Scanlines for Lines<'_> {
    fn next(&mut self, rows: usize) -> Result<&[u8]> {
        let length = self.row_bytes;
        let last_row = self.bytes.len().saturating_sub(length);
        self.bytes.copy_within(last_row.., 0);
        memory::resize(&mut self.bytes, (1 + rows) * length)
            .map_err(|cause| self.reading.failed(&cause))?;
        let (mut above, rest) = self.bytes.split_at_mut(length);
        for row in rest.chunks_exact_mut(length) {
            let (place, mut filter) = (format_args!("at row {}", self.row), [0]);
            let is_whole = self.chunks.fill(&mut filter).and_then(|_| self.chunks.fill(row));
            if !is_whole.map_err(|cause| explain(&self.reading, place, cause))? {
                return Err(self
                    .reading
                    .fault(format_args!("is damaged {place}: its pixels end there")));
            }
            filter::undo(filter[0], self.pixel_bytes, above, row).ok_or_else(|| {
                self.reading
                    .fault(format_args!("is damaged {place}: there is no filter {}", filter[0]))
            })?;
            (above, self.row) = (row, self.row + 1);
        }
        Ok(&self.bytes[length..])
    }

    fn finish(&mut self) -> Result<()> {
        let explain = |cause| explain(&self.reading, "after its last row", cause);
        if self.chunks.fill(&mut [0]).map_err(explain)? {
            return Err(self.reading.fault("holds more pixels than its header declares"));
        }
        while !matches!(self.chunks.step().map_err(explain)?, Decoded::ChunkComplete(chunk::IEND)) {
        }
        Ok(())
    }
}

fn explain(reading: &Reading, place: impl std::fmt::Display, cause: DecodingError) -> Error {
    match cause {
        DecodingError::IoError(cause) if cause.kind() == io::ErrorKind::UnexpectedEof => {
            reading.fault(format_args!("is cut off {place}"))
        }
        DecodingError::IoError(cause) => reading.failed(&cause),
        cause => reading.fault(format_args!("is damaged {place}: {cause}")),
    }
}

struct Chunks<'a> {
    stream: Stream<'a>,
    decoder: StreamingDecoder,
    inflated: Vec<u8>,
    /// How far `inflated` is filled, and from where on the inflater may still look back.
    region: UnfilterRegion,
    taken: usize,
    /// Whether the first frame's data has ended.
    has_ended: bool,
}

impl Chunks<'_> {
    fn step(&mut self) -> Result<Decoded, DecodingError> {
        let input = self.stream.fill_buf()?;
        if input.is_empty() {
            return Err(io::Error::from(io::ErrorKind::UnexpectedEof).into());
        }
        let mut output = (!self.has_ended).then(|| self.region.as_buf(&mut self.inflated));
        let (count, event) = self.decoder.update(input, output.as_mut())?;
        self.stream.consume(count);
        self.has_ended |= matches!(event, Decoded::ImageDataFlushed);
        Ok(event)
    }

    /// Says whether there are any.
    fn pass_to_pixels(&mut self) -> Result<bool, DecodingError> {
        loop {
            match self.step()? {
                Decoded::ChunkBegin(_, chunk::IDAT) => return Ok(true),
                Decoded::ChunkComplete(chunk::IEND) => return Ok(false),
                _ => {}
            }
        }
    }

    /// Fills `target` with the next inflated bytes, and says whether there were enough.
    fn fill(&mut self, mut target: &mut [u8]) -> Result<bool, DecodingError> {
        loop {
            let count = target.len().min(self.region.filled - self.taken);
            let (now, later) = target.split_at_mut(count);
            now.copy_from_slice(&self.inflated[self.taken..][..count]);
            (target, self.taken) = (later, self.taken + count);
            if target.is_empty() || self.has_ended {
                return Ok(target.is_empty());
            }
            let UnfilterRegion { available, filled } = self.region;
            if filled > self.inflated.len() * 3 / 4 {
                self.inflated.copy_within(available..filled, 0);
                self.region = UnfilterRegion { available: 0, filled: filled - available };
                self.taken = self.region.filled;
            }
            self.step()?;
        }
    }
}
