//! Readers: one file or folder a format.

mod detect;
mod doubts;
mod netpbm;
mod options;
mod pixels;
mod reading;
mod rule;
mod spool;
mod store;
mod stream;
mod text;

pub(crate) use detect::decode;
pub use options::ReadOptions;
pub(crate) use reading::{Contents, Decoded, Reading};
pub use rule::{Nodata, SetRule};
pub(crate) use spool::{Spool, SpooledRows};
pub(crate) use stream::Stream;
