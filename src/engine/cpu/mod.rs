//! The CPU engine: bit-parallel, on all cores, with the SIMD level chosen at run time.
//!
//! Every kernel is generic over the level and `#[inline(always)]`, closures too, so that it is
//! compiled for that level's instructions. [`out_of_line`] ends the inlining where a kernel has
//! several callers.

mod aligned;
mod bins;
mod box_steps;
mod cells;
mod column_blocks;
mod count;
mod diagonals;
mod evolve;
mod level;
mod non_temporal;
mod one_hot;
mod outline;
mod plane_blocks;
mod plane_products;
mod planes;
mod slide;
mod slide_products;
mod slider;
mod squares;
mod stencil;
mod stencil_rule;
mod widen;

use std::sync::Mutex;

use fearless_simd::dispatch;
pub use level::SimdLevel;
pub use non_temporal::NonTemporal;
pub use slide::{GivenDeltas, counts_from_deltas};
pub use widen::widen_planes;
#[cfg(test)]
pub use {diagonals::LEAST_DIAGONAL_RADIUS, outline::LEAST_GROUPED_PAIRS};

use super::pieces::{self, Piece, PieceSize, spans};
use super::{Band, Bits, Engine, Evolution, Grids, Plan, Reductions, Source, Stage, generated};
use crate::error::Result;
use crate::grid::{BitView, Footprint, RowsMut};
use crate::workers::{self, lock};

/// The SIMD engine.
#[derive(Debug)]
pub struct Cpu {
    pub level: SimdLevel,
    /// 1 keeps to the caller's thread; more takes all the workers.
    pub threads: usize,
    scratch: evolve::Scratch,
}

/// One layer's share of a rectangle: its cells, with (0, 0) at the first, and where results go.
pub struct Layer<'a> {
    pub cells: BitView<'a>,
    /// The cells that get a result, unless all do.
    pub mask: Option<BitView<'a>>,
    pub piece: Piece<'a>,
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
    fn run(&mut self, plan: &Plan, band: &Band<'_>, grids: Grids<'_>) -> Result<Vec<Reductions>> {
        let compute = |band: &Band<'_>, bits: Bits<'_>, grids: Grids<'_>, threads| {
            run_stages(self.level, threads, plan, band, bits, grids)
        };
        match band.source {
            Source::Bits(bits) => Ok(compute(band, bits, grids, self.threads)),
            Source::Generator(recipe) => {
                generated::in_chunks(plan, band, recipe, grids, self.threads, compute)
            }
        }
    }

    fn evolve(&mut self, evolution: &Evolution<'_>, result: RowsMut<'_>) -> Result<()> {
        evolve::run(self.level, self.threads, evolution, result, &mut self.scratch)
    }
}

/// One stage on one rectangle of every board.
struct Work<'a> {
    stage: &'a Stage,
    footprint: Option<&'a Footprint>,
    layers: Vec<Layer<'a>>,
}

fn run_stages(
    level: SimdLevel,
    threads: usize,
    plan: &Plan,
    band: &Band<'_>,
    bits: Bits<'_>,
    mut grids: Grids<'_>,
) -> Vec<Reductions> {
    let sums: Vec<_> = Reductions::of_nothing(plan, band).into_iter().map(Mutex::new).collect();
    let mut values: Vec<_> = grids.values.into_iter().map(Some).collect();
    let mut works: Vec<Work<'_>> = Vec::new();
    // The widest windows come last in a list, and take longest, so they start first.
    for (index, stage) in plan.stages.iter().enumerate().rev() {
        let (size, zones) = match stage {
            Stage::Slide(slide) => {
                let zones = slide.cut(band.top, 0..band.height);
                let size = slide::piece_size(zones[0].1).shared(
                    [band.width, band.height],
                    threads,
                    1 << 17,
                );
                (size, zones.into_iter().map(|(rows, footprint)| (rows, Some(footprint))).collect())
            }
            _ => {
                let size = PieceSize { columns: planes::PIECE_COLUMNS, rows: 256 };
                (
                    size.shared([band.width, band.height], threads, 1 << 20),
                    vec![(0..band.height, None)],
                )
            }
        };
        let (first, columns) = (works.len(), (0..band.width, size.columns));
        for (rows, footprint) in zones.clone() {
            let count = rows.len().div_ceil(size.rows) * band.width.div_ceil(size.columns);
            works.extend((0..count).map(|_| Work { stage, footprint, layers: Vec::new() }));
        }
        for (board, &cells) in bits.boards.iter().enumerate() {
            let layer = plan.layer(board, index);
            let grids = (values.get_mut(layer).and_then(Option::take), grids.anchors.take());
            let rows = zones.iter().flat_map(|(rows, _)| spans(rows.clone(), size.rows));
            for (work, piece) in
                works[first..].iter_mut().zip(pieces::cut(plan, band, grids, rows, columns.clone()))
            {
                let mask = bits.mask(plan, board).map(|mask| piece.part(mask));
                work.layers.push(Layer {
                    cells: piece.part(cells),
                    mask,
                    piece,
                    sum: &sums[layer],
                });
            }
        }
    }
    workers::map_on(threads, works, |Work { stage, footprint, layers }| {
        if let (Stage::Slide(slide), Some(footprint)) = (stage, footprint) {
            let valid =
                bits.valid.filter(|_| stage.divides()).map(|valid| layers[0].piece.part(valid));
            return slide::run(level, plan, slide.measure, footprint, valid, layers);
        }
        for layer in layers {
            let sum = layer.sum;
            let part = match *stage {
                Stage::Stencil(stencil) => {
                    dispatch!(level.0, simd => stencil::run(simd, plan, stencil, layer))
                }
                Stage::Corners => dispatch!(level.0, simd => squares::run(simd, plan, layer)),
                _ => dispatch!(level.0, simd => cells::run(simd, plan, layer)),
            };
            lock(sum).merge(&part);
        }
    });
    sums.iter().map(|sum| std::mem::take(&mut *lock(sum))).collect()
}

/// Runs a block with a level's instructions, inside a function that is not inlined.
macro_rules! out_of_line {
    ($simd:expr, $body:expr) => {
        $simd.vectorize(
            #[inline(always)]
            || $body,
        )
    };
}
use out_of_line;
