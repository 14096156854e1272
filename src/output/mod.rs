//! Writers for the grid formats, and output files that appear whole or not at all.

mod blocks;
mod component_list;
mod deflate;
mod destination;
mod encoder;
mod format;
mod game;
mod grid_sink;
mod identity;
mod list;
mod mask_file;
mod netpbm;
mod npy;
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

pub(crate) use blocks::{block_sink, block_size};
pub(crate) use component_list::{ComponentCallback, component_list_sink};
pub(crate) use deflate::deflate_runs;
pub use destination::Destination;
pub(crate) use destination::check_distinct_files;
pub use format::Format;
pub(crate) use grid_sink::grid_sink;
#[cfg(feature = "cli")]
pub(crate) use identity::{are_same_entry, follow_links};
pub(crate) use list::list_sink;
pub(crate) use png::picture::{IndexedPng, encode_png};
pub use reducer::Reduce;
pub(crate) use reducer::{Receive, Reducer};
pub(crate) use sink::{BoardSink, CallbackSink, PointResult, ResultBand, Sink};
pub(crate) use staging::{Finished, Staged, discard_unfinished_outputs};
