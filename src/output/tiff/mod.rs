//! Deflated little-endian TIFF, with a raster band for each layer.

mod chunks;
pub mod cog;
mod directory;
mod overview;
pub mod strips;

use self::chunks::Coding;
use self::directory::DirectoryBuilder;
use super::side_file::escaped;
use crate::grid::ValueType;
use crate::job::LayerInfo;
use crate::tiff_tag::Tag;

pub const MAX_SIDE: u32 = u32::MAX;
pub const MAX_BANDS: usize = u16::MAX as usize;

const DEFLATE: u16 = 8;
const BLACK_IS_ZERO: u16 = 1;
const CHUNKY: u16 = 1;
const PLANAR: u16 = 2;
const HORIZONTAL_DIFFERENCES: u16 = 2;
const UNSPECIFIED: u16 = 0;
const UNSIGNED: u16 = 1;
const FLOAT: u16 = 3;

/// Returns the tags of an image or an overview, except those that describe its strips or tiles.
fn describe(layers: &[LayerInfo], coding: Coding, [width, height]: [u64; 2]) -> DirectoryBuilder {
    let bands = layers.len();
    let value_type = layers[0].value_type;
    let is_float = value_type == ValueType::F32;
    let mut directory = DirectoryBuilder::default();
    directory.put(Tag::IMAGE_WIDTH, &[width as u32]);
    directory.put(Tag::IMAGE_LENGTH, &[height as u32]);
    directory.put(Tag::BITS_PER_SAMPLE, &vec![coding.sample_bits as u16; bands]);
    directory.put(Tag::COMPRESSION, &[DEFLATE]);
    directory.put(Tag::PHOTOMETRIC, &[BLACK_IS_ZERO]);
    directory.put(Tag::SAMPLES_PER_PIXEL, &[bands as u16]);
    directory.put(Tag::PLANAR_CONFIGURATION, &[if bands == 1 { CHUNKY } else { PLANAR }]);
    directory.put(Tag::EXTRA_SAMPLES, &vec![UNSPECIFIED; bands - 1]);
    directory.put(Tag::SAMPLE_FORMAT, &vec![if is_float { FLOAT } else { UNSIGNED }; bands]);
    if coding.takes_differences {
        directory.put(Tag::PREDICTOR, &[HORIZONTAL_DIFFERENCES]);
    }
    if is_float {
        // Even a board without nodata can have a window with no valid cell.
        directory.put(Tag::GDAL_NODATA, b"nan\0");
    } else if layers.iter().any(|layer| layer.has_nodata) {
        directory.put(Tag::GDAL_NODATA, format!("{}\0", value_type.nodata()).as_bytes());
    }
    directory
}

/// Adds the tags that only the full-size image has: georeferencing and the raster bands' names.
fn annotate(layers: &[LayerInfo], directory: &mut DirectoryBuilder) {
    if let Some(geo) = layers[0].own_geo() {
        directory.put(Tag::PIXEL_SCALE, &geo.pixel_scale);
        directory.put(Tag::TIE_POINTS, &geo.tie_points);
        directory.put(Tag::TRANSFORMATION, &geo.transformation);
        directory.put(Tag::GEO_KEYS, &geo.keys);
        directory.put(Tag::GEO_DOUBLES, &geo.double_params);
        directory.put(Tag::GEO_TEXT, &geo.ascii_params);
    }
    let item = |(band, layer): (usize, &LayerInfo)| {
        // GDAL unescapes an item's text once more after it has parsed the XML.
        let name = escaped(&escaped(&layer.layer_name));
        format!(r#"<Item name="DESCRIPTION" sample="{band}" role="description">{name}</Item>"#)
    };
    let named = layers.iter().enumerate().filter(|(_, layer)| !layer.layer_name.is_empty());
    let items: String = named.map(item).collect();
    if !items.is_empty() {
        directory
            .put(Tag::GDAL_METADATA, format!("<GDALMetadata>{items}</GDALMetadata>\0").as_bytes());
    }
}
