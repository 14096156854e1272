//! The engine that the others are checked against. It runs each operation's plain loops, with one
//! byte per cell, and shares no arithmetic with the other engines.

mod results;

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::Ordering;

use super::byte_cells::ByteCells;
use super::components::{reference_first_cells, reference_foreground};
use super::count::reference_counts;
use super::filter::reference_step;
use super::squares::reference_corners;
use crate::engine::components::{LabelledTile, Labelling};
use crate::engine::tiles::{self, BandTile, TileSize, split_range};
use crate::engine::{
    Band, BandBits, Engine, GridBuffers, Plan, Reductions, Stage, Step, StepTask, Totals, generate,
};
use crate::error::Result;
use crate::grid::{BitRows, BitView, RowsMut, bits};
use crate::workers::{self, lock};

/// The naive engine.
#[derive(Debug, Clone, Copy)]
pub struct Reference {
    pub threads: usize,
}

impl Engine for Reference {
    fn run(
        &mut self,
        plan: &Plan,
        band: &Band<'_>,
        grids: GridBuffers<'_>,
    ) -> Result<Vec<Reductions>> {
        generate::compute_band(plan, band, grids, self.threads, |band, bits, grids, threads| {
            run_layers(plan, band, bits, grids, threads)
        })
    }

    fn evolve(&mut self, evolution: &StepTask<'_>, result: RowsMut<'_>) -> Result<()> {
        let StepTask { cells, ref kept, progress, .. } = *evolution;
        let [mut board, mut next] = <[BitRows; 2]>::default();
        board.reshape(cells.width(), cells.height(), 0)?;
        next.reshape(cells.width(), cells.height(), 0)?;
        board.inner_mut().copy_from(cells);
        for (_, step) in evolution.steps.iter() {
            progress.check()?;
            let mut rows = next.inner_mut();
            let bands = rows.chunks(128).into_iter().zip(split_range(0..cells.height(), 128));
            workers::map_on(self.threads, bands, |(mut target, rows)| {
                for columns in split_range(0..cells.width(), 2048) {
                    step_tile(evolution, step, board.view(), &columns, &rows, &mut target);
                }
            });
            std::mem::swap(&mut board, &mut next);
            progress.row_steps.fetch_add(kept.len() as u64, Ordering::Relaxed);
        }
        result.copy_from(board.view().rows(kept.start as isize..kept.end as isize));
        Ok(())
    }

    fn label(
        &mut self,
        labelling: Labelling,
        band: BandBits<'_>,
        tiles: &mut [LabelledTile],
    ) -> Result<()> {
        workers::map_on(self.threads, tiles, |tile| label_tile(labelling, &band, tile));
        Ok(())
    }
}

fn label_tile(labelling: Labelling, band: &BandBits<'_>, tile: &mut LabelledTile) {
    let to_bytes = |plane: BitView<'_>| {
        ByteCells::new(&tile.columns, &tile.rows, labelling.halo(), |x, y| plane.get(x, y))
    };
    let cells = to_bytes(band.boards[0]);
    let valid = band.valid.map(to_bytes);
    let (foreground, isolated) = reference_foreground(labelling.foreground, &cells, valid.as_ref());
    let first_cells = reference_first_cells(&foreground, cells.width, labelling.connectivity);
    tile.clear();
    tile.set = cells.inner().map(u64::from).sum();
    tile.isolated = isolated;
    for (row, cells) in tile.foreground.inner_mut().into_rows().zip(foreground.chunks(cells.width))
    {
        row.fill(0);
        cells.iter().enumerate().for_each(|(x, &is_in)| bits::put(row, x, is_in));
    }
    tile.number_by_keys(foreground.len(), |x, y| first_cells[y * cells.width + x]);
}

fn run_layers(
    plan: &Plan,
    band: &Band<'_>,
    bits: BandBits<'_>,
    mut grids: GridBuffers<'_>,
    threads: usize,
) -> Vec<Reductions> {
    let size =
        TileSize { columns: 2048, rows: 128 }.shared([band.width, band.height], threads, 1 << 14);
    let mut sums = Reductions::empty_layers(plan, band);
    let mut values = grids.values.into_iter();
    for (layer, sum) in sums.iter_mut().enumerate() {
        let board = layer / plan.stages.len();
        let stage = &plan.stages[layer % plan.stages.len()];
        let places = stage.cut(band, 0..band.height, size);
        let tiles = tiles::cut(plan, band, values.next(), grids.anchors.take(), places);
        let sum = Mutex::new(sum);
        workers::map_on(threads, tiles, |tile| {
            let reductions = run_tile(plan, stage, &bits, board, tile);
            lock(&sum).merge(&reductions);
        });
    }
    sums
}

fn run_tile(
    plan: &Plan,
    stage: &Stage,
    bits: &BandBits<'_>,
    board: usize,
    mut tile: BandTile<'_>,
) -> Reductions {
    let to_bytes = |plane: BitView<'_>| {
        ByteCells::new(&tile.columns, &tile.rows, plan.halo(), |x, y| plane.get(x, y))
    };
    let cells = to_bytes(bits.boards[board]);
    let set = if plan.stats { cells.inner().map(u64::from).sum() } else { 0 };
    let mut totals = Totals { set, ..Totals::default() };
    let mut valid_counts = Vec::new();
    let counts = match stage {
        Stage::Cells => cells.inner().map(u32::from).collect(),
        Stage::Squares => {
            let (corners, sums) = reference_corners(&cells, &mut tile.anchors);
            totals = Totals::of_squares(sums, plan.stats);
            corners
        }
        Stage::Stencil { footprint, .. } => reference_counts(footprint, &cells),
        Stage::Window { footprints, .. } => {
            let Some(footprint) = &footprints.at(tile.columns.start, tile.grid_rows().start) else {
                return tile.without_results(plan, bits.boards[board]);
            };
            if let Some(valid) = bits.valid.filter(|_| stage.divides()) {
                valid_counts = reference_counts(footprint, &to_bytes(valid));
            }
            let mut counts = reference_counts(footprint, &cells);
            for (digit, &plane) in bits.boards[plan.boards..].iter().enumerate() {
                let repeats = reference_counts(footprint, &to_bytes(plane));
                counts.iter_mut().zip(repeats).for_each(|(count, more)| *count += more << digit);
            }
            counts
        }
        &Stage::Components { labelling, .. } => {
            let mut labelled = LabelledTile::default();
            labelled.reset(tile.columns, tile.rows);
            label_tile(labelling, bits, &mut labelled);
            return Reductions {
                borders: vec![labelled.border(tile.top).0],
                ..Reductions::default()
            };
        }
    };
    let mut sums =
        results::store(plan, stage, &counts, &valid_counts, bits.mask(plan, board), tile);
    sums.totals.merge(&totals);
    sums
}

/// Applies one step to a tile of the board. Row 0 of `target` is the first of `rows`.
fn step_tile(
    evolution: &StepTask<'_>,
    step: &Step,
    board: BitView<'_>,
    columns: &Range<usize>,
    rows: &Range<usize>,
    target: &mut RowsMut<'_>,
) {
    let edge = evolution.steps.edge;
    let to_bytes = |plane: Option<BitView<'_>>| {
        ByteCells::new(columns, rows, step.footprint.radii(), |x, y| {
            let x = edge.column(x as i64, board.width() as i64);
            let cell = x.zip(edge.row(y as i64, board.height() as i64));
            cell.is_some_and(|(x, y)| plane.is_none_or(|plane| plane.get(x as isize, y as isize)))
        })
    };
    let cells = to_bytes(Some(board));
    let next =
        reference_step(&step.transition, &step.footprint, &cells, &to_bytes(evolution.valid));
    for (y, row) in next.chunks(columns.len()).enumerate() {
        columns.clone().zip(row).for_each(|(x, &is_set)| bits::put(target.row(y), x, is_set));
    }
}
