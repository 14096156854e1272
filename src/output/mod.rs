//! Writers: one file a format.

mod blocks;
mod board;
mod deflate;
mod destination;
mod encoder;
mod format;
mod game;
mod grid_sink;
mod list;
mod mask_file;
mod netpbm;
mod npy;
mod place;
mod png;
mod reducer;
mod replacing;
mod rle;
mod samples;
mod side_file;
mod sink;
mod staging;
#[cfg(test)]
mod tests;
mod text;
mod tiff;

pub(crate) use blocks::block_sink;
pub(crate) use board::BoardSink;
pub(crate) use deflate::deflate_runs;
pub use destination::Destination;
pub use format::Format;
pub(crate) use grid_sink::grid_sink;
pub(crate) use list::list_sink;
pub(crate) use png::picture::{IndexedPng, encode_png};
pub use reducer::Reduce;
pub(crate) use reducer::{Receive, Reducer};
pub(crate) use sink::{Quantity, Scattered, Sink, Slab, Subject};
pub use staging::discard_unfinished_outputs;
pub(crate) use staging::{Finished, Staged};
