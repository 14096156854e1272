//! A colour's brightness as one sample, so that the rules for grey apply to it.

use fearless_simd::{Level, dispatch};

use super::key_set::KeySet;
use super::keys::SortKey;
use super::{NumberKind, Sample};

/// Brightness is multiplied by this, so that it stays an integer.
pub const SCALE: u32 = 1000;

const WEIGHTS: [u32; 3] = [299, 587, 114];

#[inline(always)]
pub fn of_levels([red, green, blue]: [u32; 3]) -> u32 {
    WEIGHTS[0] * red + WEIGHTS[1] * green + WEIGHTS[2] * blue
}

/// The type that holds the brightness of three samples of type `channel`.
pub fn sample_for(channel: Sample) -> Sample {
    match (channel.kind, channel.bits) {
        (NumberKind::Unsigned, ..=16) => Sample::unsigned(32),
        _ => Sample::DOUBLE,
    }
}

/// Sets the bit of each pixel whose brightness is in `set`.
pub fn mark<K: SortKey>(set: &KeySet, channel: Sample, colours: &[&[[K; 64]]], words: &mut [u64]) {
    let [red, green, blue] = [0, 1, 2].map(|index| colours[index].as_flattened());
    let pixels = red.iter().zip(green).zip(blue);
    let pixels = pixels.map(|((&red, &green), &blue)| [red.into(), green.into(), blue.into()]);
    if sample_for(channel) == Sample::DOUBLE {
        let key = |pixel: [u64; 3]| {
            let weighted = |(key, weight)| channel.value(key).to_f64() * f64::from(weight);
            Sample::DOUBLE.key(pixel.into_iter().zip(WEIGHTS).map(weighted).sum::<f64>().to_bits())
        };
        return set.mark(pixels.map(key).collect::<Vec<_>>().as_chunks().0, words);
    }
    let mut keys = vec![0; red.len()];
    dispatch!(Level::new(), _ => {
        for (key, [red, green, blue]) in keys.iter_mut().zip(pixels) {
            *key = of_levels([red as u32, green as u32, blue as u32]);
        }
    });
    set.mark(keys.as_chunks().0, words);
}
