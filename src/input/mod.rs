//! Readers: one file or folder a format.

mod ascii_grid;
mod bit_spill;
mod cell_size;
mod compressed;
mod detect;
mod doubts;
mod masked;
mod mbf;
mod memory;
mod netpbm;
mod nodata;
mod npy;
mod number;
mod options;
mod orientation;
mod patch;
mod pictures;
mod pixels;
mod png;
mod reading;
mod rle;
mod row_spill;
mod rule;
mod side;
mod stacked;
mod store;
mod stream;
mod strided;
#[cfg(test)]
mod tests;
mod text;
mod tiff;
mod unset;
mod unsupported;
mod vrt;
mod xml;

pub(crate) use detect::decode;
pub use nodata::Nodata;
pub use options::ReadOptions;
pub(crate) use reading::{Contents, Decoded, Reading};
pub(crate) use row_spill::{RowSpill, put_aside};
pub use rule::SetRule;
pub(crate) use side::{apply_wkt, side_files_of};
pub(crate) use stream::Stream;
pub use strided::Strided;
