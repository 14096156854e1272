//! Temporary files and folders that are renamed to outputs on success, and removed on failure.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use crate::error::Result;
use crate::files_read::FilesRead;
use crate::workers::lock;

/// Every live [`Staged`] path, for cleaning up when the process exits without unwinding.
static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Removes the temporary files of all unfinished outputs, and ends the process with `exit`.
///
/// Call this from a thread that waits for signals. A commit in progress completes first, and no
/// other commit starts.
pub fn discard_unfinished_outputs(exit: impl FnOnce()) {
    let unfinished = lock(&UNFINISHED);
    unfinished.iter().for_each(|path| remove(path));
    exit();
}

fn remove(path: &Path) {
    // Another thread may still be adding files to a folder, so one pass may not empty it.
    for _ in 0..100 {
        if fs::remove_file(path).is_ok() || fs::remove_dir_all(path).is_ok() || !path.exists() {
            return;
        }
    }
}

/// A hidden temporary file or folder beside an output. Dropping it removes it.
#[derive(Debug)]
pub struct Staged(PathBuf);

impl Staged {
    pub fn file(folder: &Path) -> io::Result<(Self, File)> {
        Self::create(folder, |path| File::create_new(path))
    }

    pub fn folder(parent: &Path) -> io::Result<Self> {
        Self::create(parent, |path| fs::create_dir(path)).map(|(staged, ())| staged)
    }

    fn create<T>(folder: &Path, make: impl FnMut(&Path) -> io::Result<T>) -> io::Result<(Self, T)> {
        let mut unfinished = lock(&UNFINISHED);
        let mut builder = tempfile::Builder::new();
        let (made, path) =
            builder.prefix(".bitsweep-").disable_cleanup(true).make_in(folder, make)?.into_parts();
        unfinished.push(path.to_path_buf());
        Ok((Self(path.to_path_buf()), made))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        remove(&self.0);
        lock(&UNFINISHED).retain(|path| *path != self.0);
    }
}

/// An output that is fully written but not yet committed.
#[must_use]
pub struct Finished {
    moves: Vec<(Staged, Install)>,
    /// The paths that the commit replaces or removes, if they exist.
    displaced: Vec<PathBuf>,
}

type Install = Box<dyn FnOnce(&Path) -> Result<()> + Send>;

impl Finished {
    /// An output with nothing to commit, such as a stream.
    pub fn empty() -> Self {
        Self { moves: Vec::new(), displaced: Vec::new() }
    }

    /// `install` moves the staged path to its final name. It must not create or drop a [`Staged`].
    pub fn staged(
        staged: Staged,
        displaced: Vec<PathBuf>,
        install: impl FnOnce(&Path) -> Result<()> + Send + 'static,
    ) -> Self {
        Self { moves: vec![(staged, Box::new(install))], displaced }
    }

    /// Combines two outputs. `self` is committed first.
    pub fn and(mut self, next: Self) -> Self {
        self.moves.extend(next.moves);
        self.displaced.extend(next.displaced);
        self
    }

    /// Fails if the commit would replace or remove one of `files`.
    pub fn check_keeps(&self, files: &FilesRead) -> Result<()> {
        self.displaced.iter().try_for_each(|path| files.check_spared(path))
    }

    /// Moves all outputs to their final names. A signal cannot discard them halfway.
    pub fn commit(outputs: Vec<Self>) -> Result<()> {
        let (staged, installs): (Vec<_>, Vec<_>) =
            outputs.into_iter().flat_map(|output| output.moves).unzip();
        let _no_discarding = lock(&UNFINISHED);
        staged.iter().zip(installs).try_for_each(|(staged, install)| install(staged.path()))
    }
}
