//! How a window's count changes as it moves by one cell. Twin of
//! `shaders/window_steps_packed.wgsl`.
//!
//! Both ways read `cells`: the band's bytes from the top row of the window before it moves.

use fearless_simd::prelude::*;
use fearless_simd::{u8x64, u16x8, u64x8};

use super::planes::{add_carries, full_add};
use super::widen::widen;
use crate::grid::{Shape, Window};

/// A smaller box is quicker by its outline.
pub const LEAST_PREFIX_RADIUS: usize = 2;

/// Enough for the 4,008 bits that the widest outline adds up.
const PLANES: usize = 12;

/// The steps of a piece's windows in one direction.
pub struct Steps(Way);

enum Way {
    Outline(Box<OutlineSteps>),
    Box(BoxSteps),
}

impl Steps {
    /// `left` is the place of the first cell in a padded row, and `stride` its length in words.
    pub fn rightward(window: Window, stride: usize, left: usize, width: usize) -> Self {
        Self(Way::Outline(Box::new(OutlineSteps::new(window, width, |row, reach| {
            let centre = row * stride * 64 + left;
            [centre + reach + 1, centre - reach]
        }))))
    }

    pub fn downward(window: Window, stride: usize, left: usize, width: usize) -> Self {
        if window.shape == Shape::Box && window.radius >= LEAST_PREFIX_RADIUS {
            return Self(Way::Box(BoxSteps::new(window, stride, left, width)));
        }
        Self(Way::Outline(Box::new(OutlineSteps::new(window, width, |column, reach| {
            let place = |row: usize| row * stride * 64 + left + column - window.radius;
            [place(window.radius + reach + 1), place(window.radius - reach)]
        }))))
    }

    /// Not inlined, so that each level has one copy of it.
    #[inline(never)]
    pub fn compute<S: Simd>(&mut self, simd: S, cells: &[u8], steps: &mut [i16]) {
        simd.vectorize(
            #[inline(always)]
            || match &mut self.0 {
                Way::Outline(outline) => outline.compute(simd, cells, steps),
                Way::Box(rows) => rows.compute(simd, cells, steps),
            },
        );
    }
}

/// Steps for any shape: bit-sliced adders sum the outline for a whole vector of cells at once.
///
/// `entering − leaving` is `entering + NOT leaving − pairs`, so one unsigned counter serves.
struct OutlineSteps {
    /// An entering and a leaving cell of the row's first window.
    pairs: Vec<[Place; 2]>,
    planes: [Vec<u64>; PLANES],
    nibbles: Vec<u8>,
}

impl OutlineSteps {
    /// `pair` gives the places, in bits, of the cells that enter and leave one line of the window.
    fn new(window: Window, width: usize, pair: impl Fn(usize, usize) -> [usize; 2]) -> Self {
        let reach = |line: usize| window.reach(line as isize - window.radius as isize);
        let mut pairs: Vec<_> =
            (0..=2 * window.radius).map(|line| pair(line, reach(line)).map(Place::of)).collect();
        // A cell that both enters and leaves changes nothing.
        pairs.resize(pairs.len().next_multiple_of(4), [Place::of(0); 2]);
        let planes = std::array::from_fn(|_| vec![0; width.div_ceil(512) * 8]);
        Self { pairs, planes, nibbles: vec![0; width] }
    }

    #[inline(always)]
    fn compute<S: Simd>(&mut self, simd: S, cells: &[u8], steps: &mut [i16]) {
        let used = (2 * self.pairs.len()).ilog2() as usize + 1;
        for word in (0..steps.len().div_ceil(64)).step_by(8) {
            let sums = add_pairs(simd, &cells[8 * word..], &self.pairs, used);
            for (plane, sum) in self.planes[..used].iter_mut().zip(sums) {
                sum.store_slice(&mut plane[word..word + 8]);
            }
        }
        steps.fill(-(self.pairs.len() as i16));
        for (index, four) in self.planes.chunks(4).take(used.div_ceil(4)).enumerate() {
            widen(simd, [&four[0], &four[1], &four[2], &four[3]], &mut self.nibbles);
            for (step, &nibble) in steps.iter_mut().zip(&self.nibbles) {
                *step += i16::from(nibble) << (4 * index);
            }
        }
    }
}

/// A Harley–Seal counter: eight bits go through a tree of adders, and one carry moves on.
///
/// It takes 512 cells at every level, which spreads the cost of finding each place.
#[inline(always)]
fn add_pairs<S: Simd>(
    simd: S,
    cells: &[u8],
    pairs: &[[Place; 2]],
    used: usize,
) -> [u64x8<S>; PLANES] {
    let zero = u64x8::splat(simd, 0);
    let mut sums = [zero; PLANES];
    let (mut ones, mut twos, mut fours) = (zero, zero, zero);
    for group in pairs.as_chunks::<4>().0 {
        let mut carries = [zero; 4];
        for (carry, [entering, leaving]) in carries.iter_mut().zip(group) {
            (ones, *carry) = full_add(ones, entering.load(simd, cells), !leaving.load(simd, cells));
        }
        let mut carry = add_carries(&mut twos, &mut fours, carries);
        for sum in &mut sums[3..used] {
            (*sum, carry) = (*sum ^ carry, *sum & carry);
        }
    }
    (sums[0], sums[1], sums[2]) = (ones, twos, fours);
    sums
}

/// Where a cell lies: a byte, and the bits below and from it there.
#[derive(Clone, Copy)]
struct Place {
    byte: usize,
    below: u64,
    onward: u64,
}

impl Place {
    fn of(bit: usize) -> Self {
        Self { byte: bit / 8, below: bit as u64 % 8, onward: 8 - bit as u64 % 8 }
    }

    /// The cells from here on: two loads a byte apart, which agree where they overlap.
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S, cells: &[u8]) -> u64x8<S> {
        let bytes = &cells[self.byte..][..65];
        let low: u64x8<S> = u8x64::from_slice(simd, &bytes[..64]).bitcast();
        let high: u64x8<S> = u8x64::from_slice(simd, &bytes[1..]).bitcast();
        (low >> u64x8::splat(simd, self.below)) | (high << u64x8::splat(simd, self.onward))
    }
}

/// For each byte, how many of its lowest 1, 2, … 8 bits are set.
static SET_UP_TO: [[u16; 8]; 256] = {
    let mut table = [[0; 8]; 256];
    let mut entry = 0;
    while entry < 256 * 8 {
        let (byte, bit) = (entry / 8, entry % 8);
        table[byte][bit] = (byte & ((2 << bit) - 1)).count_ones() as u16;
        entry += 1;
    }
    table
};

/// Downward steps for a box, whose cost does not depend on its radius.
///
/// ```text
/// running[x] = the sum before column x of (the entering row − the leaving row)
/// step[x]    = running[x + radius + 1] − running[x − radius]
/// ```
struct BoxSteps {
    /// The place, in bits, of the first leaving cell.
    leaving: usize,
    side: usize,
    row_bytes: usize,
    running: Vec<u16>,
}

impl BoxSteps {
    fn new(window: Window, stride: usize, left: usize, width: usize) -> Self {
        let (leaving, side) = (left - window.radius, 2 * window.radius + 1);
        let running = vec![0; 1 + (leaving % 8 + width + side).next_multiple_of(8)];
        Self { leaving, side, row_bytes: 8 * stride, running }
    }

    #[inline(always)]
    fn compute<S: Simd>(&mut self, simd: S, cells: &[u8], steps: &mut [i16]) {
        let leaving = &cells[self.leaving / 8..];
        let entering = &leaving[self.side * self.row_bytes..];
        let mut before = u16x8::splat(simd, 0);
        let last_lane = u16x8::splat(simd, 0x0F0E).to_bytes();
        let eights = self.running[1..].as_chunks_mut::<8>().0;
        for ((eight, &entering), &leaving) in eights.iter_mut().zip(entering).zip(leaving) {
            let within = u16x8::from_slice(simd, &SET_UP_TO[usize::from(entering)])
                - u16x8::from_slice(simd, &SET_UP_TO[usize::from(leaving)]);
            (before + within).store_slice(eight);
            before += within.swizzle_dyn_within_blocks(last_lane);
        }
        let starts = &self.running[self.leaving % 8..];
        for ((step, &end), &start) in steps.iter_mut().zip(&starts[self.side..]).zip(starts) {
            *step = end.wrapping_sub(start) as i16;
        }
    }
}
