//! The kinds of work that a run on random boards times, and at which sizes.

use super::work::{BenchResult, Work};
use crate::error::Result;
use crate::grid::{Shape, Window};
use crate::pipeline::Sweep;

const LIFE_STEPS: u64 = 200;

pub struct Entry {
    pub work: Work,
    /// The boards' sides, unless the user names them.
    pub sides: &'static [u64],
    /// Whether it also has the rows that only give scale: the reference, one thread, and the
    /// kernel with a thread a cell.
    pub has_all_rows: bool,
}

impl Entry {
    pub fn of(work: Work) -> Self {
        Self { work, sides: &[256, 1024, 4096, 16384], has_all_rows: true }
    }

    fn brief(work: Work, sides: &'static [u64]) -> Self {
        Self { work, sides, has_all_rows: false }
    }
}

/// From the work that crosses the bus the most for each operation, to that which does so the least.
pub fn standard() -> Result<Vec<Entry>> {
    let count = Sweep::count(Window::default());
    let disc = Sweep::count(Window::new(50)?.shape(Shape::Disc));
    let life = Sweep::filter(Window::default(), ["B3/S23".parse()?], LIFE_STEPS);
    let generated = Work { is_generated: true, ..Work::new(&count, Some(BenchResult::Stats)) };
    Ok(vec![
        Entry::of(Work::new(&count, None)),
        Entry::of(Work::new(&Sweep::squares(), None)),
        Entry::brief(Work::new(&count, Some(BenchResult::Heatmap)), &[4096, 16384, 65536]),
        Entry::brief(generated, &[4096, 16384, 65536, 262_144]),
        Entry::brief(Work::new(&disc, None), &[512, 2048, 8192]),
        Entry::brief(Work::new(&life, None), &[256, 1024, 4096, 16384]),
    ])
}
