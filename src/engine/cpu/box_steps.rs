//! How a rectangle's count changes as it moves down a row, at a cost that does not depend on its
//! size. Twin of `shaders/window/box.wgsl`.
//!
//! ```text
//! running[x] = the sum up to column x of (the entering row − the leaving row)
//! step[x]    = running[x + radius] − running[x − radius − 1]
//! ```

use fearless_simd::prelude::*;
use fearless_simd::{u8x64, u64x8};

use super::aligned::Aligned;
use super::count::Count;
use super::out_of_line;
use crate::grid::{BitView, Halo, bits};

pub struct BoxSteps {
    radii: Halo,
    /// The words before the row's first that `running` covers.
    lead: usize,
    /// For each word, in each of its bytes: the running sum within the word to that byte's end.
    byte_sums: Aligned<u64>,
    running: Running,
}

/// The sums wrap, so they need only as many bits as a step.
enum Running {
    Narrow(Aligned<u8>),
    Wide(Aligned<u16>),
}

impl BoxSteps {
    /// For rows of `width` counts.
    pub fn new(radii: Halo, width: usize) -> Self {
        let lead = bits::words_for(radii.columns + 1);
        let words = lead + bits::words_for(width + radii.columns);
        let running = match 2 * radii.columns < i8::MAX as usize {
            true => Running::Narrow(Aligned::zeroed(64 * words)),
            false => Running::Wide(Aligned::zeroed(64 * words)),
        };
        Self { radii, lead, byte_sums: Aligned::zeroed(words), running }
    }

    /// Moves the counts from the row above `y` to that row.
    #[inline(never)]
    pub fn add_to<S: Simd, T: Count>(
        &mut self,
        simd: S,
        cells: BitView<'_>,
        y: isize,
        counts: &mut [T],
    ) {
        self.find_running(simd, cells, y);
        let (start, end) =
            (64 * self.lead - self.radii.columns - 1, 64 * self.lead + self.radii.columns);
        out_of_line!(
            simd,
            match &self.running {
                Running::Narrow(sums) => {
                    for ((count, end), start) in
                        counts.iter_mut().zip(&sums[end..]).zip(&sums[start..])
                    {
                        *count = count.plus(T::step(end.wrapping_sub(*start).cast_signed()));
                    }
                }
                Running::Wide(sums) => {
                    for ((count, end), start) in
                        counts.iter_mut().zip(&sums[end..]).zip(&sums[start..])
                    {
                        *count = count.plus(T::step(end.wrapping_sub(*start).cast_signed()));
                    }
                }
            }
        );
    }

    #[inline(never)]
    fn find_running<S: Simd>(&mut self, simd: S, cells: BitView<'_>, y: isize) {
        let row = |y: isize| {
            let (bytes, origin) = cells.bytes_at(y);
            bytemuck::cast_slice::<u8, u64>(&bytes[origin - 8 * self.lead..])
        };
        let (entering, leaving) =
            (row(y + self.radii.rows as isize), row(y - self.radii.rows as isize - 1));
        out_of_line!(simd, {
            let eights = entering.as_chunks::<8>().0.iter().zip(leaving.as_chunks::<8>().0);
            for (sums, (entering, leaving)) in
                self.byte_sums.as_chunks_mut::<8>().0.iter_mut().zip(eights)
            {
                let mut bytes =
                    u64x8::load_array_ref(simd, entering).bitcast::<u8x64<S>>().count_ones()
                        - u64x8::load_array_ref(simd, leaving).bitcast::<u8x64<S>>().count_ones();
                for distance in [8, 16, 32] {
                    bytes += (bytes.bitcast::<u64x8<S>>() << distance).bitcast::<u8x64<S>>();
                }
                bytes.bitcast::<u64x8<S>>().store_array(sums);
            }
            let words = self.byte_sums.iter().zip(entering).zip(leaving);
            let mut before = 0_i16;
            match &mut self.running {
                Running::Narrow(running) => {
                    for (target, ((&sums, &entering), &leaving)) in
                        running.as_chunks_mut().0.iter_mut().zip(words)
                    {
                        (within_word(simd, sums, entering, leaving) + before as u8)
                            .store_array(target);
                        before = before.wrapping_add((sums.cast_signed() >> 56) as i16);
                    }
                }
                Running::Wide(running) => {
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

/// For each cell of a word, the running sum from the word's start: the sum to its byte's end,
/// less what comes after the cell in that byte.
#[inline(always)]
fn within_word<S: Simd>(simd: S, byte_sums: u64, entering: u64, leaving: u64) -> u8x64<S> {
    let later: u8x64<S> = u64x8::splat(simd, 0x0080_C0E0_F0F8_FCFE).bitcast();
    spread(simd, byte_sums) - (spread(simd, entering) & later).count_ones()
        + (spread(simd, leaving) & later).count_ones()
}

/// Each byte of a word, eight times.
#[inline(always)]
fn spread<S: Simd>(simd: S, word: u64) -> u8x64<S> {
    const EACH: u64 = 0x0101_0101_0101_0101;
    let places = u64x8::load_array(
        simd,
        [0, EACH, 2 * EACH, 3 * EACH, 4 * EACH, 5 * EACH, 6 * EACH, 7 * EACH],
    );
    u64x8::splat(simd, word)
        .bitcast::<u8x64<S>>()
        .swizzle_dyn_within_blocks(places.bitcast::<u8x64<S>>())
}
