//! Runs a tall, narrow band by transposing it.
//!
//! The kernels take a row a vector at a time, so a row of a few cells would leave most lanes empty.
//! Its columns are long, and a count does not change if the board and the window are both
//! transposed.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, u8x16, u16x8, u32x4};

use super::SimdLevel;
use super::common::aligned::Aligned;
use crate::engine::{Band, BandBits, GridBuffers, Plan, Reductions, Stage, Step, StepTask, Steps};
use crate::error::Result;
use crate::grid::{
    BitRows, BitView, BlockRows, BlockSize, Edge, FootprintMap, Halo, Requested, RowsMut,
};
use crate::workers;

pub const MAX_WIDTH: usize = 128;
pub const MIN_HEIGHT: usize = 512;
/// Not a power of two, which would map all the rows of a transposed tile to one cache set.
pub const TILE_ROWS: usize = 3584;

const VECTOR_BYTES: usize = 16;

fn is_narrow(width: usize, height: usize) -> bool {
    width <= MAX_WIDTH && height >= MIN_HEIGHT
}

/// Returns the plan for the transposed band, or `None` if the band should run as it is.
pub fn transposed_plan(plan: &Plan, band: &Band<'_>) -> Option<Plan> {
    if !is_narrow(band.width, band.height) {
        return None;
    }
    let transposed = |stage: &Stage| match stage {
        Stage::Cells | Stage::Stencil { .. } => Some(stage.clone()),
        // Its other totals assign each diagonal to the upper row.
        Stage::Squares => (!plan.stats && !plan.requested.anchors).then_some(Stage::Squares),
        Stage::Window { footprints, measure } => {
            let footprints = FootprintMap::uniform(footprints.single()?.transposed());
            Some(Stage::Window { footprints, measure: *measure })
        }
        Stage::Components { .. } => None,
    };
    let stages = plan.stages.iter().map(transposed).collect::<Option<_>>()?;
    let swapped = |BlockSize { width, height }| BlockSize {
        width: usize::try_from(height).unwrap_or(usize::MAX),
        height: width as u64,
    };
    let blocks = plan.requested.blocks.map(swapped);
    let requested = Requested { blocks, uncached: false, ..plan.requested };
    Some(Plan { stages, requested, ..plan.clone() })
}

/// Cuts the band into tiles, and has `compute` run the transposed plan on each transposed tile.
pub fn run(
    level: SimdLevel,
    threads: usize,
    plan: &Plan,
    band: &Band<'_>,
    bits: BandBits<'_>,
    mut grids: GridBuffers<'_>,
    compute: impl Fn(&Band<'_>, BandBits<'_>, GridBuffers<'_>) -> Vec<Reductions> + Sync,
) -> Vec<Reductions> {
    let value_bytes = plan.value_type.size();
    let tiles = tile_rows(plan, band)
        .map(|rows| (grids.split_off(rows.len(), band.width * value_bytes).values, rows));
    let results = workers::map_on(threads, tiles, |(targets, rows)| {
        let transpose = |plane: &BitView<'_>| {
            plane.rows(rows.start as isize..rows.end as isize).transposed(plan.halo())
        };
        let boards = Vec::from_iter(bits.boards.iter().map(transpose));
        let valid = bits.valid.as_ref().map(transpose);
        let boards = Vec::from_iter(boards.iter().map(BitRows::view));
        let bits =
            BandBits { boards: &boards, valid: valid.as_ref().map(BitRows::view), points: None };

        let length = band.width * rows.len() * value_bytes;
        let mut buffers = Vec::from_iter(targets.iter().map(|_| Aligned::<u8>::zeroed(length)));
        let values = buffers.iter_mut().map(|buffer| &mut buffer[..length]).collect();
        let mut sums = compute(
            &Band::of_bits(0, bits),
            bits,
            GridBuffers { values, ..GridBuffers::default() },
        );
        for (buffer, target) in buffers.iter().zip(targets) {
            transpose_values(level, value_bytes, &buffer[..length], band.width, target);
        }
        for (sum, size) in sums.iter_mut().zip(plan.requested.blocks.iter().cycle()) {
            let first_row = (band.top + rows.start as u64) / size.height;
            sum.blocks = sum.blocks.take().map(|blocks| transposed_blocks(&blocks, first_row));
        }
        sums
    });
    let mut sums = Reductions::empty_layers(plan, band);
    results.iter().for_each(|tile| Reductions::merge_layers(&mut sums, tile));
    sums
}

/// A transposed tile's blocks start at its first column. So a tile that starts inside a row of
/// blocks ends with that row at the latest.
fn tile_rows(plan: &Plan, band: &Band<'_>) -> impl Iterator<Item = Range<usize>> {
    let block_rows = plan.requested.blocks.map_or(1, |size| size.height);
    let starting_at = move |start: usize| {
        let rows = match (band.top + start as u64) % block_rows {
            0 if block_rows <= TILE_ROWS as u64 => TILE_ROWS as u64 / block_rows * block_rows,
            offset => (block_rows - offset).min(TILE_ROWS as u64),
        };
        (start < band.height).then(|| start..band.height.min(start + rows as usize))
    };
    std::iter::successors(starting_at(0), move |rows| starting_at(rows.end))
}

fn transposed_blocks(BlockRows { columns, blocks, .. }: &BlockRows, first_row: u64) -> BlockRows {
    let by_column = (0..*columns).flat_map(|column| blocks.iter().skip(column).step_by(*columns));
    let columns = blocks.len() / columns;
    BlockRows { first_row, first_column: 0, columns, blocks: by_column.copied().collect() }
}

/// Transposes `source`, which has `width` rows, into rows of `width` values.
fn transpose_values(
    level: SimdLevel,
    value_bytes: usize,
    source: &[u8],
    width: usize,
    target: &mut [u8],
) {
    macro_rules! transpose_as {
        ($value:ty, $vector:ident) => {
            dispatch!(level.0, simd => {
                const SIDE: usize = VECTOR_BYTES / size_of::<$value>();
                transpose_squares::<$value, SIDE>(
                    bytemuck::cast_slice(source),
                    width,
                    bytemuck::cast_slice_mut(target),
                    #[inline(always)]
                    |square| {
                        let mut rows = [$vector::splat(simd, 0); SIDE];
                        for (row, values) in rows.iter_mut().zip(&*square) {
                            *row = $vector::from_slice(simd, values);
                        }
                        // Each round moves one bit of a value's row number to its column number.
                        for _ in 0..SIDE.ilog2() {
                            let before = rows;
                            for row in 0..SIDE / 2 {
                                (rows[2 * row], rows[2 * row + 1]) =
                                    before[row].interleave(before[row + SIDE / 2]);
                            }
                        }
                        for (row, values) in rows.iter().zip(square) {
                            row.store_slice(values);
                        }
                    },
                )
            })
        };
    }
    match value_bytes {
        1 => transpose_as!(u8, u8x16),
        2 => transpose_as!(u16, u16x8),
        _ => transpose_as!(u32, u32x4),
    }
}

/// Transposes a square of `SIDE` × `SIDE` values at a time.
#[inline(always)]
fn transpose_squares<T: Copy + Default, const SIDE: usize>(
    source: &[T],
    width: usize,
    target: &mut [T],
    transpose: impl Fn(&mut [[T; SIDE]; SIDE]),
) {
    let height = source.len() / width;
    // A row narrower than a square spills into the next rows, which are stored after it.
    let spilled_rows = SIDE.div_ceil(width) - 1;
    let square_rows = height.saturating_sub(spilled_rows) / SIDE * SIDE;
    let mut square = [[T::default(); SIDE]; SIDE];
    for top in (0..square_rows).step_by(SIDE) {
        for left in (0..width).step_by(SIDE) {
            // The last square overlaps the one before it.
            let left = left.min(width.saturating_sub(SIDE));
            for (x, row) in square.iter_mut().enumerate() {
                row.copy_from_slice(&source[(left + x).min(width - 1) * height + top..][..SIDE]);
            }
            transpose(&mut square);
            for (y, row) in square.iter().enumerate() {
                target[(top + y) * width + left..][..SIDE].copy_from_slice(row);
            }
        }
    }
    for (y, row) in target.chunks_mut(width).enumerate().skip(square_rows) {
        row.iter_mut().enumerate().for_each(|(x, value)| *value = source[x * height + y]);
    }
}

/// Has `evolve` apply the steps, to the transposed board if that is faster.
pub fn evolve(
    task: &StepTask<'_>,
    result: RowsMut<'_>,
    evolve: impl FnOnce(&StepTask<'_>, RowsMut<'_>) -> Result<()>,
) -> Result<()> {
    let StepTask { steps, cells, valid, ref kept, progress } = *task;
    let (width, height) = (cells.width(), cells.height());
    // No edge rule wraps the rows alone.
    if !is_narrow(width, height) || steps.edge == Edge::WrapX {
        return evolve(task, result);
    }
    let transposed = |step: &Step| Step { footprint: step.footprint.transposed(), ..step.clone() };
    let steps =
        &Steps { sequence: steps.sequence.iter().map(transposed).collect(), ..steps.clone() };
    let cells = cells.transposed(Halo::default());
    let valid = valid.map(|valid| valid.transposed(Halo::default()));
    let valid = valid.as_ref().map(BitRows::view);
    let mut after = BitRows::new(height, width, 0);
    evolve(
        &StepTask { steps, cells: cells.view(), valid, kept: 0..width, progress },
        after.inner_mut(),
    )?;
    let after = after.view().transposed(Halo::default());
    result.copy_from(after.view().rows(kept.start as isize..kept.end as isize));
    Ok(())
}
