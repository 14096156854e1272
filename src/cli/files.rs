//! Turns command-line paths into destinations and formats.

use std::io::IsTerminal;
use std::path::Path;

use crate::{Destination, Error, Format, Result};

/// Whether a path means standard input or output.
pub fn is_dash(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Returns how many of the outputs go to standard output. More than one is an error.
pub fn count_printed<'a>(paths: impl Iterator<Item = &'a Path>) -> Result<usize> {
    match paths.filter(|path| is_dash(path)).count() {
        printed @ 0..=1 => Ok(printed),
        _ => Err(Error::options("two outputs name standard output; give one of them a file")),
    }
}

pub fn destination(path: &Path) -> Result<Destination<'static>> {
    Ok(if is_dash(path) { Destination::stdout() } else { Destination::file(path)? })
}

/// Returns the format from `--to` or else from the extension, or `None` if there is neither.
pub fn named_format(path: &Path, to: Option<Format>) -> Result<Option<Format>> {
    match (to.or_else(|| Format::from_path(path)), path.extension()) {
        (None, Some(_)) => {
            let formats: Vec<_> = Format::ALL.iter().map(|format| format.name()).collect();
            let path = path.display();
            let formats = formats.join(", ");
            Err(Error::options(format!(
                "{path}: the extension names no format; choose one with --to: {formats}"
            )))
        }
        (format, _) => Ok(format),
    }
}

/// Fails if binary data would be written to a terminal.
pub fn check_shown(path: &Path, format: Format) -> Result<()> {
    let is_text =
        matches!(format, Format::Text | Format::Game | Format::Json | Format::Csv | Format::Rle);
    if is_dash(path) && !is_text && std::io::stdout().is_terminal() {
        return Err(Error::options(format!(
            "{format} is binary, and standard output is a terminal; use a file, a pipe or --to text"
        )));
    }
    Ok(())
}

/// Fails if the path has an extension other than `.png`.
pub fn check_png(path: &Path) -> Result<()> {
    match path.extension() {
        Some(extension) if !extension.eq_ignore_ascii_case("png") => Err(Error::options(format!(
            "{}: a picture is written as PNG; name it FILE.png",
            path.display()
        ))),
        _ => Ok(()),
    }
}
