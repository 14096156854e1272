//! Boards that lie in the caller's memory, one value a cell.

use std::marker::PhantomData;

use super::{Input, Stack};
use crate::error::{Error, Result};
use crate::grid::{Extent, WholeMap};
use crate::input::{ArrayHeader, ArrayView, Nodata, Number, ReadOptions};

/// A type that an [`Array`] can hold: `bool`, an integer or a float. See its examples.
pub trait Element: bytemuck::NoUninit {
    /// NumPy's letter for its kind.
    #[doc(hidden)]
    const KIND: char;

    #[doc(hidden)]
    fn as_nodata(self) -> Nodata;
}

macro_rules! elements {
    ($kind:literal, $variant:ident: $($type:ty),+) => {$(
        impl Element for $type {
            const KIND: char = $kind;

            fn as_nodata(self) -> Nodata {
                Nodata::of(&[Number::$variant(self as _)]).expect("one value always fits")
            }
        }
    )+};
}

elements!('b', Whole: bool);
elements!('u', Whole: u8, u16, u32, u64, usize);
elements!('i', Whole: i8, i16, i32, i64, isize);
elements!('f', Real: f32, f64);

/// A board borrowed from a slice, with one value for each cell. A sweep packs it into bits a band
/// at a time, on all threads, and never copies it whole.
///
/// By default a cell is set unless its value is 0 or NaN.
///
/// ```
/// use bitsweep::Array;
///
/// let cover = [0.5, 0.0, -9999.0, 1.0, f32::NAN, 0.0];
/// let board = Array::new(3, 2, &cover)?.nodata(-9999.0);
/// assert_eq!(bitsweep::count(board)?.values(), [1, 2, u8::MAX, 1, 2, 0]);
///
/// let transposed = Array::strided(2, 3, &cover, [3, 1])?;
/// assert_eq!(bitsweep::count(transposed)?.values(), [1, 1, 3, 3, 0, 1]);
/// # Ok::<(), bitsweep::Error>(())
/// ```
///
/// It takes the same [`ReadOptions`] as a file, and a position makes it a map:
///
/// ```
/// use bitsweep::{Array, Length, ReadOptions, Sweep, Window};
///
/// let classes = [41_u8, 11, 42, 43];
/// let map = Array::new(4, 1, &classes)?.position([5e5, 30.0, 0.0, 4e6, 0.0, -30.0], "EPSG:32610");
/// let forest = map.read(&ReadOptions::new().set("41-43".parse()?))?;
/// let within_60_m = Sweep::count(Window::default()).radii([Length::metres(60.0)?]);
/// assert_eq!(within_60_m.grid::<u8>(forest)?.values(), [1, 3, 2, 1]);
/// # Ok::<(), bitsweep::Error>(())
/// ```
#[derive(Clone, Copy)]
#[must_use]
pub struct Array<'a, T = u8> {
    values: ArrayView<'a>,
    header: ArrayHeader<'a>,
    element: PhantomData<T>,
}

impl<'a> Array<'a> {
    /// Like [`Self::strided`], for values whose type is known only at run time. `dtype` is NumPy's
    /// code for it, such as `<f4`. The strides count bytes, and the values need not be aligned.
    ///
    /// # Errors
    /// As for [`Self::strided`]; also if the type is not a boolean or a real number.
    pub fn from_bytes(
        width: usize,
        height: usize,
        bytes: &'a [u8],
        dtype: &str,
        strides: [isize; 2],
    ) -> Result<Self> {
        ArrayView::new([width, height], bytes, dtype, strides, 1).map(Self::of)
    }
}

impl<'a, T: Element> Array<'a, T> {
    /// Borrows a board whose rows lie end to end, top first.
    ///
    /// # Errors
    /// If there are not `width × height` values, or it is past the limits on size.
    pub fn new(width: usize, height: usize, values: &'a [T]) -> Result<Self> {
        if width.checked_mul(height) != Some(values.len()) {
            let cause = format_args!("got {} values", values.len());
            return Err(Error::input(format_args!("an array of {width} × {height}"), cause));
        }
        Self::strided(width, height, values, [1, width as isize])
    }

    /// Borrows a board in any order. `strides` are the distances in `values` from a cell to the one
    /// on its right, and to the one below it. They may be negative or 0. `values` starts at
    /// whichever corner of the board comes first in memory.
    ///
    /// # Errors
    /// If `values` ends before the last cell, or the board is past the limits on size.
    pub fn strided(
        width: usize,
        height: usize,
        values: &'a [T],
        strides: [isize; 2],
    ) -> Result<Self> {
        let dtype = format!("{}{}", T::KIND, size_of::<T>());
        let bytes = bytemuck::cast_slice(values);
        ArrayView::new([width, height], bytes, &dtype, strides, size_of::<T>()).map(Self::of)
    }

    fn of(values: ArrayView<'a>) -> Self {
        Self { values, header: ArrayHeader::default(), element: PhantomData }
    }

    /// Marks the cells with this value as having no data. NaN stands for every NaN.
    pub fn nodata(mut self, value: T) -> Self {
        self.header.nodata = Some(value.as_nodata());
        self
    }

    /// Declares values as nodata, as a file's header does. As for a file, a declared 0 is taken
    /// for the empty cells of a mask unless a rule says which cells are set.
    pub fn declared_nodata(mut self, values: Nodata) -> Self {
        self.header.nodata = Some(values.declared());
        self
    }

    /// Marks the cells that are true in `mask` as having no data, as in NumPy's masked arrays.
    ///
    /// # Errors
    /// If the mask has another size.
    pub fn mask<M>(mut self, mask: Array<'a, M>) -> Result<Self> {
        let [own, other] =
            [self.values, mask.values].map(|view| format!("{} × {}", view.width, view.height));
        if own != other {
            return Err(Error::input("mask", format_args!("is {other}, but the board is {own}")));
        }
        self.header.mask = Some(mask.values);
        Ok(self)
    }

    /// Declares that a stored value stands for `value × scale + offset`. Rules still apply to the
    /// stored values, so one that seems to mean the scaled ones is refused.
    pub fn scaling(mut self, scale: f64, offset: f64) -> Self {
        self.header.scaling = Some([scale, offset]);
        self
    }

    /// Places it on a map, by GDAL's geotransform and a coordinate system: well-known text, a PROJ
    /// string, or a code such as `EPSG:4326`.
    pub fn position(mut self, transform: [f64; 6], crs: &'a str) -> Self {
        self.header.position = Some((transform, crs));
        self
    }

    /// Says that it is one chunk of a board of this width and height, from the column and row in
    /// `corner` on. Its [position](Self::position) is then the whole board's. It causes no notes or
    /// errors that need the whole board, such as that a rule sets no cell.
    pub fn chunk_of(mut self, width: u64, height: u64, corner: [i64; 2]) -> Self {
        self.header.chunk_of = Some(WholeMap { extent: Extent::new(0, 0, width, height), corner });
        self
    }

    /// Returns it as an input with these options. `into` does the same with the default ones.
    ///
    /// # Errors
    /// If the options ask for points or a second band, or do not suit the [scale](Self::scaling).
    pub fn read(self, options: &ReadOptions) -> Result<Input<'a>> {
        self.values.read("board".into(), self.header, options).map(Input)
    }

    /// Takes its rows for this many separate boards of equal height, one below another. Each has
    /// the array's position, if there is one.
    ///
    /// # Errors
    /// If `boards` is 0, or does not divide the array's height.
    pub fn stack(self, boards: usize, options: &ReadOptions) -> Result<Stack<'a>> {
        let ArrayView { height, .. } = self.values;
        if boards == 0 || !height.is_multiple_of(boards) {
            return Err(Error::input(
                "stack",
                format_args!("{height} rows are not {boards} equal boards"),
            ));
        }
        Ok(Stack::of_array(self.values, self.header, options.clone(), boards))
    }
}

impl<T> std::fmt::Debug for Array<'_, T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let ArrayView { width, height, strides, .. } = self.values;
        write!(f, "Array({width} × {height}, strides in bytes: {strides:?})")
    }
}

impl<'a, T: Element> From<Array<'a, T>> for Input<'a> {
    fn from(array: Array<'a, T>) -> Self {
        array.read(&ReadOptions::new()).expect("the default options suit every array")
    }
}
