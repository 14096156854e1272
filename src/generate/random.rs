//! Sources of random bits. They are written out here because they may never change.

use fearless_simd::prelude::*;
use fearless_simd::u64x8;

/// What a stream of a seed is for. A row's stream has the row's number, which is far lower.
pub const LANDSCAPE_STREAM: u64 = u64::MAX;
pub const MENDING_STREAM: u64 = u64::MAX - 1;

const GOLDEN_GAMMA: u64 = 0x9E37_79B9_7F4A_7C15;

/// SplitMix64's finaliser: each bit of the result depends on every bit given.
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
        Self(mix(Self(seed).draw() ^ mix(stream)))
    }

    #[inline(always)]
    pub fn draw(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(GOLDEN_GAMMA);
        mix(self.0)
    }

    #[inline(always)]
    pub fn skip(&mut self, draws: u64) {
        self.0 = self.0.wrapping_add(GOLDEN_GAMMA.wrapping_mul(draws));
    }

    /// Every number below `bound` is as likely.
    pub fn below(&mut self, bound: u64) -> u64 {
        let mask = bound.next_power_of_two() - 1;
        loop {
            let number = self.draw() & mask;
            if number < bound {
                return number;
            }
        }
    }
}

/// Eight of Blackman and Vigna's xoshiro256++, side by side.
pub struct Lanes<S: Simd>([u64x8<S>; 4]);

impl<S: Simd> Lanes<S> {
    #[inline(always)]
    pub fn new(simd: S, seeds: &mut SplitMix) -> Self {
        let mut state = [u64x8::splat(simd, 0); 4];
        for word in &mut state {
            let mut lanes = [0; 8];
            for lane in &mut lanes {
                *lane = seeds.draw();
            }
            *word = u64x8::load_array(simd, lanes);
        }
        Self(state)
    }

    #[inline(always)]
    pub fn draw(&mut self) -> u64x8<S> {
        let [a, b, c, d] = self.0;
        let (ac, bd) = (a ^ c, b ^ d);
        self.0 = [a ^ bd, b ^ ac, ac ^ (b << 17), rotate_left(bd, 45)];
        rotate_left(a + d, 23) + a
    }

    #[inline(always)]
    pub fn skip(&mut self, jump: Jump) {
        let mut sum = [u64x8::splat(self.0[0].token(), 0); 4];
        for power in 0..Jump::TERMS {
            let mask = jump.term(power).wrapping_neg();
            for (sum, word) in sum.iter_mut().zip(self.0) {
                *sum ^= word & mask;
            }
            self.draw();
        }
        self.0 = sum;
    }
}

/// Skips any number of xoshiro256's draws, in the time of 256.
///
/// A draw is linear in the state's bits, so the state after n draws is an XOR of some of the first
/// 256 states. The terms of x^n, modulo the draw's characteristic polynomial, say which.
#[derive(Debug, Clone, Copy)]
pub struct Jump([u64; 4]);

impl Jump {
    pub const TERMS: usize = 256;
    /// Blackman and Vigna's polynomial, without its x^256.
    const MODULUS: Self = Self([
        0x9D11_6F2B_B0F0_F001,
        0x0280_002B_CEFD_1A5E,
        0x04B4_EDCF_2625_9F85,
        0x0003_C03C_3F3E_CB19,
    ]);

    pub fn new(draws: u64) -> Self {
        let digits = (0..u64::BITS - draws.leading_zeros()).rev();
        digits.fold(Self([1, 0, 0, 0]), |power, digit| match draws >> digit & 1 {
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

    /// `times` is 0 or 1.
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
    fn split_mix_gives_the_reference_sequence() {
        let mut random = SplitMix(1_234_567);
        let expected = [6_457_827_717_110_365_317, 3_203_168_211_198_807_973];
        assert_eq!([random.draw(), random.draw()], expected);
    }

    #[test]
    fn skipping_draws_equals_making_them() {
        fn next_draw<S: Simd>(simd: S, made: u64, skipped: u64) -> ([u64; 8], u64) {
            let mut seeds = SplitMix(9);
            let mut lanes = Lanes::new(simd, &mut seeds);
            for _ in 0..made {
                lanes.draw();
                seeds.draw();
            }
            if skipped > 0 {
                lanes.skip(Jump::new(skipped));
                seeds.skip(skipped);
            }
            (lanes.draw().to_array(), seeds.draw())
        }
        for draws in [1, 255, 256, 257, 100_003] {
            dispatch!(Level::new(), simd => {
                assert_eq!(next_draw(simd, 0, draws), next_draw(simd, draws, 0), "{draws}");
            });
        }
    }

    #[test]
    fn lanes_give_the_reference_sequence() {
        fn first_draws<S: Simd>(simd: S) -> [[u64; 8]; 4] {
            let mut lanes = Lanes([1, 2, 3, 4].map(|word| u64x8::splat(simd, word)));
            std::array::from_fn(|_| lanes.draw().to_array())
        }
        let expected = [41_943_041, 58_720_359, 3_588_806_011_781_223, 3_591_011_842_654_386];
        assert_eq!(dispatch!(Level::new(), simd => first_draws(simd)), expected.map(|n| [n; 8]));
    }
}
