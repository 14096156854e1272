//! A landscape in fixed point: octaves of gradient noise, over a plane that more noise warps.
//!
//! It works on a row of points at a time and in 32 bits, so that the compiler vectorises it.

use super::random::{LANDSCAPE_STREAM, SplitMix};

/// Coordinates and heights have this many binary places. The largest hills are one unit across.
pub const PLACES: u32 = 14;
const ONE: i32 = 1 << PLACES;

const WARP_OCTAVES: u32 = 2;

/// The heights at `xs` along one `y`. Coordinates are a few units, and octaves at most eight.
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

/// Each octave is shifted, turned, and twice as fine as the last, so that no grid shows.
#[inline(always)]
fn sum_octaves(keys: &mut SplitMix, count: u32, mut xs: Vec<i32>, mut ys: Vec<i32>) -> Vec<i32> {
    let (mut sums, mut strength) = (vec![0; xs.len()], ONE);
    for _ in 0..count {
        let key = keys.draw();
        let [shift_x, shift_y] = [key >> 32, key >> 48].map(|bits| bits as i32 & (ONE - 1));
        for ((sum, x), y) in sums.iter_mut().zip(&mut xs).zip(&mut ys) {
            *sum += (gradient_noise(key as u32, *x + shift_x, *y + shift_y) * strength) >> PLACES;
            (*x, *y) = ((13 * *x - 9 * *y) >> 3, (9 * *x + 13 * *y) >> 3);
        }
        strength = strength * 5 / 8;
    }
    sums
}

/// Perlin's noise: a random slope at each whole point, blended smoothly in between.
#[inline(always)]
fn gradient_noise(key: u32, x: i32, y: i32) -> i32 {
    let (left, top) = (x & -ONE, y & -ONE);
    let upper = blend(slope(key, left, top, x, y), slope(key, left + ONE, top, x, y), x - left);
    let bottom = top + ONE;
    let lower =
        blend(slope(key, left, bottom, x, y), slope(key, left + ONE, bottom, x, y), x - left);
    blend(upper, lower, y - top)
}

/// The height at (`x`, `y`) of the random plane through a whole point.
#[inline(always)]
fn slope(key: u32, whole_x: i32, whole_y: i32, x: i32, y: i32) -> i32 {
    let point = (whole_x >> PLACES) + ((whole_y >> PLACES) << 16);
    // Wellons's `lowbias32`, less the last step, which changes no high bit.
    let mut hash = key ^ point.cast_unsigned();
    hash = (hash ^ hash >> 16).wrapping_mul(0x7FEB_352D);
    hash = (hash ^ hash >> 15).wrapping_mul(0x846C_A68B);
    let (by_x, by_y) = (hash.cast_signed() >> 24, (hash << 8).cast_signed() >> 24);
    (by_x * (x - whole_x) + by_y * (y - whole_y)) >> 7
}

#[inline(always)]
fn blend(from: i32, to: i32, share: i32) -> i32 {
    let eased = (((share * share) >> PLACES) * (3 * ONE - 2 * share)) >> PLACES;
    from + (((to - from) * eased) >> PLACES)
}
