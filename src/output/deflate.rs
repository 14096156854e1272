//! Zlib streams, compressed on all threads.
//!
//! The input is cut at fixed places, each piece is compressed by itself, and the pieces are
//! joined. So the bytes depend neither on how the input arrives nor on the number of threads.

use zlib_rs::adler32::{adler32, adler32_combine};
use zlib_rs::{Deflate, DeflateConfig, DeflateFlush, Strategy};

use crate::error::Result;
use crate::workers;

/// The input that one thread compresses at a time.
pub const PIECE_BYTES: usize = 1 << 18;

const MOST_PIECES: usize = 64;

/// Deflate, with a 32 KiB window.
const ZLIB_HEADER: [u8; 2] = [0x78, 0x01];

#[derive(Clone, Default)]
struct Piece {
    input: Vec<u8>,
    output: Vec<u8>,
    checksum: u32,
    starts_stream: bool,
    ends_stream: bool,
}

impl Piece {
    fn compress(&mut self, search: Search) {
        self.output.clear();
        if self.starts_stream {
            self.output.extend(ZLIB_HEADER);
        }
        let strategy = match search {
            Search::Repeats => Strategy::Default,
            Search::Runs if has_runs(&self.input) => Strategy::Rle,
            Search::Runs => Strategy::HuffmanOnly,
        };
        let config = DeflateConfig { level: 2, window_bits: -15, strategy, ..Default::default() };
        let mut deflate = Deflate::new_with_config(config);
        let flush = if self.ends_stream { DeflateFlush::Finish } else { DeflateFlush::SyncFlush };
        let start = self.output.len();
        self.output.resize(start + zlib_rs::compress_bound(self.input.len()) + 16, 0);
        deflate.compress(&self.input, &mut self.output[start..], flush).expect("a valid stream");
        self.output.truncate(start + deflate.total_out() as usize);
        self.checksum = adler32(1, &self.input);
    }
}

fn has_runs(bytes: &[u8]) -> bool {
    let words = bytes.as_chunks::<8>().0;
    words.iter().filter(|word| **word == [word[0]; 8]).count() > words.len() / 8
}

/// What is worth looking for in the input.
#[derive(Clone, Copy)]
pub enum Search {
    /// Runs of one byte. Counts have little else, and longer searches only cost time.
    Runs,
    /// Any bytes that came before.
    Repeats,
}

/// Compresses an input of known length into one zlib stream, or several end to end.
pub struct Deflater {
    search: Search,
    /// The input of each stream but the last, which may have less.
    stream_bytes: u64,
    total_bytes: u64,
    /// The input before the piece that is being filled.
    position: u64,
    pieces: Vec<Piece>,
    full_pieces: usize,
    /// Of the current stream, up to the pieces that wait.
    checksum: u32,
}

impl Deflater {
    pub fn new(search: Search, stream_bytes: u64, total_bytes: u64) -> Self {
        let pieces = vec![Piece::default(); (4 * workers::threads()).min(MOST_PIECES)];
        Self { search, stream_bytes, total_bytes, position: 0, pieces, full_pieces: 0, checksum: 1 }
    }

    /// Takes more input. `emit` gets the output in order, with whether it ends a stream, and has
    /// had all of it once the input is complete.
    pub fn push(
        &mut self,
        mut bytes: &[u8],
        mut emit: impl FnMut(&[u8], bool) -> Result<()>,
    ) -> Result<()> {
        while !bytes.is_empty() {
            assert!(self.position < self.total_bytes, "more input than was announced");
            let in_stream = self.position % self.stream_bytes;
            let stream_rest = (self.stream_bytes - in_stream).min(self.total_bytes - self.position);
            let length = stream_rest.min(PIECE_BYTES as u64) as usize;
            let piece = &mut self.pieces[self.full_pieces];
            let (taken, rest) = bytes.split_at(bytes.len().min(length - piece.input.len()));
            piece.input.reserve_exact(length - piece.input.len());
            piece.input.extend_from_slice(taken);
            bytes = rest;
            if piece.input.len() == length {
                piece.starts_stream = in_stream == 0;
                piece.ends_stream = stream_rest == length as u64;
                self.position += length as u64;
                self.full_pieces += 1;
            }
            if self.full_pieces == self.pieces.len() || self.position == self.total_bytes {
                self.flush(&mut emit)?;
            }
        }
        Ok(())
    }

    fn flush(&mut self, mut emit: impl FnMut(&[u8], bool) -> Result<()>) -> Result<()> {
        let batch = &mut self.pieces[..std::mem::take(&mut self.full_pieces)];
        workers::map(&mut *batch, |piece| piece.compress(self.search));
        for piece in batch {
            let length = piece.input.len() as u64;
            self.checksum = adler32_combine(self.checksum, piece.checksum, length);
            if piece.ends_stream {
                piece.output.extend(std::mem::replace(&mut self.checksum, 1).to_be_bytes());
            }
            emit(&piece.output, piece.ends_stream)?;
            piece.input.clear();
        }
        Ok(())
    }
}
