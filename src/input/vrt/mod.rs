//! GDAL's VRT, as far as it is a mosaic: local files placed on one grid, their values unchanged.

mod band;
mod mosaic;
mod tile;

use std::fmt::Display;
use std::path::Path;

use roxmltree::Node;

use self::band::Band;
use super::masked::{mask_reading, masked};
use super::pixels::Sample;
use super::side::{BandInfo, Pam};
use super::stream::Stream;
use super::{Reading, doubts, xml};
use crate::error::{Error, Result};
use crate::grid::{GeoTags, Raster};

/// Room for some 400,000 sources.
const MOST_BYTES: u64 = 256 << 20;

pub fn is_vrt(start: &[u8]) -> bool {
    start.trim_ascii_start().starts_with(b"<")
        && memchr::memmem::find(start, b"<VRTDataset").is_some()
}

/// `path` is the VRT's own, from which its sources may be named.
pub fn read(stream: Stream<'_>, path: Option<&Path>, reading: &Reading) -> Result<Raster<'static>> {
    let text = xml::read_text(stream, MOST_BYTES).map_err(|cause| reading.failed(&cause))?;
    let damaged = |cause: String| reading.fault(cause);
    let document = xml::parse(&text).map_err(damaged)?;
    let root = document.root_element();
    if let Some(class) = xml::value(root, "subClass") {
        return Err(refusal(reading, format_args!("it is a {class:?}")));
    }
    let [width, height] = ["rasterXSize", "rasterYSize"].map(|side| xml::required(root, side));
    let (width, height) = (width.map_err(damaged)?, height.map_err(damaged)?);
    let vrt = Vrt {
        width: reading.checked_width(width, height)?,
        height,
        folder: path.and_then(Path::parent).unwrap_or(Path::new("")),
        reading,
    };
    let nodes: Vec<Node<'_, '_>> = xml::children(root, "VRTRasterBand").collect();
    let infos: Result<Vec<_>, _> = nodes.iter().map(|&node| BandInfo::read(node)).collect();
    let infos = infos.map_err(damaged)?;
    let chosen = reading.band_among(nodes.len() as u64, "band")?;
    let index = chosen.unwrap_or(0);
    let node = *nodes.get(index).ok_or_else(|| reading.fault("is a VRT with no band"))?;
    infos[index].note_scale(reading);

    let mut band = Band::read(node, false, &vrt)?;
    if reading.mosaic_type.is_some() {
        check_type(band.sample, reading)?;
    }
    if chosen.is_none() && BandInfo::are_rgb(&infos) {
        band.join_colours([Band::read(nodes[1], false, &vrt)?, Band::read(nodes[2], false, &vrt)?]);
    }
    let last = nodes.len() - 1;
    let alpha = (last > index && infos[last].has_role("alpha")).then(|| nodes[last]);
    let colours = if band.is_colour { 3 } else { 1 };
    if chosen.is_none() && nodes.len() > colours + usize::from(alpha.is_some()) {
        doubts::other_bands(reading, nodes.len(), band.is_colour);
    }
    let mut raster = mosaic::raster(band, &vrt, reading)?;

    let mask_in = |node| xml::child(xml::child(node, "MaskBand")?, "VRTRasterBand");
    let mask = mask_in(node).or(mask_in(root)).or(alpha);
    if let Some(mask) = mask.filter(|_| reading.mosaic_type.is_none()) {
        let own = Reading { depth: reading.depth, ..mask_reading(reading.name.clone()) };
        raster =
            masked(raster, mosaic::raster(Band::read(mask, true, &vrt)?, &vrt, &own)?, reading);
    }
    let mut geo = GeoTags::default();
    Pam::read(root).map_err(damaged)?.apply(&mut geo);
    Ok(Raster { geo: (geo != GeoTags::default()).then_some(geo), ..raster })
}

/// What all of a VRT's bands share.
struct Vrt<'a> {
    width: usize,
    height: u64,
    folder: &'a Path,
    reading: &'a Reading,
}

/// The error for a VRT that only GDAL can read. `reading` is the VRT's.
fn refusal(reading: &Reading, why: impl Display) -> Error {
    let is_plain = |c: char| c.is_alphanumeric() || "/._-".contains(c);
    let name = match reading.name.as_str() {
        "standard input" => "FILE.vrt".to_owned(),
        name if name.chars().all(is_plain) => name.to_owned(),
        name => format!("'{}'", name.replace('\'', r"'\''")),
    };
    reading.fault(format_args!(
        "is not a plain mosaic of local files, since {why}; let GDAL read it: \
         gdal_translate -q -of GTiff {name} /vsistdout/ | bitsweep count -"
    ))
}

/// Fails if the mosaic that takes these samples would round or clamp them.
pub fn check_type(sample: Sample, source: &Reading) -> Result<()> {
    match source.mosaic_type {
        Some(wanted) if !wanted.holds(sample) => Err(source.fault(
            "has values that its mosaic's type cannot hold; let GDAL convert them: \
             gdal_translate -q -of GTiff FILE.vrt /vsistdout/ | bitsweep count -",
        )),
        _ => Ok(()),
    }
}
