//! Applies a filter's steps. Each thread applies several steps to a tile while it is in the cache.

mod stencil;
mod window;

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::Ordering;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use self::stencil::StencilRule;
use super::window::count_type::with_count_type;
use super::{SimdLevel, out_of_line};
use crate::engine::StepTask;
use crate::engine::steps::{self, StepTile, StepTiling};
use crate::engine::tiles::TileSize;
use crate::error::Result;
use crate::grid::{BitRows, BitView, Edge, EdgeColumns, Halo, RowsMut};
use crate::workers::{self, lock};

/// Two copies of a tile of this size, with their halos, fit a core's L2 cache.
const TILE: TileSize = TileSize { columns: 8192, rows: 192 };
/// The maximum reach of a round of steps. More means fewer copies, but a larger halo to compute.
const ROUND_REACH: usize = 16;

/// Reused from one band to the next, since touching fresh memory costs as much as a step.
#[derive(Debug, Default)]
pub struct StepBuffers {
    /// The board before and after a round of steps.
    boards: [BitRows; 2],
    /// A pool of buffers for a tile: its cells, its next step and its valid bits.
    pool: Mutex<Vec<[BitRows; 3]>>,
}

/// Each step counts as `reported_rows` rows of progress.
pub fn run(
    level: SimdLevel,
    threads: usize,
    evolution: &StepTask<'_>,
    reported_rows: usize,
    result: RowsMut<'_>,
    StepBuffers { boards, pool }: &mut StepBuffers,
) -> Result<()> {
    let StepTask { steps, cells, progress, .. } = *evolution;
    let radii = steps.radii();
    let width = cells.width();
    let columns = TILE.columns.max(8 * radii.columns.next_multiple_of(64));
    let columns = width.div_ceil(width.div_ceil(columns)).next_multiple_of(512);
    let rows = (TILE.rows * TILE.columns / columns).max(2 * radii.rows);
    let size = TileSize { columns, rows }.shared([width, cells.height()], threads, 1 << 20);
    let is_whole = size.columns >= width && size.rows >= cells.height();
    // A tile that is the whole board wastes no work, so it needs rounds only to report progress.
    let round = if is_whole { 1024 } else { ROUND_REACH } / radii.rows.max(radii.columns);
    let tiling = StepTiling { columns: size.columns, rows: size.rows, steps: round as u64 };

    let rules: Vec<_> =
        steps.sequence.iter().map(|step| Some(StencilRule::new(step, step.stencil()?))).collect();
    steps::evolve(evolution, result, tiling, boards, |tiles| {
        let row_steps = reported_rows as u64 * tiles[0].steps.len();
        let results = workers::map_on(threads, tiles, |tile| {
            progress.check()?;
            let mut scratch = lock(pool).pop().unwrap_or_default();
            dispatch!(level.0, simd => run_tile(simd, &rules, tile, &mut scratch))?;
            lock(pool).push(scratch);
            Ok(())
        });
        progress.row_steps.fetch_add(row_steps, Ordering::Relaxed);
        results.into_iter().collect()
    })
}

fn run_tile<S: Simd>(
    simd: S,
    rules: &[Option<StencilRule>],
    mut tile: StepTile<'_>,
    [cells, next, valid]: &mut [BitRows; 3],
) -> Result<()> {
    let StepTile { steps, width, height, .. } = tile;
    let halo = steps.radii();
    let border = Border {
        edge: steps.edge,
        halo,
        sides: EdgeColumns::new(steps.edge, width, &(0..width), halo.columns),
    };
    let load = |target: &mut BitRows, plane: Option<BitView<'_>>| {
        target.reshape(width, height, halo)?;
        for (y, row) in target.inner_mut().into_rows().enumerate() {
            match plane {
                Some(plane) => tile.copy_row(plane, y, row),
                None => row.fill(!0),
            }
        }
        Ok(())
    };
    load(cells, Some(tile.cells))?;
    next.reshape(width, height, halo)?;
    // If only cells outside the board are missing, setting them is much faster than counting them.
    let sets_outside = tile.valid.is_none()
        && steps.sequence.iter().zip(rules).all(|(step, rule)| {
            !step.transition.needs_valid()
                || rule.as_ref().is_some_and(|rule| rule.takes_missing_as_set)
        });
    let valid = if tile.needs_valid() && !sets_outside {
        load(valid, tile.valid)?;
        border.fill(valid, 0..height, false);
        Some(valid.view())
    } else {
        None
    };
    let edge_cells = |rule: &Option<StencilRule>| {
        Some(rule.as_ref()?.find_edge_cells(simd, valid?, tile.valid.is_some()))
    };
    let edge_cells_by_rule: Vec<_> = rules.iter().map(edge_cells).collect();

    for ((index, step), steps_left) in steps.iter().zip((0..steps.len()).rev()) {
        let is_outside_set = sets_outside && step.transition.needs_valid();
        border.fill(cells, tile.live_rows(steps_left + 1), is_outside_set);
        let rows = tile.live_rows(steps_left);
        let board = cells.view();
        match &rules[index] {
            Some(rule) => rule.step(simd, board, rows.clone(), next),
            None => with_count_type!(step.footprint, T => {
                window::step::<S, T>(simd, step, board, valid, rows.clone(), next)
            }),
        }
        if let (Some(rule), Some(edge_cells)) = (&rules[index], &edge_cells_by_rule[index]) {
            let [start, end] =
                [rows.start, rows.end].map(|row| edge_cells.partition_point(|cells| cells.y < row));
            rule.correct(simd, board, &edge_cells[start..end], next);
        }
        if let Some(valid) = valid.filter(|_| tile.valid.is_some()) {
            out_of_line!(simd, {
                for y in rows.clone() {
                    let words = next.onward_mut(y).iter_mut().zip(valid.row(y));
                    words.for_each(|(cells, valid)| *cells &= valid);
                }
            });
        }
        std::mem::swap(cells, next);
    }
    let kept = cells.view().tile(&tile.kept[0], &tile.kept[1]);
    tile.result.iter_mut().enumerate().for_each(|(y, row)| row.copy_from_slice(kept.row(y)));
    Ok(())
}

/// Fills a tile's halo according to the edge rule. Twin of `shaders/load/border.wgsl`.
struct Border {
    edge: Edge,
    halo: Halo,
    sides: EdgeColumns,
}

impl Border {
    /// Fills in the halo beside these rows, and above and below the board. With `is_outside_set`,
    /// the cells next to the board that the edge rule leaves out are set.
    #[inline(never)]
    fn fill(&self, board: &mut BitRows, rows: Range<usize>, is_outside_set: bool) {
        let height = board.view().height() as isize;
        let stride = board.view().stride();
        let halo = self.halo.rows as isize;
        for row in board.padded_mut(rows.start as isize..rows.end as isize).chunks_exact_mut(stride)
        {
            self.sides.fill(row);
            if is_outside_set && self.edge == Edge::Zero {
                self.sides.set_adjacent(row);
            }
        }
        for y in (-halo..0).chain(height..height + halo) {
            match self.edge.row(y as i64, height as i64) {
                Some(from) => board.copy_row(from as isize, y),
                None => board.padded_mut(y..y + 1).fill(if is_outside_set { !0 } else { 0 }),
            }
        }
    }
}
