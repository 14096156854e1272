//! `bitsweep._native`: what the package's Python code calls. `bitsweep/_native.pyi` describes it.

mod devices;
mod errors;
mod options;
mod outline;
mod source;
mod sweep;

#[pyo3::pymodule(gil_used = true)]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::devices::devices;
    #[pymodule_export]
    use crate::options::Style;
    #[pymodule_export]
    use crate::outline::Outline;
    #[pymodule_export]
    use crate::source::{note_pairs, point_columns};
    #[pymodule_export]
    use crate::sweep::Sweep;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_init]
    fn init(_module: &Bound<'_, PyModule>) -> PyResult<()> {
        bitsweep::binding::wrap_adapter_search(crate::devices::search_quietly);
        Ok(())
    }
}
