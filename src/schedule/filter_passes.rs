//! Runs a filter as a sequence of passes over the whole board. Rules on components need that, and
//! so does a window that varies over a map.

use super::context::Context;
use super::{components, steps, zoned_step};
use crate::engine::{FilterPass, FilterPasses, Plan};
use crate::error::Result;
use crate::grid::{Extent, Raster};

/// The raster is all of `board`, and must support seeking.
pub fn run<'a>(
    context: Context<'_>,
    plan: &Plan,
    passes: &FilterPasses,
    board: Extent,
    mut raster: Raster<'a>,
) -> Result<Raster<'a>> {
    // The last part is the caller's copy of the result to the outputs.
    let parts = passes.times.saturating_mul(passes.sequence.len() as u64).saturating_add(1);
    for (pass, done) in passes.iter().zip(0..) {
        context.reporter.set_parts(done, parts);
        raster = match pass {
            FilterPass::Steps(steps) => steps::to_raster(context, plan, steps, board, raster)?,
            FilterPass::Components(filter) => components::filter(context, filter, board, raster)?,
            FilterPass::Zoned(transition, footprints) => {
                zoned_step::run(context, transition, footprints, plan.edge, board, raster)?
            }
        };
    }
    context.reporter.set_parts(parts - 1, parts);
    context.reporter.set_passes(0, 1);
    Ok(raster)
}
