//! How a command ends badly.

use std::process::ExitCode;

use bitsweep::ErrorKind;

use super::console;

#[derive(Debug)]
pub struct Failure {
    kind: ErrorKind,
    message: String,
}

impl Failure {
    pub fn usage(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Options, message: message.into() }
    }

    pub fn io(place: impl std::fmt::Display, cause: &std::io::Error) -> Self {
        let closed = cause.kind() == std::io::ErrorKind::BrokenPipe;
        Self {
            kind: if closed { ErrorKind::ClosedPipe } else { ErrorKind::Io },
            message: format!("{place}: {cause}"),
        }
    }

    pub fn report(self) -> ExitCode {
        if self.kind != ErrorKind::ClosedPipe {
            console::remark("error", &self.message);
        }
        exit_status(self.kind).into()
    }
}

fn exit_status(kind: ErrorKind) -> u8 {
    match kind {
        ErrorKind::ClosedPipe => 0,
        ErrorKind::Mismatch => 1,
        _ => 2,
    }
}

impl From<bitsweep::Error> for Failure {
    fn from(error: bitsweep::Error) -> Self {
        Self { kind: error.kind(), message: error.to_string() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// No input makes a sound binary fail verification, so the status is checked here.
    #[test]
    fn only_a_mismatch_exits_with_1() {
        assert_eq!([ErrorKind::Mismatch, ErrorKind::Gpu].map(exit_status), [1, 2]);
    }
}
