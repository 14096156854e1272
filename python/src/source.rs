//! Python's data as an [`Input`].

use bitsweep::binding::{self, Attributes, Strided, georeference, strided_input};
use bitsweep::{Array, Input, Points, ReadOptions, SetRule};
use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::errors::{KEYWORDS, exception, warn};
use crate::options::parsed;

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
    is_chunk: bool,
    /// GDAL's geotransform, and the coordinate system as well-known text.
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
            Self::Board(board) => board.input(),
            Self::Points(points) => {
                let points = points.as_array();
                let pairs = points.rows().into_iter().map(|point| [point[0], point[1]]);
                Ok(py.detach(|| pairs.collect::<Points>().into()))
            }
        }
    }
}

impl Board<'_> {
    fn input(&self) -> PyResult<Input<'_>> {
        let values = self.values.strided()?;
        let is_plain = self.rules.is_empty()
            && self.nodata.is_none()
            && self.declared_nodata.is_none()
            && self.mask.is_none();
        let mut input = match is_plain.then(|| boolean_cells(values)).flatten() {
            Some(input) => input,
            None => {
                let mask = self.mask.as_ref().map(Memory::strided).transpose()?;
                let nodata = self.declared_nodata.as_deref().map(parsed).transpose()?;
                let attributes =
                    Attributes { nodata, scaling: self.scaling, is_chunk: self.is_chunk };
                strided_input(values, mask, attributes, self.read_options()?).map_err(exception)?
            }
        };
        if let Some((transform, wkt)) = &self.position {
            georeference(&mut input, *transform, wkt);
        }
        Ok(input)
    }

    fn read_options(&self) -> PyResult<ReadOptions> {
        let rules: PyResult<Vec<SetRule>> = self.rules.iter().map(|rule| parsed(rule)).collect();
        let nodata = self.nodata.as_deref().map(parsed).transpose()?;
        Ok(ReadOptions::new().sets(rules?).nodata(nodata.unwrap_or_default()))
    }
}

impl Memory<'_> {
    fn strided(&self) -> PyResult<Strided<'_>> {
        let Self { data, dtype, shape, strides } = self;
        Ok(Strided { bytes: data.as_slice()?, dtype, shape: *shape, strides: *strides })
    }
}

/// Booleans need no rule and give no note, so an [`Array`] turns them into bits in one pass.
fn boolean_cells(array: Strided<'_>) -> Option<Input<'_>> {
    let ([height, width], [down, across]) = (array.shape, array.strides);
    let cells = Array::strided(width, height, array.bytes, [across, down]).ok();
    cells.filter(|_| array.dtype == "|b1").map(Input::from)
}

/// Warns as the command does when it takes two columns for points.
#[pyfunction]
pub fn note_pairs(py: Python<'_>, only_zero_and_one: bool) -> PyResult<()> {
    binding::note_on_pairs(only_zero_and_one, KEYWORDS).map_or(Ok(()), |note| warn(py, note))
}

/// The indices of x and y among the names of a table's columns.
#[pyfunction]
pub fn point_columns(names: Vec<String>) -> PyResult<Option<(usize, usize)>> {
    Ok(binding::point_columns(&names).map_err(exception)?.map(Into::into))
}
