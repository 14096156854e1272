//! How a format lays out its pixels, and what they show.

use super::Sample;
use crate::input::rule::Number;

/// One colour of a palette, at 16 bits a channel.
#[derive(Debug, Clone, Copy)]
pub struct PaletteEntry {
    pub rgb: [u16; 3],
    pub transparent: bool,
}

impl PaletteEntry {
    /// What an index past the palette's end shows.
    pub const BLACK: Self = Self { rgb: [0; 3], transparent: false };

    pub fn from_bytes(rgb: [u8; 3]) -> Self {
        Self { rgb: rgb.map(|level| u16::from(level) * 257), transparent: false }
    }
}

#[derive(Debug, Clone)]
pub enum Colour {
    BlackIsZero,
    WhiteIsZero,
    /// The first three channels.
    Rgb,
    /// A picture's palette, in which `nonzero` means not black.
    Palette(Vec<PaletteEntry>),
    /// A TIFF's palette, which only colours the data: `nonzero` looks at the index.
    Legend(Vec<PaletteEntry>),
}

#[derive(Debug, Clone)]
pub struct PixelFormat {
    pub sample: Sample,
    /// The samples that a pixel has side by side. Channel `c` is in plane `c / interleaved`.
    pub interleaved: usize,
    pub colour: Colour,
    pub full_scale: u64,
    /// The channel that holds opacity.
    pub alpha: Option<usize>,
    /// The keys of the one grey or colour that is transparent.
    pub transparent: Option<[u64; 3]>,
    /// What the file declares.
    pub nodata: Option<Number>,
}

impl PixelFormat {
    /// Just the channels that the colour needs.
    pub fn new(sample: Sample, colour: Colour) -> Self {
        let full_scale = sample.full_scale();
        let (alpha, transparent, nodata) = (None, None, None);
        let format =
            Self { sample, interleaved: 0, colour, full_scale, alpha, transparent, nodata };
        Self { interleaved: format.colour_channels(), ..format }
    }

    /// With one more channel, of opacity.
    pub fn with_alpha(self) -> Self {
        Self { alpha: Some(self.interleaved), interleaved: self.interleaved + 1, ..self }
    }

    pub fn colour_channels(&self) -> usize {
        if matches!(self.colour, Colour::Rgb) { 3 } else { 1 }
    }

    /// The bits that a pixel takes in one plane.
    pub fn pixel_bits(&self) -> usize {
        self.sample.bits * self.interleaved
    }

    /// The bytes that a row takes in one plane.
    pub fn row_bytes(&self, width: usize) -> usize {
        width.saturating_mul(self.pixel_bits()).div_ceil(8)
    }
}
