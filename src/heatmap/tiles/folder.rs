//! The folder that tiles go to. It never holds a mix of two runs, and no other file is lost.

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

/// In the order in which they are put in place, so that a page never lacks its tiles.
const ENTRIES: [&str; 4] = [DESCRIPTOR, TILES, VALUES, PAGE];

/// Near the start of the page and of the descriptor, by which a later run knows them.
pub const SIGNATURE: &str = "<!-- Made by bitsweep, which may replace it. -->";

/// A folder for tiles, and a hidden one in which they are made.
#[derive(Debug)]
pub(crate) struct TileFolder {
    path: PathBuf,
    staged: Staged,
}

impl TileFolder {
    /// Fails if the folder cannot be written, or holds anything but tiles of an earlier run.
    pub fn create(dir: &Path) -> Result<Self> {
        let failed = |cause: io::Error| Error::io(dir.display(), &cause);
        check_ours(dir)?;
        // Staging in the folder itself also serves a mount point, and the current folder.
        let absolute = std::path::absolute(dir).map_err(failed)?;
        let home = absolute.parent().filter(|_| !dir.exists()).unwrap_or(&absolute);
        let folder = Self { path: dir.to_owned(), staged: Staged::folder(home).map_err(failed)? };
        for made in [folder.fresh(), folder.fresh().join(TILES), folder.fresh().join(VALUES)] {
            fs::create_dir(made).map_err(failed)?;
        }
        Ok(folder)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Where the new entries are made.
    pub(super) fn fresh(&self) -> PathBuf {
        self.scratch().join("new")
    }

    /// For files that vanish with the run.
    pub(super) fn scratch(&self) -> &Path {
        self.staged.path()
    }

    pub(super) fn error(&self, cause: &io::Error) -> Error {
        Error::io(self.path().display(), cause)
    }

    pub(super) fn finish(self) -> Result<Finished> {
        // The folder may have changed during the run, so it is checked again.
        check_ours(&self.path)?;
        let fresh = self.fresh();
        let displaced = ENTRIES.map(|name| self.path.join(name)).to_vec();
        // Without the sync, a power cut could leave neither the earlier tiles nor these.
        if displaced.iter().any(|entry| entry.exists()) {
            sync_files_in(&fresh).map_err(|cause| self.error(&cause))?;
        }
        let Self { path, staged } = self;
        Ok(Finished::staged(staged, displaced, move |scratch| {
            install(&fresh, &path, scratch).map_err(|cause| Error::io(path.display(), &cause))
        }))
    }
}

/// On all threads, since a file system can then commit many files together.
fn sync_files_in(folder: &Path) -> io::Result<()> {
    let sync = |entry: fs::DirEntry| match entry.file_type()?.is_dir() {
        true => sync_files_in(&entry.path()),
        false => fs::File::options().write(true).open(entry.path())?.sync_all(),
    };
    let entries: Vec<_> = fs::read_dir(folder)?.collect::<io::Result<_>>()?;
    workers::map(entries, sync).into_iter().collect()
}

/// Moves all old entries to `bin` before any new one comes in, and undoes that on failure.
fn install(fresh: &Path, target: &Path, bin: &Path) -> io::Result<()> {
    if !target.exists() {
        return fs::rename(fresh, target);
    }
    let old = ENTRIES.iter().rev().map(|name| (target.join(name), bin.join(name)));
    let new = ENTRIES.iter().map(|name| (fresh.join(name), target.join(name)));
    let moves: Vec<_> = old.filter(|(from, _)| from.exists()).chain(new).collect();
    for (done, (from, to)) in moves.iter().enumerate() {
        if let Err(cause) = fs::rename(from, to) {
            moves[..done].iter().rev().try_for_each(|(from, to)| fs::rename(to, from))?;
            return Err(cause);
        }
    }
    Ok(())
}

fn check_ours(dir: &Path) -> Result<()> {
    let refuse = |cause: &str| Error::options(format_args!("{}: {cause}", dir.display()));
    if fs::symlink_metadata(dir).is_err() {
        return Ok(());
    }
    if !dir.is_dir() {
        return Err(refuse("is not a folder; name a new or an empty folder for the tiles"));
    }
    match stranger(dir).map_err(|cause| Error::io(dir.display(), &cause))? {
        None => Ok(()),
        Some(path) => Err(refuse(&format!(
            "holds {:?}, which is no part of bitsweep's tiles; name a new or an empty folder",
            path.strip_prefix(dir).unwrap_or(&path)
        ))),
    }
}

/// Something in the folder that no earlier run made.
fn stranger(dir: &Path) -> io::Result<Option<PathBuf>> {
    let is_signed = |name: &str| {
        let mut start = Vec::new();
        let read = fs::File::open(dir.join(name)).and_then(|f| f.take(256).read_to_end(&mut start));
        read.is_ok() && String::from_utf8_lossy(&start).contains(SIGNATURE)
    };
    find_in(dir, |path, name, kind| match name {
        DESCRIPTOR | PAGE if kind.is_file() && is_signed(name) => Ok(None),
        TILES | VALUES if kind.is_dir() && (is_signed(DESCRIPTOR) || is_signed(PAGE)) => {
            stranger_among_tiles(&path)
        }
        // Another output in the making, or what a killed run left.
        _ if name.starts_with(".bitsweep-") => Ok(None),
        _ => Ok(Some(path)),
    })
}

fn stranger_among_tiles(dir: &Path) -> io::Result<Option<PathBuf>> {
    let is_number = |text: &str| text.parse::<u64>().is_ok();
    find_in(dir, |path, name, kind| {
        let stem = name.strip_suffix(".png").or(name.strip_suffix(".js"));
        match stem.and_then(|stem| stem.split_once('_')) {
            Some((column, row)) if kind.is_file() && is_number(column) && is_number(row) => {
                Ok(None)
            }
            _ if kind.is_dir() && is_number(name) => stranger_among_tiles(&path),
            _ => Ok(Some(path)),
        }
    })
}

/// The first path that `judge` gives for an entry. What file managers leave about is passed over.
fn find_in(
    dir: &Path,
    judge: impl Fn(PathBuf, &str, fs::FileType) -> io::Result<Option<PathBuf>>,
) -> io::Result<Option<PathBuf>> {
    for entry in fs::read_dir(dir)? {
        let entry = entry?;
        let name = entry.file_name();
        let name = name.to_string_lossy();
        if ![".DS_Store", "Thumbs.db", "desktop.ini"].contains(&&*name)
            && let Some(found) = judge(entry.path(), &name, entry.file_type()?)?
        {
            return Ok(Some(found));
        }
    }
    Ok(None)
}
