//! gzip and zstd streams, decompressed as they are read.

use std::io::{self, BufRead, Read};

use flate2::bufread::MultiGzDecoder;
use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

use super::InputStream;

/// The decompressor for a stream with these first bytes, if it is compressed.
pub fn decompressor(start: &[u8]) -> Option<fn(InputStream<'_>) -> InputStream<'_>> {
    match start {
        [0x1f, 0x8b, ..] => Some(|stream| decompressed("gzip", MultiGzDecoder::new(stream))),
        // `pzstd` starts with a skippable frame.
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
            Some(|input| decompressed("zstd", Zstd { input, frame: FrameDecoder::new() }))
        }
        _ => None,
    }
}

/// Reports a decompressor's errors as invalid input.
struct Decompressed<R> {
    reader: R,
    format: &'static str,
}

/// Returns the output of `reader` as a stream. `format` names the compression in messages.
pub fn decompressed<'a>(format: &'static str, reader: impl Read + Send + 'a) -> InputStream<'a> {
    InputStream::reader(Decompressed { reader, format })
}

impl<R: Read> Read for Decompressed<R> {
    fn read(&mut self, target: &mut [u8]) -> io::Result<usize> {
        self.reader.read(target).map_err(|cause| {
            if cause.raw_os_error().is_some() {
                return cause;
            }
            let cause = cause.to_string().replace(char::is_control, " ");
            let cause = format!("its {} data is damaged or cut off: {cause}", self.format);
            io::Error::new(io::ErrorKind::InvalidData, cause)
        })
    }
}

/// All the frames of a stream. `ruzstd`'s own reader stops after one, and checks no checksum.
struct Zstd<'a> {
    input: InputStream<'a>,
    frame: FrameDecoder,
}

impl Zstd<'_> {
    fn start_frame(&mut self) -> io::Result<()> {
        match self.frame.reset(&mut self.input) {
            Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame {
                length,
                ..
            })) => {
                let mut frame = (&mut self.input).take(length.into());
                io::copy(&mut frame, &mut io::sink())?;
                if frame.limit() > 0 { Err(io::ErrorKind::UnexpectedEof.into()) } else { Ok(()) }
            }
            started => started.map_err(io::Error::other),
        }
    }
}

impl Read for Zstd<'_> {
    fn read(&mut self, target: &mut [u8]) -> io::Result<usize> {
        while self.frame.can_collect() == 0 {
            if !self.frame.is_finished() {
                let one_block = BlockDecodingStrategy::UptoBlocks(1);
                self.frame.decode_blocks(&mut self.input, one_block).map_err(io::Error::other)?;
                continue;
            }
            let stored = self.frame.get_checksum_from_data();
            if stored.is_some() && stored != self.frame.get_calculated_checksum() {
                return Err(io::Error::other("its checksum is wrong"));
            }
            if self.input.fill_buf()?.is_empty() {
                return Ok(0);
            }
            self.start_frame()?;
        }
        self.frame.read(target)
    }
}
