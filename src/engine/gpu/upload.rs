//! Writes a tile into a mapped upload buffer, once and in order.

use wgpu::WriteOnly;

use super::tile::{QUAD, Tile};
use crate::engine::Band;
use crate::engine::pieces::Piece;
use crate::error::{Error, Result};
use crate::grid::{BitView, bits};
use crate::workers;

/// What one thread copies at a time.
const COPY_BYTES: usize = 1 << 20;

/// The band's points that lie in a piece or its halo, with `[0, 0]` at that halo's first cell.
pub fn points_of(points: &[[u32; 2]], piece: &Piece<'_>) -> impl Iterator<Item = [usize; 2]> {
    let (left, top, width) = (piece.columns.start, piece.rows.start, piece.columns.len());
    let first_from = move |x: usize, y: usize| {
        points.partition_point(|&[point_x, point_y]| (point_y as usize, point_x as usize) < (y, x))
    };
    (top..piece.rows.end + 2)
        .flat_map(move |y| &points[first_from(left, y)..first_from(left + width + 2, y)])
        .map(move |&[x, y]| [x as usize - left, y as usize - top])
}

/// Fills the buffer and unmaps it.
pub fn fill(buffer: &wgpu::Buffer, tile: &Tile, band: &Band<'_>, piece: &Piece<'_>) -> Result<()> {
    let mut view = buffer.get_mapped_range_mut(..).map_err(Error::gpu)?;
    let [parameters, list, cells] = tile.uploads().map(|(_, offset, _)| offset as usize);
    let mut write = |offset: usize, bytes: &[u8]| {
        view.slice(offset..offset + bytes.len()).copy_from_slice(bytes)
    };
    write(parameters, bytemuck::bytes_of(&tile.parameters()));

    if let Some(points) = band.points {
        let bit = |[x, y]: [usize; 2]| ((y * tile.stride() + tile.margin()) * QUAD + x - 1) as u32;
        write(list, bytemuck::cast_slice(&points_of(points, piece).map(bit).collect::<Vec<_>>()));
    } else {
        if let Some(window) = tile.window() {
            let reaches = (0..=window.radius).map(|offset| window.reach(offset as isize) as u32);
            write(list, bytemuck::cast_slice(&reaches.collect::<Vec<_>>()));
        }
        let planes = [Some(band.cells), band.valid.filter(|_| tile.task.has_nodata)];
        let length = tile.rows_bytes() as usize;
        for (index, rows) in planes.into_iter().flatten().enumerate() {
            let start = cells + index * length;
            copy_rows(rows, tile, piece, view.slice(start..start + length));
        }
    }
    drop(view);
    buffer.unmap();
    Ok(())
}

/// What the band's rows do not cover of the wider margins stays as it was: no result reads it.
fn copy_rows(rows: BitView<'_>, tile: &Tile, piece: &Piece<'_>, mut target: WriteOnly<'_, [u8]>) {
    let halo = tile.task.job.halo();
    let margin = bits::words_for(halo);
    let first_word = rows.margin() + piece.columns.start / 64 - margin;
    let words = bits::words_for(piece.columns.len()) + 2 * margin;
    let (row_bytes, indent) = (16 * tile.stride(), 16 * tile.margin() - 8 * margin);

    let run_rows = COPY_BYTES.div_ceil(row_bytes);
    let mut runs = Vec::new();
    while !target.is_empty() {
        let length = target.len().min(run_rows * row_bytes);
        let (run, rest) = target.split_at(length);
        runs.push((
            piece.rows.start as isize - halo as isize + (runs.len() * run_rows) as isize,
            run,
        ));
        target = rest;
    }
    workers::map(runs, |(top, mut run)| {
        for (start, y) in (indent..run.len()).step_by(row_bytes).zip(top..) {
            let row = bytemuck::cast_slice(&rows.onward(y)[first_word..][..words]);
            run.slice(start..start + 8 * words).copy_from_slice(row);
        }
    });
}
