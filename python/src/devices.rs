//! The adapters, found without a stray line on standard error.

use std::sync::atomic::{AtomicBool, Ordering};

use bitsweep::Adapter;
use pyo3::prelude::*;
use pyo3::types::PyDict;

/// Has the library look for adapters now, if doing so later would print a spurious error.
///
/// Without `XDG_RUNTIME_DIR`, Mesa's probe for a Wayland display prints one. The variable is set
/// for the search alone, with the GIL held, so that no Python thread or child process sees it.
pub fn search_quietly(py: Python<'_>) -> PyResult<()> {
    const NAME: &str = "XDG_RUNTIME_DIR";
    static IS_DONE: AtomicBool = AtomicBool::new(false);
    if !cfg!(target_os = "linux") || IS_DONE.load(Ordering::Relaxed) {
        return Ok(());
    }
    let os = py.import("os")?;
    let before = std::env::var_os(NAME);
    if before.as_ref().is_none_or(|path| path.is_empty()) {
        os.call_method1("putenv", (NAME, "/dev/null"))?;
        bitsweep::adapters();
        match before {
            Some(path) => os.call_method1("putenv", (NAME, path))?,
            None => os.call_method1("unsetenv", (NAME,))?,
        };
        IS_DONE.store(true, Ordering::Relaxed);
    }
    Ok(())
}

/// The adapters, the CPU's SIMD level and its threads.
#[pyfunction]
pub fn devices(py: Python<'_>) -> PyResult<(Vec<Bound<'_, PyDict>>, &'static str, usize)> {
    search_quietly(py)?;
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
