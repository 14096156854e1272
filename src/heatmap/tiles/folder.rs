//! The output folder for tiles. It never mixes two runs, and unrelated files are never deleted.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::output::{Finished, Staged};
use crate::workers;

pub const DESCRIPTOR: &str = "heatmap.dzi";
pub const TILES: &str = "heatmap_files";
pub const VALUES: &str = "heatmap_values";
pub const PAGE: &str = "index.html";
/// A script in [`VALUES`], by which an open page notices that its tiles have been replaced.
pub const CHECKSUM: &str = "checksum.js";

/// In order of installation: new tiles never appear before their checksum, nor a page before them.
const ENTRIES: [&str; 4] = [DESCRIPTOR, VALUES, TILES, PAGE];

/// Marks the page and the descriptor, so that a later run knows it may replace them.
pub const SIGNATURE: &str = "<!-- Made by bitsweep, which may replace it. -->";

/// The output folder, and a hidden staging folder in which the tiles are written.
#[derive(Debug)]
pub(crate) struct TileFolder {
    path: PathBuf,
    staged: Staged,
}

impl TileFolder {
    /// Fails if the folder cannot be written, or holds anything but tiles of an earlier run.
    pub fn create(dir: &Path) -> Result<Self> {
        let failed = |cause: io::Error| Error::io(dir.display(), &cause);
        check_replaceable(dir)?;
        // Stage inside an existing folder: a mount point or the current folder cannot be renamed.
        let absolute = std::path::absolute(dir).map_err(failed)?;
        let home = absolute.parent().filter(|_| !dir.exists()).unwrap_or(&absolute);
        let folder = Self { path: dir.to_owned(), staged: Staged::folder(home).map_err(failed)? };
        for made in [folder.staging(), folder.staging().join(TILES), folder.staging().join(VALUES)]
        {
            fs::create_dir(made).map_err(failed)?;
        }
        Ok(folder)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Where the new entries are staged.
    pub(super) fn staging(&self) -> PathBuf {
        self.temp_path().join("new")
    }

    /// The folder for temporary files.
    pub(super) fn temp_path(&self) -> &Path {
        self.staged.path()
    }

    pub(super) fn error(&self, cause: &io::Error) -> Error {
        Error::io(self.path().display(), cause)
    }

    pub(super) fn finish(self) -> Result<Finished> {
        // The folder may have changed during the run, so it is checked again.
        check_replaceable(&self.path)?;
        let staging = self.staging();
        let displaced = ENTRIES.map(|name| self.path.join(name)).to_vec();
        // Without the sync, a power cut could leave neither the earlier tiles nor these.
        if displaced.iter().any(|entry| entry.exists()) {
            sync_files_in(&staging).map_err(|cause| self.error(&cause))?;
        }
        let Self { path, staged } = self;
        Ok(Finished::staged(staged, displaced, move |temp| {
            install(&staging, &path, temp).map_err(|cause| Error::io(path.display(), &cause))
        }))
    }
}

/// Syncs in parallel, which lets the file system commit many files together.
fn sync_files_in(folder: &Path) -> io::Result<()> {
    let sync = |entry: fs::DirEntry| match entry.file_type()?.is_dir() {
        true => sync_files_in(&entry.path()),
        false => fs::File::options().write(true).open(entry.path())?.sync_all(),
    };
    let entries: Vec<_> = fs::read_dir(folder)?.collect::<io::Result<_>>()?;
    workers::map(entries, sync).into_iter().collect()
}

/// Moves the old entries to `trash`, then the new ones into place. Rolls back on failure.
fn install(staging: &Path, target: &Path, trash: &Path) -> io::Result<()> {
    if !target.exists() {
        return fs::rename(staging, target);
    }
    let old = ENTRIES.iter().rev().map(|name| (target.join(name), trash.join(name)));
    let new = ENTRIES.iter().map(|name| (staging.join(name), target.join(name)));
    let moves: Vec<_> = old.filter(|(from, _)| from.exists()).chain(new).collect();
    for (done, (from, to)) in moves.iter().enumerate() {
        if let Err(cause) = fs::rename(from, to) {
            moves[..done].iter().rev().try_for_each(|(from, to)| fs::rename(to, from))?;
            return Err(cause);
        }
    }
    Ok(())
}

fn check_replaceable(dir: &Path) -> Result<()> {
    let refuse = |cause: &str| Error::options(format_args!("{}: {cause}", dir.display()));
    if fs::symlink_metadata(dir).is_err() {
        return Ok(());
    }
    if !dir.is_dir() {
        return Err(refuse("is not a folder; name a new or an empty folder for the tiles"));
    }
    match find_foreign(dir).map_err(|cause| Error::io(dir.display(), &cause))? {
        None => Ok(()),
        Some(path) => Err(refuse(&format!(
            "holds {:?}, which is no part of bitsweep's tiles; name a new or an empty folder",
            path.strip_prefix(dir).unwrap_or(&path)
        ))),
    }
}

/// Finds an entry that no earlier run wrote.
fn find_foreign(dir: &Path) -> io::Result<Option<PathBuf>> {
    let is_signed = |name: &str| {
        let mut start = Vec::new();
        let read = fs::File::open(dir.join(name)).and_then(|f| f.take(256).read_to_end(&mut start));
        read.is_ok() && String::from_utf8_lossy(&start).contains(SIGNATURE)
    };
    find_in(dir, |path, name, kind| match name {
        DESCRIPTOR | PAGE if kind.is_file() && is_signed(name) => Ok(None),
        TILES | VALUES if kind.is_dir() && (is_signed(DESCRIPTOR) || is_signed(PAGE)) => {
            find_foreign_in_tiles(&path)
        }
        // Another output being staged, or left behind by a killed run.
        _ if name.starts_with(".bitsweep-") => Ok(None),
        _ => Ok(Some(path)),
    })
}

fn find_foreign_in_tiles(dir: &Path) -> io::Result<Option<PathBuf>> {
    let is_number = |text: &str| text.parse::<u64>().is_ok();
    find_in(dir, |path, name, kind| {
        let stem = name.strip_suffix(".png").or(name.strip_suffix(".js"));
        match stem.and_then(|stem| stem.split_once('_')) {
            Some((column, row)) if kind.is_file() && is_number(column) && is_number(row) => {
                Ok(None)
            }
            _ if kind.is_file() && name == CHECKSUM => Ok(None),
            _ if kind.is_dir() && is_number(name) => find_foreign_in_tiles(&path),
            _ => Ok(Some(path)),
        }
    })
}

/// Returns the first path that `check` returns for an entry. Skips file managers' metadata.
fn find_in(
    dir: &Path,
    check: impl Fn(PathBuf, &str, fs::FileType) -> io::Result<Option<PathBuf>>,
) -> io::Result<Option<PathBuf>> {
    for entry in fs::read_dir(dir)? {
        let entry = entry?;
        let name = entry.file_name();
        let name = name.to_string_lossy();
        if ![".DS_Store", "Thumbs.db", "desktop.ini"].contains(&&*name)
            && let Some(found) = check(entry.path(), &name, entry.file_type()?)?
        {
            return Ok(Some(found));
        }
    }
    Ok(None)
}
