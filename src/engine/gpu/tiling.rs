//! Cuts a band into tiles, and each tile into the parts that a stage takes at a time.

use std::collections::VecDeque;
use std::sync::Mutex;

use super::compute::Compute;
use super::recording::{Load, Recording};
use super::ring::Ring;
use super::shared::CELLS;
use super::stages::{self, BandWork, TileStage, generate, load, totals};
use super::tile::{QUAD, Tile, most_rows};
use crate::engine::pieces::{self, Piece, PieceSize, spans};
use crate::engine::{Grids, Plan, Reductions, Source, Stage};
use crate::error::Result;

/// A part's buffers are at most this large, unless it is one row.
const PART_BYTES: u64 = 64 << 20;
/// Unpacking a part's values can start only when all of them are back.
const PART_READBACK_BYTES: u64 = 17 << 20;
/// With more instructions than this for each byte that comes back, the kernel takes longer than the
/// transfer. Such a part may read back more, since a small one has too few threads for a large card.
const COMPUTE_BOUND_OPERATIONS: u64 = 128;
const MOST_COLUMNS: usize = 1 << 20;
/// A window's tile is narrower, so that a part of it is many times as tall as a run of rows.
const MOST_WINDOW_COLUMNS: usize = 1 << 16;
/// A total counts up to two things for each of a tile's cells, in 32 bits.
pub const MOST_TILE_CELLS: usize = 1 << 30;

/// The largest tiles of a band that the device can take, wherever in the band they lie.
pub fn tile_size(task: &BandWork<'_>, compute: &Compute) -> Option<PieceSize> {
    let BandWork { plan, band, .. } = *task;
    let (halo, whole) = (plan.halo(), band.width.next_multiple_of(QUAD));
    let widest = match (task.slides(), plan.wants.values) {
        (true, true) => MOST_WINDOW_COLUMNS / 4,
        (true, false) => MOST_WINDOW_COLUMNS,
        (false, _) => MOST_COLUMNS,
    };
    let (widest, cells, is_whole) = match band.source {
        // Several tiles to a band let one go up while another is computed.
        Source::Bits(_) => {
            (widest, (band.width.saturating_mul(band.height) / 4).clamp(1 << 26, 1 << 28), false)
        }
        Source::Generator(recipe) => {
            let is_whole = generate::needs_whole_rows(plan, recipe)?;
            (
                if is_whole { MOST_COLUMNS } else { widest.min(generate::COLUMNS) },
                MOST_TILE_CELLS,
                is_whole,
            )
        }
    };
    let mut columns = whole.min(widest);
    let mut rows = band.height.div_ceil(band.height.div_ceil(cells / columns));
    while !(is_whole && columns < whole) {
        let tile = task.tile([worst_column(plan), band.top], [columns.min(band.width), rows]);
        if fits(task, &tile, compute) {
            return Some(PieceSize { columns, rows });
        }
        // Rows go first, which keeps transfers long, until the halo would outweigh them.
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
fn worst_column(plan: &Plan) -> u64 {
    plan.wants.blocks.map_or(0, |size| size.width as u64 - 1)
}

/// Whether the tile can be loaded, and one row of it taken through every stage.
fn fits(task: &BandWork<'_>, tile: &Tile, compute: &Compute) -> bool {
    let mut recordings = vec![load::largest(task, tile)];
    for stage in task.plan.stages.iter().filter(|_| task.plan.has_work()) {
        let part = TileStage {
            task: *task,
            stage,
            footprint: stages::widest(stage),
            tile: tile.part(0..1),
        };
        recordings.extend([
            part.record(0),
            totals::clear(task.plan, stage, 0),
            totals::download(task.plan, stage, 0),
        ]);
    }
    recordings.iter().all(|recording| recording.fits(compute))
}

/// The most rows of a tile that one recording should take.
pub fn part_rows(part: TileStage<'_>, compute: &Compute) -> usize {
    let worst_row = part.task.plan.wants.blocks.map_or(0, |size| size.height - 1);
    let suits = |recording: Recording<'_>| {
        let Load { back, operations, .. } = recording.load;
        let is_compute_bound = operations / COMPUTE_BOUND_OPERATIONS > back;
        let is_small = recording.largest_buffer() <= PART_BYTES
            && (back <= PART_READBACK_BYTES || is_compute_bound);
        is_small && recording.fits(compute) && recording.load.is_brief(compute)
    };
    most_rows(part.tile.height, |height| {
        let part = TileStage {
            tile: Tile { corner: [worst_column(part.task.plan), worst_row], height, ..part.tile },
            ..part
        };
        suits(part.record(0))
    })
}

/// For each column of tiles, one layer's pieces from the top down.
type Columns<'a> = Vec<VecDeque<Piece<'a>>>;

fn by_column<'a>(pieces: Vec<Piece<'a>>, size: PieceSize) -> Columns<'a> {
    let mut columns = Columns::new();
    for piece in pieces {
        let column = piece.columns.start / size.columns;
        columns.resize_with(columns.len().max(column + 1), VecDeque::new);
        columns[column].push_back(piece);
    }
    columns
}

pub fn run<'a>(
    ring: &mut Ring<'a>,
    task: BandWork<'a>,
    size: PieceSize,
    mut grids: Grids<'a>,
    sums: &'a [Mutex<Reductions>],
) -> Result<()> {
    let BandWork { plan, band, .. } = task;
    let (strips, across) = (spans(0..band.height, size.rows), (0..band.width, size.columns));
    let largest = task.tile([0, band.top], [size.columns.min(band.width), size.rows]);
    let heights: Vec<_> = plan
        .stages
        .iter()
        .map(|stage| {
            if !plan.has_work() {
                return size.rows;
            }
            part_rows(
                TileStage { task, stage, footprint: stages::widest(stage), tile: largest },
                &ring.device.compute,
            )
        })
        .collect();

    let mut values = grids.values.into_iter();
    let mut layers: Vec<Columns<'a>> = (0..plan.layers())
        .map(|layer| {
            let index = layer % plan.stages.len();
            let zones = strips.clone().flat_map(|rows| match &plan.stages[index] {
                Stage::Slide(slide) => {
                    slide.cut(band.top, rows).into_iter().map(|(rows, _)| rows).collect()
                }
                _ => vec![rows],
            });
            let rows = zones.flat_map(|rows| spans(rows, heights[index]));
            by_column(
                pieces::cut(
                    plan,
                    band,
                    (values.next(), grids.anchors.take()),
                    rows,
                    across.clone(),
                ),
                size,
            )
        })
        .collect();
    // A generated board's cells are cut as anchors are.
    let cell_rows = most_rows(size.rows, |rows| {
        load::download(&largest.part(0..rows), CELLS).fits(&ring.device.compute)
    });
    let mut cells = grids.cells.map(|cells| {
        let rows = strips.clone().flat_map(|rows| spans(rows, cell_rows));
        by_column(pieces::cut(plan, band, (None, Some(cells)), rows, across.clone()), size)
    });

    for rows in strips {
        let mut loader = load::Loader::new(task, rows.clone());
        for (column, columns) in spans(0..band.width, size.columns).enumerate() {
            let tile = task.tile(
                [columns.start as u64, band.top + rows.start as u64],
                [columns.len(), rows.len()],
            );
            let next_part = |pieces: &mut Columns<'a>| {
                let piece = pieces[column].pop_front_if(|piece| piece.rows.start < rows.end)?;
                Some((tile.part(piece.rows.start - rows.start..piece.rows.end - rows.start), piece))
            };
            loader.load(ring, &tile)?;
            while let Some((part, piece)) = cells.as_mut().and_then(next_part) {
                ring.push_then(load::download(&part, CELLS), move |sections| {
                    load::copy_rows(&part, sections[0], 0, piece.anchors);
                    Ok(())
                })?;
            }
            if !plan.has_work() {
                continue;
            }
            for (index, stage) in plan.stages.iter().enumerate() {
                for board in 0..plan.boards {
                    let layer = plan.layer(board, index);
                    let parts = std::iter::from_fn(|| next_part(&mut layers[layer]));
                    run_layer(ring, task, (stage, board), parts, &sums[layer])?;
                }
            }
        }
    }
    Ok(())
}

/// Runs one stage on one board of a tile that is on the device, a part at a time.
pub fn run_layer<'a>(
    ring: &mut Ring<'a>,
    task: BandWork<'a>,
    (stage, board): (&'a Stage, usize),
    parts: impl Iterator<Item = (Tile, Piece<'a>)>,
    sum: &'a Mutex<Reductions>,
) -> Result<()> {
    ring.push(totals::clear(task.plan, stage, board))?;
    for (tile, piece) in parts {
        let part = TileStage::new(task, stage, tile);
        ring.push_then(part.record(board), move |sections| {
            part.unpack(board, sections, piece, sum);
            Ok(())
        })?;
    }
    ring.push_then(totals::download(task.plan, stage, board), move |sections| {
        totals::unpack(task.plan, stage, sections[0], sum);
        Ok(())
    })
}
