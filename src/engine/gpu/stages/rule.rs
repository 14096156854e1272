//! Applies a rule's steps to a board, which alternates between two device buffers.

use std::ops::Range;

use super::border;
use super::slider::{CountConsumer, TileSlider, footprint_list};
use crate::engine::gpu::Kernel;
use crate::engine::gpu::compute::Compute;
use crate::engine::gpu::recording::{Recording, Upload, buffer_bytes};
use crate::engine::gpu::shaders::Shader;
use crate::engine::gpu::shared::{
    Buffer, CELLS, COUNTS_CORNERS, COUNTS_VALID, Flags, HAS_NODATA, IS_LIFE, LIST, NEXT,
    Parameters, RULE_GROUP_COLUMNS, RULE_GROUP_ROWS, TABLE, VALID, flags,
};
use crate::engine::gpu::tile::{DeviceTile, Rectangle, halve_until};
use crate::engine::tiles::split_range;
use crate::engine::{Stencil, Step, Steps};
use crate::grid::{Condition, Edge, Halo};

/// The maximum steps in one dispatch of the 3×3 kernel, which holds 16 extra columns on each side.
const MAX_PACKED_STEPS: u64 = 16;

/// Records a board's steps. The board starts in `CELLS`, and its valid cells are in `VALID`.
#[derive(Clone, Copy)]
pub struct Stepper<'a> {
    steps: &'a Steps,
    pub tile: DeviceTile,
    kernel: Kernel,
    has_nodata: bool,
    /// The neighbours that every step counts, or `None` if the 3×3 kernel cannot be used.
    stencil: Option<Stencil>,
}

impl<'a> Stepper<'a> {
    pub fn new(steps: &'a Steps, size: [usize; 2], kernel: Kernel, has_nodata: bool) -> Self {
        // A step's formula already accounts for the centre cell.
        let neighbours = |step: &Step| Some(Stencil { center: false, ..step.stencil()? });
        let stencil = neighbours(&steps.sequence[0]).filter(|&first| {
            kernel == Kernel::Packed
                && steps.sequence.iter().all(|step| neighbours(step) == Some(first))
        });
        let halo = match stencil {
            Some(_) => Halo::from(steps.len().clamp(1, MAX_PACKED_STEPS) as usize),
            None => steps.radii(),
        };
        let tile = DeviceTile::new([0, 0], size, halo, false);
        Self { steps, tile, kernel, has_nodata, stencil }
    }

    fn steps_per_dispatch(&self) -> u64 {
        if self.stencil.is_some() { MAX_PACKED_STEPS } else { 1 }
    }

    /// Returns the index of the `CELLS` buffer that holds the final board.
    pub fn last_board(&self) -> usize {
        (self.steps.len().div_ceil(self.steps_per_dispatch()) % 2) as usize
    }

    /// At radius 1, `nearest` equals `reflect`, and only a reflected halo stays correct over steps.
    fn edge(&self) -> Edge {
        match self.steps.edge {
            Edge::Nearest if self.stencil.is_some() => Edge::Reflect,
            edge => edge,
        }
    }

    /// Returns the device memory needed, or `None` if the steps exceed a limit of the device.
    pub fn bytes(&self, compute: &Compute) -> Option<u64> {
        let first = self.steps.first(1);
        let recordings = [self.prepare(), self.fill_halo(0), self.record(&first, 0..1, 0)];
        let fits = recordings.iter().all(|recording| recording.fits(compute));
        fits.then(|| buffer_bytes(&recordings))
    }

    /// Returns all the recordings in order, each with the number of steps that it completes.
    /// `live_rows(n)` must return the rows that can affect the result when `n` steps remain.
    pub fn recordings<'r>(
        self,
        compute: &Compute,
        live_rows: impl Fn(u64) -> Range<usize>,
    ) -> impl Iterator<Item = (Recording<'r>, u64)> {
        let longest = self.steps.first(self.steps_per_dispatch());
        let dispatch_rows = halve_until(self.tile.height, |rows| {
            self.record(&longest, 0..rows, 0).suits_one_dispatch(compute)
        });
        let rounds = self.steps.rounds(self.steps_per_dispatch());
        let recordings = rounds.zip([0, 1].into_iter().cycle()).flat_map(move |(round, board)| {
            let rows = live_rows(self.steps.numbers.end - round.numbers.end);
            let dispatches = split_range(rows.clone(), dispatch_rows).flat_map(move |range| {
                let completed = if range.end == rows.end { round.len() } else { 0 };
                let passes = self.extra_passes(&round, range.clone(), board).map(|pass| (pass, 0));
                passes.chain([(self.record(&round, range, board), completed)])
            });
            std::iter::once((self.fill_halo(board), 0)).chain(dispatches)
        });
        std::iter::once((self.prepare(), 0)).chain(recordings)
    }

    fn prepare<'r>(&self) -> Recording<'r> {
        let mut recording = Recording::default();
        recording.reserve(CELLS.nth(0), self.tile.bytes());
        recording.reserve(CELLS.nth(1), self.tile.bytes());
        if self.has_nodata {
            border::fill_halo(&mut recording, VALID, &self.tile, self.edge());
        }
        let sequence = self.steps.sequence.iter();
        if self.stencil.is_some() {
            let formulas = sequence.flat_map(|step| (0..=8).map(|valid| step.terms(valid)));
            recording.upload(TABLE, 0, Upload::words(formulas.collect()));
            return recording;
        }
        for (index, step) in sequence.enumerate() {
            let table = conditions(&step.transition.conditions);
            recording.upload(TABLE.nth(index), 0, Upload::words(table));
            recording.upload(LIST.nth(index), 0, footprint_list(&step.footprint, &[]));
        }
        recording
    }

    fn fill_halo<'r>(&self, board: usize) -> Recording<'r> {
        let mut recording = Recording::default();
        // The 3×3 kernel clears the cells beyond a `zero` edge itself.
        if self.stencil.is_none() || self.edge() != Edge::Zero {
            border::fill_halo(&mut recording, CELLS.nth(board), &self.tile, self.edge());
        }
        recording
    }

    fn parameters(&self, tile: &DeviceTile) -> Parameters {
        let valid = Rectangle::of_size(self.tile.width, self.tile.height).extended(self.edge());
        tile.parameters_within(&valid)
    }

    /// Returns the recordings that must run before [`Self::record`]'s, for a very long outline.
    fn extra_passes<'r>(
        &self,
        round: &Steps,
        rows: Range<usize>,
        board: usize,
    ) -> impl Iterator<Item = Recording<'r>> + use<'r> {
        let tile = self.tile.rows(rows);
        let step = &round.sequence[round.first_index()];
        let slider = self.slider(step, tile);
        slider.extra_passes(self.window_flags(step), CELLS.nth(board), self.parameters(&tile))
    }

    /// Records one dispatch, which reads `rows` of buffer `board` and writes the other buffer.
    fn record<'r>(&self, round: &Steps, rows: Range<usize>, board: usize) -> Recording<'r> {
        let tile = self.tile.rows(rows);
        let parameters = self.parameters(&tile);
        let index = round.first_index();
        let buffers = [CELLS.nth(board), VALID, CELLS.nth(1 - board).bound_as(NEXT)];
        let mut recording =
            Recording { kernel_bytes: tile.padded_cells() / 4, ..Recording::default() };
        match self.stencil {
            Some(stencil) => {
                let parameters = Parameters {
                    window_cells: stencil.cells(),
                    steps: round.len() as u32,
                    first_step: index as u32,
                    sequence_steps: round.sequence.len() as u32,
                    ..parameters
                };
                self.dispatch_packed(&mut recording, stencil, &buffers, parameters);
            }
            None => {
                let step = &round.sequence[index];
                let buffers = [&buffers[..], &[TABLE.nth(index), LIST.nth(index)]].concat();
                let requested = self.window_flags(step);
                self.slider(step, tile).dispatch(&mut recording, requested, &buffers, parameters);
            }
        }
        recording
    }

    /// Whether a step must count the valid cells, because its windows may hold invalid ones.
    fn counts_valid(&self, step: &Step) -> bool {
        step.transition.needs_valid() && (self.has_nodata || self.steps.edge.ends_rows())
    }

    fn dispatch_packed(
        &self,
        recording: &mut Recording<'_>,
        stencil: Stencil,
        buffers: &[Buffer],
        parameters: Parameters,
    ) {
        let is_life = self.steps.sequence.iter().all(Step::is_life);
        let counts_valid = self.steps.sequence.iter().any(|step| self.counts_valid(step));
        let variant = Shader::RulePacked.with(flags([
            (COUNTS_CORNERS, stencil.corners),
            (IS_LIFE, is_life && !counts_valid),
            (COUNTS_VALID, counts_valid),
            (HAS_NODATA, self.has_nodata),
        ]));
        let across = parameters.width.div_ceil(RULE_GROUP_COLUMNS);
        let down = parameters.height.div_ceil(RULE_GROUP_ROWS - 2 * parameters.steps);
        let threads = u64::from(across) * u64::from(down) * u64::from(variant.shader.threads());
        let step_operations = match (is_life, counts_valid && self.has_nodata) {
            (true, _) => 400,
            (_, false) => 1200,
            (_, true) => 5000,
        };
        let operations = 400 + step_operations * u64::from(parameters.steps);
        recording.dispatch(variant, &[buffers, &[TABLE]].concat(), parameters, threads, operations);
    }

    fn window_flags(&self, step: &Step) -> Flags {
        flags([(HAS_NODATA, self.has_nodata), (COUNTS_VALID, self.counts_valid(step))])
    }

    fn slider(&self, step: &Step, tile: DeviceTile) -> TileSlider {
        let ranges = step.transition.conditions.iter().map(|condition| match condition {
            Condition::Counts(ranges) => ranges.len(),
            Condition::Share(_) => 0,
        });
        let consumer = CountConsumer {
            shaders: [Shader::RuleCell, Shader::RuleBox, Shader::RuleOutline],
            row_iterations: 4 + ranges.sum::<usize>(),
            min_thread_rows: 0,
        };
        TileSlider {
            footprint: step.footprint.clone(),
            tile,
            kernel: self.kernel,
            consumer,
            repeat_planes: 0,
        }
    }
}

/// Returns the table that `shaders/rule/window.wgsl` reads.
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::gpu::Device;
    use crate::engine::gpu::ring::{Resources, Ring};
    use crate::grid::{Footprint, Shape};

    #[test]
    fn a_rule_holds_the_memory_that_it_declares() {
        let Some(device) = Device::for_test() else { return };
        for (radius, has_nodata) in [(1, false), (1, true), (9, false), (9, true)] {
            let footprint = Footprint::new(Shape::Disc, radius, false);
            let steps =
                Steps::new(&["majority".parse().unwrap()], footprint, 2, Edge::Zero).unwrap();
            let stepper = Stepper::new(&steps, [2048, 512], Kernel::Packed, has_nodata);
            let mut resources = Resources::default();
            let mut ring = Ring::new(&device, &mut resources);
            for (recording, _) in stepper.recordings(&device.compute, |_| 0..512) {
                ring.push(recording).unwrap();
            }
            ring.finish().unwrap();
            let declared = stepper.bytes(&device.compute).unwrap();
            assert_eq!(declared / stepper.tile.bytes(), 2 + u64::from(has_nodata));
            // The parameters and the receipt account for the difference.
            assert!((declared..declared + 4096).contains(&resources.workspace.bytes()));
        }
    }
}
