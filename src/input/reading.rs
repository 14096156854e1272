//! What every format's reader is given, and what it gives back.

use std::fmt::Display;
use std::io;

use super::ReadOptions;
use crate::error::{Error, Result};
use crate::grid::{Points, Raster, check_size};
use crate::notes::Notes;

/// The setting in which one input is read.
#[derive(Debug, Clone)]
pub struct Reading {
    /// What messages call the input: its path, or "standard input".
    pub name: String,
    pub options: ReadOptions,
    pub notes: Notes,
}

impl Reading {
    pub fn note(&self, remark: impl Display) {
        self.notes.push(format!("{}: {remark}", self.name));
    }

    /// The error for bad input.
    pub fn fault(&self, cause: impl Display) -> Error {
        Error::input(&self.name, cause)
    }

    /// The error for a read that the system refused.
    pub fn failed(&self, cause: &io::Error) -> Error {
        Error::io(&self.name, cause)
    }

    /// The width of a board whose declared size is within the limits.
    pub fn checked_width(&self, width: u64, height: u64) -> Result<usize> {
        check_size(width.into(), height.into()).map_err(|cause| self.fault(cause))
    }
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
