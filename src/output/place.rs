//! What a path names, once its links are followed.

use std::path::{Path, PathBuf};
use std::{fs, io};

use same_file::Handle;

use super::Staged;

/// As many links in a row as Linux follows.
const MOST_LINKS: usize = 40;

/// The identity of a file or a folder, or of a path where nothing is yet. Devices and pipes
/// have none.
#[derive(Debug, PartialEq, Eq)]
pub struct Place(Identity);

#[derive(Debug, PartialEq, Eq)]
enum Identity {
    File(Handle),
    Path(PathBuf),
}

impl Place {
    pub fn of(path: &Path) -> Option<Self> {
        // Only a regular file is opened: opening a pipe would wait for its other end.
        let opened = match fs::metadata(path) {
            Ok(found) if found.is_file() => Self::of_handle(Handle::from_path(path)),
            Ok(found) if !found.is_dir() => return None,
            _ => None,
        };
        opened.or_else(|| Some(Self(Identity::Path(follow_links(path).ok()?))))
    }

    /// Whether writing to one would change the other.
    pub fn clashes(&self, other: &Self) -> bool {
        match (&self.0, &other.0) {
            (Identity::Path(own), Identity::Path(other)) => are_one_entry(own, other),
            _ => self == other,
        }
    }

    /// The regular file that is there, if one is.
    pub fn file(&self) -> Option<&Handle> {
        match &self.0 {
            Identity::File(handle) => Some(handle),
            Identity::Path(_) => None,
        }
    }

    /// The file that standard output is redirected to.
    pub(super) fn stdout() -> Option<Self> {
        Self::of_handle(Handle::stdout())
    }

    fn of_handle(handle: io::Result<Handle>) -> Option<Self> {
        let handle = handle.ok()?;
        handle.as_file().metadata().ok()?.is_file().then_some(Self(Identity::File(handle)))
    }
}

/// Whether two results of [`follow_links`] name the same entry of a folder, which need not exist.
///
/// File systems differ on letter case and on accents, even between folders of one disk. So the
/// first name is given to a file in a temporary folder there, and is looked up by the second.
pub fn are_one_entry(first: &Path, second: &Path) -> bool {
    let are_alike = || {
        let folder = first.parent().filter(|&folder| second.parent() == Some(folder))?;
        let trial = Staged::folder(folder).ok()?;
        fs::File::create(trial.path().join(first.file_name()?)).ok()?;
        Some(trial.path().join(second.file_name()?).exists())
    };
    first == second || are_alike().unwrap_or(false)
}

/// The absolute path that opening `path` would reach, even if nothing is there yet. It stops at
/// an open descriptor such as `/dev/fd/1`, whose link need not name a path.
pub fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..=MOST_LINKS {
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

/// The number of this process's open descriptor that a result of [`follow_links`] names.
pub fn descriptor(path: &Path) -> Option<u32> {
    let number = path.file_name()?.to_str()?.parse().ok()?;
    let is_ours = |folder| fs::canonicalize(folder).is_ok_and(|ours| path.parent() == Some(&ours));
    (cfg!(unix) && ["/dev/fd", "/proc/self/fd"].into_iter().any(is_ours)).then_some(number)
}
