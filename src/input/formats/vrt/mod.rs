//! GDAL's VRT, if it is a mosaic: local files placed on one grid, with their values unchanged.

mod band;
mod dataset;
mod mosaic;
mod nesting;
mod source_file;

use std::path::Path;

use self::band::VrtBand;
use self::dataset::{Vrt, needs_gdal};
pub use self::nesting::Nesting;
use self::source_file::OpenFile;
use crate::error::Result;
use crate::grid::{GeoTags, Raster};
use crate::input::cells::{mask_reading, masked, nodata_pixel};
use crate::input::io::InputStream;
use crate::input::side::{BandInfo, Pam, XmlElement, xml};
use crate::input::{Reading, ambiguity};

/// Enough for about 400,000 sources.
const MAX_BYTES: u64 = 256 << 20;

pub fn is_vrt(start: &[u8]) -> bool {
    start.trim_ascii_start().starts_with(b"<")
        && memchr::memmem::find(start, b"<VRTDataset").is_some()
}

/// Relative source paths start from the folder of `path`. `open` opens each source.
pub fn read(
    stream: InputStream<'_>,
    path: Option<&Path>,
    open: OpenFile,
    reading: &Reading,
) -> Result<Raster<'static>> {
    let text = reading.check_io(xml::read_text(stream, MAX_BYTES))?;
    let damaged = |cause: String| reading.error(cause);
    let root = &xml::parse(&text).map_err(damaged)?;
    if let Some(class) = root.value("subClass") {
        return Err(needs_gdal(reading, format_args!("it is a {class:?}")));
    }
    let [width, height] = ["rasterXSize", "rasterYSize"].map(|side| root.required(side));
    let (width, height) = (width.map_err(damaged)?, height.map_err(damaged)?);
    // For a symbolic link, the sources are relative to its target.
    let linked = path.filter(|path| path.is_symlink()).and_then(|path| path.canonicalize().ok());
    let vrt = Vrt {
        width: reading.checked_width(width, height)?,
        height,
        folder: linked.as_deref().or(path).and_then(Path::parent).unwrap_or(Path::new("")),
        open,
        reading,
    };
    let nodes: Vec<&XmlElement> = root.children_named("VRTRasterBand").collect();
    let infos: Result<Vec<_>, _> = nodes.iter().map(|&node| BandInfo::read(node)).collect();
    let infos = infos.map_err(damaged)?;
    let chosen = reading.checked_band(nodes.len() as u64, "band")?;
    let index = chosen.unwrap_or(0);
    let node = *nodes.get(index).ok_or_else(|| reading.error("is a VRT with no band"))?;

    let mut band = VrtBand::read(node, false, &vrt)?;
    reading.check_scale(&infos[index], band.sample)?;
    reading.check_mosaic_type(band.sample)?;
    if chosen.is_none() && BandInfo::are_rgb(&infos) {
        band.join_colours([
            VrtBand::read(nodes[1], false, &vrt)?,
            VrtBand::read(nodes[2], false, &vrt)?,
        ]);
    }
    let last = nodes.len() - 1;
    let alpha = (last > index && infos[last].has_role("alpha")).then(|| nodes[last]);
    let colours = if band.is_colour { 3 } else { 1 };
    if chosen.is_none() && nodes.len() > colours + usize::from(alpha.is_some()) {
        ambiguity::other_bands(reading, nodes.len(), band.is_colour);
    }
    let mut raster = mosaic::raster(band, &vrt, reading)?;

    let pam = Pam::read(root).map_err(damaged)?;
    let own_mask =
        [node, root].into_iter().find_map(|owner| owner.child("MaskBand")?.child("VRTRasterBand"));
    if let (None, Some(pixel)) = (own_mask, &pam.nodata_pixel) {
        raster = nodata_pixel::apply(raster, pixel, nodes.len(), reading, |own| {
            let band = VrtBand::read(nodes[own.options.band_index().unwrap_or(0)], false, &vrt)?;
            mosaic::raster(band, &vrt, own)
        })?;
    }
    let mask = own_mask.or(alpha);
    if let Some(mask) = mask.filter(|_| reading.mosaic_type.is_none()) {
        let own = mask_reading(reading.name.clone()).nested_in(reading);
        raster =
            masked(raster, mosaic::raster(VrtBand::read(mask, true, &vrt)?, &vrt, &own)?, reading);
    }
    let mut geo = GeoTags::default();
    pam.apply(&mut geo);
    Ok(Raster { geo: (geo != GeoTags::default()).then_some(geo), ..raster })
}
