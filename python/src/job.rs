//! An operation with its options, and what it makes of a source.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Mutex, OnceLock, PoisonError};

use bitsweep::{GridLayout, Input, Output, Sweep, Value, ValueType};
use numpy::{
    Element, IntoPyArray, PyArrayDescr, PyArrayDyn, PyArrayMethods, PyUntypedArray,
    PyUntypedArrayMethods,
};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyString};
use serde_json::{Map, json};

use crate::components::columns;
use crate::errors::{KEYWORDS, exception, option_exception, parsed};
use crate::layout::{Layout, destination};
use crate::options::{OptionWriter, options_json, to_python};
use crate::results;
use crate::run::run;
use crate::source::{Boards, Source};
use crate::style::Style;

const OPERATIONS: [&str; 4] = ["count", "squares", "filter", "components"];
const MAX_RECENT_JOBS: usize = 64;

/// By their JSON. Parsing a job takes longer than running it on a small board.
static RECENT_JOBS: Mutex<BTreeMap<String, Py<Job>>> = Mutex::new(BTreeMap::new());

/// It can be pickled, and so sent to a worker.
#[pyclass(frozen, module = "bitsweep._native")]
pub struct Job {
    sweep: Sweep,
    /// The options as they were given.
    given: Map<String, serde_json::Value>,
    #[pyo3(get)]
    operation: String,
    /// Whether the radius is a list, which gives results an axis of layers.
    #[pyo3(get)]
    has_layers: bool,
    options: PyOnceLock<Py<PyAny>>,
    /// The number of layers and their type, which are the same for every plain array.
    plain_layout: OnceLock<(usize, ValueType)>,
}

/// For JSON, and as the key of a dict.
type OptionName = (String, Py<PyString>);

/// Returns the name of each of an operation's options.
fn option_names<'a>(py: Python<'_>, operation: &str) -> &'a [OptionName] {
    static NAMES: [PyOnceLock<Vec<OptionName>>; 4] = [const { PyOnceLock::new() }; 4];
    let index = OPERATIONS.iter().position(|&known| known == operation).expect("it is listed");
    NAMES[index].get_or_init(py, || {
        let sweep =
            Sweep::from_json(&json!({ "job": operation }).to_string()).expect("it is known");
        let names = parse(&sweep.to_json()).into_iter().map(|(name, _)| name);
        names
            .filter(|name| name != "job")
            .map(|name| (name.clone(), PyString::intern(py, &name).unbind()))
            .collect()
    })
}

fn parse(json: &str) -> Map<String, serde_json::Value> {
    serde_json::from_str(json).expect("a job is a JSON object")
}

#[pymethods]
impl Job {
    #[new]
    fn new(json: &str) -> PyResult<Self> {
        let sweep = Sweep::from_json(json).map_err(option_exception)?.spelling(KEYWORDS);
        let given = parse(json);
        Ok(Self {
            sweep,
            operation: given["job"].as_str().unwrap_or_default().to_owned(),
            has_layers: given.get("radius").is_some_and(|radius| radius.is_array()),
            given,
            options: PyOnceLock::new(),
            plain_layout: OnceLock::new(),
        })
    }

    fn __getnewargs__(&self) -> (String,) {
        (serde_json::Value::from(self.given.clone()).to_string(),)
    }

    /// Takes the operation's options from a function's `locals()`. Raises if one is bad.
    #[staticmethod]
    fn of(operation: &Bound<'_, PyString>, arguments: &Bound<'_, PyDict>) -> PyResult<Py<Self>> {
        let py = arguments.py();
        let mut json = OptionWriter::new();
        json.add("job", operation)?;
        for (name, key) in option_names(py, operation.to_str()?) {
            if let Some(value) = arguments.get_item(key)? {
                json.add(name, &value)?;
            }
        }
        Self::recent(py, json.finish())
    }

    #[pyo3(signature = (**options))]
    fn changed(&self, py: Python<'_>, options: Option<&Bound<'_, PyDict>>) -> PyResult<Py<Self>> {
        let mut given = self.given.clone();
        given.extend(options.map(options_json).transpose()?.iter().flat_map(|json| parse(json)));
        Self::recent(py, serde_json::Value::from(given).to_string())
    }

    /// Every option, with the defaults filled in.
    #[getter]
    fn options(&self, py: Python<'_>) -> PyResult<&Py<PyAny>> {
        self.options.get_or_try_init(py, || to_python(py, &self.sweep.to_json()).map(Bound::unbind))
    }

    fn layout(&self, py: Python<'_>, source: Source<'_>) -> PyResult<Layout> {
        self.layout_of(&source.input(py)?).map(Layout)
    }

    /// Each cell's value. The axes are the layers if `has_layers`, then a stack's, then the board's.
    /// `dtype` or `out` may ask for wider counts.
    #[pyo3(signature = (source, has_layers, out=None, dtype=None))]
    fn grid<'py>(
        &self,
        py: Python<'py>,
        source: Source<'py>,
        has_layers: bool,
        out: Option<Bound<'py, PyUntypedArray>>,
        dtype: Option<Bound<'py, PyArrayDescr>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let boards = source.boards(py)?;
        let (layers, own_type, size) = match (source.plain_size(), self.plain_layout.get()) {
            (Some(size), Some(&(layers, value_type))) => (layers, value_type, size),
            (size, _) => {
                let layout = boards.layout(&self.sweep)?;
                let [layers, rows, columns] = layout.shape([1, 1]).map(|side| side as usize);
                if size.is_some() {
                    self.plain_layout.get_or_init(|| (layers, layout.value_type));
                }
                (layers, layout.value_type, [rows, columns])
            }
        };
        let shape = [has_layers.then_some(layers).as_slice(), source.stack_shape(), &size].concat();
        let value_type = match out.as_ref().map(PyUntypedArrayMethods::dtype).or(dtype) {
            None => own_type,
            Some(dtype) => {
                let is_count =
                    self.operation == "count" && self.given.get("percent") != Some(&json!(true));
                results::type_for(&dtype, own_type, is_count)?
            }
        };
        match value_type {
            ValueType::U8 => self.fill::<u8>(boards, results::array(py, &shape, out.as_ref())?),
            ValueType::U16 => self.fill::<u16>(boards, results::array(py, &shape, out.as_ref())?),
            ValueType::U32 => self.fill::<u32>(boards, results::array(py, &shape, out.as_ref())?),
            _ => self.fill::<f32>(boards, results::array(py, &shape, out.as_ref())?),
        }
    }

    /// For one board: each block's mean or maximum, after an axis of layers.
    fn blocks<'py>(
        &self,
        py: Python<'py>,
        source: Source<'_>,
        block: [u64; 2],
        reduce: &str,
    ) -> PyResult<Bound<'py, PyArrayDyn<f32>>> {
        let input = source.input(py)?;
        let layout = self.layout_of(&input)?;
        let blocks = results::array(py, &layout.shape(block).map(|side| side as usize), None)?;
        let mut values = blocks.readwrite();
        let output = layout.reduced(block, parsed(reduce)?, values.as_slice_mut()?);
        let output = output.map_err(exception)?;
        run(py, &self.sweep, |sweep| sweep.run(input, [output]))?;
        Ok(blocks)
    }

    /// For one board: each block's sum, cells with data and maximum, along a last axis.
    fn sums<'py>(
        &self,
        py: Python<'py>,
        source: Source<'_>,
        block: [u64; 2],
    ) -> PyResult<Bound<'py, PyArrayDyn<u64>>> {
        let input = source.input(py)?;
        let layout = self.layout_of(&input)?;
        let [layers, rows, columns] = layout.shape(block).map(|side| side as usize);
        let sums = results::array(py, &[layers, rows, columns, 3], None)?;
        let mut values = sums.readwrite();
        let values = values.as_slice_mut()?;
        values.fill(0);
        let output = layout.summed(block, values.as_chunks_mut().0);
        run(py, &self.sweep, |sweep| sweep.run(input, [output]))?;
        Ok(sums)
    }

    fn squares<'py>(&self, py: Python<'py>, source: Source<'_>) -> PyResult<Bound<'py, PyAny>> {
        self.numbers(py, &source, &self.sweep, |summary| summary.squares)
    }

    fn three_bv<'py>(&self, py: Python<'py>, source: Source<'_>) -> PyResult<Bound<'py, PyAny>> {
        let sweep = self.sweep.clone().stats(true);
        self.numbers(py, &source, &sweep, |summary| summary.component_stats?.three_bv)
    }

    /// For a stack, the column "board" has each component's board, counted in C order.
    fn components<'py>(&self, py: Python<'py>, source: Source<'_>) -> PyResult<Bound<'py, PyDict>> {
        let boards = source.boards(py)?;
        let has_areas = boards.layout(&self.sweep)?.has_areas();
        let mut lists = boards.map(py, &self.sweep, |sweep, input| {
            let mut list = Vec::new();
            sweep.run(input, [Output::components(|some| list.extend_from_slice(some))])?;
            Ok(list)
        })?;
        if source.stack_shape().is_empty() {
            return columns(py, &lists.remove(0), has_areas);
        }
        let numbers = lists.iter().zip(0_i64..).flat_map(|(list, board)| vec![board; list.len()]);
        let table = PyDict::new(py);
        table.set_item("board", Vec::from_iter(numbers).into_pyarray(py))?;
        table.update(columns(py, &lists.concat(), has_areas)?.as_mapping())?;
        Ok(table)
    }

    /// For one board: the figure's bytes, unless they go to `path`.
    fn heatmap(
        &self,
        py: Python<'_>,
        source: Source<'_>,
        style: &Style,
        path: Option<PathBuf>,
    ) -> PyResult<Vec<u8>> {
        let input = source.input(py)?;
        let mut bytes = Vec::new();
        run(py, &self.sweep, |sweep| {
            sweep.run(input, [Output::heatmap(destination(path, &mut bytes)?).style(&style.0)])
        })?;
        Ok(bytes)
    }
}

impl Job {
    fn recent(py: Python<'_>, json: String) -> PyResult<Py<Self>> {
        let recent = || RECENT_JOBS.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(job) = recent().get(&json) {
            return Ok(job.clone_ref(py));
        }
        let job = Py::new(py, Self::new(&json)?)?;
        // Dropping a job can run Python code, so the old ones go only once the lock is released.
        let is_full = recent().len() >= MAX_RECENT_JOBS;
        let _old = is_full.then(|| std::mem::take(&mut *recent()));
        let _replaced = recent().insert(json, job.clone_ref(py));
        Ok(job)
    }

    fn layout_of(&self, input: &Input<'_>) -> PyResult<GridLayout> {
        self.sweep.layout(input).map_err(exception)
    }

    fn fill<'py, T: Value + Element>(
        &self,
        boards: Boards<'_>,
        grid: Bound<'py, PyArrayDyn<T>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let mut values = grid.try_readwrite()?;
        let values = values.as_slice_mut()?;
        run(grid.py(), &self.sweep, |sweep| match boards {
            Boards::One(input) => sweep.fill(input, values).map(drop),
            Boards::Stack(stack) => sweep.fill_stack(&stack, values),
            Boards::None(_) => Ok(()),
        })?;
        Ok(grid.into_any())
    }

    /// Returns an `int` for one board, and an array for a stack.
    fn numbers<'py>(
        &self,
        py: Python<'py>,
        source: &Source<'_>,
        sweep: &Sweep,
        number: fn(bitsweep::Summary) -> Option<u64>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let numbers = source.boards(py)?.map(py, sweep, |sweep, input| {
            Ok(number(sweep.run(input, [])?).unwrap_or(0).cast_signed())
        })?;
        match source.stack_shape() {
            [] => Ok(numbers[0].into_pyobject(py)?.into_any()),
            shape => numbers.into_pyarray(py).call_method1(intern!(py, "reshape"), (shape,)),
        }
    }
}
