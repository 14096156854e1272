//! One image of a TIFF. Its tags are parsed once, however many of its raster bands are opened.

use super::channels::Channels;
use super::codec::Codec;
use super::directory::Directory;
use super::layout::ChunkLayout;
use super::rows::ChunkRows;
use crate::error::Result;
use crate::grid::{GeoTags, Raster};
use crate::input::Reading;
use crate::input::cells::{Classifier, NODATA_VALUES, nodata_pixel};
use crate::input::side::{XmlElement, xml};
use crate::tiff_tag::Tag;

pub struct TiffImage<'t> {
    pub directory: &'t Directory<'t>,
    pub codec: Codec,
    /// The XML in the GDAL_METADATA tag. As in GDAL, XML that cannot be parsed is ignored.
    pub metadata: XmlElement,
}

impl<'t> TiffImage<'t> {
    pub fn new(directory: &'t Directory<'t>) -> Result<Self> {
        if let Some(depth @ 2..) = directory.number(Tag::IMAGE_DEPTH)? {
            let cause = format!("is a 3-D volume of {depth} slices; save one of them");
            return Err(directory.tiff.reading.error(cause));
        }
        let codec = Codec::read(directory)?;
        let metadata = xml::parse(&String::from_utf8_lossy(&directory.text(Tag::GDAL_METADATA)?));
        Ok(Self { directory, codec, metadata: metadata.unwrap_or_default() })
    }

    pub fn open(&self, geo: Option<&GeoTags>, reading: &Reading) -> Result<Raster<'static>> {
        let channels = Channels::read(self, geo, reading)?;
        let layout = ChunkLayout::read(self.directory, self.codec, &channels)?;
        ChunkRows::raster(layout, Classifier::new(channels.format, reading)?, reading)
    }

    /// Applies [`NODATA_VALUES`] from the side file, or else from the image's metadata.
    pub fn without_nodata_pixels<'a>(
        &self,
        raster: Raster<'a>,
        reading: &Reading,
    ) -> Result<Raster<'a>> {
        let item = self.metadata.children.iter().find(|it| it.value("name") == Some(NODATA_VALUES));
        let own = item.and_then(|item| nodata_pixel::parse(&item.text));
        let Some(pixel) = reading.side.pam.nodata_pixel.clone().or(own) else { return Ok(raster) };
        let bands = self.directory.band_count()? as usize;
        nodata_pixel::apply(raster, &pixel, bands, reading, |band| self.open(None, band))
    }
}
