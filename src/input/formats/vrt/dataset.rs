//! The properties that all of a VRT's raster bands share.

use std::fmt::Display;
use std::path::Path;

use super::source_file::OpenFile;
use crate::error::Error;
use crate::input::Reading;

pub struct Vrt<'a> {
    pub width: usize,
    pub height: u64,
    pub folder: &'a Path,
    pub open: OpenFile,
    pub reading: &'a Reading,
}

pub fn needs_gdal(reading: &Reading, why: impl Display) -> Error {
    let is_plain = |c: char| c.is_alphanumeric() || "/._-".contains(c);
    let name = match reading.name.as_str() {
        "standard input" => "FILE.vrt".to_owned(),
        name if name.chars().all(is_plain) => name.to_owned(),
        name => format!("'{}'", name.replace('\'', r"'\''")),
    };
    reading.error(format_args!(
        "is not a plain mosaic of local files, since {why}; let GDAL read it: \
         gdal_translate -q -of GTiff {name} /vsistdout/ | bitsweep count -"
    ))
}
