//! Cuts a band into tiles, and each tile into the rows that one dispatch takes.

use std::collections::VecDeque;
use std::sync::Mutex;

use super::compute::Compute;
use super::recording::Cost;
use super::ring::Ring;
use super::shared::{CELLS, VALID};
use super::stages::generate::RowGenerator;
use super::stages::{BandWork, TileStage, components, generate, load, totals};
use super::tile::{DeviceTile, QUAD, halve_until};
use crate::engine::tiles::{self, BandTile, TileSize, split_range};
use crate::engine::{BandBits, CellSource, GridBuffers, Plan, Reductions, Stage};
use crate::error::Result;
use crate::grid::FootprintMap;
use crate::workers::lock;

/// Keeps downloads small, since the host cannot start to unpack one until all of it has arrived.
const MAX_READBACK_BYTES: u64 = 17 << 20;
/// Above this many instructions per downloaded byte, the kernel takes longer than the transfer.
/// Such a dispatch is exempt from the readback limit, since a small one cannot fill a large GPU.
const COMPUTE_BOUND_OPERATIONS: u64 = 128;
const MAX_COLUMNS: usize = 1 << 20;
/// A window's tile is narrower, so that one dispatch covers many rows.
const MAX_WINDOW_COLUMNS: usize = 1 << 16;
/// Each cell adds up to 2 to a total, which must fit 32 bits.
pub const MAX_TILE_CELLS: usize = 1 << 30;

/// Returns the largest tile size that fits the device at every position in the band.
pub fn tile_size(task: &BandWork<'_>, compute: &Compute) -> Option<TileSize> {
    let BandWork { plan, band, .. } = *task;
    let halo = plan.halo();
    let whole = band.width.next_multiple_of(QUAD);
    let slides = plan.stages.iter().any(|stage| stage.sliding_footprints().is_some());
    let widest = match (slides, plan.requested.values) {
        _ if plan.labelling().is_some() => components::COLUMNS,
        (true, true) => MAX_WINDOW_COLUMNS / 4,
        (true, false) => MAX_WINDOW_COLUMNS,
        (false, _) => MAX_COLUMNS,
    };
    let (widest, cells, is_whole) = match band.source {
        // With several tiles per band, one is uploaded while another is computed.
        CellSource::BandBits(_) => {
            (widest, (band.width.saturating_mul(band.height) / 4).clamp(1 << 26, 1 << 28), false)
        }
        CellSource::Generator(recipe) => match generate::needs_whole_rows(plan, recipe)? {
            true => (MAX_COLUMNS, MAX_TILE_CELLS, true),
            false => (widest.min(generate::COLUMNS), MAX_TILE_CELLS, false),
        },
    };
    let mut columns = whole.min(widest);
    let mut rows = band.height.div_ceil(band.height.div_ceil(cells / columns));
    while !(is_whole && columns < whole) {
        let tile = task.tile([worst_column(plan), band.top], [columns.min(band.width), rows]);
        if fits(task, &tile, compute) {
            return Some(TileSize { columns, rows });
        }
        // Halve the height first, which keeps rows long, until the tile would be mostly halo.
        if rows > 16.max(2 * halo.rows) || (columns == QUAD || is_whole) && rows > 1 {
            rows = rows.div_ceil(2);
        } else if columns > QUAD {
            columns = (columns / 2).next_multiple_of(QUAD);
        } else {
            break;
        }
    }
    None
}

/// A tile touches the most blocks if it starts on a block's last cell.
pub fn worst_column(plan: &Plan) -> u64 {
    plan.requested.blocks.map_or(0, |size| size.width as u64 - 1)
}

/// Whether the device can load the tile, and run every stage on one row of it.
fn fits(task: &BandWork<'_>, tile: &DeviceTile, compute: &Compute) -> bool {
    load::largest(task, tile).fits(compute) && stages_fit(task, tile, compute)
}

pub fn stages_fit(task: &BandWork<'_>, tile: &DeviceTile, compute: &Compute) -> bool {
    let mut recordings = Vec::new();
    for stage in task.plan.stages.iter().filter(|_| task.plan.has_work()) {
        let work = TileStage::costliest(*task, stage, tile.rows(0..1));
        recordings.push(work.record());
        recordings.push(totals::clear(task.plan, stage, 0));
        recordings.push(totals::download(task.plan, stage, 0));
    }
    recordings.iter().all(|recording| recording.fits(compute))
}

/// Returns the maximum number of a tile's rows in one dispatch.
pub fn dispatch_rows(mut work: TileStage<'_>, compute: &Compute) -> usize {
    let worst_row = work.task.plan.requested.blocks.map_or(0, |size| size.height - 1);
    work.tile.corner = [worst_column(work.task.plan), worst_row];
    halve_until(work.tile.height, |height| {
        work.tile.height = height;
        let recording = work.record();
        let Cost { back, operations, .. } = recording.cost;
        let is_compute_bound = operations / COMPUTE_BOUND_OPERATIONS > back;
        (back <= MAX_READBACK_BYTES || is_compute_bound) && recording.suits_one_dispatch(compute)
    })
}

/// For each column of tiles, one layer's tiles from the top down.
type TileColumns<'a> = Vec<VecDeque<BandTile<'a>>>;

pub fn run<'a>(
    ring: &mut Ring<'a>,
    task: BandWork<'a>,
    size: TileSize,
    mut grids: GridBuffers<'a>,
    sums: &'a [Mutex<Reductions>],
) -> Result<()> {
    let BandWork { plan, band, .. } = task;
    let tile_rows = split_range(0..band.height, size.rows);
    let largest = task.tile([0, band.top], [size.columns.min(band.width), size.rows]);
    let height = |stage| match plan.has_work() {
        true => dispatch_rows(TileStage::costliest(task, stage, largest), &ring.device.compute),
        false => size.rows,
    };
    let heights: Vec<_> = plan.stages.iter().map(height).collect();

    if plan.stages.iter().filter_map(Stage::sliding_footprints).any(FootprintMap::varies_by_column)
    {
        let sizes = heights.iter().map(|&rows| TileSize { rows, ..size });
        return run_zones(ring, task, sizes, grids, sums);
    }

    let by_column = |values, anchors, places: Vec<_>| {
        let mut columns = TileColumns::new();
        columns.resize_with(band.width.div_ceil(size.columns), VecDeque::new);
        for output in tiles::cut(plan, band, values, anchors, places) {
            columns[output.columns.start / size.columns].push_back(output);
        }
        columns
    };
    let mut values = grids.values.into_iter();
    let mut layers: Vec<TileColumns<'a>> = (0..plan.layers())
        .map(|layer| {
            let index = layer % plan.stages.len();
            let cut = |rows| {
                plan.stages[index].cut(band, rows, TileSize { rows: heights[index], ..size })
            };
            by_column(
                values.next(),
                grids.anchors.take(),
                tile_rows.clone().flat_map(cut).collect(),
            )
        })
        .collect();
    // A generated board's cells are a bit plane like the anchors, so they use that field of a tile.
    let cell_rows = halve_until(size.rows, |rows| {
        load::download(&largest.rows(0..rows), CELLS).fits(&ring.device.compute)
    });
    let mut cells = grids.cells.map(|cells| {
        let cut = |rows| TileSize { rows: cell_rows, ..size }.cut(0..band.width, rows);
        by_column(None, Some(cells), tile_rows.clone().flat_map(cut).collect())
    });

    for rows in tile_rows {
        let mut generator = None;
        for (column, columns) in split_range(0..band.width, size.columns).enumerate() {
            let corner = [columns.start as u64, band.top + rows.start as u64];
            let tile = task.tile(corner, [columns.len(), rows.len()]);
            let next_rows = |outputs: &mut TileColumns<'a>| {
                let output = outputs[column].pop_front_if(|output| output.rows.start < rows.end)?;
                let within_tile = output.rows.start - rows.start..output.rows.end - rows.start;
                Some((tile.rows(within_tile), output))
            };
            match band.source {
                CellSource::BandBits(bits) => {
                    let bits = BandBits { valid: task.validity.bits, ..bits };
                    load::push_bits(ring, &tile, bits, rows.clone())?;
                }
                CellSource::Generator(recipe) => {
                    let start = || RowGenerator::of_band(plan, recipe, band.top, rows.clone());
                    generator.get_or_insert_with(start).generate(ring, &tile)?;
                }
            }
            while let Some((tile, output)) = cells.as_mut().and_then(next_rows) {
                load::push_download(ring, tile, CELLS, 0, output.anchors)?;
            }
            if !plan.has_work() {
                continue;
            }
            for (index, stage) in plan.stages.iter().enumerate() {
                for board in 0..plan.boards {
                    let layer = plan.layer(board, index);
                    let tiles = std::iter::from_fn(|| next_rows(&mut layers[layer]));
                    run_layer(ring, task, stage, board, tiles, &sums[layer])?;
                }
            }
        }
    }
    Ok(())
}

/// Runs windows that change along the rows. Each zone is uploaded as a tile of its own, since a
/// shader cannot start at just any column. `sizes` has the largest tile for each stage.
fn run_zones<'a>(
    ring: &mut Ring<'a>,
    task: BandWork<'a>,
    sizes: impl Iterator<Item = TileSize>,
    grids: GridBuffers<'a>,
    sums: &'a [Mutex<Reductions>],
) -> Result<()> {
    let BandWork { plan, band, .. } = task;
    let CellSource::BandBits(bits) = band.source else {
        unreachable!("a generated board is no map")
    };
    let mut values: Vec<_> = grids.values.into_iter().map(Some).collect();
    for ((index, stage), size) in plan.stages.iter().enumerate().zip(sizes) {
        for board in 0..plan.boards {
            let layer = plan.layer(board, index);
            let values = values.get_mut(layer).and_then(Option::take);
            for output in
                tiles::cut(plan, band, values, None, stage.cut(band, 0..band.height, size))
            {
                let corner = [output.columns.start as u64, output.grid_rows().start];
                let tile = task.tile(corner, [output.width(), output.height()]);
                load::push_plane(
                    ring,
                    &tile,
                    CELLS.nth(board),
                    bits.boards[board],
                    output.rows.start,
                )?;
                if let Some(valid) = task.validity.bits {
                    load::push_plane(ring, &tile, VALID, valid, output.rows.start)?;
                }
                run_layer(ring, task, stage, board, std::iter::once((tile, output)), &sums[layer])?;
            }
        }
    }
    Ok(())
}

/// Runs one stage on one board that is already on the device, with a dispatch for each of `tiles`.
pub fn run_layer<'a>(
    ring: &mut Ring<'a>,
    task: BandWork<'a>,
    stage: &'a Stage,
    board: usize,
    tiles: impl Iterator<Item = (DeviceTile, BandTile<'a>)>,
    sum: &'a Mutex<Reductions>,
) -> Result<()> {
    ring.push(totals::clear(task.plan, stage, board))?;
    for (tile, output) in tiles {
        match (TileStage::new(task, stage, tile), task.band.source) {
            (Some(work), _) => work.push(ring, board, output, sum)?,
            (None, CellSource::BandBits(bits)) => {
                lock(sum).merge(&output.without_results(task.plan, bits.boards[board]))
            }
            (None, CellSource::Generator(_)) => unreachable!("a generated board is no map"),
        }
    }
    ring.push_then(totals::download(task.plan, stage, board), move |sections| {
        totals::unpack(task.plan, stage, sections[0], sum)
    })
}
