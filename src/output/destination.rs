//! Where an output's bytes go.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use super::place::{self, Place};
use super::{Finished, Staged, replacing};
use crate::error::{Error, Result};
use crate::files_read::FilesRead;
use crate::spill::{self, Spill};

/// Where an output's bytes go: a file that appears whole or not at all, or a stream.
pub struct Destination<'a> {
    name: String,
    place: Option<Place>,
    target: Target<'a>,
    /// The path as it was given. Side files are named after it.
    given: PathBuf,
    side_files: Vec<Destination<'static>>,
    /// Side files that describe the earlier file, and go when that is replaced.
    outdated: Vec<PathBuf>,
}

type Stream<'a> = Box<dyn Write + Send + 'a>;

enum Target<'a> {
    Staged {
        file: File,
        staged: Staged,
        path: PathBuf,
        /// Whether there is a file at that path already.
        replaces: bool,
    },
    Stream(Stream<'a>),
    /// A stream whose bytes do not come in order.
    HeldBack {
        stream: Stream<'a>,
        held: Spill,
    },
}

impl<'a> Destination<'a> {
    /// A file. It is written under a temporary name, and replaces `path` when the whole run has
    /// succeeded, with the permissions of the file that was there, and only once it is on disk. A
    /// symbolic link is followed. A device or a named pipe is written in place.
    ///
    /// # Errors
    /// If it cannot be written.
    pub fn file(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let name = path.display().to_string();
        let target = Target::open(path).map_err(|cause| Error::io(&name, &cause))?;
        Ok(Self { given: path.to_owned(), ..Self::new(&name, Place::of(path), target) })
    }

    /// Standard output.
    pub fn stdout() -> Self {
        Self::new("standard output", Place::stdout(), Target::Stream(unbuffered_stdout()))
    }

    /// Any writer. `name` is what messages call it.
    pub fn writer(writer: impl Write + Send + 'a, name: &str) -> Self {
        Self::new(name, None, Target::Stream(Box::new(writer)))
    }

    fn new(name: &str, place: Option<Place>, target: Target<'a>) -> Self {
        let (given, side_files, outdated) = Default::default();
        Self { name: name.to_owned(), place, target, given, side_files, outdated }
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    /// Whether both name one file.
    pub(crate) fn clashes(&self, other: &Destination<'_>) -> bool {
        self.place.as_ref().zip(other.place.as_ref()).is_some_and(|(own, other)| own.clashes(other))
    }

    /// Fails if it would write to one of these files.
    pub(crate) fn check_not_among(&self, files: &FilesRead) -> Result<()> {
        let file = self.place.as_ref().and_then(Place::file);
        file.map_or(Ok(()), |file| files.check_not_among(&self.name, file))
    }

    /// Whether it is a file in this folder, or of the folder's own name.
    pub(crate) fn lies_in(&self, folder: &Path) -> bool {
        let Target::Staged { path, .. } = &self.target else { return false };
        let Ok(folder) = place::follow_links(folder) else { return false };
        path.ancestors().any(|part| place::are_one_entry(part, &folder))
    }

    /// Whether it is a regular file, which can have side files.
    pub(super) fn is_file(&self) -> bool {
        matches!(self.target, Target::Staged { .. })
    }

    /// The file with one more extension.
    pub(super) fn side_file(&self, extension: &str) -> Result<Destination<'static>> {
        Destination::file(self.given.with_added_extension(extension))
    }

    /// Adds such a file, which appears when this one does.
    pub(super) fn add_side_file(&mut self, extension: &str, text: &str) -> Result<()> {
        let mut side = self.side_file(extension)?;
        side.write(text.as_bytes())?;
        self.side_files.push(side);
        Ok(())
    }

    /// The names under which readers may open the file: as it was given, and with links followed.
    pub(super) fn paths(&self) -> Vec<PathBuf> {
        match &self.target {
            Target::Staged { path, .. } => vec![self.given.clone(), path.clone()],
            _ => Vec::new(),
        }
    }

    /// Has these side files removed with the earlier file. Readers would apply them to this one.
    /// Its own side files are put in place afterwards.
    pub(super) fn outdate_side_files(&mut self, paths: Vec<PathBuf>) {
        self.outdated = paths;
    }

    /// Writes at once, with no buffer in between.
    pub(crate) fn write(&mut self, bytes: &[u8]) -> Result<()> {
        let written = match &mut self.target {
            Target::Staged { file, replaces, .. } => write_to_file(file, bytes, *replaces),
            Target::Stream(stream) => stream.write_all(bytes),
            Target::HeldBack { held, .. } => return held.write(bytes),
        };
        written.map_err(|cause| Error::io(&self.name, &cause))
    }

    pub(crate) fn finish(self) -> Result<Finished> {
        let Self { name, target, side_files, outdated, .. } = self;
        match target {
            Target::Staged { file, staged, path, .. } => {
                // Without the sync, a power cut could leave neither the earlier file nor this one.
                let synced = if path.exists() { file.sync_all() } else { Ok(()) };
                synced
                    .and_then(|()| replacing::close(file))
                    .map_err(|cause| Error::io(&name, &cause))?;
                let displaced = [&outdated[..], std::slice::from_ref(&path)].concat();
                let own = Finished::staged(staged, displaced, move |from| {
                    fs::rename(from, &path).map_err(|cause| Error::io(name, &cause))?;
                    outdated.iter().filter(|path| path.is_file()).try_for_each(|path| {
                        fs::remove_file(path).map_err(|cause| Error::io(path.display(), &cause))
                    })
                });
                side_files.into_iter().try_fold(own, |all, side| Ok(all.and(side.finish()?)))
            }
            Target::HeldBack { stream, held } => {
                let mut direct = Self::new(&name, None, Target::Stream(stream));
                held.drain(|bytes| direct.write(bytes))?;
                direct.finish()
            }
            Target::Stream(mut stream) => {
                stream.flush().map_err(|cause| Error::io(name, &cause))?;
                Ok(Finished::already())
            }
        }
    }

    /// Allows [`Self::write_at`]. A stream then gets nothing until the end.
    pub(super) fn seekable(mut self) -> Self {
        if let Target::Stream(stream) = self.target {
            self.target = Target::HeldBack { stream, held: Spill::new(spill::OUTPUT_BYTES) };
        }
        self
    }

    pub(super) fn write_at(&mut self, offset: u64, bytes: &[u8]) -> Result<()> {
        match &mut self.target {
            Target::Staged { file, .. } => {
                file.seek(SeekFrom::Start(offset))
                    .map_err(|cause| Error::io(&self.name, &cause))?;
            }
            Target::HeldBack { held, .. } => held.seek(offset)?,
            Target::Stream(_) => unreachable!("a seekable stream is held back"),
        }
        self.write(bytes)
    }
}

impl std::fmt::Debug for Destination<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Destination({:?})", self.name)
    }
}

impl Target<'_> {
    fn open(given: &Path) -> io::Result<Self> {
        let existing = match fs::metadata(given) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => None,
            found => Some(found?),
        };
        let ends_as_folder = given.to_string_lossy().ends_with(std::path::is_separator);
        if ends_as_folder || existing.as_ref().is_some_and(Metadata::is_dir) {
            return Err(io::Error::new(ErrorKind::IsADirectory, "names a folder, not a file"));
        }
        let in_place = |file| Self::Stream(Box::new(file));
        let path = place::follow_links(given).map_err(|cause| match cause.kind() {
            ErrorKind::NotFound => io::Error::new(cause.kind(), "its folder does not exist"),
            _ => cause,
        })?;
        // Whoever opened a descriptor chose to empty its file or not, and still holds it.
        match place::descriptor(&path) {
            Some(1) => return Ok(Self::Stream(unbuffered_stdout())),
            Some(_) => return File::options().append(true).open(path).map(in_place),
            None => {}
        }
        let mut earlier = None;
        if let Some(existing) = &existing {
            // A rename would replace even a read-only file, so ask as any other writer would.
            let file = File::options().write(true).open(given)?;
            if !existing.is_file() {
                return Ok(in_place(file));
            }
            earlier = Some((file, existing));
        }
        let (staged, file) = Staged::file(path.parent().unwrap_or(&path)).map_err(|cause| {
            io::Error::new(cause.kind(), format!("cannot make a file in its folder: {cause}"))
        })?;
        if let Some((earlier, metadata)) = &earlier {
            replacing::copy_access((earlier, metadata), &file)?;
        }
        Ok(Self::Staged { file, staged, path, replaces: earlier.is_some() })
    }
}

fn write_to_file(file: &mut File, bytes: &[u8], replaces: bool) -> io::Result<()> {
    reserve(file, bytes.len())?;
    file.write_all(bytes)?;
    if replaces { replacing::start_write_back(file, bytes.len()) } else { Ok(()) }
}

/// Allocates a large write's blocks in one go, which saves ext4 a seventh of the write's time.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
fn reserve(file: &mut File, length: usize) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    if length >= 1 << 20 {
        use rustix::fs::{FallocateFlags, fallocate};
        let start = io::Seek::stream_position(file)?;
        // Not every file system can, and the write itself reports a full disk.
        fallocate(file, FallocateFlags::KEEP_SIZE, start, length as u64).ok();
    }
    Ok(())
}

/// `Stdout` searches each write for its last newline, and splits it there.
fn unbuffered_stdout<'a>() -> Stream<'a> {
    let mut stdout = io::stdout();
    // If this fails, so will the first write.
    let _ = stdout.flush();
    #[cfg(unix)]
    let own = std::os::fd::AsFd::as_fd(&stdout).try_clone_to_owned();
    #[cfg(windows)]
    let own = std::os::windows::io::AsHandle::as_handle(&stdout).try_clone_to_owned();
    #[cfg(any(unix, windows))]
    if let Ok(own) = own {
        return Box::new(File::from(own));
    }
    Box::new(stdout)
}
