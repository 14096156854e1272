//! TIFF, BigTIFF and GeoTIFF: one full-size image, with its mask and georeferencing.

mod channels;
mod chunk;
mod codec;
mod directory;
mod fax;
mod image;
mod jpeg;
mod layout;
mod lerc;
mod predictor;
mod rows;

use std::collections::HashSet;

pub use self::directory::is_tiff;
use self::directory::{Directory, Tiff};
use self::image::TiffImage;

use super::Orientation;
use crate::error::Result;
use crate::grid::{GeoTags, Raster};
use crate::input::Reading;
use crate::input::cells::{mask_reading, masked};
use crate::input::io::InputStream;
use crate::message::{flag, message};
use crate::tiff_tag::Tag;

/// The bits of NewSubfileType.
const OVERVIEW: u64 = 1;
const MASK: u64 = 4;

/// More than any page's overviews and their masks.
const MAX_DIRECTORIES_PER_PAGE: usize = 128;

pub fn read<'a>(stream: InputStream<'a>, reading: &Reading) -> Result<Raster<'a>> {
    let (tiff, first) = Tiff::open(stream.into_store(reading)?, reading)?;
    let mut page = TiffPage::find(&tiff, first, 0)?;
    let mut reading = reading.clone();
    match reading.options.band_index() {
        Some(index) if page.has_next && page.image.band_count()? <= 1 => {
            page = TiffPage::find(&tiff, first, index)?;
            reading.options.band = None;
        }
        None if page.has_next => {
            reading.note(message![
                "only the first of its pages was read";
                "choose one with ", flag("band")
            ]);
        }
        _ => {}
    }
    let mut geo = reading.side.position(geo_tags(&page.image)?);
    let image = TiffImage::new(&page.image)?;
    let mut raster = image.open(geo.as_ref(), &reading)?;
    geo.iter_mut().for_each(GeoTags::drop_heights);
    raster = match page.mask.filter(|_| reading.mosaic_type.is_none()) {
        Some(mask) => {
            let mask = TiffImage::new(&mask)?.open(None, &mask_reading(reading.name.clone()))?;
            masked(raster, mask, &reading)
        }
        None if reading.side.mask.is_some() => with_side_mask(raster, &reading)?,
        None => image.without_nodata_pixels(raster, &reading)?,
    };
    match Orientation::from_tag(page.image.number(Tag::ORIENTATION)?.unwrap_or(1)) {
        Some(tag) if geo.is_none() && !reading.is_map() => return tag.apply(raster, &reading),
        Some(_) => reading.note(
            "its orientation tag was ignored, since its georeferencing places the rows as stored",
        ),
        None => {}
    }
    Ok(Raster { geo, ..raster })
}

/// Applies the `.msk` side file, which is a TIFF, to a board of any format.
pub fn with_side_mask<'a>(image: Raster<'a>, reading: &Reading) -> Result<Raster<'a>> {
    let Some(path) = reading.side.mask.as_ref().filter(|_| reading.mosaic_type.is_none()) else {
        return Ok(image);
    };
    let mut mask_file = mask_reading(path.display().to_string());
    let (tiff, first) =
        Tiff::open(InputStream::on_demand(path)?.into_store(&mask_file)?, &mask_file)?;
    let mask = tiff.directory(first)?;
    if mask.band_count()? > 1 {
        mask_file.options.set_band_index(reading.options.band_index().unwrap_or(0));
    }
    Ok(masked(image, TiffImage::new(&mask)?.open(None, &mask_file)?, reading))
}

/// A directory that is neither an overview nor a mask.
struct TiffPage<'t> {
    image: Directory<'t>,
    mask: Option<Directory<'t>>,
    has_next: bool,
}

impl<'t> TiffPage<'t> {
    fn find(tiff: &'t Tiff, first: u64, index: usize) -> Result<Self> {
        let mut image = None;
        let mut mask = None;
        let mut count = 0;
        let mut offset = first;
        let mut visited = HashSet::new();
        while offset != 0
            && count <= index.saturating_add(1)
            && visited.len() < MAX_DIRECTORIES_PER_PAGE * (count + 1)
            && visited.insert(offset)
        {
            let directory = tiff.directory(offset)?;
            offset = directory.next;
            match directory.number(Tag::NEW_SUBFILE_TYPE)?.unwrap_or(0) & (OVERVIEW | MASK) {
                0 => {
                    image = image.or((count == index).then_some(directory));
                    count += 1;
                }
                MASK if image.is_some() && mask.is_none() => mask = Some(directory),
                _ => {}
            }
        }
        if image.is_none() && index > 0 {
            tiff.reading.checked_band(count as u64, "page")?;
        }
        let image = image.map_or_else(|| tiff.directory(first), Ok)?;
        Ok(Self { image, mask, has_next: count > index.saturating_add(1) })
    }
}

fn geo_tags(directory: &Directory<'_>) -> Result<Option<GeoTags>> {
    let mut ascii_params = directory.text(Tag::GEO_TEXT)?;
    ascii_params.extend(ascii_params.last().is_some_and(|&last| last != 0).then_some(0));
    let tags = GeoTags {
        pixel_scale: directory.doubles(Tag::PIXEL_SCALE)?,
        tie_points: directory.doubles(Tag::TIE_POINTS)?,
        transformation: directory.doubles(Tag::TRANSFORMATION)?,
        keys: directory.numbers(Tag::GEO_KEYS)?.into_iter().map(|key| key as u16).collect(),
        double_params: directory.doubles(Tag::GEO_DOUBLES)?,
        ascii_params,
        crs_text: None,
        chunk_of: None,
        has_rpcs: directory.has(Tag::RPC),
    };
    Ok((tags != GeoTags::default()).then_some(tags))
}
