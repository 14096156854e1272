//! The arrays that results are written to.

use bitsweep::ValueType;
use numpy::{
    Element, PyArrayDescr, PyArrayDescrMethods, PyArrayDyn, PyUntypedArray, PyUntypedArrayMethods,
};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyTuple;

pub fn dtype_of(py: Python<'_>, value_type: ValueType) -> Bound<'_, PyArrayDescr> {
    match value_type {
        ValueType::U8 => numpy::dtype::<u8>(py),
        ValueType::U16 => numpy::dtype::<u16>(py),
        ValueType::U32 => numpy::dtype::<u32>(py),
        _ => numpy::dtype::<f32>(py),
    }
}

/// Returns the type in which to compute results of type `own` for an array of type `dtype`.
/// `may_widen` allows a wider unsigned integer.
pub fn type_for(
    dtype: &Bound<'_, PyArrayDescr>,
    own: ValueType,
    may_widen: bool,
) -> PyResult<ValueType> {
    let py = dtype.py();
    let wider = [ValueType::U16, ValueType::U32].into_iter();
    let wider = wider.filter(|wider| may_widen && wider.size() > own.size());
    let mut allowed = [own].into_iter().chain(wider);
    allowed.clone().find(|&allowed| dtype.is_equiv_to(&dtype_of(py, allowed))).ok_or_else(|| {
        let names =
            Vec::from_iter(allowed.by_ref().map(|allowed| dtype_of(py, allowed).to_string()));
        PyTypeError::new_err(format!("out: must hold {}, not {dtype}", names.join(" or ")))
    })
}

/// Returns `out`, which must have the type `T`, or else a new array.
pub fn array<'py, T: Element>(
    py: Python<'py>,
    shape: &[usize],
    out: Option<&Bound<'py, PyUntypedArray>>,
) -> PyResult<Bound<'py, PyArrayDyn<T>>> {
    // NumPy's own allocator asks for huge pages, and fails with a `MemoryError`.
    static EMPTY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let tuple = PyTuple::new(py, shape)?;
    match out {
        None => Ok(EMPTY
            .import(py, "numpy", "empty")?
            .call1((tuple, numpy::dtype::<T>(py)))?
            .cast_into()?),
        Some(out) if out.shape() == shape => Ok(out.cast()?.clone()),
        Some(out) => {
            let given = PyTuple::new(py, out.shape())?;
            Err(PyValueError::new_err(format!(
                "out: has the shape {given}, but the result has {tuple}"
            )))
        }
    }
}
