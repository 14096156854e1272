//! A VRT's band: its type, and which part of which file goes where.

use std::ops::Range;
use std::path::PathBuf;

use super::dataset::{Vrt, refusal};
use super::source_file;
use crate::error::Result;
use crate::input::nodata::parse_declared;
use crate::input::number::Number;
use crate::input::pixels::{Encoding, Sample};
use crate::input::side::BandInfo;
use crate::input::xml::Element;

/// How far from a whole cell `gdalbuildvrt`'s arithmetic may leave an offset.
const ROUNDING: f64 = 1e-3;

/// The elements of a source that leave its values as they are.
const PLAIN: [&str; 7] = [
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
    /// Whether that value only fills the gaps, as after `gdalbuildvrt -hidenodata`.
    pub hides_nodata: bool,
    /// Later ones cover earlier ones.
    pub sources: Vec<VrtSource>,
    /// Whether the sources are read as colour pictures.
    pub is_colour: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct VrtSource {
    pub path: PathBuf,
    /// From 0.
    pub band: usize,
    pub part: Contribution,
    /// Where it lies in the mosaic.
    pub columns: Range<usize>,
    pub rows: Range<u64>,
    /// The file's column and row that come first.
    pub first: (usize, u64),
    pub transparency: Transparency,
}

/// What a source takes from its file's band.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Contribution {
    Values,
    /// Which cells have data.
    Mask,
    /// Only the space that it covers, as in the band that `gdalbuildvrt -addalpha` adds.
    Footprint,
}

/// The cells of a source that leave what is under them.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Transparency {
    Nowhere,
    Value(Number),
    /// Those that have no data in its file.
    Masked,
}

impl VrtBand {
    pub fn read(node: &Element, is_mask: bool, vrt: &Vrt<'_>) -> Result<Self> {
        let reading = vrt.reading;
        if let Some(class) = node.value("subClass").filter(|&it| it != "VRTSourcedRasterBand") {
            return Err(refusal(reading, format_args!("its band is a {class:?}")));
        }
        let name = node.value("dataType").unwrap_or("Byte");
        let sample = sample(name)
            .ok_or_else(|| reading.fault(format_args!("its type, {name:?}, is not supported")))?;
        let is_source = |child: &&Element| child.name.to_ascii_lowercase().ends_with("source");
        let mut sources = Vec::new();
        for source in node.children.iter().filter(is_source) {
            sources.extend(VrtSource::read(source, is_mask, vrt)?);
        }
        let nodata = BandInfo::read(node).map_err(|cause| reading.fault(cause))?.nodata;
        let hides_nodata = node.value("HideNoDataValue").is_some_and(is_true);
        Ok(Self { sample, nodata, hides_nodata, sources, is_colour: false })
    }

    /// Makes this red band a colour, if the others are the green and the blue of the same files.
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
    let (encoding, bits) = match (kind, bits.parse().ok()?) {
        ("uint", bits @ (8 | 16 | 32 | 64)) => (Encoding::Unsigned, bits),
        ("int", bits @ (8 | 16 | 32 | 64)) => (Encoding::Signed, bits),
        ("float", bits @ (16 | 32 | 64)) => (Encoding::Float, bits),
        _ => return None,
    };
    Some(Sample { encoding, bits, big_endian: false })
}

impl VrtSource {
    /// `None` if it lies outside the mosaic.
    fn read(node: &Element, is_in_mask: bool, vrt: &Vrt<'_>) -> Result<Option<Self>> {
        let damaged = |cause: String| vrt.reading.fault(cause);
        let refuse =
            |why: &str| refusal(vrt.reading, format_args!("the source at {} {why}", node.place()));
        if !node.is_named("SimpleSource") && !node.is_named("ComplexSource") {
            return Err(refuse(&format!("is a {}", node.name)));
        }
        let [ratio, offset] = ["ScaleRatio", "ScaleOffset"].map(|name| node.number::<f64>(name));
        let is_footprint =
            is_in_mask && ratio == Ok(Some(0.0)) && offset.is_ok_and(|it| it > Some(0.0));
        let is_plain = |child: &Element| {
            PLAIN.iter().any(|name| child.is_named(name))
                || is_footprint && child.name.starts_with("Scale")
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
            // Such as /vsicurl/https://… and NETCDF:"a.nc":rain. A drive's colon comes second.
            if name.starts_with("/vsi") || name.rfind(':').is_some_and(|at| at > 1) {
                return Err(refuse(&format!("is {name:?}")));
            }
            return Err(damaged(format!("{}: there is no file {path:?}", node.place())));
        }
        vrt.reading.files.add(&path);
        let (band, is_mask) =
            node.parsed("SourceBand", source_band).map_err(damaged)?.unwrap_or((0, false));
        let part = match (is_footprint, is_mask) {
            (true, _) => Contribution::Footprint,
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
        // What lies before the file's first cell, or outside the mosaic, is cut off.
        let [columns, rows] =
            [(0, vrt.width as i64), (1, vrt.height as i64)].map(|(axis, side)| {
                let start = to[axis].max(to[axis] - from[axis]).max(0);
                (start..(to[axis] + to[axis + 2]).min(side), start + from[axis] - to[axis])
            });
        Ok((!columns.0.is_empty() && !rows.0.is_empty()).then_some(Self {
            path,
            band,
            part,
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

/// The band's index, and whether it is the band's mask that is meant, as in `mask,1`.
fn source_band(text: &str) -> Option<(usize, bool)> {
    let index = |number: &str| number.parse::<usize>().ok()?.checked_sub(1);
    match text.strip_prefix("mask") {
        Some("") => Some((0, true)),
        Some(rest) => Some((index(rest.strip_prefix(',')?)?, true)),
        None => Some((index(text)?, false)),
    }
}

/// Its x, y, width and height; `None` unless they are whole cells.
fn rectangle(node: &Element) -> Result<Option<[i64; 4]>, String> {
    let mut whole = [0; 4];
    for (slot, name) in whole.iter_mut().zip(["xOff", "yOff", "xSize", "ySize"]) {
        let value: f64 = node.required(name)?;
        let is_whole = (value - value.round()).abs() <= ROUNDING && value.abs() < 2_f64.powi(53);
        if !is_whole {
            return Ok(None);
        }
        *slot = value.round() as i64;
    }
    Ok(Some(whole))
}
