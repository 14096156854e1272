//! The one error type.

use std::fmt::{self, Display};
use std::io;

/// The result of a call that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, as one line that names the place and the cause.
#[derive(Debug, Clone)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// The class of an [`Error`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The input is damaged, ambiguous or of an unsupported form.
    Input,
    /// The options are out of range, or do not suit each other or the input.
    Options,
    /// The operating system refused a read or a write.
    Io,
    /// Whoever was reading an output closed the pipe.
    ClosedPipe,
    /// There is no adapter, or the GPU failed.
    Gpu,
    /// Verification found a difference.
    Mismatch,
    /// The caller stopped the run.
    Cancelled,
    /// The system would not give the memory that the input's size calls for.
    Memory,
}

impl Error {
    /// The class of this error.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    pub(crate) fn new(kind: ErrorKind, message: impl Display) -> Self {
        let message = message.to_string();
        Self { kind, message }
    }

    /// Bad input. `place` is the input's name, with a line or an offset where one is known.
    pub(crate) fn input(place: impl Display, cause: impl Display) -> Self {
        Self::new(ErrorKind::Input, format_args!("{place}: {cause}"))
    }

    pub(crate) fn options(message: impl Display) -> Self {
        Self::new(ErrorKind::Options, message)
    }

    /// A failed allocation of so many bytes.
    pub(crate) fn memory(what: impl Display, bytes: u64) -> Self {
        let size = crate::units::byte_size(bytes);
        Self::new(ErrorKind::Memory, format_args!("out of memory: {what} would need {size}"))
    }

    pub(crate) fn cancelled() -> Self {
        Self::new(ErrorKind::Cancelled, "the run was stopped")
    }

    pub(crate) fn gpu(message: impl Display) -> Self {
        Self::new(ErrorKind::Gpu, message)
    }

    pub(crate) fn io(place: impl Display, cause: &io::Error) -> Self {
        let kind = match cause.kind() {
            io::ErrorKind::BrokenPipe => ErrorKind::ClosedPipe,
            io::ErrorKind::OutOfMemory => ErrorKind::Memory,
            _ => ErrorKind::Io,
        };
        Self::new(kind, format_args!("{place}: {cause}"))
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
