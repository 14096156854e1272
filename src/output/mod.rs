//! Writers: one file a format.

mod destination;
mod sink;
mod staging;

pub use destination::Destination;
pub(crate) use sink::{Quantity, Scattered, Sink, Slab, Subject};
pub use staging::discard_unfinished_outputs;
pub(crate) use staging::{Finished, Staged};
