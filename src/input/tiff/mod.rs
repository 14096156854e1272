//! TIFF, BigTIFF and GeoTIFF: the first full image, with its mask and its place on the Earth.

mod bands;
mod chunk;
mod codec;
mod directory;
mod fax;
mod layout;
mod predictor;
mod rows;

use bands::Bands;
use codec::Codec;
use directory::{Directory, Tag, Tiff};
use layout::Layout;
use rows::ChunkRows;

use super::pixels::Classifier;
use super::rule::{Nodata, NodataRule, Rule, SetRule};
use super::stream::Stream;
use super::turned::Turn;
use super::{ReadOptions, Reading, doubts};
use crate::error::Result;
use crate::grid::{BitRows, GeoTags, Raster, RowSource, RowsMut};

/// The bits of NewSubfileType.
const OVERVIEW: u64 = 1;
const MASK: u64 = 4;

/// More than any image's overviews and their masks. It also ends a chain that loops.
const MOST_DIRECTORIES: usize = 128;

pub fn read<'a>(stream: Stream<'a>, reading: &Reading) -> Result<Raster<'a>> {
    let (tiff, first) = Tiff::open(stream.into_store(reading)?, reading)?;
    let (image, mask) = first_image(&tiff, first)?;
    let geo = geo_tags(&image)?;
    let mut raster = open(&image, reading)?;
    if let Some(mask) = mask {
        raster = masked(raster, &mask, reading)?;
    }
    match (Turn::from_orientation(image.number(Tag::ORIENTATION)?.unwrap_or(1)), geo) {
        (Some(turn), None) => turn.apply(raster, reading),
        (turn, geo) => {
            if turn.is_some() {
                reading.note("its orientation tag was ignored, since its georeferencing places the rows as stored");
            }
            Ok(Raster { geo, ..raster })
        }
    }
}

/// The first directory that is neither an overview nor a mask, and its mask if it has one.
fn first_image(tiff: &Tiff, first: u64) -> Result<(Directory<'_>, Option<Directory<'_>>)> {
    let (mut image, mut mask, mut visited) = (None, None, Vec::new());
    let mut offset = first;
    while offset != 0 && !visited.contains(&offset) && visited.len() < MOST_DIRECTORIES {
        let directory = tiff.directory(offset)?;
        visited.push(std::mem::replace(&mut offset, directory.next));
        match directory.number(Tag::SUBFILE_TYPE)?.unwrap_or(0) & (OVERVIEW | MASK) {
            0 if image.is_none() => image = Some(directory),
            0 => {
                doubts::only_the_first(&tiff.reading, "pages");
                break;
            }
            MASK if image.is_some() && mask.is_none() => mask = Some(directory),
            _ => {}
        }
    }
    Ok((image.map_or_else(|| tiff.directory(first), Ok)?, mask))
}

fn open(directory: &Directory<'_>, reading: &Reading) -> Result<Raster<'static>> {
    if let Some(depth @ 2..) = directory.number(Tag::DEPTH)? {
        return Err(
            reading.fault(format_args!("is a 3-D volume of {depth} slices; save one of them"))
        );
    }
    let codec = Codec::read(directory)?;
    let bands = Bands::read(directory, reading)?;
    let layout = Layout::read(directory, codec, &bands)?;
    ChunkRows::raster(layout, Classifier::new(bands.format, reading))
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
    };
    Ok((tags != GeoTags::default()).then_some(tags))
}

fn masked<'a>(image: Raster<'a>, mask: &Directory<'_>, reading: &Reading) -> Result<Raster<'a>> {
    let options = ReadOptions::new().set(SetRule(Rule::Nonzero)).nodata(Nodata(NodataRule::None));
    let mask = open(mask, &Reading { options, ..reading.clone() })?;
    if (mask.width, mask.height) != (image.width, image.height) {
        reading.note("its transparency mask was ignored, since it is not the size of the image");
        return Ok(image);
    }
    let rows = Masked { image: image.rows, mask: mask.rows, opaque: BitRows::new(0, 0, 0) };
    Ok(Raster { rows: Box::new(rows), ..image })
}

/// An image whose cells are empty wherever its transparency mask is 0.
struct Masked<'a> {
    image: Box<dyn RowSource + 'a>,
    mask: Box<dyn RowSource>,
    opaque: BitRows,
}

impl RowSource for Masked<'_> {
    fn read(&mut self, mut cells: RowsMut<'_>, valid: Option<RowsMut<'_>>) -> Result<()> {
        let height = cells.height();
        let Some(all) = cells.chunks(height.max(1)).pop() else { return Ok(()) };
        self.image.read(all, valid)?;
        self.opaque.reshape(cells.width(), height, 0);
        self.mask.read(self.opaque.inner_mut(), None)?;
        for y in 0..height {
            let opaque = self.opaque.view().row(y);
            cells.row(y).iter_mut().zip(opaque).for_each(|(cells, opaque)| *cells &= opaque);
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        self.image.finish()
    }
}
