//! Every file that an input is read from, so that a run neither replaces one nor misses a change.

use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use same_file::Handle;

use crate::error::{Error, Result};
use crate::workers::lock;

/// The input itself, its side files, and a mosaic's sources with theirs. Clones share the list,
/// which grows as a mosaic's sources are reached.
#[derive(Debug, Clone, Default)]
pub struct FilesRead(Arc<Mutex<BTreeMap<PathBuf, Seen>>>);

#[derive(Debug)]
struct Seen {
    stamp: Stamp,
    /// For a file that stays open, and so is the same one even if its name is given to another.
    handle: Option<Handle>,
}

/// What a write to a file changes.
#[derive(Debug, PartialEq, Eq)]
struct Stamp {
    length: u64,
    modified: Option<SystemTime>,
}

impl Stamp {
    /// `None` for anything but a regular file.
    fn of(metadata: std::io::Result<Metadata>) -> Option<Self> {
        let metadata = metadata.ok().filter(Metadata::is_file)?;
        Some(Self { length: metadata.len(), modified: metadata.modified().ok() })
    }
}

impl FilesRead {
    /// Call it before the file is read.
    pub fn add(&self, path: &Path) {
        if let Some(stamp) = Stamp::of(fs::metadata(path)) {
            lock(&self.0).entry(path.to_owned()).or_insert(Seen { stamp, handle: None });
        }
    }

    /// The same for a file that is opened once, and read through that descriptor.
    pub fn add_open(&self, name: &Path, handle: Handle) {
        if let Some(stamp) = Stamp::of(handle.as_file().metadata()) {
            lock(&self.0).insert(name.to_owned(), Seen { stamp, handle: Some(handle) });
        }
    }

    /// Whether this is the name of a file that stays open.
    #[cfg(feature = "view")]
    pub fn has_open(&self, path: &Path) -> bool {
        lock(&self.0).get(path).is_some_and(|seen| seen.handle.is_some())
    }

    /// A file that has gone has not changed: any later read of it would have failed.
    pub fn check_unchanged(&self) -> Result<()> {
        for (path, Seen { stamp, handle }) in lock(&self.0).iter() {
            let now = handle
                .as_ref()
                .map_or_else(|| fs::metadata(path), |open| open.as_file().metadata());
            if Stamp::of(now).is_some_and(|now| now != *stamp) {
                let cause = "changed while it was being read; run again once it is complete";
                return Err(Error::input(path.display(), cause));
            }
        }
        Ok(())
    }

    /// Fails if an output of this name would write to one of them.
    pub fn check_not_among(&self, name: &str, output: &Handle) -> Result<()> {
        let length = Stamp::of(output.as_file().metadata()).map(|stamp| stamp.length);
        // Comparing lengths first saves opening every file of a large mosaic.
        let is_output = |(path, seen): (&PathBuf, &Seen)| match &seen.handle {
            Some(handle) => handle == output,
            None => {
                Some(seen.stamp.length) == length
                    && Handle::from_path(path).is_ok_and(|handle| handle == *output)
            }
        };
        if lock(&self.0).iter().any(is_output) { Err(clash(name)) } else { Ok(()) }
    }

    /// Fails if replacing or removing this file or folder would take one of them with it.
    pub fn check_spared(&self, displaced: &Path) -> Result<()> {
        if displaced.is_file() {
            let name = displaced.display().to_string();
            return Handle::from_path(displaced)
                .map_or(Ok(()), |file| self.check_not_among(&name, &file));
        }
        let Ok(folder) = fs::canonicalize(displaced) else { return Ok(()) };
        let lies_in_it =
            |path: &&PathBuf| fs::canonicalize(path).is_ok_and(|path| path.starts_with(&folder));
        lock(&self.0).keys().find(lies_in_it).map_or(Ok(()), |path| Err(clash(path.display())))
    }
}

fn clash(name: impl std::fmt::Display) -> Error {
    Error::options(format_args!(
        "{name}: this file is also the input, or a part of it; give the output another name"
    ))
}
