//! The crate's error type.

use std::fmt::{self, Display};
use std::io;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use crate::message::{FLAGS, Message, Spelling};

/// The result of a call that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// An error, as one line that says where and why. It may end in a hint, which names options as the
/// command line does; [`Error::spelled`] can name them differently.
///
/// ```
/// let error = bitsweep::Board::from_bytes(2, 2, &[1, 0, 1]).unwrap_err();
/// assert_eq!(error.to_string(), "a board of 2 × 2: got 3 bytes");
/// ```
#[derive(Debug, Clone)]
pub struct Error {
    kind: ErrorKind,
    message: Message,
    /// Immutable, and therefore unwind safe.
    source: Option<Arc<AssertUnwindSafe<io::Error>>>,
}

/// The category of an [`Error`].
///
/// ```
/// let error = bitsweep::Window::new(u32::MAX).unwrap_err();
/// assert_eq!(error.kind(), bitsweep::ErrorKind::Options);
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The input is damaged, ambiguous or unsupported.
    Input,
    /// The options are out of range, or conflict with each other or with the input.
    Options,
    /// The operating system refused a read or a write.
    Io,
    /// An output's reader closed the pipe.
    ClosedPipe,
    /// There is no adapter, or the GPU failed.
    Gpu,
    /// Verification found a difference.
    Mismatch,
    /// The caller stopped the run.
    Cancelled,
    /// An allocation failed because the input is too large.
    Memory,
}

impl Error {
    /// Returns the error's category.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Returns the message, with options written in the caller's own syntax.
    pub fn spelled(&self, spelling: Spelling) -> String {
        self.message.spelled(spelling)
    }

    pub(crate) fn message(&self) -> Message {
        self.message.clone()
    }

    pub(crate) fn new(kind: ErrorKind, message: impl Into<Message>) -> Self {
        Self { kind, message: message.into(), source: None }
    }

    /// An input error. `place` is the input's name, with a line or an offset if one is known.
    pub(crate) fn input(place: impl Display, cause: impl Into<Message>) -> Self {
        Self::new(ErrorKind::Input, cause.into().at(place))
    }

    pub(crate) fn options(message: impl Into<Message>) -> Self {
        Self::new(ErrorKind::Options, message)
    }

    pub(crate) fn memory(what: impl Display, bytes: u64) -> Self {
        let size = crate::units::byte_size(bytes);
        Self::new(ErrorKind::Memory, format_args!("out of memory: {what} would need {size}"))
    }

    pub(crate) fn cancelled() -> Self {
        Self::new(ErrorKind::Cancelled, "the run was stopped")
    }

    pub(crate) fn gpu(message: impl Into<Message>) -> Self {
        Self::new(ErrorKind::Gpu, message)
    }

    pub(crate) fn io(place: impl Display, cause: &io::Error) -> Self {
        let kind = match cause.kind() {
            io::ErrorKind::BrokenPipe => ErrorKind::ClosedPipe,
            io::ErrorKind::OutOfMemory => ErrorKind::Memory,
            _ => ErrorKind::Io,
        };
        // An `io::Error` cannot be cloned, but its code or its kind and text can.
        let copy = cause.raw_os_error().map_or_else(
            || io::Error::new(cause.kind(), cause.to_string()),
            io::Error::from_raw_os_error,
        );
        let source = Some(Arc::new(AssertUnwindSafe(copy)));
        Self { kind, message: Message::from(cause).at(place), source }
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.spelled(FLAGS))
    }
}

impl std::error::Error for Error {
    /// Returns the [`io::Error`] behind a failed read or write.
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(&self.source.as_ref()?.0)
    }
}
