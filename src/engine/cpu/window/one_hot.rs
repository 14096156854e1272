//! A histogram of values that lie close together, by a positional population count.
//!
//! ```text
//! for each group of eight consecutive values in the row's range:
//!     hot[x] = 1 << (value[x] % 8) if value[x] is in the group, else 0
//!     bin[8 × group + n] += the number of cells x whose hot[x] has bit n set
//! ```
//!
//! The last line uses bit-sliced counters. That costs four operations per group for a whole vector
//! of cells, whereas a table costs two for each cell.

use std::sync::Mutex;

use bytemuck::Zeroable;
use fearless_simd::prelude::*;
use fearless_simd::{u8x64, u64x8};

use super::count_type::CountType;
use crate::engine::Reductions;
use crate::engine::cpu::common::aligned::{Aligned, CacheLine};
use crate::engine::cpu::common::planes::{add_carries, full_add};
use crate::engine::cpu::out_of_line;
use crate::workers::lock;

/// The number of groups that have counters at one time.
const SLOTS: usize = 64;
/// The bits in a counter. Two levels of adders update the low six, and carry once per chunk.
const PLANES: usize = 16;
const CHUNK: usize = 64 * 64;

#[derive(Clone, Copy, Zeroable)]
struct Counters {
    /// Plane n holds bit n of each counter.
    planes: [CacheLine; PLANES],
    group: u32,
    chunks: u32,
}

/// Counters for each group in use. Each is drained into the histogram of `reductions`.
pub struct OneHot {
    slots: Vec<Counters>,
    /// For each cell of a chunk: its group, relative to the row's lowest, and its one-hot bit.
    groups: Aligned<u8>,
    bits: Aligned<u8>,
}

impl OneHot {
    pub fn new() -> Self {
        Self {
            slots: bytemuck::zeroed_vec(SLOTS),
            groups: Aligned::zeroed(CHUNK),
            bits: Aligned::zeroed(CHUNK),
        }
    }

    /// Whether this is faster than a table for a row whose values lie in this range.
    pub fn suits<S: Simd>([min, max]: [u32; 2]) -> bool {
        ((max / 8 - min / 8) as usize) < (S::u8s::LEN / 2).min(31)
    }

    #[inline(never)]
    pub fn add<S: Simd, T: CountType>(
        &mut self,
        simd: S,
        values: &[T],
        [min, max]: [u32; 2],
        reductions: &Mutex<Reductions>,
    ) {
        let first = min / 8;
        for chunk in values.chunks(CHUNK) {
            out_of_line!(simd, {
                for (byte, &value) in self.groups.iter_mut().zip(chunk) {
                    let offset = value.minus(T::wrap(8 * first)).get() as u8;
                    *byte = if value == T::NODATA { u8::MAX } else { offset };
                }
            });
            self.groups[chunk.len()..chunk.len().next_multiple_of(512)].fill(u8::MAX);
            self.add_chunk(simd, chunk.len().next_multiple_of(512), [first, max / 8], reductions);
        }
    }

    #[inline(never)]
    fn add_chunk<S: Simd>(
        &mut self,
        simd: S,
        length: usize,
        [first, last]: [u32; 2],
        reductions: &Mutex<Reductions>,
    ) {
        let groups = self.groups[..length].as_chunks_mut::<64>().0;
        let bits = self.bits[..length].as_chunks_mut::<64>().0;
        out_of_line!(simd, {
            // bit = 1 << (offset % 8), by table lookup; group = offset − offset % 8
            let powers: u8x64<S> = u64x8::splat(simd, 0x8040_2010_0804_0201).bitcast();
            for (groups, bits) in groups.iter_mut().zip(&mut *bits) {
                let offsets = u8x64::load_array_ref(simd, groups);
                powers.swizzle_dyn_within_blocks(offsets & 7).store_array(bits);
                (offsets & !7).store_array(groups);
            }
            for group in first..=last {
                let counters = &mut self.slots[group as usize % SLOTS];
                if counters.group != group || counters.chunks == (1 << (PLANES - 6)) - 1 {
                    counters.drain(simd, reductions);
                    counters.group = group;
                }
                counters.add(simd, groups, bits, 8 * (group - first) as u8);
            }
        });
    }

    pub fn finish<S: Simd>(&mut self, simd: S, reductions: &Mutex<Reductions>) {
        self.slots.iter_mut().for_each(|counters| counters.drain(simd, reductions));
    }
}

impl Counters {
    /// Counts the cells of a chunk whose group is `own`.
    #[inline(always)]
    fn add<S: Simd>(&mut self, simd: S, groups: &[[u8; 64]], bits: &[[u8; 64]], own: u8) {
        let zero = u8x64::splat(simd, 0);
        let mut eights = [zero.bitcast(); 8];
        let (low, rest) = self.planes.split_at_mut(3);
        let (middle, high) = rest.split_at_mut(3);
        let mut sums = load_three(simd, low);
        let inputs = groups.as_chunks::<8>().0.iter().zip(bits.as_chunks::<8>().0);
        for (carry, (groups, bits)) in eights.iter_mut().zip(inputs) {
            let mut hot = [zero.bitcast(); 8];
            for (index, hot) in hot.iter_mut().enumerate() {
                let is_own = u8x64::load_array_ref(simd, &groups[index]).simd_eq(own);
                *hot = is_own.select(u8x64::load_array_ref(simd, &bits[index]), zero).bitcast();
            }
            *carry = add_eight(&mut sums, hot);
        }
        store_three(sums, low);
        let mut sums = load_three(simd, middle);
        let mut carry = add_eight(&mut sums, eights);
        store_three(sums, middle);
        for CacheLine(plane) in high {
            let sum = u64x8::load_array_ref(simd, plane);
            (sum ^ carry).store_array(plane);
            carry &= sum;
        }
        self.chunks += 1;
    }

    /// `bin[n] = the sum of 2^p × popcount(bit n of each byte of plane p)`. Resets the counters.
    #[inline(never)]
    fn drain<S: Simd>(&mut self, simd: S, reductions: &Mutex<Reductions>) {
        if self.chunks == 0 {
            return;
        }
        let mut bins = [0; 8];
        out_of_line!(simd, {
            for (bit, bin) in bins.iter_mut().enumerate() {
                let mut sum = u64x8::splat(simd, 0);
                for CacheLine(plane) in self.planes.iter().rev() {
                    let selected =
                        u64x8::load_array_ref(simd, plane) & (0x0101_0101_0101_0101 << bit);
                    sum = sum + sum + selected.count_ones();
                }
                *bin = sum.reduce_sum();
            }
        });
        lock(reductions).totals.histogram.add_bins(8 * self.group as usize, &bins);
        *self = Self::zeroed();
    }
}

#[inline(always)]
fn load_three<S: Simd>(simd: S, planes: &[CacheLine]) -> [u64x8<S>; 3] {
    [
        u64x8::load_array_ref(simd, &planes[0].0),
        u64x8::load_array_ref(simd, &planes[1].0),
        u64x8::load_array_ref(simd, &planes[2].0),
    ]
}

#[inline(always)]
fn store_three<S: Simd>(sums: [u64x8<S>; 3], planes: &mut [CacheLine]) {
    for (sum, CacheLine(plane)) in sums.into_iter().zip(planes) {
        sum.store_array(plane);
    }
}

/// Adds eight bits to a 3-bit counter, in each bit position. Returns the carries, each worth 8.
#[inline(always)]
fn add_eight<S: Simd>([ones, twos, fours]: &mut [u64x8<S>; 3], bits: [u64x8<S>; 8]) -> u64x8<S> {
    let mut carries = [*ones; 4];
    for (pair, carry) in carries.iter_mut().enumerate() {
        (*ones, *carry) = full_add(bits[2 * pair], bits[2 * pair + 1], *ones);
    }
    add_carries(twos, fours, carries)
}
