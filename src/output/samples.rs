//! Cells as binary samples, in the ways that several formats share.

use fearless_simd::{Level, dispatch};

use super::encoder::{Encoding, Span};
use super::{Quantity, Subject};
use crate::grid::{Values, Wants, bits};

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
    matches!(subject.quantity, Quantity::Counts(window) if window.radius > 1 && !window.fraction)
}

/// The values as they lie in memory.
pub struct Native {
    pub cell_bits: usize,
}

impl Native {
    pub fn of(subject: &Subject) -> Self {
        Self { cell_bits: 8 * subject.quantity.value_type().size() }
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
        if subject.quantity == Quantity::Cells { Self::Cells } else { Self::Nonzero }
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
        const STEP: usize = 1 << 13;
        let mut buffer = [0; STEP / 64];
        for start in (0..span.columns.len()).step_by(STEP) {
            let count = STEP.min(span.columns.len() - start);
            let words = &mut buffer[..bits::words_for(count)];
            match self {
                Self::Cells => bits::copy(span.cells(), start, words, 0, count),
                Self::Nonzero => {
                    bits::pack_nonzero(&span.values().bytes()[start..][..count], words)
                }
            }
            bits::clear_from(words, count);
            bits::swap_file_order(words);
            out.extend_from_slice(&bytemuck::cast_slice(words)[..count.div_ceil(8)]);
        }
    }
}
