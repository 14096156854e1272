//! What a sweep reads.

use std::borrow::Cow;
use std::io::Read;
use std::path::Path;

use same_file::Handle;

use super::Element;
use crate::error::{Error, Result};
use crate::files_read::FilesRead;
use crate::generate::Generator;
use crate::grid::{Board, Extent, Kind, Points};
use crate::input::{
    Axes, Contents, CoordinateTable, InputCells, InputStream, OpenedInput, PointInput, ReadOptions,
    Reading, STDIN_NAME, find_axes, parse_dtype,
};

/// A board or a list of points, ready for one pass.
///
/// Open a file or a stream, whose format is detected from its content, or convert a [`Board`], an
/// [`Array`](crate::Array), [`Points`] or a [`Generator`] with `into`.
///
/// ```
/// use bitsweep::{Extent, Input, Kind, ReadOptions};
///
/// let csv = "x,y\n5,5\n6,5\n5,6\n6,6\n";
/// let input = Input::from_reader(csv.as_bytes(), "trees.csv", &ReadOptions::new())?;
/// assert_eq!((input.kind(), input.extent()), (Kind::Points, Extent::new(5, 5, 2, 2)));
/// assert_eq!(bitsweep::squares(input)?, 1);
/// # Ok::<(), bitsweep::Error>(())
/// ```
pub struct Input<'a>(pub(crate) OpenedInput<'a>);

impl<'a> Input<'a> {
    /// Opens a file and reads its header. A format that cannot stream is read whole.
    ///
    /// # Errors
    /// If it cannot be read, or is neither a board nor a list of points.
    pub fn open(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Self> {
        let path = path.as_ref();
        let files = FilesRead::default();
        // Only a regular file is opened a second time: a pipe would wait for its other end.
        if let Some(Ok(handle)) = path.is_file().then(|| Handle::from_path(path)) {
            files.add_open(path, handle);
        }
        OpenedInput::decode(InputStream::file(path)?, path.display().to_string(), files, options)
            .map(Self)
    }

    /// Opens standard input.
    ///
    /// # Errors
    /// As for [`Self::open`].
    pub fn stdin(options: &ReadOptions) -> Result<Self> {
        let files = FilesRead::default();
        if let Ok(handle) = Handle::stdin() {
            files.add_open(Path::new(STDIN_NAME), handle);
        }
        OpenedInput::decode(InputStream::stdin(), STDIN_NAME.to_owned(), files, options).map(Self)
    }

    /// Opens any reader. `name` is what messages and titles call it.
    ///
    /// # Errors
    /// As for [`Self::open`].
    pub fn from_reader(
        reader: impl Read + Send + 'a,
        name: &str,
        options: &ReadOptions,
    ) -> Result<Self> {
        let stream = InputStream::reader(reader);
        OpenedInput::decode(stream, name.to_owned(), FilesRead::default(), options).map(Self)
    }

    /// Puts points with decimals into cells of this size, as [`ReadOptions::cell`] does for a file.
    ///
    /// ```
    /// use bitsweep::{Input, Sweep, Window};
    ///
    /// let trees = Input::from_coordinates(&[[0.5, 1.0], [2.0, 0.25], [6.0, 0.0]], 2.5)?;
    /// assert_eq!(Sweep::count(Window::default()).grid::<u8>(trees)?.values(), [0, 3, 0]);
    /// # Ok::<(), bitsweep::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the size is not positive and finite, or a point's cell is not within `i64`.
    pub fn from_coordinates<T: Element>(points: &[[T; 2]], cell: f64) -> Result<Self> {
        let reading = Reading::new("points".into(), ReadOptions::new().cell(cell)?);
        let (sample, _) =
            parse_dtype(&format!("{}{}", T::KIND, size_of::<T>())).expect("an element is a number");
        let bytes = bytemuck::cast_slice(points.as_flattened());
        let table = CoordinateTable { bytes, sample, stride: 2, name: &reading.name, first_row: 0 };
        let mut cells = vec![[0; 2]; points.len()];
        (0..2).try_for_each(|axis| table.read(axis, reading.options.cell, &mut cells, axis))?;
        OpenedInput::read(Contents::Points(cells.into()), reading).map(Self)
    }

    /// Returns the cells that it covers: a board's from (0, 0), or the points' bounding box.
    pub fn extent(&self) -> Extent {
        self.0.info.extent
    }

    /// Returns whether it is a board or points.
    pub fn kind(&self) -> Kind {
        self.0.info.kind
    }

    /// Sets what messages and titles call it.
    #[must_use]
    pub fn named(mut self, name: &str) -> Self {
        self.0.info.name = name.to_owned();
        self
    }
}

impl Points {
    /// Returns the indices of x and y among the names of a table's columns, as the text reader
    /// finds them, or `None` if it has neither.
    ///
    /// ```
    /// assert_eq!(bitsweep::Points::find_columns(&["id", "Y", "X"])?, Some([2, 1]));
    /// # Ok::<(), bitsweep::Error>(())
    /// ```
    ///
    /// # Errors
    /// If it has only one of them, or either twice.
    pub fn find_columns(names: &[impl AsRef<str>]) -> Result<Option<[usize; 2]>> {
        match find_axes(&Vec::from_iter(names.iter().map(|name| name.as_ref().as_bytes()))) {
            Axes::Both(columns, _) => Ok(Some(columns.axes)),
            Axes::Invalid(cause) => Err(Error::input("points", cause)),
            Axes::Neither => Ok(None),
        }
    }
}

impl std::fmt::Debug for Input<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Input({:?}, {})", self.0.info.name, self.extent())
    }
}

impl<'a> From<&'a Board> for Input<'a> {
    fn from(board: &'a Board) -> Self {
        Self(OpenedInput::new("board", InputCells::Board(Cow::Borrowed(board))))
    }
}

impl From<Board> for Input<'_> {
    fn from(board: Board) -> Self {
        Self(OpenedInput::new("board", InputCells::Board(Cow::Owned(board))))
    }
}

impl From<Points> for Input<'_> {
    fn from(points: Points) -> Self {
        let points = PointInput { points, invert: false, has_size: false };
        Self(OpenedInput::new("points", InputCells::Points(points)))
    }
}

/// The board is generated where it is counted, on a GPU too, and is never whole in memory.
impl From<&Generator> for Input<'_> {
    fn from(generator: &Generator) -> Self {
        Self(OpenedInput::new("generated board", InputCells::Generator(generator.clone())))
    }
}
