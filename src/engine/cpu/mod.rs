//! The CPU engine: bit-parallel, on all cores, with the SIMD level chosen at run time.
//!
//! Every kernel is generic over the level and `#[inline(always)]`, closures too, so that it is
//! compiled once for each level inside the `dispatch!` that calls it.

mod bypass;
mod count;
mod level;
mod plane_blocks;
mod planes;
mod squares;
mod widen;
mod window;
mod window_rows;
mod window_steps;

pub use bypass::Bypass;
use fearless_simd::dispatch;
pub use level::SimdLevel;
pub use widen::widen_planes;
pub use window::add_steps;
pub use window_rows::add_to_blocks;
#[cfg(test)]
pub use window_steps::LEAST_PREFIX_RADIUS;

use super::pieces::{self, PieceSize};
use super::{Band, Engine, Grids, Job, Reductions, Task};
use crate::error::Result;
use crate::grid::{ValueType, Window};

/// The SIMD engine.
#[derive(Debug, Clone, Copy)]
pub struct Cpu {
    pub level: SimdLevel,
    /// 1 keeps to the caller's thread; more takes all the workers.
    pub threads: usize,
}

impl Cpu {
    pub fn best() -> Self {
        Self { level: SimdLevel::best(), threads: crate::workers::threads() }
    }
}

impl Engine for Cpu {
    fn run(&mut self, task: &Task, band: &Band<'_>, grids: Grids<'_>) -> Result<Reductions> {
        let window = task.cpu_wide_window();
        let size = match window {
            None => PieceSize { columns: planes::PIECE_COLUMNS, rows: 256 }.shared(
                band,
                self.threads,
                1 << 20,
            ),
            // A window's piece pays once for its halo, so it grows with the radius.
            Some(Window { radius, .. }) => {
                let columns = (8 * radius).next_multiple_of(512).max(4096);
                PieceSize { columns, rows: radius.max(128) }.shared(band, self.threads, 1 << 17)
            }
        };
        let pieces = pieces::cut(task, band, grids, size);
        let level = self.level.0;
        Ok(pieces::compute(task, band, pieces, self.threads, |piece| match (window, task.job) {
            (Some(window), _) if window.count_type() == ValueType::U32 => {
                dispatch!(level, simd => window::run::<_, u32>(simd, window, task, band, piece))
            }
            (Some(window), _) => {
                dispatch!(level, simd => window::run::<_, u16>(simd, window, task, band, piece))
            }
            (None, Job::Count(_)) => dispatch!(level, simd => count::run(simd, task, band, piece)),
            (None, Job::Squares) => dispatch!(level, simd => squares::run(simd, task, band, piece)),
        }))
    }
}
