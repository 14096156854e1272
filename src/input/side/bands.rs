//! What GDAL knows about a band besides its samples.

use std::collections::BTreeMap;

use crate::input::nodata::parse_declared;
use crate::input::number::Number;
use crate::input::xml::Element;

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

    /// From a band's element in an `.aux.xml` or a VRT.
    pub fn read(band: &Element) -> Result<Self, String> {
        Ok(Self {
            nodata: band.parsed("NoDataValue", parse_declared)?,
            role: band.value("ColorInterp").map(str::to_ascii_lowercase),
            scale: band.number("Scale")?,
            offset: band.number("Offset")?,
        })
    }

    /// From the XML in a TIFF's GDAL_METADATA tag, by the bands' indices.
    pub fn from_items(metadata: &Element) -> BTreeMap<usize, Self> {
        let mut bands = BTreeMap::<usize, Self>::new();
        for item in metadata.children_named("Item") {
            let Ok(Some(index)) = item.number("sample") else { continue };
            let (band, text) = (bands.entry(index).or_default(), &item.text);
            match item.value("role") {
                Some("colorinterp") => band.role = Some(text.to_ascii_lowercase()),
                Some("scale") => band.scale = text.parse().ok(),
                Some("offset") => band.offset = text.parse().ok(),
                _ => {}
            }
        }
        bands
    }

    /// Whether the first three bands make a colour.
    pub fn are_rgb(bands: &[Self]) -> bool {
        bands.len() >= 3 && bands.iter().zip(Self::RGB).all(|(band, role)| band.has_role(role))
    }

    /// With its gaps filled from `other`.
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
