//! Loads a tile's cells onto the device from bits, points or a generator, and downloads them.

use std::ops::Range;

use super::BandWork;
use super::generate::RowGenerator;
use crate::engine::gpu::recording::{Recording, Upload};
use crate::engine::gpu::ring::Ring;
use crate::engine::gpu::shaders::Shader;
use crate::engine::gpu::shared::{Buffer, CELLS, LIST, Parameters, VALID};
use crate::engine::gpu::tile::{DeviceTile, QUAD};
use crate::engine::{BandBits, CellSource};
use crate::error::Result;
use crate::grid::{BitView, bits};
use crate::workers;

/// The number of bytes that one host thread unpacks at a time.
const UNPACK_BYTES: usize = 1 << 20;

/// Loads a tile of a band that is in host memory. It uploads `bits.valid` too, if there is one.
pub fn push_bits<'a>(
    ring: &mut Ring<'a>,
    tile: &DeviceTile,
    bits: BandBits<'a>,
    rows: Range<usize>,
) -> Result<()> {
    let columns = tile.corner[0] as usize..tile.corner[0] as usize + tile.width;
    if let Some(points) = bits.points {
        return ring.push(rasterize(tile, bits_of_points(tile, points, columns, rows)));
    }
    let boards = bits.boards.iter().enumerate().map(|(board, &cells)| (CELLS.nth(board), cells));
    for (buffer, plane) in boards.chain(bits.valid.map(|valid| (VALID, valid))) {
        push_plane(ring, tile, buffer, plane, rows.start)?;
    }
    Ok(())
}

/// Uploads a tile of one of a band's planes, from the band's row `top` on.
pub fn push_plane<'a>(
    ring: &mut Ring<'a>,
    tile: &DeviceTile,
    buffer: Buffer,
    plane: BitView<'a>,
    top: usize,
) -> Result<()> {
    ring.push(upload(tile, buffer, plane.rows(top as isize..(top + tile.height) as isize)))
}

/// Returns an upper bound on the recordings that load a tile of this size.
pub fn largest<'a>(task: &BandWork<'a>, tile: &DeviceTile) -> Recording<'a> {
    match task.band.source {
        CellSource::Generator(recipe) => {
            RowGenerator::of_band(task.plan, recipe, 0, 0..0).largest(tile)
        }
        CellSource::BandBits(BandBits { points: Some(points), .. }) => {
            rasterize(tile, vec![0; points.len().min((tile.width + 2) * (tile.height + 2))])
        }
        CellSource::BandBits(bits) => upload(tile, CELLS, bits.boards[0]),
    }
}

/// The device's margins may be wider than the band's. The excess is not written, and never used.
fn upload<'a>(tile: &DeviceTile, buffer: Buffer, plane: BitView<'a>) -> Recording<'a> {
    let margin = bits::words_for(tile.halo.columns);
    let words = bits::words_for(tile.width) + 2 * margin;
    let left_bytes = 16 * tile.margin() - 8 * margin;
    let halo = tile.halo.rows as isize;
    let left = tile.corner[0] as usize;
    let upload = Upload {
        rows: tile.texels().size[1],
        row_bytes: tile.row_bytes(),
        fill: Box::new(move |y, mut target| {
            let mut shifted = Vec::new();
            let row = if left.is_multiple_of(64) {
                &plane.onward(y as isize - halo)[plane.margin() - margin + left / 64..][..words]
            } else {
                shifted.resize(words, 0);
                plane.copy_shifted_row(left, y as isize - halo, margin, &mut shifted);
                &shifted
            };
            target
                .slice(left_bytes..left_bytes + 8 * words)
                .copy_from_slice(bytemuck::cast_slice(row));
        }),
    };
    let mut recording = Recording::default();
    match tile.is_texture {
        true => recording.upload_texture(tile.texels(), upload),
        false => recording.upload(buffer, 0, upload),
    }
    recording
}

/// Returns the bit index in the tile's buffer of each point in the tile or its halo.
fn bits_of_points(
    tile: &DeviceTile,
    points: &[[u32; 2]],
    columns: Range<usize>,
    rows: Range<usize>,
) -> Vec<u32> {
    let first_from = |x: usize, y: usize| {
        points.partition_point(|&[point_x, point_y]| (point_y as usize, point_x as usize) < (y, x))
    };
    let stride = tile.texels().stride;
    let margin = tile.margin();
    let bit = |&[x, y]: &[u32; 2]| {
        (((y as usize - rows.start) * stride + margin) * QUAD + x as usize - columns.start - 1)
            as u32
    };
    let in_row = |y| &points[first_from(columns.start, y)..first_from(columns.end + 2, y)];
    (rows.start..rows.end + 2).flat_map(in_row).map(bit).collect()
}

/// Atomics on textures are not portable, so the points are written to a buffer first.
fn rasterize<'a>(tile: &DeviceTile, bits: Vec<u32>) -> Recording<'a> {
    let points = bits.len() as u32;
    let parameters = Parameters { points, ..tile.parameters() };
    let mut recording = Recording::default();
    recording.upload(LIST, 0, Upload::words(bits));
    recording.clear(CELLS, tile.bytes());
    recording.dispatch(Shader::Rasterize.with(0), &[CELLS, LIST], parameters, points.into(), 20);
    recording.copy_to_texture(CELLS, tile.texels());
    recording
}

/// Downloads a tile's rows, without the halo above and below.
pub fn download<'a>(tile: &DeviceTile, buffer: Buffer) -> Recording<'a> {
    let mut recording = Recording::default();
    recording.download(buffer, tile.own_bytes());
    recording
}

/// Queues a [`download`] into `targets`, which receive each row from `first_word` on.
pub fn push_download<'a>(
    ring: &mut Ring<'a>,
    tile: DeviceTile,
    buffer: Buffer,
    first_word: usize,
    targets: Vec<&'a mut [u64]>,
) -> Result<()> {
    ring.push_then(download(&tile, buffer), move |sections| {
        unpack(&tile, sections[0], first_word, targets)
    })
}

/// Unpacks the bytes from [`download`], starting at `first_word` of each row.
pub fn unpack(tile: &DeviceTile, bytes: &[u8], first_word: usize, mut targets: Vec<&mut [u64]>) {
    let chunk_rows = UNPACK_BYTES.div_ceil(tile.row_bytes());
    let start = 16 * tile.margin() + 8 * first_word;
    let chunks = targets.chunks_mut(chunk_rows).zip(bytes.chunks(chunk_rows * tile.row_bytes()));
    workers::map(chunks, |(targets, chunk)| {
        for (target, row) in targets.iter_mut().zip(chunk.chunks(tile.row_bytes())) {
            target.copy_from_slice(bytemuck::cast_slice(&row[start..][..8 * target.len()]));
        }
    });
}
