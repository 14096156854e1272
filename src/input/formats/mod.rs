//! One file or folder for each format. [`detect`] chooses among them.

mod ascii_grid;
mod detect;
mod mbf;
mod netpbm;
mod npy;
mod orientation;
mod pictures;
mod png;
mod rle;
mod text;
mod tiff;
mod unsupported;
mod vrt;

pub use detect::decode;
pub use npy::parse_dtype;
use orientation::Orientation;
use png::DEFLATE_RATIO;
use text::quoted;
pub(crate) use text::{Axes, find_axes};
pub use vrt::Nesting;

struct PictureRaster<'a> {
    raster: crate::grid::Raster<'a>,
    /// How many raster bands the file has, whichever of them were read.
    bands: usize,
}
