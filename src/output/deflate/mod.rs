//! Zlib streams, compressed on all threads.
//!
//! The input is cut at fixed places, each piece is compressed by itself, and the pieces are
//! joined. So the bytes depend neither on how the input arrives nor on the number of threads.

mod huffman;
mod runs;

use zlib_rs::adler32::{adler32, adler32_combine};
use zlib_rs::{Deflate, DeflateFlush};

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
        match search {
            Search::Runs => runs::compress(&self.input, self.ends_stream, &mut self.output),
            Search::Repeats => compress_repeats(&self.input, self.ends_stream, &mut self.output),
        }
        self.checksum = adler32(1, &self.input);
    }
}

/// As [`runs::compress`], with zlib's search.
fn compress_repeats(input: &[u8], is_last: bool, out: &mut Vec<u8>) {
    const LEVEL: i32 = 2;
    const SYNC_MARK_BYTES: usize = 6;
    let mut deflate = Deflate::new(LEVEL, false, 15);
    let flush = if is_last { DeflateFlush::Finish } else { DeflateFlush::SyncFlush };
    let start = out.len();
    out.resize(start + zlib_rs::compress_bound(input.len()) + SYNC_MARK_BYTES, 0);
    deflate.compress(input, &mut out[start..], flush).expect("a new stream takes any input");
    out.truncate(start + deflate.total_out() as usize);
}

/// What is worth looking for in the input.
#[derive(Clone, Copy)]
pub enum Search {
    /// Runs of one byte. Counts have little else, and longer searches only cost time.
    Runs,
    /// Any bytes that came before.
    Repeats,
}

/// One zlib stream from a small input that has little but runs.
pub fn deflate_runs(input: &[u8]) -> Vec<u8> {
    let mut stream = ZLIB_HEADER.to_vec();
    let pieces = input.len().div_ceil(PIECE_BYTES).max(1);
    for index in 0..pieces {
        let piece = &input[index * PIECE_BYTES..input.len().min((index + 1) * PIECE_BYTES)];
        runs::compress(piece, index + 1 == pieces, &mut stream);
    }
    stream.extend(adler32(1, input).to_be_bytes());
    stream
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

#[cfg(test)]
mod tests {
    use std::io::Read;

    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// The streams, from input that arrives `step` bytes at a time.
    fn deflate(search: Search, input: &[u8], stream_bytes: usize, step: usize) -> Vec<Vec<u8>> {
        let mut deflater = Deflater::new(search, stream_bytes as u64, input.len() as u64);
        let (mut streams, mut current) = (Vec::new(), Vec::new());
        for part in input.chunks(step) {
            let collect = |bytes: &[u8], ends_stream: bool| {
                current.extend_from_slice(bytes);
                streams.extend(ends_stream.then(|| std::mem::take(&mut current)));
                Ok(())
            };
            deflater.push(part, collect).unwrap();
        }
        streams
    }

    fn assert_round_trip(input: &[u8], stream_bytes: usize) {
        for search in [Search::Runs, Search::Repeats] {
            let streams = deflate(search, input, stream_bytes, input.len());
            assert!(streams == deflate(search, input, stream_bytes, 777));
            assert_eq!(streams.len(), input.len().div_ceil(stream_bytes));
            for (stream, expected) in streams.iter().zip(input.chunks(stream_bytes)) {
                let mut decoder = flate2::bufread::ZlibDecoder::new(&stream[..]);
                let mut found = Vec::new();
                decoder.read_to_end(&mut found).unwrap();
                assert!(found == expected && decoder.into_inner().is_empty());
            }
        }
    }

    #[test]
    fn every_length_of_run_at_every_alignment_round_trips() {
        for length in 1..=800 {
            let run = |lead: u8| (1..=lead).chain(std::iter::repeat_n(0, length));
            assert_round_trip(&(0..=8).flat_map(run).collect::<Vec<_>>(), PIECE_BYTES);
        }
    }

    #[test]
    fn streams_of_several_pieces_round_trip() {
        let input: Vec<u8> = (0..3 * PIECE_BYTES as u64).map(|n| (n * n / 999_983) as u8).collect();
        for stream_bytes in [PIECE_BYTES - 1, PIECE_BYTES, PIECE_BYTES + 1, input.len()] {
            assert_round_trip(&input, stream_bytes);
        }
    }

    #[test]
    fn fibonacci_frequencies_still_get_short_enough_codes() {
        let counts = std::iter::successors(Some((1, 2)), |&(a, b)| Some((b, a + b)));
        let bytes = counts.zip(1..=22).flat_map(|((count, _), byte)| vec![[byte, 0]; count]);
        assert_round_trip(bytes.collect::<Vec<_>>().as_flattened(), PIECE_BYTES);
    }

    #[test]
    fn a_constant_input_shrinks_nearly_as_far_as_deflate_can() {
        let input = vec![7; 4 * PIECE_BYTES];
        assert!(deflate(Search::Runs, &input, input.len(), 1 << 16)[0].len() < input.len() / 700);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn mixed_runs_and_noise_round_trip(
            runs in vec((prop_oneof![0..2_u8, any::<u8>()], prop_oneof![1..3_usize, 1..40_usize]), 1..600),
            stream_bytes in 200..5000_usize,
        ) {
            let input: Vec<u8> = runs.into_iter().flat_map(|(byte, n)| vec![byte; n]).collect();
            assert_round_trip(&input, stream_bytes);
        }
    }
}
