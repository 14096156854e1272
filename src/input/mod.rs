//! Readers: one file or folder a format.

mod detect;
mod doubts;
mod netpbm;
mod npy;
mod options;
mod patch;
mod pictures;
mod pixels;
mod png;
mod reading;
mod rule;
mod shelf;
mod spool;
mod store;
mod stream;
mod text;
mod tiff;
mod turned;

pub(crate) use detect::decode;
pub use options::ReadOptions;
pub(crate) use reading::{Contents, Decoded, Reading};
pub use rule::{Nodata, SetRule};
pub(crate) use spool::Spool;
pub(crate) use stream::Stream;
