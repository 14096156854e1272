//! The CPU engine: bit-parallel, on all cores, with the SIMD level chosen at run time.
//!
//! Every kernel is generic over the level and `#[inline(always)]`, closures too, so that it is
//! compiled with that level's instructions. A kernel with several callers uses [`out_of_line`] to
//! avoid being inlined into each.

mod blocks;
mod cells;
mod common;
mod components;
pub(super) mod narrow;
mod rule;
mod squares;
mod stencil;
mod window;

use std::sync::Mutex;

pub use common::level::SimdLevel;
pub use common::non_temporal::NonTemporal;
pub use common::widen::widen_planes;
use fearless_simd::dispatch;
pub use window::{GpuDeltas, counts_from_deltas};
#[cfg(test)]
pub use window::{diagonals::MIN_DIAGONAL_RADIUS, outline::MIN_GROUPED_PAIRS};

use self::common::planes::TILE_COLUMNS;
use self::window::count_type::with_count_type;
use super::components::{LabelledTile, Labelling, TILE};
use super::tiles::{self, BandTile, TileSize};
use super::{Band, BandBits, Engine, GridBuffers, Plan, Reductions, Stage, StepTask, generate};
use crate::error::Result;
use crate::grid::{BitRows, BitView, RowsMut};
use crate::workers::{self, lock};

#[derive(Debug)]
pub struct Cpu {
    pub level: SimdLevel,
    /// If 1, it runs on the caller's thread. Otherwise it uses the whole thread pool.
    pub threads: usize,
    scratch: rule::StepBuffers,
}

/// One tile of one layer: its input, cropped to the tile, and where its results go.
pub struct LayerTile<'a> {
    pub cells: BitView<'a>,
    /// The cells that get a result. `None` if all do.
    pub mask: Option<BitView<'a>>,
    pub tile: BandTile<'a>,
    pub sum: &'a Mutex<Reductions>,
}

impl Cpu {
    pub fn new(level: SimdLevel, threads: usize) -> Self {
        Self { level, threads, scratch: Default::default() }
    }

    pub fn best() -> Self {
        Self::new(SimdLevel::best(), workers::threads())
    }
}

impl Engine for Cpu {
    fn run(
        &mut self,
        plan: &Plan,
        band: &Band<'_>,
        grids: GridBuffers<'_>,
    ) -> Result<Vec<Reductions>> {
        generate::compute_band(plan, band, grids, self.threads, |band, bits, grids, threads| {
            let Some(transposed) = narrow::transposed_plan(plan, band) else {
                return run_stages(self.level, threads, plan, band, bits, grids);
            };
            narrow::run(self.level, threads, plan, band, bits, grids, |band, bits, grids| {
                run_stages(self.level, 1, &transposed, band, bits, grids)
            })
        })
    }

    fn evolve(&mut self, evolution: &StepTask<'_>, result: RowsMut<'_>) -> Result<()> {
        let Self { level, threads, scratch } = self;
        narrow::evolve(evolution, result, |task, result| {
            rule::run(*level, *threads, task, evolution.kept.len(), result, scratch)
        })
    }

    fn label(
        &mut self,
        labelling: Labelling,
        band: BandBits<'_>,
        tiles: &mut [LabelledTile],
    ) -> Result<()> {
        let level = self.level;
        workers::map_on(self.threads, tiles, |tile| {
            components::label(level, labelling, band, tile)
        });
        Ok(())
    }
}

/// One stage on the same tile of every board.
struct StageTask<'a> {
    stage: &'a Stage,
    /// For each board: its slices of the outputs, and its layer's reductions.
    layers: Vec<(BandTile<'a>, &'a Mutex<Reductions>)>,
}

fn run_stages(
    level: SimdLevel,
    threads: usize,
    plan: &Plan,
    band: &Band<'_>,
    bits: BandBits<'_>,
    mut grids: GridBuffers<'_>,
) -> Vec<Reductions> {
    let sums: Vec<_> = Reductions::empty_layers(plan, band).into_iter().map(Mutex::new).collect();
    let mut values: Vec<_> = grids.values.into_iter().map(Some).collect();
    let mut tasks: Vec<StageTask<'_>> = Vec::new();
    // The last stages have the widest windows and take longest, so they start first.
    for (index, stage) in plan.stages.iter().enumerate().rev() {
        let places = stage.cut(band, 0..band.height, tile_size(stage, band, threads));
        let first = tasks.len();
        let columns = places.iter().flat_map(|row| &row.columns);
        tasks.extend(columns.map(|_| StageTask { stage, layers: Vec::new() }));
        for board in 0..plan.boards {
            let layer = plan.layer(board, index);
            let values = values.get_mut(layer).and_then(Option::take);
            let tiles =
                tiles::cut(plan, band, values, grids.anchors.take(), places.iter().cloned());
            for (task, tile) in tasks[first..].iter_mut().zip(tiles) {
                task.layers.push((tile, &sums[layer]));
            }
        }
    }
    workers::map_on(threads, tasks, |task| run_task(level, plan, bits, task));
    sums.iter().map(|sum| std::mem::take(&mut *lock(sum))).collect()
}

fn run_task(level: SimdLevel, plan: &Plan, band: BandBits<'_>, task: StageTask<'_>) {
    let StageTask { stage, layers } = task;
    let tile = &layers[0].0;
    let (columns, rows) = (tile.columns.clone(), tile.rows.clone());
    let footprint =
        stage.sliding_footprints().map(|map| map.at(columns.start, tile.grid_rows().start));
    if let Some(None) = footprint {
        for ((tile, sum), &cells) in layers.into_iter().zip(band.boards) {
            lock(sum).merge(&tile.without_results(plan, cells));
        }
        return;
    }
    let footprint = footprint.flatten();

    // The kernels need column 0 at the start of a word.
    let planes = || band.boards.iter().chain(&band.valid);
    let halo = footprint.as_ref().map_or(1.into(), |footprint| footprint.radii().max(1.into()));
    let is_aligned = columns.start.is_multiple_of(64);
    let copies = Vec::from_iter(
        planes().filter(|_| !is_aligned).map(|plane| plane.shifted_tile(&columns, &rows, halo)),
    );
    let views: Vec<_> = match is_aligned {
        true => planes().map(|plane| plane.tile(&columns, &rows)).collect(),
        false => copies.iter().map(BitRows::view).collect(),
    };
    let (boards, valid) = views.split_at(band.boards.len());
    let bits = BandBits { boards, valid: valid.first().copied(), points: None };
    let layers = Vec::from_iter(layers.into_iter().enumerate().map(|(board, (tile, sum))| {
        LayerTile { cells: boards[board], mask: bits.mask(plan, board), tile, sum }
    }));

    match *stage {
        Stage::Cells => for_each_layer(
            layers,
            |layer| dispatch!(level.0, simd => cells::run(simd, plan, layer)),
        ),
        Stage::Squares => for_each_layer(
            layers,
            |layer| dispatch!(level.0, simd => squares::run(simd, plan, layer)),
        ),
        Stage::Stencil { stencil, .. } => for_each_layer(
            layers,
            |layer| dispatch!(level.0, simd => stencil::run(simd, plan, stencil, layer)),
        ),
        Stage::Window { measure, .. } => {
            let footprint = footprint.expect("a window stage has footprints");
            let valid = bits.valid.filter(|_| stage.divides());
            let repeats = &boards[plan.boards..];
            with_count_type!(footprint, T => dispatch!(level.0, simd => match repeats {
                [] => window::run::<_, T>(simd, plan, measure, &footprint, valid, layers),
                _ => window::repeats::run::<_, T>(simd, plan, &footprint, repeats, layers),
            }));
        }
        Stage::Components { labelling, .. } => {
            for_each_layer(layers, |layer| components::run(level, labelling, band, &layer.tile));
        }
    }
}

fn tile_size(stage: &Stage, band: &Band<'_>, threads: usize) -> TileSize {
    let (size, min_cells) = match stage {
        Stage::Cells | Stage::Squares | Stage::Stencil { .. } => {
            (TileSize { columns: TILE_COLUMNS, rows: 256 }, 1 << 20)
        }
        Stage::Window { footprints, .. } => (window::tile_size(&footprints.widest()), 1 << 17),
        Stage::Components { .. } => (TILE.for_width(band.width), 1 << 17),
    };
    size.shared([band.width, band.height], threads, min_cells)
}

/// Runs a kernel on each layer, and adds the reductions that it returns to the layer's.
fn for_each_layer<'a>(layers: Vec<LayerTile<'a>>, kernel: impl Fn(LayerTile<'a>) -> Reductions) {
    for layer in layers {
        let sum = layer.sum;
        let reductions = kernel(layer);
        lock(sum).merge(&reductions);
    }
}

/// Compiles `$body` with the instructions of `$simd`, for use in a function that is not inlined.
macro_rules! out_of_line {
    ($simd:expr, $body:expr) => {
        $simd.vectorize(
            #[inline(always)]
            || $body,
        )
    };
}
use out_of_line;
