//! A file for each stage: its buffers, its dispatches, and how its results are read.

mod blocks;
pub mod border;
pub mod count;
pub mod generate;
pub mod load;
pub mod planes;
pub mod rule;
pub mod totals;
pub mod valid;
pub mod window;

use std::sync::Mutex;

use self::valid::Validity;
use super::Kernel;
use super::recording::Recording;
use super::shared::{Buffer, CELLS, Flags, MASK, VALID, WANT_BLOCKS, WANT_STATS, flags};
use super::tile::Tile;
use crate::engine::pieces::Piece;
use crate::engine::{Band, Mask, Plan, Reductions, Stage};
use crate::grid::Footprint;

/// One band's work.
#[derive(Clone, Copy)]
pub struct BandWork<'a> {
    pub plan: &'a Plan,
    pub band: &'a Band<'a>,
    pub kernel: Kernel,
    pub validity: &'a Validity<'a>,
}

impl BandWork<'_> {
    pub fn tile(&self, corner: [u64; 2], size: [usize; 2]) -> Tile {
        Tile::new(corner, size, self.plan.halo(), self.plan.stages == [Stage::Corners])
    }

    pub fn slides(&self) -> bool {
        self.plan.stages.iter().any(|stage| matches!(stage, Stage::Slide(_)))
    }

    /// The cells of a board that get a result, unless all do.
    fn mask(&self, board: usize) -> Option<Buffer> {
        match self.plan.mask {
            Some(Mask::Set) => Some(CELLS.nth(board).bound_as(MASK)),
            _ => self.validity.bits().map(|_| VALID.bound_as(MASK)),
        }
    }
}

/// The sums that a kernel makes as it goes.
fn reductions(plan: &Plan) -> Flags {
    flags([(WANT_STATS, plan.stats), (WANT_BLOCKS, plan.wants.blocks.is_some())])
}

/// One stage on some rows of a tile.
#[derive(Clone, Copy)]
pub struct TileStage<'a> {
    pub task: BandWork<'a>,
    pub stage: &'a Stage,
    /// For a stage that slides one.
    pub footprint: Option<&'a Footprint>,
    pub tile: Tile,
}

impl<'a> TileStage<'a> {
    /// All the tile's rows have the same footprint.
    pub fn new(task: BandWork<'a>, stage: &'a Stage, tile: Tile) -> Self {
        let footprint = match stage {
            Stage::Slide(slide) => Some(slide.cut(tile.corner[1], 0..1)[0].1),
            _ => None,
        };
        Self { task, stage, footprint, tile }
    }

    /// One dispatch, and the downloads of its blocks and its grid.
    pub fn record(&self, board: usize) -> Recording<'a> {
        let mut recording = count::CountPart::of(self)
            .map_or_else(|| planes::record(self, board), |window| window.record(board));
        recording.kernel_bytes = self.tile.padded_cells() / 8 + recording.load.back;
        recording
    }

    pub fn unpack(
        &self,
        board: usize,
        sections: &[&[u8]],
        piece: Piece<'_>,
        sum: &Mutex<Reductions>,
    ) {
        blocks::unpack(self.task.plan, &self.tile, sections[0], sum);
        match count::CountPart::of(self) {
            Some(window) => window.unpack(board, &sections[1..], piece),
            None => planes::unpack(self, sections[1], piece),
        }
    }
}

/// The footprint that costs the most, among those of a stage that slides.
pub fn widest(stage: &Stage) -> Option<&Footprint> {
    match stage {
        Stage::Slide(slide) => slide.footprints().max_by_key(|footprint| footprint.radii().columns),
        _ => None,
    }
}
