//! Decides which stored values are set cells, and which have no data.

mod cell_size;
mod coordinates;
mod empty_rules;
mod mask;
mod nan;
mod nodata;
pub mod nodata_pixel;
mod number;
mod pixels;
mod rule;
mod share_check;

pub use cell_size::{CellSize, Decimal};
pub(crate) use coordinates::CoordinateTable;
pub use empty_rules::note_empty_rules;
pub use mask::{mask_reading, masked};
pub use nodata::{Nodata, NodataValues, parse_declared};
pub use nodata_pixel::NODATA_VALUES;
pub(crate) use number::Number;
pub use pixels::*;
pub(crate) use rule::Predicate;
pub use rule::SetRule;
pub use share_check::ShareCheck;
