//! Which cells a run covers, and which it must read for that.

use super::input::{Cells, Input};
use super::job::Job;
use super::points::{Demand, PointList};
use crate::error::{Error, Result};
use crate::grid::{Extent, check_size};
use crate::message::{flag, flag_with, message};
use crate::output::Quantity;
use crate::units::grouped;

/// The rectangles of one run, in the input's coordinates.
#[derive(Debug, Clone, Copy)]
pub struct Bounds {
    /// What the results cover.
    pub area: Extent,
    /// What is treated as the board: for points, just what the area's results depend on.
    pub frame: Extent,
}

impl Bounds {
    pub fn new(
        input: &Input<'_>,
        job: &Job,
        region: Option<Extent>,
        demand: Demand,
    ) -> Result<Self> {
        let (whole, name) = (input.extent(), &input.name);
        let area = region.unwrap_or(whole);
        let points = if let Cells::Points(points) = &input.cells { Some(points) } else { None };
        let is_endless = points.is_some_and(|points| is_endless(points, job));
        let limit = if is_endless { area.reachable() } else { whole };
        if region.is_some() && area.intersection(&limit) != area {
            let fact = format!("{name}: the region of {area} is not within the board of {limit}");
            return Err(Error::options(
                match points.is_some_and(|points| !points.has_size) && !is_endless {
                    true => message![
                        fact;
                        "an edge rule, a fraction, a filter or inversion needs a board, which ",
                        flag("size"), " can widen"
                    ],
                    false => fact.into(),
                },
            ));
        }
        let frame = points.map_or(Ok(whole), |list| frame(list, input, job, region, demand))?;
        Ok(Self { area, frame })
    }

    /// The area, with (0, 0) at the frame's first cell.
    pub fn area_in_frame(&self) -> Extent {
        let Self { area, frame } = *self;
        Extent { x: area.x.wrapping_sub(frame.x), y: area.y.wrapping_sub(frame.y), ..area }
    }
}

/// Whether the points lie on an endless empty plane, since nothing gives their box a meaning.
fn is_endless(list: &PointList, job: &Job) -> bool {
    !list.invert && !list.has_size && !job.needs_board()
}

/// The cells that the region's results depend on. It fails if those are too many to visit.
fn frame(
    list: &PointList,
    input: &Input<'_>,
    job: &Job,
    region: Option<Extent>,
    demand: Demand,
) -> Result<Extent> {
    let whole = input.extent();
    let frame = match region {
        Some(area) if is_endless(list, job) => area.grown(job.reach()),
        Some(area) if !job.edge().wraps_columns() => area.grown(job.reach()).intersection(&whole),
        _ => whole,
    };
    if demand == Demand::Totals && job.quantity == Quantity::Corners && !list.invert {
        return Ok(frame);
    }
    // A box that the user named is wanted. One that a stray point stretched is not.
    let is_stretched = region.is_none() && !list.has_size && list.is_sparse(whole, demand);
    if is_stretched || check_size(frame.width, frame.height).is_err() {
        let (name, count) = (&input.name, grouped(list.points.len()));
        return Err(Error::options(message![
            format!("{name}: a dense grid of {frame} is too large for {count} points");
            "choose a part of it with ", flag_with("region", "X,Y,W,H")
        ]));
    }
    Ok(frame)
}
