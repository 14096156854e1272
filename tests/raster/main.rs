//! The binary input formats, read through the real command line.

#[path = "../common/mod.rs"]
mod common;

mod ascii_grid;
mod cells;
mod compressed;
mod detection;
mod fixtures;
mod gdal;
mod layers;
mod maps;
mod mosaics;
mod mutated_options;
mod mutation;
mod netpbm;
mod nodata;
mod npy;
mod pictures;
mod png;
mod rle;
mod rules;
mod tiff;
mod tiff_writer;
