//! A deflate block (RFC 1951) of literals and runs of one byte.
//!
//! Counts hold little else that deflate can use. zlib's own modes for this read one byte at a time;
//! this reads eight, which makes it several times as fast at the same size.

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use super::huffman::{self, Code};

const END_OF_BLOCK: usize = 256;
const SYMBOLS: usize = 286;
const MIN_MATCH: usize = 3;
const MAX_MATCH: usize = 258;

/// One less than deflate allows, so that four codes fit in one store.
const MAX_CODE_BITS: u8 = 14;

/// The order in which a block's header lists the code lengths of its code-length alphabet.
const LENGTH_ORDER: [usize; 19] =
    [16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15];

/// An upper bound on the size of a block's header and ending.
const FRAME_BYTES: usize = 512;

/// Returns `input` as one block, which refers to nothing before it and ends on a whole byte.
pub fn compress(input: &[u8], is_last: bool) -> Vec<u8> {
    dispatch!(Level::new(), _ => write_block(input, is_last))
}

#[inline(always)]
fn write_block(input: &[u8], is_last: bool) -> Vec<u8> {
    let runs = find_runs(input);
    let counts = count_symbols(input, &runs);
    let codes = huffman::codes(&counts, MAX_CODE_BITS);
    let mut out = vec![0; FRAME_BYTES + max_bits(&counts, &codes) / 8];
    let mut writer = BitWriter { buffer: &mut out, written: 0, bits: 0, count: 0 };

    write_header(&codes, is_last, &mut writer);
    for (literals, run) in literals_and_runs(input, &runs) {
        let (fours, rest) = literals.as_chunks::<4>();
        for four in fours {
            let [a, b, c, d] = four.map(|byte| BitString::from(codes[usize::from(byte)]));
            writer.put(a.then(b).then(c.then(d)));
        }
        for &byte in rest {
            writer.put(codes[usize::from(byte)].into());
        }
        for length in matches(run) {
            let (symbol, extra) = length_symbol(length);
            // The distance is always 1, whose code is a 0.
            writer.put(BitString::from(codes[symbol]).then(extra).then(BitString::new(0, 1)));
        }
    }
    writer.put(codes[END_OF_BLOCK].into());
    if is_last {
        writer.pad();
    } else {
        // An empty stored block, which is the only way to reach a whole byte.
        writer.put(BitString::new(0, 3));
        writer.pad();
        writer.put(BitString::new(0xFFFF_0000, 32));
    }
    let length = writer.written;
    out.truncate(length);
    out
}

/// Returns the ranges in which each byte equals the previous byte. Short runs may be missed.
#[inline(always)]
fn find_runs(input: &[u8]) -> Vec<Range<usize>> {
    // changes(at)[i] = input[at + i] ^ input[at + i - 1] for i in 0..8, so 0 marks a repeat.
    // A run is one or more zero words, plus the adjacent zero bytes of the words on either side.
    let changes = |at: usize| {
        let nine = input.get(at - 1..at + 8)?;
        Some(u64::from_le_bytes(*nine.first_chunk()?) ^ u64::from_le_bytes(*nine.last_chunk()?))
    };
    let mut runs = Vec::new();
    let mut at = 1;
    let mut earlier = !0_u64;
    while let Some(mut later) = changes(at) {
        if later == 0 {
            let start = at - earlier.leading_zeros() as usize / 8;
            while later == 0 {
                at += 8;
                later = changes(at).unwrap_or(!0);
            }
            runs.push(start..at + later.trailing_zeros() as usize / 8);
        }
        at += 8;
        earlier = later;
    }
    runs
}

/// Splits the input into pairs of literal bytes and the length of the run that follows them.
#[inline(always)]
fn literals_and_runs<'a>(
    input: &'a [u8],
    runs: &'a [Range<usize>],
) -> impl Iterator<Item = (&'a [u8], usize)> {
    (0..=runs.len()).map(move |index| {
        let start = index.checked_sub(1).map_or(0, |before| runs[before].end);
        let run = runs.get(index).cloned().unwrap_or(input.len()..input.len());
        (&input[start..run.start], run.len())
    })
}

/// Splits a run into match lengths that deflate can encode.
#[inline(always)]
fn matches(mut rest: usize) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let length = if rest <= MAX_MATCH { rest } else { MAX_MATCH.min(rest - MIN_MATCH) };
        rest -= length;
        (length > 0).then_some(length)
    })
}

/// Returns the symbol and the extra bits for a match length.
#[inline(always)]
fn length_symbol(length: usize) -> (usize, BitString) {
    if length == MAX_MATCH {
        return (SYMBOLS - 1, BitString::new(0, 0));
    }
    let offset = length - MIN_MATCH;
    // extra = max(log2(offset) - 2, 0): there are four symbols for each number of extra bits.
    let extra = (offset | 4).ilog2() - 2;
    let symbol = END_OF_BLOCK + 1 + 4 * extra as usize + (offset >> extra);
    (symbol, BitString::new(offset as u64 % (1 << extra), extra))
}

#[inline(always)]
fn count_symbols(input: &[u8], runs: &[Range<usize>]) -> [u32; SYMBOLS] {
    // Separate tallies, so that increments for a common byte do not wait for each other.
    let mut tallies = [[0_u32; SYMBOLS]; 8];
    for (literals, run) in literals_and_runs(input, runs) {
        let (eights, rest) = literals.as_chunks::<8>();
        let mut add = |bytes: &[u8]| {
            for (tally, &byte) in tallies.iter_mut().zip(bytes) {
                tally[usize::from(byte)] += 1;
            }
        };
        eights.iter().for_each(|eight| add(eight));
        add(rest);
        for length in matches(run) {
            tallies[0][length_symbol(length).0] += 1;
        }
    }
    tallies[0][END_OF_BLOCK] = 1;
    std::array::from_fn(|symbol| tallies.iter().map(|tally| tally[symbol]).sum())
}

/// Returns an upper bound on the encoded bits. A match adds up to 5 extra bits and 1 for distance.
fn max_bits(counts: &[u32; SYMBOLS], codes: &[Code; SYMBOLS]) -> usize {
    let each = |symbol: usize| codes[symbol].length + if symbol > END_OF_BLOCK { 6 } else { 0 };
    (0..SYMBOLS).map(|symbol| counts[symbol] as usize * usize::from(each(symbol))).sum()
}

#[inline(always)]
fn write_header(codes: &[Code; SYMBOLS], is_last: bool, writer: &mut BitWriter<'_>) {
    const DYNAMIC_CODES: u64 = 2;
    // The second distance is never used, but completes the code.
    const DISTANCE_LENGTHS: [u8; 2] = [1, 1];
    let lengths = || codes.iter().map(|code| code.length).chain(DISTANCE_LENGTHS).map(usize::from);
    let mut counts = [0; LENGTH_ORDER.len()];
    lengths().for_each(|length| counts[length] += 1);
    let length_codes = huffman::codes(&counts, 7);

    writer.put(BitString::new(is_last.into(), 1).then(BitString::new(DYNAMIC_CODES, 2)));
    writer.put(BitString::new(SYMBOLS as u64 - 257, 5));
    writer.put(BitString::new(DISTANCE_LENGTHS.len() as u64 - 1, 5));
    writer.put(BitString::new(LENGTH_ORDER.len() as u64 - 4, 4));
    for length in LENGTH_ORDER {
        writer.put(BitString::new(length_codes[length].length.into(), 3));
    }
    for length in lengths() {
        writer.put(length_codes[length].into());
    }
}

/// At most 56 bits, sent from the lowest up.
#[derive(Clone, Copy)]
struct BitString {
    bits: u64,
    count: u32,
}

impl BitString {
    #[inline(always)]
    fn new(bits: u64, count: u32) -> Self {
        Self { bits, count }
    }

    #[inline(always)]
    fn then(self, next: Self) -> Self {
        Self::new(self.bits | next.bits << self.count, self.count + next.count)
    }
}

impl From<Code> for BitString {
    #[inline(always)]
    fn from(code: Code) -> Self {
        Self::new(code.bits.into(), code.length.into())
    }
}

struct BitWriter<'a> {
    buffer: &'a mut [u8],
    written: usize,
    /// The bits of the unfinished byte.
    bits: u64,
    count: u32,
}

impl BitWriter<'_> {
    /// Appends without branching: stores a whole word, and advances past its complete bytes only.
    #[inline(always)]
    fn put(&mut self, next: BitString) {
        let BitString { bits, count } = BitString::new(self.bits, self.count).then(next);
        self.buffer[self.written..self.written + 8].copy_from_slice(&bits.to_le_bytes());
        self.written += count as usize / 8;
        self.bits = bits >> (count / 8 * 8);
        self.count = count % 8;
    }

    #[inline(always)]
    fn pad(&mut self) {
        self.put(BitString::new(0, (8 - self.count) % 8));
    }
}
