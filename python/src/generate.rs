//! Random boards.

use bitsweep::{Backend, Generator, Stack, Sweep};
use numpy::{PyArrayDyn, PyArrayMethods};
use pyo3::prelude::*;

use crate::errors::{exception, parsed};
use crate::results;
use crate::run::run;

/// Returns 0 and 1. `shape` has at least two axes.
#[pyfunction]
pub fn generate<'py>(
    py: Python<'py>,
    shape: Vec<usize>,
    density: Option<f64>,
    mines: Option<u64>,
    seed: u64,
    pattern: &str,
) -> PyResult<Bound<'py, PyArrayDyn<u8>>> {
    let (leading, &[height, width]) = shape.split_last_chunk().expect("the caller checks that");
    let generator = Generator::new(width as u64, height as u64)
        .and_then(|generator| density.into_iter().try_fold(generator, Generator::density))
        .and_then(|generator| mines.into_iter().try_fold(generator, Generator::mines));
    let generator = generator.map_err(exception)?.seed(seed).pattern(parsed(pattern)?);
    let boards = results::array::<u8>(py, &shape, None)?;
    let stack = Stack::generated(&generator, leading.iter().product());
    let mut cells = boards.readwrite();
    let cells = cells.as_slice_mut()?;
    run(py, &Sweep::cells().backend(Backend::Cpu), |sweep| sweep.fill_stack(&stack, cells))?;
    Ok(boards)
}
