//! Which cells a run covers, and which it must read for that.

use super::Job;
use super::operation::Properties;
use crate::error::{Error, Result};
use crate::grid::{Extent, check_size};
use crate::input::{InputCells, InputInfo, OpenedInput, PointInput};
use crate::message::{flag, flag_with, message};
use crate::units::grouped;

/// The rectangles of one run, in the input's coordinates.
#[derive(Debug, Clone, Copy)]
pub struct Bounds {
    /// The cells that get results.
    pub area: Extent,
    /// The cells that are treated as the board. For points, only those that the area depends on.
    pub frame: Extent,
}

/// What a run's outputs need for empty cells, from cheapest to costliest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Demand {
    /// Only their totals.
    Totals,
    /// A value for each.
    Grid,
    /// A file for each tile of them.
    Tiles,
}

impl Bounds {
    pub fn new(input: &OpenedInput<'_>, job: &Job, demand: Demand) -> Result<Self> {
        let InputInfo { name, extent: whole, .. } = &input.info;
        let properties = job.operation.properties();
        let region = job.options.region_in(&input.info)?;
        let mut area = region.unwrap_or(*whole);
        let points =
            if let InputCells::Points(points) = &input.cells { Some(points) } else { None };
        let is_endless = points.is_some_and(|points| is_endless(points, properties));
        let limit = if is_endless { area.reachable() } else { *whole };
        if job.options.bounds.is_some() {
            area = area.intersection(&limit);
            if area.cells() == 0 {
                return Err(Error::input(name, message!["has no cell within ", flag("bounds")]));
            }
        }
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
        let Some(list) = points else { return Ok(Self { area, frame: *whole }) };

        let frame = match region {
            Some(_) if is_endless => area.grown(properties.reach),
            Some(_) if !properties.edge.wraps_columns() => {
                area.grown(properties.reach).intersection(whole)
            }
            _ => *whole,
        };
        let visits_only_points =
            demand == Demand::Totals && properties.suits_points && !list.invert;
        // A huge box is refused if a stray point stretched it, but not if the user asked for it.
        let is_stretched = region.is_none() && !list.has_size && is_sparse(list, *whole, demand);
        if !visits_only_points && (is_stretched || check_size(frame.width, frame.height).is_err()) {
            let count = grouped(list.points.len());
            return Err(Error::options(message![
                format!("{name}: a dense grid of {frame} is too large for {count} points");
                "choose a part of it with ", flag_with("region", "X,Y,W,H")
            ]));
        }
        Ok(Self { area, frame })
    }

    /// Returns the area, with (0, 0) at the frame's first cell.
    pub fn area_in_frame(&self) -> Extent {
        let Self { area, frame } = *self;
        Extent { x: area.x.wrapping_sub(frame.x), y: area.y.wrapping_sub(frame.y), ..area }
    }
}

/// Whether the points lie on an endless empty plane, because no option depends on their bounds.
fn is_endless(list: &PointInput, properties: Properties<'_>) -> bool {
    !list.invert && !list.has_size && !properties.needs_board
}

/// Whether a box would take many seconds that the number of points does not justify. Each side has
/// a limit too, since a row or a tile has a fixed cost however thin it is.
fn is_sparse(list: &PointInput, area: Extent, demand: Demand) -> bool {
    let count = list.points.len() as u128;
    let [max_cells, max_columns, max_rows]: [u128; 3] = match demand {
        Demand::Totals => [1 << 38, 1 << 28, 1 << 26],
        Demand::Grid => [1 << 32, 1 << 28, 1 << 26],
        Demand::Tiles => [1 << 32, 1 << 20, 1 << 20],
    };
    area.cells() > max_cells.max(4096 * count)
        || area.width > max_columns.max(count)
        || area.height > max_rows.max(64 * count)
}
