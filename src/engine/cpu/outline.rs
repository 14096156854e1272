//! Sums of cells at fixed offsets, for a whole row at once. Twin of
//! `shaders/window/outline.wgsl`.
//!
//! The cells come in pairs, one added and one taken away. `added − taken` is
//! `added + NOT taken − 1`, so unsigned bit-sliced adders serve.

use fearless_simd::prelude::*;
use fearless_simd::{u8x64, u64x8};

use super::aligned::Aligned;
use super::count::Count;
use super::out_of_line;
use super::planes::{add_carries, full_add};
use super::widen::widen;

/// Enough for the 4,050 bits that the widest outline adds up.
const PLANES: usize = 12;

/// With so many pairs, adding up those with the same shift first saves more than it costs.
pub const LEAST_GROUPED_PAIRS: usize = 64;

/// A cell's offset from the one whose sum it is in: `[dx, dy]`.
pub type Offset = [isize; 2];

/// Where a cell lies from a row's first: a byte, and the bits below and from it there.
#[derive(Clone, Copy)]
struct BitOffset {
    byte: isize,
    below: u64,
    onward: u64,
}

impl BitOffset {
    fn of(bit: isize) -> Self {
        let below = bit.rem_euclid(8) as u64;
        Self { byte: bit.div_euclid(8), below, onward: 8 - below }
    }

    /// The 512 cells from here on: two loads a byte apart, which agree where they overlap.
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S, bytes: &[u8], origin: usize) -> u64x8<S> {
        let bytes = &bytes[origin.wrapping_add_signed(self.byte)..][..65];
        let low: u64x8<S> = u8x64::from_slice(simd, &bytes[..64]).bitcast();
        let high: u64x8<S> = u8x64::from_slice(simd, &bytes[1..]).bitcast();
        (low >> u64x8::splat(simd, self.below)) | (high << u64x8::splat(simd, self.onward))
    }
}

pub struct Outline {
    /// In fours. If `tree` is used, each four has one shift, and the largest shifts come first.
    pairs: Vec<[BitOffset; 2]>,
    /// The words in a row of sums.
    words: usize,
    /// Plane n holds bit n of each sum.
    planes: Aligned<u64>,
    tree: Option<Carries>,
    nibbles: Aligned<u8>,
}

impl Outline {
    /// For rows of `width` sums, a multiple of 512, on a board whose rows are `stride` words apart.
    pub fn new(pairs: impl Iterator<Item = [Offset; 2]>, stride: usize, width: usize) -> Self {
        let place = |[dx, dy]: Offset| BitOffset::of(64 * stride as isize * dy + dx);
        let mut pairs: Vec<_> = pairs.map(|pair| pair.map(place)).collect();
        let is_grouped =
            pairs.len() >= LEAST_GROUPED_PAIRS && pairs.iter().all(|[a, b]| a.below == b.below);
        // A cell that is both added and taken away changes nothing.
        let pad = |pairs: &mut Vec<_>, bit| {
            pairs.resize(pairs.len().next_multiple_of(4), [BitOffset::of(bit); 2])
        };
        if is_grouped {
            let all = std::mem::take(&mut pairs);
            for shift in (0..8).rev() {
                pairs.extend(all.iter().filter(|pair| pair[0].below == shift));
                pad(&mut pairs, shift as isize);
            }
        }
        pad(&mut pairs, 0);
        // The shifts of a grouped sum draw on the cells just past the row's end.
        let words = width / 64 + if is_grouped { 8 } else { 0 };
        let (planes, tree) =
            (Aligned::zeroed(PLANES * words), is_grouped.then(|| Carries::new(words)));
        Self { pairs, words, planes, tree, nibbles: Aligned::zeroed(3 * width) }
    }

    /// Adds each cell's sum to `sums`. `origin` is the byte of `bytes` that holds the first cell.
    #[inline(never)]
    pub fn add_to<S: Simd, T: Count>(
        &mut self,
        simd: S,
        (bytes, origin): (&[u8], usize),
        sums: &mut [T],
    ) {
        let (nibbles, bias) = (self.find(simd, bytes, origin), T::wrap(self.pairs.len() as u32));
        let (low, rest) = self.nibbles.split_at(sums.len());
        let (middle, high) = rest.split_at(sums.len());
        out_of_line!(simd, {
            let sums = sums.iter_mut().zip(low).zip(middle);
            if nibbles < 3 {
                // With one nibble, the middle ones were never written.
                for ((sum, &low), &middle) in sums {
                    *sum = sum.minus(bias).plus(T::step(low | middle << 4));
                }
            } else {
                for (((sum, &low), &middle), &high) in sums.zip(high) {
                    *sum = sum
                        .minus(bias)
                        .plus(T::step(u16::from_le_bytes([low | middle << 4, high])));
                }
            }
        });
    }

    /// Puts each four bits of the sums in a row of bytes, and says how many rows that takes.
    #[inline(never)]
    fn find<S: Simd>(&mut self, simd: S, bytes: &[u8], origin: usize) -> usize {
        let (used, words) = ((2 * self.pairs.len()).ilog2() as usize + 1, self.words);
        out_of_line!(simd, {
            if let Some(tree) = &mut self.tree {
                tree.add_pairs(simd, bytes, origin, &self.pairs, &mut self.planes);
            } else {
                for word in (0..words).step_by(8) {
                    let sums = add_pairs(simd, bytes, origin + 8 * word, &self.pairs, used);
                    for (plane, sum) in sums[..used].iter().enumerate() {
                        sum.store_slice(&mut self.planes[plane * words + word..][..8]);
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
        used.div_ceil(4)
    }
}

/// A Harley–Seal counter: eight bits go through a tree of adders, and one carry moves on.
///
/// It takes 512 cells at every level, which spreads the cost of finding each place.
#[inline(always)]
fn add_pairs<S: Simd>(
    simd: S,
    bytes: &[u8],
    origin: usize,
    pairs: &[[BitOffset; 2]],
    used: usize,
) -> [u64x8<S>; PLANES] {
    let zero = u64x8::splat(simd, 0);
    let mut sums = [zero; PLANES];
    let (mut ones, mut twos, mut fours) = (zero, zero, zero);
    for group in pairs.as_chunks::<4>().0 {
        let mut carries = [zero; 4];
        for (carry, [added, taken]) in carries.iter_mut().zip(group) {
            (ones, *carry) =
                full_add(ones, added.load(simd, bytes, origin), !taken.load(simd, bytes, origin));
        }
        let mut carry = add_carries(&mut twos, &mut fours, carries);
        for sum in &mut sums[3..used] {
            (*sum, carry) = (*sum ^ carry, *sum & carry);
        }
    }
    (sums[0], sums[1], sums[2]) = (ones, twos, fours);
    sums
}

/// The same counter on whole rows, with no shift of any cell's bits.
///
/// ```text
/// for each shift, from 7 down to 0:
///     move all that is summed so far by one cell
///     add the rows of the cells with this shift, each read from the start of its byte
/// ```
///
/// Eight rows at a time go into three planes and give a row of carries. Eight of those go into
/// the next three planes in the same way.
struct Carries {
    words: usize,
    /// For each level above the first, eight rows; the last level has none to fill.
    rows: [Aligned<u64>; 4],
    waiting: [usize; 4],
}

impl Carries {
    fn new(words: usize) -> Self {
        Self {
            words,
            rows: [8, 8, 8, 1].map(|rows| Aligned::zeroed(rows * words)),
            waiting: [0; 4],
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
        let (words, used) = (self.words, (2 * pairs.len()).ilog2() as usize + 1);
        planes.fill(0);
        let mut shift = pairs[0][0].below;
        for group in pairs.as_chunks::<4>().0 {
            for _ in group[0][0].below..shift {
                self.shift(simd, &mut planes[..used * words]);
            }
            shift = group[0][0].below;
            let mut rows = [bytes; 8];
            for (row, place) in rows.iter_mut().zip(group.as_flattened()) {
                *row = &bytes[origin.wrapping_add_signed(place.byte)..];
            }
            let carries = &mut self.rows[0][self.waiting[0] * words..][..words];
            add_eight::<S, true>(simd, rows, &mut planes[..3 * words], carries);
            self.waiting[0] += 1;
            for level in 0..3 {
                if self.waiting[level] == 8 {
                    self.carry(simd, level, planes);
                }
            }
        }
        for _ in 0..shift {
            self.shift(simd, &mut planes[..used * words]);
        }
        for level in 0..3 {
            if self.waiting[level] > 0 {
                self.rows[level][self.waiting[level] * words..].fill(0);
                self.carry(simd, level, planes);
            }
        }
    }

    /// Adds one level's eight rows of carries to the next three planes.
    #[inline(never)]
    fn carry<S: Simd>(&mut self, simd: S, level: usize, planes: &mut [u64]) {
        let (words, (full, next)) = (self.words, self.rows.split_at_mut(level + 1));
        let rows = std::array::from_fn(|row| bytemuck::cast_slice(&full[level][row * words..]));
        let carries = &mut next[0][self.waiting[level + 1] * words..][..words];
        let planes = &mut planes[3 * (level + 1) * words..][..3 * words];
        out_of_line!(simd, add_eight::<S, false>(simd, rows, planes, carries));
        self.waiting[level] = 0;
        self.waiting[level + 1] += usize::from(level < 2);
    }

    /// Moves every sum one cell to the left. A row's last cell gets the next row's first, which no
    /// sum that is kept will reach.
    #[inline(always)]
    fn shift<S: Simd>(&mut self, _: S, planes: &mut [u64]) {
        let waiting = self
            .rows
            .iter_mut()
            .zip(self.waiting)
            .map(|(rows, count)| &mut rows[..count * self.words]);
        for rows in waiting.chain([planes]) {
            for word in 1..rows.len() {
                rows[word - 1] = rows[word - 1] >> 1 | rows[word] << 63;
            }
        }
    }
}

/// Adds eight rows, every other one inverted if they are `PAIRS`, to three planes.
#[inline(always)]
fn add_eight<S: Simd, const PAIRS: bool>(
    simd: S,
    mut rows: [&[u8]; 8],
    planes: &mut [u64],
    carries: &mut [u64],
) {
    let (words, lanes) = (carries.len(), S::u64s::LEN);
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
        let (mut one, mut two, mut four) = (
            S::u64s::from_slice(simd, ones),
            S::u64s::from_slice(simd, twos),
            S::u64s::from_slice(simd, fours),
        );
        let mut carried = [one; 4];
        for (pair, carry) in carried.iter_mut().enumerate() {
            let added: S::u64s = S::u8s::from_slice(simd, &rows[2 * pair][bytes.clone()]).bitcast();
            let other: S::u64s =
                S::u8s::from_slice(simd, &rows[2 * pair + 1][bytes.clone()]).bitcast();
            // The pair's own gates come first, so that only two wait for the running sum.
            (one, *carry) = full_add(added, if PAIRS { !other } else { other }, one);
        }
        add_carries(&mut two, &mut four, carried).store_slice(eights);
        one.store_slice(ones);
        two.store_slice(twos);
        four.store_slice(fours);
    }
}
