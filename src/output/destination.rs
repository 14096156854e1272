//! Output files and streams.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use super::identity::{self, FileIdentity};
use super::{Finished, Staged, replacing};
use crate::error::{Error, Result};
use crate::files_read::FilesRead;
use crate::spill::{self, Spill};

/// Where an output's bytes go: a file that appears whole or not at all, or a stream.
///
/// ```
/// # use bitsweep::{Board, Destination, Format, Output, Sweep};
/// let mut csv = Vec::new();
/// let output = Output::grid(Destination::writer(&mut csv, "the grid"), Format::Csv);
/// Sweep::cells().run(Board::from_rows(&[[true, false]])?, [output])?;
/// assert_eq!(csv, b"1,0\n");
/// # Ok::<(), bitsweep::Error>(())
/// ```
pub struct Destination<'a> {
    name: String,
    identity: Option<FileIdentity>,
    target: WriteTarget<'a>,
    /// The path before links are followed. Side files are named after it.
    given: PathBuf,
    side_files: Vec<Destination<'static>>,
    /// Side files of the file being replaced, which are removed with it.
    outdated: Vec<PathBuf>,
}

type BoxedWriter<'a> = Box<dyn Write + Send + 'a>;

enum WriteTarget<'a> {
    Staged {
        file: File,
        staged: Staged,
        path: PathBuf,
        /// Whether a file already exists at `path`.
        replaces: bool,
    },
    Stream(BoxedWriter<'a>),
    /// A stream that is buffered until the end, to support seeking.
    Buffered {
        stream: BoxedWriter<'a>,
        buffer: Spill,
    },
}

impl<'a> Destination<'a> {
    /// A file. It is written under a temporary name, and renamed to `path` once the whole run has
    /// succeeded. If it replaces a file, it takes that file's permissions and is synced to disk
    /// first. Symbolic links are followed. A device or a named pipe is written in place.
    ///
    /// # Errors
    /// If the file cannot be written.
    pub fn file(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let name = path.display().to_string();
        let target = WriteTarget::open(path).map_err(|cause| Error::io(&name, &cause))?;
        Ok(Self { given: path.to_owned(), ..Self::new(&name, FileIdentity::of(path), target) })
    }

    /// Standard output.
    pub fn stdout() -> Self {
        let target = WriteTarget::Stream(unbuffered_stdout());
        Self::new("standard output", FileIdentity::stdout(), target)
    }

    /// Any writer. `name` identifies it in messages.
    pub fn writer(writer: impl Write + Send + 'a, name: &str) -> Self {
        Self::new(name, None, WriteTarget::Stream(Box::new(writer)))
    }

    fn new(name: &str, identity: Option<FileIdentity>, target: WriteTarget<'a>) -> Self {
        let name = name.to_owned();
        Self { name, identity, target, given: PathBuf::new(), side_files: vec![], outdated: vec![] }
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    /// Fails if this destination is one of `files`.
    pub(crate) fn check_not_among(&self, files: &FilesRead) -> Result<()> {
        let Some(FileIdentity::File(file)) = &self.identity else { return Ok(()) };
        files.check_not_among(&self.name, file)
    }

    /// Whether this is a file inside `folder`, or has the same path as `folder`.
    pub(crate) fn lies_in(&self, folder: &Path) -> bool {
        let WriteTarget::Staged { path, .. } = &self.target else { return false };
        let Ok(folder) = identity::follow_links(folder) else { return false };
        path.ancestors().any(|ancestor| identity::are_same_entry(ancestor, &folder))
    }

    /// Whether this is a regular file, and so can have side files.
    pub(super) fn is_file(&self) -> bool {
        matches!(self.target, WriteTarget::Staged { .. })
    }

    /// Opens a side file: this file's path with `extension` appended.
    pub(super) fn side_file(&self, extension: &str) -> Result<Destination<'static>> {
        Destination::file(self.given.with_added_extension(extension))
    }

    /// Writes a side file, which is committed together with this file.
    pub(super) fn add_side_file(&mut self, extension: &str, text: &str) -> Result<()> {
        let mut side = self.side_file(extension)?;
        side.write(text.as_bytes())?;
        self.side_files.push(side);
        Ok(())
    }

    /// Marks old side files for removal on commit, since readers would apply them to the new file.
    /// The new side files are committed after the removal.
    pub(super) fn outdate_side_files(&mut self, side_files_of: fn(&Path) -> Vec<PathBuf>) {
        if let WriteTarget::Staged { path, .. } = &self.target {
            // Readers may open the file by the given path, or with links followed.
            self.outdated = [side_files_of(&self.given), side_files_of(path)].concat();
        }
    }

    /// Writes without buffering.
    pub(crate) fn write(&mut self, bytes: &[u8]) -> Result<()> {
        let written = match &mut self.target {
            WriteTarget::Staged { file, replaces, .. } => write_to_file(file, bytes, *replaces),
            WriteTarget::Stream(stream) => stream.write_all(bytes),
            WriteTarget::Buffered { buffer, .. } => return buffer.write(bytes),
        };
        written.map_err(|cause| Error::io(&self.name, &cause))
    }

    pub(crate) fn finish(self) -> Result<Finished> {
        let Self { name, target, side_files, outdated, .. } = self;
        match target {
            WriteTarget::Staged { file, staged, path, .. } => {
                // Without the sync, a power cut could lose both the old file and the new one.
                let synced = if path.exists() { file.sync_all() } else { Ok(()) };
                let closed = synced.and_then(|()| replacing::close(file));
                closed.map_err(|cause| Error::io(&name, &cause))?;
                let displaced = [&outdated[..], std::slice::from_ref(&path)].concat();
                let own = Finished::staged(staged, displaced, move |from| {
                    fs::rename(from, &path).map_err(|cause| Error::io(name, &cause))?;
                    outdated.iter().filter(|path| path.is_file()).try_for_each(|path| {
                        fs::remove_file(path).map_err(|cause| Error::io(path.display(), &cause))
                    })
                });
                side_files.into_iter().try_fold(own, |all, side| Ok(all.and(side.finish()?)))
            }
            WriteTarget::Buffered { stream, buffer } => {
                let mut direct = Self::new(&name, None, WriteTarget::Stream(stream));
                buffer.drain(|bytes| direct.write(bytes))?;
                direct.finish()
            }
            WriteTarget::Stream(mut stream) => {
                stream.flush().map_err(|cause| Error::io(name, &cause))?;
                Ok(Finished::empty())
            }
        }
    }

    /// Enables [`Self::write_at`]. A stream then receives nothing until the end.
    pub(super) fn seekable(mut self) -> Self {
        if let WriteTarget::Stream(stream) = self.target {
            self.target = WriteTarget::Buffered { stream, buffer: Spill::new(spill::OUTPUT_BYTES) };
        }
        self
    }

    pub(super) fn write_at(&mut self, offset: u64, bytes: &[u8]) -> Result<()> {
        match &mut self.target {
            WriteTarget::Staged { file, .. } => {
                file.seek(SeekFrom::Start(offset))
                    .map_err(|cause| Error::io(&self.name, &cause))?;
            }
            WriteTarget::Buffered { buffer, .. } => buffer.seek(offset)?,
            WriteTarget::Stream(_) => unreachable!("a seekable stream is buffered"),
        }
        self.write(bytes)
    }
}

impl std::fmt::Debug for Destination<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Destination({:?})", self.name)
    }
}

impl WriteTarget<'_> {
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
        let path = identity::follow_links(given).map_err(|cause| match cause.kind() {
            ErrorKind::NotFound => io::Error::new(cause.kind(), "its folder does not exist"),
            _ => cause,
        })?;
        // The descriptor's owner still holds the file, so do not truncate or replace it.
        match identity::descriptor(&path) {
            Some(1) => return Ok(Self::Stream(unbuffered_stdout())),
            Some(_) => return File::options().append(true).open(path).map(in_place),
            None => {}
        }
        let mut previous = None;
        if let Some(existing) = &existing {
            // A rename would replace even a read-only file, so check for write permission.
            let file = File::options().write(true).open(given)?;
            if !existing.is_file() {
                return Ok(in_place(file));
            }
            previous = Some((file, existing));
        }
        let (staged, file) = Staged::file(path.parent().unwrap_or(&path)).map_err(|cause| {
            io::Error::new(cause.kind(), format!("cannot make a file in its folder: {cause}"))
        })?;
        if let Some((previous, metadata)) = &previous {
            replacing::copy_access(previous, metadata, &file)?;
        }
        Ok(Self::Staged { file, staged, path, replaces: previous.is_some() })
    }
}

fn write_to_file(file: &mut File, bytes: &[u8], replaces: bool) -> io::Result<()> {
    // Preallocating disk space for a large write saves a seventh of its time on ext4.
    #[cfg(target_os = "linux")]
    if bytes.len() >= 1 << 20 {
        use rustix::fs::{FallocateFlags, fallocate};
        let start = file.stream_position()?;
        // Not every file system supports this, and the write itself reports a full disk.
        fallocate(&*file, FallocateFlags::KEEP_SIZE, start, bytes.len() as u64).ok();
    }
    file.write_all(bytes)?;
    if replaces { replacing::start_write_back(file, bytes.len()) } else { Ok(()) }
}

/// Bypasses `Stdout`, which searches each write for its last newline and splits it there.
fn unbuffered_stdout<'a>() -> BoxedWriter<'a> {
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

/// Fails if any outputs would overwrite each other or the input.
pub(crate) fn check_distinct_files<'a, 'b: 'a>(
    files: impl Iterator<Item = &'a Destination<'b>>,
    input: &FilesRead,
) -> Result<()> {
    let files: Vec<_> = files.collect();
    for (index, file) in files.iter().enumerate() {
        file.check_not_among(input)?;
        let Some(identity) = &file.identity else { continue };
        if files[..index]
            .iter()
            .flat_map(|file| &file.identity)
            .any(|earlier| earlier.clashes(identity))
        {
            return Err(Error::options(format_args!(
                "{}: two outputs name this file; give each its own",
                file.name()
            )));
        }
    }
    Ok(())
}
