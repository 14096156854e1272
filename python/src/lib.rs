//! `bitsweep._native`: what the package's Python code calls. `bitsweep/_native.pyi` describes it.

mod components;
mod devices;
mod errors;
mod generate;
mod job;
mod layout;
mod options;
mod results;
mod run;
mod source;
mod style;

#[pyo3::pymodule(gil_used = true)]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::components::Chunked;
    #[pymodule_export]
    use crate::devices::devices;
    #[pymodule_export]
    use crate::generate::generate;
    #[pymodule_export]
    use crate::job::Job;
    #[pymodule_export]
    use crate::layout::Layout;
    #[pymodule_export]
    use crate::options::{length, options_json};
    #[pymodule_export]
    use crate::source::{job_with_footprint, point_columns};
    #[pymodule_export]
    use crate::style::Style;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_init]
    fn init(_module: &Bound<'_, PyModule>) -> PyResult<()> {
        bitsweep::wrap_adapter_search(crate::devices::search_quietly);
        Ok(())
    }
}
