//! The stages within 3×3 cells, whose results are four bit planes.

use super::{TileStage, blocks};
use crate::engine::cpu::{NonTemporal, widen_planes};
use crate::engine::gpu::Kernel;
use crate::engine::gpu::recording::Recording;
use crate::engine::gpu::shaders::Shader;
use crate::engine::gpu::shared::{
    CELLS, COUNTS_CENTER, COUNTS_CORNERS, COUNTS_SIDES, GRID, HAS_MASK, IS_SQUARES, RUN, TEXTURE,
    TOTALS, WANT_PLANES, WANT_STATS, flags,
};
use crate::engine::pieces::Piece;
use crate::engine::{SimdLevel, Stage};
use crate::workers;

/// The cells that one thread unpacks at a time.
const RUN_CELLS: usize = 1 << 19;

pub fn record<'a>(part: &TileStage<'_>, board: usize) -> Recording<'a> {
    let (plan, tile) = (part.task.plan, part.tile);
    let wants_grid = plan.wants.values || plan.wants.anchors;
    let writes_planes = wants_grid || plan.wants.blocks.is_some();
    let counted = match part.stage {
        Stage::Corners => IS_SQUARES,
        Stage::Stencil(stencil) => {
            COUNTS_SIDES
                | flags([(COUNTS_CORNERS, stencil.corners), (COUNTS_CENTER, stencil.center)])
        }
        _ => COUNTS_CENTER,
    };
    let wanted = flags([
        (WANT_PLANES, writes_planes),
        (WANT_STATS, plan.stats),
        (HAS_MASK, plan.mask.is_some()),
    ]);
    let parameters = tile.parameters(counted | wanted);

    let (shaders, buffers) = match part.stage {
        Stage::Corners => ([Shader::SquaresCell, Shader::SquaresPacked], vec![TEXTURE]),
        _ => (
            [Shader::StencilCell, Shader::StencilPacked],
            vec![CELLS.nth(board), part.task.mask(board)],
        ),
    };
    let (shader, threads, operations) = match part.task.kernel {
        Kernel::Cell => (shaders[0], tile.padded_cells(), 120),
        Kernel::Packed => (shaders[1], tile.quads() as u64 * tile.runs(RUN), 1000),
    };
    let (mut recording, bytes) = (Recording::default(), tile.padded_cells() / 2);
    recording.reserve(GRID, if writes_planes { bytes } else { 0 });
    recording.dispatch(
        shader,
        &[&buffers[..], &[GRID, TOTALS.nth(board)]].concat(),
        parameters,
        threads,
        operations,
    );
    blocks::record(&mut recording, part, Some(Shader::BlocksOfPlanes), parameters);
    recording.download(GRID, 0..if wants_grid { bytes } else { 0 });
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
