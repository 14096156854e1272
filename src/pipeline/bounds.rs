//! Which cells a run covers, and which it must read for that.

use super::input::{Cells, Input};
use super::job::Job;
use crate::error::{Error, Result};
use crate::grid::Extent;
use crate::message::{flag, message};

/// The rectangles of one run, in the input's coordinates.
#[derive(Debug, Clone, Copy)]
pub struct Bounds {
    /// What the results cover.
    pub area: Extent,
    /// What is treated as the board: for points, just what the area's results depend on.
    pub frame: Extent,
}

/// How much a run's outputs make of empty cells, from least to most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Demand {
    /// Only their sums.
    Totals,
    /// A value for each.
    Grid,
    /// A file for each few.
    Tiles,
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
        let is_endless = points.is_some_and(|points| points.is_endless(job));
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
        let frame = points.map_or(Ok(whole), |points| points.frame(input, job, region, demand))?;
        Ok(Self { area, frame })
    }

    /// The area, with (0, 0) at the frame's first cell.
    pub fn area_in_frame(&self) -> Extent {
        let Self { area, frame } = *self;
        Extent { x: area.x.wrapping_sub(frame.x), y: area.y.wrapping_sub(frame.y), ..area }
    }
}
