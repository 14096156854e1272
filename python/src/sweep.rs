//! Runs a job without the GIL.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::{Mutex, mpsc};
use std::time::{Duration, Instant};

use bitsweep::{
    Backend, Destination, Event, Extent, Heatmap, Input, Output, Value, ValueType, Window,
};
use numpy::{PyArrayDescr, PyReadwriteArray2};
use pyo3::prelude::*;

use crate::devices::search_quietly;
use crate::errors::{exception, keyword, natural, warn};
use crate::source::Source;

/// Looking for Ctrl-C takes the GIL, which a busy thread gives up only after some milliseconds.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

/// Cells × (radius + 2), well below the least for which `auto` looks for a GPU.
const SMALL_JOB: u128 = 1 << 28;

/// The first row and column, then the height and the width.
type Region = (i64, i64, u64, u64);

/// A heatmap's options, checked.
#[pyclass(frozen, module = "bitsweep._native")]
pub struct Style(Heatmap);

#[pymethods]
impl Style {
    #[new]
    fn new(
        size: Option<Bound<'_, PyAny>>,
        reduce: &str,
        colormap: &str,
        range: Option<[f64; 2]>,
        scale: &str,
        title: Option<&str>,
        label: Option<&str>,
    ) -> PyResult<Self> {
        let mut style = Heatmap::new().reduce(keyword(reduce)?).colormap(keyword(colormap)?);
        style = style.scale(keyword(scale)?).map_err(exception)?;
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

/// A job's options, checked.
#[pyclass(frozen, module = "bitsweep._native")]
pub struct Sweep {
    sweep: bitsweep::Sweep,
    backend: Backend,
    /// `None` for squares.
    radius: Option<u32>,
}

#[pymethods]
impl Sweep {
    #[staticmethod]
    fn of_counts(
        radius: &Bound<'_, PyAny>,
        shape: &str,
        edge: &str,
        include_center: bool,
        fraction: bool,
        backend: &str,
        verify: bool,
    ) -> PyResult<Self> {
        let radius = natural("radius", radius)?;
        let window = Window::new(radius).map_err(exception)?;
        let window = window.shape(keyword(shape)?).edge(keyword(edge)?);
        let window = window.include_center(include_center).fraction(fraction);
        Self::new(bitsweep::Sweep::count(window), Some(radius), backend, verify)
    }

    #[staticmethod]
    fn of_squares(backend: &str, verify: bool) -> PyResult<Self> {
        Self::new(bitsweep::Sweep::squares(), None, backend, verify)
    }

    #[getter]
    fn dtype<'py>(&self, py: Python<'py>) -> Bound<'py, PyArrayDescr> {
        match self.sweep.value_type() {
            ValueType::U8 => numpy::dtype::<u8>(py),
            ValueType::U16 => numpy::dtype::<u16>(py),
            ValueType::U32 => numpy::dtype::<u32>(py),
            _ => numpy::dtype::<f32>(py),
        }
    }

    #[pyo3(signature = (source, region = None))]
    fn grid<'py>(
        &self,
        py: Python<'py>,
        source: Source<'py>,
        region: Option<Region>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let input = source.input(py)?;
        let Extent { width, height, .. } = self.within(region).extent(&input).map_err(exception)?;
        // NumPy's own allocator asks for huge pages, and fails with a `MemoryError`.
        let grid = py.import("numpy")?.call_method1("empty", ((height, width), self.dtype(py)))?;
        match self.sweep.value_type() {
            ValueType::U8 => self.fill::<u8>(input, region, &grid),
            ValueType::U16 => self.fill::<u16>(input, region, &grid),
            ValueType::U32 => self.fill::<u32>(input, region, &grid),
            _ => self.fill::<f32>(input, region, &grid),
        }?;
        Ok(grid)
    }

    #[pyo3(signature = (source, region = None))]
    fn squares(&self, py: Python<'_>, source: Source<'_>, region: Option<Region>) -> PyResult<u64> {
        let summary =
            self.run(py, source.input(py)?, region, |sweep, input| sweep.run(input, []))?;
        Ok(summary.squares.unwrap_or_default())
    }

    /// The PNG's bytes, unless they go to `path`, whose extension may ask for SVG.
    fn heatmap(
        &self,
        py: Python<'_>,
        source: Source<'_>,
        style: &Style,
        path: Option<PathBuf>,
    ) -> PyResult<Vec<u8>> {
        let extension = path.as_ref().and_then(|path| path.extension()?.to_str());
        let format = extension.and_then(|name| name.parse().ok()).unwrap_or_default();
        let (mut png, style) = (Vec::new(), style.0.clone().format(format));
        self.run(py, source.input(py)?, None, |sweep, input| {
            let destination = match path {
                Some(path) => Destination::file(path)?,
                None => Destination::writer(&mut png, "heatmap"),
            };
            sweep.run(input, [Output::heatmap(destination).style(&style)])
        })?;
        Ok(png)
    }
}

impl Sweep {
    fn new(
        sweep: bitsweep::Sweep,
        radius: Option<u32>,
        backend: &str,
        verify: bool,
    ) -> PyResult<Self> {
        let backend = keyword(backend)?;
        Ok(Self { sweep: sweep.backend(backend).verify(verify), backend, radius })
    }

    fn within(&self, region: Option<Region>) -> bitsweep::Sweep {
        let sweep = self.sweep.clone();
        match region {
            Some((y, x, height, width)) => sweep.region(Extent::new(x, y, width, height)),
            None => sweep,
        }
    }

    fn may_want_gpu(&self, input: &Input<'_>) -> bool {
        let Extent { width, height, .. } = input.extent();
        let cells = width.saturating_mul(height);
        let is_large = |radius| cells.saturating_mul(u128::from(radius) + 2) >= SMALL_JOB;
        self.backend == Backend::Gpu
            || self.backend == Backend::Auto && self.radius.is_some_and(is_large)
    }

    fn fill<T: Value + numpy::Element>(
        &self,
        input: Input<'_>,
        region: Option<Region>,
        grid: &Bound<'_, PyAny>,
    ) -> PyResult<()> {
        let mut array: PyReadwriteArray2<'_, T> = grid.extract()?;
        let values = array.as_slice_mut()?;
        self.run(grid.py(), input, region, |sweep, input| sweep.fill(input, values)).map(drop)
    }

    /// A signal's handler can stop `work` between two bands. Notes become warnings at its end.
    fn run<'a, T: Send>(
        &self,
        py: Python<'_>,
        input: Input<'a>,
        region: Option<Region>,
        work: impl FnOnce(bitsweep::Sweep, Input<'a>) -> bitsweep::Result<T> + Send,
    ) -> PyResult<T> {
        if self.may_want_gpu(&input) {
            search_quietly(py)?;
        }
        let ((add_note, notes), (interrupt, interruptions)) = (mpsc::channel(), mpsc::channel());
        let last_look = Mutex::new(Instant::now());
        let sweep = self.within(region).observe(move |event| {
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
        let result = py.detach(|| work(sweep, input));
        if let Ok(error) = interruptions.try_recv() {
            return Err(error);
        }
        notes.try_iter().try_for_each(|note| warn(py, &note))?;
        result.map_err(exception)
    }
}
