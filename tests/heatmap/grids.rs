//! Inputs for the tests, and the values that pictures of them should show.

use crate::common::Scratch;

/// A raw PGM file.
pub fn pgm(width: usize, height: usize, cell: impl Fn(usize, usize) -> u8) -> Vec<u8> {
    let mut file = format!("P5 {width} {height} 255\n").into_bytes();
    file.extend((0..width * height).map(|index| cell(index % width, index / width)));
    file
}

/// A number from 0 to 1 that looks random.
pub fn noise(x: usize, y: usize) -> f64 {
    let stir = |bits: u64| (bits ^ bits >> 31).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    (stir(stir(stir((x as u64) << 32 | y as u64))) >> 11) as f64 / (1_u64 << 53) as f64
}

/// Cells that are set more often toward the right and the bottom, with a lake and specks of 9.
pub fn landscape(width: usize, height: usize) -> Vec<u8> {
    pgm(width, height, |x, y| {
        let is_lake = (21..90).contains(&x) && (13..75).contains(&y);
        let density = 0.6 * x as f64 / width as f64 + 0.3 * y as f64 / height as f64;
        if is_lake || noise(y, x) < 0.01 && x < 200 { 9 } else { u8::from(noise(x, y) < density) }
    })
}

pub fn csv(points: impl IntoIterator<Item = [i64; 2]>) -> String {
    points.into_iter().fold("x,y\n".into(), |text, [x, y]| text + &format!("{x},{y}\n"))
}

/// The corners of the unit square whose minimum x and y are given.
pub fn square([x, y]: [i64; 2]) -> [[i64; 2]; 4] {
    [[x, y], [x + 1, y], [x, y + 1], [x + 1, y + 1]]
}

/// Values row by row, with NaN for nodata.
pub struct Grid {
    pub width: usize,
    pub values: Vec<f64>,
}

impl Grid {
    /// Runs a command, and reads its grid from `.npy`.
    pub fn of(scratch: &Scratch, command: &str) -> Self {
        let file = scratch.run(&format!("{command} -o - --to npy")).bytes();
        let open = || npyz::NpyFile::new(&file[..]).unwrap();
        fn counts<T: Into<f64> + PartialEq>(values: Vec<T>, nodata: T) -> Vec<f64> {
            values.into_iter().map(|n| if n == nodata { f64::NAN } else { n.into() }).collect()
        }
        let values = (open().into_vec().map(|values| counts(values, u8::MAX)))
            .or_else(|_| open().into_vec().map(|values| counts(values, u16::MAX)))
            .or_else(|_| open().into_vec().map(|values| counts(values, u32::MAX)))
            .or_else(|_| open().into_vec().map(|values| counts(values, f32::NAN)));
        Self { width: open().shape()[1] as usize, values: values.unwrap() }
    }

    pub fn height(&self) -> usize {
        self.values.len() / self.width
    }

    pub fn at(&self, x: usize, y: usize) -> f64 {
        self.values[y * self.width + x]
    }

    pub fn max(&self) -> f64 {
        self.values.iter().copied().fold(0.0, f64::max)
    }

    pub fn upside_down(&self) -> Self {
        let values = self.values.chunks(self.width).rev().flatten().copied().collect();
        Self { values, ..*self }
    }

    /// The `mean` or the `max` of each square of cells.
    pub fn reduced(&self, side: usize, reduce: &str) -> Self {
        let width = self.width.div_ceil(side);
        let mut blocks = vec![(0.0, 0.0, f64::NAN); width * self.height().div_ceil(side)];
        for (index, &value) in self.values.iter().enumerate().filter(|cell| !cell.1.is_nan()) {
            let block = &mut blocks[index / self.width / side * width + index % self.width / side];
            *block = (block.0 + value, block.1 + 1.0, block.2.max(value));
        }
        let value = |(sum, cells, max)| if reduce == "max" { max } else { sum / cells };
        Self { width, values: blocks.into_iter().map(value).collect() }
    }
}

/// A job for each type of value, with nodata and without, on a [`landscape`] in `in.pgm`.
pub const JOBS: [&str; 7] = [
    "count in.pgm",
    "count in.pgm --nodata 9",
    "count in.pgm --nodata 9 --radius 20",
    "count in.pgm --radius 130",
    "count in.pgm --nodata 9 --radius 2 --fraction",
    "count in.pgm --region 7,5,270,259",
    "squares in.pgm",
];
