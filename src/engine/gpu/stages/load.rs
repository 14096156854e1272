//! Puts a tile's cells on the device, from bits, from points or from a recipe, and brings them back.

use std::ops::Range;

use super::{BandWork, generate};
use crate::engine::gpu::recording::{Recording, Upload};
use crate::engine::gpu::ring::Ring;
use crate::engine::gpu::shaders::Shader;
use crate::engine::gpu::shared::{Buffer, CELLS, LIST, Parameters, VALID};
use crate::engine::gpu::tile::{QUAD, Tile};
use crate::engine::{Bits, Source};
use crate::error::Result;
use crate::grid::{BitView, bits};
use crate::workers;

/// The bytes that one thread unpacks at a time.
const RUN_BYTES: usize = 1 << 20;

/// Loads the tiles of one strip of rows, from left to right.
pub enum Loader<'a> {
    /// With the valid bits if they must go up, and the strip's rows.
    Bits(Bits<'a>, Range<usize>),
    Generator(generate::Strip<'a>),
}

impl<'a> Loader<'a> {
    pub fn new(task: BandWork<'a>, rows: Range<usize>) -> Self {
        match task.band.source {
            Source::Bits(bits) => Self::Bits(Bits { valid: task.validity.bits(), ..bits }, rows),
            Source::Generator(recipe) => {
                Self::Generator(generate::Strip::of_band(task.plan, recipe, task.band.top, rows))
            }
        }
    }

    pub fn load(&mut self, ring: &mut Ring<'a>, tile: &Tile) -> Result<()> {
        let (bits, rows) = match self {
            Self::Generator(strip) => return strip.draw(ring, tile),
            Self::Bits(bits, rows) => (*bits, rows.clone()),
        };
        let columns = tile.corner[0] as usize..tile.corner[0] as usize + tile.width;
        if let Some(points) = bits.points {
            return ring.push(rasterize(tile, bits_of_points(tile, points, [columns, rows])));
        }
        let boards =
            bits.boards.iter().enumerate().map(|(board, &cells)| (CELLS.nth(board), cells));
        let mut planes = boards.chain(bits.valid.map(|valid| (VALID, valid)));
        planes.try_for_each(|(buffer, plane)| {
            ring.push(upload(tile, buffer, plane.part(&columns, &rows)))
        })
    }
}

/// A recording as large as any that loads a tile of this size.
pub fn largest<'a>(task: &BandWork<'a>, tile: &Tile) -> Recording<'a> {
    match task.band.source {
        Source::Generator(recipe) => {
            generate::Strip::of_band(task.plan, recipe, 0, 0..0).largest(tile)
        }
        Source::Bits(Bits { points: Some(points), .. }) => {
            rasterize(tile, vec![0; points.len().min((tile.width + 2) * (tile.height + 2))])
        }
        Source::Bits(bits) => upload(tile, CELLS, bits.boards[0]),
    }
}

/// What the band's rows do not cover of the wider margins stays as it was: no result reads it.
fn upload<'a>(tile: &Tile, buffer: Buffer, plane: BitView<'a>) -> Recording<'a> {
    let (margin, halo) = (bits::words_for(tile.halo.columns), tile.halo.rows as isize);
    let (words, indent) =
        (bits::words_for(tile.width) + 2 * margin, 16 * tile.margin() - 8 * margin);
    let upload = Upload {
        rows: tile.texels().size[1],
        row_bytes: tile.row_bytes(),
        fill: Box::new(move |y, mut target| {
            let row = &plane.onward(y as isize - halo)[plane.margin() - margin..][..words];
            target.slice(indent..indent + 8 * words).copy_from_slice(bytemuck::cast_slice(row));
        }),
    };
    let mut recording = Recording::default();
    match tile.is_texture {
        true => recording.upload_texture(tile.texels(), upload),
        false => recording.upload(buffer, 0, upload),
    }
    recording
}

/// Each of the band's points that lies in the tile or its halo, as the number of its bit.
fn bits_of_points(
    tile: &Tile,
    points: &[[u32; 2]],
    [columns, rows]: [Range<usize>; 2],
) -> Vec<u32> {
    let first_from = |x: usize, y: usize| {
        points.partition_point(|&[point_x, point_y]| (point_y as usize, point_x as usize) < (y, x))
    };
    let (stride, margin) = (tile.texels().stride, tile.margin());
    let bit = |&[x, y]: &[u32; 2]| {
        (((y as usize - rows.start) * stride + margin) * QUAD + x as usize - columns.start - 1)
            as u32
    };
    let in_row = |y| &points[first_from(columns.start, y)..first_from(columns.end + 2, y)];
    (rows.start..rows.end + 2).flat_map(in_row).map(bit).collect()
}

/// Atomics on textures are not portable, so the points land in a buffer first.
fn rasterize<'a>(tile: &Tile, bits: Vec<u32>) -> Recording<'a> {
    let (mut recording, points) = (Recording::default(), bits.len() as u32);
    recording.upload(LIST, 0, Upload::words(bits));
    recording.clear(CELLS, tile.bytes());
    recording.dispatch(
        Shader::Rasterize.with(0),
        &[CELLS, LIST],
        Parameters { points, ..tile.parameters() },
        points.into(),
        20,
    );
    recording.copy_to_texture(CELLS, tile.texels());
    recording
}

/// Brings back a part's own cells.
pub fn download<'a>(part: &Tile, buffer: Buffer) -> Recording<'a> {
    let mut recording = Recording::default();
    recording.download(buffer, part.own_bytes());
    recording
}

/// Unpacks what [`download`] brought back, from this word of each row on.
pub fn copy_rows(part: &Tile, bytes: &[u8], first_word: usize, mut targets: Vec<&mut [u64]>) {
    let run_rows = RUN_BYTES.div_ceil(part.row_bytes());
    let runs = targets.chunks_mut(run_rows).zip(bytes.chunks(run_rows * part.row_bytes()));
    workers::map(runs, |(targets, run)| {
        for (target, row) in targets.iter_mut().zip(part.own_rows(run)) {
            target.copy_from_slice(&row[first_word..][..target.len()]);
        }
    });
}
