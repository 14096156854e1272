//! One job on a caller's board, put together from the stages that the engine uses.

use super::layout::{self, GpuBoard, GpuTarget, Storage, refusal};
use crate::engine::gpu::Kernel;
use crate::engine::gpu::compute::Compute;
use crate::engine::gpu::recording::Recording;
use crate::engine::gpu::shaders::{Shader, Variant};
use crate::engine::gpu::shared::{
    BLOCKS, Buffer, CELLS, FIRSTS, GRID, GROUP_TOTALS, HAS_MASK, LIST, MASK, Parameters, TEXTURE,
    TOTALS, VALID, WANT_SQUARES, WANT_VALUES, flags,
};
use crate::engine::gpu::stages::rule::Stepper;
use crate::engine::gpu::stages::window::{Slider, footprint_list};
use crate::engine::gpu::stages::{border, count, planes};
use crate::engine::gpu::tile::{Rectangle, Tile};
use crate::engine::{Stage, Steps};
use crate::error::Result;
use crate::grid::{Edge, Halo, ValueType, Window};

/// The names under which the caller's buffers are bound.
pub const SOURCE: Buffer = CELLS.nth(2);
pub const TARGET: Buffer = GRID.nth(1);

/// A kernel that writes bytes is bound by memory, and does best with many short runs of rows.
const BYTE_RUN_ROWS: u32 = 4;

/// Rows of bits in one of the device's buffers, and their layout as a shader takes it.
#[derive(Clone, Copy)]
struct BitBuffer {
    buffer: Buffer,
    layout: Parameters,
}

pub struct Job<'a> {
    compute: &'a Compute,
    board: GpuBoard<'a>,
    pub recordings: Vec<Recording<'static>>,
    /// The bytes from one row to the next in `GRID`, if values wait there for a texture.
    pub staged_row_bytes: Option<u32>,
}

impl<'a> Job<'a> {
    pub fn new(compute: &'a Compute, board: GpuBoard<'a>) -> Result<Self> {
        board.check_size()?;
        Ok(Self { compute, board, recordings: Vec::new(), staged_row_bytes: None })
    }

    pub fn count(&mut self, window: Window, target: GpuTarget<'_>) -> Result<()> {
        let (footprint, value_type) = (window.footprint(), window.value_type());
        let mask = flags([(HAS_MASK, window.only_set)]);
        let stage = Stage::window(vec![(0, footprint)], window.measure(), value_type);
        if let Some(stencil) = stage.stencil() {
            let wanted = planes::stencil_flags(Some(stencil)) | mask | WANT_VALUES;
            let bits = self.bits()?;
            return self.bytes(Shader::StencilResident.with(wanted), bits, window.edge, target);
        }

        let tile = self.tile(footprint.radii().max(1.into()));
        self.import(&tile)?;
        let mut recording = Recording::default();
        let (grid, grid_stride) = self.grid(&mut recording, target, value_type)?;
        border::fill_halo(&mut recording, CELLS, &tile, window.edge);
        recording.upload(LIST, 0, footprint_list(&footprint, &[]));
        let valid = Rectangle::of_size(tile.width, tile.height).extended(window.edge);
        let value_bytes = value_type.size() as u32;
        let parameters = Parameters { grid_stride, value_bytes, ..tile.parameters_within(&valid) };
        let wanted = count::measure_flags(window.measure()) | mask | WANT_VALUES;
        let buffers = [CELLS, VALID, CELLS.bound_as(MASK), LIST, grid, FIRSTS, TOTALS, BLOCKS];
        Slider { footprint: &footprint, tile, kernel: Kernel::Packed, purpose: count::COUNTING }
            .dispatch(&mut recording, wanted, &buffers, parameters);
        self.recordings.push(recording);
        Ok(())
    }

    pub fn corners(&mut self, target: GpuTarget<'_>) -> Result<()> {
        let bits = self.bits()?;
        self.bytes(Shader::SquaresResident.with(WANT_VALUES), bits, Edge::Zero, target)
    }

    /// Their number is then the first of the `TOTALS`.
    pub fn squares(&mut self) -> Result<()> {
        let GpuBoard { width, height, .. } = self.board;
        if u64::from(width - 1) * u64::from(height - 1) > u32::MAX.into() {
            return Err(refusal("board", "it may have more squares than a u32 can count"));
        }
        let bits = self.bits()?;
        let mut recording = Recording::default();
        recording.clear(TOTALS, 4 * u64::from(GROUP_TOTALS));
        let run_rows = planes::run_rows(&self.tile(1.into()));
        let layout = Parameters { run_rows, ..bits.layout };
        let variant = Shader::SquaresResident.with(WANT_SQUARES);
        self.dispatch_3x3(recording, variant, BitBuffer { layout, ..bits }, Edge::Zero, GRID);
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
        let Storage::Buffer(buffer, row_bytes) = target.0 else {
            let variant = Shader::StencilResident.with(planes::stencil_flags(None) | WANT_VALUES);
            return self.bytes(variant, outcome, Edge::Zero, target);
        };
        let rows = (self.board.bit_bytes(), self.board.height);
        let stride = layout::buffer_stride("target", self.compute, (buffer, row_bytes), rows)?;
        self.copy_rows(Recording::default(), outcome, TARGET, [0, stride]);
        Ok(())
    }

    fn tile(&self, halo: Halo) -> Tile {
        Tile::new([0, 0], [self.board.width as usize, self.board.height as usize], halo, false)
    }

    /// The board as bits: where it lies, if it is that already.
    fn bits(&mut self) -> Result<BitBuffer> {
        let tile = self.tile(Halo::default());
        let Storage::Buffer(buffer, row_bytes) = self.board.storage else {
            self.import(&tile)?;
            return Ok(BitBuffer { buffer: CELLS, layout: tile.parameters() });
        };
        let rows = (self.board.bit_bytes(), self.board.height);
        let stride = layout::buffer_stride("board", self.compute, (buffer, row_bytes), rows)?;
        Ok(BitBuffer { buffer: SOURCE, layout: Parameters { stride, ..tile.parameters() } })
    }

    /// Puts the board into a tile in `CELLS`, and leaves that tile's halo as it is.
    fn import(&mut self, tile: &Tile) -> Result<()> {
        let mut recording = Recording::default();
        recording.reserve(CELLS, tile.bytes());
        let layout = tile.parameters();
        let Storage::Texture(texture) = self.board.storage else {
            let (bits, start) = (self.bits()?, layout.top * layout.stride + layout.margin);
            self.copy_rows(recording, bits, CELLS, [start, layout.stride]);
            return Ok(());
        };
        let threads = tile.padded_width() as u64 * tile.runs(32);
        recording.dispatch(
            layout::packer(texture)?.with(0),
            &[TEXTURE, CELLS],
            layout,
            threads,
            500,
        );
        self.recordings.push(recording);
        Ok(())
    }

    fn copy_rows(
        &mut self,
        mut recording: Recording<'static>,
        from: BitBuffer,
        to: Buffer,
        [grid_start, grid_stride]: [u32; 2],
    ) {
        recording.dispatch(
            Shader::CopyRows.with(0),
            &[from.buffer, to.bound_as(GRID)],
            Parameters { grid_start, grid_stride, ..from.layout },
            u64::from(from.layout.quads) * u64::from(from.layout.height),
            40,
        );
        self.recordings.push(recording);
    }

    /// The buffer that a kernel is to write its values to, and its stride in units of 16 bytes.
    fn grid(
        &mut self,
        recording: &mut Recording<'_>,
        target: GpuTarget<'_>,
        value_type: ValueType,
    ) -> Result<(Buffer, u32)> {
        let (used, height) =
            (u64::from(self.board.width) * value_type.size() as u64, self.board.height);
        match (target.0, self.board.storage) {
            (Storage::Buffer(buffer, _), Storage::Buffer(source, _)) if buffer == source => {
                Err(refusal("target", "its buffer is the board's own"))
            }
            (Storage::Buffer(buffer, row_bytes), _) => {
                let stride = layout::buffer_stride(
                    "target",
                    self.compute,
                    (buffer, row_bytes),
                    (used, height),
                )?;
                Ok((TARGET, stride))
            }
            // Few formats can be written by a shader on every device, but all can be copied to.
            (Storage::Texture(texture), _) => {
                layout::check_target_texture(texture, &self.board, value_type)?;
                let row_bytes = (used as u32).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
                recording.reserve(GRID, u64::from(row_bytes) * u64::from(height));
                self.staged_row_bytes = Some(row_bytes);
                Ok((GRID, row_bytes / 16))
            }
        }
    }

    /// Runs a kernel for 3×3 cells that stores a byte a cell.
    fn bytes(
        &mut self,
        variant: Variant,
        bits: BitBuffer,
        edge: Edge,
        target: GpuTarget<'_>,
    ) -> Result<()> {
        let mut recording = Recording::default();
        let (grid, grid_stride) = self.grid(&mut recording, target, ValueType::U8)?;
        let layout = Parameters { grid_stride, run_rows: BYTE_RUN_ROWS, ..bits.layout };
        self.dispatch_3x3(recording, variant, BitBuffer { layout, ..bits }, edge, grid);
        Ok(())
    }

    fn dispatch_3x3(
        &mut self,
        mut recording: Recording<'static>,
        variant: Variant,
        BitBuffer { buffer, layout }: BitBuffer,
        edge: Edge,
        grid: Buffer,
    ) {
        let (width, height) = (i64::from(layout.width), i64::from(layout.height));
        let or_nodata = |stand_in: Option<i64>| stand_in.map_or(u32::MAX, |place| place as u32);
        let parameters = Parameters {
            column_before: or_nodata(edge.column(-1, width)),
            column_after: or_nodata(edge.column(width, width)),
            row_above: or_nodata(edge.row(-1, height)),
            row_below: or_nodata(edge.row(height, height)),
            ..layout
        };
        let mut buffers = vec![buffer, grid, TOTALS, BLOCKS];
        buffers.extend((variant.shader == Shader::StencilResident).then(|| buffer.bound_as(MASK)));
        let threads = u64::from(layout.quads) * u64::from(layout.height.div_ceil(layout.run_rows));
        let operations = planes::QUAD_OPERATIONS * u64::from(layout.run_rows);
        recording.dispatch(variant, &buffers, parameters, threads, operations);
        self.recordings.push(recording);
    }
}
