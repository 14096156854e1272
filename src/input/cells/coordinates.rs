//! Converts stored numbers to the coordinates of cells.

use super::{CellSize, Number, NumberKind, Sample};
use crate::error::{Error, Result};
use crate::message::{flag, message};
use crate::workers;

/// The number of points that one thread converts at a time.
const TASK_POINTS: usize = 1 << 13;

/// Some rows of a table of numbers in memory.
pub struct CoordinateTable<'a> {
    pub bytes: &'a [u8],
    pub sample: Sample,
    /// The number of values in a row.
    pub stride: usize,
    /// For messages: the input's name, and the number of the first row.
    pub name: &'a str,
    pub first_row: usize,
}

impl CoordinateTable<'_> {
    /// Converts one column to one axis of `points`. Without a size, its numbers must be whole.
    pub fn read(
        &self,
        column: usize,
        size: Option<CellSize>,
        points: &mut [[i64; 2]],
        axis: usize,
    ) -> Result<()> {
        let tasks = points.chunks_mut(TASK_POINTS).zip((0..).step_by(TASK_POINTS));
        let results = workers::map(tasks, |(points, top)| {
            for (point, row) in points.iter_mut().zip(top..) {
                let value = self.value(row * self.stride + column);
                let is_single = self.sample.kind == NumberKind::Float && self.sample.bits == 32;
                let cell = match size {
                    Some(size) => size.cell_of(value, is_single),
                    None => value.to_integer(),
                };
                point[axis] = cell.ok_or_else(|| self.error(value, row, size))?;
            }
            Ok(())
        });
        results.into_iter().collect()
    }

    #[inline(always)]
    fn value(&self, index: usize) -> Number {
        match self.sample {
            Sample::DOUBLE => Number::Real(f64::from_le_bytes(self.bytes.as_chunks().0[index])),
            sample => sample.value_at(self.bytes, index),
        }
    }

    #[cold]
    fn error(&self, value: Number, row: usize, size: Option<CellSize>) -> Error {
        let cause = match size {
            Some(_) if value.is_nan() => "a coordinate is NaN".into(),
            Some(_) => format!("the cell of {value} is not within i64").into(),
            None => message![
                "a coordinate must be a whole number within i64, not ", value;
                "for decimals, give a cell's size with ", flag("cell")
            ],
        };
        Error::input(format_args!("{}, row {}", self.name, self.first_row + row), cause)
    }
}
