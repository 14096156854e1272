//! The adapters, found without a stray line on standard error.

use bitsweep::Adapter;
use pyo3::prelude::*;
use pyo3::types::PyDict;

/// Runs the library's one search for adapters.
///
/// Without `XDG_RUNTIME_DIR`, Mesa's probe for a Wayland display prints an error. The variable is
/// set for the search alone, with the GIL held, so that no Python thread or child process sees it.
pub fn search_quietly(search: &mut dyn FnMut()) {
    const NAME: &str = "XDG_RUNTIME_DIR";
    let before = std::env::var_os(NAME);
    if !cfg!(target_os = "linux") || before.as_ref().is_some_and(|path| !path.is_empty()) {
        return search();
    }
    let searched = Python::try_attach(|py| {
        let os = py.import("os").ok()?;
        os.call_method1("putenv", (NAME, "/dev/null")).ok()?;
        search();
        drop(match before {
            Some(path) => os.call_method1("putenv", (NAME, path)),
            None => os.call_method1("unsetenv", (NAME,)),
        });
        Some(())
    });
    searched.flatten().unwrap_or_else(search);
}

/// The adapters, the CPU's SIMD level and its threads.
#[pyfunction]
pub fn devices(py: Python<'_>) -> PyResult<(Vec<Bound<'_, PyDict>>, &'static str, usize)> {
    let adapters = py.detach(bitsweep::adapters).into_iter().map(|adapter| describe(py, adapter));
    Ok((adapters.collect::<PyResult<_>>()?, bitsweep::simd_level(), bitsweep::threads()))
}

fn describe(py: Python<'_>, adapter: Adapter) -> PyResult<Bound<'_, PyDict>> {
    let fields = PyDict::new(py);
    fields.set_item("name", adapter.name)?;
    fields.set_item("type", adapter.kind)?;
    fields.set_item("software", adapter.software)?;
    fields.set_item("api", adapter.api)?;
    fields.set_item("driver", adapter.driver)?;
    Ok(fields)
}
