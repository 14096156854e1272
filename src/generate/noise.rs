//! A landscape in fixed point: octaves of gradient noise, over a plane that more noise warps.

use super::random::{LANDSCAPE_STREAM, SplitMix, mix};

/// Coordinates and heights have this many binary places. The largest hills are one unit across.
pub const PLACES: u32 = 16;
const ONE: i64 = 1 << PLACES;

const WARP_OCTAVES: usize = 2;

/// Sixteen directions, each about 16 long.
const GRADIENTS: [[i64; 2]; 16] = {
    let mut all = [[16, 0]; 16];
    (all[1], all[2], all[3]) = ([15, 6], [11, 11], [6, 15]);
    let mut index = 4;
    while index < 16 {
        all[index] = [-all[index - 4][1], all[index - 4][0]];
        index += 1;
    }
    all
};

pub struct Landscape {
    /// For the two axes of the warp, and for the height.
    keys: [u64; 3],
    octaves: usize,
}

impl Landscape {
    pub fn new(seed: u64, octaves: usize) -> Self {
        let mut random = SplitMix::new(seed, LANDSCAPE_STREAM);
        Self { keys: [random.draw(), random.draw(), random.draw()], octaves }
    }

    pub fn height(&self, x: i64, y: i64) -> i64 {
        let warp = |key| octaves(key, WARP_OCTAVES, x, y) / 2;
        octaves(self.keys[2], self.octaves, x + warp(self.keys[0]), y + warp(self.keys[1]))
    }
}

/// Each octave is shifted, turned, and twice as fine as the last, so that no grid shows.
fn octaves(mut key: u64, count: usize, mut x: i64, mut y: i64) -> i64 {
    let (mut sum, mut strength) = (0, ONE);
    for _ in 0..count {
        key = mix(key);
        let [shift_x, shift_y] = [key, key >> PLACES].map(|bits| bits.cast_signed() & (ONE - 1));
        sum += gradient_noise(key, x + shift_x, y + shift_y) * strength;
        (x, y) = ((13 * x - 9 * y) >> 3, (9 * x + 13 * y) >> 3);
        strength = strength * 5 / 8;
    }
    sum >> PLACES
}

/// Perlin's noise: a random slope at each whole point, blended smoothly in between.
fn gradient_noise(key: u64, x: i64, y: i64) -> i64 {
    let (within_x, within_y) = (x & (ONE - 1), y & (ONE - 1));
    let slope = |right: i64, down: i64| {
        let point = ((x >> PLACES) + right) + (((y >> PLACES) + down) << 32);
        let [by_x, by_y] = GRADIENTS[(mix(key ^ point.cast_unsigned()) >> 60) as usize];
        (by_x * (within_x - right * ONE) + by_y * (within_y - down * ONE)) >> 4
    };
    let ease = |t: i64| (t * t * (3 * ONE - 2 * t)) >> (2 * PLACES);
    let blend = |from: i64, to: i64, t: i64| from + (((to - from) * ease(t)) >> PLACES);
    let top = blend(slope(0, 0), slope(1, 0), within_x);
    let bottom = blend(slope(0, 1), slope(1, 1), within_x);
    blend(top, bottom, within_y)
}
