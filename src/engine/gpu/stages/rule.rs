//! Many steps of a rule. A patch goes up once, moves between two buffers, and comes back once.

use std::sync::atomic::Ordering;

use super::slide::{self, PlaneBuffers, SlideDispatch};
use crate::engine::gpu::recording::{Recording, Upload};
use crate::engine::gpu::ring::Ring;
use crate::engine::gpu::shaders::Shader;
use crate::engine::gpu::shared::{
    Buffer, CELLS, COUNTS_CORNERS, COUNTS_VALID, FIRSTS, GRID, HAS_MASK, IS_FULL, IS_LIFE, LIST,
    MASK, NEXT, Parameters, RULE_RUN, TABLE, VALID_FIRSTS, VALID_GRID, flags,
};
use crate::engine::gpu::tile::{QUAD, Tile, most_rows};
use crate::engine::gpu::{Device, Kernel};
use crate::engine::pieces::spans;
use crate::engine::steps::{Patch, Tiling};
use crate::engine::{Evolution, Progress, Stencil, Step};
use crate::error::Result;
use crate::grid::{BitView, Condition, Halo, bits};

/// wgpu does not tell how much memory a card has. Three buffers of this size fit one of 2 GiB.
const MOST_BOARD_BYTES: u64 = 600 << 20;
const MOST_COLUMNS: usize = 1 << 19;
/// What goes up or comes back in one submission, and what a window's steps take at a time.
const TRANSFER_BYTES: u64 = 16 << 20;
const PART_BYTES: u64 = 64 << 20;

/// The whole board if the device holds it. Else large patches, of which at most half is halo.
pub fn tiling(evolution: &Evolution<'_>, device: &Device) -> Option<Tiling> {
    let (steps, width, height) =
        (evolution.steps, evolution.cells.width(), evolution.cells.height());
    let fits = |size: [usize; 2]| {
        let tile = Tile::new([0, 0], size, steps.radii(), false);
        let steps_fit = steps.sequence.iter().all(|step| {
            let walk =
                Walk { step, place: 0, kernel: Kernel::Cell, has_valid: true, has_nodata: true };
            walk.record(&tile.part(0..1), 0).fits(device)
        });
        let is_held = tile.bytes() <= MOST_BOARD_BYTES
            && border(&tile, evolution.steps.edge, MASK, IS_FULL).fits(device);
        size[0] <= 2 * MOST_COLUMNS && is_held && steps_fit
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

/// Each step counts as so many rows of progress.
pub fn run<'a>(
    ring: &mut Ring<'a>,
    kernel: Kernel,
    patch: &'a Patch<'_>,
    result: Vec<&'a mut [u64]>,
    (progress, rows_a_step): (&'a Progress, usize),
) -> Result<()> {
    let (steps, device) = (patch.steps, ring.device);
    let tile = Tile::new([0, 0], [patch.width, patch.height], steps.radii(), false);
    let transfer_rows =
        (TRANSFER_BYTES.min(device.limits.max_buffer_size / 2) as usize / tile.row_bytes()).max(1);
    for (buffer, plane) in
        [(CELLS, patch.cells)].into_iter().chain(patch.valid.map(|valid| (MASK, valid)))
    {
        spans(0..tile.height, transfer_rows)
            .try_for_each(|rows| ring.push(upload(patch, &tile, rows, buffer, plane)))?;
    }
    if patch.needs_valid() {
        ring.push(border(&tile, steps.edge, MASK, flags([(IS_FULL, patch.valid.is_none())])))?;
    }

    let mut walks = Vec::new();
    for (place, step) in steps.sequence.iter().enumerate() {
        let walk = Walk {
            step,
            place,
            kernel,
            has_valid: patch.needs_valid(),
            has_nodata: patch.valid.is_some(),
        };
        ring.push(walk.prepare(&tile))?;
        walks.push((
            walk,
            most_rows(tile.height, |rows| {
                let recording = walk.record(&tile.part(0..rows), 0);
                recording.largest_buffer() <= PART_BYTES
                    && recording.fits(device)
                    && recording.load.is_brief(device)
            }),
        ));
    }

    let mut board = 0;
    for ((place, _), left) in steps.iter().zip((0..steps.len()).rev()) {
        progress.check()?;
        let (walk, part_rows) = walks[place];
        let mut start = border(&tile, steps.edge, CELLS.nth(board), 0);
        start.reserve(CELLS.nth(1 - board), tile.bytes());
        if walk.stencil().is_none() {
            PlaneBuffers::board(board).find_ranks(&mut start, &tile);
        }
        ring.push_then(start, move |_| {
            progress.row_steps.fetch_add(rows_a_step as u64, Ordering::Relaxed);
            Ok(())
        })?;
        spans(patch.live_rows(left), part_rows)
            .try_for_each(|rows| ring.push(walk.record(&tile.part(rows), board)))?;
        board = 1 - board;
    }

    let (mut result, first_word) = (result.into_iter(), patch.kept[0].start / 64);
    spans(patch.kept[1].clone(), transfer_rows).try_for_each(|rows| {
        let (part, mut recording) = (tile.part(rows), Recording::default());
        recording.download(CELLS.nth(board), part.own_bytes());
        let targets: Vec<_> = result.by_ref().take(part.height).collect();
        ring.push_then(recording, move |sections| {
            for (target, row) in targets.into_iter().zip(part.own_rows(sections[0])) {
                target.copy_from_slice(&row[first_word..][..target.len()]);
            }
            Ok(())
        })
    })
}

fn upload<'a>(
    patch: &'a Patch<'_>,
    tile: &Tile,
    rows: std::ops::Range<usize>,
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

/// Fills in a board's halo, and with `IS_FULL` sets all its cells too.
fn border<'a>(tile: &Tile, edge: crate::grid::Edge, buffer: Buffer, flags: u32) -> Recording<'a> {
    let untouched =
        if flags == IS_FULL { 0 } else { (tile.width / 32) as u64 * tile.height as u64 };
    let (mut recording, parameters) =
        (Recording::default(), tile.edge_parameters(flags, edge, tile.width));
    recording.reserve(buffer, tile.bytes());
    recording.dispatch(
        Shader::Border,
        &[buffer.bound_as(CELLS)],
        parameters,
        tile.bytes() / 4 - untouched,
        100,
    );
    recording
}

/// One step of the sequence, on one patch.
#[derive(Clone, Copy)]
struct Walk<'a> {
    step: &'a Step,
    /// Its place in the sequence, which numbers its buffers.
    place: usize,
    kernel: Kernel,
    has_valid: bool,
    has_nodata: bool,
}

impl Walk<'_> {
    /// Its neighbours, if it takes the packed kernel for 3×3 cells.
    fn stencil(&self) -> Option<Stencil> {
        self.step
            .stencil()
            .filter(|_| self.kernel == Kernel::Packed)
            .map(|stencil| Stencil { center: false, ..stencil })
    }

    fn counts_valid(&self) -> bool {
        self.has_valid && self.step.transition.needs_valid()
    }

    fn prepare<'r>(&self, tile: &Tile) -> Recording<'r> {
        let (mut recording, table) = (Recording::default(), TABLE.nth(self.place));
        if let Some(stencil) = self.stencil() {
            recording.upload(
                table,
                0,
                Upload::words((0..=stencil.cells()).map(|valid| self.step.terms(valid)).collect()),
            );
            return recording;
        }
        recording.upload(table, 0, Upload::words(conditions(&self.step.transition.conditions)));
        recording.upload(LIST.nth(self.place), 0, slide::reaches(&self.step.footprint));
        if self.counts_valid() {
            PlaneBuffers::VALID.find_ranks(&mut recording, tile);
        }
        recording
    }

    /// Takes some rows from one of the two boards to the other.
    fn record<'r>(&self, part: &Tile, board: usize) -> Recording<'r> {
        let mut recording =
            Recording { kernel_bytes: part.padded_cells() / 4, ..Recording::default() };
        let wanted = flags([(HAS_MASK, self.has_nodata), (COUNTS_VALID, self.counts_valid())]);
        let buffers =
            [CELLS.nth(board), MASK, TABLE.nth(self.place), CELLS.nth(1 - board).bound_as(NEXT)];
        if let Some(stencil) = self.stencil() {
            let own = flags([(COUNTS_CORNERS, stencil.corners), (IS_LIFE, self.step.is_life())]);
            let parameters =
                Parameters { window_cells: stencil.cells(), ..part.parameters(wanted | own) };
            let operations = u64::from(RULE_RUN) * if self.counts_valid() { 300 } else { 150 };
            recording.dispatch(
                Shader::RulePacked,
                &buffers,
                parameters,
                part.quads() as u64 * part.runs(RULE_RUN),
                operations,
            );
            return recording;
        }
        let slider = SlideDispatch {
            footprint: &self.step.footprint,
            tile: *part,
            kernel: self.kernel,
            reaches: LIST.nth(self.place),
        };
        slider.slide(&mut recording, PlaneBuffers::board(board));
        if self.counts_valid() {
            slider.slide(&mut recording, PlaneBuffers::VALID);
        }
        let buffers = [buffers, [GRID, FIRSTS, VALID_GRID, VALID_FIRSTS]].concat();
        recording.dispatch(
            Shader::RuleCounts,
            &buffers,
            slider.parameters(wanted),
            slider.runs(),
            2 * slider.run_operations(),
        );
        recording
    }
}

/// The table that `rule_counts.wgsl` reads.
fn conditions(conditions: &[Condition; 2]) -> Vec<u32> {
    let mut table = vec![0; 10];
    for (own, condition) in conditions.iter().enumerate() {
        let entry = match condition {
            Condition::Share(share) => {
                let passing =
                    flags([(1, !share.is_above), (2, share.or_equal), (4, share.is_above)]);
                [share.numerator, share.denominator, passing, 0, 0]
            }
            Condition::Counts(ranges) => {
                let start = table.len() as u32;
                table.extend(ranges.iter().flat_map(|range| [*range.start(), *range.end()]));
                [0, 0, 0, start, table.len() as u32]
            }
        };
        table[5 * own..][..5].copy_from_slice(&entry);
    }
    table
}
