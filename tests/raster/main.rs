//! The binary input formats, read through the real command line.

#[path = "../common/mod.rs"]
mod common;

mod cells;
mod detection;
mod fixtures;
mod gdal;
mod mutation;
mod netpbm;
mod npy;
mod pictures;
mod png;
mod rules;
mod tiff;
mod tiff_writer;
