//! Zlib streams, compressed on all threads.
//!
//! The input is split into chunks at fixed offsets, which are compressed independently and joined.
//! So the output depends neither on how the input arrives nor on the number of threads.

mod huffman;
mod runs;

use zlib_rs::adler32::{adler32, adler32_combine};
use zlib_rs::{Deflate, DeflateFlush};

use crate::workers;

/// The input that one thread compresses at a time.
pub const DEFLATE_CHUNK_BYTES: usize = 1 << 18;

const MAX_BATCH_TASKS: usize = 64;

/// Deflate, with a 32 KiB window.
const ZLIB_HEADER: [u8; 2] = [0x78, 0x01];

/// A chunk of the input, compressed independently of the others.
#[derive(Clone)]
pub struct DeflatedChunk {
    bytes: Vec<u8>,
    /// The checksum and length of the uncompressed bytes.
    checksum: u32,
    length: u64,
    pub is_last: bool,
}

impl DeflatedChunk {
    pub fn new(search: Search, input: &[u8], is_last: bool) -> Self {
        let bytes = match search {
            Search::Runs => runs::compress(input, is_last),
            Search::Repeats => compress_repeats(input, is_last),
        };
        Self { bytes, checksum: adler32(1, input), length: input.len() as u64, is_last }
    }

    /// Appends this chunk to a stream, and updates its `checksum`, which is `None` at the start.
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

/// Joins all of a stream's chunks into a zlib stream.
pub fn join(chunks: &[DeflatedChunk]) -> Vec<u8> {
    let length: usize = chunks.iter().map(|chunk| chunk.bytes.len()).sum();
    let mut stream = Vec::with_capacity(length + 6);
    let mut checksum = None;
    chunks.iter().for_each(|chunk| chunk.append(&mut checksum, &mut stream));
    stream
}

/// Like [`runs::compress`], but with zlib's search for matches.
fn compress_repeats(input: &[u8], is_last: bool) -> Vec<u8> {
    const LEVEL: i32 = 2;
    const SYNC_MARK_BYTES: usize = 6;
    let mut deflate = Deflate::new(LEVEL, false, 15);
    let flush = if is_last { DeflateFlush::Finish } else { DeflateFlush::SyncFlush };
    let mut out = vec![0; zlib_rs::compress_bound(input.len()) + SYNC_MARK_BYTES];
    deflate.compress(input, &mut out, flush).expect("a new stream takes any input");
    out.truncate(deflate.total_out() as usize);
    out
}

/// Which matches the compressor searches for.
#[derive(Clone, Copy)]
pub enum Search {
    /// Runs of one byte. Counts have little else, and longer searches only cost time.
    Runs,
    /// Any repeat of earlier bytes.
    Repeats,
}

/// Compresses a small input to a zlib stream on this thread, searching only for runs.
pub fn deflate_runs(input: &[u8]) -> Vec<u8> {
    deflate_chunks(Search::Runs, input)
}

fn deflate_chunks(search: Search, input: &[u8]) -> Vec<u8> {
    let chunk = |start: usize| {
        let end = input.len().min(start + DEFLATE_CHUNK_BYTES);
        DeflatedChunk::new(search, &input[start..end], end == input.len())
    };
    join(&Vec::from_iter((0..input.len().max(1)).step_by(DEFLATE_CHUNK_BYTES).map(chunk)))
}

/// Compresses an input of known length as it arrives, searching only for runs.
pub struct Deflater {
    /// The number of input bytes still to come.
    remaining: u64,
    /// Input that does not yet fill a batch of chunks.
    pending: Vec<u8>,
    checksum: Option<u32>,
}

impl Deflater {
    pub fn new(total_bytes: u64) -> Self {
        Self { remaining: total_bytes, pending: Vec::new(), checksum: None }
    }

    /// Adds input, and returns the stream's next chunks. The last input flushes all of it.
    pub fn push(&mut self, bytes: &[u8]) -> Vec<Vec<u8>> {
        self.remaining =
            self.remaining.checked_sub(bytes.len() as u64).expect("the announced length");
        self.pending.extend_from_slice(bytes);
        let length = self.pending.len();
        let is_end = self.remaining == 0;
        if length < (4 * workers::threads()).min(MAX_BATCH_TASKS) * DEFLATE_CHUNK_BYTES && !is_end {
            return Vec::new();
        }
        let ready = if is_end { length } else { length - length % DEFLATE_CHUNK_BYTES };
        let inputs = self.pending[..ready].chunks(DEFLATE_CHUNK_BYTES).zip(1..);
        let chunks = workers::map(inputs, |(input, number)| {
            let is_last = is_end && number * DEFLATE_CHUNK_BYTES >= length;
            DeflatedChunk::new(Search::Runs, input, is_last)
        });
        self.pending.drain(..ready);
        let framed = |chunk: DeflatedChunk| {
            let mut out = Vec::new();
            chunk.append(&mut self.checksum, &mut out);
            out
        };
        chunks.into_iter().map(framed).collect()
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Compresses input that arrives `write_size` bytes at a time.
    fn streamed(input: &[u8], write_size: usize) -> Vec<u8> {
        let mut deflater = Deflater::new(input.len() as u64);
        input.chunks(write_size).flat_map(|bytes| deflater.push(bytes)).flatten().collect()
    }

    fn assert_round_trip(input: &[u8]) {
        assert!(streamed(input, 777) == deflate_runs(input));
        for search in [Search::Runs, Search::Repeats] {
            let stream = deflate_chunks(search, input);
            let mut decoder = flate2::bufread::ZlibDecoder::new(&stream[..]);
            let mut found = Vec::new();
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
    fn streams_of_several_chunks_round_trip() {
        let input: Vec<u8> =
            (0..3 * DEFLATE_CHUNK_BYTES as u64).map(|n| (n * n / 999_983) as u8).collect();
        for length in
            [DEFLATE_CHUNK_BYTES - 1, DEFLATE_CHUNK_BYTES, DEFLATE_CHUNK_BYTES + 1, input.len()]
        {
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
        let input = vec![7; 4 * DEFLATE_CHUNK_BYTES];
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
