//! Python's data as an [`Input`].

use std::io::{self, Cursor, Read};

use bitsweep::{Array, Element, Input, Points, ReadOptions};
use bytemuck::Pod;
use numpy::{PyArrayDescr, PyArrayDescrMethods, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyIterator;

use crate::errors::{exception, keyword};
use crate::floats::{Half, SwappedDouble, SwappedHalf, SwappedSingle};

#[derive(FromPyObject)]
pub enum Source<'py> {
    Board(Board<'py>),
    Points(PyReadonlyArray2<'py, i64>),
    /// The bytes of a PGM file in which 1 is set and 2 has no data.
    Stream(Bound<'py, PyIterator>),
}

/// Mirrors `bitsweep._inputs.Board`.
#[derive(FromPyObject)]
pub struct Board<'py> {
    memory: PyReadonlyArray1<'py, u8>,
    dtype: Bound<'py, PyArrayDescr>,
    shape: [usize; 2],
    steps: [isize; 2],
    nodata: Option<Vec<u8>>,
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
            Self::Stream(parts) => {
                let reader = Parts { rest: parts.clone().unbind(), current: Cursor::default() };
                let options = ReadOptions::new().nodata(keyword("2")?);
                py.detach(|| Input::from_reader(reader, "board", &options)).map_err(exception)
            }
        }
    }
}

impl Board<'_> {
    fn input(&self) -> PyResult<Input<'_>> {
        let is_swapped = self.dtype.is_native_byteorder() == Some(false);
        match (self.dtype.kind(), self.dtype.itemsize(), is_swapped) {
            // Integers are only tested for equality, so their sign and byte order do not matter.
            (b'b' | b'i' | b'u', 1, _) => self.input_of::<u8>(),
            (b'i' | b'u', 2, _) => self.input_of::<u16>(),
            (b'i' | b'u', 4, _) => self.input_of::<u32>(),
            (b'i' | b'u', 8, _) => self.input_of::<u64>(),
            (b'f', 2, false) => self.input_of::<Half>(),
            (b'f', 4, false) => self.input_of::<f32>(),
            (b'f', 8, false) => self.input_of::<f64>(),
            (b'f', 2, true) => self.input_of::<SwappedHalf>(),
            (b'f', 4, true) => self.input_of::<SwappedSingle>(),
            (b'f', 8, true) => self.input_of::<SwappedDouble>(),
            _ => Err(PyTypeError::new_err(format!("board: cannot read {}", self.dtype))),
        }
    }

    fn input_of<T: Element + Pod>(&self) -> PyResult<Input<'_>> {
        let values: &[T] = match self.memory.as_slice()? {
            [] => &[],
            bytes => bytemuck::try_cast_slice(bytes)
                .map_err(|_| PyValueError::new_err("board: its memory is not aligned"))?,
        };
        let ([height, width], [down, across]) = (self.shape, self.steps);
        let array = Array::strided(width, height, values, [across, down]).map_err(exception)?;
        let nodata = self.nodata.as_deref().map(bytemuck::pod_read_unaligned);
        Ok(nodata.map_or(array, |value| array.nodata(value)).into())
    }
}

/// Reads what an iterator of `bytes` gives.
struct Parts {
    rest: Py<PyIterator>,
    current: Cursor<Vec<u8>>,
}

impl Read for Parts {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.current.position() == self.current.get_ref().len() as u64 {
            let next = Python::attach(|py| {
                self.rest.bind(py).clone().next().map(|part| part?.extract::<Vec<u8>>())
            });
            let Some(part) = next else { break };
            self.current = Cursor::new(part?);
        }
        self.current.read(buffer)
    }
}
