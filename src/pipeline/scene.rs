//! Which cells a run covers, and by which route it gets at them.

use std::borrow::Cow;

use super::input::{Cells, Input};
use super::job::Job;
use super::rasterize::{self, SortedPoints};
use crate::engine::{Plan, Stage};
use crate::error::{Error, Result};
use crate::generate::Generator;
use crate::grid::{BitRows, Board, Edge, Extent, Raster, check_size};
use crate::message::{flag, flag_with, message};
use crate::output::Quantity;
use crate::units::grouped;

/// The rectangles of one run, in the input's coordinates.
#[derive(Debug, Clone, Copy)]
pub struct Scene {
    /// What the results cover.
    pub area: Extent,
    /// What is treated as the board: for points, just what the area's results depend on.
    pub frame: Extent,
}

pub enum Route<'a> {
    /// Bands are views of a board in memory.
    InPlace(Cow<'a, Board>),
    /// Bands are cut from `area` of a raster. If it was made from `points`, the engine gets those.
    Streamed { raster: Box<Raster<'a>>, area: Extent, points: Option<SortedPoints> },
    /// The engines draw the cells.
    Generated(Generator),
    /// Only the cells next to a point are looked at.
    Scattered(SortedPoints),
}

impl Scene {
    /// `wants_grid` says that an output needs every cell.
    pub fn new(
        input: &Input<'_>,
        job: &Job,
        region: Option<Extent>,
        wants_grid: bool,
    ) -> Result<Self> {
        let (whole, name) = (input.extent(), &input.name);
        let area = region.unwrap_or(whole);
        // Points lie on an endless empty plane, unless something gives their box a meaning.
        let is_endless =
            matches!(input.cells, Cells::Points { invert: false, has_size: false, .. })
                && !job.needs_board();
        let limit = if is_endless { area.reachable() } else { whole };
        if region.is_some() && area.intersection(&limit) != area {
            let is_box =
                matches!(input.cells, Cells::Points { has_size: false, .. }) && !is_endless;
            let fact = format!("{name}: the region of {area} is not within the board of {limit}");
            return Err(Error::options(match is_box {
                true => message![
                    fact;
                    "an edge rule, a fraction, a filter or inversion needs a board, which ",
                    flag("size"), " can widen"
                ],
                false => fact.into(),
            }));
        }
        let Cells::Points { points, invert, has_size } = &input.cells else {
            return Ok(Self { area, frame: whole });
        };

        let frame = match region {
            Some(_) if is_endless => area.grown(job.reach()),
            Some(_) if !job.edge().wraps_columns() => area.grown(job.reach()).intersection(&whole),
            _ => whole,
        };
        if wants_grid || job.quantity != Quantity::Corners || *invert {
            // A box that the user named is wanted. One that a stray point stretched is not.
            let most: u128 = if wants_grid { 1 << 32 } else { 1 << 38 };
            let is_sparse =
                area.cells() > most.max(4096 * points.len() as u128) || area.width > 1 << 28;
            if check_size(frame.width, frame.height).is_err()
                || is_sparse && region.is_none() && !has_size
            {
                let count = grouped(points.len());
                return Err(Error::options(message![
                    format!("{name}: a dense grid of {frame} is too large for {count} points");
                    "choose a part of it with ", flag_with("region", "X,Y,W,H")
                ]));
            }
        }
        Ok(Self { area, frame })
    }

    /// Whether a bitmap of the frame takes no more memory than the points do.
    fn is_compact(&self, points: usize) -> bool {
        let Extent { width, height, .. } = self.frame;
        width.max(height) < 1 << 31
            && BitRows::bytes(width as usize, height as usize, 1) <= 16 * points as u64 + (1 << 17)
    }

    fn scatters(&self, input: &Input<'_>, plan: &Plan, wants_grid: bool) -> bool {
        matches!(&input.cells, Cells::Points { points, invert: false, .. }
            if plan.stages == [Stage::Corners] && !wants_grid && !self.is_compact(points.len()))
    }

    pub fn route<'a>(
        &self,
        input: Input<'a>,
        plan: &Plan,
        wants_grid: bool,
        on_gpu: bool,
    ) -> Result<Route<'a>> {
        let Self { area, frame } = *self;
        let scatters = self.scatters(&input, plan, wants_grid);
        let streamed = |raster, points| {
            let (x, y) = (area.x.wrapping_sub(frame.x), area.y.wrapping_sub(frame.y));
            Route::Streamed { raster: Box::new(raster), area: Extent { x, y, ..area }, points }
        };
        let in_memory = |board: Cow<'a, Board>| {
            let halo_serves = plan.halo() == 1.into()
                && plan.edge == Edge::Zero
                && !plan.needs_valid()
                && plan.steps.is_none();
            if halo_serves && area == frame {
                Route::InPlace(board)
            } else {
                streamed(Board::raster(board), None)
            }
        };
        let Input { name, notes, cells, .. } = input;
        Ok(match cells {
            Cells::Board(board) => in_memory(board),
            Cells::Raster(raster) => streamed(raster, None),
            Cells::Generator(generator) => Route::Generated(generator),
            Cells::Points { points, invert, .. } => {
                let gpu_rasterizes = on_gpu && plan.stages == [Stage::Corners] && !invert;
                if scatters {
                    Route::Scattered(SortedPoints::new(points, frame, &name, &notes))
                } else if self.is_compact(points.len()) && !gpu_rasterizes && !invert {
                    in_memory(Cow::Owned(rasterize::to_board(&points, frame, &name, &notes)?))
                } else {
                    let sorted = SortedPoints::new(points, frame, &name, &notes);
                    streamed(sorted.raster(invert), gpu_rasterizes.then_some(sorted))
                }
            }
        })
    }
}
