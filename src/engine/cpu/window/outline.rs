//! Sums the cells at fixed offsets, for a whole row at once. Twin of `shaders/window/outline.wgsl`.
//!
//! ```text
//! for each pair of offsets:
//!     sum[x] += cell[x + added] − cell[x + subtracted]
//! ```
//!
//! For bits, `a − b` is `a + NOT b − 1`. So unsigned bit-sliced adders do the work, and the number
//! of pairs is subtracted at the end.

use fearless_simd::prelude::*;

use super::count_type::CountType;
use crate::engine::cpu::common::aligned::Aligned;
use crate::engine::cpu::common::planes::{add_carries, full_add};
use crate::engine::cpu::common::widen::{widen, widen_eight};
use crate::engine::cpu::out_of_line;

const PLANES: usize = 12;
/// The maximum pairs in a batch. Each adds up to 2, and padding adds up to 24 pairs, so the sum
/// fits in `PLANES` bits. The largest disc needs only one batch.
const BATCH_PAIRS: usize = (1 << PLANES) / 2 - 25;

/// From this many pairs on, grouping them by bit shift is faster. See [`GroupedCounter`].
pub const MIN_GROUPED_PAIRS: usize = 64;

/// `[dx, dy]`
pub type Offset = [i16; 2];

/// An offset of `8 × byte + shift` bits. `complement` is `8 − shift`.
#[derive(Clone, Copy)]
struct BitOffset {
    byte: isize,
    shift: u64,
    complement: u64,
}

impl BitOffset {
    fn of(bit: isize) -> Self {
        let shift = bit.rem_euclid(8) as u64;
        Self { byte: bit.div_euclid(8), shift, complement: 8 - shift }
    }

    /// Loads a vector of cells at this offset, by combining two loads that are one byte apart.
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S, bytes: &[u8], origin: usize) -> S::u64s {
        let bytes = &bytes[origin.wrapping_add_signed(self.byte)..][..=S::u8s::LEN];
        let low: S::u64s = S::u8s::from_slice(simd, &bytes[..S::u8s::LEN]).bitcast();
        let high: S::u64s = S::u8s::from_slice(simd, &bytes[1..]).bitcast();
        (low >> S::u64s::splat(simd, self.shift)) | (high << S::u64s::splat(simd, self.complement))
    }
}

pub struct PairSums {
    /// Pairs in groups of four. With `grouped`, each group has one shift, largest shifts first.
    batches: Vec<Vec<[BitOffset; 2]>>,
    /// The number of planes that the largest batch needs.
    used: usize,
    /// The words in a row of sums.
    words: usize,
    /// Plane n holds bit n of each sum.
    planes: Aligned<u64>,
    grouped: Option<GroupedCounter>,
    /// The sums as three rows of bytes, which hold their low, middle and high four bits.
    nibbles: Aligned<u8>,
}

impl PairSums {
    /// For rows of `width` sums, a multiple of 512, on a board whose rows are `stride` words apart.
    pub fn new(pairs: impl Iterator<Item = [Offset; 2]>, stride: usize, width: usize) -> Self {
        let offset = |[dx, dy]: Offset| {
            BitOffset::of(64 * stride as isize * isize::from(dy) + isize::from(dx))
        };
        let pairs: Vec<_> = pairs.collect();
        let is_grouped = pairs.len() >= MIN_GROUPED_PAIRS
            && pairs.iter().all(|&[a, b]| offset(a).shift == offset(b).shift);
        let batch = |pairs: &[[Offset; 2]]| {
            pad_to_fours(pairs.iter().map(|pair| pair.map(offset)).collect(), is_grouped)
        };
        let batches: Vec<_> = pairs.chunks(BATCH_PAIRS).map(batch).collect();
        let used = (2 * batches.iter().map(Vec::len).fold(4, usize::max)).ilog2() as usize + 1;
        // A grouped sum shifts in cells from just past the row's end.
        let words = width / 64 + if is_grouped { 8 } else { 0 };
        let planes = Aligned::zeroed(PLANES * words);
        let grouped = is_grouped.then(|| GroupedCounter::new(words));
        Self { batches, used, words, planes, grouped, nibbles: Aligned::zeroed(3 * width) }
    }

    /// Adds each cell's sum to `sums`. `origin` is the byte of `bytes` that holds the first cell.
    #[inline(never)]
    pub fn add_to<S: Simd, T: CountType>(
        &mut self,
        simd: S,
        (bytes, origin): (&[u8], usize),
        sums: &mut [T],
    ) {
        if let ([pairs], None, ..=8) = (&self.batches[..], &self.grouped, self.used) {
            return out_of_line!(simd, add_few_pairs(simd, bytes, origin, pairs, sums));
        }
        for batch in 0..self.batches.len() {
            self.sum_batch(simd, batch, bytes, origin);
            self.add_nibbles(simd, T::wrap(self.batches[batch].len() as u32), sums);
        }
    }

    #[inline(always)]
    fn add_nibbles<S: Simd, T: CountType>(&self, simd: S, bias: T, sums: &mut [T]) {
        let nibbles = self.used.div_ceil(4);
        let (low, rest) = self.nibbles.split_at(sums.len());
        let (middle, high) = rest.split_at(sums.len());
        out_of_line!(simd, {
            let sums = sums.iter_mut().zip(low).zip(middle);
            if nibbles < 3 {
                // If only the low nibble is in use, the middle one is still zero.
                for ((sum, &low), &middle) in sums {
                    *sum = sum.minus(bias).plus(T::delta(low | middle << 4));
                }
            } else {
                for (((sum, &low), &middle), &high) in sums.zip(high) {
                    *sum = sum
                        .minus(bias)
                        .plus(T::delta(u16::from_le_bytes([low | middle << 4, high])));
                }
            }
        });
    }

    /// Sums one batch into `planes`, and widens those into `nibbles`.
    #[inline(never)]
    fn sum_batch<S: Simd>(&mut self, simd: S, batch: usize, bytes: &[u8], origin: usize) {
        let pairs = &self.batches[batch][..];
        let Self { used, words, .. } = *self;
        out_of_line!(simd, {
            if let Some(grouped) = &mut self.grouped {
                grouped.add_pairs(simd, bytes, origin, pairs, &mut self.planes);
            } else {
                for word in (0..words).step_by(S::u64s::LEN) {
                    let sums = add_pairs(simd, bytes, origin + 8 * word, pairs, used);
                    for (plane, sum) in sums[..used].iter().enumerate() {
                        sum.store_slice(&mut self.planes[plane * words + word..][..S::u64s::LEN]);
                    }
                }
            }
            let width = self.nibbles.len() / 3;
            let rows = self.planes.chunks(4 * words).zip(self.nibbles.chunks_mut(width));
            for (four, nibbles) in rows.take(used.div_ceil(4)) {
                widen(
                    simd,
                    [four, &four[words..], &four[2 * words..], &four[3 * words..]],
                    nibbles,
                );
            }
        });
    }
}

/// Pads the pairs to a multiple of four. If `is_grouped`, sorts them by shift and pads each shift.
fn pad_to_fours(mut pairs: Vec<[BitOffset; 2]>, is_grouped: bool) -> Vec<[BitOffset; 2]> {
    // A cell that is both added and subtracted changes nothing.
    let pad = |pairs: &mut Vec<_>, bit| {
        pairs.resize(pairs.len().next_multiple_of(4), [BitOffset::of(bit); 2]);
    };
    if is_grouped {
        let all = std::mem::take(&mut pairs);
        for shift in (0..8).rev() {
            pairs.extend(all.iter().filter(|pair| pair[0].shift == shift));
            pad(&mut pairs, shift as isize);
        }
    }
    pad(&mut pairs, 0);
    pairs
}

/// Adds sums that fit in a byte. They go straight from registers to `sums`, in one pass over the row.
#[inline(always)]
fn add_few_pairs<S: Simd, T: CountType>(
    simd: S,
    bytes: &[u8],
    origin: usize,
    pairs: &[[BitOffset; 2]],
    sums: &mut [T],
) {
    let bias = T::wrap(pairs.len() as u32);
    let mut deltas = [0; 512];
    let deltas = &mut deltas[..8 * S::u8s::LEN];
    for (index, sums) in sums.chunks_exact_mut(deltas.len()).enumerate() {
        let [planes @ .., _, _, _, _] =
            add_pairs(simd, bytes, origin + index * S::u8s::LEN, pairs, 8);
        widen_eight::<S>(planes, deltas);
        for (sum, &delta) in sums.iter_mut().zip(&*deltas) {
            *sum = sum.minus(bias).plus(T::delta(delta));
        }
    }
}

/// Sums the pairs for a vector of cells with a Harley–Seal counter: a tree of adders takes eight inputs at
/// a time, so that only one carry ripples through the higher planes.
#[inline(always)]
fn add_pairs<S: Simd>(
    simd: S,
    bytes: &[u8],
    origin: usize,
    pairs: &[[BitOffset; 2]],
    used: usize,
) -> [S::u64s; PLANES] {
    let zero = S::u64s::splat(simd, 0);
    let mut sums = [zero; PLANES];
    let (mut ones, mut twos, mut fours) = (zero, zero, zero);
    for group in pairs.as_chunks::<4>().0 {
        let mut carries = [zero; 4];
        for (carry, [added, subtracted]) in carries.iter_mut().zip(group) {
            (ones, *carry) = full_add(
                ones,
                added.load(simd, bytes, origin),
                !subtracted.load(simd, bytes, origin),
            );
        }
        let mut carry = add_carries(&mut twos, &mut fours, carries);
        for sum in &mut sums[3..used] {
            (*sum, carry) = (*sum ^ carry, *sum & carry);
        }
    }
    (sums[0], sums[1], sums[2]) = (ones, twos, fours);
    sums
}

/// A Harley–Seal counter on whole rows, which shifts the sums instead of each input.
///
/// ```text
/// for each shift, from 7 down to 0:
///     shift the sums so far by one cell
///     add the rows of the offsets with this shift, each read from a byte boundary
/// ```
///
/// Each level adds eight rows to three planes, and yields one row of carries for the next level.
struct GroupedCounter {
    words: usize,
    /// The rows of carries out of each level. The last level's are always zero, and are discarded.
    rows: [Aligned<u64>; 4],
    /// How many of each level's rows have yet to be added to the next level.
    pending: [usize; 4],
}

impl GroupedCounter {
    fn new(words: usize) -> Self {
        Self {
            words,
            rows: [8, 8, 8, 1].map(|rows| Aligned::zeroed(rows * words)),
            pending: [0; 4],
        }
    }

    #[inline(always)]
    fn add_pairs<S: Simd>(
        &mut self,
        simd: S,
        bytes: &[u8],
        origin: usize,
        pairs: &[[BitOffset; 2]],
        planes: &mut [u64],
    ) {
        let words = self.words;
        let used = (2 * pairs.len()).ilog2() as usize + 1;
        planes.fill(0);
        let mut shift = pairs[0][0].shift;
        for group in pairs.as_chunks::<4>().0 {
            for _ in group[0][0].shift..shift {
                self.shift(simd, &mut planes[..used * words]);
            }
            shift = group[0][0].shift;
            let mut rows = [bytes; 8];
            for (row, offset) in rows.iter_mut().zip(group.as_flattened()) {
                *row = &bytes[origin.wrapping_add_signed(offset.byte)..];
            }
            let carries = &mut self.rows[0][self.pending[0] * words..][..words];
            add_eight::<S, true>(simd, rows, &mut planes[..3 * words], carries);
            self.pending[0] += 1;
            for level in 0..3 {
                if self.pending[level] == 8 {
                    self.carry(simd, level, planes);
                }
            }
        }
        for _ in 0..shift {
            self.shift(simd, &mut planes[..used * words]);
        }
        for level in 0..3 {
            if self.pending[level] > 0 {
                self.rows[level][self.pending[level] * words..].fill(0);
                self.carry(simd, level, planes);
            }
        }
    }

    /// Adds one level's eight rows of carries to the next three planes.
    #[inline(never)]
    fn carry<S: Simd>(&mut self, simd: S, level: usize, planes: &mut [u64]) {
        let words = self.words;
        let (full, next) = self.rows.split_at_mut(level + 1);
        let rows = std::array::from_fn(|row| bytemuck::cast_slice(&full[level][row * words..]));
        let carries = &mut next[0][self.pending[level + 1] * words..][..words];
        let planes = &mut planes[3 * (level + 1) * words..][..3 * words];
        out_of_line!(simd, add_eight::<S, false>(simd, rows, planes, carries));
        self.pending[level] = 0;
        self.pending[level + 1] += usize::from(level < 2);
    }

    /// Shifts every sum one cell to the left. A row's last cell receives the next row's first, but
    /// that error stays in the padding.
    #[inline(always)]
    fn shift<S: Simd>(&mut self, _: S, planes: &mut [u64]) {
        let pending = self
            .rows
            .iter_mut()
            .zip(self.pending)
            .map(|(rows, count)| &mut rows[..count * self.words]);
        for rows in pending.chain([planes]) {
            for word in 1..rows.len() {
                rows[word - 1] = rows[word - 1] >> 1 | rows[word] << 63;
            }
        }
    }
}

/// Adds eight rows to three planes. If `PAIRS` is true, every second row is inverted first.
#[inline(always)]
fn add_eight<S: Simd, const PAIRS: bool>(
    simd: S,
    mut rows: [&[u8]; 8],
    planes: &mut [u64],
    carries: &mut [u64],
) {
    let words = carries.len();
    let lanes = S::u64s::LEN;
    for row in &mut rows {
        *row = &row[..8 * words];
    }
    let (ones, rest) = planes.split_at_mut(words);
    let (twos, fours) = rest.split_at_mut(words);
    let sums = ones
        .chunks_exact_mut(lanes)
        .zip(twos.chunks_exact_mut(lanes))
        .zip(fours.chunks_exact_mut(lanes));
    for (index, (((ones, twos), fours), eights)) in
        sums.zip(carries.chunks_exact_mut(lanes)).enumerate()
    {
        let bytes = 8 * lanes * index..8 * lanes * (index + 1);
        let mut one = S::u64s::from_slice(simd, ones);
        let mut two = S::u64s::from_slice(simd, twos);
        let mut four = S::u64s::from_slice(simd, fours);
        let mut carried = [one; 4];
        for (pair, carry) in carried.iter_mut().enumerate() {
            let added: S::u64s = S::u8s::from_slice(simd, &rows[2 * pair][bytes.clone()]).bitcast();
            let other: S::u64s =
                S::u8s::from_slice(simd, &rows[2 * pair + 1][bytes.clone()]).bitcast();
            // The running sum is the last operand, so only two operations depend on it.
            (one, *carry) = full_add(added, if PAIRS { !other } else { other }, one);
        }
        add_carries(&mut two, &mut four, carried).store_slice(eights);
        one.store_slice(ones);
        two.store_slice(twos);
        four.store_slice(fours);
    }
}
