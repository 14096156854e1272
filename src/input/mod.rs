//! Readers: one file or folder a format.

mod options;
mod reading;
mod rule;
mod spool;
mod text;

pub use options::ReadOptions;
pub(crate) use reading::{Contents, Decoded, Reading};
pub use rule::{Nodata, SetRule};
pub(crate) use spool::{Spool, SpooledRows};
