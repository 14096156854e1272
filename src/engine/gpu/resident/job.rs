//! Builds the recordings for one job on a caller's board, from the engine's own stages.

use super::layout::{self, GpuBoard, GpuTarget, Storage, invalid};
use crate::engine::gpu::Kernel;
use crate::engine::gpu::compute::Compute;
use crate::engine::gpu::recording::Recording;
use crate::engine::gpu::shaders::{Shader, ShaderVariant};
use crate::engine::gpu::shared::{
    BLOCKS, Buffer, CELLS, GRID, GROUP_TOTALS, HAS_MASK, LIST, MASK, OUTPUT_SQUARES, OUTPUT_VALUES,
    Parameters, TEXTURE, TOTALS, VALID, flags,
};
use crate::engine::gpu::stages::rule::Stepper;
use crate::engine::gpu::stages::slider::{TileSlider, footprint_list};
use crate::engine::gpu::stages::{border, planes, stencil, window};
use crate::engine::gpu::tile::{DeviceTile, Rectangle};
use crate::engine::{Stencil, Steps};
use crate::error::Result;
use crate::grid::{Edge, Footprint, Halo, Measure, ValueType, Window};

/// The names under which the caller's buffers are bound.
pub const SOURCE: Buffer = CELLS.nth(2);
pub const TARGET: Buffer = GRID.nth(1);

/// Twice the width or height must fit an `i32` in the shaders.
const MAX_SIDE: u32 = 1 << 29;
/// Rows per thread for a kernel that writes bytes. It is memory-bound, so few rows are fastest.
const BYTE_THREAD_ROWS: u32 = 4;

/// A device buffer of bit-packed rows, with their layout.
#[derive(Clone, Copy)]
struct BitBuffer {
    buffer: Buffer,
    layout: Parameters,
}

pub struct JobRecordings<'a> {
    compute: &'a Compute,
    board: GpuBoard<'a>,
    pub recordings: Vec<Recording<'static>>,
    /// The row stride of `GRID` in bytes, if its values are to be copied to a texture.
    pub staged_row_bytes: Option<u32>,
}

impl<'a> JobRecordings<'a> {
    pub fn new(compute: &'a Compute, board: GpuBoard<'a>) -> Result<Self> {
        let GpuBoard { width, height, .. } = board;
        if ![width, height].iter().all(|side| (1..=MAX_SIDE).contains(side)) {
            let cause = format!("each side must be from 1 to {MAX_SIDE}, not {width} × {height}");
            return Err(invalid("board", cause));
        }
        Ok(Self { compute, board, recordings: Vec::new(), staged_row_bytes: None })
    }

    /// Counts in `footprint`, which replaces the window's own.
    pub fn count(
        &mut self,
        window: Window,
        footprint: Footprint,
        target: GpuTarget<'_>,
    ) -> Result<()> {
        let value_type = window.measure().value_type(footprint.cells());
        let mask = flags([(HAS_MASK, window.only_set)]);
        if let Some(stencil) =
            Stencil::of(&footprint).filter(|_| window.measure() == Measure::Count)
        {
            let requested = stencil::stencil_flags(Some(stencil)) | mask | OUTPUT_VALUES;
            let bits = self.bits()?;
            return self.bytes(Shader::StencilResident.with(requested), bits, window.edge, target);
        }

        let tile = self.tile(footprint.radii().max(1.into()));
        self.import(&tile)?;
        let mut halo = Recording::default();
        border::fill_halo(&mut halo, CELLS, &tile, window.edge);
        self.recordings.push(halo);

        let mut recording = Recording::default();
        let (grid, grid_stride) = self.grid(&mut recording, target, value_type)?;
        recording.upload(LIST, 0, footprint_list(&footprint, &[]));
        let valid = Rectangle::of_size(tile.width, tile.height).extended(window.edge);
        let value_bytes = value_type.size() as u32;
        let parameters = Parameters { grid_stride, value_bytes, ..tile.parameters_within(&valid) };
        let requested = window::measure_flags(window.measure()) | mask | OUTPUT_VALUES;
        let buffers = [CELLS, VALID, CELLS.bound_as(MASK), LIST, grid, TOTALS, BLOCKS];
        let slider = TileSlider {
            footprint,
            tile,
            kernel: Kernel::Packed,
            consumer: window::COUNTING,
            repeat_planes: 0,
        };
        slider.dispatch(&mut recording, requested, &buffers, parameters);
        self.recordings.extend(slider.extra_passes(requested, CELLS, parameters));
        self.recordings.push(recording);
        Ok(())
    }

    pub fn corners(&mut self, target: GpuTarget<'_>) -> Result<()> {
        let bits = self.bits()?;
        self.bytes(Shader::SquaresResident.with(OUTPUT_VALUES), bits, Edge::Zero, target)
    }

    /// Leaves the number of squares in the first word of `TOTALS`.
    pub fn squares(&mut self) -> Result<()> {
        let GpuBoard { width, height, .. } = self.board;
        if u64::from(width - 1) * u64::from(height - 1) > u32::MAX.into() {
            return Err(invalid("board", "it may have more squares than a u32 can count"));
        }
        let mut bits = self.bits()?;
        let mut recording = Recording::default();
        recording.clear(TOTALS, 4 * u64::from(GROUP_TOTALS));
        let thread_rows = planes::thread_rows(&self.tile(1.into()));
        bits.layout.thread_rows = thread_rows;
        let variant = Shader::SquaresResident.with(OUTPUT_SQUARES);
        self.dispatch_3x3(recording, variant, bits, Edge::Zero, GRID);
        Ok(())
    }

    pub fn filter(&mut self, steps: &Steps, target: GpuTarget<'_>) -> Result<()> {
        let size = [self.board.width, self.board.height].map(|side| side as usize);
        let stepper = Stepper::new(steps, size, Kernel::Packed, false);
        self.import(&stepper.tile)?;
        let recordings = stepper.recordings(self.compute, |_| 0..size[1]);
        self.recordings.extend(recordings.map(|(recording, _)| recording));
        let outcome = BitBuffer {
            buffer: CELLS.nth(stepper.last_board()),
            layout: stepper.tile.parameters(),
        };
        let Storage::Buffer(rows) = target.0 else {
            let variant =
                Shader::StencilResident.with(stencil::stencil_flags(None) | OUTPUT_VALUES);
            return self.bytes(variant, outcome, Edge::Zero, target);
        };
        let stride =
            rows.stride("target", self.compute, self.board.bit_bytes(), self.board.height)?;
        self.copy_rows(Recording::default(), outcome, TARGET, 0, stride);
        Ok(())
    }

    fn tile(&self, halo: Halo) -> DeviceTile {
        let size = [self.board.width, self.board.height].map(|side| side as usize);
        DeviceTile::new([0, 0], size, halo, false)
    }

    /// Returns the board as bits. A buffer is used in place, and a texture is packed first.
    fn bits(&mut self) -> Result<BitBuffer> {
        let tile = self.tile(Halo::default());
        let Storage::Buffer(rows) = self.board.storage else {
            self.import(&tile)?;
            return Ok(BitBuffer { buffer: CELLS, layout: tile.parameters() });
        };
        let stride =
            rows.stride("board", self.compute, self.board.bit_bytes(), self.board.height)?;
        Ok(BitBuffer { buffer: SOURCE, layout: Parameters { stride, ..tile.parameters() } })
    }

    /// Copies the board into a tile in `CELLS`, without filling the halo.
    fn import(&mut self, tile: &DeviceTile) -> Result<()> {
        let mut recording = Recording::default();
        recording.reserve(CELLS, tile.bytes());
        let layout = tile.parameters();
        let Storage::Texture(texture) = self.board.storage else {
            let bits = self.bits()?;
            let start = layout.top * layout.stride + layout.margin;
            self.copy_rows(recording, bits, CELLS, start, layout.stride);
            return Ok(());
        };
        let threads = tile.padded_width() as u64 * tile.threads_down(32);
        let variant = layout::packer(texture)?.with(0);
        recording.dispatch(variant, &[TEXTURE, CELLS], layout, threads, 500);
        self.recordings.push(recording);
        Ok(())
    }

    fn copy_rows(
        &mut self,
        mut recording: Recording<'static>,
        from: BitBuffer,
        to: Buffer,
        grid_start: u32,
        grid_stride: u32,
    ) {
        let parameters = Parameters { grid_start, grid_stride, ..from.layout };
        let threads = u64::from(parameters.quads) * u64::from(parameters.height);
        let buffers = [from.buffer, to.bound_as(GRID)];
        recording.dispatch(Shader::CopyRows.with(0), &buffers, parameters, threads, 40);
        self.recordings.push(recording);
    }

    /// Returns the buffer for a kernel's values, and its row stride in units of 16 bytes.
    fn grid(
        &mut self,
        recording: &mut Recording<'_>,
        target: GpuTarget<'_>,
        value_type: ValueType,
    ) -> Result<(Buffer, u32)> {
        let used = u64::from(self.board.width) * value_type.size() as u64;
        match (target.0, self.board.storage) {
            (Storage::Buffer(rows), Storage::Buffer(source)) if rows.buffer == source.buffer => {
                Err(invalid("target", "its buffer is the board's own"))
            }
            (Storage::Buffer(rows), _) => {
                Ok((TARGET, rows.stride("target", self.compute, used, self.board.height)?))
            }
            // Shaders can write few texture formats portably, so write a buffer and copy it.
            (Storage::Texture(texture), _) => {
                layout::check_target_texture(texture, &self.board, value_type)?;
                let row_bytes = (used as u32).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
                recording.reserve(GRID, u64::from(row_bytes) * u64::from(self.board.height));
                self.staged_row_bytes = Some(row_bytes);
                Ok((GRID, row_bytes / 16))
            }
        }
    }

    /// Records a 3×3 kernel that stores one byte per cell.
    fn bytes(
        &mut self,
        variant: ShaderVariant,
        bits: BitBuffer,
        edge: Edge,
        target: GpuTarget<'_>,
    ) -> Result<()> {
        let mut recording = Recording::default();
        let (grid, grid_stride) = self.grid(&mut recording, target, ValueType::U8)?;
        let layout = Parameters { grid_stride, thread_rows: BYTE_THREAD_ROWS, ..bits.layout };
        self.dispatch_3x3(recording, variant, BitBuffer { layout, ..bits }, edge, grid);
        Ok(())
    }

    fn dispatch_3x3(
        &mut self,
        mut recording: Recording<'static>,
        variant: ShaderVariant,
        BitBuffer { buffer, layout }: BitBuffer,
        edge: Edge,
        grid: Buffer,
    ) {
        let (width, height) = (i64::from(layout.width), i64::from(layout.height));
        let or_nodata = |source: Option<i64>| source.map_or(u32::MAX, |index| index as u32);
        let parameters = Parameters {
            column_before: or_nodata(edge.column(-1, width)),
            column_after: or_nodata(edge.column(width, width)),
            row_above: or_nodata(edge.row(-1, height)),
            row_below: or_nodata(edge.row(height, height)),
            ..layout
        };
        let mut buffers = vec![buffer, grid, TOTALS, BLOCKS];
        buffers.extend((variant.shader == Shader::StencilResident).then(|| buffer.bound_as(MASK)));
        let threads =
            u64::from(layout.quads) * u64::from(layout.height.div_ceil(layout.thread_rows));
        let operations = planes::QUAD_OPERATIONS * u64::from(layout.thread_rows);
        recording.dispatch(variant, &buffers, parameters, threads, operations);
        self.recordings.push(recording);
    }
}
