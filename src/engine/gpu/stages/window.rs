//! The stage for the counts, fractions and percentages of any window.
//!
//! Totals and blocks are reduced in the kernel. Counts wider than a byte are downloaded as deltas
//! from the row above, which take half the bytes or less, and the host adds them up.

use super::slider::{CountConsumer, TileSlider, footprint_list, passes};
use super::{TileStage, UNPACK_CELLS, blocks, load, reductions};
use crate::engine::CellSource;
use crate::engine::cpu::{GpuDeltas, counts_from_deltas};
use crate::engine::gpu::recording::Recording;
use crate::engine::gpu::shaders::Shader;
use crate::engine::gpu::shared::{
    BLOCKS, CELLS, COUNTS_VALID, Flags, GRID, HAS_MASK, HAS_NODATA, IS_FRACTION, IS_PERCENT, LIST,
    MASK, OUTPUT_DELTAS, OUTPUT_VALUES, Parameters, SAVED_COUNTS, TOTALS, VALID, flags,
};
use crate::engine::tiles::{BandTile, TileSize};
use crate::grid::{BitRows, Footprint, MAX_BREAKS, Measure};
use crate::workers;

pub const COUNTING: CountConsumer = CountConsumer {
    shaders: [Shader::WindowCell, Shader::WindowBox, Shader::WindowOutline],
    row_iterations: MAX_BREAKS + 20,
    min_thread_rows: 0,
};

pub fn measure_flags(measure: Measure) -> Flags {
    match measure {
        Measure::Count => 0,
        Measure::Fraction => COUNTS_VALID | IS_FRACTION,
        Measure::Percent => COUNTS_VALID | IS_PERCENT,
    }
}

/// A window stage on one tile.
pub struct WindowStage<'p, 'a> {
    work: &'p TileStage<'a>,
    slider: TileSlider,
    /// The size of a delta, or `None` if deltas are not downloaded.
    delta_bytes: Option<usize>,
}

impl<'p, 'a> WindowStage<'p, 'a> {
    pub fn new(work: &'p TileStage<'a>, footprint: &Footprint) -> Self {
        let plan = work.task.plan;
        let largest_delta = footprint.outline().columns.len();
        let delta_bytes = if largest_delta <= i8::MAX as usize { 1 } else { 2 };
        let is_smaller = !work.stage.divides() && delta_bytes < plan.value_type.size();
        // With extra passes, the main pass knows only some terms of each delta.
        // The host adds them up from whole words of the band.
        let has_deltas = plan.requested.values
            && is_smaller
            && passes(footprint) == 1
            && plan.repeats.is_none()
            && work.tile.corner[0].is_multiple_of(64);
        let delta_bytes = has_deltas.then_some(delta_bytes);
        // Each workgroup's first row is downloaded in full, so keep such rows rare.
        let consumer =
            CountConsumer { min_thread_rows: delta_bytes.map_or(0, |_| 128), ..COUNTING };
        let footprint = footprint.clone();
        let slider = TileSlider {
            footprint,
            tile: work.tile,
            kernel: work.task.kernel,
            consumer,
            repeat_planes: plan.repeat_planes(),
        };
        Self { work, slider, delta_bytes }
    }

    /// Returns the number of bytes downloaded per cell.
    fn cell_bytes(&self) -> usize {
        let plan = self.work.task.plan;
        self.delta_bytes.unwrap_or(if plan.requested.values { plan.value_type.size() } else { 0 })
    }

    fn flags(&self) -> Flags {
        let TileStage { task, stage, .. } = *self.work;
        let has_deltas = self.delta_bytes.is_some();
        reductions(task.plan)
            | measure_flags(stage.measure())
            | flags([
                (OUTPUT_VALUES, task.plan.requested.values && !has_deltas),
                (OUTPUT_DELTAS, has_deltas),
                (HAS_MASK, self.work.mask().is_some()),
                (HAS_NODATA, stage.divides() && task.validity.bits.is_some()),
            ])
    }

    pub fn extra_passes(&self) -> impl Iterator<Item = Recording<'a>> + use<'a> {
        let parameters = self.work.tile.parameters_within(&self.work.task.validity.rectangle);
        self.slider.clone().extra_passes(self.flags(), CELLS.nth(self.work.board), parameters)
    }

    pub fn record(&self) -> Recording<'a> {
        let TileStage { task, tile, stage, board, .. } = *self.work;
        let plan = task.plan;
        let has_deltas = self.delta_bytes.is_some();
        let parameters = Parameters {
            grid_stride: (tile.padded_width() * self.cell_bytes() / 16) as u32,
            value_bytes: self.cell_bytes() as u32,
            bins: plan.bins(stage) as u32,
            max_pending_rows: u32::MAX / 4 / plan.max_summand(),
            breaks: plan.breaks.len() as u32,
            ..tile.parameters_within(&task.validity.rectangle)
        };
        let grid_bytes = tile.padded_cells() * self.cell_bytes() as u64;
        let first_rows = if has_deltas { self.slider.groups_down() } else { 0 };
        let first_bytes = 4 * tile.padded_width() as u64 * first_rows as u64;

        let mut recording = Recording::default();
        recording.upload(LIST, 0, footprint_list(&self.slider.footprint, &plan.breaks));
        recording.reserve(GRID, grid_bytes);
        recording.reserve(SAVED_COUNTS, first_bytes);
        let parameters = blocks::clear(&mut recording, plan, &tile, parameters);
        let mask = self.work.mask().unwrap_or(MASK);
        let buffers = [CELLS.nth(board), VALID, mask, LIST, GRID, TOTALS.nth(board), BLOCKS];
        self.slider.dispatch(&mut recording, self.flags(), &buffers, parameters);

        recording.download(BLOCKS, 0..blocks::bytes(plan, &tile));
        recording.download(GRID, 0..grid_bytes);
        recording.download(SAVED_COUNTS, 0..first_bytes);
        // The host subtracts each cell from its own count, so it needs the generated cells.
        let needs_cells = has_deltas && matches!(task.band.source, CellSource::Generator(_));
        recording.download(CELLS, if needs_cells { tile.own_bytes() } else { 0..0 });
        recording
    }

    /// `sections` are the downloads that follow the blocks.
    pub fn unpack(&self, sections: &[&[u8]], mut output: BandTile<'_>) {
        if self.delta_bytes.is_some() {
            return self.add_deltas(sections, output);
        }
        let row_bytes = (self.work.tile.padded_width() * self.cell_bytes()).max(1);
        let chunk_rows = UNPACK_CELLS.div_ceil(output.width());
        let chunks = sections[0].chunks(chunk_rows * row_bytes);
        workers::map(output.values.chunks_mut(chunk_rows).zip(chunks), |(targets, chunk)| {
            for (target, row) in targets.iter_mut().zip(chunk.chunks(row_bytes)) {
                target.copy_from_slice(&row[..target.len()]);
            }
        });
    }

    fn add_deltas(&self, sections: &[&[u8]], output: BandTile<'_>) {
        let TileStage { task, tile, board, .. } = *self.work;
        let deltas = sections[0];
        let first_counts: &[u32] = bytemuck::cast_slice(sections[1]);
        let mut generated;
        let (cells, mask) = match task.band.source {
            CellSource::BandBits(bits) => {
                let mask = bits.mask(task.plan, board).map(|mask| output.view(mask));
                (output.view(bits.boards[board]), mask)
            }
            CellSource::Generator(_) => {
                generated = BitRows::new(tile.width, tile.height, 0);
                load::unpack(&tile, sections[2], 0, generated.inner_mut().into_rows().collect());
                (generated.view(), task.plan.mask.map(|_| generated.view()))
            }
        };
        let (left, top) = (output.columns.start, output.rows.start);
        let rows = self.slider.thread_rows();
        let stride = tile.padded_width();
        let size = TileSize { columns: (UNPACK_CELLS / rows).next_multiple_of(1024), rows };
        workers::map(output.split(size, task.plan.value_type.size()), |output| {
            let (x, y) = (output.columns.start - left, output.rows.start - top);
            let given = GpuDeltas {
                first_row: &first_counts[y / size.rows * stride + x..],
                deltas: &deltas[y * self.cell_bytes() * stride + x..],
                stride: self.cell_bytes() * stride,
                high_bytes: (self.cell_bytes() == 2).then_some(stride),
            };
            let (columns, rows) = (x..x + output.width(), y..y + output.height());
            let cells = cells.tile(&columns, &rows);
            let mask = mask.map(|mask| mask.tile(&columns, &rows));
            counts_from_deltas(task.plan, &self.slider.footprint, given, cells, mask, output);
        });
    }
}
