//! The stage for the counts, fractions and percentages of any window.
//!
//! Totals and blocks are reduced in the kernel. Counts wider than a byte come back as their deltas
//! from the row above, which take half the bytes or less, and the host adds those up.

use super::window::{Purpose, Slider, footprint_list};
use super::{TileStage, blocks, load, reductions};
use crate::engine::cpu::{GivenDeltas, counts_from_deltas};
use crate::engine::gpu::recording::Recording;
use crate::engine::gpu::shaders::Shader;
use crate::engine::gpu::shared::{
    BLOCKS, CELLS, COUNTS_VALID, FIRSTS, Flags, GRID, HAS_MASK, HAS_NODATA, IS_FRACTION,
    IS_PERCENT, LIST, MASK, Parameters, TOTALS, VALID, WANT_DELTAS, WANT_VALUES, flags,
};
use crate::engine::pieces::{Piece, PieceSize};
use crate::engine::{Source, Stage};
use crate::grid::{BitRows, MOST_BREAKS, Measure};
use crate::workers;

/// The cells that one thread unpacks at a time.
const RUN_CELLS: usize = 1 << 19;

pub const COUNTING: Purpose = Purpose {
    shaders: [Shader::CountCell, Shader::CountBox, Shader::CountOutline],
    row_iterations: MOST_BREAKS + 20,
    least_run_rows: 0,
};

pub fn measure_flags(measure: Measure) -> Flags {
    match measure {
        Measure::Count => 0,
        Measure::Fraction => COUNTS_VALID | IS_FRACTION,
        Measure::Percent => COUNTS_VALID | IS_PERCENT,
    }
}

/// A part of a stage that slides.
pub struct CountPart<'p, 'a> {
    part: &'p TileStage<'a>,
    slider: Slider<'a>,
    measure: Measure,
    /// The bytes of a delta, if those are what comes back.
    delta_bytes: Option<usize>,
}

impl<'p, 'a> CountPart<'p, 'a> {
    pub fn of(part: &'p TileStage<'a>) -> Option<Self> {
        let Stage::Slide(slide) = part.stage else { return None };
        let (plan, footprint) = (part.task.plan, part.footprint?);
        // A delta is at most the window's width either way.
        let delta_bytes = if 2 * footprint.radii().columns < i8::MAX as usize { 1 } else { 2 };
        let is_smaller = slide.measure == Measure::Count && delta_bytes < plan.value_type.size();
        let delta_bytes = (plan.wants.values && is_smaller).then_some(delta_bytes);
        // Each run's first row comes back whole.
        let purpose = Purpose { least_run_rows: delta_bytes.map_or(0, |_| 128), ..COUNTING };
        let slider = Slider { footprint, tile: part.tile, kernel: part.task.kernel, purpose };
        Some(Self { part, slider, measure: slide.measure, delta_bytes })
    }

    /// The bytes that come back for a cell.
    fn cell_bytes(&self) -> usize {
        let plan = self.part.task.plan;
        self.delta_bytes.unwrap_or(if plan.wants.values { plan.value_type.size() } else { 0 })
    }

    pub fn record(&self, board: usize) -> Recording<'a> {
        let TileStage { task, tile, stage, .. } = *self.part;
        let (plan, mask) = (task.plan, task.mask(board));
        let has_deltas = self.delta_bytes.is_some();
        let wanted = reductions(plan)
            | measure_flags(self.measure)
            | flags([
                (WANT_VALUES, plan.wants.values && !has_deltas),
                (WANT_DELTAS, has_deltas),
                (HAS_MASK, mask.is_some()),
                (HAS_NODATA, stage.divides() && task.validity.bits().is_some()),
            ]);
        let parameters = Parameters {
            grid_stride: (tile.padded_width() * self.cell_bytes() / 16) as u32,
            value_bytes: self.cell_bytes() as u32,
            bins: stage.bins() as u32,
            breaks: plan.breaks.len() as u32,
            ..tile.parameters_within(&task.validity.rectangle())
        };
        let grid_bytes = tile.padded_cells() * self.cell_bytes() as u64;
        let first_rows = if has_deltas { self.slider.runs() } else { 0 };
        let firsts_bytes = 4 * tile.padded_width() as u64 * first_rows as u64;

        let mut recording = Recording::default();
        recording.upload(LIST, 0, footprint_list(self.slider.footprint, &plan.breaks));
        recording.reserve(GRID, grid_bytes);
        recording.reserve(FIRSTS, firsts_bytes);
        let parameters = blocks::clear(&mut recording, plan, &tile, parameters);
        let (cells, totals) = (CELLS.nth(board), TOTALS.nth(board));
        let buffers = [cells, VALID, mask.unwrap_or(MASK), LIST, GRID, FIRSTS, totals, BLOCKS];
        self.slider.dispatch(&mut recording, wanted, &buffers, parameters);

        blocks::download(&mut recording, plan, &tile);
        recording.download(GRID, 0..grid_bytes);
        recording.download(FIRSTS, 0..firsts_bytes);
        // The host takes each cell out of its own count, so it needs those that the device drew.
        let needs_cells = has_deltas && matches!(task.band.source, Source::Generator(_));
        recording.download(CELLS, if needs_cells { tile.own_bytes() } else { 0..0 });
        recording
    }

    /// `sections` are those after the blocks'.
    pub fn unpack(&self, board: usize, sections: &[&[u8]], mut piece: Piece<'_>) {
        if self.delta_bytes.is_some() {
            return self.add_deltas(board, sections, piece);
        }
        let row_bytes = (self.part.tile.padded_width() * self.cell_bytes()).max(1);
        let run_rows = RUN_CELLS.div_ceil(piece.width());
        let runs = piece.values.chunks_mut(run_rows).zip(sections[0].chunks(run_rows * row_bytes));
        workers::map(runs, |(targets, run)| {
            for (target, row) in targets.iter_mut().zip(run.chunks(row_bytes)) {
                target.copy_from_slice(&row[..target.len()]);
            }
        });
    }

    fn add_deltas(&self, board: usize, sections: &[&[u8]], piece: Piece<'_>) {
        let TileStage { task, tile, .. } = *self.part;
        let (deltas, firsts) = (sections[0], bytemuck::cast_slice::<u8, u32>(sections[1]));
        let mut drawn;
        let (cells, mask) = match task.band.source {
            Source::Bits(bits) => (
                piece.part(bits.boards[board]),
                bits.mask(task.plan, board).map(|mask| piece.part(mask)),
            ),
            Source::Generator(_) => {
                drawn = BitRows::new(tile.width, tile.height, 0);
                load::copy_rows(&tile, sections[2], 0, drawn.inner_mut().into_rows().collect());
                (drawn.view(), task.plan.mask.map(|_| drawn.view()))
            }
        };
        let (left, top) = (piece.columns.start, piece.rows.start);
        let (run_rows, stride) = (self.slider.run_rows(), tile.padded_width());
        let size =
            PieceSize { columns: (RUN_CELLS / run_rows).next_multiple_of(1024), rows: run_rows };
        workers::map(piece.split(size, task.plan.value_type.size()), |piece| {
            let (x, y) = (piece.columns.start - left, piece.rows.start - top);
            let given = GivenDeltas {
                first_row: &firsts[y / run_rows * stride + x..],
                deltas: &deltas[y * self.cell_bytes() * stride + x..],
                stride: self.cell_bytes() * stride,
                high_bytes: (self.cell_bytes() == 2).then_some(stride),
            };
            let (columns, rows) = (x..x + piece.width(), y..y + piece.height());
            let (cells, mask) =
                (cells.part(&columns, &rows), mask.map(|mask| mask.part(&columns, &rows)));
            counts_from_deltas(task.plan, self.slider.footprint, given, (cells, mask), piece);
        });
    }
}
