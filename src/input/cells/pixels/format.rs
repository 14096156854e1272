//! The layout and meaning of stored pixels.

use super::Sample;
use crate::error::Result;
use crate::input::Reading;
use crate::input::cells::Number;

/// One colour of a palette, at 16 bits a channel.
#[derive(Debug, Clone, Copy)]
pub struct PaletteEntry {
    pub rgb: [u16; 3],
    pub transparent: bool,
}

impl PaletteEntry {
    /// The colour of an index past the palette's end.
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
    /// Interprets a picture's palette. If no entry is black or transparent, the default rule would
    /// set every cell, so the palette is then a [`Self::Legend`].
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
    /// The samples of one pixel in each plane. Channel `c` is in plane `c / interleaved`.
    pub interleaved: usize,
    /// The index of the first colour channel.
    pub first: usize,
    pub colour: Colour,
    pub full_scale: u64,
    /// The index of the alpha channel.
    pub alpha: Option<usize>,
    /// The keys of the one grey or colour that is transparent.
    pub transparent: Option<[u64; 3]>,
    /// The value that the file declares.
    pub nodata: Option<Number>,
    /// GDAL's type for the raster band, if it is not `sample`. Nodata is matched in that type.
    pub band_type: Option<Sample>,
    /// In a map, transparent pixels have no data. In a picture they are empty.
    pub is_map: bool,
    /// Whether its compression leaves noise where the picture was black.
    pub is_lossy: bool,
}

impl PixelFormat {
    pub fn new(sample: Sample, colour: Colour) -> Self {
        Self {
            sample,
            interleaved: if matches!(colour, Colour::Rgb) { 3 } else { 1 },
            first: 0,
            colour,
            full_scale: sample.full_scale(),
            alpha: None,
            transparent: None,
            nodata: None,
            band_type: None,
            is_map: false,
            is_lossy: false,
        }
    }

    pub fn with_alpha(self) -> Self {
        Self { alpha: Some(self.interleaved), interleaved: self.interleaved + 1, ..self }
    }

    /// Applies `--band` and the side files to a picture's format.
    pub fn for_reading(mut self, reading: &Reading) -> Result<Self> {
        let bands = self.raster_bands();
        let band = reading.checked_band(bands as u64, "band")?;
        if let Some(band) = band.filter(|_| bands > 1) {
            self.alpha = self.alpha.filter(|&alpha| alpha != band);
            self = Self { first: band, colour: Colour::BlackIsZero, transparent: None, ..self };
        }
        let info = reading.side.pam.band(self.first);
        reading.check_scale(&info, self.sample)?;
        Ok(Self { nodata: info.nodata, is_map: reading.is_map(), ..self })
    }

    /// How many raster bands GDAL finds in a picture.
    pub fn raster_bands(&self) -> usize {
        let is_indexed = matches!(self.colour, Colour::Palette(_) | Colour::Legend(_));
        if is_indexed { 1 } else { self.interleaved }
    }

    /// Ignores transparency and a palette's colours, as a mosaic does.
    pub(super) fn values_only(self) -> Self {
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

    /// The size of a pixel in one plane.
    pub fn pixel_bits(&self) -> usize {
        self.sample.bits * self.interleaved
    }

    pub fn row_bytes(&self, width: usize) -> usize {
        width.saturating_mul(self.pixel_bits()).div_ceil(8)
    }
}
