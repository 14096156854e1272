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

/// A part of a stream, compressed by itself.
pub struct Piece {
    bytes: Vec<u8>,
    /// The checksum and the length of its input.
    checksum: u32,
    length: u64,
    is_last: bool,
}

impl Piece {
    pub fn new(search: Search, input: &[u8], is_last: bool) -> Self {
        let mut bytes = Vec::new();
        match search {
            Search::Runs => runs::compress(input, is_last, &mut bytes),
            Search::Repeats => compress_repeats(input, is_last, &mut bytes),
        }
        Self { bytes, checksum: adler32(1, input), length: input.len() as u64, is_last }
    }

    pub fn is_last(&self) -> bool {
        self.is_last
    }

    /// Appends it to a stream whose checksum so far is `checksum`, or which has yet to start.
    fn append(&self, checksum: &mut Option<u32>, out: &mut Vec<u8>) {
        if checksum.is_none() {
            out.extend(ZLIB_HEADER);
        }
        out.extend_from_slice(&self.bytes);
        let sum =
            checksum.insert(adler32_combine(checksum.unwrap_or(1), self.checksum, self.length));
        if self.is_last {
            out.extend(sum.to_be_bytes());
        }
    }
}

/// One zlib stream from all of its pieces.
pub fn join(pieces: &[Piece]) -> Vec<u8> {
    let length: usize = pieces.iter().map(|piece| piece.bytes.len()).sum();
    let (mut stream, mut checksum) = (Vec::with_capacity(length + 6), None);
    pieces.iter().for_each(|piece| piece.append(&mut checksum, &mut stream));
    stream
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
    in_pieces(Search::Runs, input)
}

fn in_pieces(search: Search, input: &[u8]) -> Vec<u8> {
    let piece = |start: usize| {
        let end = input.len().min(start + PIECE_BYTES);
        Piece::new(search, &input[start..end], end == input.len())
    };
    join(&Vec::from_iter((0..input.len().max(1)).step_by(PIECE_BYTES).map(piece)))
}

/// Compresses an input of known length, which has little but runs, as it arrives.
pub struct Deflater {
    /// The input that has yet to come, and that which waits for a whole batch of pieces.
    left: u64,
    waiting: Vec<u8>,
    checksum: Option<u32>,
}

impl Deflater {
    pub fn new(total_bytes: u64) -> Self {
        Self { left: total_bytes, waiting: Vec::new(), checksum: None }
    }

    /// Takes more input. `emit` gets the stream in order, and has had all of it once the input is
    /// complete.
    pub fn push(&mut self, bytes: &[u8], mut emit: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        self.left = self.left.checked_sub(bytes.len() as u64).expect("the announced length");
        self.waiting.extend_from_slice(bytes);
        let (length, is_end) = (self.waiting.len(), self.left == 0);
        if length < (4 * workers::threads()).min(MOST_PIECES) * PIECE_BYTES && !is_end {
            return Ok(());
        }
        let ready = if is_end { length } else { length - length % PIECE_BYTES };
        let inputs = self.waiting[..ready].chunks(PIECE_BYTES).zip(1..);
        let pieces = workers::map(inputs, |(input, number)| {
            Piece::new(Search::Runs, input, is_end && number * PIECE_BYTES >= length)
        });
        self.waiting.drain(..ready);
        pieces.iter().try_for_each(|piece| {
            let mut out = Vec::new();
            piece.append(&mut self.checksum, &mut out);
            emit(&out)
        })
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// The stream from input that arrives `step` bytes at a time.
    fn streamed(input: &[u8], step: usize) -> Vec<u8> {
        let (mut deflater, mut stream) = (Deflater::new(input.len() as u64), Vec::new());
        for part in input.chunks(step) {
            let collect = |bytes: &[u8]| {
                stream.extend_from_slice(bytes);
                Ok(())
            };
            deflater.push(part, collect).unwrap();
        }
        stream
    }

    fn assert_round_trip(input: &[u8]) {
        assert!(streamed(input, 777) == deflate_runs(input));
        for search in [Search::Runs, Search::Repeats] {
            let stream = in_pieces(search, input);
            let (mut decoder, mut found) =
                (flate2::bufread::ZlibDecoder::new(&stream[..]), Vec::new());
            decoder.read_to_end(&mut found).unwrap();
            assert!(found == input && decoder.into_inner().is_empty());
        }
    }

    #[test]
    fn every_length_of_run_at_every_alignment_round_trips() {
        for length in 1..=800 {
            let run = |lead: u8| (1..=lead).chain(std::iter::repeat_n(0, length));
            assert_round_trip(&(0..=8).flat_map(run).collect::<Vec<_>>());
        }
    }

    #[test]
    fn streams_of_several_pieces_round_trip() {
        let input: Vec<u8> = (0..3 * PIECE_BYTES as u64).map(|n| (n * n / 999_983) as u8).collect();
        for length in [PIECE_BYTES - 1, PIECE_BYTES, PIECE_BYTES + 1, input.len()] {
            assert_round_trip(&input[..length]);
        }
    }

    #[test]
    fn fibonacci_frequencies_still_get_short_enough_codes() {
        let counts = std::iter::successors(Some((1, 2)), |&(a, b)| Some((b, a + b)));
        let bytes = counts.zip(1..=22).flat_map(|((count, _), byte)| vec![[byte, 0]; count]);
        assert_round_trip(bytes.collect::<Vec<_>>().as_flattened());
    }

    #[test]
    fn a_constant_input_shrinks_nearly_as_far_as_deflate_can() {
        let input = vec![7; 4 * PIECE_BYTES];
        assert!(deflate_runs(&input).len() < input.len() / 700);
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
        ) {
            let input: Vec<u8> = runs.into_iter().flat_map(|(byte, n)| vec![byte; n]).collect();
            assert_round_trip(&input);
        }
    }
}
