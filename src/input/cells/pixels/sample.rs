//! The types of stored numbers.
//!
//! A sample's *key* is an unsigned number of the same width that sorts as the values do. Any rule
//! is then a few ranges of keys, and one comparison loop serves every type.

use crate::grid::bits::low_mask;
use crate::input::cells::Number;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NumberKind {
    Unsigned,
    Signed,
    /// Of 16, 24, 32 or 64 bits.
    Float,
}

/// One channel of one pixel. Samples that are not whole bytes are packed highest bit first.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Sample {
    pub kind: NumberKind,
    /// 1 to 64.
    pub bits: usize,
    pub big_endian: bool,
}

impl Sample {
    pub const DOUBLE: Self = Self { kind: NumberKind::Float, bits: 64, big_endian: false };

    /// As PNG and Netpbm store them.
    pub const fn unsigned(bits: usize) -> Self {
        Self { kind: NumberKind::Unsigned, bits, big_endian: true }
    }

    pub fn last_key(self) -> u64 {
        low_mask(self.bits)
    }

    #[inline(always)]
    fn sign(self) -> u64 {
        1 << (self.bits - 1)
    }

    /// The value that is shown as white, unless the format says otherwise.
    pub fn full_scale(self) -> u64 {
        match self.kind {
            NumberKind::Unsigned => self.last_key(),
            NumberKind::Signed => self.last_key() >> 1,
            NumberKind::Float => 1,
        }
    }

    /// Whether every value of `other` is one of this type too.
    pub fn holds(self, other: Self) -> bool {
        match (self.kind, other.kind) {
            (own, theirs) if own == theirs => self.bits >= other.bits,
            (NumberKind::Signed, NumberKind::Unsigned) => self.bits > other.bits,
            (NumberKind::Float, _) => self.float_layout().0 >= other.bits - 1,
            _ => false,
        }
    }

    /// Converts stored bits to a key: inverts a negative float, and otherwise flips any sign bit.
    #[inline(always)]
    pub fn key(self, stored: u64) -> u64 {
        match self.kind {
            NumberKind::Unsigned => stored,
            NumberKind::Float if stored & self.sign() != 0 => stored ^ self.last_key(),
            NumberKind::Signed | NumberKind::Float => stored ^ self.sign(),
        }
    }

    /// The inverse of [`Self::key`].
    #[inline(always)]
    fn stored(self, key: u64) -> u64 {
        match self.kind {
            NumberKind::Float if key & self.sign() == 0 => key ^ self.last_key(),
            NumberKind::Float => key ^ self.sign(),
            _ => self.key(key),
        }
    }

    #[inline]
    pub fn value(self, key: u64) -> Number {
        match self.kind {
            NumberKind::Unsigned => Number::Whole(key.into()),
            NumberKind::Signed => Number::Whole(i128::from(key) - i128::from(self.sign())),
            NumberKind::Float => Number::Real(self.float(self.stored(key))),
        }
    }

    /// Returns a float's number of fraction bits, and its minimum normal exponent.
    fn float_layout(self) -> (usize, i32) {
        match self.bits {
            16 => (10, -14),
            24 => (16, -62),
            32 => (23, -126),
            _ => (52, -1022),
        }
    }

    fn float(self, stored: u64) -> f64 {
        match self.bits {
            64 => return f64::from_bits(stored),
            32 => return f32::from_bits(stored as u32).into(),
            _ => {}
        }
        let (fraction_bits, min_exponent) = self.float_layout();
        let fraction = (stored & low_mask(fraction_bits)) as f64 / (1 << fraction_bits) as f64;
        let exponent = (stored & !self.sign()) >> fraction_bits;
        let magnitude = match exponent {
            0 => fraction * power_of_two(min_exponent),
            _ if exponent < (self.sign() - 1) >> fraction_bits => {
                (1.0 + fraction) * power_of_two(exponent as i32 + min_exponent - 1)
            }
            _ if fraction == 0.0 => f64::INFINITY,
            _ => f64::NAN,
        };
        if stored & self.sign() == 0 { magnitude } else { -magnitude }
    }

    /// The keys of the minimum and maximum values. A float's NaNs lie outside them.
    pub fn ordered_keys(self) -> (u64, u64) {
        let nans = match self.kind {
            NumberKind::Float => low_mask(self.float_layout().0),
            _ => 0,
        };
        (nans, self.last_key() - nans)
    }

    /// Finds the first key whose value passes `test`, which all greater values must pass too.
    pub fn first_key(self, test: impl Fn(Number) -> bool) -> Option<u64> {
        let (mut low, mut high) = self.ordered_keys();
        while low < high {
            let middle = low + (high - low) / 2;
            if test(self.value(middle)) { high = middle } else { low = middle + 1 }
        }
        test(self.value(low)).then_some(low)
    }

    /// Rounds a number to this type if it is a float, so that `0.1` matches a stored 0.1.
    pub fn rounded(self, number: Number) -> Number {
        let real = number.to_f64();
        match self.kind {
            NumberKind::Float if self.bits < 64 && real.is_finite() => {
                let (fraction_bits, min_exponent) = self.float_layout();
                let exponent = (real.abs().to_bits() >> 52) as i32 - 1023;
                let unit = power_of_two(exponent.max(min_exponent) - fraction_bits as i32);
                Number::Real((real / unit).round_ties_even() * unit)
            }
            NumberKind::Float => Number::Real(real),
            _ => number,
        }
    }

    /// Encodes the value nearest to `number` eight times, which fills whole bytes at any width.
    pub fn encode_eight(self, number: Number) -> Vec<u8> {
        let key = match self.rounded(number) {
            _ if number.is_nan() && self.kind != NumberKind::Float => self.key(0),
            number => self.first_key(|value| value >= number).unwrap_or(self.last_key()),
        };
        let stored = self.in_file_order(self.stored(key));
        let bit = |index: usize| (stored >> (self.bits - 1 - index % self.bits)) as u8 & 1;
        let byte = |index| (0..8).fold(0, |byte, offset| byte << 1 | bit(index * 8 + offset));
        (0..self.bits).map(byte).collect()
    }

    #[inline(always)]
    fn in_file_order(self, stored: u64) -> u64 {
        if self.big_endian || !self.bits.is_multiple_of(8) {
            stored
        } else {
            stored.swap_bytes() >> (64 - self.bits)
        }
    }

    /// The stored bits of the sample with this index.
    #[inline]
    pub fn fetch(self, bytes: &[u8], index: usize) -> u64 {
        let first_bit = index * self.bits;
        let rest = &bytes[first_bit / 8..];
        let window = rest.first_chunk().copied().unwrap_or_else(|| {
            let mut padded = [0; 16];
            padded[..rest.len()].copy_from_slice(rest);
            padded
        });
        // Shift out the bits before the sample, then keep the highest `bits` bits.
        let stored = u128::from_be_bytes(window) << (first_bit % 8) >> (128 - self.bits);
        self.in_file_order(stored as u64)
    }

    #[inline]
    pub fn value_at(self, bytes: &[u8], index: usize) -> Number {
        self.value(self.key(self.fetch(bytes, index)))
    }

    /// A key's value with the fewest digits that identify it, for messages.
    pub fn shown(self, key: u64) -> Number {
        let value = self.value(key);
        let Number::Real(real) = value else { return value };
        let mut shorter = (0..17).filter_map(|digits| Number::parse(&format!("{real:.digits$e}")));
        shorter.find(|&short| self.rounded(short) == value).unwrap_or(value)
    }
}

fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}
