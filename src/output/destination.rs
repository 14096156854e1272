//! Where an output's bytes go.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::{Finished, Staged};
use crate::error::{Error, Result};

/// Where an output's bytes go: a file that appears whole or not at all, or a stream.
pub struct Destination<'a> {
    name: String,
    target: Target<'a>,
}

enum Target<'a> {
    Staged { file: File, staged: Staged, path: PathBuf },
    Stream(Box<dyn Write + Send + 'a>),
}

impl<'a> Destination<'a> {
    /// A file. It is written under a temporary name, and replaces `path` when the whole run has
    /// succeeded. A device or a named pipe is written in place.
    ///
    /// # Errors
    /// If it cannot be written.
    pub fn file(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let name = path.display().to_string();
        let open = || -> io::Result<Target<'a>> {
            if fs::metadata(path).is_ok_and(|found| !found.is_file()) {
                return Ok(Target::Stream(Box::new(File::options().write(true).open(path)?)));
            }
            let path = std::path::absolute(path)?;
            let (staged, file) = Staged::file(path.parent().unwrap_or(&path))?;
            Ok(Target::Staged { file, staged, path })
        };
        let target = open().map_err(|cause| Error::io(&name, &cause))?;
        Ok(Self { name, target })
    }

    /// Standard output.
    pub fn stdout() -> Self {
        Self::writer(io::stdout(), "standard output")
    }

    /// Any writer. `name` is what messages call it.
    pub fn writer(writer: impl Write + Send + 'a, name: &str) -> Self {
        Self { name: name.to_owned(), target: Target::Stream(Box::new(writer)) }
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    /// Writes at once, with no buffer in between.
    pub(crate) fn write(&mut self, bytes: &[u8]) -> Result<()> {
        let written = match &mut self.target {
            Target::Staged { file, .. } => file.write_all(bytes),
            Target::Stream(stream) => stream.write_all(bytes),
        };
        written.map_err(|cause| Error::io(&self.name, &cause))
    }

    pub(crate) fn finish(self) -> Result<Finished> {
        let Self { name, target } = self;
        match target {
            Target::Staged { staged, path, .. } => Ok(Finished::staged(staged, move |from| {
                fs::rename(from, path).map_err(|cause| Error::io(name, &cause))
            })),
            Target::Stream(mut stream) => {
                stream.flush().map_err(|cause| Error::io(name, &cause))?;
                Ok(Finished::already())
            }
        }
    }
}
