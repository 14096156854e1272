//! The stages within 3×3 cells, whose results are four bit planes.

use super::{TileStage, blocks, reductions};
use crate::engine::cpu::{NonTemporal, widen_planes};
use crate::engine::gpu::Kernel;
use crate::engine::gpu::recording::Recording;
use crate::engine::gpu::shaders::Shader;
use crate::engine::gpu::shared::{
    BLOCKS, CELLS, COUNTS_CENTER, COUNTS_CORNERS, COUNTS_SIDES, Flags, GRID, HAS_MASK, MASK,
    Parameters, TEXTURE, TOTALS, WANT_SQUARES, WANT_VALUES, flags,
};
use crate::engine::gpu::tile::Tile;
use crate::engine::pieces::Piece;
use crate::engine::{SimdLevel, Stage, Stencil};
use crate::workers;

/// The cells that one thread unpacks at a time.
const RUN_CELLS: usize = 1 << 19;
/// Enough to keep a large GPU busy.
const WANTED_THREADS: usize = 1 << 18;
/// What the `packed` kernel spends on a quad, roughly.
pub const QUAD_OPERATIONS: u64 = 250;

/// The cells that are counted. Without a stencil, a cell's value is the cell itself.
pub fn stencil_flags(stencil: Option<Stencil>) -> Flags {
    stencil.map_or(COUNTS_CENTER, |Stencil { corners, center }| {
        COUNTS_SIDES | flags([(COUNTS_CORNERS, corners), (COUNTS_CENTER, center)])
    })
}

/// The rows that a thread of the `packed` kernel takes. More of them mean fewer atomics.
pub fn run_rows(tile: &Tile) -> u32 {
    (tile.quads() * tile.height / WANTED_THREADS).clamp(4, 64) as u32
}

pub fn record<'a>(part: &TileStage<'_>, board: usize) -> Recording<'a> {
    let (plan, tile, mask) = (part.task.plan, part.tile, part.task.mask(board));
    let (shaders, counted, mut buffers) = match *part.stage {
        Stage::Corners => {
            ([Shader::SquaresCell, Shader::SquaresPacked], WANT_SQUARES, vec![TEXTURE])
        }
        ref stage => (
            [Shader::StencilCell, Shader::StencilPacked],
            stencil_flags(stage.stencil()) | flags([(HAS_MASK, mask.is_some())]),
            vec![CELLS.nth(board), mask.unwrap_or(MASK)],
        ),
    };
    buffers.extend([GRID, TOTALS.nth(board), BLOCKS]);
    let run_rows = run_rows(&tile);
    let (shader, threads, operations) = match part.task.kernel {
        Kernel::Cell => (shaders[0], tile.padded_cells(), 120),
        Kernel::Packed => (
            shaders[1],
            tile.quads() as u64 * tile.runs(run_rows),
            QUAD_OPERATIONS * u64::from(run_rows),
        ),
    };
    let wants_grid = plan.wants.values || plan.wants.anchors;
    let variant = shader.with(counted | reductions(plan) | flags([(WANT_VALUES, wants_grid)]));
    let grid_bytes = if wants_grid { tile.padded_cells() / 2 } else { 0 };

    let mut recording = Recording::default();
    recording.reserve(GRID, grid_bytes);
    let parameters = Parameters { run_rows, ..tile.parameters() };
    let parameters = blocks::clear(&mut recording, plan, &tile, parameters);
    recording.dispatch(variant, &buffers, parameters, threads, operations);
    blocks::download(&mut recording, plan, &tile);
    recording.download(GRID, 0..grid_bytes);
    recording
}

pub fn unpack(part: &TileStage<'_>, grid: &[u8], mut piece: Piece<'_>) {
    let (plan, tile) = (part.task.plan, part.tile);
    let row_bytes = tile.padded_width() / 2;
    let (level, no_bits) = (SimdLevel::best(), vec![0; row_bytes / 32]);
    let run_rows = RUN_CELLS.div_ceil(tile.width);
    workers::map(
        piece.values.chunks_mut(run_rows).zip(grid.chunks(run_rows * row_bytes)),
        |(targets, run)| {
            let streaming = NonTemporal::when(plan.wants.uncached);
            for (values, row) in targets.iter_mut().zip(run.chunks(row_bytes)) {
                let mut planes = planes_of(row);
                if *part.stage == Stage::Corners {
                    planes[3] = &no_bits;
                }
                widen_planes(level, planes, values, plan.mask.is_some(), streaming.as_ref());
            }
        },
    );
    for (anchors, row) in piece.anchors.iter_mut().zip(grid.chunks(row_bytes)) {
        anchors.copy_from_slice(&planes_of(row)[3][..anchors.len()]);
    }
}

fn planes_of(row: &[u8]) -> [&[u64]; 4] {
    let length = row.len() / 4;
    std::array::from_fn(|plane| bytemuck::cast_slice(&row[plane * length..][..length]))
}
