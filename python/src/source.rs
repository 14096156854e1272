//! Python's data as an [`Input`] or a [`Stack`].

use bitsweep::{Array, GridLayout, Input, Points, ReadOptions, SetRule, Stack, Sweep, Window};
use numpy::{
    PyArrayDescrMethods, PyReadonlyArray2, PyReadonlyArrayDyn, PyUntypedArray,
    PyUntypedArrayMethods,
};
use pyo3::intern;
use pyo3::prelude::*;

use crate::errors::exception;
use crate::run::run;

#[expect(clippy::large_enum_variant, reason = "a call has one")]
pub enum Source<'py> {
    /// An array with the default options.
    Plain(Memory<'py>),
    Board(Board<'py>),
    Points(PointList<'py>),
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

/// Mirrors `bitsweep._points.PointList`. Without a cell's size, the coordinates are integers.
#[derive(FromPyObject)]
pub struct PointList<'py> {
    coordinates: Coordinates<'py>,
    cell: Option<f64>,
}

/// Pairs in C order.
#[derive(FromPyObject)]
enum Coordinates<'py> {
    Integers(PyReadonlyArray2<'py, i64>),
    Singles(PyReadonlyArray2<'py, f32>),
    Doubles(PyReadonlyArray2<'py, f64>),
}

/// An array of two or more axes, seen as its boards one below another.
pub struct Memory<'py> {
    /// From the lowest address to the highest.
    bytes: PyReadonlyArrayDyn<'py, u8>,
    /// NumPy's code for the type, such as `<f4`.
    dtype: [u8; 3],
    shape: Vec<usize>,
    /// The bytes from a cell to the one on its right, and to the one below it.
    strides: [isize; 2],
}

/// What a source holds.
pub enum Boards<'a> {
    One(Input<'a>),
    Stack(Stack<'a>),
    /// A stack of no boards, and a board of their size.
    None(Input<'a>),
}

impl<'py> FromPyObject<'_, 'py> for Source<'py> {
    type Error = PyErr;

    fn extract(source: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        if source.is_instance_of::<PyUntypedArray>() {
            source.extract().map(Self::Plain)
        } else if source.hasattr(intern!(source.py(), "values"))? {
            source.extract().map(Self::Board)
        } else {
            source.extract().map(Self::Points)
        }
    }
}

impl<'py> FromPyObject<'_, 'py> for Memory<'py> {
    type Error = PyErr;

    fn extract(array: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let py = array.py();
        let array = array.cast::<PyUntypedArray>()?;
        let dtype = array.dtype();
        let size = dtype.itemsize();
        let shape = array.shape().to_vec();
        let (bytes, strides) = if array.is_c_contiguous() && !array.is_empty() {
            let bytes = array.call_method1(intern!(py, "view"), (numpy::dtype::<u8>(py),))?;
            (bytes.extract()?, [size, size * shape[shape.len() - 1]].map(usize::cast_signed))
        } else {
            py.import("bitsweep._boards")?.call_method1("bytes_and_strides", (array,))?.extract()?
        };
        let dtype = [dtype.byteorder(), dtype.kind(), b'0' + size as u8];
        Ok(Self { bytes, dtype, shape, strides })
    }
}

impl Source<'_> {
    fn values(&self) -> Option<&Memory<'_>> {
        match self {
            Self::Plain(values) | Self::Board(Board { values, .. }) => Some(values),
            Self::Points(_) => None,
        }
    }

    /// Returns the axes before the board's.
    pub fn stack_shape(&self) -> &[usize] {
        self.values().map_or(&[], |values| values.split_shape().0)
    }

    /// Returns the rows and columns of a plain array's boards.
    pub fn plain_size(&self) -> Option<[usize; 2]> {
        if let Self::Plain(values) = self { Some(values.split_shape().1) } else { None }
    }

    pub fn boards(&self, py: Python<'_>) -> PyResult<Boards<'_>> {
        let (array, options) = match self {
            Self::Plain(values) => (values.array().map_err(exception)?, ReadOptions::new()),
            Self::Board(board) => board.array().map_err(exception)?,
            Self::Points(points) => return points.input(py).map(Boards::One),
        };
        match (self.stack_shape(), self.stack_shape().iter().product()) {
            ([], _) => array.read(&options).map(Boards::One),
            (_, 0) => array.read(&options).map(Boards::None),
            (_, boards) => array.stack(boards, &options).map(Boards::Stack),
        }
        .map_err(exception)
    }

    /// For a source of one board.
    pub fn input(&self, py: Python<'_>) -> PyResult<Input<'_>> {
        match self.boards(py)? {
            Boards::One(input) => Ok(input),
            Boards::Stack(_) | Boards::None(_) => unreachable!("the caller takes a stack apart"),
        }
    }
}

impl Boards<'_> {
    pub fn layout(&self, sweep: &Sweep) -> PyResult<GridLayout> {
        match self {
            Self::One(input) | Self::None(input) => sweep.layout(input),
            Self::Stack(stack) => stack.first().and_then(|first| sweep.layout(&first)),
        }
        .map_err(exception)
    }

    /// Returns what `work` makes of each board.
    pub fn map<T: Send>(
        self,
        py: Python<'_>,
        sweep: &Sweep,
        work: impl Fn(&Sweep, Input<'_>) -> bitsweep::Result<T> + Send + Sync,
    ) -> PyResult<Vec<T>> {
        run(py, sweep, |sweep| match self {
            Self::One(input) => Ok(vec![work(&sweep, input)?]),
            Self::Stack(stack) => sweep.map_stack(&stack, work),
            Self::None(_) => Ok(Vec::new()),
        })
    }
}

impl Board<'_> {
    fn array(&self) -> bitsweep::Result<(Array<'_>, ReadOptions)> {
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
        Ok((array, ReadOptions::new().sets(rules).nodata(nodata.unwrap_or_default())))
    }
}

impl PointList<'_> {
    fn input(&self, py: Python<'_>) -> PyResult<Input<'static>> {
        fn in_cells<T: bitsweep::Element + numpy::Element + Sync>(
            points: &PyReadonlyArray2<'_, T>,
            cell: f64,
        ) -> PyResult<Input<'static>> {
            let pairs = points.as_slice()?.as_chunks().0;
            points.py().detach(|| Input::from_coordinates(pairs, cell)).map_err(exception)
        }
        match (&self.coordinates, self.cell) {
            (Coordinates::Integers(points), None) => {
                let pairs = points.as_slice()?.as_chunks().0;
                Ok(py.detach(|| Points::from(pairs.to_vec()).into()))
            }
            (Coordinates::Integers(points), Some(cell)) => in_cells(points, cell),
            (Coordinates::Singles(points), Some(cell)) => in_cells(points, cell),
            (Coordinates::Doubles(points), Some(cell)) => in_cells(points, cell),
            (_, None) => unreachable!("without a cell, the caller converts floats to integers"),
        }
    }
}

impl Memory<'_> {
    /// Returns the stack's axes, and the board's.
    fn split_shape(&self) -> (&[usize], [usize; 2]) {
        let (stack, &board) = self.shape.split_last_chunk().expect("the caller checks the axes");
        (stack, board)
    }

    fn array(&self) -> bitsweep::Result<Array<'_>> {
        let (stack, [height, width]) = self.split_shape();
        let boards = stack.iter().product::<usize>().max(1);
        let bytes = self.bytes.as_slice().expect("the bytes are contiguous");
        let dtype = str::from_utf8(&self.dtype).expect("a type's code is ASCII");
        Array::from_bytes(width, boards * height, bytes, dtype, self.strides)
    }
}

/// A job in JSON whose window is the board's set cells.
#[pyfunction]
pub fn job_with_footprint(py: Python<'_>, board: Source<'_>) -> PyResult<String> {
    let window = Sweep::cells().board(board.input(py)?).map_err(exception)?;
    Ok(Sweep::count(Window::default()).footprint(&window).map_err(exception)?.to_json())
}

/// The indices of x and y among the names of a table's columns.
#[pyfunction]
pub fn point_columns(names: Vec<String>) -> PyResult<Option<(usize, usize)>> {
    Ok(Points::find_columns(&names).map_err(exception)?.map(Into::into))
}
