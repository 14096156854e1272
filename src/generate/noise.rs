//! A landscape in fixed point: octaves of gradient noise, at coordinates warped by more noise.
//!
//! It is computed a row at a time and in 32 bits, so that the compiler vectorizes it.

use super::random::{LANDSCAPE_STREAM, SplitMix};

/// The fraction bits of coordinates and heights. The largest hills are one unit across.
pub const FRACTION_BITS: u32 = 14;
const ONE: i32 = 1 << FRACTION_BITS;

const WARP_OCTAVES: u32 = 2;

/// Returns the heights at `xs` in row `y`, for coordinates of a few units and up to 8 octaves.
#[inline(always)]
pub fn heights(seed: u64, octaves: u32, xs: &[i32], y: i32) -> Vec<i32> {
    let mut keys = SplitMix::new(seed, LANDSCAPE_STREAM);
    let ys = vec![y; xs.len()];
    let mut warped_xs = sum_octaves(&mut keys, WARP_OCTAVES, xs.to_vec(), ys.clone());
    let mut warped_ys = sum_octaves(&mut keys, WARP_OCTAVES, xs.to_vec(), ys);
    for ((warped_x, warped_y), x) in warped_xs.iter_mut().zip(&mut warped_ys).zip(xs) {
        (*warped_x, *warped_y) = (x + *warped_x / 2, y + *warped_y / 2);
    }
    sum_octaves(&mut keys, octaves, warped_xs, warped_ys)
}

/// Each octave is shifted, rotated, and twice as fine as the last, so that no grid shows.
#[inline(always)]
fn sum_octaves(keys: &mut SplitMix, count: u32, mut xs: Vec<i32>, mut ys: Vec<i32>) -> Vec<i32> {
    let mut sums = vec![0; xs.len()];
    let mut amplitude = ONE;
    for _ in 0..count {
        let key = keys.next();
        let [shift_x, shift_y] = [key >> 32, key >> 48].map(|bits| bits as i32 & (ONE - 1));
        for ((sum, x), y) in sums.iter_mut().zip(&mut xs).zip(&mut ys) {
            *sum += (gradient_noise(key as u32, *x + shift_x, *y + shift_y) * amplitude)
                >> FRACTION_BITS;
            (*x, *y) = ((13 * *x - 9 * *y) >> 3, (9 * *x + 13 * *y) >> 3);
        }
        amplitude = amplitude * 5 / 8;
    }
    sums
}

/// Perlin noise: a random gradient at each integer point, interpolated smoothly in between.
#[inline(always)]
fn gradient_noise(key: u32, x: i32, y: i32) -> i32 {
    // left = floor(x), top = floor(y)
    let (left, top) = (x & -ONE, y & -ONE);
    let upper = blend(slope(key, left, top, x, y), slope(key, left + ONE, top, x, y), x - left);
    let bottom = top + ONE;
    let lower =
        blend(slope(key, left, bottom, x, y), slope(key, left + ONE, bottom, x, y), x - left);
    blend(upper, lower, y - top)
}

/// Returns the height at (`x`, `y`) of the random plane through an integer point.
#[inline(always)]
fn slope(key: u32, grid_x: i32, grid_y: i32, x: i32, y: i32) -> i32 {
    let point = (grid_x >> FRACTION_BITS) + ((grid_y >> FRACTION_BITS) << 16);
    // Wellons's `lowbias32` hash without its last step. The top two bytes are the gradient.
    let mut hash = key ^ point.cast_unsigned();
    hash = (hash ^ hash >> 16).wrapping_mul(0x7FEB_352D);
    hash = (hash ^ hash >> 15).wrapping_mul(0x846C_A68B);
    let (dx, dy) = (hash.cast_signed() >> 24, (hash << 8).cast_signed() >> 24);
    (dx * (x - grid_x) + dy * (y - grid_y)) >> 7
}

/// Interpolates with the smoothstep curve, `3t² - 2t³`.
#[inline(always)]
fn blend(from: i32, to: i32, t: i32) -> i32 {
    let eased = (((t * t) >> FRACTION_BITS) * (3 * ONE - 2 * t)) >> FRACTION_BITS;
    from + (((to - from) * eased) >> FRACTION_BITS)
}
