//! A piece of a band as the device sees it: the sizes of its buffers, and its dispatches.

use bytemuck::{Pod, Zeroable};

use super::shaders::{Binding, GROUP, Shader};
use super::{Device, Kernel};
use crate::engine::pieces::{Piece, PieceSize};
use crate::engine::{Band, Job, Task};
use crate::error::{Error, Result};
use crate::grid::{Shape, Window};

/// The cells in one 16-byte load, and in one texel.
pub const QUAD: usize = 128;
/// The totals before the histogram; `FIRST_BIN` in `totals.wgsl`.
pub const FIRST_BIN: usize = 8;
/// Suits a copy to a texture on every API.
const SECTION_ALIGN: u64 = 512;

/// Twin of `Tile` in `tile.wgsl`, which explains the fields.
#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Parameters {
    width: u32,
    height: u32,
    quads: u32,
    stride: u32,
    margin: u32,
    halo: u32,
    flags: u32,
    radius: u32,
    valid_start: u32,
    points: u32,
    run_rows: u32,
    step_bytes: u32,
    bins: u32,
    block_columns: u32,
    block_size: [u32; 2],
    block_phase: [u32; 2],
    padding: [u32; 2],
}

/// How a tile lies among the blocks along one axis.
#[derive(Debug, Clone, Copy, Default)]
pub struct BlockSpan {
    pub first: u64,
    pub count: usize,
    size: u32,
    phase: u32,
}

impl BlockSpan {
    fn new(start: u64, length: usize, block: u64) -> Self {
        // A block longer than any tile acts alike at any length, so the shader gets 32 bits.
        let size = block.min(1 << 30);
        let phase = size - (block - start % block).min(size);
        let count = (phase + length as u64).div_ceil(size) as usize;
        Self { first: start / block, count, size: size as u32, phase: phase as u32 }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Tile {
    pub task: Task,
    kernel: Kernel,
    pub width: usize,
    pub height: usize,
    /// How many points are uploaded in place of bits.
    pub points: Option<usize>,
    /// Across and down.
    pub blocks: [BlockSpan; 2],
}

impl Tile {
    pub fn new(
        task: &Task,
        kernel: Kernel,
        top: u64,
        piece: &Piece<'_>,
        points: Option<usize>,
    ) -> Self {
        let start = [piece.columns.start as u64, top + piece.rows.start as u64];
        Self::at(task, kernel, start, piece.columns.len(), piece.rows.len(), points)
    }

    fn at(
        task: &Task,
        kernel: Kernel,
        start: [u64; 2],
        width: usize,
        height: usize,
        points: Option<usize>,
    ) -> Self {
        let blocks = task.wants.blocks.map_or_else(Default::default, |size| {
            [
                BlockSpan::new(start[0], width, size.width as u64),
                BlockSpan::new(start[1], height, size.height),
            ]
        });
        Self { task: *task, kernel, width, height, points, blocks }
    }

    pub fn window(&self) -> Option<Window> {
        self.task.wide_window()
    }

    pub fn uses_texture(&self) -> bool {
        self.task.job == Job::Squares
    }

    /// The quads in a row of results.
    pub fn quads(&self) -> usize {
        self.width.div_ceil(QUAD)
    }

    /// The quads to each side of an uploaded row. A window's ranks look one cell past its halo.
    pub fn margin(&self) -> usize {
        self.task.job.halo() / QUAD + 1
    }

    /// The texture's width and height.
    pub fn uploaded_size(&self) -> [usize; 2] {
        [self.quads() + 2 * self.margin(), self.height + 2 * self.task.job.halo()]
    }

    /// The quads from one uploaded row to the next.
    pub fn stride(&self) -> usize {
        let align =
            if self.uses_texture() { wgpu::COPY_BYTES_PER_ROW_ALIGNMENT as usize / 16 } else { 1 };
        self.uploaded_size()[0].next_multiple_of(align)
    }

    /// The bytes of the uploaded rows of cells. Those of valid bits take as many.
    pub fn rows_bytes(&self) -> u64 {
        16 * self.stride() as u64 * self.uploaded_size()[1] as u64
    }

    fn padded_cells(&self) -> u64 {
        (self.quads() * QUAD) as u64 * self.height as u64
    }

    fn writes_planes(&self) -> bool {
        let wants = self.task.wants;
        self.window().is_none() && (wants.values || wants.anchors || wants.blocks.is_some())
    }

    pub fn step_bytes(&self) -> usize {
        self.window().map_or(0, step_bytes)
    }

    /// Whether the device needs a wide window's counts, and not only its steps.
    fn sums_steps(&self) -> bool {
        self.window().is_some() && (self.task.stats || self.task.wants.blocks.is_some())
    }

    pub fn bins(&self) -> usize {
        match self.task.job {
            Job::Count(window) if self.task.stats => window.cells() as usize + 1,
            _ => 0,
        }
    }

    /// Long enough to repay counting the run's first row outright.
    pub fn run_rows(&self) -> usize {
        (2 * self.task.job.halo()).max(128)
    }

    /// The runs of rows, in all its columns.
    fn runs(&self) -> u64 {
        (self.quads() * QUAD) as u64 * self.height.div_ceil(self.run_rows()) as u64
    }

    /// The bytes that it uses of a buffer.
    pub fn bytes(&self, binding: Binding) -> u64 {
        let if_window = |bytes: u64| self.window().map_or(0, |_| bytes);
        let bytes = match binding {
            Binding::Parameters => size_of::<Parameters>() as u64,
            Binding::Cells if self.uses_texture() && self.points.is_none() => 0,
            Binding::Cells => self.rows_bytes() * (1 + u64::from(self.task.has_nodata)),
            Binding::Grid if self.writes_planes() => self.padded_cells() / 2,
            Binding::Grid => if_window(self.padded_cells() * self.step_bytes() as u64),
            Binding::Totals => 4 * (FIRST_BIN + self.bins().max(9)) as u64,
            Binding::Blocks => 16 * self.blocks[0].count as u64 * self.blocks[1].count as u64,
            Binding::Counts => 4 * self.padded_cells() * u64::from(self.sums_steps()),
            Binding::Firsts => if_window(4 * self.runs()),
            Binding::Ranks => if_window(self.rows_bytes()),
            Binding::List => {
                4 * self.points.or(self.window().map(|window| 2 * window.radius + 1)).unwrap_or(0)
                    as u64
            }
        };
        bytes.next_multiple_of(16)
    }

    /// What the upload buffer holds: for each buffer, its offset there and its length.
    pub fn uploads(&self) -> [(Binding, u64, u64); 3] {
        let cells = match self.points {
            Some(_) => 0,
            None => self.bytes(Binding::Cells).max(self.rows_bytes()),
        };
        let whole = |binding| (binding, self.bytes(binding));
        sections([whole(Binding::Parameters), whole(Binding::List), (Binding::Cells, cells)])
    }

    /// Likewise for the read-back buffer.
    pub fn readbacks(&self) -> [(Binding, u64, u64); 4] {
        let wants_grid = self.task.wants.values || self.task.wants.anchors;
        let part = |binding, wanted: bool| (binding, if wanted { self.bytes(binding) } else { 0 });
        sections([
            part(Binding::Totals, true),
            part(Binding::Blocks, true),
            part(Binding::Firsts, wants_grid),
            part(Binding::Grid, wants_grid),
        ])
    }

    pub fn upload_bytes(&self) -> u64 {
        let [.., (_, offset, length)] = self.uploads();
        offset + length
    }

    pub fn readback_bytes(&self) -> u64 {
        let [.., (_, offset, length)] = self.readbacks();
        offset + length
    }

    /// The least that its kernels must read and write: the cells in, and the results out.
    pub fn kernel_bytes(&self) -> u64 {
        let [.., (_, _, results)] = self.readbacks();
        self.padded_cells() / 8 + results
    }

    /// The shaders to run, in order, each with its number of threads.
    pub fn dispatches(&self) -> Vec<(Shader, u64)> {
        let (cells, quads) = (self.padded_cells(), self.quads() as u64);
        // The rows that a thread takes are RUN in packed.wgsl, ROWS in window_histogram.wgsl and
        // 32 in blocks.wgsl.
        let runs = |rows: usize| self.height.div_ceil(rows) as u64;
        let by_kernel = |cell: Shader, packed: (Shader, u64)| match self.kernel {
            Kernel::Cell => Some((cell, cells)),
            Kernel::Packed => Some(packed),
        };
        let blocks = |shader| self.task.wants.blocks.map(|_| (shader, 4 * quads * runs(32)));
        let stages = match self.window() {
            Some(window) => vec![
                Some((Shader::WindowRanks, self.uploaded_size()[1] as u64)),
                Some((Shader::WindowFirsts, self.runs())),
                by_kernel(
                    Shader::WindowStepsCell,
                    match window.shape {
                        Shape::Box => (Shader::WindowStepsBox, cells / 32),
                        _ => (Shader::WindowStepsPacked, cells / QUAD as u64),
                    },
                ),
                self.sums_steps().then_some((Shader::WindowSum, self.runs())),
                self.task
                    .stats
                    .then_some((Shader::WindowHistogram, QUAD as u64 * quads * runs(32))),
                blocks(Shader::BlocksOfCounts),
            ],
            None if self.uses_texture() => vec![
                by_kernel(Shader::SquaresCell, (Shader::SquaresPacked, quads * runs(4))),
                blocks(Shader::BlocksOfPlanes),
            ],
            None => vec![
                by_kernel(Shader::CountCell, (Shader::CountPacked, quads * runs(4))),
                blocks(Shader::BlocksOfPlanes),
            ],
        };
        stages.into_iter().flatten().collect()
    }

    pub fn parameters(&self) -> Parameters {
        let window = self.window();
        // In the order of the flags in tile.wgsl.
        let flags = [
            self.writes_planes(),
            self.task.stats,
            self.task.has_nodata,
            window.is_some_and(|window| window.include_center),
            window.is_some_and(|window| window.shape == Shape::Box),
            self.task.job == Job::Squares,
        ];
        Parameters {
            width: self.width as u32,
            height: self.height as u32,
            quads: self.quads() as u32,
            stride: self.stride() as u32,
            margin: self.margin() as u32,
            halo: self.task.job.halo() as u32,
            flags: flags.into_iter().rev().fold(0, |flags, flag| flags << 1 | u32::from(flag)),
            radius: window.map_or(1, |window| window.radius as u32),
            valid_start: (self.rows_bytes() / 4) as u32,
            points: self.points.unwrap_or(0) as u32,
            run_rows: self.run_rows() as u32,
            step_bytes: self.step_bytes() as u32,
            bins: self.bins() as u32,
            block_columns: self.blocks[0].count as u32,
            block_size: self.blocks.map(|span| span.size),
            block_phase: self.blocks.map(|span| span.phase),
            padding: [0; 2],
        }
    }

    /// Small enough that several are in flight at once, and that no submission runs so long that
    /// Windows resets the GPU.
    fn is_brief(&self) -> bool {
        let most_cells = match self.window() {
            // Unpacking a tile's values can start only when all of them are back.
            None if self.task.wants.values => 1 << 25,
            None => 1 << 26,
            Some(window) if window.shape == Shape::Box => 1 << 24,
            Some(window) => {
                let most_reads: u64 = if self.kernel == Kernel::Cell { 1 << 31 } else { 1 << 34 };
                (most_reads / (2 * window.radius as u64 + 1)).min(1 << 24)
            }
        };
        self.padded_cells() <= most_cells
            && self.upload_bytes().max(self.readback_bytes()) <= 128 << 20
    }

    fn fits(&self, device: &Device) -> bool {
        let (limits, largest_binding) = (&device.limits, device.largest_binding());
        let most_threads = GROUP * u64::from(limits.max_compute_workgroups_per_dimension).pow(2);
        let texture_side =
            if self.uses_texture() { limits.max_texture_dimension_2d as usize } else { usize::MAX };
        Binding::ALL.iter().all(|&binding| self.bytes(binding) <= largest_binding)
            && self.upload_bytes().max(self.readback_bytes()) <= limits.max_buffer_size
            && self.uploaded_size().iter().all(|&side| side <= texture_side)
            && self.dispatches().iter().all(|&(_, threads)| threads <= most_threads)
            && self.points.unwrap_or(0) as u64 <= most_threads
    }
}

/// The bytes that hold one of a window's steps, which is at most its side either way.
pub fn step_bytes(window: Window) -> usize {
    if 2 * window.radius < i8::MAX as usize { 1 } else { 2 }
}

fn sections<const N: usize>(lengths: [(Binding, u64); N]) -> [(Binding, u64, u64); N] {
    let mut end: u64 = 0;
    lengths.map(|(binding, length)| {
        let offset = end.next_multiple_of(SECTION_ALIGN);
        end = offset + length;
        (binding, offset, length)
    })
}

/// The largest tiles of a band that the device can take, wherever in the band they lie.
pub fn largest_size(
    task: &Task,
    kernel: Kernel,
    band: &Band<'_>,
    device: &Device,
) -> Result<PieceSize> {
    // One thread of `window_ranks` walks a whole row, and some drivers cut long loops short.
    let widest = if task.wide_window().is_some() { 1 << 16 } else { 1 << 20 };
    let mut columns = band.cells.width().next_multiple_of(QUAD).min(widest);
    let mut rows = band.cells.height();
    loop {
        // At worst a tile starts on a block's last cell, and has a point in every cell.
        let start =
            task.wants.blocks.map_or([0, 0], |size| [size.width as u64 - 1, size.height - 1]);
        let points =
            band.points.map(|points| points.len().min((columns + 2).saturating_mul(rows + 2)));
        let tile = Tile::at(task, kernel, start, columns, rows, points);
        if tile.is_brief() && tile.fits(device) {
            return Ok(PieceSize { columns, rows });
        }
        // Rows go first, which keeps transfers long, until the halo would outweigh them.
        if rows > 16.max(2 * task.job.halo()) || (columns == QUAD && rows > 1) {
            rows = rows.div_ceil(2);
        } else if columns > QUAD {
            columns = (columns / 2).next_multiple_of(QUAD);
        } else {
            return Err(Error::gpu("the adapter's buffers are too small for this window"));
        }
    }
}
