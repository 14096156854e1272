//! What every format's reader is given, and what it gives back.

use super::ReadOptions;
use crate::grid::{Points, Raster};
use crate::notes::Notes;

/// The setting in which one input is read.
#[derive(Debug, Clone)]
pub struct Reading {
    /// What messages call the input: its path, or "standard input".
    pub name: String,
    pub options: ReadOptions,
    pub notes: Notes,
}

/// What an input holds. A raster has `set`, `invert` and `nodata` applied. Points are as they
/// were read: `size` and `invert` apply when they become a board.
pub enum Contents<'a> {
    Raster(Raster<'a>),
    Points(Points),
}

/// An input after its format was told.
pub struct Decoded<'a> {
    pub contents: Contents<'a>,
    /// Whether it was JSON or Python rows, which `count` answers in JSON.
    pub is_json: bool,
}
