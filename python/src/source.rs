//! Python's data as an [`Input`].

use bitsweep::{Array, Input, Points, ReadOptions, SetRule, Sweep, Window};
use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::errors::exception;

#[derive(FromPyObject)]
#[expect(clippy::large_enum_variant, reason = "a call has one")]
pub enum Source<'py> {
    Board(Board<'py>),
    Points(PyReadonlyArray2<'py, i64>),
}

/// Mirrors `bitsweep._boards.Source`.
#[derive(FromPyObject)]
pub struct Board<'py> {
    values: Memory<'py>,
    mask: Option<Memory<'py>>,
    rules: Vec<String>,
    nodata: Option<String>,
    declared_nodata: Option<String>,
    scaling: Option<[f64; 2]>,
    /// The whole board's shape, and the row and column of this chunk's first cell.
    chunk_of: Option<([u64; 2], [i64; 2])>,
    /// GDAL's geotransform, and the coordinate system as text.
    position: Option<([f64; 6], String)>,
}

/// Mirrors `bitsweep._boards.Memory`.
#[derive(FromPyObject)]
struct Memory<'py> {
    data: PyReadonlyArray1<'py, u8>,
    dtype: String,
    shape: [usize; 2],
    strides: [isize; 2],
}

impl Source<'_> {
    pub fn input(&self, py: Python<'_>) -> PyResult<Input<'_>> {
        match self {
            Self::Board(board) => board.input().map_err(exception),
            Self::Points(points) => {
                let points = points.as_array();
                let pairs = points.rows().into_iter().map(|point| [point[0], point[1]]);
                Ok(py.detach(|| pairs.collect::<Points>().into()))
            }
        }
    }
}

impl Board<'_> {
    fn input(&self) -> bitsweep::Result<Input<'_>> {
        let mut array = self.values.array()?;
        if let Some(([height, width], [row, column])) = self.chunk_of {
            array = array.chunk_of(width, height, [column, row]);
        }
        if let Some(mask) = &self.mask {
            array = array.mask(mask.array()?)?;
        }
        if let Some(nodata) = &self.declared_nodata {
            array = array.declared_nodata(nodata.parse()?);
        }
        if let Some([scale, offset]) = self.scaling {
            array = array.scaling(scale, offset);
        }
        if let Some((transform, crs)) = &self.position {
            array = array.position(*transform, crs);
        }
        let rules: Vec<SetRule> =
            self.rules.iter().map(|rule| rule.parse()).collect::<Result<_, _>>()?;
        let nodata = self.nodata.as_deref().map(str::parse).transpose()?;
        array.read(&ReadOptions::new().sets(rules).nodata(nodata.unwrap_or_default()))
    }
}

impl Memory<'_> {
    fn array(&self) -> bitsweep::Result<Array<'_>> {
        let [height, width] = self.shape;
        let [down, across] = self.strides;
        let bytes = self.data.as_slice().expect("`_memory` makes a contiguous array");
        Array::from_bytes(width, height, bytes, &self.dtype, [across, down])
    }
}

/// A job in JSON whose window is the board's set cells.
#[pyfunction]
pub fn job_with_footprint(board: Board<'_>) -> PyResult<String> {
    let job = || {
        let window = Sweep::cells().board(board.input()?)?;
        Ok(Sweep::count(Window::default()).footprint(&window)?.to_json())
    };
    job().map_err(exception)
}

/// The indices of x and y among the names of a table's columns.
#[pyfunction]
pub fn point_columns(names: Vec<String>) -> PyResult<Option<(usize, usize)>> {
    Ok(Points::find_columns(&names).map_err(exception)?.map(Into::into))
}
