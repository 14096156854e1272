//! Cuts a band into tiles, and each tile into the parts that a stage takes at a time.

use std::collections::VecDeque;
use std::sync::Mutex;

use super::Device;
use super::recording::Recording;
use super::ring::Ring;
use super::stages::{self, BandWork, TileStage, generate, load, slide, totals};
use super::tile::{QUAD, Tile, most_rows};
use crate::engine::pieces::{self, Piece, PieceSize, spans};
use crate::engine::{Grids, Plan, Reductions, Source, Stage};
use crate::error::Result;

/// A part's buffers are at most this large, unless it is one row.
const PART_BYTES: u64 = 64 << 20;
/// Unpacking a part's values can start only when all of them are back.
const PART_READBACK_BYTES: u64 = 17 << 20;
/// Some drivers cut long loops short, and one thread of `window_ranks` walks a whole row.
const MOST_COLUMNS: usize = 1 << 20;

/// The largest tiles of a band that the device can take, wherever in the band they lie.
pub fn tile_size(task: &BandWork<'_>, device: &Device) -> Option<PieceSize> {
    let BandWork { plan, band, .. } = *task;
    let (halo, whole) = (plan.halo(), band.width.next_multiple_of(QUAD));
    // A window's part should be a whole run of rows tall.
    let widest = match task.slides() {
        true => ((PART_BYTES as usize / 4) / slide::run_rows(halo) as usize)
            .next_multiple_of(QUAD)
            .min(1 << 16),
        false => MOST_COLUMNS,
    };
    let (widest, cells, is_whole) = match band.source {
        // Several tiles to a band let one go up while another is computed.
        Source::Bits(_) => {
            (widest, (band.width.saturating_mul(band.height) / 4).clamp(1 << 26, 1 << 28), false)
        }
        Source::Generator(recipe) => {
            let is_whole = generate::needs_whole_rows(plan, recipe)?;
            (if is_whole { MOST_COLUMNS } else { widest.min(generate::COLUMNS) }, 1 << 29, is_whole)
        }
    };
    let mut columns = whole.min(widest);
    let mut rows = band.height.div_ceil(band.height.div_ceil(cells / columns));
    while !(is_whole && columns < whole) {
        let tile = task.tile([worst_column(plan), band.top], [columns.min(band.width), rows]);
        if fits(task, &tile, device) {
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
fn fits(task: &BandWork<'_>, tile: &Tile, device: &Device) -> bool {
    let mut recordings = vec![load::largest(task, tile), slide::ranks_of_tile(task, tile)];
    for stage in &task.plan.stages {
        let part = TileStage {
            task: *task,
            stage,
            footprint: stages::widest(stage),
            tile: tile.part(0..1),
        };
        recordings.extend([
            part.prepare(),
            part.record(0),
            totals::clear(task, stage, 0),
            totals::download(task, stage, 0),
        ]);
    }
    recordings.iter().all(|recording| recording.fits(device))
}

/// The most rows of a tile that one recording should take.
fn part_rows(part: TileStage<'_>, device: &Device) -> usize {
    let worst_row = part.task.plan.wants.blocks.map_or(0, |size| size.height - 1);
    let suits = |recording: Recording<'_>| {
        let is_small =
            recording.largest_buffer() <= PART_BYTES && recording.load.back <= PART_READBACK_BYTES;
        is_small && recording.fits(device) && recording.load.is_brief(device)
    };
    most_rows(part.tile.height, |height| {
        let part = TileStage {
            tile: Tile { corner: [worst_column(part.task.plan), worst_row], height, ..part.tile },
            ..part
        };
        suits(part.prepare()) && suits(part.record(0))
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

/// `bare` is the plan without its reductions, for a host that only makes values.
pub fn run<'a>(
    ring: &mut Ring<'a>,
    task: BandWork<'a>,
    size: PieceSize,
    mut grids: Grids<'a>,
    (sums, bare): (&'a [Mutex<Reductions>], &'a Plan),
) -> Result<()> {
    let BandWork { plan, band, .. } = task;
    let (strips, across) = (spans(0..band.height, size.rows), (0..band.width, size.columns));
    let largest = task.tile([0, band.top], [size.columns.min(band.width), size.rows]);
    let heights: Vec<_> = plan
        .stages
        .iter()
        .map(|stage| {
            part_rows(
                TileStage { task, stage, footprint: stages::widest(stage), tile: largest },
                ring.device,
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
    let cell_rows =
        most_rows(size.rows, |rows| generate::download(&largest.part(0..rows)).fits(ring.device));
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
                ring.push_then(generate::download(&part), move |sections| {
                    generate::copy_rows(&part, sections[0], piece.anchors);
                    Ok(())
                })?;
            }
            if !plan.has_work() {
                continue;
            }
            ring.push(slide::ranks_of_tile(&task, &tile))?;
            for (index, stage) in plan.stages.iter().enumerate() {
                (0..plan.boards)
                    .try_for_each(|board| ring.push(totals::clear(&task, stage, board)))?;
                // Each part goes through every board, so that they share the counts of valid cells.
                for board in (0..plan.boards).cycle() {
                    let layer = plan.layer(board, index);
                    let Some((tile, piece)) = next_part(&mut layers[layer]) else { break };
                    let part = TileStage::new(task, stage, tile);
                    if board == 0 {
                        ring.push(part.prepare())?;
                    }
                    ring.push_then(part.record(board), move |sections| {
                        part.unpack(board, sections, piece, &sums[layer], bare)
                    })?;
                }
                for board in 0..plan.boards {
                    ring.push_then(totals::download(&task, stage, board), move |sections| {
                        totals::unpack(&task, stage, sections[0], &sums[plan.layer(board, index)]);
                        Ok(())
                    })?;
                }
            }
        }
    }
    Ok(())
}
