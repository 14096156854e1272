//! Where a map's cells lie, and how large they are on the ground.

use super::geo::{GEOGRAPHIC, MODEL_TYPE};
use super::{Extent, GeoTags};

// GeoTIFF's keys, and EPSG's codes.
const ANGULAR_UNITS: u16 = 2054;
const DEGREE: u16 = 9102;
const LINEAR_UNITS: u16 = 3076;
const WEB_MERCATOR: u16 = 3857;

/// The EPSG code, symbol and size in metres of each unit of length.
const LENGTHS: [(u16, &str, f64); 4] =
    [(9001, "m", 1.0), (9002, "ft", 0.3048), (9003, "US ft", 1200.0 / 3937.0), (9036, "km", 1e3)];

// WGS 84.
const EQUATORIAL_RADIUS: f64 = 6_378_137.0;
const ECCENTRICITY_SQUARED: f64 = 0.006_694_379_990_14;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Unit {
    Degrees,
    /// True metres at the equator, which cover less ground towards the poles.
    WebMercator,
    Length {
        symbol: &'static str,
        metres: f64,
    },
    Unknown,
}

impl Unit {
    fn of(tags: &GeoTags) -> Self {
        let stated = LENGTHS.iter().find(|length| tags.key(LINEAR_UNITS) == Some(length.0));
        match (tags.key(MODEL_TYPE), tags.epsg(), stated, &tags.wkt) {
            (Some(GEOGRAPHIC), ..) if matches!(tags.key(ANGULAR_UNITS), None | Some(DEGREE)) => {
                Self::Degrees
            }
            (_, Some(WEB_MERCATOR), ..) => Self::WebMercator,
            (.., Some(&(_, symbol, metres)), _) => Self::Length { symbol, metres },
            (.., Some(wkt)) => Self::of_wkt(wkt).unwrap_or(Self::Unknown),
            (_, Some(code), ..) if is_in_metres(code) => Self::Length { symbol: "m", metres: 1.0 },
            _ => Self::Unknown,
        }
    }

    /// The last unit in WKT is that of the axes. Its size is in metres or radians.
    fn of_wkt(wkt: &str) -> Option<Self> {
        let size = wkt.rsplit_once("UNIT[")?.1.split([',', ']']).nth(1)?;
        let size: f64 = size.trim().parse().ok()?;
        let is = |known: f64| (size / known - 1.0).abs() < 1e-7;
        if wkt.starts_with("GEOG") {
            return is(1_f64.to_radians()).then_some(Self::Degrees);
        }
        if wkt.contains("Mercator_Auxiliary_Sphere") {
            return Some(Self::WebMercator);
        }
        let &(_, symbol, metres) = LENGTHS.iter().find(|length| is(length.2))?;
        Some(Self::Length { symbol, metres })
    }
}

/// GeoTIFF 1.1 leaves the unit to the EPSG code. These are the UTM zones on WGS 84, ETRS89 and
/// NAD83, and the equal-area grids of Europe and the United States.
fn is_in_metres(code: u16) -> bool {
    matches!(code, 32601..=32660 | 32701..=32760 | 25828..=25838 | 26901..=26923 | 3035 | 5070)
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Ground {
    /// The outer corner of the first cell.
    pub corner: [f64; 2],
    /// The change in coordinates per column and per row. On a rotated grid, only the distances.
    pub step: [f64; 2],
    /// Whether rows and columns follow the map's axes.
    pub is_upright: bool,
    pub unit: Unit,
}

impl Ground {
    /// Measures a region of a map. Returns `None` if it has no usable transform.
    pub fn new(tags: &GeoTags, extent: Extent) -> Option<Self> {
        let [x, a, b, y, c, d] = tags.transform()?;
        let (column, row) = (extent.x as f64, extent.y as f64);
        let corner = [x + column * a + row * b, y + column * c + row * d];
        let is_upright = b == 0.0 && c == 0.0;
        let step = if is_upright { [a, d] } else { [a.hypot(c), b.hypot(d)] };
        let cells = [extent.width, extent.height];
        let is_usable = |axis: usize| {
            let end = corner[axis] + step[axis] * cells[axis] as f64;
            end.is_finite() && end != corner[axis]
        };
        let unit = Unit::of(tags);
        (is_usable(0) && is_usable(1)).then_some(Self { corner, step, is_upright, unit })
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

    /// Whether a cell's size on the ground depends on its latitude.
    pub fn varies_by_row(&self) -> bool {
        matches!(self.unit, Unit::Degrees | Unit::WebMercator)
    }

    /// Returns the latitude of a row in degrees, or `None` if cell sizes do not depend on it.
    pub fn latitude(&self, row: f64) -> Option<f64> {
        let y = self.corner[1] + self.step[1] * row;
        match self.unit {
            Unit::Degrees => Some(y),
            Unit::WebMercator => Some((y / EQUATORIAL_RADIUS).sinh().atan().to_degrees()),
            _ => None,
        }
    }

    /// Returns a cell's width and height on WGS 84 at a row, or the reason that they are unknown.
    pub fn cell_metres(&self, row: f64) -> Result<[f64; 2], &'static str> {
        let [width, height] = self.step.map(f64::abs);
        let latitude = match (self.unit, self.latitude(row)) {
            (Unit::Length { metres, .. }, _) => return Ok([width * metres, height * metres]),
            (_, None) => return Err("does not state the unit of its coordinates"),
            _ if !self.is_upright => return Err("has rows that do not follow the parallels"),
            (_, Some(latitude)) if latitude.abs() >= 90.0 => return Err("reaches past a pole"),
            (_, Some(latitude)) => latitude.to_radians(),
        };
        let (sin, cos) = latitude.sin_cos();
        let [longitudes, latitudes] = match self.unit {
            Unit::Degrees => [width, height].map(f64::to_radians),
            _ => [width, height * cos].map(|side| side / EQUATORIAL_RADIUS),
        };
        // The radius of the parallel, and the meridian's radius of curvature.
        let flattened = 1.0 - ECCENTRICITY_SQUARED * sin * sin;
        let parallel = EQUATORIAL_RADIUS * cos / flattened.sqrt();
        let meridian = EQUATORIAL_RADIUS * (1.0 - ECCENTRICITY_SQUARED) / flattened.powf(1.5);
        Ok([longitudes * parallel, latitudes * meridian])
    }

    /// For a map in degrees, returns a cell's height ÷ width on the ground at the middle row.
    pub fn stretch(&self, extent: Extent) -> Option<f64> {
        let [width, height] = self.cell_metres(extent.height as f64 / 2.0).ok()?;
        (self.unit == Unit::Degrees).then_some(height / width)
    }

    /// Returns a cell's width in metres at a row, and the latitude if the width depends on it.
    pub fn cell_width(&self, row: f64) -> Option<(f64, Option<f64>)> {
        let [width, _] = self.cell_metres(row).ok()?;
        let latitude = self.latitude(row);
        latitude.is_none_or(|latitude| latitude.abs() < 89.0).then_some((width, latitude))
    }

    /// Returns a cell's side in metres, if cells are equal squares over the whole map.
    pub fn cell_side(&self) -> Option<f64> {
        let Unit::Length { metres, .. } = self.unit else { return None };
        let [width, height] = self.step.map(f64::abs);
        ((width / height - 1.0).abs() < 1e-3).then_some(width * metres)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The expected lengths are the standard tabulated ones.
    #[test]
    fn a_degree_has_its_length_on_wgs_84() {
        let unit = Unit::Degrees;
        let ground = Ground { corner: [0.0, 90.0], step: [1.0, -1.0], is_upright: true, unit };
        let degree = |latitude: f64| ground.cell_metres(90.0 - latitude).unwrap().map(f64::round);
        assert_eq!([0.0, 60.0].map(degree), [[111_319.0, 110_574.0], [55_800.0, 111_412.0]]);
    }

    #[test]
    fn the_unit_comes_from_a_key_a_code_or_well_known_text() {
        let keys = |code: u16| vec![1, 1, 0, 2, MODEL_TYPE, 0, 1, 1, 3072, 0, 1, code];
        let from_code = |code| Unit::of(&GeoTags { keys: keys(code), ..GeoTags::default() });
        assert_eq!(from_code(32612), Unit::Length { symbol: "m", metres: 1.0 });
        assert_eq!([3857, 2263].map(from_code), [Unit::WebMercator, Unit::Unknown]);

        let degrees = r#"GEOGCS["a",UNIT["Degree",0.0174532925199433]]"#;
        let feet = format!(r#"PROJCS["b",{degrees},UNIT["Foot_US", 0.3048006096012192]]"#);
        let from_wkt =
            |wkt: &str| Unit::of(&GeoTags { wkt: Some(wkt.into()), ..GeoTags::default() });
        assert_eq!(from_wkt(degrees), Unit::Degrees);
        assert!(matches!(from_wkt(&feet), Unit::Length { symbol: "US ft", .. }));
        for unknown in [r#"GEOGCS["c",UNIT["grad",0.0157079632679]]"#, "PROJCS[]", "UNIT["] {
            assert_eq!(from_wkt(unknown), Unit::Unknown, "{unknown}");
        }
    }
}
