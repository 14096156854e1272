//! The data that flows between the layers: sizes, packed rows, values, windows and points.

mod bands;
pub(crate) mod bits;
mod blocks;
mod board;
mod extent;
mod footprint;
mod geo;
mod ground;
mod length;
mod points;
mod rows;
mod rule;
mod source;
mod values;
mod wants;
mod window;

pub(crate) use bands::{Bands, Planes, StandIns};
pub(crate) use blocks::{Block, BlockRows, BlockSize, FRACTION_ONE};
pub use board::Board;
pub use extent::{Extent, Kind};
pub(crate) use extent::{MAX_WIDTH, check_size};
pub(crate) use footprint::Footprint;
pub(crate) use geo::{GeoTags, GeoTransform};
pub(crate) use ground::{Ground, Unit};
pub use length::Length;
pub use points::Points;
pub(crate) use rows::{BitRows, BitView, Halo, RowsMut};
pub use rule::Rule;
pub(crate) use rule::{Condition, Transition};
pub(crate) use source::{Raster, RleHeader, RowSource};
pub use values::{Grid, Value, ValueType, Values};
pub(crate) use values::{ValueBuffer, check_breaks};
pub(crate) use wants::Wants;
pub(crate) use window::Measure;
pub use window::{Edge, Shape, Window};
