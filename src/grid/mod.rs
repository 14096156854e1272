//! The data that flows between the layers: sizes, packed rows, values, windows and points.

pub(crate) mod bits;
mod blocks;
mod board;
mod extent;
mod geo;
mod points;
mod rows;
mod source;
mod values;
mod wants;
mod window;

pub(crate) use blocks::{Block, BlockRows, BlockSize, FRACTION_ONE};
pub use board::Board;
pub use extent::{Extent, Kind};
pub(crate) use extent::{MAX_WIDTH, check_size};
pub(crate) use geo::{GeoTags, GeoTransform};
pub use points::Points;
pub(crate) use rows::{BitRows, BitView, RowsMut};
pub(crate) use source::{Raster, RleHeader, RowSource};
pub(crate) use values::ValueBuffer;
pub use values::{Grid, Value, ValueType, Values};
pub(crate) use wants::Wants;
pub use window::{Edge, Shape, Window};
