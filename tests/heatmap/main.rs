//! Figures, tiles, and the page that shows the tiles.
#![cfg(feature = "cli")]

mod bare;
#[cfg(unix)]
mod browser;
#[path = "../common/mod.rs"]
mod common;
mod figure;
mod folder;
mod grids;
#[cfg(unix)]
mod page;
mod picture;
mod svg;
mod tiles;
