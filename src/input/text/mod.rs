//! Boards and points as text.
//!
//! [`survey`] looks at the first lines and names the form. Then [`brackets`], [`drawing`] or
//! [`table`] streams the whole input onto a [`canvas`] or into a [`point_list`].

mod brackets;
mod canvas;
mod drawing;
mod drawn;
mod encoding;
mod fields;
mod header;
mod kinds;
mod layout;
mod line;
mod named;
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
mod window;

use std::io::Read;

pub(super) use self::encoding::decoded;
pub(crate) use self::header::{Axes, find_axes};
use self::scanner::Scanner;
use self::survey::Form;
pub(super) use self::value::quoted;
use super::{Contents, Decoded, Reading};
use crate::error::Result;

/// Reads a [`decoded`] text to its end, since neither its height nor its faults are known before.
pub(super) fn read(reader: impl Read, reading: &Reading) -> Result<Decoded<'static>> {
    let mut scanner = Scanner::new(reader, reading);
    let form = survey::find_start(&mut scanner, reading)?;
    let is_json = matches!(form, Form::Brackets);
    let contents = match form {
        Form::Nothing => kinds::empty_text(reading)?,
        Form::Brackets => brackets::read(scanner)?,
        Form::Drawing(size) => Contents::Raster(drawing::read(scanner, size)?),
        Form::Table(layout) => table::read(scanner, layout)?,
    };
    Ok(Decoded { is_json, ..contents.into() })
}
