//! A PNG's rows of pixels.
//!
//! The `png` crate parses and inflates the chunks. Its row reader is not used, since it stops at
//! the last row, and so sees neither surplus rows nor the checksum after them.

use std::io::{self, BufRead};

use png::{DecodeOptions, Decoded, DecodingError, Info, StreamingDecoder, UnfilterRegion, chunk};

use super::filter;
use crate::error::{Error, Result};
use crate::input::Reading;
use crate::input::cells::Scanlines;
use crate::input::io::{InputStream, READ_BYTES, memory};

pub struct PngRows<'a> {
    chunks: ChunkReader<'a>,
    reading: Reading,
    pixel_bytes: usize,
    /// In an interlaced picture, this is for the current pass.
    row_bytes: usize,
    /// The current row, for messages.
    pub row: u64,
    /// The rows that were last returned, preceded by the row above them.
    bytes: Vec<u8>,
}

impl<'a> PngRows<'a> {
    pub fn open(stream: InputStream<'a>, reading: &Reading) -> Result<(Self, Info<'static>)> {
        let mut options = DecodeOptions::default();
        options.set_ignore_adler32(false);
        options.set_skip_ancillary_crc_failures(false);
        options.set_ignore_text_chunk(true);
        options.set_ignore_iccp_chunk(true);
        let mut chunks = ChunkReader {
            stream,
            decoder: StreamingDecoder::new_with_options(options),
            inflated: vec![0; READ_BYTES],
            region: UnfilterRegion::default(),
            taken: 0,
            has_ended: false,
        };
        let error = |cause| decoding_error(reading, "before its first row", cause);
        let info = loop {
            match chunks.advance().map_err(error)? {
                Decoded::ChunkBegin(_, chunk::IDAT) => break chunks.decoder.info().cloned(),
                Decoded::ChunkComplete(chunk::IEND) => break None,
                _ => {}
            }
        };
        let info = info.ok_or_else(|| reading.damaged("it has no pixels"))?;
        let reading = reading.clone();
        let pixel_bytes = info.bytes_per_pixel();
        Ok((Self { chunks, reading, pixel_bytes, row_bytes: 0, row: 0, bytes: Vec::new() }, info))
    }

    pub fn stream(&mut self) -> &mut InputStream<'a> {
        &mut self.chunks.stream
    }

    /// Starts the picture, or a pass of an interlaced one.
    pub fn start(&mut self, row_bytes: usize) {
        self.row_bytes = row_bytes;
        self.bytes.clear();
    }
}

impl Scanlines for PngRows<'_> {
    fn next(&mut self, rows: usize) -> Result<&[u8]> {
        let length = self.row_bytes;
        let last_row = self.bytes.len().saturating_sub(length);
        self.bytes.copy_within(last_row.., 0);
        self.reading.check_io(memory::resize(&mut self.bytes, (1 + rows) * length))?;
        let (mut above, rest) = self.bytes.split_at_mut(length);
        for row in rest.chunks_exact_mut(length) {
            let place = format_args!("at row {}", self.row);
            let mut filter = [0];
            let is_complete = self.chunks.fill(&mut filter).and_then(|_| self.chunks.fill(row));
            let damaged = |cause| self.reading.error(format_args!("is damaged {place}: {cause}"));
            if !is_complete.map_err(|cause| decoding_error(&self.reading, place, cause))? {
                return Err(damaged("its pixels end there".to_owned()));
            }
            filter::undo(filter[0], self.pixel_bytes, above, row)
                .ok_or_else(|| damaged(format!("there is no filter {}", filter[0])))?;
            above = row;
            self.row += 1;
        }
        Ok(&self.bytes[length..])
    }

    fn finish(&mut self) -> Result<()> {
        let error = |cause| decoding_error(&self.reading, "after its last row", cause);
        if self.chunks.fill(&mut [0]).map_err(error)? {
            return Err(self.reading.error("holds more pixels than its header declares"));
        }
        while !matches!(self.chunks.advance().map_err(error)?, Decoded::ChunkComplete(chunk::IEND))
        {
        }
        Ok(())
    }
}

fn decoding_error(reading: &Reading, place: impl std::fmt::Display, cause: DecodingError) -> Error {
    match cause {
        DecodingError::IoError(cause) if cause.kind() == io::ErrorKind::UnexpectedEof => {
            reading.error(format_args!("is cut off {place}"))
        }
        DecodingError::IoError(cause) => reading.failed(&cause),
        cause => reading.error(format_args!("is damaged {place}: {cause}")),
    }
}

struct ChunkReader<'a> {
    stream: InputStream<'a>,
    decoder: StreamingDecoder,
    inflated: Vec<u8>,
    /// How far `inflated` is filled, and the oldest byte that the inflater may still refer to.
    region: UnfilterRegion,
    taken: usize,
    /// Whether the first frame's data has ended.
    has_ended: bool,
}

impl ChunkReader<'_> {
    fn advance(&mut self) -> Result<Decoded, DecodingError> {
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

    /// Fills `target` with the next inflated bytes. Returns `false` if there are too few.
    fn fill(&mut self, mut target: &mut [u8]) -> Result<bool, DecodingError> {
        loop {
            let count = target.len().min(self.region.filled - self.taken);
            let (now, later) = target.split_at_mut(count);
            now.copy_from_slice(&self.inflated[self.taken..][..count]);
            target = later;
            self.taken += count;
            if target.is_empty() || self.has_ended {
                return Ok(target.is_empty());
            }
            let UnfilterRegion { available, filled } = self.region;
            if filled > self.inflated.len() * 3 / 4 {
                self.inflated.copy_within(available..filled, 0);
                self.region = UnfilterRegion { available: 0, filled: filled - available };
                self.taken = self.region.filled;
            }
            self.advance()?;
        }
    }
}
