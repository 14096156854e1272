//! Connected components: their list, and the passes over a Dask array's chunks.

use bitsweep::{Chunk, ChunkedComponents, Component, Extent, Value};
use numpy::{IntoPyArray, PyArray2, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyDict;

use crate::errors::exception;
use crate::source::Source;

/// Along one axis: where a chunk starts on the board, and the first and the end of its own cells.
type Span = (i64, i64, i64);

#[pyclass(frozen, module = "bitsweep._native")]
pub struct Chunked(pub ChunkedComponents);

#[pymethods]
impl Chunked {
    fn border(&self, py: Python<'_>, source: Source<'_>, spans: [Span; 2]) -> PyResult<Vec<u8>> {
        let chunk = chunk(py, &source, spans)?;
        py.detach(|| self.0.border(chunk)).map_err(exception)
    }

    /// Each chunk's labels, and the 3BV if there is one.
    fn join(
        &self,
        py: Python<'_>,
        borders: Vec<PyBackedBytes>,
    ) -> PyResult<(Vec<Vec<u8>>, Option<u64>)> {
        let (labels, stats) = py.detach(|| self.0.join(&borders)).map_err(exception)?;
        Ok((labels, stats.and_then(|stats| stats.three_bv)))
    }

    /// `values` has the shape of the chunk's own cells.
    fn fill(
        &self,
        source: Source<'_>,
        spans: [Span; 2],
        labels: &[u8],
        values: Bound<'_, PyAny>,
    ) -> PyResult<()> {
        let chunk = chunk(values.py(), &source, spans)?;
        match values.cast::<PyArray2<u8>>() {
            Ok(cells) => self.fill_with(chunk, labels, cells),
            Err(_) => self.fill_with::<u32>(chunk, labels, values.cast()?),
        }
    }

    fn table<'py>(
        &self,
        py: Python<'py>,
        source: Source<'_>,
        spans: [Span; 2],
        labels: &[u8],
        has_area: bool,
    ) -> PyResult<Bound<'py, PyDict>> {
        let chunk = chunk(py, &source, spans)?;
        columns(py, &py.detach(|| self.0.list(chunk, labels)).map_err(exception)?, has_area)
    }
}

impl Chunked {
    fn fill_with<T: Value + numpy::Element>(
        &self,
        chunk: Chunk<'_>,
        labels: &[u8],
        array: &Bound<'_, PyArray2<T>>,
    ) -> PyResult<()> {
        let mut values = array.readwrite();
        let values = values.as_slice_mut()?;
        array.py().detach(|| self.0.fill(chunk, labels, values)).map_err(exception)
    }
}

fn chunk<'a>(py: Python<'_>, source: &'a Source<'_>, spans: [Span; 2]) -> PyResult<Chunk<'a>> {
    let [(y, top, bottom), (x, left, right)] = spans;
    let own = Extent::new(x + left, y + top, right.abs_diff(left), bottom.abs_diff(top));
    Ok(Chunk { input: source.input(py)?, corner: [x, y], own })
}

/// Returns the columns of the command's `--list`, as arrays.
pub fn columns<'py>(
    py: Python<'py>,
    list: &[Component],
    has_area: bool,
) -> PyResult<Bound<'py, PyDict>> {
    let table = PyDict::new(py);
    let add = |name: &str, field: fn(&Component) -> i64| {
        table.set_item(name, Vec::from_iter(list.iter().map(field)).into_pyarray(py))
    };
    add("label", |component| component.label as i64)?;
    add("cells", |component| component.cells as i64)?;
    add("x_min", |component| component.min[0])?;
    add("y_min", |component| component.min[1])?;
    add("x_max", |component| component.max[0])?;
    add("y_max", |component| component.max[1])?;
    if has_area {
        let areas = Vec::from_iter(list.iter().flat_map(|component| component.area));
        table.set_item("area", areas.into_pyarray(py))?;
    }
    Ok(table)
}
