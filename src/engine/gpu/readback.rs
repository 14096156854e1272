//! Reads a tile's results out of a mapped read-back buffer, each byte once.

use std::sync::Mutex;

use super::tile::{FIRST_BIN, QUAD, Tile};
use crate::engine::cpu::{Bypass, add_steps, widen_planes};
use crate::engine::pieces::{Piece, PieceSize};
use crate::engine::{Band, Histogram, Job, Reductions, SimdLevel, Totals};
use crate::error::{Error, Result};
use crate::grid::{Block, BlockRows, Window};
use crate::workers::{self, lock};

/// The cells that one thread unpacks at a time.
const RUN_CELLS: usize = 1 << 19;

/// Empties the buffer into the piece's grids and the band's reductions, and unmaps it.
pub fn unpack(
    buffer: &wgpu::Buffer,
    tile: &Tile,
    band: &Band<'_>,
    piece: Piece<'_>,
    reductions: &Mutex<Reductions>,
) -> Result<()> {
    let view = buffer.get_mapped_range(..).map_err(Error::gpu)?;
    let [totals, blocks, firsts, grid] =
        tile.readbacks().map(|(_, offset, length)| &view[offset as usize..][..length as usize]);
    lock(reductions).totals.merge(&read_totals(tile, bytemuck::cast_slice(totals)));
    if let Some(rows) = &mut lock(reductions).blocks {
        add_blocks(tile, bytemuck::cast_slice(blocks), rows);
    }
    match tile.window() {
        _ if grid.is_empty() => {}
        Some(window) => unpack_steps(tile, window, band, bytemuck::cast_slice(firsts), grid, piece),
        None => unpack_planes(tile, grid, piece),
    }
    drop(view);
    buffer.unmap();
    Ok(())
}

fn read_totals(tile: &Tile, totals: &[u32]) -> Totals {
    let histogram = Histogram::new(0, &totals[FIRST_BIN..][..tile.bins()]);
    Totals {
        histogram,
        ..Totals::of_squares(std::array::from_fn(|index| totals[index].into()), tile.task.stats)
    }
}

fn add_blocks(tile: &Tile, blocks: &[[u32; 4]], rows: &mut BlockRows) {
    let [across, down] = tile.blocks;
    for (parts, row) in blocks.chunks(across.count).zip(down.first..) {
        for (block, &[low, high, cells, max]) in
            rows.row_mut(row)[across.first as usize..].iter_mut().zip(parts)
        {
            block.merge(Block {
                sum: u64::from(high) << 32 | u64::from(low),
                cells: cells.into(),
                max,
            });
        }
    }
}

fn unpack_steps(
    tile: &Tile,
    window: Window,
    band: &Band<'_>,
    firsts: &[u32],
    steps: &[u8],
    piece: Piece<'_>,
) {
    let (left, top, columns) = (piece.columns.start, piece.rows.start, tile.quads() * QUAD);
    let rows = tile.run_rows();
    let size = PieceSize { columns: (RUN_CELLS / rows).next_multiple_of(1024), rows };
    workers::map(piece.cut(&tile.task, size), |run| {
        let (x, width) = (run.columns.start - left, run.columns.len());
        let first_row = &firsts[(run.rows.start - top) / rows * columns + x..][..width];
        add_steps(window, &tile.task, band, run, first_row, |y| {
            let row = &steps[(y - top) * tile.step_bytes() * columns + x..];
            (&row[..width], (tile.step_bytes() == 2).then(|| &row[columns..][..width]))
        });
    });
}

fn unpack_planes(tile: &Tile, grid: &[u8], mut piece: Piece<'_>) {
    let (row_bytes, words) = (grid.len() / tile.height, tile.quads() * QUAD / 64);
    let (level, no_bits) = (SimdLevel::best(), vec![0; words]);
    let run_rows = RUN_CELLS.div_ceil(tile.width);
    workers::map(
        piece.values.chunks_mut(run_rows).zip(grid.chunks(run_rows * row_bytes)),
        |(targets, run)| {
            let bypass = Bypass::when(tile.task.wants.uncached);
            for (values, row) in targets.iter_mut().zip(run.chunks(row_bytes)) {
                let mut planes = planes_of(row);
                if tile.task.job == Job::Squares {
                    planes[3] = &no_bits;
                }
                widen_planes(level, planes, values, bypass.as_ref());
            }
        },
    );
    for (anchors, row) in piece.anchors.iter_mut().zip(grid.chunks(row_bytes)) {
        anchors.copy_from_slice(&planes_of(row)[3][..anchors.len()]);
    }
}

fn planes_of(row: &[u8]) -> [&[u64]; 4] {
    let length = row.len() / 4;
    std::array::from_fn(|plane| bytemuck::cast_slice(&row[plane * length..][..length]))
}
