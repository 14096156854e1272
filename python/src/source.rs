//! Python's data as an [`Input`].

use bitsweep::binding::{Strided, georeference, strided_input};
use bitsweep::{Array, Element, Input, Points, ReadOptions, SetRule};
use bytemuck::Pod;
use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::errors::exception;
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
        let is_plain = self.rules.is_empty() && self.nodata.is_none() && self.mask.is_none();
        let mut input = match is_plain.then(|| nonzero_cells(values)).flatten() {
            Some(input) => input,
            None => {
                let mask = self.mask.as_ref().map(Memory::strided).transpose()?;
                strided_input(values, mask, self.read_options()?).map_err(exception)?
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

/// With no rule to apply, an [`Array`] turns values into bits in one pass. `None` if Rust has no
/// such type, or the values are not aligned.
fn nonzero_cells(array: Strided<'_>) -> Option<Input<'_>> {
    fn typed<T: Element + Pod>(array: Strided<'_>) -> Option<Input<'_>> {
        let ([height, width], size) = (array.shape, size_of::<T>() as isize);
        let [down, across] = array.strides.map(|bytes| (bytes % size == 0).then_some(bytes / size));
        let values: &[T] = bytemuck::try_cast_slice(array.bytes).ok()?;
        Array::strided(width, height, values, [across?, down?]).ok().map(Input::from)
    }
    // Whether an integer is 0 depends neither on its sign nor on its byte order.
    match array.dtype.as_bytes() {
        [_, b'b' | b'i' | b'u', b'1'] => typed::<u8>(array),
        [_, b'i' | b'u', b'2'] => typed::<u16>(array),
        [_, b'i' | b'u', b'4'] => typed::<u32>(array),
        [_, b'i' | b'u', b'8'] => typed::<u64>(array),
        b"<f4" => typed::<f32>(array),
        b"<f8" => typed::<f64>(array),
        _ => None,
    }
}
