//! Translates GeoTIFF keys that spell out a coordinate system, without its code, to a PROJ string.

use std::fmt::Write;

use super::GeoTags;
use super::crs::epsg_definition;
use super::tags::{GEOGRAPHIC, GEOGRAPHIC_CRS, MODEL_TYPE};

const DATUM: u16 = 2050;
const SEMI_MAJOR_AXIS: u16 = 2057;
const SEMI_MINOR_AXIS: u16 = 2058;
const INVERSE_FLATTENING: u16 = 2059;
const PRIME_MERIDIAN_LONGITUDE: u16 = 2061;
const PROJECTION: u16 = 3074;
const METHOD: u16 = 3075;
const FIRST_PARALLEL: u16 = 3078;
const SECOND_PARALLEL: u16 = 3079;
const AZIMUTH: u16 = 3094;
const GRID_ANGLE: u16 = 3096;

// Writers differ in whether they use the natural origin's keys, the false origin's or the centre's.
const LONGITUDE: &[u16] = &[3080, 3084, 3088, 3095];
const LATITUDE: &[u16] = &[3081, 3085, 3089];
const EASTING: &[u16] = &[3082, 3086, 3090];
const NORTHING: &[u16] = &[3083, 3087, 3091];
const SCALE: &[u16] = &[3092, 3093];

/// PROJ's name for each of GeoTIFF's coordinate transformations.
const METHODS: [(u16, &str); 22] = [
    (1, "tmerc"),
    (3, "omerc +no_uoff"),
    (7, "merc"),
    (8, "lcc"),
    (9, "lcc"),
    (10, "laea"),
    (11, "aea"),
    (12, "aeqd"),
    (13, "eqdc"),
    (14, "stere"),
    (15, "stere"),
    (16, "sterea"),
    (17, "eqc"),
    (18, "cass"),
    (19, "gnom"),
    (20, "mill"),
    (21, "ortho"),
    (22, "poly"),
    (23, "robin"),
    (24, "sinu"),
    (28, "cea"),
    (9815, "omerc"),
];
const LAMBERT_WITH_ONE_PARALLEL: u16 = 9;
const POLAR_STEREOGRAPHIC: u16 = 15;

/// Whether the keys name any projection, as opposed to a flat local grid.
pub fn has_projection(tags: &GeoTags) -> bool {
    tags.key(MODEL_TYPE).is_some_and(|model| model <= GEOGRAPHIC)
}

/// `unit` is the length of the map's unit in metres.
pub fn proj_string(tags: &GeoTags, unit: Option<f64>) -> Option<String> {
    let datum = datum(tags);
    if tags.key(MODEL_TYPE)? == GEOGRAPHIC {
        return Some(format!("+proj=longlat {datum}"));
    }
    let unit = unit?;
    let projection = match tags.key(PROJECTION) {
        Some(code @ 16001..=16060) => format!("+proj=utm +zone={}", code - 16000),
        Some(code @ 16101..=16160) => format!("+proj=utm +zone={} +south", code - 16100),
        _ => projection(tags, unit)?,
    };
    let units = if unit == 1.0 { "+units=m".to_owned() } else { format!("+to_meter={unit}") };
    Some(format!("{projection} {datum} {units}"))
}

fn projection(tags: &GeoTags, unit: f64) -> Option<String> {
    let method = tags.key(METHOD)?;
    let (_, name) = METHODS.iter().find(|known| known.0 == method)?;
    let first_of = |keys: &[u16]| keys.iter().find_map(|&key| tags.double(key));
    let mut latitude = first_of(LATITUDE);
    let mut parallel = tags.double(FIRST_PARALLEL);
    let mut scale = first_of(SCALE);
    if method == LAMBERT_WITH_ONE_PARALLEL {
        parallel = latitude;
    } else if method == POLAR_STEREOGRAPHIC && latitude?.abs() != 90.0 {
        // The latitude is then that of true scale, and its sign tells the pole.
        parallel = latitude;
        latitude = latitude.map(|latitude| 90_f64.copysign(latitude));
        scale = None;
    }
    let is_conic = matches!(*name, "lcc" | "aea" | "eqdc");
    let terms = [
        ("lat_0", latitude),
        (if name.starts_with("omerc") { "lonc" } else { "lon_0" }, first_of(LONGITUDE)),
        (if is_conic { "lat_1" } else { "lat_ts" }, parallel),
        ("lat_2", tags.double(SECOND_PARALLEL)),
        ("alpha", tags.double(AZIMUTH)),
        ("gamma", tags.double(GRID_ANGLE)),
        ("k_0", scale),
        ("x_0", first_of(EASTING).map(|easting| easting * unit)),
        ("y_0", first_of(NORTHING).map(|northing| northing * unit)),
    ];
    let mut text = format!("+proj={name}");
    for (term, value) in terms {
        value.into_iter().try_for_each(|value| write!(text, " +{term}={value}")).ok()?;
    }
    Some(text)
}

/// Returns the terms for the datum, or at least for its ellipsoid.
fn datum(tags: &GeoTags) -> String {
    // A datum's code is that of its geographic system, plus 2000.
    let codes = [tags.key(GEOGRAPHIC_CRS), tags.key(DATUM).and_then(|code| code.checked_sub(2000))];
    let known = codes.into_iter().flatten().filter_map(epsg_definition);
    if let Some(terms) = known.filter_map(|text| text.strip_prefix("+proj=longlat ")).next() {
        return terms.to_owned();
    }
    let axes = [SEMI_MAJOR_AXIS, SEMI_MINOR_AXIS, INVERSE_FLATTENING].map(|key| tags.double(key));
    let ellipsoid = match axes {
        [Some(major), Some(minor), _] => format!("+a={major} +b={minor}"),
        [Some(major), _, Some(inverse)] if inverse > 0.0 => format!("+a={major} +rf={inverse}"),
        [Some(radius), ..] => format!("+R={radius}"),
        // The Earth's ellipsoids differ by far less than a window's tolerance.
        [None, ..] => "+ellps=WGS84".to_owned(),
    };
    match tags.double(PRIME_MERIDIAN_LONGITUDE).filter(|&longitude| longitude != 0.0) {
        Some(longitude) => format!("{ellipsoid} +pm={longitude}"),
        None => ellipsoid,
    }
}
