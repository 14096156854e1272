//! An engine computes blocks of one size in a pass. Other sizes are computed here, from its values.

use crate::grid::{Block, BlockRows, BlockSize, FRACTION_ONE, Values};
use crate::output::ResultBand;
use crate::workers;

/// The number of cells that one thread reduces at a time.
const TILE_CELLS: usize = 1 << 18;

pub fn of_band(band: &ResultBand<'_>, size: BlockSize) -> Option<BlockRows> {
    fn except<T: Copy + Into<u32>>(nodata: T) -> impl Fn(T) -> Option<u32> {
        move |count| Some(count.into()).filter(|&count| count != nodata.into())
    }
    match band.values {
        Values::U8(counts) => reduce(counts, band, size, except(u8::MAX)),
        Values::U16(counts) => reduce(counts, band, size, except(u16::MAX)),
        Values::U32(counts) => reduce(counts, band, size, except(u32::MAX)),
        Values::F32(fractions) => reduce(fractions, band, size, |fraction| {
            (!fraction.is_nan()).then_some((fraction * FRACTION_ONE as f32) as u32)
        }),
    }
}

/// Reduces a band's values to blocks. `to_integer` returns `None` for nodata.
fn reduce<T: Copy + Sync>(
    values: &[T],
    band: &ResultBand<'_>,
    size: BlockSize,
    to_integer: impl Fn(T) -> Option<u32> + Sync,
) -> Option<BlockRows> {
    let width = band.cells.width();
    let height = values.len().checked_div(width)? as u64;
    let tile_rows = TILE_CELLS.div_ceil(width);
    let tiles = values.chunks(tile_rows * width).zip((band.top..).step_by(tile_rows));
    let reduced = workers::map(tiles, |(tile, top)| {
        let mut blocks = BlockRows::covering(size, width, top..top + (tile.len() / width) as u64);
        for (row, y) in tile.chunks(width).zip(top..) {
            let row_blocks = blocks.row_mut(y / size.height);
            for (block, cells) in row_blocks.iter_mut().zip(row.chunks(size.width)) {
                let integers = cells.iter().filter_map(|&value| to_integer(value));
                integers.for_each(|value| block.merge(Block::of_cell(value)));
            }
        }
        blocks
    });
    let mut blocks = BlockRows::covering(size, width, band.top..band.top + height);
    reduced.iter().for_each(|tile| blocks.merge(tile));
    Some(blocks)
}
