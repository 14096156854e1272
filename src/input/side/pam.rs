//! GDAL's "persistent auxiliary metadata": an `.aux.xml` file, or the same elements in a VRT.

use std::collections::BTreeMap;

use roxmltree::Node;

use super::{BandInfo, wkt};
use crate::grid::{GeoTags, GeoTransform};
use crate::input::xml;

#[derive(Debug, Default)]
pub struct Pam {
    pub(super) transform: Option<GeoTransform>,
    /// As GeoTIFF's tie points.
    pub(super) control_points: Vec<f64>,
    crs: Option<String>,
    has_rpcs: bool,
    /// By their numbers, from 1.
    bands: BTreeMap<usize, BandInfo>,
}

impl Pam {
    pub fn read(dataset: Node<'_, '_>) -> Result<Self, String> {
        let mut pam = Self {
            transform: xml::parsed(dataset, "GeoTransform", transform)?,
            crs: xml::value(dataset, "SRS").map(str::to_owned),
            ..Self::default()
        };
        if let Some(list) = xml::child(dataset, "GCPList").filter(|_| pam.transform.is_none()) {
            pam.crs = xml::value(list, "Projection").map(str::to_owned).or(pam.crs);
            for point in xml::children(list, "GCP") {
                let [column, row, x, y] =
                    ["Pixel", "Line", "X", "Y"].map(|name| xml::required::<f64>(point, name));
                let z = xml::number(point, "Z")?.unwrap_or(0.0);
                pam.control_points.extend([column?, row?, 0.0, x?, y?, z]);
            }
        }
        for metadata in xml::children(dataset, "Metadata") {
            match xml::value(metadata, "domain") {
                Some("RPC" | "GEOLOCATION") => pam.has_rpcs = true,
                // ArcGIS keeps the coordinate system here.
                Some("xml:ESRI") if pam.crs.is_none() => {
                    let wkt = metadata.descendants().find(|&node| xml::is_named(node, "WKT"));
                    pam.crs = wkt.and_then(|node| node.text()).map(str::to_owned);
                }
                _ => {}
            }
        }
        for band in xml::children(dataset, "PAMRasterBand") {
            pam.bands.insert(xml::required(band, "band")?, BandInfo::read(band)?);
        }
        Ok(pam)
    }

    /// What it says of the band with this index.
    pub fn band(&self, index: usize) -> BandInfo {
        self.bands.get(&(index + 1)).cloned().unwrap_or_default()
    }

    /// Overrides those parts of a position that it has.
    pub fn apply(&self, geo: &mut GeoTags) {
        if let Some(transform) = self.transform {
            geo.set_transform(transform);
        } else if !self.control_points.is_empty() {
            geo.set_control_points(self.control_points.clone());
        }
        if let Some(crs) = &self.crs {
            wkt::apply(crs, geo);
        }
        geo.has_rpcs |= self.has_rpcs;
    }
}

fn transform(text: &str) -> Option<GeoTransform> {
    let number = |part: &str| part.trim().parse().ok().filter(|number: &f64| number.is_finite());
    text.split(',').map(number).collect::<Option<Vec<_>>>()?.try_into().ok()
}
