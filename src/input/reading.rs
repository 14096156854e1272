//! What every format's reader is given, and what it gives back.

use std::io;
use std::sync::Arc;

use super::ReadOptions;
use super::number::Number;
use super::pixels::{Encoding, Sample};
use super::side::{BandInfo, SideFiles};
use super::vrt::Nesting;
use crate::error::{Error, Result};
use crate::files_read::FilesRead;
use crate::grid::{GeoTags, Points, Raster, RleHeader, check_size};
use crate::message::{Message, flag, flag_with, message};
use crate::notes::Notes;

/// The name, options and notes of the input that is being read.
#[derive(Debug, Clone)]
pub struct Reading {
    /// What messages call the input: its path, or "standard input".
    pub name: String,
    pub options: ReadOptions,
    pub notes: Notes,
    pub files: FilesRead,
    pub(super) side: Arc<SideFiles>,
    /// The type of the mosaic that takes this file's values. The file's own mask and alpha then
    /// mean nothing, since the mosaic says which cells have data.
    pub(super) mosaic_type: Option<Sample>,
    /// Whether it is read for a mosaic, which has settled what counts as no data.
    pub(super) is_part: bool,
    /// How many mosaics and compressed streams enclose it.
    pub(super) depth: usize,
    pub(super) nesting: Nesting,
}

impl Reading {
    pub fn new(name: String, options: ReadOptions) -> Self {
        let (notes, files, side, nesting) = Default::default();
        Self {
            name,
            options,
            notes,
            files,
            side,
            mosaic_type: None,
            is_part: false,
            depth: 0,
            nesting,
        }
    }

    /// The same, as a part of another input.
    pub(super) fn within(self, whole: &Self) -> Self {
        Self {
            files: whole.files.clone(),
            is_part: true,
            depth: whole.depth,
            nesting: whole.nesting.clone(),
            ..self
        }
    }

    pub fn note(&self, remark: impl Into<Message>) {
        self.notes.push(remark.into().at(&self.name));
    }

    /// The error for bad input.
    pub fn fault(&self, cause: impl Into<Message>) -> Error {
        Error::input(&self.name, cause)
    }

    /// The error for a read that the system or a decompressor refused.
    pub fn failed(&self, cause: &io::Error) -> Error {
        match cause.kind() {
            io::ErrorKind::InvalidData => self.fault(cause),
            _ => Error::io(&self.name, cause),
        }
    }

    /// The width of a board whose declared size is within the limits.
    pub fn checked_width(&self, width: u64, height: u64) -> Result<usize> {
        check_size(width.into(), height.into()).map_err(|cause| self.fault(cause))
    }

    /// Fails if `--band` asks for more than the input's `count` bands, pages or slices.
    pub(super) fn band_among(&self, count: u64, noun: &str) -> Result<Option<usize>> {
        match self.options.band {
            Some(band) if band as u64 >= count => {
                let (plural, number) = (if count == 1 { "" } else { "s" }, band + 1);
                let fact = format!("has {count} {noun}{plural}, so there is no ");
                Err(Error::options(message![fact, flag_with("band", number)].at(&self.name)))
            }
            band => Ok(band),
        }
    }

    /// The same, for what is left once `--band` has picked a page or a slice.
    pub(super) fn without_band(&self) -> Self {
        Self { options: ReadOptions { band: None, ..self.options.clone() }, ..self.clone() }
    }

    /// Fails if a mosaic takes these samples, and would round or clamp them.
    pub(super) fn check_mosaic_type(&self, sample: Sample) -> Result<()> {
        match self.mosaic_type {
            Some(wanted) if !wanted.holds(sample) => Err(self.fault(
                "has values that its mosaic's type cannot hold; let GDAL convert them: \
                 gdal_translate -q -of GTiff FILE.vrt /vsistdout/ | bitsweep count -",
            )),
            _ => Ok(()),
        }
    }

    /// A GIS shows a band's scaled values, and a rule written for those would be wrong. Fails if a
    /// rule has decimals, which no stored integer has, and otherwise notes the scale.
    pub(super) fn check_scale(&self, band: &BandInfo, sample: Sample) -> Result<()> {
        let (scale, offset) = (band.scale.unwrap_or(1.0), band.offset.unwrap_or(0.0));
        if (scale, offset) == (1.0, 0.0) {
            return Ok(());
        }
        let scaling = format!("has a scale of {scale} and an offset of {offset}, but ");
        let decimal =
            self.options.sets.iter().flat_map(|rule| rule.0.numbers()).find_map(|bound| {
                matches!(bound, Number::Real(value) if value.is_finite()).then(|| bound.to_f64())
            });
        match decimal.filter(|_| sample.encoding != Encoding::Float && self.mosaic_type.is_none()) {
            Some(bound) => {
                // Rounding hides the error of the division.
                let stored = ((bound - offset) / scale * 1e6).round() / 1e6;
                Err(self.fault(message![
                    scaling, flag("set"), " looks at the stored integers";
                    format!("{bound:?} is stored as {stored}")
                ]))
            }
            None => {
                self.note(message![
                    scaling,
                    flag("set"),
                    " and ",
                    flag("nodata"),
                    " look at the stored values, before those apply",
                ]);
                Ok(())
            }
        }
    }

    /// Whether other files show it to be a map. Its rows then stay as they are stored, whatever
    /// an orientation tag says.
    pub(super) fn is_placed(&self) -> bool {
        self.mosaic_type.is_some() || self.side.is_placed() || self.side.mask.is_some()
    }
}

/// What an input holds. A raster has `set`, `invert` and `nodata` applied. Points are as they
/// were read: `size` and `invert` apply when they become a board.
#[expect(clippy::large_enum_variant, reason = "a run has one")]
pub enum Contents<'a> {
    Raster(Raster<'a>),
    Points(Points),
}

/// An input whose format has been detected.
pub struct Decoded<'a> {
    pub contents: Contents<'a>,
    /// Whether it was JSON or Python rows, which `count` answers in JSON.
    pub is_json: bool,
    /// For points that were put into cells of some size: the grid in their own units.
    pub points_geo: Option<GeoTags>,
    pub rle: Option<RleHeader>,
}

impl<'a> From<Contents<'a>> for Decoded<'a> {
    fn from(contents: Contents<'a>) -> Self {
        Self { contents, is_json: false, points_geo: None, rle: None }
    }
}

impl<'a> From<Raster<'a>> for Decoded<'a> {
    fn from(raster: Raster<'a>) -> Self {
        Contents::Raster(raster).into()
    }
}
