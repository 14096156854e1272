//! Random number generators. They are implemented here because their output must never change.

use fearless_simd::prelude::*;
use fearless_simd::u64x8;

/// Reserved stream numbers. A row's stream has the row's number, which is far lower.
pub const LANDSCAPE_STREAM: u64 = u64::MAX;
pub const FLIP_STREAM: u64 = u64::MAX - 1;

const GOLDEN_GAMMA: u64 = 0x9E37_79B9_7F4A_7C15;

/// SplitMix64's finaliser: each bit of the result depends on every bit of the input.
#[inline(always)]
pub fn mix(mut bits: u64) -> u64 {
    bits = (bits ^ bits >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    bits ^ bits >> 31
}

/// Steele, Lea and Flood's SplitMix64.
pub struct SplitMix(pub u64);

impl SplitMix {
    #[inline(always)]
    pub fn new(seed: u64, stream: u64) -> Self {
        Self(mix(Self(seed).next() ^ mix(stream)))
    }

    #[inline(always)]
    pub fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(GOLDEN_GAMMA);
        mix(self.0)
    }

    #[inline(always)]
    pub fn skip(&mut self, outputs: u64) {
        self.0 = self.0.wrapping_add(GOLDEN_GAMMA.wrapping_mul(outputs));
    }

    /// Returns a uniformly random number below `bound`.
    pub fn below(&mut self, bound: u64) -> u64 {
        let mask = bound.next_power_of_two() - 1;
        loop {
            let number = self.next() & mask;
            if number < bound {
                return number;
            }
        }
    }
}

/// Eight of Blackman and Vigna's xoshiro256++ generators, one in each SIMD lane.
pub struct Lanes<S: Simd>([u64x8<S>; 4]);

impl<S: Simd> Lanes<S> {
    #[inline(always)]
    pub fn new(simd: S, seeds: &mut SplitMix) -> Self {
        let mut state = [u64x8::splat(simd, 0); 4];
        for word in &mut state {
            let mut lanes = [0; 8];
            for lane in &mut lanes {
                *lane = seeds.next();
            }
            *word = u64x8::load_array(simd, lanes);
        }
        Self(state)
    }

    #[inline(always)]
    pub fn next(&mut self) -> u64x8<S> {
        let [a, b, c, d] = self.0;
        let (ac, bd) = (a ^ c, b ^ d);
        self.0 = [a ^ bd, b ^ ac, ac ^ (b << 17), rotate_left(bd, 45)];
        rotate_left(a + d, 23) + a
    }

    #[inline(always)]
    pub fn skip(&mut self, jump: Jump) {
        let mut sum = [u64x8::splat(self.0[0].token(), 0); 4];
        for power in 0..Jump::TERMS {
            // if the polynomial has the term x^power: sum ^= state
            let mask = jump.term(power).wrapping_neg();
            for (sum, word) in sum.iter_mut().zip(self.0) {
                *sum ^= word & mask;
            }
            self.next();
        }
        self.0 = sum;
    }
}

/// A polynomial that skips any number of xoshiro256's outputs in the time of 256.
///
/// The state's update is linear over GF(2), so the state after n updates is the XOR of some of the
/// first 256 states. The terms of x^n, modulo the update's characteristic polynomial, say which.
#[derive(Debug, Clone, Copy)]
pub struct Jump([u64; 4]);

impl Jump {
    pub const TERMS: usize = 256;
    /// The characteristic polynomial, without its term x^256.
    const MODULUS: Self = Self([
        0x9D11_6F2B_B0F0_F001,
        0x0280_002B_CEFD_1A5E,
        0x04B4_EDCF_2625_9F85,
        0x0003_C03C_3F3E_CB19,
    ]);

    /// Computes x^`outputs` by square-and-multiply.
    pub fn new(outputs: u64) -> Self {
        let digits = (0..u64::BITS - outputs.leading_zeros()).rev();
        digits.fold(Self([1, 0, 0, 0]), |power, digit| match outputs >> digit & 1 {
            0 => power.squared(),
            _ => power.squared().times_x(),
        })
    }

    #[inline(always)]
    fn term(self, power: usize) -> u64 {
        self.0[power / 64] >> (power % 64) & 1
    }

    fn squared(self) -> Self {
        let powers = (0..Self::TERMS).rev();
        powers.fold(Self([0; 4]), |sum, power| sum.times_x().plus(self, self.term(power)))
    }

    fn times_x(self) -> Self {
        let [a, b, c, d] = self.0;
        let shifted = Self([a << 1, b << 1 | a >> 63, c << 1 | b >> 63, d << 1 | c >> 63]);
        shifted.plus(Self::MODULUS, d >> 63)
    }

    /// Adds `other` if `times` is 1, and nothing if it is 0.
    fn plus(self, other: Self, times: u64) -> Self {
        Self(std::array::from_fn(|word| self.0[word] ^ (other.0[word] * times)))
    }
}

#[inline(always)]
fn rotate_left<S: Simd>(words: u64x8<S>, bits: u32) -> u64x8<S> {
    (words << bits) | (words >> (64 - bits))
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};

    use super::*;

    #[test]
    fn split_mix_matches_the_reference_sequence() {
        let mut random = SplitMix(1_234_567);
        let expected = [6_457_827_717_110_365_317, 3_203_168_211_198_807_973];
        assert_eq!([random.next(), random.next()], expected);
    }

    #[test]
    fn skipping_outputs_equals_generating_them() {
        fn next_output<S: Simd>(simd: S, generated: u64, skipped: u64) -> ([u64; 8], u64) {
            let mut seeds = SplitMix(9);
            let mut lanes = Lanes::new(simd, &mut seeds);
            for _ in 0..generated {
                lanes.next();
                seeds.next();
            }
            if skipped > 0 {
                lanes.skip(Jump::new(skipped));
                seeds.skip(skipped);
            }
            (lanes.next().to_array(), seeds.next())
        }
        for count in [1, 255, 256, 257, 100_003] {
            dispatch!(Level::new(), simd => {
                assert_eq!(next_output(simd, 0, count), next_output(simd, count, 0), "{count}");
            });
        }
    }

    #[test]
    fn lanes_match_the_reference_sequence() {
        fn first_outputs<S: Simd>(simd: S) -> [[u64; 8]; 4] {
            let mut lanes = Lanes([1, 2, 3, 4].map(|word| u64x8::splat(simd, word)));
            std::array::from_fn(|_| lanes.next().to_array())
        }
        let expected = [41_943_041, 58_720_359, 3_588_806_011_781_223, 3_591_011_842_654_386];
        assert_eq!(dispatch!(Level::new(), simd => first_outputs(simd)), expected.map(|n| [n; 8]));
    }
}
