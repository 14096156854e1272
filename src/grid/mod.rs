//! The data types that the other modules share: sizes, packed rows, values, windows and points.

mod bands;
pub(crate) mod bits;
mod blocks;
mod board;
mod components;
mod extent;
mod footprint;
mod footprint_map;
mod length;
mod map;
mod planes;
mod point_density;
mod points;
mod requested;
mod rows;
mod rule;
mod shape;
mod source;
mod values;
mod window;
mod zones;

pub(crate) use bands::{Bands, EdgeColumns, Planes};
pub(crate) use blocks::{Block, BlockRows, BlockSize, FRACTION_ONE};
pub use board::Board;
pub(crate) use components::Foreground;
pub use components::{Component, ComponentValue, Connectivity};
pub use extent::{Extent, Kind};
pub(crate) use extent::{MAX_HEIGHT, MAX_WIDTH, check_size};
pub(crate) use footprint::{ColumnSpan, Footprint, OutlineKind, RowSpan};
pub(crate) use footprint_map::FootprintMap;
pub use length::Length;
pub(crate) use map::{
    Area, CellAreas, CellShape, GeoTags, GeoTransform, Ground, WholeMap, Wkt, crs_definition,
};
pub(crate) use planes::{PerPlane, PlaneRect, Targets};
pub(crate) use point_density::PointDensity;
pub use points::Points;
pub(crate) use requested::Requested;
pub(crate) use rows::{BitRows, BitView, Halo, RowsMut};
pub use rule::Rule;
pub(crate) use rule::{ComponentRule, Condition, LIFE, Neighbourhood, Transition};
pub(crate) use shape::{ScaledShape, WindowShape};
pub(crate) use source::{Raster, RasterReader, RleHeader, RowSource};
pub use values::{Grid, Value, ValueType, Values};
pub(crate) use values::{MAX_BREAKS, ValueBuffer, check_breaks};
pub(crate) use window::Measure;
pub use window::{Edge, Shape, Window};
pub(crate) use zones::Zones;
