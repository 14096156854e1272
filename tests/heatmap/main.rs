//! Figures, tiles, the viewer, and the page that the last two share.
#![cfg(feature = "cli")]

mod bare;
#[path = "../common/mod.rs"]
mod common;
mod figure;
mod folder;
mod grids;
#[cfg(unix)]
mod page;
#[cfg(unix)]
mod phone;
mod picture;
mod served;
#[cfg(unix)]
mod sparse;
mod svg;
#[cfg(unix)]
mod tab;
mod tiles;
mod view;
#[cfg(unix)]
mod view_page;
