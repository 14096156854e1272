//! Moves a filter's board to the device and back: whole if it fits, and otherwise in tiles.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::Ordering;

use super::Kernel;
use super::compute::Compute;
use super::recording::{FillRow, Recording, Upload, buffer_bytes};
use super::ring::Ring;
use super::shared::{Buffer, CELLS, VALID};
use super::stages::rule::Stepper;
use super::stages::{BandWork, TileStage, generate, load};
use super::tile::QUAD;
use super::tiling::{self, MAX_TILE_CELLS};
use crate::engine::steps::{StepTile, StepTiling};
use crate::engine::tiles::{BandTile, split_range};
use crate::engine::{GeneratedArea, Progress, Reductions, StepTask};
use crate::error::Result;
use crate::grid::{BitView, Halo, bits};

/// wgpu does not report a card's memory. This limit fits a card with 2 GiB.
const MAX_BYTES: u64 = 1800 << 20;
const MAX_COLUMNS: usize = 1 << 20;
/// The maximum size of one upload or download.
const TRANSFER_BYTES: u64 = 16 << 20;

/// Returns one tile if the board fits the device, or else large tiles that are at most half halo.
pub fn tiling(evolution: &StepTask<'_>, kernel: Kernel, compute: &Compute) -> Option<StepTiling> {
    let StepTask { steps, cells, valid, .. } = *evolution;
    let (width, height) = (cells.width(), cells.height());
    let fits = |size: [usize; 2]| {
        let bytes = Stepper::new(steps, size, kernel, valid.is_some()).bytes(compute);
        size[0] <= 2 * MAX_COLUMNS && bytes.is_some_and(|bytes| bytes <= MAX_BYTES)
    };
    let mut columns = width.next_multiple_of(QUAD).min(MAX_COLUMNS);
    let mut rows = height;
    let mut step_count = steps.len();
    loop {
        let Halo { columns: across, rows: down } = steps.reach(step_count);
        let grown = |kept: usize, reach: usize, whole: usize| {
            if kept < whole { kept + 2 * reach } else { whole }
        };
        let size = [grown(columns, across.next_multiple_of(64), width), grown(rows, down, height)];
        let is_mostly_halo = size[1] > 2 * rows || across > columns / 2 && columns < width;
        if is_mostly_halo && step_count > 1 {
            step_count = step_count.div_ceil(2);
        } else if fits(size) {
            return Some(StepTiling { columns, rows, steps: step_count });
        } else if rows > 1 && (rows > columns / 16 || columns == QUAD) {
            rows = rows.div_ceil(2);
        } else if columns > QUAD {
            columns = (columns / 2).next_multiple_of(QUAD);
        } else {
            return None;
        }
    }
}

/// Uploads or generates one tile, applies its steps, and downloads or reduces the result.
pub struct DeviceStepTile<'a> {
    step_tile: &'a StepTile<'a>,
    stepper: Stepper<'a>,
    /// The rows of one upload or download.
    transfer_rows: usize,
}

impl<'a> DeviceStepTile<'a> {
    pub fn new(step_tile: &'a StepTile<'a>, kernel: Kernel, compute: &Compute) -> Self {
        let size = [step_tile.width, step_tile.height];
        let stepper = Stepper::new(step_tile.steps, size, kernel, step_tile.valid.is_some());
        let bytes = TRANSFER_BYTES.min(compute.limits.max_buffer_size / 2) as usize;
        Self { step_tile, stepper, transfer_rows: (bytes / stepper.tile.row_bytes()).max(1) }
    }

    pub fn upload(&self, ring: &mut Ring<'a>) -> Result<()> {
        let StepTile { cells, valid, .. } = *self.step_tile;
        for (buffer, plane) in [(CELLS, cells)].into_iter().chain(valid.map(|valid| (VALID, valid)))
        {
            for rows in split_range(0..self.step_tile.height, self.transfer_rows) {
                ring.push(self.upload_rows(rows, buffer, plane))?;
            }
        }
        Ok(())
    }

    fn upload_rows(&self, rows: Range<usize>, buffer: Buffer, plane: BitView<'a>) -> Recording<'a> {
        let step_tile = self.step_tile;
        let tile = &self.stepper.tile;
        let left_bytes = 16 * tile.margin();
        let words = bits::words_for(tile.width);
        let top = rows.start;
        let fill: FillRow<'a> = Box::new(move |y, mut target| {
            // `copy_row` reads its output, which mapped memory does not allow.
            let mut row = vec![0; words];
            step_tile.copy_row(plane, top + y, &mut row);
            target
                .slice(left_bytes..left_bytes + 8 * words)
                .copy_from_slice(bytemuck::cast_slice(&row));
        });
        let upload = Upload { rows: rows.len(), row_bytes: tile.row_bytes(), fill };
        let mut recording = Recording::default();
        recording.reserve(buffer, tile.bytes());
        recording.upload(buffer, tile.rows(rows).own_bytes().start, upload);
        recording
    }

    /// Generates a tile of whole rows, of a board that starts at `first_row` of the recipe's area.
    pub fn generate(
        &self,
        ring: &mut Ring<'a>,
        recipe: &'a GeneratedArea,
        first_row: i64,
    ) -> Result<()> {
        let board_row = |y: usize| {
            let row = recipe.area.y + first_row + self.step_tile.board_row(y) as i64;
            Some(row.rem_euclid(recipe.sampler.height as i64) as u64)
        };
        let halo = || std::iter::repeat_n(None, self.stepper.tile.halo.rows);
        let rows = halo().chain((0..self.step_tile.height).map(board_row)).chain(halo());
        generate::RowGenerator::of_rows(recipe, rows.collect()).generate(ring, &self.stepper.tile)
    }

    /// A tall, narrow board may leave no room for the generator state of each row.
    pub fn can_generate(&self, recipe: &GeneratedArea, compute: &Compute) -> bool {
        let tile = &self.stepper.tile;
        let generating = generate::RowGenerator::of_rows(recipe, Vec::new()).largest(tile);
        let generator_bytes = buffer_bytes([&generating]).saturating_sub(tile.bytes());
        let has_room =
            self.stepper.bytes(compute).is_some_and(|bytes| bytes + generator_bytes <= MAX_BYTES);
        generate::is_worth_generating(recipe) && generating.fits(compute) && has_room
    }

    /// Applies all the steps. Each one adds `rows` to the progress.
    pub fn step(&self, ring: &mut Ring<'a>, progress: &'a Progress, rows: usize) -> Result<()> {
        let live_rows = |steps_left| self.step_tile.live_rows(steps_left);
        for (recording, steps) in self.stepper.recordings(&ring.device.compute, live_rows) {
            progress.check()?;
            ring.push_then(recording, move |_| {
                progress.row_steps.fetch_add(rows as u64 * steps, Ordering::Relaxed);
            })?;
        }
        Ok(())
    }

    /// `result` has a slice for each row that the tile keeps.
    pub fn download(
        &self,
        ring: &mut Ring<'a>,
        result: impl IntoIterator<Item = &'a mut [u64]>,
    ) -> Result<()> {
        let mut result = result.into_iter();
        let [columns, rows] = self.step_tile.kept.clone();
        let board = CELLS.nth(self.stepper.last_board());
        split_range(rows, self.transfer_rows).try_for_each(|rows| {
            let tile = self.stepper.tile.rows(rows);
            let targets: Vec<_> = result.by_ref().take(tile.height).collect();
            load::push_download(ring, tile, board, columns.start / 64, targets)
        })
    }

    /// On a very wide board, even one row of small blocks may not fit a buffer.
    pub fn can_reduce(&self, task: &BandWork<'_>, compute: &Compute) -> bool {
        let mut tile = self.stepper.tile;
        tile.corner = [tiling::worst_column(task.plan), 0];
        tiling::stages_fit(task, &tile, compute)
    }

    /// Runs the plan's only stage on the kept rows, the first of which is grid row `top`.
    pub fn reduce(
        &self,
        ring: &mut Ring<'a>,
        task: BandWork<'a>,
        top: u64,
        sum: &'a Mutex<Reductions>,
    ) -> Result<()> {
        let mut kept = self.stepper.tile.rows(self.step_tile.kept[1].clone());
        kept.corner = [0, top];
        let stage = &task.plan.stages[0];
        let dispatch_rows =
            tiling::dispatch_rows(TileStage::costliest(task, stage, kept), &ring.device.compute);
        for rows in split_range(0..kept.height, MAX_TILE_CELLS / kept.width) {
            let tiles =
                split_range(rows, dispatch_rows).map(|rows| (kept.rows(rows), BandTile::default()));
            tiling::run_layer(ring, task, stage, self.stepper.last_board(), tiles, sum)?;
        }
        Ok(())
    }
}
