//! GDAL's metadata for a raster band.

use std::collections::BTreeMap;

use super::XmlElement;
use crate::input::cells::{Number, parse_declared};

#[derive(Debug, Clone, Default)]
pub struct BandInfo {
    pub nodata: Option<Number>,
    /// GDAL's colour interpretation in lower case: "red", "alpha", "undefined" and so on.
    pub role: Option<String>,
    pub scale: Option<f64>,
    pub offset: Option<f64>,
}

impl BandInfo {
    pub const RGB: [&str; 3] = ["red", "green", "blue"];

    /// Reads a raster band's element in an `.aux.xml` or a VRT.
    pub fn read(band: &XmlElement) -> Result<Self, String> {
        Ok(Self {
            nodata: band.parsed("NoDataValue", parse_declared)?,
            role: band.value("ColorInterp").map(str::to_ascii_lowercase),
            scale: band.number("Scale")?,
            offset: band.number("Offset")?,
        })
    }

    /// Reads a TIFF's GDAL_METADATA, and returns the raster bands by index.
    pub fn from_items(metadata: &XmlElement) -> BTreeMap<usize, Self> {
        let mut bands = BTreeMap::<usize, Self>::new();
        for item in metadata.children_named("Item") {
            let Ok(Some(index)) = item.number("sample") else { continue };
            let band = bands.entry(index).or_default();
            let text = &item.text;
            match item.value("role") {
                Some("colorinterp") => band.role = Some(text.to_ascii_lowercase()),
                Some("scale") => band.scale = text.parse().ok(),
                Some("offset") => band.offset = text.parse().ok(),
                _ => {}
            }
        }
        bands
    }

    pub fn are_rgb(bands: &[Self]) -> bool {
        bands.len() >= 3 && bands.iter().zip(Self::RGB).all(|(band, role)| band.has_role(role))
    }

    /// Fills the missing fields from `other`.
    pub fn or(self, other: Self) -> Self {
        Self {
            nodata: self.nodata.or(other.nodata),
            role: self.role.or(other.role),
            scale: self.scale.or(other.scale),
            offset: self.offset.or(other.offset),
        }
    }

    pub fn has_role(&self, role: &str) -> bool {
        self.role.as_deref() == Some(role)
    }
}
