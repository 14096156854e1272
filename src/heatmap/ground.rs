//! Where a map's cells lie, as far as its axes, its scale bar and its title need to know.

use super::draw::ticks;
use crate::grid::GeoTags;
use crate::output::Subject;

// GeoTIFF's keys, and EPSG's codes.
const MODEL_TYPE: u16 = 1024;
const GEOGRAPHIC: u16 = 2;
const ANGULAR_UNITS: u16 = 2054;
const DEGREE: u16 = 9102;
const PROJECTED_CRS: u16 = 3072;
const LINEAR_UNITS: u16 = 3076;
const WEB_MERCATOR: u16 = 3857;

// WGS 84.
const EQUATORIAL_RADIUS: f64 = 6_378_137.0;
const ECCENTRICITY_SQUARED: f64 = 0.006_694_379_990_14;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Unit {
    Degrees,
    /// Metres at the equator, which stand for less and less ground away from it.
    WebMercator,
    Length {
        symbol: &'static str,
        metres: f64,
    },
    Unknown,
}

impl Unit {
    fn of(tags: &GeoTags) -> Self {
        let length = |symbol, metres| Self::Length { symbol, metres };
        match (key(tags, MODEL_TYPE), key(tags, ANGULAR_UNITS), key(tags, LINEAR_UNITS)) {
            (Some(GEOGRAPHIC), None | Some(DEGREE), _) => Self::Degrees,
            _ if key(tags, PROJECTED_CRS) == Some(WEB_MERCATOR) => Self::WebMercator,
            (.., Some(9001)) => length("m", 1.0),
            (.., Some(9002)) => length("ft", 0.3048),
            (.., Some(9003)) => length("US ft", 1200.0 / 3937.0),
            (.., Some(9036)) => length("km", 1000.0),
            _ => Self::Unknown,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Ground {
    /// The outer corner of the first cell that is drawn.
    pub corner: [f64; 2],
    /// From one column to the next, and from one row to the next. On a turned grid, just how far.
    pub step: [f64; 2],
    /// Whether rows and columns follow the map's axes.
    pub is_upright: bool,
    pub unit: Unit,
}

impl Ground {
    pub fn of(subject: &Subject) -> Option<Self> {
        let tags = subject.geo.as_ref()?;
        let [x, a, b, y, c, d] = transform(tags)?;
        let (column, row) = (subject.extent.x as f64, subject.extent.y as f64);
        let corner = [x + column * a + row * b, y + column * c + row * d];
        let is_upright = b == 0.0 && c == 0.0;
        let step = if is_upright { [a, d] } else { [a.hypot(c), b.hypot(d)] };
        let cells = [subject.extent.width, subject.extent.height];
        let is_sound = |axis: usize| {
            let end = corner[axis] + step[axis] * cells[axis] as f64;
            end.is_finite() && end != corner[axis]
        };
        (is_sound(0) && is_sound(1)).then(|| Self {
            corner,
            step,
            is_upright,
            unit: Unit::of(tags),
        })
    }

    pub fn axis_name(&self, axis: usize) -> String {
        let direction = ["easting", "northing"][axis];
        match self.unit {
            Unit::Degrees => ["longitude", "latitude"][axis].to_owned(),
            Unit::WebMercator => format!("{direction} (m)"),
            Unit::Length { symbol, .. } => format!("{direction} ({symbol})"),
            Unit::Unknown => ["x", "y"][axis].to_owned(),
        }
    }

    /// A cell's width in metres, so many rows from the corner. Where that depends on the latitude,
    /// the latitude comes with it.
    pub fn cell_width(&self, row: f64) -> Option<(f64, Option<f64>)> {
        let (width, y) = (self.step[0].abs(), self.corner[1] + self.step[1] * row);
        let (longitudes, latitude) = match self.unit {
            Unit::Length { metres, .. } => return Some((width * metres, None)),
            Unit::Degrees if self.is_upright && y.abs() < 89.0 => {
                (width.to_radians(), y.to_radians())
            }
            Unit::WebMercator if self.is_upright => {
                (width / EQUATORIAL_RADIUS, (y / EQUATORIAL_RADIUS).sinh().atan())
            }
            _ => return None,
        };
        let (sin, cos) = latitude.sin_cos();
        let parallel = EQUATORIAL_RADIUS * cos / (1.0 - ECCENTRICITY_SQUARED * sin * sin).sqrt();
        Some((longitudes * parallel, Some(latitude.to_degrees())))
    }

    /// A cell's side in metres, if cells are squares of one size all over the map.
    pub fn cell_side(&self) -> Option<f64> {
        let Unit::Length { metres, .. } = self.unit else { return None };
        let [width, height] = self.step.map(f64::abs);
        ((width / height - 1.0).abs() < 1e-3).then_some(width * metres)
    }
}

fn key(tags: &GeoTags, number: u16) -> Option<u16> {
    let mut entries = tags.keys.as_chunks::<4>().0.iter().skip(1);
    entries.find(|entry| entry[..2] == [number, 0]).map(|entry| entry[3])
}

/// GDAL's geotransform.
fn transform(tags: &GeoTags) -> Option<[f64; 6]> {
    match (&tags.pixel_scale[..], &tags.tie_points[..], &tags.transformation[..]) {
        (&[width, height, ..], &[column, row, _, x, y, ..], _) => {
            Some([x - column * width, width, 0.0, y + row * height, 0.0, -height])
        }
        (_, _, &[a, b, _, x, c, d, _, y, ..]) => Some([x, a, b, y, c, d]),
        _ => None,
    }
}

/// Such as `390 m` or `1.5 km`.
pub fn distance(metres: f64) -> String {
    match metres {
        ..1000.0 => format!("{} m", ticks::rounded(metres, 3)),
        _ => format!("{} km", ticks::rounded(metres / 1000.0, 3)),
    }
}
