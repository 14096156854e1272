//! Slides a window of any size over a tile, for counts or for a rule. `shaders/window/slider.wgsl`
//! explains how.

use crate::engine::gpu::Kernel;
use crate::engine::gpu::recording::{Recording, Upload};
use crate::engine::gpu::shaders::{Shader, ShaderVariant};
use crate::engine::gpu::shared::{
    Buffer, CELLS, COUNTS_VALID, Flags, HAS_NODATA, IS_WIDE, LIST, Parameters, SAVED_COUNTS, VALID,
    flags,
};
use crate::engine::gpu::tile::DeviceTile;
use crate::grid::{ColumnSpan, Footprint, OutlineKind, RowSpan};

const BATCH_ROWS: usize = 8;
/// Enough workgroups to keep a large GPU busy.
const TARGET_GROUPS: usize = 4096;
/// Lavapipe stops a thread's loops after 65,535 iterations in all. The first row takes up to 6,000.
const MAX_ITERATIONS: usize = 50_000;
/// The maximum numbers of spans and of pairs in one pass, which are enough for the largest disc.
/// They bound a thread's loops and a dispatch's work, and keep a sum within the shader's 12 planes.
const PASS_LENGTH: usize = 2004;
/// The list of an extra pass. It must not overwrite a rule's lists, which are uploaded only once.
const EXTRA_LIST: Buffer = LIST.nth(usize::MAX);

/// How a thread finds its cells' deltas.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum DeltaMethod {
    Cell,
    Box,
    Outline,
}

/// The shaders that use the counts, and their constraints on the number of rows per thread.
#[derive(Debug, Clone, Copy)]
pub struct CountConsumer {
    /// One shader for each [`DeltaMethod`].
    pub shaders: [Shader; 3],
    /// The maximum number of loop iterations per row.
    pub row_iterations: usize,
    pub min_thread_rows: usize,
}

/// A footprint on some rows of a tile.
///
/// The main pass takes the first [`PASS_LENGTH`] spans and pairs, and computes the results. If the
/// outline is longer, extra passes take the rest beforehand. They also count any repeated points.
#[derive(Clone)]
pub struct TileSlider {
    pub footprint: Footprint,
    pub tile: DeviceTile,
    pub kernel: Kernel,
    pub consumer: CountConsumer,
    /// The number of bit planes of [`Repeats`](crate::engine::Repeats), which follow the board.
    pub repeat_planes: usize,
}

/// The spans that one pass takes. Each span of a column is a pair of cells that enter and leave.
struct OutlinePass<'a> {
    rows: &'a [RowSpan],
    columns: &'a [ColumnSpan],
}

impl<'a> OutlinePass<'a> {
    /// Pass 0 is the main pass, which has at least as much work as any other.
    fn nth(footprint: &'a Footprint, number: usize) -> Self {
        let outline = footprint.outline();
        Self {
            rows: outline.rows.chunks(PASS_LENGTH).nth(number).unwrap_or_default(),
            columns: outline.columns.chunks(PASS_LENGTH).nth(number).unwrap_or_default(),
        }
    }

    /// Pads to a multiple of four, for the outline kernel. A padding pair cancels itself out.
    fn pairs(&self) -> usize {
        self.columns.len().next_multiple_of(4)
    }

    fn list<'u>(&self, breaks: &[f32]) -> Upload<'u> {
        let spans = self.rows.iter().map(|span| [span.start, span.end, span.dy, 0]);
        let mut pairs: Vec<_> =
            self.columns.iter().map(|span| [span.dx, span.end - 1, span.start - 1, 0]).collect();
        // Sort by row, so that consecutive pairs read words that are still in the cache.
        pairs.sort_by_key(|&[_, entering, ..]| entering);
        pairs.resize(self.pairs(), [0; 4]);
        let breaks =
            breaks.iter().flat_map(|limit| [limit.to_bits().cast_signed().max(0), 0, 0, 0]);
        let numbers = spans.chain(pairs).flatten().map(i32::from).chain(breaks);
        Upload::words(numbers.map(i32::cast_unsigned).collect())
    }
}

/// Returns the main pass's list, which `slider.wgsl` calls `footprint`, followed by `breaks`.
pub fn footprint_list<'a>(footprint: &Footprint, breaks: &[f32]) -> Upload<'a> {
    OutlinePass::nth(footprint, 0).list(breaks)
}

/// Returns the number of passes that a footprint takes, the main one included.
pub fn passes(footprint: &Footprint) -> usize {
    let outline = footprint.outline();
    outline.rows.len().max(outline.columns.len()).div_ceil(PASS_LENGTH)
}

impl TileSlider {
    pub fn has_extra_passes(&self) -> bool {
        passes(&self.footprint) > 1 || self.repeat_planes > 0
    }

    fn method(&self) -> DeltaMethod {
        match self.kernel {
            // Only the outline's shaders add saved counts.
            _ if self.has_extra_passes() => DeltaMethod::Outline,
            Kernel::Cell => DeltaMethod::Cell,
            Kernel::Packed => match self.footprint.outline().kind {
                OutlineKind::Rectangle => DeltaMethod::Box,
                OutlineKind::Diamond | OutlineKind::General => DeltaMethod::Outline,
            },
        }
    }

    fn shader(&self) -> Shader {
        self.consumer.shaders[self.method() as usize]
    }

    fn groups_across(&self) -> usize {
        let threads = self.shader().threads() as usize;
        let columns =
            if self.method() == DeltaMethod::Cell { threads / BATCH_ROWS } else { 4 * threads };
        self.tile.width.div_ceil(columns)
    }

    /// Returns a thread's loop iterations per batch and bit plane, and the instructions in each.
    fn batch_cost(&self) -> (usize, usize) {
        let pairs = OutlinePass::nth(&self.footprint, 0).pairs();
        match self.method() {
            DeltaMethod::Cell => (pairs, 16),
            DeltaMethod::Box => (2 * pairs.div_ceil(128), 50),
            DeltaMethod::Outline => (pairs / 4, 100),
        }
    }

    /// Fewer rows per thread make more workgroups. More rows amortize counting the first in full.
    pub fn thread_rows(&self) -> usize {
        let mut rows = (self.tile.height * self.groups_across() / TARGET_GROUPS).clamp(32, 256);
        if self.method() == DeltaMethod::Box {
            rows = rows.max(self.footprint.radii().rows);
        }
        let iterations = 2 * self.batch_cost().0 + BATCH_ROWS * self.consumer.row_iterations + 20;
        let batches = rows.max(self.consumer.min_thread_rows).div_ceil(BATCH_ROWS);
        BATCH_ROWS * batches.min(MAX_ITERATIONS / iterations).max(1)
    }

    pub fn groups_down(&self) -> usize {
        self.tile.height.div_ceil(self.thread_rows())
    }

    /// Returns the recordings that must run before the main pass, which takes the same arguments.
    /// Each is separate, so that no submission takes too long.
    pub fn extra_passes<'r>(
        self,
        requested: Flags,
        cells: Buffer,
        parameters: Parameters,
    ) -> impl Iterator<Item = Recording<'r>> {
        let valid =
            if requested & COUNTS_VALID == 0 { 0 } else { COUNTS_VALID | requested & HAS_NODATA };
        let per_plane = passes(&self.footprint);
        (1..per_plane * (1 + self.repeat_planes)).map(move |number| {
            let plane = number / per_plane;
            let is_first_of_plane = number.is_multiple_of(per_plane);
            let pass = OutlinePass::nth(&self.footprint, number % per_plane);
            let parameters = Parameters {
                adds_saved: u32::from(number > 1),
                omits_center: u32::from(is_first_of_plane && !self.footprint.has_center()),
                digit: plane.saturating_sub(1) as u32,
                ..parameters
            };
            let cells = if plane == 0 { cells } else { CELLS.nth(plane) };
            let mut recording = Recording::default();
            recording.upload(EXTRA_LIST, 0, pass.list(&[]));
            let variant = Shader::WindowPass.with(IS_WIDE | valid);
            let buffers = [cells, VALID, EXTRA_LIST];
            self.dispatch_pass(&mut recording, &pass, variant, &buffers, parameters);
            recording
        })
    }

    /// Records the main pass. `parameters` must hold the tile's and the consumer's parameters.
    pub fn dispatch(
        &self,
        recording: &mut Recording<'_>,
        requested: Flags,
        buffers: &[Buffer],
        parameters: Parameters,
    ) {
        let pass = OutlinePass::nth(&self.footprint, 0);
        let adds_saved = self.has_extra_passes();
        let omits_center = u32::from(!self.footprint.has_center());
        let RowSpan { dy, start, end } = pass.rows[0];
        let parameters = Parameters {
            window_cells: self.footprint.cells() + omits_center,
            omits_center,
            adds_saved: adds_saved.into(),
            box_left: i32::from(start).cast_unsigned(),
            box_top: i32::from(dy).cast_unsigned(),
            box_width: (end - start) as u32,
            ..parameters
        };
        let is_wide =
            self.method() == DeltaMethod::Outline && (adds_saved || 2 * pass.pairs() > 255);
        let variant = self.shader().with(requested | flags([(IS_WIDE, is_wide)]));
        self.dispatch_pass(recording, &pass, variant, buffers, parameters);
    }

    fn dispatch_pass(
        &self,
        recording: &mut Recording<'_>,
        pass: &OutlinePass<'_>,
        variant: ShaderVariant,
        buffers: &[Buffer],
        parameters: Parameters,
    ) {
        let radii = self.footprint.radii();
        let parameters = Parameters {
            radius_x: radii.columns as u32,
            radius_y: radii.rows as u32,
            spans: pass.rows.len() as u32,
            pairs: pass.pairs() as u32,
            thread_rows: self.thread_rows() as u32,
            ..parameters
        };
        let bitmaps = if variant.has(COUNTS_VALID) { 2 } else { 1 };
        if self.has_extra_passes() {
            recording.reserve(SAVED_COUNTS, 4 * bitmaps * self.tile.padded_cells());
        }
        let threads =
            (self.groups_across() * self.groups_down()) as u64 * u64::from(self.shader().threads());
        let (iterations, instructions) = self.batch_cost();
        let batches = self.thread_rows().min(self.tile.height).div_ceil(BATCH_ROWS);
        let operations = 45 * pass.rows.len() + batches * (iterations * instructions + 800);
        let buffers = [buffers, &[SAVED_COUNTS]].concat();
        recording.dispatch(variant, &buffers, parameters, threads, bitmaps * operations as u64);
    }
}
