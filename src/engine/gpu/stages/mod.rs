//! A file for each stage: its buffers, its dispatches, and how its results are read.

mod blocks;
pub mod generate;
pub mod load;
mod planes;
pub mod rule;
pub mod slide;
pub mod totals;

use std::sync::Mutex;

use super::Kernel;
use super::recording::Recording;
use super::shared::{Buffer, CELLS, MASK};
use super::tile::Tile;
use crate::engine::pieces::Piece;
use crate::engine::{Band, Mask, Plan, Reductions, Stage};
use crate::error::Result;
use crate::grid::Footprint;

/// One band's work.
#[derive(Clone, Copy)]
pub struct BandWork<'a> {
    pub plan: &'a Plan,
    pub band: &'a Band<'a>,
    pub kernel: Kernel,
}

impl BandWork<'_> {
    pub fn tile(&self, corner: [u64; 2], size: [usize; 2]) -> Tile {
        Tile::new(corner, size, self.plan.halo(), self.plan.stages == [Stage::Corners])
    }

    pub fn slides(&self) -> bool {
        self.plan.stages.iter().any(|stage| matches!(stage, Stage::Slide(_)))
    }

    /// A shader binds something as its mask even when it has none.
    fn mask(&self, board: usize) -> Buffer {
        if self.plan.mask == Some(Mask::Valid) { MASK } else { CELLS.nth(board).bound_as(MASK) }
    }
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

    /// What all the boards share.
    pub fn prepare(&self) -> Recording<'a> {
        slide::SlidePart::of(self).map_or_else(Recording::default, |window| window.prepare())
    }

    pub fn record(&self, board: usize) -> Recording<'a> {
        let mut recording = slide::SlidePart::of(self)
            .map_or_else(|| planes::record(self, board), |window| window.record(board));
        recording.kernel_bytes = self.tile.padded_cells() / 8 + recording.load.back;
        recording
    }

    /// `bare` is the plan without its reductions.
    pub fn unpack(
        &self,
        board: usize,
        sections: &[&[u8]],
        piece: Piece<'_>,
        sum: &Mutex<Reductions>,
        bare: &Plan,
    ) -> Result<()> {
        blocks::unpack(self, sections[0], &piece, sum);
        match slide::SlidePart::of(self) {
            Some(window) => return window.unpack(board, &sections[1..], piece, sum, bare),
            None => planes::unpack(self, sections[1], piece),
        }
        Ok(())
    }
}

/// The footprint that costs the most, among those of a stage that slides.
pub fn widest(stage: &Stage) -> Option<&Footprint> {
    match stage {
        Stage::Slide(slide) => slide.footprints().max_by_key(|footprint| footprint.radii().columns),
        _ => None,
    }
}
