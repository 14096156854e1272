//! Boards and points as text.
//!
//! [`survey`] looks at the first lines and names the form. Then [`brackets`], [`drawing`] or
//! [`table`] streams the whole input onto a [`canvas`] or into a [`point_list`].

mod brackets;
mod canvas;
mod drawing;
mod encoding;
mod fields;
mod header;
mod layout;
mod line;
mod outline;
mod plain;
mod point_list;
#[cfg(test)]
mod properties;
mod records;
mod scanner;
mod size_line;
mod style;
mod survey;
mod table;
mod tokens;
mod value;
mod widths;

use std::io::Read;

use self::canvas::{Canvas, Padding};
use self::scanner::Scanner;
use self::survey::Form;
use super::{Contents, Decoded, Reading};
use crate::error::Result;
use crate::grid::{Kind, Points};

/// Reads a text to its end, since neither its height nor its faults are known before.
pub(crate) fn read<'a>(
    reader: Box<dyn Read + Send + 'a>,
    reading: &Reading,
) -> Result<Decoded<'a>> {
    let reader = encoding::decoded(reader).map_err(|cause| reading.failed(&cause))?;
    let mut scanner = Scanner::new(reader, reading);
    let form = survey::find_start(&mut scanner, reading)?;
    let is_json = matches!(form, Form::Brackets);
    let contents = match form {
        Form::Nothing => nothing(reading)?,
        Form::Brackets => brackets::read(scanner, reading)?,
        Form::Drawing(size) => Contents::Raster(drawing::read(scanner, size, reading)?),
        Form::Table(layout) => table::read(scanner, &layout, reading)?,
    };
    Ok(Decoded { contents, is_json })
}

/// An empty list of points is ordinary. An empty board is more likely a failed export.
fn nothing(reading: &Reading) -> Result<Contents<'static>> {
    if reading.options.kind.is_none() && !point_list::is_wanted(reading) {
        return Err(reading.fault("is empty; if that is meant, use --as board"));
    }
    reading.note("is empty");
    no_cells(reading)
}

fn no_cells(reading: &Reading) -> Result<Contents<'static>> {
    if point_list::is_wanted(reading) {
        return Ok(Contents::Points(Points::default()));
    }
    Canvas::new(reading, Padding::Zero).finish(0).map(Contents::Raster)
}

/// Fails if `--as` names another kind than the one that this form, `what`, always is.
fn require_kind(reading: &Reading, kind: Kind, what: &str) -> Result<()> {
    match reading.options.kind {
        Some(asked) if asked != kind => {
            Err(reading.fault(format_args!("is {what}; leave out --as {asked}")))
        }
        _ => Ok(()),
    }
}
