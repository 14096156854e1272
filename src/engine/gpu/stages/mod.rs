//! Each stage's buffers, its dispatches and the unpacking of its results.

mod blocks;
pub mod border;
pub mod components;
pub mod generate;
pub mod load;
pub mod planes;
pub mod rule;
pub mod slider;
mod squares;
pub mod stencil;
pub mod totals;
pub mod valid;
pub mod window;

use std::sync::Mutex;

use self::valid::Validity;
use self::window::WindowStage;
use super::Kernel;
use super::recording::Recording;
use super::ring::Ring;
use super::shared::{Buffer, CELLS, Flags, MASK, OUTPUT_BLOCKS, OUTPUT_STATS, VALID, flags};
use super::tile::DeviceTile;
use crate::engine::components::Labelling;
use crate::engine::tiles::BandTile;
use crate::engine::{Band, Plan, Reductions, ResultMask, Stage, Stencil};
use crate::error::Result;
use crate::grid::Footprint;

/// The number of cells that one host thread unpacks at a time.
const UNPACK_CELLS: usize = 1 << 19;

#[derive(Clone, Copy)]
pub struct BandWork<'a> {
    pub plan: &'a Plan,
    pub band: &'a Band<'a>,
    pub kernel: Kernel,
    pub validity: &'a Validity<'a>,
}

impl BandWork<'_> {
    pub fn tile(&self, corner: [u64; 2], size: [usize; 2]) -> DeviceTile {
        let reads_texture = |stage: &Stage| match stage {
            Stage::Squares => true,
            Stage::Cells
            | Stage::Stencil { .. }
            | Stage::Window { .. }
            | Stage::Components { .. } => false,
        };
        DeviceTile::new(corner, size, self.plan.halo(), self.plan.stages.iter().any(reads_texture))
    }
}

/// Returns the flags for the reductions that the plan requests.
fn reductions(plan: &Plan) -> Flags {
    flags([(OUTPUT_STATS, plan.stats), (OUTPUT_BLOCKS, plan.requested.blocks.is_some())])
}

/// One stage on some rows of a tile.
pub struct TileStage<'a> {
    pub task: BandWork<'a>,
    pub stage: &'a Stage,
    pub tile: DeviceTile,
    board: usize,
    kernel: StageKernel,
}

/// The kernel that runs a stage on one tile.
enum StageKernel {
    /// Without a stencil, a cell's value is the cell itself.
    Stencil(Option<Stencil>),
    Squares,
    Window(Footprint),
    Components(Labelling),
}

impl<'a> TileStage<'a> {
    /// All the tile's cells must have the same footprint. Returns `None` if they have none.
    pub fn new(task: BandWork<'a>, stage: &'a Stage, tile: DeviceTile) -> Option<Self> {
        let mut work = Self::costliest(task, stage, tile);
        if let Some(footprints) = stage.sliding_footprints() {
            work.kernel =
                StageKernel::Window(footprints.at(tile.corner[0] as usize, tile.corner[1])?);
        }
        Some(work)
    }

    /// Uses the stage's widest footprint, to find the maximum cost of a tile of this size.
    pub fn costliest(task: BandWork<'a>, stage: &'a Stage, tile: DeviceTile) -> Self {
        let kernel = match stage {
            Stage::Cells => StageKernel::Stencil(None),
            Stage::Squares => StageKernel::Squares,
            Stage::Stencil { stencil, .. } => StageKernel::Stencil(Some(*stencil)),
            Stage::Window { footprints, .. } => StageKernel::Window(footprints.widest()),
            Stage::Components { labelling, .. } => StageKernel::Components(*labelling),
        };
        Self { task, stage, tile, board: 0, kernel }
    }

    /// Returns the buffer of the cells that get a result, or `None` if all cells do.
    fn mask(&self) -> Option<Buffer> {
        match self.task.plan.mask {
            Some(ResultMask::Set) => Some(CELLS.nth(self.board).bound_as(MASK)),
            _ => self.task.validity.bits.map(|_| VALID.bound_as(MASK)),
        }
    }

    /// Records one dispatch, and the downloads of its blocks and its grid.
    pub fn record(&self) -> Recording<'a> {
        let mut recording = match &self.kernel {
            StageKernel::Stencil(stencil) => stencil::record(self, *stencil),
            StageKernel::Squares => squares::record(self),
            StageKernel::Window(footprint) => WindowStage::new(self, footprint).record(),
            StageKernel::Components(labelling) => {
                components::record(*labelling, self.task.validity, &self.tile)
            }
        };
        recording.kernel_bytes = self.tile.padded_cells() / 8 + recording.cost.back;
        recording
    }

    /// Queues the work on one board. Its values go to `output`, and its blocks to `sum`.
    pub fn push(
        mut self,
        ring: &mut Ring<'a>,
        board: usize,
        output: BandTile<'a>,
        sum: &'a Mutex<Reductions>,
    ) -> Result<()> {
        self.board = board;
        if let StageKernel::Window(footprint) = &self.kernel {
            WindowStage::new(&self, footprint)
                .extra_passes()
                .try_for_each(|pass| ring.push(pass))?;
        }
        ring.push_then(self.record(), move |sections| {
            blocks::unpack(self.task.plan, &self.tile, sections[0], sum);
            match &self.kernel {
                StageKernel::Stencil(_) => planes::unpack(&self, sections[1], 4, output),
                StageKernel::Squares => planes::unpack(&self, sections[1], 3, output),
                StageKernel::Window(footprint) => {
                    WindowStage::new(&self, footprint).unpack(&sections[1..], output)
                }
                StageKernel::Components(_) => components::unpack(&self.tile, sections, sum),
            }
        })
    }
}
