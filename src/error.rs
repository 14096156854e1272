//! The one error type.

use std::fmt::{self, Display};
use std::io;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use crate::message::{FLAGS, Message, Spelling};

/// The result of a call that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, as one line that names the place and the cause. It may end in a hint, which
/// names options as the command line does; [`Error::spelled`] names them in any other way.
#[derive(Debug, Clone)]
pub struct Error {
    kind: ErrorKind,
    message: Message,
    /// Nothing can change it, so a panic cannot leave it half changed.
    source: Option<Arc<AssertUnwindSafe<io::Error>>>,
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

    /// Its text, with each option as the caller's own users would write it.
    pub fn spelled(&self, spelling: Spelling) -> String {
        self.message.spelled(spelling)
    }

    pub(crate) fn message(&self) -> Message {
        self.message.clone()
    }

    pub(crate) fn new(kind: ErrorKind, message: impl Into<Message>) -> Self {
        Self { kind, message: message.into(), source: None }
    }

    /// Bad input. `place` is the input's name, with a line or an offset where one is known.
    pub(crate) fn input(place: impl Display, cause: impl Into<Message>) -> Self {
        Self::new(ErrorKind::Input, cause.into().at(place))
    }

    pub(crate) fn options(message: impl Into<Message>) -> Self {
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
    /// The [`io::Error`] behind a read or a write that failed.
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(&self.source.as_ref()?.0)
    }
}

#[cfg(test)]
mod tests {
    use std::error::Error as _;
    use std::io;

    use crate::{Input, ReadOptions};

    #[test]
    fn a_clone_keeps_the_systems_error() {
        let folder = tempfile::tempdir().unwrap();
        let error = Input::open(folder.path().join("absent"), &ReadOptions::new()).unwrap_err();
        let clone = std::panic::catch_unwind(|| error.clone()).unwrap();
        let source = clone.source().unwrap().downcast_ref::<io::Error>().unwrap();
        assert_eq!(source.kind(), io::ErrorKind::NotFound);
        assert!(source.raw_os_error().is_some());
    }
}
