//! A call's options, checked and turned into the library's types.

use std::str::FromStr;

use bitsweep::{Error, Heatmap, Length};
use pyo3::exceptions::{PyOverflowError, PyTypeError, PyValueError};
use pyo3::prelude::*;

use crate::errors::exception;

pub fn parsed<T: FromStr<Err = Error>>(text: &str) -> PyResult<T> {
    text.parse().map_err(exception)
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

/// So many cells, or text such as "250m".
pub fn length(name: &str, given: &Bound<'_, PyAny>) -> PyResult<Length> {
    match given.extract::<&str>() {
        Ok(text) => parsed(text),
        Err(_) => natural(name, given).map(Length::cells),
    }
}

/// A heatmap's options.
#[pyclass(frozen, module = "bitsweep._native")]
pub struct Style(pub Heatmap);

#[pymethods]
impl Style {
    #[new]
    #[expect(clippy::too_many_arguments, reason = "Python names the one that has a wrong type")]
    fn new(
        size: Option<Bound<'_, PyAny>>,
        reduce: &str,
        colormap: &str,
        range: Option<[f64; 2]>,
        scale: &str,
        breaks: Vec<f64>,
        title: Option<&str>,
        label: Option<&str>,
        bare: bool,
        svg: bool,
    ) -> PyResult<Self> {
        let mut style = Heatmap::new().reduce(parsed(reduce)?).colormap(parsed(colormap)?);
        style = style.bare(bare).format(parsed(if svg { "svg" } else { "png" })?);
        style = style.scale(parsed(scale)?).map_err(exception)?;
        style = style.breaks(&breaks).map_err(exception)?;
        style = title.into_iter().fold(style, Heatmap::title);
        style = label.into_iter().fold(style, Heatmap::label);
        if let Some(size) = size {
            style = style.size(natural("size", &size)?).map_err(exception)?;
        }
        if let Some([low, high]) = range {
            style = style.range(low, high).map_err(exception)?;
        }
        Ok(Self(style))
    }
}
