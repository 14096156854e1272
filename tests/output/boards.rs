//! Test boards and their expected counts.

use crate::common::Scratch;

/// Its counts are `1 2 1 / 2 1 1 / 1 1 1`.
pub const SMALL: &str = "P1 3 3 100 010 000";

/// A board of 0, 1 and optionally 2 for nodata, and the box window to count with.
#[derive(Debug, Clone, Copy)]
pub struct Case {
    pub width: usize,
    pub height: usize,
    pub radius: usize,
    pub has_nodata: bool,
    pub fraction: bool,
}

impl Case {
    pub fn new(width: usize, height: usize, radius: usize) -> Self {
        Self { width, height, radius, has_nodata: false, fraction: false }
    }

    /// Covers each value type, with and without nodata, and rows wider than one unit of work.
    pub fn up_to_radius(most: usize) -> Vec<Self> {
        let small = [0, 1, 2, 7, 8, 127, 128].map(|radius| Self::new(301, 23, radius));
        let wide = [1, 2, 40, 128].map(|radius| Self::new(600_001 / radius.min(4), 3, radius));
        let nodata = small.map(|case| Self { has_nodata: true, ..case });
        let odd = [Self::new(1, 1, 1), Self::new(1, 700, 1), Self::new(1000, 700, 1)];
        let all = [&small[..], &wide, &nodata, &odd].concat();
        all.into_iter().filter(|case| case.radius <= most).collect()
    }

    pub fn all() -> Vec<Self> {
        let fraction = Self { fraction: true, ..Self::new(301, 23, 3) };
        let wide = Self { width: 70_001, height: 2, has_nodata: true, ..fraction };
        [Self::up_to_radius(usize::MAX), vec![fraction, wide]].concat()
    }

    /// Noise, with stripes of all set and all empty cells.
    fn cell(self, x: usize, y: usize) -> u8 {
        let noise = ((x * 79 + y * 1047 + 1) % 1009).pow(2) % 1009;
        match x / 70 % 4 {
            1 => 1,
            2 => 0,
            _ if self.has_nodata && noise.is_multiple_of(7) => 2,
            _ => (noise % 2) as u8,
        }
    }

    fn cells(self) -> impl Iterator<Item = (usize, usize)> {
        (0..self.height).flat_map(move |y| (0..self.width).map(move |x| (x, y)))
    }

    /// Writes the board, and returns the command that counts it.
    pub fn command(self, scratch: &Scratch) -> String {
        let mut pgm = format!("P5 {} {} 255\n", self.width, self.height).into_bytes();
        pgm.extend(self.cells().map(|(x, y)| self.cell(x, y)));
        scratch.write("board.pgm", pgm);
        let nodata = if self.has_nodata { "--nodata 2" } else { "" };
        let fraction = if self.fraction { "--fraction" } else { "" };
        format!(
            "count board.pgm --backend cpu --set 1 --radius {} {nodata} {fraction}",
            self.radius
        )
    }

    /// Returns the size of a value in bytes.
    pub fn size(self) -> usize {
        match self.radius {
            0..=7 if !self.fraction => 1,
            8..=127 if !self.fraction => 2,
            _ => 4,
        }
    }

    /// Every count or fraction, row by row; `None` for nodata.
    pub fn values(self) -> Vec<Option<f32>> {
        let (set, valid) = (self.sums(|cell| cell == 1), self.sums(|cell| cell != 2));
        let value = |(index, (x, y)): (usize, _)| {
            let whole = if self.fraction { valid[index] } else { 1 };
            (self.cell(x, y) != 2 && whole > 0).then(|| set[index] as f32 / whole as f32)
        };
        self.cells().enumerate().map(value).collect()
    }

    /// Returns the values as a binary format stores them. A fraction becomes its bit pattern.
    pub fn stored(self) -> Vec<u32> {
        let store = |value: Option<f32>| match value {
            _ if self.fraction => value.unwrap_or(f32::NAN).to_bits(),
            Some(count) => count as u32,
            None => u32::MAX >> (32 - 8 * self.size()),
        };
        self.values().into_iter().map(store).collect()
    }

    pub fn native_bytes(self) -> Vec<u8> {
        let mut bytes = Vec::new();
        for value in self.stored() {
            match self.size() {
                1 => bytes.push(value as u8),
                2 => bytes.extend((value as u16).to_ne_bytes()),
                _ => bytes.extend(value.to_ne_bytes()),
            }
        }
        bytes
    }

    /// How many of each cell's neighbours pass the test, from a summed-area table.
    fn sums(self, test: fn(u8) -> bool) -> Vec<u32> {
        let mut table = vec![vec![0; self.width + 1]; self.height + 1];
        let one = |x, y| u32::from(test(self.cell(x, y)));
        for (x, y) in self.cells() {
            table[y + 1][x + 1] = table[y][x + 1] + table[y + 1][x] - table[y][x] + one(x, y);
        }
        let ends =
            |at: usize, side| (at.saturating_sub(self.radius), (at + self.radius + 1).min(side));
        let sum = |(x, y)| {
            let ((left, right), (top, bottom)) = (ends(x, self.width), ends(y, self.height));
            let strip = |row: &[u32]| row[right] - row[left];
            strip(&table[bottom]) - strip(&table[top]) - one(x, y)
        };
        self.cells().map(sum).collect()
    }
}

/// Unpacks samples of `depth` bits, most significant first, from rows padded to whole bytes.
pub fn unpack(bytes: &[u8], width: usize, depth: usize) -> Vec<u32> {
    let bit = |row: &[u8], at: usize| u32::from(row[at / 8] >> (7 - at % 8) & 1);
    let sample = move |row, x| (0..depth).fold(0, |high, n| high << 1 | bit(row, x * depth + n));
    let rows = bytes.chunks((width * depth).div_ceil(8));
    rows.flat_map(|row| (0..width).map(move |x| sample(row, x))).collect()
}
