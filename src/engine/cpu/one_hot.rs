//! A histogram of values that lie close together, by a positional population count.
//!
//! ```text
//! for each group of eight values that the row's range touches:
//!     give each cell a byte, with bit n set if it has the group's value n
//!     add those bytes up in bit-sliced counters, a vector of cells at a time
//! ```
//!
//! That is four vector operations for each group, where a table takes two scalar ones for each cell.

use bytemuck::Zeroable;
use fearless_simd::prelude::*;
use fearless_simd::{u8x64, u64x8};

use super::aligned::{Aligned, CacheLine};
use super::count::Count;
use super::out_of_line;
use super::planes::{add_carries, full_add};

/// The groups that have counters at one time.
const SLOTS: usize = 64;
/// Two rounds of adders fill the first six planes. Each run of cells carries once into the rest.
const PLANES: usize = 16;
const RUN: usize = 64 * 64;

#[derive(Clone, Copy, Zeroable)]
struct Counters {
    /// Plane n holds bit n of each counter.
    planes: [CacheLine; PLANES],
    group: u32,
    runs: u32,
}

pub struct OneHot {
    slots: Vec<Counters>,
    /// For each cell of a run: its group, counted from the row's first, and its bit in that group.
    groups: Aligned<u8>,
    bits: Aligned<u8>,
}

impl OneHot {
    pub fn new() -> Self {
        let (groups, bits) = (Aligned::zeroed(RUN), Aligned::zeroed(RUN));
        Self { slots: bytemuck::zeroed_vec(SLOTS), groups, bits }
    }

    /// Whether this is the quicker way for a row with such values.
    pub fn suits<S: Simd>([least, most]: [u32; 2]) -> bool {
        ((most / 8 - least / 8) as usize) < (S::u8s::LEN / 2).min(31)
    }

    /// `spill` gets the first of eight values and their bins, whenever counters must be emptied.
    #[inline(never)]
    pub fn add<S: Simd, T: Count>(
        &mut self,
        simd: S,
        values: &[T],
        [least, most]: [u32; 2],
        spill: &mut dyn FnMut(u32, [u64; 8]),
    ) {
        let first = least / 8;
        for run in values.chunks(RUN) {
            out_of_line!(simd, {
                for (byte, &value) in self.groups.iter_mut().zip(run) {
                    let offset = value.minus(T::wrap(8 * first)).get() as u8;
                    *byte = if value == T::NODATA { u8::MAX } else { offset };
                }
            });
            self.groups[run.len()..run.len().next_multiple_of(512)].fill(u8::MAX);
            self.add_run(simd, run.len().next_multiple_of(512), [first, most / 8], spill);
        }
    }

    #[inline(never)]
    fn add_run<S: Simd>(
        &mut self,
        simd: S,
        length: usize,
        [first, last]: [u32; 2],
        spill: &mut dyn FnMut(u32, [u64; 8]),
    ) {
        let groups = self.groups[..length].as_chunks_mut::<64>().0;
        let bits = self.bits[..length].as_chunks_mut::<64>().0;
        out_of_line!(simd, {
            let powers: u8x64<S> = u64x8::splat(simd, 0x8040_2010_0804_0201).bitcast();
            for (groups, bits) in groups.iter_mut().zip(&mut *bits) {
                let offsets = u8x64::load_array_ref(simd, groups);
                powers.swizzle_dyn_within_blocks(offsets & 7).store_array(bits);
                (offsets & !7).store_array(groups);
            }
            for group in first..=last {
                let counters = &mut self.slots[group as usize % SLOTS];
                if counters.group != group || counters.runs == (1 << (PLANES - 6)) - 1 {
                    counters.empty(simd, spill);
                    counters.group = group;
                }
                counters.add(simd, groups, bits, 8 * (group - first) as u8);
            }
        });
    }

    pub fn finish<S: Simd>(&mut self, simd: S, spill: &mut dyn FnMut(u32, [u64; 8])) {
        self.slots.iter_mut().for_each(|counters| counters.empty(simd, spill));
    }
}

impl Counters {
    #[inline(always)]
    fn add<S: Simd>(&mut self, simd: S, groups: &[[u8; 64]], bits: &[[u8; 64]], own: u8) {
        let zero = u8x64::splat(simd, 0);
        let mut eights = [zero.bitcast(); 8];
        let (low, rest) = self.planes.split_at_mut(3);
        let (middle, high) = rest.split_at_mut(3);
        let mut sums = load_three(simd, low);
        let blocks = groups.as_chunks::<8>().0.iter().zip(bits.as_chunks::<8>().0);
        for (carry, (groups, bits)) in eights.iter_mut().zip(blocks) {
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
        self.runs += 1;
    }

    #[inline(never)]
    fn empty<S: Simd>(&mut self, simd: S, spill: &mut dyn FnMut(u32, [u64; 8])) {
        if self.runs == 0 {
            return;
        }
        let mut bins = [0; 8];
        out_of_line!(simd, {
            for (bit, bin) in bins.iter_mut().enumerate() {
                let mut sum = u64x8::splat(simd, 0);
                for CacheLine(plane) in self.planes.iter().rev() {
                    let these = u64x8::load_array_ref(simd, plane) & (0x0101_0101_0101_0101 << bit);
                    sum = sum + sum + these.count_ones();
                }
                *bin = sum.reduce_sum();
            }
        });
        spill(8 * self.group, bins);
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

/// Adds eight bits in each position to a counter of three, and gives its carry.
#[inline(always)]
fn add_eight<S: Simd>([ones, twos, fours]: &mut [u64x8<S>; 3], bits: [u64x8<S>; 8]) -> u64x8<S> {
    let mut carries = [*ones; 4];
    for (pair, carry) in carries.iter_mut().enumerate() {
        (*ones, *carry) = full_add(bits[2 * pair], bits[2 * pair + 1], *ones);
    }
    add_carries(twos, fours, carries)
}
