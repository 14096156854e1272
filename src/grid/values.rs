//! The values that a job gives its cells.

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

    /// What a cell without data gets in a grid of counts: the type's largest value.
    pub(crate) fn nodata(self) -> u32 {
        u32::MAX >> (32 - 8 * self.size())
    }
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
