//! Slides a window of any size over a tile, for counts or for a rule. `shaders/window/slide.wgsl`
//! explains how.

use crate::engine::gpu::Kernel;
use crate::engine::gpu::recording::{Recording, Upload};
use crate::engine::gpu::shaders::Shader;
use crate::engine::gpu::shared::{Buffer, COUNTS_VALID, Flags, IS_WIDE, Parameters, flags};
use crate::engine::gpu::tile::Tile;
use crate::grid::Footprint;

const BATCH_ROWS: usize = 8;
/// Enough to keep a large GPU busy.
const WANTED_GROUPS: usize = 4096;
/// Lavapipe ends a thread's loops after 65,535 iterations in all. The first row takes up to 6,000.
const MOST_ITERATIONS: usize = 50_000;

/// How a thread finds its cells' deltas.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Method {
    Cell,
    Box,
    Outline,
}

/// What is made of the counts.
#[derive(Debug, Clone, Copy)]
pub struct Purpose {
    /// For each [`Method`].
    pub shaders: [Shader; 3],
    /// The most loop iterations for a row, and the fewest rows in a run.
    pub row_iterations: usize,
    pub least_run_rows: usize,
}

/// A footprint on some rows of a tile.
#[derive(Clone, Copy)]
pub struct Slider<'a> {
    pub footprint: &'a Footprint,
    pub tile: Tile,
    pub kernel: Kernel,
    pub purpose: Purpose,
}

/// The outline's kernel takes four at a time. A pair that is only padding enters and leaves at once.
fn pairs(footprint: &Footprint) -> usize {
    (2 * footprint.radii().columns + 1).next_multiple_of(4)
}

/// The list that `slide.wgsl` calls `footprint`, with the breaks between classes after it.
pub fn footprint_list<'a>(footprint: &Footprint, breaks: &[f32]) -> Upload<'a> {
    let radii = footprint.radii();
    let rows = footprint.row_reaches().zip(-(radii.rows as i32)..);
    let spans = rows.map(|(reach, dy)| [-(reach as i32), reach as i32 + 1, dy, 0]);
    let columns = footprint.column_reaches().zip(-(radii.columns as i32)..);
    let mut outline: Vec<_> =
        columns.map(|(reach, dx)| [dx, reach as i32, -(reach as i32) - 1, 0]).collect();
    // Pairs in the same rows follow one another, so that their words are still in the cache.
    outline.sort_by_key(|&[_, entering, ..]| entering);
    outline.resize(pairs(footprint), [0; 4]);
    let breaks = breaks.iter().map(|limit| [limit.to_bits().cast_signed().max(0), 0, 0, 0]);
    Upload::words(spans.chain(outline).chain(breaks).flatten().map(i32::cast_unsigned).collect())
}

impl Slider<'_> {
    fn method(&self) -> Method {
        match self.kernel {
            Kernel::Cell => Method::Cell,
            Kernel::Packed if self.footprint.is_rectangle() => Method::Box,
            Kernel::Packed => Method::Outline,
        }
    }

    fn shader(&self) -> Shader {
        self.purpose.shaders[self.method() as usize]
    }

    fn groups_across(&self) -> usize {
        let threads = self.shader().threads() as usize;
        let columns =
            if self.method() == Method::Cell { threads / BATCH_ROWS } else { 4 * threads };
        self.tile.width.div_ceil(columns)
    }

    /// A thread's loop iterations for one bitmap's deltas in a batch, and its instructions in each.
    fn batch_cost(&self) -> (usize, usize) {
        let pairs = pairs(self.footprint);
        match self.method() {
            Method::Cell => (pairs, 16),
            Method::Box => (2 * pairs.div_ceil(128), 50),
            Method::Outline => (pairs / 4, 100),
        }
    }

    /// Short runs make more workgroups, and long ones repay counting their first row outright.
    pub fn run_rows(&self) -> usize {
        let mut rows = (self.tile.height * self.groups_across() / WANTED_GROUPS).clamp(32, 256);
        if self.method() == Method::Box {
            rows = rows.max(self.footprint.radii().rows);
        }
        let iterations = 2 * self.batch_cost().0 + BATCH_ROWS * self.purpose.row_iterations + 20;
        let batches = rows.max(self.purpose.least_run_rows).div_ceil(BATCH_ROWS);
        BATCH_ROWS * batches.min(MOST_ITERATIONS / iterations).max(1)
    }

    pub fn runs(&self) -> usize {
        self.tile.height.div_ceil(self.run_rows())
    }

    /// `parameters` are the tile's, and those that the purpose needs.
    pub fn dispatch(
        &self,
        recording: &mut Recording<'_>,
        wanted: Flags,
        buffers: &[Buffer],
        parameters: Parameters,
    ) {
        let (footprint, radii) = (self.footprint, self.footprint.radii());
        let omits_center = u32::from(!footprint.center);
        let parameters = Parameters {
            radius_x: radii.columns as u32,
            radius_y: radii.rows as u32,
            window_cells: footprint.cells() + omits_center,
            omits_center,
            pairs: pairs(footprint) as u32,
            run_rows: self.run_rows() as u32,
            ..parameters
        };
        let is_wide = self.method() == Method::Outline && 2 * pairs(footprint) > 255;
        let variant = self.shader().with(wanted | flags([(IS_WIDE, is_wide)]));
        let threads =
            (self.groups_across() * self.runs()) as u64 * u64::from(self.shader().threads());

        let (iterations, instructions) = self.batch_cost();
        let bitmaps = if wanted & COUNTS_VALID == 0 { 1 } else { 2 };
        let batches = self.run_rows().min(self.tile.height).div_ceil(BATCH_ROWS);
        let first_row = 45 * (2 * radii.rows + 1);
        let operations = bitmaps * (first_row + batches * (iterations * instructions + 800));
        recording.dispatch(variant, buffers, parameters, threads, operations as u64);
    }
}
