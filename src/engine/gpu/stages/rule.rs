//! The steps of a rule, on a board that moves between two of the device's buffers.

use std::ops::Range;

use super::border;
use super::window::{Purpose, Slider, footprint_list};
use crate::engine::gpu::Kernel;
use crate::engine::gpu::compute::Compute;
use crate::engine::gpu::recording::{Recording, Upload, buffer_bytes};
use crate::engine::gpu::shaders::Shader;
use crate::engine::gpu::shared::{
    Buffer, CELLS, COUNTS_CORNERS, COUNTS_VALID, HAS_NODATA, IS_LIFE, LIST, NEXT, Parameters,
    RULE_GROUP_COLUMNS, RULE_GROUP_ROWS, TABLE, VALID, flags,
};
use crate::engine::gpu::tile::{Rectangle, Tile, most_rows};
use crate::engine::pieces::spans;
use crate::engine::{Stencil, Step, Steps};
use crate::grid::{Condition, Edge, Halo};

/// The steps that the kernel for 3×3 cells takes in one dispatch: half a word to each side.
const MOST_PACKED_STEPS: u64 = 16;

/// Records a board's steps. It starts in `CELLS`, and its valid bits are in `VALID`.
#[derive(Clone, Copy)]
pub struct Stepper<'a> {
    steps: &'a Steps,
    pub tile: Tile,
    kernel: Kernel,
    has_nodata: bool,
    /// The neighbours that every step counts, if the kernel for 3×3 cells takes them.
    stencil: Option<Stencil>,
}

impl<'a> Stepper<'a> {
    pub fn new(steps: &'a Steps, size: [usize; 2], kernel: Kernel, has_nodata: bool) -> Self {
        // A step's formula has taken in whether its window holds the cell itself.
        let neighbours = |step: &Step| Some(Stencil { center: false, ..step.stencil()? });
        let stencil = neighbours(&steps.sequence[0]).filter(|&first| {
            kernel == Kernel::Packed
                && steps.sequence.iter().all(|step| neighbours(step) == Some(first))
        });
        let halo = match stencil {
            Some(_) => Halo::from(steps.len().clamp(1, MOST_PACKED_STEPS) as usize),
            None => steps.radii(),
        };
        Self { steps, tile: Tile::new([0, 0], size, halo, false), kernel, has_nodata, stencil }
    }

    /// The steps of each dispatch.
    fn turns(&self) -> impl Iterator<Item = Steps> + use<'a> {
        self.steps.runs(self.turn_steps())
    }

    fn turn_steps(&self) -> u64 {
        if self.stencil.is_some() { MOST_PACKED_STEPS } else { 1 }
    }

    /// The number of the `CELLS` buffer in which the board ends up.
    pub fn last_board(&self) -> usize {
        (self.steps.len().div_ceil(self.turn_steps()) % 2) as usize
    }

    /// One cell deep, `nearest` is the same as `reflect`, and only that stays right for many steps.
    fn edge(&self) -> Edge {
        match self.steps.edge {
            Edge::Nearest if self.stencil.is_some() => Edge::Reflect,
            edge => edge,
        }
    }

    /// The device memory that the steps take; `None` if they are beyond one of its limits.
    pub fn bytes(&self, compute: &Compute) -> Option<u64> {
        let first = self.steps.first(1);
        let recordings = [self.prepare(), self.fill_halo(0), self.record(&first, 0..1, 0)];
        recordings
            .iter()
            .all(|recording| recording.fits(compute))
            .then(|| buffer_bytes(&recordings))
    }

    /// All the work in order, each recording with the number of steps that it completes.
    /// `live_rows` are those that still matter when so many steps are left.
    pub fn recordings<'r>(
        self,
        compute: &Compute,
        live_rows: impl Fn(u64) -> Range<usize>,
    ) -> impl Iterator<Item = (Recording<'r>, u64)> {
        let longest = self.steps.first(self.turn_steps());
        let part_rows = most_rows(self.tile.height, |rows| {
            let recording = self.record(&longest, 0..rows, 0);
            recording.fits(compute) && recording.load.is_brief(compute)
        });
        let turns = self.turns().zip([0, 1].into_iter().cycle()).flat_map(move |(turn, board)| {
            let rows = live_rows(self.steps.numbers.end - turn.numbers.end);
            let parts = spans(rows.clone(), part_rows).map(move |part| {
                let completed = if part.end == rows.end { turn.len() } else { 0 };
                (self.record(&turn, part, board), completed)
            });
            std::iter::once((self.fill_halo(board), 0)).chain(parts)
        });
        std::iter::once((self.prepare(), 0)).chain(turns)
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
        for (place, step) in sequence.enumerate() {
            let table = conditions(&step.transition.conditions);
            recording.upload(TABLE.nth(place), 0, Upload::words(table));
            recording.upload(LIST.nth(place), 0, footprint_list(&step.footprint, &[]));
        }
        recording
    }

    fn fill_halo<'r>(&self, board: usize) -> Recording<'r> {
        let mut recording = Recording::default();
        // The kernel for 3×3 cells clears what lies beyond a `zero` edge itself.
        if self.stencil.is_none() || self.edge() != Edge::Zero {
            border::fill_halo(&mut recording, CELLS.nth(board), &self.tile, self.edge());
        }
        recording
    }

    /// Takes some rows through one dispatch's steps, from one of the two boards to the other.
    fn record<'r>(&self, turn: &Steps, rows: Range<usize>, board: usize) -> Recording<'r> {
        let part = self.tile.part(rows);
        let valid = Rectangle::of_size(self.tile.width, self.tile.height).extended(self.edge());
        let parameters = part.parameters_within(&valid);
        let place = (turn.numbers.start % turn.sequence.len() as u64) as usize;
        let buffers = [CELLS.nth(board), VALID, CELLS.nth(1 - board).bound_as(NEXT)];
        let mut recording =
            Recording { kernel_bytes: part.padded_cells() / 4, ..Recording::default() };
        match self.stencil {
            Some(stencil) => {
                let parameters = Parameters {
                    window_cells: stencil.cells(),
                    steps: turn.len() as u32,
                    first_step: place as u32,
                    sequence_steps: turn.sequence.len() as u32,
                    ..parameters
                };
                self.dispatch_packed(&mut recording, stencil, &buffers, parameters);
            }
            None => self.dispatch_window(&mut recording, place, part, &buffers, parameters),
        }
        recording
    }

    /// Whether a step must count the valid cells, and cannot take all of its window to be valid.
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

    fn dispatch_window(
        &self,
        recording: &mut Recording<'_>,
        place: usize,
        part: Tile,
        buffers: &[Buffer],
        parameters: Parameters,
    ) {
        let step = &self.steps.sequence[place];
        let ranges = step.transition.conditions.iter().map(|condition| match condition {
            Condition::Counts(ranges) => ranges.len(),
            Condition::Share(_) => 0,
        });
        let purpose = Purpose {
            shaders: [Shader::RuleCell, Shader::RuleBox, Shader::RuleOutline],
            row_iterations: 4 + ranges.sum::<usize>(),
            least_run_rows: 0,
        };
        let slider =
            Slider { footprint: &step.footprint, tile: part, kernel: self.kernel, purpose };
        let wanted =
            flags([(HAS_NODATA, self.has_nodata), (COUNTS_VALID, self.counts_valid(step))]);
        let buffers = [buffers, &[TABLE.nth(place), LIST.nth(place)]].concat();
        slider.dispatch(recording, wanted, &buffers, parameters);
    }
}

/// The table that `window/rule.wgsl` reads.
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
            // The parameters and the receipt are the rest.
            assert!((declared..declared + 4096).contains(&resources.workspace.bytes()));
        }
    }
}
