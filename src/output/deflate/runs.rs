//! A deflate block (RFC 1951) of literals and runs of one byte.
//!
//! Counts hold little else that deflate can use. zlib's own modes for this take a byte at a time;
//! this takes eight, which makes it several times as fast at the same size.

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use super::huffman::{self, Code};

const END_OF_BLOCK: usize = 256;
const SYMBOLS: usize = 286;
const SHORTEST_MATCH: usize = 3;
const LONGEST_MATCH: usize = 258;

/// One less than deflate allows, so that four codes fit in one store.
const LONGEST_CODE: u8 = 14;

/// The order in which a block's header gives the code for its code lengths.
const LENGTH_ORDER: [usize; 19] =
    [16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15];

/// More than a block's header and ending can take.
const FRAME_BYTES: usize = 512;

/// Appends `input` as one block, which refers to nothing before it and ends on a whole byte.
pub fn compress(input: &[u8], is_last: bool, out: &mut Vec<u8>) {
    dispatch!(Level::new(), _ => write_block(input, is_last, out));
}

#[inline(always)]
fn write_block(input: &[u8], is_last: bool, out: &mut Vec<u8>) {
    let runs = find_runs(input);
    let counts = count_symbols(input, &runs);
    let codes = huffman::codes(&counts, LONGEST_CODE);
    let start = out.len();
    out.resize(start + FRAME_BYTES + most_bits(&counts, &codes) / 8, 0);
    let mut writer = BitWriter { room: &mut out[start..], written: 0, bits: 0, count: 0 };

    write_header(&codes, is_last, &mut writer);
    for (literals, run) in stretches(input, &runs) {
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
    let end = start + writer.written;
    out.truncate(end);
}

/// The ranges whose bytes repeat the byte before them. One that is short may be missed.
#[inline(always)]
fn find_runs(input: &[u8]) -> Vec<Range<usize>> {
    // Has a zero byte for each of eight bytes that equals the one before it.
    let changes = |at: usize| {
        let nine = input.get(at - 1..at + 8)?;
        Some(u64::from_le_bytes(*nine.first_chunk()?) ^ u64::from_le_bytes(*nine.last_chunk()?))
    };
    let mut runs = Vec::new();
    let (mut at, mut earlier) = (1, !0_u64);
    while let Some(mut later) = changes(at) {
        if later == 0 {
            let start = at - earlier.leading_zeros() as usize / 8;
            while later == 0 {
                at += 8;
                later = changes(at).unwrap_or(!0);
            }
            runs.push(start..at + later.trailing_zeros() as usize / 8);
        }
        (at, earlier) = (at + 8, later);
    }
    runs
}

/// The input as literals, each with the length of the run that follows them.
#[inline(always)]
fn stretches<'a>(
    input: &'a [u8],
    runs: &'a [Range<usize>],
) -> impl Iterator<Item = (&'a [u8], usize)> {
    (0..=runs.len()).map(move |index| {
        let start = index.checked_sub(1).map_or(0, |before| runs[before].end);
        let run = runs.get(index).cloned().unwrap_or(input.len()..input.len());
        (&input[start..run.start], run.len())
    })
}

/// Cuts a run into lengths that deflate can code.
#[inline(always)]
fn matches(mut rest: usize) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let length =
            if rest <= LONGEST_MATCH { rest } else { LONGEST_MATCH.min(rest - SHORTEST_MATCH) };
        rest -= length;
        (length > 0).then_some(length)
    })
}

/// The symbol for a match's length, and its extra bits.
#[inline(always)]
fn length_symbol(length: usize) -> (usize, BitString) {
    if length == LONGEST_MATCH {
        return (SYMBOLS - 1, BitString::new(0, 0));
    }
    let offset = length - SHORTEST_MATCH;
    let extra = (offset | 4).ilog2() - 2;
    let symbol = END_OF_BLOCK + 1 + 4 * extra as usize + (offset >> extra);
    (symbol, BitString::new(offset as u64 % (1 << extra), extra))
}

#[inline(always)]
fn count_symbols(input: &[u8], runs: &[Range<usize>]) -> [u32; SYMBOLS] {
    // Several tallies, so that a common byte does not wait for its own last increment.
    let mut tallies = [[0_u32; SYMBOLS]; 8];
    for (literals, run) in stretches(input, runs) {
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

/// A bound on the symbols' bits. A match adds at most five extra bits, and one for its distance.
fn most_bits(counts: &[u32; SYMBOLS], codes: &[Code; SYMBOLS]) -> usize {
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

/// At most 56 bits, the first to be sent lowest.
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
    room: &'a mut [u8],
    written: usize,
    /// The bits of the unfinished byte.
    bits: u64,
    count: u32,
}

impl BitWriter<'_> {
    /// Stores a whole word and keeps only its finished bytes, which needs no branch.
    #[inline(always)]
    fn put(&mut self, next: BitString) {
        let BitString { bits, count } = BitString::new(self.bits, self.count).then(next);
        self.room[self.written..self.written + 8].copy_from_slice(&bits.to_le_bytes());
        self.written += count as usize / 8;
        (self.bits, self.count) = (bits >> (count & !7), count % 8);
    }

    #[inline(always)]
    fn pad(&mut self) {
        self.put(BitString::new(0, (8 - self.count) % 8));
    }
}
