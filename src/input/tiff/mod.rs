//! TIFF, BigTIFF and GeoTIFF: one full image, with its mask and its place on the Earth.

mod channels;
mod chunk;
mod codec;
mod directory;
mod fax;
mod jpeg;
mod layout;
mod lerc;
mod predictor;
mod rows;

use std::collections::HashSet;

use channels::Channels;
use codec::Codec;
pub use directory::is_tiff;
use directory::{Directory, Tiff};
use layout::Layout;
use rows::ChunkRows;

use super::Reading;
use super::masked::{mask_reading, masked};
use super::nodata_pixel::{self, NODATA_VALUES};
use super::orientation::Orientation;
use super::pixels::Classifier;
use super::stream::Stream;
use crate::error::Result;
use crate::grid::{GeoTags, Raster};
use crate::message::{flag, message};
use crate::tiff_tag::Tag;

/// The bits of NewSubfileType.
const OVERVIEW: u64 = 1;
const MASK: u64 = 4;

/// More than any page's overviews and their masks.
const MOST_DIRECTORIES_A_PAGE: usize = 128;

pub fn read<'a>(stream: Stream<'a>, reading: &Reading) -> Result<Raster<'a>> {
    let (tiff, first) = Tiff::open(stream.into_store(reading)?, reading)?;
    let (mut page, mut reading) = (Page::find(&tiff, first, 0)?, reading.clone());
    match reading.options.band {
        Some(index) if page.has_next && !has_bands(&page.image)? => {
            (page, reading) = (Page::find(&tiff, first, index)?, reading.without_band());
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
    let mut raster = open(&page.image, geo.as_ref(), &reading)?;
    geo.iter_mut().for_each(GeoTags::drop_heights);
    raster = match page.mask.filter(|_| reading.mosaic_type.is_none()) {
        Some(mask) => {
            masked(raster, open(&mask, None, &mask_reading(reading.name.clone()))?, &reading)
        }
        None if reading.side.mask.is_some() => with_side_mask(raster, &reading)?,
        None => without_nodata_pixels(raster, &page.image, &reading)?,
    };
    match Orientation::from_tag(page.image.number(Tag::ORIENTATION)?.unwrap_or(1)) {
        Some(turn) if geo.is_none() && !reading.is_placed() => return turn.apply(raster, &reading),
        Some(_) => reading.note(
            "its orientation tag was ignored, since its georeferencing places the rows as stored",
        ),
        None => {}
    }
    Ok(Raster { geo, ..raster })
}

/// A board of any format under the `.msk` file beside it, which is a TIFF.
pub fn with_side_mask<'a>(image: Raster<'a>, reading: &Reading) -> Result<Raster<'a>> {
    let Some(path) = reading.side.mask.as_ref().filter(|_| reading.mosaic_type.is_none()) else {
        return Ok(image);
    };
    let mut own = mask_reading(path.display().to_string());
    let (tiff, first) = Tiff::open(Stream::on_demand(path)?.into_store(&own)?, &own)?;
    let mask = tiff.directory(first)?;
    if has_bands(&mask)? {
        own.options.band = reading.options.band.or(Some(0));
    }
    Ok(masked(image, open(&mask, None, &own)?, reading))
}

fn without_nodata_pixels<'a>(
    image: Raster<'a>,
    directory: &Directory<'_>,
    reading: &Reading,
) -> Result<Raster<'a>> {
    let metadata = channels::metadata(directory)?;
    let item = metadata.children.iter().find(|item| item.value("name") == Some(NODATA_VALUES));
    let own = item.and_then(|item| nodata_pixel::parse(&item.text));
    let Some(pixel) = reading.side.pam.nodata_pixel.clone().or(own) else { return Ok(image) };
    let bands = directory.number(Tag::SAMPLES_PER_PIXEL)?.unwrap_or(1) as usize;
    nodata_pixel::apply(image, &pixel, bands, reading, |band| open(directory, None, band))
}

fn has_bands(directory: &Directory<'_>) -> Result<bool> {
    Ok(directory.number(Tag::SAMPLES_PER_PIXEL)?.unwrap_or(1) > 1)
}

/// A directory that is neither an overview nor a mask.
struct Page<'t> {
    image: Directory<'t>,
    mask: Option<Directory<'t>>,
    has_next: bool,
}

impl<'t> Page<'t> {
    fn find(tiff: &'t Tiff, first: u64, index: usize) -> Result<Self> {
        let (mut image, mut mask, mut count) = (None, None, 0);
        let (mut offset, mut visited) = (first, HashSet::new());
        while offset != 0
            && count <= index.saturating_add(1)
            && visited.len() < MOST_DIRECTORIES_A_PAGE * (count + 1)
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
            tiff.reading.band_among(count as u64, "page")?;
        }
        let image = image.map_or_else(|| tiff.directory(first), Ok)?;
        Ok(Self { image, mask, has_next: count > index.saturating_add(1) })
    }
}

fn open(
    directory: &Directory<'_>,
    geo: Option<&GeoTags>,
    reading: &Reading,
) -> Result<Raster<'static>> {
    if let Some(depth @ 2..) = directory.number(Tag::IMAGE_DEPTH)? {
        return Err(
            reading.fault(format_args!("is a 3-D volume of {depth} slices; save one of them"))
        );
    }
    let codec = Codec::read(directory)?;
    let channels = Channels::read(directory, geo, reading)?;
    let layout = Layout::read(directory, codec, &channels)?;
    ChunkRows::raster(layout, Classifier::new(channels.format, reading)?, reading)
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
        wkt: None,
        has_rpcs: directory.has(Tag::RPC),
    };
    Ok((tags != GeoTags::default()).then_some(tags))
}
