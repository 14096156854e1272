//! Where a map's cells lie, as far as its axes, its scale bar and its title need to know.

use super::draw::ticks;
use crate::grid::GeoTags;
use crate::output::Subject;

// GeoTIFF's keys, and EPSG's codes.
const MODEL_TYPE: u16 = 1024;
const GEOGRAPHIC: u16 = 2;
const ANGULAR_UNITS: u16 = 2054;
const DEGREE: u16 = 9102;
const LINEAR_UNITS: u16 = 3076;
const WEB_MERCATOR: u16 = 3857;

/// Each unit of length's code, symbol and size in metres.
const LENGTHS: [(u16, &str, f64); 4] =
    [(9001, "m", 1.0), (9002, "ft", 0.3048), (9003, "US ft", 1200.0 / 3937.0), (9036, "km", 1e3)];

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

    /// The last unit in the text is that of the axes. It gives its size in metres or in radians.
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
        let [x, a, b, y, c, d] = tags.transform()?;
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

/// Such as `390 m` or `1.5 km`.
pub fn distance(metres: f64) -> String {
    match metres {
        ..1000.0 => format!("{} m", ticks::rounded(metres, 3)),
        _ => format!("{} km", ticks::rounded(metres / 1000.0, 3)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_unit_comes_from_a_key_a_code_or_well_known_text() {
        let keys = |code: u16| vec![1, 1, 0, 2, MODEL_TYPE, 0, 1, 1, 3072, 0, 1, code];
        let coded = |code| Unit::of(&GeoTags { keys: keys(code), ..GeoTags::default() });
        assert_eq!(coded(32612), Unit::Length { symbol: "m", metres: 1.0 });
        assert_eq!([3857, 2263].map(coded), [Unit::WebMercator, Unit::Unknown]);

        let degrees = r#"GEOGCS["a",UNIT["Degree",0.0174532925199433]]"#;
        let feet = format!(r#"PROJCS["b",{degrees},UNIT["Foot_US", 0.3048006096012192]]"#);
        let told = |wkt: &str| Unit::of(&GeoTags { wkt: Some(wkt.into()), ..GeoTags::default() });
        assert_eq!(told(degrees), Unit::Degrees);
        assert!(matches!(told(&feet), Unit::Length { symbol: "US ft", .. }));
        for unknown in [r#"GEOGCS["c",UNIT["grad",0.0157079632679]]"#, "PROJCS[]", "UNIT["] {
            assert_eq!(told(unknown), Unit::Unknown, "{unknown}");
        }
    }
}
