//! Converts a call's keywords to the JSON that describes a job or a figure.

use std::io::Write;

use pyo3::exceptions::{PyOverflowError, PyTypeError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyString};

/// A JSON object. It is written as text straight away, since a small job takes only microseconds.
pub struct OptionWriter(Vec<u8>);

impl OptionWriter {
    pub fn new() -> Self {
        Self(Vec::with_capacity(256))
    }

    pub fn add(&mut self, name: &str, value: &Bound<'_, PyAny>) -> PyResult<()> {
        if value.is_none() && matches!(name, "inner_radius" | "footprint") {
            return Ok(());
        }
        self.0.extend_from_slice(if self.0.is_empty() { b"{\"" } else { b",\"" });
        self.0.extend_from_slice(name.as_bytes());
        self.0.extend_from_slice(b"\":");
        match name {
            "radius" if is_collection(value) => {
                self.list(value, |this, item| this.length(name, item))
            }
            "radius" => self.length(name, value),
            "inner_radius" => self.length("inner radius", value),
            "footprint" => {
                let boards = value.py().import("bitsweep._boards")?;
                let json = boards.call_method1("footprint_json", (value,))?;
                Ok(self.0.write_all(json.extract::<&str>()?.as_bytes())?)
            }
            _ => self.value(name, value),
        }
    }

    /// There must be at least one option.
    pub fn finish(mut self) -> String {
        self.0.push(b'}');
        String::from_utf8(self.0).expect("JSON is text")
    }

    fn list(
        &mut self,
        items: &Bound<'_, PyAny>,
        write: impl Fn(&mut Self, &Bound<'_, PyAny>) -> PyResult<()>,
    ) -> PyResult<()> {
        self.0.push(b'[');
        for (index, item) in items.try_iter()?.enumerate() {
            self.0.extend((index > 0).then_some(b','));
            write(self, &item?)?;
        }
        self.0.push(b']');
        Ok(())
    }

    fn length(&mut self, name: &str, value: &Bound<'_, PyAny>) -> PyResult<()> {
        match length(name, value)? {
            Length::Cells(cells) => Ok(write!(self.0, "{cells}")?),
            Length::Text(_) => self.value(name, value),
        }
    }

    fn value(&mut self, name: &str, value: &Bound<'_, PyAny>) -> PyResult<()> {
        if let Ok(flag) = value.cast::<PyBool>() {
            self.0.extend_from_slice(if flag.is_true() { b"true" } else { b"false" });
        } else if let Ok(text) = value.cast::<PyString>() {
            serde_json::to_writer(&mut self.0, text.to_str()?).expect("a vector takes any text");
        } else if value.is_instance_of::<PyInt>() {
            write!(self.0, "{}", value.extract::<i128>()?)?;
        } else if let Ok(number) = value.cast::<PyFloat>() {
            if !number.value().is_finite() {
                return Err(PyValueError::new_err(format!("{name} must be finite, not {value}")));
            }
            write!(self.0, "{:?}", number.value())?;
        } else if is_collection(value) {
            self.list(value, |this, item| this.value(name, item))?;
        } else if let Ok(item) = value.call_method0("item")
            && !item.get_type().is(value.get_type())
        {
            // One of NumPy's scalars.
            self.value(name, &item)?;
        } else {
            return Err(PyTypeError::new_err(format!("{name} cannot be {value:?}")));
        }
        Ok(())
    }
}

fn is_collection(value: &Bound<'_, PyAny>) -> bool {
    !value.is_instance_of::<PyInt>()
        && !value.is_instance_of::<PyString>()
        && value.try_iter().is_ok()
}

/// A number of cells, or a distance on the ground such as "250m".
#[derive(IntoPyObject)]
pub enum Length {
    Cells(u32),
    Text(String),
}

/// `name` is what an error calls it.
#[pyfunction]
pub fn length(name: &str, given: &Bound<'_, PyAny>) -> PyResult<Length> {
    if let Ok(text) = given.cast::<PyString>() {
        return Ok(Length::Text(text.to_str()?.to_owned()));
    }
    match given.extract() {
        Ok(cells) => Ok(Length::Cells(cells)),
        Err(error) if error.is_instance_of::<PyOverflowError>(given.py()) => {
            let cause = if given.lt(0)? { "negative" } else { "too large" };
            Err(PyValueError::new_err(format!("a {name} of {given} is {cause}")))
        }
        Err(_) => {
            Err(PyTypeError::new_err(format!("the {name} must be an integer, not {given:?}")))
        }
    }
}

/// Returns all the items of a dict as a JSON object.
#[pyfunction]
pub fn options_json(options: &Bound<'_, PyDict>) -> PyResult<String> {
    let mut json = OptionWriter::new();
    for (name, value) in options {
        json.add(name.extract()?, &value)?;
    }
    Ok(json.finish())
}

/// Parses JSON into Python's dicts and lists.
pub fn to_python<'py>(py: Python<'py>, json: &str) -> PyResult<Bound<'py, PyAny>> {
    py.import("json")?.call_method1(intern!(py, "loads"), (json,))
}
