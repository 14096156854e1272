//! Cells as binary samples, in the ways that several formats share.

use fearless_simd::{Level, dispatch};

use super::encoder::{Encoding, Span};
use super::{Quantity, Subject};
use crate::grid::{ValueType, Values, Wants, bits};

/// Appends `N` bytes for each item.
#[inline(always)]
pub fn push_each<T: Copy, const N: usize>(
    items: &[T],
    out: &mut Vec<u8>,
    spell: impl Fn(T) -> [u8; N],
) {
    push_all(items.iter().map(|&item| spell(item)), out);
}

/// Appends `N` bytes for each item, which `spell` gets after the one before it.
#[inline(always)]
pub fn push_each_pair<T: Copy, const N: usize>(
    before: T,
    items: &[T],
    out: &mut Vec<u8>,
    spell: impl Fn(T, T) -> [u8; N],
) {
    out.extend(spell(before, items[0]));
    push_all(items.iter().zip(&items[1..]).map(|(&before, &item)| spell(before, item)), out);
}

#[inline(always)]
fn push_all<const N: usize>(samples: impl ExactSizeIterator<Item = [u8; N]>, out: &mut Vec<u8>) {
    #[inline(always)]
    fn fill<const N: usize>(room: &mut [[u8; N]], samples: impl Iterator<Item = [u8; N]>) {
        for (place, sample) in room.iter_mut().zip(samples) {
            *place = sample;
        }
    }
    let start = out.len();
    out.resize(start + N * samples.len(), 0);
    dispatch!(Level::new(), _ => fill(out[start..].as_chunks_mut().0, samples));
}

/// Whether neighbouring values are so alike that their differences compress better than they do.
pub fn is_smooth(subject: &Subject) -> bool {
    matches!(subject.quantity, Quantity::Counts(window) if window.radius > 1)
        && subject.value_type != ValueType::F32
}

/// The values as they lie in memory.
pub struct Native {
    pub cell_bits: usize,
}

impl Native {
    pub fn of(subject: &Subject) -> Self {
        Self { cell_bits: 8 * subject.value_type.size() }
    }
}

impl Encoding for Native {
    fn cell_bits(&self) -> usize {
        self.cell_bits
    }

    fn is_verbatim(&self) -> bool {
        true
    }

    fn encode(&self, span: &Span<'_>, out: &mut Vec<u8>) {
        out.extend_from_slice(span.values().bytes());
    }
}

/// Two-byte counts, the high byte first.
pub struct BigEndian;

impl Encoding for BigEndian {
    fn cell_bits(&self) -> usize {
        16
    }

    fn encode(&self, span: &Span<'_>, out: &mut Vec<u8>) {
        let Values::U16(counts) = span.values() else { unreachable!("counts of two bytes") };
        push_each(counts, out, u16::to_be_bytes);
    }
}

/// A bit a cell, the first cell highest, with each row padded to a byte by zeros.
pub enum Bits {
    /// 1 on the input's set cells.
    Cells,
    /// 1 where a one-byte value is not 0.
    Nonzero,
}

impl Bits {
    pub fn of(subject: &Subject) -> Self {
        if subject.is_board() { Self::Cells } else { Self::Nonzero }
    }
}

impl Encoding for Bits {
    fn wants(&self) -> Wants {
        Wants { values: matches!(self, Self::Nonzero), ..Wants::default() }
    }

    fn cell_bits(&self) -> usize {
        1
    }

    fn encode(&self, span: &Span<'_>, out: &mut Vec<u8>) {
        match self {
            Self::Cells => push_bits(span.cells(), span.columns.len(), out),
            Self::Nonzero => {
                let mut words = [0; 128];
                for values in span.values().bytes().chunks(64 * words.len()) {
                    bits::pack_nonzero(values, &mut words[..bits::words_for(values.len())]);
                    push_bits(&words, values.len(), out);
                }
            }
        }
    }
}

/// Appends values below 16, two to a byte with the first highest, padded by a zero.
pub fn push_nibbles(values: &[u8], out: &mut Vec<u8>) {
    let (pairs, odd) = values.as_chunks();
    push_each(pairs, out, |pair| {
        let both = u16::from_le_bytes(pair);
        [(both << 4 | both >> 8) as u8]
    });
    out.extend(odd.iter().map(|last| last << 4));
}

/// Appends the first `count` cells, the first highest, padded to a byte by zeros.
pub fn push_bits(words: &[u64], count: usize, out: &mut Vec<u8>) {
    let end = out.len() + count.div_ceil(8);
    push_each(&words[..bits::words_for(count)], out, |word| word.reverse_bits().to_be_bytes());
    out.truncate(end);
    if let (Some(last), used @ 1..) = (out.last_mut(), count % 8) {
        *last &= !(0xFF >> used);
    }
}
