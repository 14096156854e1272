//! Writes a tile into a mapped upload buffer, once and in order.

use wgpu::WriteOnly;

use super::tile::{QUAD, Tile};
use crate::engine::Band;
use crate::engine::pieces::Piece;
use crate::error::{Error, Result};
use crate::grid::{BitView, bits};
use crate::workers;

/// So many threads fill a bus. More would only wait for it, while others have tiles to unpack.
const COPY_THREADS: usize = 6;
/// What repays waking a thread.
const LEAST_COPY_BYTES: usize = 128 << 10;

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
            let radius = window.radius as isize;
            let reaches = (-radius..=radius).map(|offset| window.reach(offset) as u32);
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
fn copy_rows(rows: BitView<'_>, tile: &Tile, piece: &Piece<'_>, target: WriteOnly<'_, [u8]>) {
    let halo = tile.task.job.halo();
    let margin = bits::words_for(halo);
    let first_word = rows.margin() + piece.columns.start / 64 - margin;
    let words = bits::words_for(piece.columns.len()) + 2 * margin;
    let (row_bytes, indent) = (16 * tile.stride(), 16 * tile.margin() - 8 * margin);

    let run_rows = (target.len() / COPY_THREADS).max(LEAST_COPY_BYTES).div_ceil(row_bytes);
    let tops = (piece.rows.start as isize - halo as isize..).step_by(run_rows);
    workers::map(runs(target, run_rows * row_bytes).into_iter().zip(tops), |(mut run, top)| {
        for (start, y) in (indent..run.len()).step_by(row_bytes).zip(top..) {
            let row = bytemuck::cast_slice(&rows.onward(y)[first_word..][..words]);
            run.slice(start..start + 8 * words).copy_from_slice(row);
        }
    });
}

/// Cuts mapped memory into runs of `length` bytes, and a shorter last one.
pub fn runs(mut target: WriteOnly<'_, [u8]>, length: usize) -> Vec<WriteOnly<'_, [u8]>> {
    let mut runs = Vec::new();
    while !target.is_empty() {
        let length = length.min(target.len());
        let (run, rest) = target.split_at(length);
        runs.push(run);
        target = rest;
    }
    runs
}
