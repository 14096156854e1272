//! Neighbour counts and unit squares on very large bitmaps, on the GPU and on SIMD CPU cores.
//!
//! # In memory
//!
//! Each job is one call: [`count`], [`squares`] and [`corners`]. They take a [`Board`] of bits, an
//! [`Array`] of numbers, or [`Points`].
//!
//! ```
//! use bitsweep::Board;
//!
//! let board = Board::from_rows(&[[true, true, false], [true, true, false]])?;
//! assert_eq!(bitsweep::count(&board)?.values(), [3, 3, 2, 3, 3, 2]);
//! assert_eq!(bitsweep::squares(&board)?, 1);
//! # Ok::<(), bitsweep::Error>(())
//! ```
//!
//! # Streaming
//!
//! A [`Sweep`] has every option, and makes one pass from an [`Input`] to any number of
//! [`Output`]s. The board is never whole in memory.
//!
//! ```
//! use bitsweep::{Destination, Format, Input, Output, ReadOptions, Sweep, Window};
//!
//! // `Input::open` and `Destination::file` take paths.
//! let input = Input::from_reader("*..\n...\n".as_bytes(), "a drawing", &ReadOptions::new())?;
//! let (mut text, mut picture) = (Vec::new(), Vec::new());
//! let outputs = [
//!     Output::grid(Destination::writer(&mut text, "the grid"), Format::Game),
//!     Output::heatmap(Destination::writer(&mut picture, "the figure")),
//! ];
//! let summary = Sweep::count(Window::default()).stats(true).verify(true).run(input, outputs)?;
//! assert_eq!(text, b"*1 \n11 \n");
//! assert_eq!(summary.count_stats.unwrap().histogram[..2], [3, 3]);
//! # Ok::<(), bitsweep::Error>(())
//! ```
//!
//! Every [`Backend`], [`Kernel`], number of threads and memory budget gives the same bytes. The
//! library never prints: [`Sweep::observe`] gets its notes and its progress.
//!
//! # On your own device
//!
//! A [`GpuRecorder`] records the same kernels into a wgpu program's own encoder, for a board that
//! is on the GPU already. Nothing crosses the bus.
//!
//! # Features
//!
//! The default feature, `cli`, builds the command. A library user can turn it off, and keep the
//! viewer with `view` or the benchmark with `bench`.

// Some crate-private items serve only the command, the viewer or the benchmark.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

#[cfg(target_endian = "big")]
compile_error!("bitsweep's packed rows and its GPU buffers are little-endian");

mod api;
#[cfg(feature = "bench")]
mod bench;
#[cfg(feature = "cli")]
mod cli;
mod engine;
mod error;
mod files_read;
mod generate;
mod grid;
mod heatmap;
mod input;
mod job;
mod keyword;
mod message;
mod notes;
mod options;
mod output;
mod prefetch;
mod schedule;
mod spill;
mod tiff_tag;
mod units;
#[cfg(feature = "view")]
mod view;
mod workers;

pub use api::{
    Array, BlockSums, Chunk, ChunkedComponents, Element, GridLayout, Input, Output, Rows, Stack,
    Sweep, corners, count, squares,
};
#[cfg(feature = "bench")]
pub use bench::{Bench, BenchFormat, BenchReport, BenchResult};
#[cfg(feature = "cli")]
pub use cli::main as run_command_line;
pub use engine::gpu::{
    Adapter, GpuBoard, GpuRecorder, GpuTarget, Kernel, adapters, wrap_adapter_search,
};
pub use engine::{BusBytes, simd_level};
pub use error::{Error, ErrorKind, Result};
pub use generate::{Generator, Pattern};
pub use grid::{
    Board, Component, ComponentValue, Connectivity, Edge, Extent, Grid, Kind, Length, Points, Rule,
    Shape, Value, ValueType, Values, Window,
};
pub use heatmap::{ColorScale, Colormap, FigureFormat, Heatmap, Reduce};
pub use input::{Nodata, ReadOptions, SetRule};
pub use job::{Backend, ComponentStats, CountStats, LayerStats, SquareStats, Summary};
pub use message::Spelling;
pub use output::{Destination, Format};
pub use schedule::Event;
#[cfg(feature = "view")]
pub use view::{ViewServer, Viewer};
/// The version of wgpu that [`GpuRecorder`] takes.
pub use wgpu;
pub use workers::{set_threads, threads};
