//! Binary encodings of cells that several formats share.

use fearless_simd::{Level, dispatch};

use super::encoder::RowSegment;
use crate::grid::{ValueType, bits};
use crate::job::LayerInfo;

/// Appends `N` bytes for each item.
#[inline(always)]
pub fn push_each<T: Copy, const N: usize>(
    items: &[T],
    out: &mut Vec<u8>,
    to_bytes: impl Fn(T) -> [u8; N],
) {
    push_all(items.iter().map(|&item| to_bytes(item)), out);
}

/// Appends `to_bytes(previous, item)` for each item. `before` precedes the first item.
#[inline(always)]
pub fn push_each_pair<T: Copy, const N: usize>(
    before: T,
    items: &[T],
    out: &mut Vec<u8>,
    to_bytes: impl Fn(T, T) -> [u8; N],
) {
    out.extend(to_bytes(before, items[0]));
    push_all(items.iter().zip(&items[1..]).map(|(&before, &item)| to_bytes(before, item)), out);
}

#[inline(always)]
fn push_all<const N: usize>(samples: impl ExactSizeIterator<Item = [u8; N]>, out: &mut Vec<u8>) {
    #[inline(always)]
    fn fill<const N: usize>(buffer: &mut [[u8; N]], samples: impl Iterator<Item = [u8; N]>) {
        for (slot, sample) in buffer.iter_mut().zip(samples) {
            *slot = sample;
        }
    }
    let start = out.len();
    out.resize(start + N * samples.len(), 0);
    dispatch!(Level::new(), _ => fill(out[start..].as_chunks_mut().0, samples));
}

/// Whether the differences between adjacent values compress better than the values.
pub fn is_smooth(layer: &LayerInfo) -> bool {
    layer.quantity.is_smooth && layer.value_type != ValueType::F32
}

/// Appends one bit per cell: the board's cell, or `value != 0` if `from_values` is set.
pub fn push_packed(segment: &RowSegment<'_>, from_values: bool, out: &mut Vec<u8>) {
    if !from_values {
        return push_bits(segment.cells(), segment.columns.len(), out);
    }
    let mut words = [0; 128];
    for values in segment.values().bytes().chunks(64 * words.len()) {
        bits::pack_nonzero(values, &mut words[..bits::words_for(values.len())]);
        push_bits(&words, values.len(), out);
    }
}

/// Appends values below 16, two per byte, high nibble first. An odd length is padded with zero.
pub fn push_nibbles(values: &[u8], out: &mut Vec<u8>) {
    let (pairs, odd) = values.as_chunks();
    push_each(pairs, out, |pair| {
        // byte = 16 * pair[0] + pair[1]
        let both = u16::from_le_bytes(pair);
        [(both << 4 | both >> 8) as u8]
    });
    out.extend(odd.iter().map(|last| last << 4));
}

/// Appends the first `count` cells, most significant bit first, padded to a byte with zeros.
pub fn push_bits(words: &[u64], count: usize, out: &mut Vec<u8>) {
    let end = out.len() + count.div_ceil(8);
    let to_bytes = |word: u64| word.reverse_bits().to_be_bytes();
    match words[..bits::words_for(count)] {
        // A narrow board has millions of rows, and choosing a SIMD level costs more than one word.
        [word] => out.extend_from_slice(&to_bytes(word)),
        ref words => push_each(words, out, to_bytes),
    }
    out.truncate(end);
    if let (Some(last), used @ 1..) = (out.last_mut(), count % 8) {
        *last &= !(0xFF >> used);
    }
}
