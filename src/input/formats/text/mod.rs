//! Boards and points as text.
//!
//! [`form`] detects the form from the first lines. Then [`brackets`], [`drawing`] or [`table`]
//! streams the whole input into a [`board_builder`] or a [`point_collector`].

mod board_builder;
mod board_size;
mod bracket_records;
mod bracket_tokens;
mod brackets;
mod columns;
mod drawing;
mod drawing_layout;
mod encoding;
mod fast_paths;
mod form;
mod lines;
mod point_collector;
mod scanner;
mod table;
mod table_fields;
mod table_header;
mod table_layout;
#[cfg(test)]
mod tests;
mod value;

use std::io::Read;

use self::board_builder::BoardBuilder;
pub(crate) use self::columns::{Axes, find_axes};
pub(super) use self::encoding::decoded;
use self::form::TextForm;
use self::scanner::Scanner;
pub(super) use self::value::quoted;
use crate::error::Result;
use crate::grid::{Kind, Points};
use crate::input::{Contents, Decoded, Reading};
use crate::message::{flag_with, message};

/// Reads a [`decoded`] text to its end, since only then are its height and its errors known.
pub(super) fn read(reader: impl Read, reading: &Reading) -> Result<Decoded<'static>> {
    let mut scanner = Scanner::new(reader, reading);
    let form = form::detect(&mut scanner)?;
    let is_json = matches!(form, TextForm::Brackets);
    let contents = match form {
        // An empty list of points is ordinary. An empty board is more likely a failed export.
        TextForm::Empty if reading.options.kind.is_none() && !prefers_points(reading) => {
            let cause = message!["is empty"; "if that is meant, use ", flag_with("as", "board")];
            return Err(reading.error(cause));
        }
        TextForm::Empty => {
            reading.note("is empty");
            empty_contents(reading)?
        }
        TextForm::Brackets => brackets::read(scanner)?,
        TextForm::Drawing(size) => drawing::read(scanner, size)?,
        TextForm::Table(layout) => table::read(scanner, layout)?,
    };
    Ok(Decoded { is_json, ..contents.into() })
}

/// Whether a text that could be either a board or points is read as points.
fn prefers_points(reading: &Reading) -> bool {
    reading.options.kind.map_or(reading.options.prefer_points, |kind| kind == Kind::Points)
}

/// Returns no points, or a board of 0 × 0.
fn empty_contents(reading: &Reading) -> Result<Contents<'static>> {
    if prefers_points(reading) {
        return Ok(Contents::Points(Points::default()));
    }
    BoardBuilder::for_marks(reading).finish(0)
}

/// Fails if the options request another kind than `kind`. `form` describes the text in the error.
fn require_kind(reading: &Reading, kind: Kind, form: &str) -> Result<()> {
    let flag = match (kind, reading.options.kind) {
        (Kind::Board, Some(Kind::Points)) => reading.options.points_flag(),
        (Kind::Points, Some(Kind::Board)) => flag_with("as", "board"),
        _ => return Ok(()),
    };
    Err(reading.error(message!["is ", form; "leave out ", flag]))
}
