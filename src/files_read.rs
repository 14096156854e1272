//! Tracks the files that a run reads, so that it neither overwrites one nor misses a change.

use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use same_file::Handle;

use crate::error::{Error, Result};
use crate::workers::lock;

/// The input, its side files, and a mosaic's sources with theirs. Clones share the list, which
/// grows as a mosaic's sources are opened.
#[derive(Debug, Clone, Default)]
pub struct FilesRead(Arc<Mutex<BTreeMap<PathBuf, FileRecord>>>);

#[derive(Debug)]
struct FileRecord {
    version: FileVersion,
    /// Identifies a file that stays open, even if another file takes its name.
    handle: Option<Handle>,
}

/// The metadata that a write changes.
#[derive(Debug, PartialEq, Eq)]
pub struct FileVersion {
    length: u64,
    modified: Option<SystemTime>,
}

impl FileVersion {
    /// `None` for anything but a regular file.
    pub fn of(metadata: std::io::Result<Metadata>) -> Option<Self> {
        let metadata = metadata.ok().filter(Metadata::is_file)?;
        Some(Self { length: metadata.len(), modified: metadata.modified().ok() })
    }
}

impl FilesRead {
    /// Records a file. Call this before reading it.
    pub fn add(&self, path: &Path) {
        if let Some(version) = FileVersion::of(fs::metadata(path)) {
            lock(&self.0).entry(path.to_owned()).or_insert(FileRecord { version, handle: None });
        }
    }

    /// Records a file that is read through one open descriptor.
    pub fn add_open(&self, name: &Path, handle: Handle) {
        if let Some(version) = FileVersion::of(handle.as_file().metadata()) {
            lock(&self.0).insert(name.to_owned(), FileRecord { version, handle: Some(handle) });
        }
    }

    #[cfg(feature = "view")]
    pub fn has_open(&self, path: &Path) -> bool {
        lock(&self.0).get(path).is_some_and(|record| record.handle.is_some())
    }

    /// Fails if a file has changed. A deleted file passes, since reading it would have failed.
    pub fn check_unchanged(&self) -> Result<()> {
        for (path, FileRecord { version, handle }) in lock(&self.0).iter() {
            let now = handle
                .as_ref()
                .map_or_else(|| fs::metadata(path), |open| open.as_file().metadata());
            if FileVersion::of(now).is_some_and(|now| now != *version) {
                let cause = "changed while it was being read; run again once it is complete";
                return Err(Error::input(path.display(), cause));
            }
        }
        Ok(())
    }

    /// Fails if `output` is one of the files.
    pub fn check_not_among(&self, name: &str, output: &Handle) -> Result<()> {
        let length = FileVersion::of(output.as_file().metadata()).map(|version| version.length);
        // Comparing lengths first saves opening every file of a large mosaic.
        let is_output = |(path, record): (&PathBuf, &FileRecord)| match &record.handle {
            Some(handle) => handle == output,
            None => {
                Some(record.version.length) == length
                    && Handle::from_path(path).is_ok_and(|handle| handle == *output)
            }
        };
        if lock(&self.0).iter().any(is_output) { Err(also_input(name)) } else { Ok(()) }
    }

    /// Fails if replacing or removing this file or folder would destroy one of the files.
    pub fn check_spared(&self, displaced: &Path) -> Result<()> {
        if displaced.is_file() {
            let name = displaced.display().to_string();
            return Handle::from_path(displaced)
                .map_or(Ok(()), |file| self.check_not_among(&name, &file));
        }
        let Ok(folder) = fs::canonicalize(displaced) else { return Ok(()) };
        let lies_in_it =
            |path: &&PathBuf| fs::canonicalize(path).is_ok_and(|path| path.starts_with(&folder));
        lock(&self.0).keys().find(lies_in_it).map_or(Ok(()), |path| Err(also_input(path.display())))
    }
}

fn also_input(name: impl std::fmt::Display) -> Error {
    Error::options(format_args!(
        "{name}: this file is also the input, or a part of it; give the output another name"
    ))
}
