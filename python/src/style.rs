//! How a heatmap looks.

use bitsweep::Heatmap;
use pyo3::prelude::*;

use crate::errors::option_exception;

#[pyclass(frozen, module = "bitsweep._native")]
pub struct Style(pub Heatmap);

#[pymethods]
impl Style {
    #[new]
    fn new(json: &str) -> PyResult<Self> {
        Heatmap::from_json(json).map(Self).map_err(option_exception)
    }

    fn to_json(&self) -> String {
        self.0.to_json()
    }
}
