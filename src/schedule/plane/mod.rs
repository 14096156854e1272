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
use self::pattern::{SIDE, SparsePattern};
use super::components;
use super::context::Context;
use super::whole_board::WholeBoard;
use crate::engine::{ComponentFilter, FilterPass, FilterPasses, Steps};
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
    let InputCells::Raster(raster) = input.cells else {
        unreachable!("only a filter of an RLE file is unbounded")
    };
    let one_pass = |steps| FilterPasses { sequence: vec![FilterPass::Steps(steps)], times: 1 };
    let steps = plan.steps.filter(|steps| steps.len() > 0);
    let passes = steps.map(one_pass).or(plan.passes);
    let mut pattern = SparsePattern::read(raster, [0, 0])?;
    for pass in passes.iter().flat_map(FilterPasses::iter) {
        pattern = match pass {
            _ if pattern.is_empty() => break,
            FilterPass::Steps(steps) => run_steps(pattern, steps.clone(), context, &info.name)?,
            FilterPass::Zoned(..) => unreachable!("a map has bounds"),
            FilterPass::Components(filter) => {
                filter_components(pattern, filter, context, &info.name)?
            }
        };
    }
    let has_steps = passes.is_some_and(|passes| passes.times > 0);
    let bounds = if has_steps { pattern.bounds() } else { info.extent };
    info.extent = job.options.region_in(&info)?.unwrap_or(bounds);
    check_size(info.extent.width, info.extent.height).map_err(|cause| {
        let region = flag_with("region", "X,Y,W,H");
        Error::input(&info.name, message![cause; "choose a part of it with ", region])
    })?;
    context.reporter.set_passes(0, 1);
    Ok(OpenedInput { cells: InputCells::Raster(pattern.into_raster(info.extent)), info, ..input })
}

/// Applies `sieve` or `fill` within the pattern's box, beyond which nothing changes.
fn filter_components(
    pattern: SparsePattern,
    filter: &ComponentFilter,
    context: Context<'_>,
    name: &str,
) -> Result<SparsePattern> {
    let side = SIDE as i128;
    let spans =
        pattern.bounds().spans().map(|cells| cells.start.div_euclid(side) * side..cells.end);
    let board = Extent::from_ranges(spans);
    check_size(board.width, board.height).map_err(|cause| Error::input(name, cause))?;
    let raster = components::filter(context, filter, board, pattern.into_raster(board))?;
    SparsePattern::read(raster, [board.x, board.y].map(|cell| cell / SIDE as i64))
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
