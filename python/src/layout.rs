//! What a job will make of a board, known before any cell is read.

use std::path::PathBuf;

use bitsweep::{BlockSums, Destination, GridLayout};
use numpy::{PyArrayDescr, PyReadonlyArray4};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::components::Chunked;
use crate::errors::{exception, parsed, warn};
use crate::results::dtype_of;
use crate::style::Style;

#[pyclass(frozen, module = "bitsweep._native")]
pub struct Layout(pub GridLayout);

#[pymethods]
impl Layout {
    #[getter]
    pub fn dtype<'py>(&self, py: Python<'py>) -> Bound<'py, PyArrayDescr> {
        dtype_of(py, self.0.value_type)
    }

    #[getter]
    fn layers(&self) -> Vec<String> {
        self.0.layer_names()
    }

    #[getter]
    fn reach(&self) -> (usize, usize) {
        self.0.reach.into()
    }

    #[getter]
    fn is_global(&self) -> bool {
        self.0.is_global
    }

    #[getter]
    fn has_nodata(&self) -> bool {
        self.0.has_nodata()
    }

    #[getter]
    fn has_areas(&self) -> bool {
        self.0.has_areas()
    }

    fn in_chunks(&self, is_listed: bool) -> PyResult<Chunked> {
        self.0.in_chunks(is_listed).map(Chunked).map_err(exception)
    }

    fn block(&self, py: Python<'_>, side: &str) -> PyResult<(u64, u64)> {
        let cells = self.0.block(parsed(side)?).map_err(exception)?;
        if cells.contains(&0) {
            return Err(PyValueError::new_err("a block must be at least 1 cell"));
        }
        self.pass_on_notes(py).map(|()| cells.into())
    }

    fn figure_block(&self, style: &Style) -> PyResult<Option<(u64, u64)>> {
        Ok(self.0.figure_block(&style.0).map_err(exception)?.map(Into::into))
    }

    /// The figure's bytes, unless they go to `path`.
    fn draw(
        &self,
        py: Python<'_>,
        style: &Style,
        sums: PyReadonlyArray4<'_, u64>,
        path: Option<PathBuf>,
    ) -> PyResult<Vec<u8>> {
        let sums: &[BlockSums] = sums.as_slice()?.as_chunks().0;
        let mut bytes = Vec::new();
        // Whoever made the layout has had its notes already.
        self.0.take_notes();
        py.detach(|| self.0.draw(&style.0, sums, destination(path, &mut bytes)?))
            .map_err(exception)?;
        self.pass_on_notes(py).map(|()| bytes)
    }

    pub fn pass_on_notes(&self, py: Python<'_>) -> PyResult<()> {
        self.0.take_notes().into_iter().try_for_each(|note| warn(py, note))
    }
}

pub fn destination(
    path: Option<PathBuf>,
    bytes: &mut Vec<u8>,
) -> bitsweep::Result<Destination<'_>> {
    path.map_or_else(|| Ok(Destination::writer(bytes, "heatmap")), Destination::file)
}
