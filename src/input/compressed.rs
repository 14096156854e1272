//! gzip and zstd streams, unpacked as they are read.

use std::io::{self, BufRead, Read};

use flate2::bufread::MultiGzDecoder;
use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

use super::stream::Stream;

/// The decompressor for a stream with these first bytes, if it is compressed.
pub fn unpacker(start: &[u8]) -> Option<fn(Stream<'_>) -> Stream<'_>> {
    match start {
        [0x1f, 0x8b, ..] => Some(|stream| Unpacked::stream("gzip", MultiGzDecoder::new(stream))),
        // `pzstd` starts with a frame that is to be skipped.
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
            Some(|input| Unpacked::stream("zstd", Zstd { input, frame: FrameDecoder::new() }))
        }
        _ => None,
    }
}

/// A decompressor whose errors are reported as bad input.
pub struct Unpacked<R> {
    reader: R,
    format: &'static str,
}

impl<R: Read + Send> Unpacked<R> {
    pub fn stream<'a>(format: &'static str, reader: R) -> Stream<'a>
    where
        R: 'a,
    {
        Stream::reader(Self { reader, format })
    }
}

impl<R: Read> Read for Unpacked<R> {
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
    input: Stream<'a>,
    frame: FrameDecoder,
}

impl Zstd<'_> {
    fn start_frame(&mut self) -> io::Result<()> {
        match self.frame.reset(&mut self.input) {
            Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame {
                length,
                ..
            })) => {
                let skipped =
                    io::copy(&mut (&mut self.input).take(length.into()), &mut io::sink())?;
                if skipped < length.into() {
                    Err(io::ErrorKind::UnexpectedEof.into())
                } else {
                    Ok(())
                }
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
