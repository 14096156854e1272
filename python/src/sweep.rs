//! Runs a job without the GIL.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::{Mutex, mpsc};
use std::time::{Duration, Instant};

use bitsweep::binding::{self, with_grid_type};
use bitsweep::{Event, Extent, Input, Length, Output, Rule, Value, Window};
use numpy::{PyArray3, PyArray4, PyArrayDescr, PyArrayDescrMethods, PyArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::errors::{KEYWORDS, exception, warn};
use crate::options::{Style, length, parsed};
use crate::outline::{Outline, destination};
use crate::source::Source;

/// Looking for Ctrl-C takes the GIL, which a busy thread gives up only after some milliseconds.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

/// A job's options, checked. Its grids have a first axis of layers.
#[pyclass(frozen, module = "bitsweep._native")]
pub struct Sweep(bitsweep::Sweep);

#[pymethods]
impl Sweep {
    #[staticmethod]
    fn of_counts(
        radii: Vec<Bound<'_, PyAny>>,
        shape: &str,
        edge: &str,
        include_center: bool,
        fraction: bool,
        percent: bool,
        only_set: bool,
    ) -> PyResult<Self> {
        if fraction && percent {
            return Err(PyValueError::new_err("give either fraction or percent, not both"));
        }
        let window = window(shape, edge, include_center)?;
        let window = window.fraction(fraction).percent(percent).only_set(only_set);
        Ok(Self(bitsweep::Sweep::count(window).radii(lengths(&radii)?)))
    }

    #[staticmethod]
    fn of_filter(
        radii: Vec<Bound<'_, PyAny>>,
        shape: &str,
        edge: &str,
        include_center: bool,
        rules: Vec<String>,
        steps: u64,
    ) -> PyResult<Self> {
        let rules: PyResult<Vec<Rule>> = rules.iter().map(|rule| parsed(rule)).collect();
        let sweep = bitsweep::Sweep::filter(window(shape, edge, include_center)?, rules?, steps);
        Ok(Self(sweep.radii(lengths(&radii)?)))
    }

    #[staticmethod]
    fn of_squares() -> Self {
        Self(bitsweep::Sweep::squares())
    }

    fn on(&self, backend: &str, verify: bool) -> PyResult<Self> {
        Ok(Self(self.0.clone().backend(parsed(backend)?).verify(verify)))
    }

    fn within(&self, top: i64, left: i64, height: u64, width: u64) -> Self {
        Self(self.0.clone().region(Extent::new(left, top, width, height)))
    }

    fn outline(&self, py: Python<'_>, source: Source<'_>) -> PyResult<Outline> {
        self.outline_of(&source.input(py)?).map(Outline)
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
        let outline = self.outline_of(&input)?;
        let blocks: Bound<'_, PyArray3<f32>> =
            allocate::<f32>(py, "empty", &outline.shape(block))?.cast_into()?;
        let mut values = blocks.readwrite();
        let output = outline.reduced(block, parsed(reduce)?, values.as_slice_mut()?);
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
        let outline = self.outline_of(&input)?;
        let [layers, rows, columns] = outline.shape(block);
        let sums: Bound<'_, PyArray4<u64>> =
            allocate::<u64>(py, "zeros", &[layers, rows, columns, 3])?.cast_into()?;
        let mut values = sums.readwrite();
        let output = outline.summed(block, values.as_slice_mut()?.as_chunks_mut().0);
        self.run(py, |sweep| sweep.run(input, [output]))?;
        Ok(sums)
    }

    fn squares(&self, py: Python<'_>, source: Source<'_>) -> PyResult<u64> {
        let input = source.input(py)?;
        Ok(self.run(py, |sweep| sweep.run(input, []))?.squares.unwrap_or_default())
    }

    /// The figure's bytes, unless they go to `path`.
    fn heatmap(
        &self,
        py: Python<'_>,
        source: Source<'_>,
        style: &Style,
        path: Option<PathBuf>,
    ) -> PyResult<Vec<u8>> {
        let (input, mut bytes) = (source.input(py)?, Vec::new());
        self.run(py, |sweep| {
            sweep.run(input, [Output::heatmap(destination(path, &mut bytes)?).style(&style.0)])
        })?;
        Ok(bytes)
    }
}

impl Sweep {
    fn outline_of(&self, input: &Input<'_>) -> PyResult<binding::Outline> {
        binding::Outline::new(&self.0, input).map_err(exception)
    }

    fn grid_of<'py, T: Value + numpy::Element>(
        &self,
        py: Python<'py>,
        input: Input<'_>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let Extent { width, height, .. } = self.0.extent(&input).map_err(exception)?;
        let shape = [self.0.layers(&input) as u64, height as u64, width as u64];
        let grid = allocate::<T>(py, "empty", &shape)?;
        let mut array = grid.cast::<PyArray3<T>>()?.readwrite();
        let values = array.as_slice_mut()?;
        self.run(py, |sweep| with_grid_type::<T>(sweep).fill(input, values))?;
        Ok(grid)
    }

    /// A signal's handler can stop `work` between two bands. Notes become warnings at its end.
    fn run<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(bitsweep::Sweep) -> bitsweep::Result<T> + Send,
    ) -> PyResult<T> {
        let ((add_note, notes), (interrupt, interruptions)) = (mpsc::channel(), mpsc::channel());
        let last_look = Mutex::new(Instant::now());
        let sweep = self.0.clone().spelling(KEYWORDS).observe(move |event| {
            if let Event::Note(note) = event {
                drop(add_note.send(note.to_owned()));
            } else if let Ok(mut last_look) = last_look.lock()
                && last_look.elapsed() >= SIGNAL_INTERVAL
            {
                if let Some(Err(error)) = Python::try_attach(|py| py.check_signals()) {
                    drop(interrupt.send(error));
                    return ControlFlow::Break(());
                }
                *last_look = Instant::now();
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

fn window(shape: &str, edge: &str, include_center: bool) -> PyResult<Window> {
    Ok(Window::default().shape(parsed(shape)?).edge(parsed(edge)?).include_center(include_center))
}

fn lengths(radii: &[Bound<'_, PyAny>]) -> PyResult<Vec<Length>> {
    let checked = |radius| {
        let radius = length("radius", radius)?;
        radius.in_cells().map(Window::new).transpose().map_err(exception)?;
        Ok(radius)
    };
    radii.iter().map(checked).collect()
}

/// NumPy's own allocator asks for huge pages, and fails with a `MemoryError`.
fn allocate<'py, T: numpy::Element>(
    py: Python<'py>,
    function: &str,
    shape: &[u64],
) -> PyResult<Bound<'py, PyAny>> {
    py.import("numpy")?.call_method1(function, (shape, numpy::dtype::<T>(py)))
}
