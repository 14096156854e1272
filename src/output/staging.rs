//! Temporary files and folders that become outputs in one step, or vanish.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use crate::error::Result;
use crate::files_read::FilesRead;
use crate::workers::lock;

/// Every live [`Staged`] path, for a process that must end without unwinding.
static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Removes the temporary files of all unfinished outputs, and ends the process with `exit`.
///
/// Call it from a thread that watches for signals. Outputs that are being put in place get there
/// first, and no others start.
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

/// A hidden file or folder beside an output. It is removed when dropped, if it is still there.
#[derive(Debug)]
pub struct Staged(PathBuf);

impl Staged {
    pub fn file(folder: &Path) -> io::Result<(Self, File)> {
        Self::create(folder, |path| {
            File::options().read(true).write(true).create_new(true).open(path)
        })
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

/// An output that is fully written and waits to be put in place.
#[must_use]
pub struct Finished {
    moves: Vec<(Staged, Install)>,
    /// The files and folders that those replace or remove, if they exist.
    displaced: Vec<PathBuf>,
}

type Install = Box<dyn FnOnce(&Path) -> Result<()> + Send>;

impl Finished {
    /// For a stream, which has no last step.
    pub fn already() -> Self {
        Self { moves: Vec::new(), displaced: Vec::new() }
    }

    /// `install` moves the staged path to its place. It must not make or drop a [`Staged`].
    pub fn staged(
        staged: Staged,
        displaced: Vec<PathBuf>,
        install: impl FnOnce(&Path) -> Result<()> + Send + 'static,
    ) -> Self {
        Self { moves: vec![(staged, Box::new(install))], displaced }
    }

    /// Both, to be put in place in this order.
    pub fn and(mut self, next: Self) -> Self {
        self.moves.extend(next.moves);
        self.displaced.extend(next.displaced);
        self
    }

    /// Fails if putting it in place would lose one of these files.
    pub fn check_spares(&self, files: &FilesRead) -> Result<()> {
        self.displaced.iter().try_for_each(|path| files.check_spared(path))
    }

    /// Puts all in place, with no signal handled in between.
    pub fn commit(outputs: Vec<Self>) -> Result<()> {
        let (staged, installs): (Vec<_>, Vec<_>) =
            outputs.into_iter().flat_map(|output| output.moves).unzip();
        let _no_discarding = lock(&UNFINISHED);
        staged.iter().zip(installs).try_for_each(|(staged, install)| install(staged.path()))
    }
}
