//! The stage for any window. `shaders/window.wgsl` explains its dispatches.
//!
//! Counts and fractions come back as steps, which are smaller, and the host adds them up. A GPU's
//! division of floats is not exact, so the host also reduces fractions.

use std::sync::Mutex;

use super::{BandWork, TileStage, blocks, generate};
use crate::engine::cpu::{GivenSteps, Layer, finish_slide};
use crate::engine::gpu::Kernel;
use crate::engine::gpu::recording::{Recording, Upload};
use crate::engine::gpu::shaders::Shader;
use crate::engine::gpu::shared::{
    Buffer, CELLS, COUNTS, COUNTS_CENTER, COUNTS_VALID, FIRSTS, GRID, HAS_MASK, HISTOGRAM_RUN,
    IS_BOX, IS_PERCENT, LIST, MASK, Parameters, RANKS, TOTALS, VALID_FIRSTS, VALID_GRID,
    WANT_STATS, flags,
};
use crate::engine::gpu::tile::{QUAD, Tile};
use crate::engine::pieces::{Piece, PieceSize};
use crate::engine::{Plan, Reductions, Source, Stage};
use crate::error::Result;
use crate::grid::{BitRows, Footprint, Halo, Measure};
use crate::workers;

/// The cells that one thread unpacks at a time.
const RUN_CELLS: usize = 1 << 19;

/// Bits that a window slides over, and the buffers for what comes of that.
#[derive(Clone, Copy)]
pub struct PlaneBuffers {
    cells: Buffer,
    ranks: Buffer,
    firsts: Buffer,
    steps: Buffer,
}

impl PlaneBuffers {
    pub const VALID: Self =
        Self { cells: MASK, ranks: RANKS.nth(usize::MAX), firsts: VALID_FIRSTS, steps: VALID_GRID };

    pub fn board(board: usize) -> Self {
        Self { cells: CELLS.nth(board), ranks: RANKS.nth(board), firsts: FIRSTS, steps: GRID }
    }

    /// For a whole tile, and never a part.
    pub fn find_ranks(self, recording: &mut Recording<'_>, tile: &Tile) {
        let (buffers, texels) = ([self.cells.bound_as(CELLS), self.ranks], tile.texels());
        recording.reserve(self.ranks, tile.bytes());
        recording.dispatch(
            Shader::WindowRanks,
            &buffers,
            tile.parameters(0),
            texels.size[1] as u64,
            20 * texels.stride as u64,
        );
    }
}

/// A footprint on some rows of a tile.
#[derive(Clone, Copy)]
pub struct SlideDispatch<'a> {
    pub footprint: &'a Footprint,
    pub tile: Tile,
    pub kernel: Kernel,
    /// Holds [`reaches`].
    pub reaches: Buffer,
}

pub fn reaches<'a>(footprint: &Footprint) -> Upload<'a> {
    Upload::words(
        footprint
            .row_reaches()
            .chain(footprint.column_reaches())
            .map(|reach| reach as u32)
            .collect(),
    )
}

/// Long enough to repay counting the run's first row outright.
pub fn run_rows(radii: Halo) -> u32 {
    (2 * radii.rows as u32).next_multiple_of(32).max(128)
}

impl SlideDispatch<'_> {
    /// A step is at most the window's width either way.
    fn step_bytes(&self) -> usize {
        if 2 * self.footprint.radii().columns < i8::MAX as usize { 1 } else { 2 }
    }

    pub fn run_rows(&self) -> u32 {
        run_rows(self.footprint.radii())
    }

    /// The runs of rows, in all its columns.
    pub fn runs(&self) -> u64 {
        self.tile.padded_width() as u64 * self.tile.runs(self.run_rows())
    }

    /// What a thread that walks down a run takes.
    pub fn run_operations(&self) -> u64 {
        50 * u64::from(self.run_rows()).min(self.tile.height as u64)
    }

    fn steps_bytes(&self) -> u64 {
        self.tile.padded_cells() * self.step_bytes() as u64
    }

    pub fn parameters(&self, more: u32) -> Parameters {
        let (footprint, radii) = (self.footprint, self.footprint.radii());
        let own = flags([(COUNTS_CENTER, footprint.center), (IS_BOX, footprint.is_rectangle())]);
        Parameters {
            radius_x: radii.columns as u32,
            radius_y: radii.rows as u32,
            window_cells: footprint.cells(),
            run_rows: self.run_rows(),
            step_bytes: self.step_bytes() as u32,
            ..self.tile.parameters(own | more)
        }
    }

    /// Finds a plane's first rows and its steps.
    pub fn slide(&self, recording: &mut Recording<'_>, plane: PlaneBuffers) {
        let (parameters, cells) = (self.parameters(0), self.tile.padded_cells());
        let [columns, rows] =
            [parameters.radius_x, parameters.radius_y].map(|radius| 2 * u64::from(radius) + 1);
        let (bits, steps) = (plane.cells.bound_as(CELLS), plane.steps.bound_as(GRID));
        recording.reserve(plane.firsts, 4 * self.runs());
        recording.reserve(plane.steps, self.steps_bytes());
        let buffers = [bits, plane.ranks, self.reaches, plane.firsts.bound_as(FIRSTS)];
        recording.dispatch(Shader::WindowFirsts, &buffers, parameters, self.runs(), 25 * rows);
        match (self.kernel, self.footprint.is_rectangle()) {
            (Kernel::Cell, is_box) => {
                let operations = if is_box { 80 } else { 16 * columns };
                recording.dispatch(
                    Shader::WindowStepsCell,
                    &[bits, steps, plane.ranks, self.reaches],
                    parameters,
                    cells,
                    operations,
                );
            }
            (Kernel::Packed, true) => recording.dispatch(
                Shader::WindowStepsBox,
                &[bits, steps, plane.ranks],
                parameters,
                cells / 32,
                400,
            ),
            (Kernel::Packed, false) => {
                let threads = cells / QUAD as u64;
                recording.dispatch(
                    Shader::WindowStepsPacked,
                    &[bits, steps, self.reaches],
                    parameters,
                    threads,
                    1000 + 60 * columns,
                );
            }
        }
    }
}

/// The ranks of each plane, which all the windows on a tile share.
pub fn ranks_of_tile<'a>(task: &BandWork<'_>, tile: &Tile) -> Recording<'a> {
    let mut recording = Recording::default();
    let valid = task.plan.stages.iter().any(Stage::divides).then_some(PlaneBuffers::VALID);
    for plane in
        (0..task.plan.boards).map(PlaneBuffers::board).chain(valid).filter(|_| task.slides())
    {
        plane.find_ranks(&mut recording, tile);
    }
    recording
}

/// The histogram of a sweep of fractions is that of their counts, so the device can make it.
pub fn reduces_on_device(plan: &Plan, measure: Measure) -> bool {
    measure != Measure::Fraction
        || plan.wants.blocks.is_none() && (plan.breaks.is_empty() || !plan.stats)
}

/// A part of a stage that slides.
pub struct SlidePart<'p, 'a> {
    part: &'p TileStage<'a>,
    slider: SlideDispatch<'a>,
    measure: Measure,
}

impl<'p, 'a> SlidePart<'p, 'a> {
    pub fn of(part: &'p TileStage<'a>) -> Option<Self> {
        let Stage::Slide(slide) = part.stage else { return None };
        let slider = SlideDispatch {
            footprint: part.footprint?,
            tile: part.tile,
            kernel: part.task.kernel,
            reaches: LIST,
        };
        Some(Self { part, slider, measure: slide.measure })
    }

    fn host_adds_steps(&self) -> bool {
        let plan = self.part.task.plan;
        self.measure != Measure::Percent && plan.wants.values
            || !reduces_on_device(plan, self.measure)
    }

    fn counts_valid(&self) -> bool {
        self.measure == Measure::Percent
            || self.measure == Measure::Fraction && self.host_adds_steps()
    }

    pub fn prepare(&self) -> Recording<'a> {
        let mut recording = Recording::default();
        recording.upload(LIST, 0, reaches(self.slider.footprint));
        if self.counts_valid() {
            self.slider.slide(&mut recording, PlaneBuffers::VALID);
        }
        recording
    }

    pub fn record(&self, board: usize) -> Recording<'a> {
        let (TileStage { task, tile, stage, .. }, slider) = (*self.part, self.slider);
        let (plan, is_percent) = (task.plan, self.measure == Measure::Percent);
        let mut recording = Recording::default();
        slider.slide(&mut recording, PlaneBuffers::board(board));

        let wanted = flags([
            (WANT_STATS, plan.stats),
            (HAS_MASK, plan.mask.is_some()),
            (IS_PERCENT | COUNTS_VALID, is_percent),
        ]);
        let parameters = Parameters { bins: stage.bins() as u32, ..slider.parameters(wanted) };
        let (cells, totals) = (tile.padded_cells(), TOTALS.nth(board));
        let sums = is_percent
            || reduces_on_device(plan, self.measure) && (plan.stats || plan.wants.blocks.is_some());
        if sums {
            let buffers = [
                CELLS.nth(board),
                task.mask(board),
                GRID,
                FIRSTS,
                VALID_GRID,
                VALID_FIRSTS,
                COUNTS,
                totals,
            ];
            recording.reserve(COUNTS, 4 * cells);
            recording.dispatch(
                Shader::WindowSum,
                &buffers,
                parameters,
                slider.runs(),
                slider.run_operations(),
            );
        }
        if sums && plan.stats {
            let threads = tile.padded_width() as u64 * tile.runs(HISTOGRAM_RUN);
            recording.dispatch(
                Shader::WindowHistogram,
                &[totals, COUNTS],
                parameters,
                threads,
                15 * u64::from(HISTOGRAM_RUN),
            );
        }
        blocks::record(
            &mut recording,
            self.part,
            sums.then_some(Shader::BlocksOfCounts),
            parameters,
        );

        if is_percent && plan.wants.values {
            recording.dispatch(Shader::WindowBytes, &[COUNTS, GRID], parameters, cells / 4, 15);
            recording.download(GRID, 0..cells);
        } else if self.host_adds_steps() {
            let is_drawn = matches!(task.band.source, Source::Generator(_));
            recording.download(CELLS, if is_drawn { tile.own_bytes() } else { 0..0 });
            for plane in [PlaneBuffers::board(board)]
                .into_iter()
                .chain(self.counts_valid().then_some(PlaneBuffers::VALID))
            {
                recording.download(plane.firsts, 0..4 * slider.runs());
                recording.download(plane.steps, 0..slider.steps_bytes());
            }
        }
        recording
    }

    /// `bare` is the plan without its reductions.
    pub fn unpack(
        &self,
        board: usize,
        sections: &[&[u8]],
        mut piece: Piece<'_>,
        sum: &Mutex<Reductions>,
        bare: &Plan,
    ) -> Result<()> {
        let (TileStage { task, tile, .. }, stride) = (*self.part, self.part.tile.padded_width());
        let Some((first, planes)) = sections.split_first() else { return Ok(()) };
        if self.measure == Measure::Percent {
            let run_rows = RUN_CELLS.div_ceil(stride);
            workers::map(
                piece.values.chunks_mut(run_rows).zip(first.chunks(run_rows * stride)),
                |(targets, run)| {
                    targets
                        .iter_mut()
                        .zip(run.chunks(stride))
                        .for_each(|(target, row)| target.copy_from_slice(&row[..tile.width]));
                },
            );
            return Ok(());
        }

        let mut drawn = BitRows::default();
        let (cells, mask) = match task.band.source {
            Source::Bits(bits) => (
                piece.part(bits.boards[board]),
                bits.mask(task.plan, board).map(|mask| piece.part(mask)),
            ),
            Source::Generator(_) => {
                drawn.reshape(tile.width, tile.height, 0)?;
                generate::copy_rows(&tile, first, drawn.inner_mut().into_rows());
                (drawn.view(), task.plan.mask.map(|_| drawn.view()))
            }
        };
        let plan = if reduces_on_device(task.plan, self.measure) { bare } else { task.plan };
        let (left, top) = (piece.columns.start, piece.rows.start);
        let (rows, step_bytes) = (self.slider.run_rows() as usize, self.slider.step_bytes());
        let size = PieceSize { columns: (RUN_CELLS / rows).next_multiple_of(1024), rows };
        workers::map(piece.split(size, plan.value_type.size()), |piece| {
            let (x, y) = (piece.columns.start - left, piece.rows.start - top);
            let given = planes.as_chunks().0.iter().map(|[firsts, steps]| GivenSteps {
                first_row: &bytemuck::cast_slice(firsts)[y / rows * stride + x..],
                steps: &steps[y * step_bytes * stride + x..],
                stride: step_bytes * stride,
                high_bytes: (step_bytes == 2).then_some(stride),
            });
            let (columns, rows) = (x..x + piece.width(), y..y + piece.height());
            let layer = Layer {
                cells: cells.part(&columns, &rows),
                mask: mask.map(|mask| mask.part(&columns, &rows)),
                piece,
                sum,
            };
            finish_slide(
                plan,
                self.measure,
                self.slider.footprint,
                &given.collect::<Vec<_>>(),
                layer,
            );
        });
        Ok(())
    }
}
