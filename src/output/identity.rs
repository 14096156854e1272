//! Follows links, and detects paths that name the same file.

use std::path::{Path, PathBuf};
use std::{fs, io};

use same_file::Handle;

use super::Staged;

/// The same limit as Linux's.
const MAX_LINKS: usize = 40;

/// Identifies a regular file by its handle, and a folder or a missing file by its path. Devices and
/// pipes have no identity.
#[derive(Debug, PartialEq, Eq)]
pub enum FileIdentity {
    File(Handle),
    Path(PathBuf),
}

impl FileIdentity {
    pub fn of(path: &Path) -> Option<Self> {
        // Only a regular file is opened: opening a pipe would wait for its other end.
        let opened = match fs::metadata(path) {
            Ok(found) if found.is_file() => Self::of_handle(Handle::from_path(path)),
            Ok(found) if !found.is_dir() => return None,
            _ => None,
        };
        opened.or_else(|| Some(Self::Path(follow_links(path).ok()?)))
    }

    /// Whether writing to one would change the other.
    pub fn clashes(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Path(own), Self::Path(other)) => are_same_entry(own, other),
            _ => self == other,
        }
    }

    /// Identifies the file that standard output is redirected to, if any.
    pub(super) fn stdout() -> Option<Self> {
        Self::of_handle(Handle::stdout())
    }

    fn of_handle(handle: io::Result<Handle>) -> Option<Self> {
        let handle = handle.ok()?;
        handle.as_file().metadata().ok()?.is_file().then_some(Self::File(handle))
    }
}

/// Whether two results of [`follow_links`] name the same entry of a folder, which need not exist.
///
/// File systems differ on letter case and accents, even between folders of one disk. So this
/// creates the first name in a temporary subfolder, and looks it up by the second name.
pub fn are_same_entry(first: &Path, second: &Path) -> bool {
    let are_alike = || {
        let folder = first.parent().filter(|&folder| second.parent() == Some(folder))?;
        let probe = Staged::folder(folder).ok()?;
        fs::File::create(probe.path().join(first.file_name()?)).ok()?;
        Some(probe.path().join(second.file_name()?).exists())
    };
    first == second || are_alike().unwrap_or(false)
}

/// Returns the absolute path that opening `path` would reach, even if it does not exist. Stops at
/// an open descriptor such as `/dev/fd/1`, whose link need not name a path.
pub fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..=MAX_LINKS {
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else {
            return fs::canonicalize(path);
        };
        let folder = fs::canonicalize(folder)?;
        let entry = folder.join(name);
        match fs::read_link(&entry) {
            Ok(target) if descriptor(&entry).is_none() => path = folder.join(target),
            _ => return Ok(entry),
        }
    }
    Err(io::Error::other("too many levels of symbolic links"))
}

/// Returns the file descriptor that a result of [`follow_links`] names: 1 for `/dev/fd/1`.
pub fn descriptor(path: &Path) -> Option<u32> {
    let number = path.file_name()?.to_str()?.parse().ok()?;
    let is_ours = |folder| fs::canonicalize(folder).is_ok_and(|ours| path.parent() == Some(&ours));
    (cfg!(unix) && ["/dev/fd", "/proc/self/fd"].into_iter().any(is_ours)).then_some(number)
}
