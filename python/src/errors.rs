//! The library's errors and notes, in Python's terms.

use std::error::Error as _;
use std::io;
use std::str::FromStr;

use bitsweep::{Error, ErrorKind, Spelling};
use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyTypeError, PyValueError};
use pyo3::prelude::*;

/// The options that the package shares with the command line. Hints about others are left out.
pub const KEYWORDS: Spelling = |name, value| match (name, value) {
    ("as", Some(kind)) => Some(format!("{kind}=")),
    ("nodata", Some("none")) => Some("nodata=[]".to_owned()),
    ("footprint" | "include-center" | "inner-radius", None) => Some(name.replace('-', "_") + "="),
    ("backend" | "block" | "cell" | "nodata" | "radius" | "set" | "shape", _) => {
        Some(match value {
            Some(number) if number.parse::<f64>().is_ok_and(f64::is_finite) => {
                format!("{name}={number}")
            }
            Some(text) => format!("{name}={text:?}"),
            None => format!("{name}="),
        })
    }
    _ => None,
};

pub fn exception(error: Error) -> PyErr {
    let message = error.spelled(KEYWORDS);
    match error.kind() {
        ErrorKind::Input | ErrorKind::Options => PyValueError::new_err(message),
        ErrorKind::Io | ErrorKind::ClosedPipe => {
            // The kind picks the subclass of `OSError`, such as `FileNotFoundError`.
            let cause = error.source().and_then(|cause| cause.downcast_ref::<io::Error>());
            io::Error::new(cause.map_or(io::ErrorKind::Other, io::Error::kind), message).into()
        }
        ErrorKind::Memory => PyMemoryError::new_err(message),
        _ => PyRuntimeError::new_err(message),
    }
}

/// The same for an error of `from_json`, where serde's "invalid type" is a `TypeError`.
pub fn option_exception(error: Error) -> PyErr {
    let message = error.spelled(KEYWORDS);
    match message.split_once(": ") {
        Some((_, cause)) if cause.starts_with("invalid type") => PyTypeError::new_err(message),
        _ => exception(error),
    }
}

pub fn parsed<T: FromStr<Err = Error>>(text: &str) -> PyResult<T> {
    text.parse().map_err(exception)
}

pub fn warn(py: Python<'_>, note: String) -> PyResult<()> {
    py.import("bitsweep._notes")?.call_method1("warn", (note,)).map(drop)
}
