//! Grid formats, destinations and generated boards, through the real binary.

mod blocks;
mod boards;
#[path = "../common/mod.rs"]
mod common;
#[cfg(unix)]
mod destinations;
mod errors;
#[cfg(unix)]
mod faults;
mod generate;
mod grids;
mod png;
mod read_back;
mod replacing;
mod text;
mod tiff;
