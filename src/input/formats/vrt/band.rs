//! A VRT's raster band: its type, and the rectangle that each source file supplies.

use std::ops::Range;
use std::path::PathBuf;

use super::dataset::{Vrt, needs_gdal};
use super::source_file;
use crate::error::Result;
use crate::input::cells::{Number, NumberKind, Sample, parse_declared};
use crate::input::side::{BandInfo, XmlElement};

/// The tolerance for rounding errors in the offsets that `gdalbuildvrt` writes.
const TOLERANCE: f64 = 1e-3;

/// The child elements that do not change a source's values.
const PLAIN_ELEMENTS: [&str; 7] = [
    "SourceFilename",
    "SourceBand",
    "SourceProperties",
    "SrcRect",
    "DstRect",
    "NODATA",
    "UseMaskBand",
];

pub struct VrtBand {
    pub sample: Sample,
    pub nodata: Option<Number>,
    /// Whether `nodata` only fills the gaps, as after `gdalbuildvrt -hidenodata`.
    pub hides_nodata: bool,
    /// Later ones cover earlier ones.
    pub sources: Vec<VrtSource>,
    /// Whether the sources are read as colour pictures.
    pub is_colour: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct VrtSource {
    pub path: PathBuf,
    /// The index of the file's raster band, from 0.
    pub band: usize,
    pub contribution: Contribution,
    /// Its position in the mosaic.
    pub columns: Range<usize>,
    pub rows: Range<u64>,
    /// The column and row in the file at which it starts.
    pub first: (usize, u64),
    pub transparency: Transparency,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Contribution {
    Values,
    /// Which cells have data.
    Mask,
    /// Only the area that it covers, as in the raster band that `gdalbuildvrt -addalpha` adds.
    Coverage,
}

/// Which cells of a source show the sources under it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Transparency {
    Nowhere,
    Value(Number),
    /// The cells that have no data in its file.
    Masked,
}

impl VrtBand {
    pub fn read(node: &XmlElement, is_mask: bool, vrt: &Vrt<'_>) -> Result<Self> {
        let reading = vrt.reading;
        if let Some(class) = node.value("subClass").filter(|&it| it != "VRTSourcedRasterBand") {
            return Err(needs_gdal(reading, format_args!("its band is a {class:?}")));
        }
        let name = node.value("dataType").unwrap_or("Byte");
        let sample = sample(name)
            .ok_or_else(|| reading.error(format_args!("its type, {name:?}, is not supported")))?;
        let is_source = |child: &&XmlElement| child.name.to_ascii_lowercase().ends_with("source");
        let mut sources = Vec::new();
        for source in node.children.iter().filter(is_source) {
            sources.extend(VrtSource::read(source, is_mask, vrt)?);
        }
        let nodata = BandInfo::read(node).map_err(|cause| reading.error(cause))?.nodata;
        let hides_nodata = node.value("HideNoDataValue").is_some_and(is_true);
        Ok(Self { sample, nodata, hides_nodata, sources, is_colour: false })
    }

    /// Reads this red channel as a colour, if the others are the green and blue of the same files.
    pub fn join_colours(&mut self, [green, blue]: [Self; 2]) {
        let is_channel = |other: &Self, band: usize| {
            let pairs = self.sources.iter().zip(&other.sources);
            self.sources.len() == other.sources.len()
                && pairs.into_iter().all(|(red, other)| {
                    (&red.path, &red.columns, &red.rows, red.first, band)
                        == (&other.path, &other.columns, &other.rows, other.first, other.band)
                })
        };
        self.is_colour = is_channel(self, 0) && is_channel(&green, 1) && is_channel(&blue, 2);
    }
}

fn sample(name: &str) -> Option<Sample> {
    let name = name.to_ascii_lowercase().replace("byte", "uint8");
    let (kind, bits) = name.split_at(name.find(|c: char| c.is_ascii_digit())?);
    let (kind, bits) = match (kind, bits.parse().ok()?) {
        ("uint", bits @ (8 | 16 | 32 | 64)) => (NumberKind::Unsigned, bits),
        ("int", bits @ (8 | 16 | 32 | 64)) => (NumberKind::Signed, bits),
        ("float", bits @ (16 | 32 | 64)) => (NumberKind::Float, bits),
        _ => return None,
    };
    Some(Sample { kind, bits, big_endian: false })
}

impl VrtSource {
    /// `None` if it lies outside the mosaic.
    fn read(node: &XmlElement, is_in_mask: bool, vrt: &Vrt<'_>) -> Result<Option<Self>> {
        let damaged = |cause: String| vrt.reading.error(cause);
        let refuse = |why: &str| {
            needs_gdal(vrt.reading, format_args!("the source at {} {why}", node.place()))
        };
        if !node.is_named("SimpleSource") && !node.is_named("ComplexSource") {
            return Err(refuse(&format!("is a {}", node.name)));
        }
        let [ratio, offset] = ["ScaleRatio", "ScaleOffset"].map(|name| node.number::<f64>(name));
        let is_coverage =
            is_in_mask && ratio == Ok(Some(0.0)) && offset.is_ok_and(|it| it > Some(0.0));
        let is_plain = |child: &XmlElement| {
            PLAIN_ELEMENTS.iter().any(|name| child.is_named(name))
                || is_coverage && child.name.starts_with("Scale")
        };
        if let Some(other) = node.children.iter().find(|child| !is_plain(child)) {
            return Err(refuse(&format!("has a {}", other.name)));
        }

        let name: String = node.required("SourceFilename").map_err(damaged)?;
        let is_relative = node
            .child("SourceFilename")
            .is_some_and(|file| file.value("relativeToVRT") == Some("1"));
        let path = if is_relative { vrt.folder.join(&name) } else { name.clone().into() };
        if !path.is_file() {
            // Such as /vsicurl/https://… or NETCDF:"a.nc":rain, but not a drive such as C:.
            if name.starts_with("/vsi") || name.rfind(':').is_some_and(|at| at > 1) {
                return Err(refuse(&format!("is {name:?}")));
            }
            return Err(damaged(format!("{}: there is no file {path:?}", node.place())));
        }
        vrt.reading.files.add(&path);
        let (band, is_mask) =
            node.parsed("SourceBand", source_band).map_err(damaged)?.unwrap_or((0, false));
        let contribution = match (is_coverage, is_mask) {
            (true, _) => Contribution::Coverage,
            (_, true) if is_in_mask => Contribution::Mask,
            (_, true) => return Err(refuse("takes a mask for values")),
            _ => Contribution::Values,
        };
        let transparency = match node.parsed("NODATA", parse_declared).map_err(damaged)? {
            _ if node.is_named("SimpleSource") => Transparency::Nowhere,
            Some(value) => Transparency::Value(value),
            None if node.value("UseMaskBand").is_some_and(is_true) => Transparency::Masked,
            None => Transparency::Nowhere,
        };

        let [from, to] =
            ["SrcRect", "DstRect"].map(|name| node.child(name).map(rectangle).transpose());
        let (from, to) = match (from.map_err(damaged)?, to.map_err(damaged)?) {
            (Some(Some(from)), Some(Some(to))) if from[2..] == to[2..] => (from, to),
            (None, None) => {
                let (width, height) = source_file::size_of_file(vrt.open, &path, vrt.reading)?;
                let whole = [0, 0, width as i64, height as i64];
                (whole, whole)
            }
            _ => return Err(refuse("is resampled")),
        };
        // Clip the rectangle to the file's first cell and to the mosaic.
        let [columns, rows] =
            [(0, vrt.width as i64), (1, vrt.height as i64)].map(|(axis, side)| {
                let start = to[axis].max(to[axis] - from[axis]).max(0);
                (start..(to[axis] + to[axis + 2]).min(side), start + from[axis] - to[axis])
            });
        Ok((!columns.0.is_empty() && !rows.0.is_empty()).then_some(Self {
            path,
            band,
            contribution,
            columns: columns.0.start as usize..columns.0.end as usize,
            rows: rows.0.start as u64..rows.0.end as u64,
            first: (columns.1 as usize, rows.1 as u64),
            transparency,
        }))
    }
}

fn is_true(text: &str) -> bool {
    !["false", "no", "off", "0"].iter().any(|word| text.eq_ignore_ascii_case(word))
}

/// Returns the raster band's index, and whether its mask is meant, as in `mask,1`.
fn source_band(text: &str) -> Option<(usize, bool)> {
    let index = |number: &str| number.parse::<usize>().ok()?.checked_sub(1);
    match text.strip_prefix("mask") {
        Some("") => Some((0, true)),
        Some(rest) => Some((index(rest.strip_prefix(',')?)?, true)),
        None => Some((index(text)?, false)),
    }
}

/// Returns x, y, width and height. `None` if they are not integers.
fn rectangle(node: &XmlElement) -> Result<Option<[i64; 4]>, String> {
    let mut whole = [0; 4];
    for (slot, name) in whole.iter_mut().zip(["xOff", "yOff", "xSize", "ySize"]) {
        let value: f64 = node.required(name)?;
        let is_whole = (value - value.round()).abs() <= TOLERANCE && value.abs() < 2_f64.powi(53);
        if !is_whole {
            return Ok(None);
        }
        *slot = value.round() as i64;
    }
    Ok(Some(whole))
}
