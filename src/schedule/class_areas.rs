//! Adds up the ground area of each class of values, on a map whose cells differ in area.

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use crate::grid::{CellAreas, Values};
use crate::workers;

/// The number of cells that one thread classifies at a time.
const TASK_CELLS: usize = 1 << 18;

pub struct ClassAreas {
    pub areas: CellAreas,
    pub breaks: Vec<f64>,
}

impl ClassAreas {
    /// Returns the units of area in each class, for one layer's rows from `top` on.
    pub fn of_band(&self, values: Values<'_>, top: u64, width: usize) -> Vec<u64> {
        // A class starts at the first whole number that is not below its break.
        fn limits<T: TryFrom<u64> + Copy>(breaks: &[f64], nodata: T) -> Vec<T> {
            let starts =
                breaks.iter().map(|limit| T::try_from(limit.ceil() as u64).unwrap_or(nodata));
            starts.chain([nodata]).collect()
        }
        match values {
            Values::U8(values) => self.add_up(values, &limits(&self.breaks, u8::MAX), top, width),
            Values::U16(values) => self.add_up(values, &limits(&self.breaks, u16::MAX), top, width),
            Values::U32(values) => self.add_up(values, &limits(&self.breaks, u32::MAX), top, width),
            Values::F32(values) => {
                let limits = self.breaks.iter().map(|&limit| limit as f32).chain([f32::INFINITY]);
                self.add_up(values, &Vec::from_iter(limits), top, width)
            }
        }
    }

    /// Each class holds the values below its limit that no earlier class holds.
    fn add_up<T: Copy + PartialOrd + Sync>(
        &self,
        values: &[T],
        limits: &[T],
        top: u64,
        width: usize,
    ) -> Vec<u64> {
        let task_rows = TASK_CELLS.div_ceil(width);
        let tasks = values.chunks(task_rows * width).zip((top..).step_by(task_rows));
        let sums = workers::map(tasks, |(rows, top)| {
            let mut sums = vec![0; limits.len()];
            for (row, y) in rows.chunks(width).zip(top..) {
                for (columns, units) in self.areas.in_row(y, 0..width) {
                    let mut earlier = 0;
                    for (sum, &limit) in sums.iter_mut().zip(limits) {
                        let below = count_below(row, columns.clone(), limit);
                        *sum += (below - std::mem::replace(&mut earlier, below)) * units;
                    }
                }
            }
            sums
        });
        (0..limits.len()).map(|class| sums.iter().map(|task| task[class]).sum()).collect()
    }
}

fn count_below<T: Copy + PartialOrd>(row: &[T], columns: Range<usize>, limit: T) -> u64 {
    dispatch!(Level::new(), _ => {
        let mut count = 0_u32;
        for &value in &row[columns] {
            count += u32::from(value < limit);
        }
        count.into()
    })
}
