//! GDAL's "persistent auxiliary metadata": an `.aux.xml` file, or the same elements in a VRT.

use std::collections::BTreeMap;

use super::{BandInfo, XmlElement};
use crate::grid::{GeoTags, GeoTransform};
use crate::input::cells::{NODATA_VALUES, Number, nodata_pixel};

/// The metadata key that marks a table written by bitsweep as a board.
pub const BOARD_ITEM: &str = "BITSWEEP_BOARD";

#[derive(Debug, Default)]
pub struct Pam {
    pub(super) transform: Option<GeoTransform>,
    /// In the layout of GeoTIFF's tie points.
    pub(super) control_points: Vec<f64>,
    crs: Option<String>,
    has_rpcs: bool,
    pub is_board: bool,
    /// From [`NODATA_VALUES`].
    pub nodata_pixel: Option<Vec<Number>>,
    /// By band number, from 1.
    bands: BTreeMap<usize, BandInfo>,
}

impl Pam {
    pub fn read(dataset: &XmlElement) -> Result<Self, String> {
        let mut pam = Self {
            transform: dataset.parsed("GeoTransform", transform)?,
            crs: dataset.value("SRS").map(str::to_owned),
            ..Self::default()
        };
        if let Some(list) = dataset.child("GCPList").filter(|_| pam.transform.is_none()) {
            pam.crs = list.value("Projection").map(str::to_owned).or(pam.crs);
            for point in list.children_named("GCP") {
                let [column, row, x, y] =
                    ["Pixel", "Line", "X", "Y"].map(|name| point.required::<f64>(name));
                let z = point.number("Z")?.unwrap_or(0.0);
                pam.control_points.extend([column?, row?, 0.0, x?, y?, z]);
            }
        }
        for metadata in dataset.children_named("Metadata") {
            match metadata.value("domain") {
                Some("RPC" | "GEOLOCATION") => pam.has_rpcs = true,
                // ArcGIS keeps the coordinate system here.
                Some("xml:ESRI") if pam.crs.is_none() => {
                    let wkt = metadata.descendant("WKT").map(|wkt| wkt.text.clone());
                    pam.crs = wkt.filter(|wkt| !wkt.is_empty());
                }
                None => {
                    let item = |key| {
                        metadata.children_named("MDI").find(|it| it.value("key") == Some(key))
                    };
                    pam.is_board |= item(BOARD_ITEM).is_some();
                    if let Some(item) = item(NODATA_VALUES) {
                        pam.nodata_pixel = nodata_pixel::parse(&item.text);
                    }
                }
                _ => {}
            }
        }
        for band in dataset.children_named("PAMRasterBand") {
            pam.bands.insert(band.required("band")?, BandInfo::read(band)?);
        }
        Ok(pam)
    }

    /// Returns the raster band with this index, from 0.
    pub fn band(&self, index: usize) -> BandInfo {
        self.bands.get(&(index + 1)).cloned().unwrap_or_default()
    }

    /// Overrides each field of `geo` that this metadata defines.
    pub fn apply(&self, geo: &mut GeoTags) {
        if let Some(transform) = self.transform {
            geo.set_transform(transform);
        } else if !self.control_points.is_empty() {
            geo.set_control_points(self.control_points.clone());
        }
        if let Some(crs) = &self.crs {
            geo.set_crs(crs);
        }
        geo.has_rpcs |= self.has_rpcs;
    }
}

fn transform(text: &str) -> Option<GeoTransform> {
    let number = |part: &str| part.trim().parse().ok().filter(|number: &f64| number.is_finite());
    text.split(',').map(number).collect::<Option<Vec<_>>>()?.try_into().ok()
}
