//! Figures, tiles, the viewer, and the page that the last two share.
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
#[cfg(unix)]
mod tab;
mod tiles;
