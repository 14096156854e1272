//! Decoded pictures, and assertions about their pixels.

use std::ops::Range;
use std::path::Path;

pub type Rgb = [u8; 3];

pub const WHITE: Rgb = [255; 3];
pub const BLACK: Rgb = [0; 3];
pub const VIRIDIS_LOW: Rgb = [0x44, 0x01, 0x54];
pub const VIRIDIS_HIGH: Rgb = [0xFD, 0xE7, 0x25];
pub const NODATA: Rgb = [214; 3];
pub const NODATA_ON_GREY: Rgb = [240, 160, 200];

#[derive(Debug, Clone, PartialEq)]
pub struct Picture {
    pub width: usize,
    pub height: usize,
    pub pixels: Vec<Rgb>,
}

impl Picture {
    pub fn open(path: impl AsRef<Path>) -> Self {
        Self::decode(&std::fs::read(path).unwrap())
    }

    pub fn decode(png: &[u8]) -> Self {
        let image = image::load_from_memory(png).unwrap().into_rgb8();
        let pixels = image.pixels().map(|pixel| pixel.0).collect();
        Self { width: image.width() as usize, height: image.height() as usize, pixels }
    }

    pub fn size(&self) -> [usize; 2] {
        [self.width, self.height]
    }

    pub fn at(&self, x: usize, y: usize) -> Rgb {
        assert!(x < self.width);
        self.pixels[y * self.width + x]
    }

    pub fn part(&self, columns: Range<usize>, rows: Range<usize>) -> Self {
        let (width, height) = (columns.len(), rows.len());
        let pixels = rows.flat_map(|y| columns.clone().map(move |x| self.at(x, y))).collect();
        Self { width, height, pixels }
    }

    /// Crops the square of `side` pixels in column `x` and row `y`.
    pub fn cell(&self, side: usize, x: usize, y: usize) -> Self {
        self.part(x * side..(x + 1) * side, y * side..(y + 1) * side)
    }

    /// The positions of the pixels that match, row by row.
    pub fn places(&self, matches: impl Fn(Rgb) -> bool) -> Vec<[usize; 2]> {
        let indices = (0..self.pixels.len()).filter(|&index| matches(self.pixels[index]));
        indices.map(|index| [index % self.width, index / self.width]).collect()
    }

    pub fn count(&self, colour: Rgb) -> usize {
        self.places(|found| found == colour).len()
    }

    /// Asserts that the picture shows `grid` in grey from 0 to `top`, within `slack` shades.
    #[track_caller]
    pub fn assert_shows(&self, grid: &crate::grids::Grid, top: f64, slack: f64) {
        assert_eq!(self.size(), [grid.width, grid.height()]);
        for (index, (&pixel, value)) in self.pixels.iter().zip(&grid.values).enumerate() {
            let shade = (value / top * 255.0).min(255.0);
            let is_right = match value.is_nan() {
                true => pixel == NODATA_ON_GREY,
                false => pixel == [pixel[0]; 3] && (f64::from(pixel[0]) - shade).abs() <= slack,
            };
            let (x, y) = (index % self.width, index / self.width);
            assert!(is_right, "({x}, {y}) is {pixel:?} for {value} of {top}");
        }
    }
}

/// A viridis colour's position from 0 to 1, if it is one.
pub fn viridis_position(colour: Rgb) -> Option<f64> {
    let distance = |step: u8| {
        let own = colorous::VIRIDIS.eval_rational(step.into(), 256).into_array();
        (0..3).map(|channel| u32::from(own[channel].abs_diff(colour[channel]))).sum::<u32>()
    };
    let nearest = (0..=255).min_by_key(|&step| distance(step))?;
    (distance(nearest) <= 3).then(|| f64::from(nearest) / 255.0)
}
