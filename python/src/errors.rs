//! The library's errors and notes, in Python's terms.

use std::ffi::CString;
use std::str::FromStr;

use bitsweep::{Error, ErrorKind};
use pyo3::exceptions::{
    PyMemoryError, PyOSError, PyOverflowError, PyRuntimeError, PyTypeError, PyUserWarning,
    PyValueError,
};
use pyo3::prelude::*;

pub fn exception(error: Error) -> PyErr {
    let message = error.to_string();
    match error.kind() {
        ErrorKind::Input | ErrorKind::Options => PyValueError::new_err(reworded(&message)),
        ErrorKind::Io | ErrorKind::ClosedPipe => PyOSError::new_err(message),
        ErrorKind::Memory => PyMemoryError::new_err(reworded(&message)),
        _ => PyRuntimeError::new_err(reworded(&message)),
    }
}

/// Blames the line that called the package's function, which called this module.
pub fn warn(py: Python<'_>, note: &str) -> PyResult<()> {
    PyErr::warn(py, &py.get_type::<PyUserWarning>(), &CString::new(reworded(note))?, 2)
}

/// Without advice that only the command line can follow.
fn reworded(message: &str) -> String {
    let message = message.replace("--backend cpu", "backend=\"cpu\"");
    match message.rsplit_once("; ") {
        Some((fact, advice)) if advice.contains(" --") => fact.to_owned(),
        _ => message,
    }
}

pub fn keyword<T: FromStr<Err = Error>>(word: &str) -> PyResult<T> {
    word.parse().map_err(exception)
}

/// A negative or huge number is a `ValueError`, as is any other that is out of range.
pub fn natural(name: &str, number: &Bound<'_, PyAny>) -> PyResult<u32> {
    number.extract().map_err(|error: PyErr| {
        if error.is_instance_of::<PyOverflowError>(number.py()) {
            let fault = if number.lt(0).unwrap_or(false) { "negative" } else { "too large" };
            PyValueError::new_err(format!("a {name} of {number} is {fault}"))
        } else {
            PyTypeError::new_err(format!("the {name} must be an integer, not {number:?}"))
        }
    })
}
