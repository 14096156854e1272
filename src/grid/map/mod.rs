//! Maps: where a board lies on the Earth, and how large its cells are there.

mod area;
mod crs;
mod geo_keys;
mod ground;
mod tags;
mod wkt;

pub use area::{Area, CellAreas};
pub use crs::definition as crs_definition;
pub use ground::{CellShape, Ground};
pub use tags::{GeoTags, GeoTransform, WholeMap};
pub use wkt::Wkt;
