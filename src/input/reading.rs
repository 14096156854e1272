//! The context that each format's reader takes, and the result that it returns.

use std::io;
use std::sync::Arc;

use super::ReadOptions;
use super::cells::{Number, NumberKind, Sample};
use super::formats::Nesting;
use super::side::{BandInfo, SideFiles};
use crate::error::{Error, Result};
use crate::files_read::FilesRead;
use crate::grid::{Points, Raster, RleHeader, check_size};
use crate::message::{Message, flag, flag_with, message};
use crate::notes::Notes;

/// The input that is being read, with its options and notes.
#[derive(Debug, Clone, Default)]
pub struct Reading {
    /// For messages: its path, or "standard input".
    pub name: String,
    pub options: ReadOptions,
    pub notes: Notes,
    pub files: FilesRead,
    pub(super) side: Arc<SideFiles>,
    /// If this file is a mosaic's source, the mosaic's sample type. The file's own mask and alpha
    /// are then ignored, since the mosaic decides which cells have data.
    pub(super) mosaic_type: Option<Sample>,
    /// Whether it is read as a source or mask of another input, which decides what is nodata.
    pub(super) is_nested: bool,
    /// How many mosaics and compressed streams enclose it.
    pub(super) depth: usize,
    pub(super) nesting: Nesting,
}

impl Reading {
    pub fn new(name: String, options: ReadOptions) -> Self {
        Self { name, options, ..Self::default() }
    }

    pub(super) fn nested_in(self, outer: &Self) -> Self {
        Self {
            files: outer.files.clone(),
            is_nested: true,
            depth: outer.depth,
            nesting: outer.nesting.clone(),
            ..self
        }
    }

    pub fn note(&self, note: impl Into<Message>) {
        self.notes.push(note.into().at(&self.name));
    }

    /// Returns the error for invalid input.
    pub fn error(&self, cause: impl Into<Message>) -> Error {
        Error::input(&self.name, cause)
    }

    pub(super) fn damaged(&self, cause: impl std::fmt::Display) -> Error {
        self.error(format_args!("is damaged: {cause}"))
    }

    /// Returns the error for a failed read, decompression or allocation.
    pub fn failed(&self, cause: &io::Error) -> Error {
        match cause.kind() {
            io::ErrorKind::InvalidData => self.error(cause),
            _ => Error::io(&self.name, cause),
        }
    }

    #[inline]
    pub(super) fn check_io<T>(&self, result: io::Result<T>) -> Result<T> {
        result.map_err(|cause| self.failed(&cause))
    }

    /// Returns the width, or fails if the size exceeds the limits.
    pub fn checked_width(&self, width: u64, height: u64) -> Result<usize> {
        check_size(width.into(), height.into()).map_err(|cause| self.error(cause))
    }

    /// Returns the index from `--band`, or fails if it is not below `count`.
    pub(super) fn checked_band(&self, count: u64, noun: &str) -> Result<Option<usize>> {
        match self.options.band_index() {
            Some(band) if band as u64 >= count => {
                let plural = if count == 1 { "" } else { "s" };
                let number = band + 1;
                let fact = format!("has {count} {noun}{plural}, so there is no ");
                Err(Error::options(message![fact, flag_with("band", number)].at(&self.name)))
            }
            band => Ok(band),
        }
    }

    /// Fails if the enclosing mosaic would round or clamp these samples.
    pub(super) fn check_mosaic_type(&self, sample: Sample) -> Result<()> {
        match self.mosaic_type {
            Some(mosaic) if !mosaic.holds(sample) => Err(self.error(
                "has values that its mosaic's type cannot hold; let GDAL convert them: \
                 gdal_translate -q -of GTiff FILE.vrt /vsistdout/ | bitsweep count -",
            )),
            _ => Ok(()),
        }
    }

    /// Notes a raster band's scale, since rules apply to stored values while a GIS shows scaled
    /// ones. Fails if a rule has decimals and the stored values are integers.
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
        let is_integer = sample.kind != NumberKind::Float && self.mosaic_type.is_none();
        if let Some(bound) = decimal.filter(|_| is_integer) {
            // Rounding hides the error of the division.
            let stored = ((bound - offset) / scale * 1e6).round() / 1e6;
            return Err(self.error(message![
                scaling, flag("set"), " looks at the stored integers";
                format!("{bound:?} is stored as {stored}")
            ]));
        }
        let effect = " look at the stored values, before those apply";
        self.note(message![scaling, flag("set"), " and ", flag("nodata"), effect]);
        Ok(())
    }

    /// Whether side files or a mosaic make it a map, in which case an orientation tag is ignored.
    pub(super) fn is_map(&self) -> bool {
        self.mosaic_type.is_some() || self.side.is_map() || self.side.mask.is_some()
    }
}

/// A raster has `set`, `invert` and `nodata` applied. For points, `size` and `invert` apply later,
/// when they become a board.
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
    pub rle: Option<RleHeader>,
}

impl<'a> From<Contents<'a>> for Decoded<'a> {
    fn from(contents: Contents<'a>) -> Self {
        Self { contents, is_json: false, rle: None }
    }
}

impl<'a> From<Raster<'a>> for Decoded<'a> {
    fn from(raster: Raster<'a>) -> Self {
        Contents::Raster(raster).into()
    }
}
