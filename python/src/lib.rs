//! `bitsweep._native`: what the package's Python code calls. `bitsweep/_native.pyi` describes it.

mod devices;
mod errors;
mod floats;
mod source;
mod sweep;

#[pyo3::pymodule(gil_used = true)]
mod _native {
    #[pymodule_export]
    use crate::devices::devices;
    #[pymodule_export]
    use crate::sweep::{Style, Sweep};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
