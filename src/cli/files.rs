//! From the paths on a command line to destinations and formats.

use std::io::IsTerminal;
use std::path::Path;

use bitsweep::{Destination, Format};

use super::Failure;

/// Whether a path means standard input or output.
pub fn is_dash(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// How many of the outputs go to standard output: 0 or 1.
pub fn count_printed<'a>(paths: impl Iterator<Item = &'a Path>) -> Result<usize, Failure> {
    match paths.filter(|path| is_dash(path)).count() {
        printed @ 0..=1 => Ok(printed),
        _ => Err(Failure::usage("two outputs name standard output; give one of them a file")),
    }
}

pub fn destination(path: &Path) -> Result<Destination<'static>, Failure> {
    Ok(if is_dash(path) { Destination::stdout() } else { Destination::file(path)? })
}

/// What `--to` or the extension names; `None` if there is neither.
pub fn named_format(path: &Path, to: Option<Format>) -> Result<Option<Format>, Failure> {
    match (to.or_else(|| Format::from_path(path)), path.extension()) {
        (None, Some(_)) => {
            let formats: Vec<_> = Format::ALL.iter().map(|format| format.name()).collect();
            let (path, formats) = (path.display(), formats.join(", "));
            Err(Failure::usage(format!(
                "{path}: the extension names no format; choose one with --to: {formats}"
            )))
        }
        (format, _) => Ok(format),
    }
}

/// Keeps binary data off a terminal.
pub fn check_shown(path: &Path, format: Format) -> Result<(), Failure> {
    let is_text =
        matches!(format, Format::Text | Format::Game | Format::Json | Format::Csv | Format::Rle);
    if is_dash(path) && !is_text && std::io::stdout().is_terminal() {
        return Err(Failure::usage(format!(
            "{format} is binary, and standard output is a terminal; use a file, a pipe or --to text"
        )));
    }
    Ok(())
}

/// Refuses a name for a picture that promises another format.
pub fn check_png(path: &Path) -> Result<(), Failure> {
    match path.extension() {
        Some(extension) if !extension.eq_ignore_ascii_case("png") => Err(Failure::usage(format!(
            "{}: a picture is written as PNG; name it FILE.png",
            path.display()
        ))),
        _ => Ok(()),
    }
}
