//! Runs a filter on a plane without bounds, as Golly runs an RLE pattern.
//!
//! ```text
//! keep only the tiles of 64 × 64 cells that have a set cell
//! repeat:
//!     copy the surroundings of those tiles onto an ordinary board, side by side
//!     take as many steps there as the margins allow
//!     keep the tiles that have a set cell
//! ```
//!
//! So time and memory follow the pattern, however far its parts drift from each other.

mod atlas;
mod pattern;

use std::borrow::Cow;

use self::atlas::Atlas;
use self::pattern::Pattern;
use super::engines::Engines;
use super::filter::DEFAULT_BYTES;
use super::held::{Held, Outcome};
use super::input::Cells;
use super::job::Job;
use super::report::Reporter;
use super::scheduler::Context;
use super::{Input, Sweep};
use crate::engine::Steps;
use crate::error::{Error, Result};
use crate::grid::{Board, Edge, Extent, check_size};
use crate::message::{flag, flag_with, message};
use crate::units::{byte_size, grouped};

/// Whether the job is a filter whose input may grow past its box.
pub fn is_unbounded(job: &Job, input: &Input<'_>) -> bool {
    let leaves_edge_open =
        job.filter.as_ref().is_some_and(|filter| !filter.window.has_edge && !filter.is_unbounded);
    // A map has edges, and so has a board whose dead cells may be the set ones.
    let is_pattern = input.geo().is_none()
        && !input.has_nodata()
        && !input.is_inverted
        && input.rules() == [None];
    leaves_edge_open && is_pattern && input.rle.as_ref().is_some_and(|header| header.edge.is_none())
}

/// A filter on a torus wraps, unless the caller chose an edge.
pub fn with_own_edge<'a>(sweep: &'a Sweep, input: &Input<'_>) -> Cow<'a, Sweep> {
    let mut sweep = Cow::Borrowed(sweep);
    if let Some(edge) = input.edge()
        && let Some(filter) = &mut sweep.to_mut().job.filter
        && !filter.window.has_edge
    {
        filter.window.edge = edge;
    }
    sweep
}

/// Takes all the steps. It gives their result, and the sweep that only writes that out.
pub fn evolve<'a>(
    sweep: &Sweep,
    input: Input<'a>,
    engines: &Engines,
    reporter: &Reporter,
) -> Result<(Sweep, Input<'a>)> {
    let (plan, _) = sweep.job.resolve(&input, input.extent, u128::MAX, false)?;
    let mut rest = sweep.clone();
    let (Some(filter), Some(steps), Cells::Raster(raster)) =
        (&mut rest.job.filter, plan.steps, input.cells)
    else {
        unreachable!("a filter of an RLE file")
    };
    if let Some(rule) = filter.rules.iter().find(|rule| rule.fills_empty_space()) {
        return Err(Error::input(
            &input.name,
            message![
                format!("lies on a plane without bounds, all of which {rule} would fill");
                "keep it to its box with ", flag_with("edge", "zero"), " or ", flag_with("edge", "wrap")
            ],
        ));
    }
    filter.is_unbounded = true;
    let has_steps = steps.len() > 0;
    let context = Context { engines, memory: sweep.memory, reporter };
    let pattern = take_steps(Pattern::read(raster)?, steps, context, &input.name)?;
    let own_box = if has_steps { pattern.bounds() } else { input.extent };
    let extent = rest.region.take().unwrap_or(own_box);
    check_size(extent.width, extent.height).map_err(|cause| {
        let part = flag_with("region", "X,Y,W,H");
        Error::input(&input.name, message![cause; "choose a part of it with ", part])
    })?;
    reporter.set_sweeps(0, 1);
    Ok((rest, Input { cells: Cells::Raster(pattern.into_raster(extent)), extent, ..input }))
}

fn take_steps(
    mut pattern: Pattern,
    mut steps: Steps,
    context: Context<'_>,
    name: &str,
) -> Result<Pattern> {
    // With wrapped edges an atlas has no invalid cells, which would change a share.
    steps.edge = Edge::Wrap;
    let budget = context.memory.unwrap_or(DEFAULT_BYTES);
    let total = steps.len();
    let set_done = |left: &Steps| context.reporter.set_sweeps(left.numbers.start, total);
    while steps.len() > 0 && !pattern.is_empty() {
        // Half of the budget is for the pattern before and after, and half for four atlases.
        if pattern.bytes() > budget / 4 {
            let (done, size) = (grouped(steps.numbers.start), byte_size(4 * pattern.bytes()));
            return Err(Error::options(message![
                format!("{name}: after {done} steps, the pattern needs {size} of memory");
                "allow more with ", flag("memory"), ", or bound it with ", flag("edge")
            ]));
        }
        let radius = steps.radii().rows.max(steps.radii().columns);
        let (atlases, margin) = Atlas::cover(&pattern, radius, budget / 8);
        let round = steps.take((margin / radius) as u64);
        let mut next = Pattern::default();
        for atlas in atlases {
            let board = atlas.draw(&pattern)?;
            let frame = Extent::new(0, 0, board.width() as u64, board.height() as u64);
            let held = Held::new(Board::raster(board), frame, None, false);
            let Outcome::Board(result) =
                held.evolve(context, round.clone(), frame, None, &set_done)?
            else {
                unreachable!("no sums were asked for")
            };
            atlas.collect(Board::from_raster(*result)?.view(), &mut next);
        }
        pattern = next;
    }
    Ok(pattern)
}
