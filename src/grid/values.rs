//! The values that a job gives its cells.

use super::Extent;
use crate::error::{Error, Result};

/// The type of a grid's values.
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
    /// The bytes in one value.
    pub fn size(self) -> usize {
        match self {
            Self::U8 => 1,
            Self::U16 => 2,
            Self::U32 | Self::F32 => 4,
        }
    }

    /// The smallest type that holds counts up to `largest`, and keeps its own largest for nodata.
    pub(crate) fn for_counts(largest: u32) -> Self {
        match largest {
            0..0xFF => Self::U8,
            0xFF..0xFFFF => Self::U16,
            _ => Self::U32,
        }
    }

    /// What a cell without data gets in a grid of counts: the type's largest value.
    pub(crate) fn nodata(self) -> u32 {
        u32::MAX >> (32 - 8 * self.size())
    }
}

/// A legend has room for no more.
pub(crate) const MOST_BREAKS: usize = 31;

/// Checks the limits between classes of values.
pub(crate) fn check_breaks(breaks: &[f64]) -> Result<()> {
    if breaks.is_sorted_by(|a, b| a < b)
        && breaks.iter().all(|limit| limit.is_finite())
        && breaks.len() <= MOST_BREAKS
    {
        return Ok(());
    }
    Err(Error::options(format_args!(
        "the breaks must be at most {MOST_BREAKS} numbers in ascending order, such as 10,40,60,90"
    )))
}

/// A grid's values, row by row. A cell without data has its type's largest value, or NaN.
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

    /// In the machine's byte order.
    pub(crate) fn bytes(self) -> &'a [u8] {
        match self {
            Self::U8(values) => values,
            Self::U16(values) => bytemuck::cast_slice(values),
            Self::U32(values) => bytemuck::cast_slice(values),
            Self::F32(values) => bytemuck::cast_slice(values),
        }
    }

    /// One value of any type. Every count is exact in an `f64`.
    pub(crate) fn get(self, index: usize) -> f64 {
        match self {
            Self::U8(values) => values[index].into(),
            Self::U16(values) => values[index].into(),
            Self::U32(values) => values[index].into(),
            Self::F32(values) => values[index].into(),
        }
    }
}

/// Reusable room for values of any type.
#[derive(Debug, Default)]
pub(crate) struct ValueBuffer(Vec<u8>);

const PAGE_BYTES: usize = 4096;

impl ValueBuffer {
    /// Grows if it must. What the bytes hold is arbitrary.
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

    /// The middle of a page. AMD's processors copy at under half speed to a place a few bytes further
    /// into its page than the source, which a short header would make of every write to a file.
    fn start(&self) -> usize {
        (PAGE_BYTES / 2).wrapping_sub(self.0.as_ptr().addr()) % PAGE_BYTES
    }
}

/// A Rust type that a grid's values can have: `u8`, `u16`, `u32` or `f32`.
pub trait Value: Copy + sealed::Sealed {
    /// Its name among the [`ValueType`]s.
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
#[derive(Debug, Clone, PartialEq)]
pub struct Grid<T = u8> {
    pub(crate) extent: Extent,
    pub(crate) values: Vec<T>,
}

impl<T: Value> Grid<T> {
    /// The cells that it covers, in the input's coordinates.
    pub fn extent(&self) -> Extent {
        self.extent
    }

    /// Every value, row by row.
    pub fn values(&self) -> &[T] {
        &self.values
    }

    /// Gives up every value, row by row.
    pub fn into_values(self) -> Vec<T> {
        self.values
    }

    /// The rows, top first.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[T]> {
        let width = self.extent.width as usize;
        (0..self.extent.height as usize).map(move |y| &self.values[y * width..][..width])
    }
}
