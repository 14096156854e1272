//! Reads a file, a stream or an array as a board or a list of points.
//!
//! [`formats`] detects and parses a format from the bytes that [`io`] supplies. [`cells`] decides
//! which of the stored values are set or have no data. [`side`] reads GDAL's side files.

mod ambiguity;
mod array;
mod cells;
mod formats;
mod io;
mod opened;
mod options;
mod reading;
mod side;
mod spaced;
#[cfg(test)]
mod tests;
mod wrapper;

pub(crate) use ambiguity::could_be_triples;
pub(crate) use array::{ArrayHeader, ArrayView};
pub(crate) use cells::CoordinateTable;
pub use cells::{Nodata, SetRule};
pub(crate) use cells::{Number, ShareCheck};
pub(crate) use formats::parse_dtype;
pub(crate) use formats::{Axes, decode, find_axes};
pub(crate) use io::{InputStream, RowSpill, make_seekable};
pub(crate) use opened::{InputCells, InputInfo, OpenedInput, PointInput, STDIN_NAME};
pub use options::ReadOptions;
pub(crate) use reading::{Contents, Decoded, Reading};
pub(crate) use side::{BOARD_ITEM, own_side_files_of, side_files_of};
pub(crate) use spaced::Spacing;
pub(crate) use wrapper::with_valid_as_board;
use wrapper::{Wrapped, scratch_plane, stacked};
