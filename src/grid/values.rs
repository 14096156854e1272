//! The types that hold a grid's values.

use super::Extent;
use crate::error::{Error, Result};

/// The type of a grid's values.
///
/// ```
/// # use bitsweep::{ValueType, Window};
/// assert_eq!(Window::new(7)?.value_type(), ValueType::U8); // 224 neighbours
/// assert_eq!(Window::new(8)?.value_type(), ValueType::U16); // 288 neighbours
/// # Ok::<(), bitsweep::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ValueType {
    /// Counts up to 255.
    U8,
    /// Counts up to 65,535.
    U16,
    /// Larger counts.
    U32,
    /// Fractions.
    F32,
}

impl ValueType {
    /// Returns the size of one value in bytes.
    pub fn size(self) -> usize {
        match self {
            Self::U8 => 1,
            Self::U16 => 2,
            Self::U32 | Self::F32 => 4,
        }
    }

    /// Returns the smallest type that holds counts up to `largest`, and nodata above them.
    pub(crate) fn for_counts(largest: u32) -> Self {
        match largest {
            0..0xFF => Self::U8,
            0xFF..0xFFFF => Self::U16,
            _ => Self::U32,
        }
    }

    /// Returns the count that marks a cell without data: the type's maximum.
    pub(crate) fn nodata(self) -> u32 {
        u32::MAX >> (32 - 8 * self.size())
    }
}

/// The most that fit in a legend.
pub(crate) const MAX_BREAKS: usize = 31;

/// Checks the boundaries between classes of values.
pub(crate) fn check_breaks(breaks: &[f64]) -> Result<()> {
    if breaks.is_sorted_by(|a, b| a < b)
        && breaks.iter().all(|limit| limit.is_finite())
        && breaks.len() <= MAX_BREAKS
    {
        return Ok(());
    }
    Err(Error::options(format_args!(
        "the breaks must be at most {MAX_BREAKS} numbers in ascending order, such as 10,40,60,90"
    )))
}

/// A grid's values, row by row. A cell without data holds the type's maximum, or NaN.
///
/// ```
/// # use bitsweep::{Board, Output, Sweep, Values};
/// let check = Output::rows(|rows| assert_eq!(rows.values, Values::U8(&[1, 0])));
/// Sweep::cells().run(Board::from_rows(&[[true, false]])?, [check])?;
/// # Ok::<(), bitsweep::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Values<'a> {
    /// Counts up to 255.
    U8(&'a [u8]),
    /// Counts up to 65,535.
    U16(&'a [u16]),
    /// Larger counts.
    U32(&'a [u32]),
    /// Fractions.
    F32(&'a [f32]),
}

impl<'a> Values<'a> {
    /// `bytes` must be aligned for the type.
    pub(crate) fn from_bytes(value_type: ValueType, bytes: &'a [u8]) -> Self {
        // An empty slice need not be aligned.
        let bytes = if bytes.is_empty() { bytemuck::cast_slice::<u32, u8>(&[]) } else { bytes };
        match value_type {
            ValueType::U8 => Self::U8(bytes),
            ValueType::U16 => Self::U16(bytemuck::cast_slice(bytes)),
            ValueType::U32 => Self::U32(bytemuck::cast_slice(bytes)),
            ValueType::F32 => Self::F32(bytemuck::cast_slice(bytes)),
        }
    }

    #[cfg(feature = "view")]
    pub(crate) fn value_type(self) -> ValueType {
        match self {
            Self::U8(_) => ValueType::U8,
            Self::U16(_) => ValueType::U16,
            Self::U32(_) => ValueType::U32,
            Self::F32(_) => ValueType::F32,
        }
    }

    /// Returns the values' bytes, in native order.
    pub(crate) fn bytes(self) -> &'a [u8] {
        match self {
            Self::U8(values) => values,
            Self::U16(values) => bytemuck::cast_slice(values),
            Self::U32(values) => bytemuck::cast_slice(values),
            Self::F32(values) => bytemuck::cast_slice(values),
        }
    }

    /// Returns one value. An `f64` holds every count exactly.
    pub(crate) fn get(self, index: usize) -> f64 {
        match self {
            Self::U8(values) => values[index].into(),
            Self::U16(values) => values[index].into(),
            Self::U32(values) => values[index].into(),
            Self::F32(values) => values[index].into(),
        }
    }
}

/// A reusable buffer for values of any type.
#[derive(Debug, Default)]
pub(crate) struct ValueBuffer(Vec<u8>);

const PAGE_BYTES: usize = 4096;

impl ValueBuffer {
    /// Returns `length` bytes with arbitrary contents, growing the buffer if needed.
    pub fn bytes_mut(&mut self, length: usize) -> Result<&mut [u8]> {
        if self.0.len() < length + PAGE_BYTES {
            self.0 = Vec::new();
            self.0 = bytemuck::try_zeroed_vec(length + PAGE_BYTES)
                .map_err(|()| Error::memory("a band of results", length as u64))?;
        }
        let start = self.start();
        Ok(&mut self.0[start..][..length])
    }

    pub fn bytes(&self, length: usize) -> &[u8] {
        &self.0.get(self.start()..).unwrap_or_default()[..length]
    }

    /// Returns an offset to the middle of a page. AMD processors copy at under half speed when the
    /// target is a few bytes further into its page than the source. With a page-aligned buffer, a
    /// short file header would cause that on every write.
    fn start(&self) -> usize {
        (PAGE_BYTES / 2).wrapping_sub(self.0.as_ptr().addr()) % PAGE_BYTES
    }
}

/// A Rust type that a grid's values can have: `u8`, `u16`, `u32` or `f32`.
///
/// ```
/// # use bitsweep::{Board, Sweep, Window};
/// let wide = Sweep::count(Window::default()).grid::<u32>(Board::from_rows(&[[true, false]])?)?;
/// assert_eq!(wide.values(), [0_u32, 1]);
/// # Ok::<(), bitsweep::Error>(())
/// ```
pub trait Value: Copy + Send + sealed::Sealed {
    /// The matching [`ValueType`].
    const TYPE: ValueType;
}

mod sealed {
    pub trait Sealed: Sized {
        fn zeroed(length: usize) -> Option<Vec<Self>>;
        fn bytes_mut(values: &mut [Self]) -> &mut [u8];
    }
}

macro_rules! value {
    ($($type:ty: $name:ident),+) => {$(
        impl Value for $type {
            const TYPE: ValueType = ValueType::$name;
        }

        impl sealed::Sealed for $type {
            fn zeroed(length: usize) -> Option<Vec<Self>> {
                bytemuck::try_zeroed_vec(length).ok()
            }

            fn bytes_mut(values: &mut [Self]) -> &mut [u8] {
                bytemuck::cast_slice_mut(values)
            }
        }
    )+};
}

value!(u8: U8, u16: U16, u32: U32, f32: F32);

/// A value for each cell of a rectangle, in memory.
///
/// ```
/// let grid = bitsweep::count(bitsweep::Board::from_bytes(2, 2, &[1, 0, 0, 0])?)?;
/// assert_eq!(Vec::from_iter(grid.rows()), [[0, 1], [1, 1]]);
/// # Ok::<(), bitsweep::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Grid<T = u8> {
    pub(crate) extent: Extent,
    pub(crate) values: Vec<T>,
}

impl<T: Value> Grid<T> {
    /// Returns the rectangle that the grid covers, in the input's coordinates.
    pub fn extent(&self) -> Extent {
        self.extent
    }

    /// Returns the values, row by row.
    pub fn values(&self) -> &[T] {
        &self.values
    }

    /// Converts the grid into its values, row by row.
    pub fn into_values(self) -> Vec<T> {
        self.values
    }

    /// Returns the rows, top first.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[T]> {
        let width = self.extent.width as usize;
        (0..self.extent.height as usize).map(move |y| &self.values[y * width..][..width])
    }
}
