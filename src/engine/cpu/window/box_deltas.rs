//! How a rectangle's count changes as it moves down a row, at a cost that does not depend on its
//! size. Twin of `shaders/window/box.wgsl`.
//!
//! ```text
//! running[x] = the sum up to column x of (the entering row − the leaving row)
//! delta[x]   = running[x + right] − running[x − left − 1]
//! ```

use fearless_simd::prelude::*;
use fearless_simd::{u8x64, u64x8};

use super::count_type::CountType;
use crate::engine::cpu::common::aligned::Aligned;
use crate::engine::cpu::out_of_line;
use crate::grid::{BitView, RowSpan, bits};

pub struct BoxDeltas {
    /// The rectangle's columns to the left and to the right of its center.
    left: usize,
    right: usize,
    /// The `dy` of the row that enters, and of the row that leaves.
    entering: isize,
    leaving: isize,
    /// The number of words to the left of column 0 that `running` covers.
    left_words: usize,
    /// A byte for each 8 cells: the running sum from the start of their word to the last of them.
    byte_sums: Aligned<u64>,
    running: RunningSums,
}

/// The sums wrap, so they need only as many bits as a delta.
enum RunningSums {
    Narrow(Aligned<u8>),
    Wide(Aligned<u16>),
}

impl BoxDeltas {
    /// For rows of `width` counts. `spans` are those of a rectangle that includes the center.
    pub fn new(spans: &[RowSpan], width: usize) -> Self {
        let (left, right) = (-spans[0].start as usize, spans[0].end as usize - 1);
        let left_words = bits::words_for(left + 1);
        let words = left_words + bits::words_for(width + right);
        let running = match left + right < i8::MAX as usize {
            true => RunningSums::Narrow(Aligned::zeroed(64 * words)),
            false => RunningSums::Wide(Aligned::zeroed(64 * words)),
        };
        let entering = spans[spans.len() - 1].dy.into();
        let leaving = isize::from(spans[0].dy) - 1;
        Self {
            left,
            right,
            entering,
            leaving,
            left_words,
            byte_sums: Aligned::zeroed(words),
            running,
        }
    }

    /// Updates `counts` from row `y − 1` to row `y`.
    #[inline(never)]
    pub fn add_to<S: Simd, T: CountType>(
        &mut self,
        simd: S,
        cells: BitView<'_>,
        y: isize,
        counts: &mut [T],
    ) {
        self.update_running(simd, cells, y);
        let start = 64 * self.left_words - self.left - 1;
        let end = 64 * self.left_words + self.right;
        out_of_line!(
            simd,
            match &self.running {
                RunningSums::Narrow(sums) => {
                    for ((count, end), start) in
                        counts.iter_mut().zip(&sums[end..]).zip(&sums[start..])
                    {
                        *count = count.plus(T::delta(end.wrapping_sub(*start).cast_signed()));
                    }
                }
                RunningSums::Wide(sums) => {
                    for ((count, end), start) in
                        counts.iter_mut().zip(&sums[end..]).zip(&sums[start..])
                    {
                        *count = count.plus(T::delta(end.wrapping_sub(*start).cast_signed()));
                    }
                }
            }
        );
    }

    /// ```text
    /// byte_sums[b] = popcount(entering) − popcount(leaving), over bytes 0..=b of a word
    /// running[x]   = the sum of all earlier words + within_word(x)
    /// ```
    #[inline(never)]
    fn update_running<S: Simd>(&mut self, simd: S, cells: BitView<'_>, y: isize) {
        let row = |y: isize| {
            let (bytes, origin) = cells.bytes_at(y);
            bytemuck::cast_slice::<u8, u64>(&bytes[origin - 8 * self.left_words..])
        };
        let (entering, leaving) = (row(y + self.entering), row(y + self.leaving));
        out_of_line!(simd, {
            let eights = entering.as_chunks::<8>().0.iter().zip(leaving.as_chunks::<8>().0);
            for (sums, (entering, leaving)) in
                self.byte_sums.as_chunks_mut::<8>().0.iter_mut().zip(eights)
            {
                let mut bytes =
                    u64x8::load_array_ref(simd, entering).bitcast::<u8x64<S>>().count_ones()
                        - u64x8::load_array_ref(simd, leaving).bitcast::<u8x64<S>>().count_ones();
                // A prefix sum of each word's 8 bytes, in three doubling shifts.
                for distance in [8, 16, 32] {
                    bytes += (bytes.bitcast::<u64x8<S>>() << distance).bitcast::<u8x64<S>>();
                }
                bytes.bitcast::<u64x8<S>>().store_array(sums);
            }
            let words = self.byte_sums.iter().zip(entering).zip(leaving);
            let mut before = 0_i16;
            match &mut self.running {
                RunningSums::Narrow(running) => {
                    for (target, ((&sums, &entering), &leaving)) in
                        running.as_chunks_mut().0.iter_mut().zip(words)
                    {
                        (within_word(simd, sums, entering, leaving) + before as u8)
                            .store_array(target);
                        before = before.wrapping_add((sums.cast_signed() >> 56) as i16);
                    }
                }
                RunningSums::Wide(running) => {
                    for (target, ((&sums, &entering), &leaving)) in
                        running.as_chunks_mut::<64>().0.iter_mut().zip(words)
                    {
                        let (low, high) =
                            within_word(simd, sums, entering, leaving).cast_signed().widen();
                        (low + before).cast_unsigned().store_slice(&mut target[..32]);
                        (high + before).cast_unsigned().store_slice(&mut target[32..]);
                        before = before.wrapping_add((sums.cast_signed() >> 56) as i16);
                    }
                }
            }
        });
    }
}

/// Returns, for each cell `x` of a word, the running sum from the start of the word:
///
/// ```text
/// later  = the bits above x in its byte
/// sum[x] = byte_sums[x / 8] − popcount(entering & later) + popcount(leaving & later)
/// ```
#[inline(always)]
fn within_word<S: Simd>(simd: S, byte_sums: u64, entering: u64, leaving: u64) -> u8x64<S> {
    let later: u8x64<S> = u64x8::splat(simd, 0x0080_C0E0_F0F8_FCFE).bitcast();
    spread(simd, byte_sums) - (spread(simd, entering) & later).count_ones()
        + (spread(simd, leaving) & later).count_ones()
}

/// Repeats each byte of a word eight times.
#[inline(always)]
fn spread<S: Simd>(simd: S, word: u64) -> u8x64<S> {
    const EACH: u64 = 0x0101_0101_0101_0101;
    let indices = u64x8::load_array(
        simd,
        [0, EACH, 2 * EACH, 3 * EACH, 4 * EACH, 5 * EACH, 6 * EACH, 7 * EACH],
    );
    u64x8::splat(simd, word)
        .bitcast::<u8x64<S>>()
        .swizzle_dyn_within_blocks(indices.bitcast::<u8x64<S>>())
}
