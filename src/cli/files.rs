//! Turns command-line paths into destinations and formats.

use std::ffi::OsStr;
use std::fs;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use super::input;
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

/// Whether an output's name has `{}` in it, for the input's name.
pub fn is_template(name: &Path) -> bool {
    name.to_str().is_some_and(|name| name.contains("{}"))
}

/// Replaces each `{}` in an output's name with the input's name, without its folders and extension.
pub fn named_for(name: &Path, input: &Path) -> PathBuf {
    let Some(template) = name.to_str() else { return name.to_owned() };
    let stem = match input::recipe(input) {
        // Windows allows no colon in a name.
        Some(recipe) => recipe.replace(':', "-").into(),
        None if is_dash(input) => "stdin".into(),
        None => input.file_stem().unwrap_or_default().to_owned(),
    };
    Vec::from_iter(template.split("{}").map(OsStr::new)).join(&stem).into()
}

/// Like [`named_for`], but also creates the folders of a name that has `{}` in it.
pub fn prepare_for(name: &Path, input: &Path) -> Result<PathBuf> {
    let path = named_for(name, input);
    if let Some(folder) = path.parent().filter(|folder| is_template(name) && !folder.is_dir()) {
        fs::create_dir_all(folder).map_err(|cause| Error::io(folder.display(), &cause))?;
    }
    Ok(path)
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
