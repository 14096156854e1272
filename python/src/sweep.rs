//! Runs a job without the GIL.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::{Mutex, mpsc};
use std::time::{Duration, Instant};

use bitsweep::{Event, GridLayout, Input, Output, Value};
use numpy::{PyArray3, PyArray4, PyArrayDescr, PyArrayDescrMethods, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::components::columns;
use crate::errors::{KEYWORDS, exception, option_exception, parsed, warn};
use crate::layout::{Layout, destination};
use crate::source::Source;
use crate::style::Style;

/// Looking for Ctrl-C takes the GIL, which a busy thread gives up only after some milliseconds.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

/// A job's options, checked. Its grids have a first axis of layers.
#[pyclass(frozen, module = "bitsweep._native")]
pub struct Sweep(bitsweep::Sweep);

#[pymethods]
impl Sweep {
    #[new]
    fn new(json: &str) -> PyResult<Self> {
        let sweep = bitsweep::Sweep::from_json(json).map_err(option_exception)?;
        Ok(Self(sweep.spelling(KEYWORDS)))
    }

    fn to_json(&self) -> String {
        self.0.to_json()
    }

    fn layout(&self, py: Python<'_>, source: Source<'_>) -> PyResult<Layout> {
        self.layout_of(&source.input(py)?).map(Layout)
    }

    fn grid<'py>(
        &self,
        source: Source<'py>,
        dtype: Bound<'py, PyArrayDescr>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let input = source.input(dtype.py())?;
        match (dtype.kind(), dtype.itemsize()) {
            (b'u', 1) => self.grid_of::<u8>(dtype.py(), input),
            (b'u', 2) => self.grid_of::<u16>(dtype.py(), input),
            (b'u', 4) => self.grid_of::<u32>(dtype.py(), input),
            _ => self.grid_of::<f32>(dtype.py(), input),
        }
    }

    /// Each block's mean or maximum.
    fn blocks<'py>(
        &self,
        py: Python<'py>,
        source: Source<'_>,
        block: [u64; 2],
        reduce: &str,
    ) -> PyResult<Bound<'py, PyArray3<f32>>> {
        let input = source.input(py)?;
        let layout = self.layout_of(&input)?;
        let blocks: Bound<'_, PyArray3<f32>> =
            allocate::<f32>(py, "empty", &layout.shape(block))?.cast_into()?;
        let mut values = blocks.readwrite();
        let output = layout.reduced(block, parsed(reduce)?, values.as_slice_mut()?);
        let output = output.map_err(exception)?;
        self.run(py, |sweep| sweep.run(input, [output]))?;
        Ok(blocks)
    }

    /// Each block's sum, cells with data and maximum, along a last axis.
    fn sums<'py>(
        &self,
        py: Python<'py>,
        source: Source<'_>,
        block: [u64; 2],
    ) -> PyResult<Bound<'py, PyArray4<u64>>> {
        let input = source.input(py)?;
        let layout = self.layout_of(&input)?;
        let [layers, rows, columns] = layout.shape(block);
        let sums: Bound<'_, PyArray4<u64>> =
            allocate::<u64>(py, "zeros", &[layers, rows, columns, 3])?.cast_into()?;
        let mut values = sums.readwrite();
        let output = layout.summed(block, values.as_slice_mut()?.as_chunks_mut().0);
        self.run(py, |sweep| sweep.run(input, [output]))?;
        Ok(sums)
    }

    fn squares(&self, py: Python<'_>, source: Source<'_>) -> PyResult<u64> {
        let input = source.input(py)?;
        Ok(self.run(py, |sweep| sweep.run(input, []))?.squares.unwrap_or_default())
    }

    fn components<'py>(&self, py: Python<'py>, source: Source<'_>) -> PyResult<Bound<'py, PyDict>> {
        let input = source.input(py)?;
        let has_areas = self.layout_of(&input)?.has_areas();
        let mut list = Vec::new();
        let output = Output::components(|some| list.extend_from_slice(some));
        self.run(py, |sweep| sweep.run(input, [output]))?;
        columns(py, &list, has_areas)
    }

    fn three_bv(&self, py: Python<'_>, source: Source<'_>) -> PyResult<Option<u64>> {
        let input = source.input(py)?;
        let summary = self.run(py, |sweep| sweep.stats(true).run(input, []))?;
        Ok(summary.component_stats.and_then(|stats| stats.three_bv))
    }

    /// The figure's bytes, unless they go to `path`.
    fn heatmap(
        &self,
        py: Python<'_>,
        source: Source<'_>,
        style: &Style,
        path: Option<PathBuf>,
    ) -> PyResult<Vec<u8>> {
        let input = source.input(py)?;
        let mut bytes = Vec::new();
        self.run(py, |sweep| {
            sweep.run(input, [Output::heatmap(destination(path, &mut bytes)?).style(&style.0)])
        })?;
        Ok(bytes)
    }
}

impl Sweep {
    fn layout_of(&self, input: &Input<'_>) -> PyResult<GridLayout> {
        self.0.layout(input).map_err(exception)
    }

    fn grid_of<'py, T: Value + numpy::Element>(
        &self,
        py: Python<'py>,
        input: Input<'_>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let shape = self.layout_of(&input)?.shape([1, 1]);
        let grid = allocate::<T>(py, "empty", &shape)?;
        let mut array = grid.cast::<PyArray3<T>>()?.readwrite();
        let values = array.as_slice_mut()?;
        self.run(py, |sweep| sweep.fill(input, values))?;
        Ok(grid)
    }

    /// A signal's handler can stop `work` between two bands. Notes become warnings at its end.
    fn run<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(bitsweep::Sweep) -> bitsweep::Result<T> + Send,
    ) -> PyResult<T> {
        let (add_note, notes) = mpsc::channel();
        let (interrupt, interruptions) = mpsc::channel();
        let last_check = Mutex::new(Instant::now());
        let sweep = self.0.clone().observe(move |event| {
            if let Event::Note(note) = event {
                drop(add_note.send(note.to_owned()));
            } else if let Ok(mut last_check) = last_check.lock()
                && last_check.elapsed() >= SIGNAL_INTERVAL
            {
                if let Some(Err(error)) = Python::try_attach(|py| py.check_signals()) {
                    drop(interrupt.send(error));
                    return ControlFlow::Break(());
                }
                *last_check = Instant::now();
            }
            ControlFlow::Continue(())
        });
        let result = py.detach(|| work(sweep));
        if let Ok(error) = interruptions.try_recv() {
            return Err(error);
        }
        notes.try_iter().try_for_each(|note| warn(py, note))?;
        result.map_err(exception)
    }
}

/// NumPy's own allocator asks for huge pages, and fails with a `MemoryError`.
fn allocate<'py, T: numpy::Element>(
    py: Python<'py>,
    function: &str,
    shape: &[u64],
) -> PyResult<Bound<'py, PyAny>> {
    py.import("numpy")?.call_method1(function, (shape, numpy::dtype::<T>(py)))
}
