//! What a job will make of a board, known before any cell is read.

use std::path::PathBuf;

use bitsweep::binding::{self, BlockSums};
use bitsweep::{Destination, ValueType};
use numpy::{PyArrayDescr, PyReadonlyArray4};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::errors::{KEYWORDS, exception, warn};
use crate::options::{Style, length};

#[pyclass(frozen, module = "bitsweep._native")]
pub struct Outline(pub binding::Outline);

#[pymethods]
impl Outline {
    #[getter]
    pub fn dtype<'py>(&self, py: Python<'py>) -> Bound<'py, PyArrayDescr> {
        match self.0.value_type {
            ValueType::U8 => numpy::dtype::<u8>(py),
            ValueType::U16 => numpy::dtype::<u16>(py),
            ValueType::U32 => numpy::dtype::<u32>(py),
            _ => numpy::dtype::<f32>(py),
        }
    }

    #[getter]
    fn layers(&self) -> Vec<String> {
        self.0.layer_names()
    }

    #[getter]
    fn reach(&self) -> (usize, usize) {
        self.0.reach.into()
    }

    fn block(&self, side: &Bound<'_, PyAny>) -> PyResult<(u64, u64)> {
        let cells = self.0.block(length("block", side)?).map_err(exception)?;
        if cells.contains(&0) {
            return Err(PyValueError::new_err("a block must be at least 1 cell"));
        }
        self.pass_on_notes(side.py()).map(|()| cells.into())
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
        let (sums, mut bytes): (&[BlockSums], _) = (sums.as_slice()?.as_chunks().0, Vec::new());
        // Whoever made the outline has had its notes already.
        self.0.take_notes(KEYWORDS);
        py.detach(|| self.0.draw(&style.0, sums, destination(path, &mut bytes)?))
            .map_err(exception)?;
        self.pass_on_notes(py).map(|()| bytes)
    }

    pub fn pass_on_notes(&self, py: Python<'_>) -> PyResult<()> {
        self.0.take_notes(KEYWORDS).into_iter().try_for_each(|note| warn(py, note))
    }
}

pub fn destination(
    path: Option<PathBuf>,
    bytes: &mut Vec<u8>,
) -> bitsweep::Result<Destination<'_>> {
    path.map_or_else(|| Ok(Destination::writer(bytes, "heatmap")), Destination::file)
}
