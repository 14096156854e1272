//! How a format lays out its pixels, and what they show.

use super::Sample;
use crate::error::Result;
use crate::input::number::Number;
use crate::input::{Reading, nodata_pixel};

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
    /// A palette that only colours the data, as a TIFF's does: `nonzero` looks at the index.
    Legend(Vec<PaletteEntry>),
}

impl Colour {
    /// What a picture's palette stands for. With no black or transparent entry every cell would be
    /// set, so it is taken for a colour map over numbers, unless a rule was named.
    pub fn of_palette(palette: Vec<PaletteEntry>, reading: &Reading) -> Self {
        let has_background = palette.iter().any(|entry| entry.transparent || entry.rgb == [0; 3]);
        if has_background || !reading.options.sets.is_empty() {
            Self::Palette(palette)
        } else {
            Self::Legend(palette)
        }
    }
}

#[derive(Debug, Clone)]
pub struct PixelFormat {
    pub sample: Sample,
    /// The samples that a pixel has side by side. Channel `c` is in plane `c / interleaved`.
    pub interleaved: usize,
    /// The first channel that holds the colour.
    pub first: usize,
    pub colour: Colour,
    pub full_scale: u64,
    /// The channel that holds opacity.
    pub alpha: Option<usize>,
    /// The keys of the one grey or colour that is transparent.
    pub transparent: Option<[u64; 3]>,
    /// What the file declares.
    pub nodata: Option<Number>,
    /// The type that GDAL gives the band, if it is not `sample`. Nodata is matched in it.
    pub band_type: Option<Sample>,
    /// In a map, transparent pixels have no data. In a picture they are empty.
    pub is_map: bool,
    /// Whether its compression leaves noise where the picture was black.
    pub is_lossy: bool,
}

impl PixelFormat {
    /// Just the channels that the colour needs.
    pub fn new(sample: Sample, colour: Colour) -> Self {
        let format = Self {
            sample,
            interleaved: 0,
            first: 0,
            colour,
            full_scale: sample.full_scale(),
            alpha: None,
            transparent: None,
            nodata: None,
            band_type: None,
            is_map: false,
            is_lossy: false,
        };
        Self { interleaved: format.colour_channels(), ..format }
    }

    /// With one more channel, of opacity.
    pub fn with_alpha(self) -> Self {
        Self { alpha: Some(self.interleaved), interleaved: self.interleaved + 1, ..self }
    }

    /// A picture's format with `--band` and its side files applied.
    pub fn for_reading(mut self, reading: &Reading) -> Result<Self> {
        let is_indexed = matches!(self.colour, Colour::Palette(_) | Colour::Legend(_));
        let bands = if is_indexed { 1 } else { self.interleaved };
        let band = reading.band_among(bands as u64, "band")?;
        if let Some(band) = band.filter(|_| bands > 1) {
            self.alpha = self.alpha.filter(|&alpha| alpha != band);
            self = Self { first: band, colour: Colour::BlackIsZero, transparent: None, ..self };
        }
        let info = reading.side.pam.band(self.first);
        reading.check_scale(&info, self.sample)?;
        self.is_map = reading.is_placed();
        if let (Colour::Rgb, Some(pixel @ &[red, green, blue])) =
            (&self.colour, reading.side.pam.nodata_pixel.as_deref())
            && nodata_pixel::applies(pixel, bands, reading)
        {
            self.transparent = Some([red, green, blue].map(|level| level.to_f64() as u64));
            self.is_map = true;
        }
        Ok(Self { nodata: info.nodata, ..self })
    }

    /// Just the stored values, as a mosaic takes them.
    pub(super) fn bare(self) -> Self {
        let colour = match self.colour {
            Colour::Palette(palette) => Colour::Legend(palette),
            colour => colour,
        };
        Self { colour, alpha: None, transparent: None, ..self }
    }

    /// The alpha of an opaque pixel. GDAL writes 255 in its wider types.
    pub(super) fn opaque(&self) -> u64 {
        if self.sample.bits > 16 { self.full_scale.min(255) } else { self.full_scale }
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
