//! Runs a filter on a plane without bounds, as Golly runs an RLE pattern.
//!
//! ```text
//! keep only the tiles of 64 × 64 cells that have a set cell
//! repeat:
//!     copy the surroundings of those tiles onto an ordinary board, side by side
//!     run as many steps there as the margins allow
//!     keep the tiles that have a set cell
//! ```
//!
//! So time and memory depend on the number of tiles, however far apart they drift.

mod atlas;
mod pattern;

use self::atlas::Atlas;
use self::pattern::SparsePattern;
use super::context::Context;
use super::whole_board::WholeBoard;
use crate::engine::Steps;
use crate::error::{Error, Result};
use crate::grid::{Board, Edge, Extent, check_size};
use crate::input::{InputCells, OpenedInput};
use crate::job::Job;
use crate::message::{flag, flag_with, message};
use crate::units::{byte_size, grouped};

/// Runs all the job's steps. Returns their result, cropped to the job's region if it has one.
pub fn evolve<'a>(
    job: &Job,
    input: OpenedInput<'a>,
    context: Context<'_>,
) -> Result<OpenedInput<'a>> {
    let mut info = input.info;
    let plan = job.resolve(&info, info.extent, u128::MAX, None)?.plan;
    let (Some(steps), InputCells::Raster(raster)) = (plan.steps, input.cells) else {
        unreachable!("only a filter of an RLE file is unbounded")
    };
    let has_steps = steps.len() > 0;
    let pattern = run_steps(SparsePattern::read(raster)?, steps, context, &info.name)?;
    let bounds = if has_steps { pattern.bounds() } else { info.extent };
    info.extent = job.options.region.unwrap_or(bounds);
    check_size(info.extent.width, info.extent.height).map_err(|cause| {
        let region = flag_with("region", "X,Y,W,H");
        Error::input(&info.name, message![cause; "choose a part of it with ", region])
    })?;
    context.reporter.set_passes(0, 1);
    Ok(OpenedInput { cells: InputCells::Raster(pattern.into_raster(info.extent)), info, ..input })
}

fn run_steps(
    mut pattern: SparsePattern,
    mut steps: Steps,
    context: Context<'_>,
    name: &str,
) -> Result<SparsePattern> {
    // With wrapped edges an atlas has no invalid cells, which would change a share.
    steps.edge = Edge::Wrap;
    let budget = context.steps_budget();
    let total = steps.len();
    let set_progress = |left: &Steps| context.reporter.set_passes(left.numbers.start, total);
    while steps.len() > 0 && !pattern.is_empty() {
        // Half of the budget is for the pattern before and after, and half for four atlases.
        if pattern.bytes() > budget / 4 {
            let done = grouped(steps.numbers.start);
            let size = byte_size(4 * pattern.bytes());
            return Err(Error::options(message![
                format!("{name}: after {done} steps, the pattern needs {size} of memory");
                "allow more with ", flag("memory"), ", or bound it with ", flag("edge")
            ]));
        }
        let radius = steps.radii().rows.max(steps.radii().columns);
        let (atlases, margin) = Atlas::cover(&pattern, radius, budget / 8);
        let batch = steps.take((margin / radius) as u64);
        let mut next = SparsePattern::default();
        for atlas in atlases {
            let board = atlas.pack(&pattern)?;
            let frame = Extent::new(0, 0, board.width() as u64, board.height() as u64);
            let mut board = WholeBoard::new(Board::raster(board), frame, false);
            board.run(context, batch.clone(), frame, &set_progress)?;
            atlas.unpack(Board::from_raster(board.into_raster())?.view(), &mut next);
        }
        pattern = next;
    }
    Ok(pattern)
}
