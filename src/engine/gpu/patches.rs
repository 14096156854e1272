//! Takes a rule's board to the device and back, whole if it fits and else in patches.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::Ordering;

use super::Kernel;
use super::compute::Compute;
use super::recording::{Recording, Upload, buffer_bytes};
use super::ring::Ring;
use super::shared::{Buffer, CELLS, VALID};
use super::stages::rule::Stepper;
use super::stages::{BandWork, TileStage, generate, load};
use super::tile::{QUAD, Tile};
use super::tiling::{self, MOST_TILE_CELLS};
use crate::engine::pieces::{Piece, spans};
use crate::engine::steps::{Patch, Tiling};
use crate::engine::{Evolution, Generated, Progress, Reductions};
use crate::error::Result;
use crate::grid::{BitView, Halo, bits};

/// wgpu does not tell how much memory a card has. This much fits one of 2 GiB.
const MOST_BYTES: u64 = 1800 << 20;
const MOST_COLUMNS: usize = 1 << 20;
/// What goes up or comes back in one submission.
const TRANSFER_BYTES: u64 = 16 << 20;

/// The whole board if the device holds it. Else large patches, of which at most half is halo.
pub fn tiling(evolution: &Evolution<'_>, kernel: Kernel, compute: &Compute) -> Option<Tiling> {
    let Evolution { steps, cells, valid, .. } = *evolution;
    let (width, height) = (cells.width(), cells.height());
    let fits = |size: [usize; 2]| {
        let bytes = Stepper::new(steps, size, kernel, valid.is_some()).bytes(compute);
        size[0] <= 2 * MOST_COLUMNS && bytes.is_some_and(|bytes| bytes <= MOST_BYTES)
    };
    let (mut columns, mut rows, mut length) =
        (width.next_multiple_of(QUAD).min(MOST_COLUMNS), height, steps.len());
    loop {
        let Halo { columns: across, rows: down } = steps.reach(length);
        let grown = |kept: usize, reach: usize, whole: usize| {
            if kept < whole { kept + 2 * reach } else { whole }
        };
        let size = [grown(columns, across.next_multiple_of(64), width), grown(rows, down, height)];
        let is_mostly_halo = size[1] > 2 * rows || across > columns / 2 && columns < width;
        if is_mostly_halo && length > 1 {
            length = length.div_ceil(2);
        } else if fits(size) {
            return Some(Tiling { columns, rows, steps: length });
        } else if rows > 1 && (rows > columns / 16 || columns == QUAD) {
            rows = rows.div_ceil(2);
        } else if columns > QUAD {
            columns = (columns / 2).next_multiple_of(QUAD);
        } else {
            return None;
        }
    }
}

/// One patch's stay on the device.
pub struct Visit<'a> {
    patch: &'a Patch<'a>,
    stepper: Stepper<'a>,
    /// The rows of one upload or download.
    transfer_rows: usize,
}

impl<'a> Visit<'a> {
    pub fn new(patch: &'a Patch<'a>, kernel: Kernel, compute: &Compute) -> Self {
        let size = [patch.width, patch.height];
        let stepper = Stepper::new(patch.steps, size, kernel, patch.valid.is_some());
        let bytes = TRANSFER_BYTES.min(compute.limits.max_buffer_size / 2) as usize;
        Self { patch, stepper, transfer_rows: (bytes / stepper.tile.row_bytes()).max(1) }
    }

    pub fn upload(&self, ring: &mut Ring<'a>) -> Result<()> {
        let (patch, tile) = (self.patch, &self.stepper.tile);
        let valid = patch.valid.map(|valid| (VALID, valid));
        for (buffer, plane) in [(CELLS, patch.cells)].into_iter().chain(valid) {
            spans(0..tile.height, self.transfer_rows)
                .try_for_each(|rows| ring.push(upload(patch, tile, rows, buffer, plane)))?;
        }
        Ok(())
    }

    /// What draws the patch, which is as wide as its board. That starts in this row of the area.
    fn strip(&self, recipe: &'a Generated, first_row: i64) -> generate::Strip<'a> {
        let board_row = |y: usize| {
            let row = recipe.area.y + first_row + self.patch.board_row(y) as i64;
            Some(row.rem_euclid(recipe.sampler.height as i64) as u64)
        };
        let halo = || std::iter::repeat_n(None, self.stepper.tile.halo.rows);
        let rows = halo().chain((0..self.patch.height).map(board_row)).chain(halo());
        generate::Strip::of_rows(recipe, rows.collect())
    }

    /// A tall and narrow board may leave no room for each of its rows' generators.
    pub fn can_draw(&self, recipe: &Generated, compute: &Compute) -> bool {
        let tile = &self.stepper.tile;
        let drawing = generate::Strip::of_rows(recipe, Vec::new()).largest(tile);
        let generator_bytes = buffer_bytes([&drawing]).saturating_sub(tile.bytes());
        let has_room =
            self.stepper.bytes(compute).is_some_and(|bytes| bytes + generator_bytes <= MOST_BYTES);
        generate::is_worth_drawing(recipe) && drawing.fits(compute) && has_room
    }

    pub fn draw(&self, ring: &mut Ring<'a>, recipe: &'a Generated, first_row: i64) -> Result<()> {
        self.strip(recipe, first_row).draw(ring, &self.stepper.tile)
    }

    /// Each step counts as so many rows of progress.
    pub fn step(&self, ring: &mut Ring<'a>, progress: &'a Progress, rows: usize) -> Result<()> {
        let live_rows = |steps_left| self.patch.live_rows(steps_left);
        for (recording, steps) in self.stepper.recordings(&ring.device.compute, live_rows) {
            progress.check()?;
            ring.push_then(recording, move |_| {
                progress.row_steps.fetch_add(rows as u64 * steps, Ordering::Relaxed);
                Ok(())
            })?;
        }
        Ok(())
    }

    /// `result` has a slice for each row that the patch keeps.
    pub fn download(
        &self,
        ring: &mut Ring<'a>,
        result: impl IntoIterator<Item = &'a mut [u64]>,
    ) -> Result<()> {
        let (mut result, [columns, rows]) = (result.into_iter(), self.patch.kept.clone());
        let (board, first_word) = (CELLS.nth(self.stepper.last_board()), columns.start / 64);
        spans(rows, self.transfer_rows).try_for_each(|rows| {
            let part = self.stepper.tile.part(rows);
            let targets: Vec<_> = result.by_ref().take(part.height).collect();
            ring.push_then(load::download(&part, board), move |sections| {
                load::copy_rows(&part, sections[0], first_word, targets);
                Ok(())
            })
        })
    }

    /// Runs a plan's one stage on the kept rows, the first of which is the grid's row `top`.
    pub fn reduce(
        &self,
        ring: &mut Ring<'a>,
        task: BandWork<'a>,
        top: u64,
        sum: &'a Mutex<Reductions>,
    ) -> Result<()> {
        let kept = Tile { corner: [0, top], ..self.stepper.tile.part(self.patch.kept[1].clone()) };
        let stage = &task.plan.stages[0];
        let part_rows = tiling::part_rows(TileStage::new(task, stage, kept), &ring.device.compute);
        for rows in spans(0..kept.height, MOST_TILE_CELLS / kept.width) {
            let parts = spans(rows, part_rows).map(|rows| (kept.part(rows), Piece::default()));
            tiling::run_layer(ring, task, (stage, self.stepper.last_board()), parts, sum)?;
        }
        Ok(())
    }
}

fn upload<'a>(
    patch: &'a Patch<'_>,
    tile: &Tile,
    rows: Range<usize>,
    buffer: Buffer,
    plane: BitView<'a>,
) -> Recording<'a> {
    let (mut recording, indent, words) =
        (Recording::default(), 16 * tile.margin(), bits::words_for(tile.width));
    let (top, offset) = (rows.start, tile.part(rows.clone()).own_bytes().start);
    recording.reserve(buffer, tile.bytes());
    recording.upload(
        buffer,
        offset,
        Upload {
            rows: rows.len(),
            row_bytes: tile.row_bytes(),
            fill: Box::new(move |y, mut target| {
                // Mapped memory cannot be read, which joining bits needs.
                let mut row = vec![0; words];
                patch.copy_row(plane, top + y, &mut row);
                target
                    .slice(indent..indent + 8 * words)
                    .copy_from_slice(bytemuck::cast_slice(&row));
            }),
        },
    );
    recording
}
