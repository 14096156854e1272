//! Blocks of a second size in one pass. An engine makes one size, so these are made from its values.

use crate::error::Result;
use crate::grid::{Block, BlockRows, BlockSize, FRACTION_ONE, Values, Wants};
use crate::output::{Finished, Scattered, Sink, Slab};
use crate::workers;

/// The cells that one thread reduces at a time.
const RUN_CELLS: usize = 1 << 18;

/// Around a sink that wants blocks of this size.
pub struct HostBlocks<'a>(pub Box<dyn Sink + 'a>, pub BlockSize);

impl Sink for HostBlocks<'_> {
    fn wants(&self) -> Wants {
        Wants { values: true, blocks: None, ..self.0.wants() }
    }

    fn accept(&mut self, slab: &Slab<'_>) -> Result<()> {
        fn counted<T: Copy + Into<u32>>(nodata: T) -> impl Fn(T) -> Option<u32> {
            move |count| Some(count.into()).filter(|&count| count != nodata.into())
        }
        let (size, place) = (self.1, (slab.top, slab.cells.width()));
        let blocks = match slab.values {
            Values::U8(counts) => reduce(counts, place, size, counted(u8::MAX)),
            Values::U16(counts) => reduce(counts, place, size, counted(u16::MAX)),
            Values::U32(counts) => reduce(counts, place, size, counted(u32::MAX)),
            Values::F32(fractions) => reduce(fractions, place, size, |fraction| {
                (!fraction.is_nan()).then_some((fraction * FRACTION_ONE as f32) as u32)
            }),
        };
        self.0.accept(&Slab { blocks: blocks.as_ref(), ..*slab })
    }

    fn accept_scattered(&mut self, cells: &[Scattered]) -> Result<()> {
        self.0.accept_scattered(cells)
    }

    fn finish(self: Box<Self>) -> Result<Finished> {
        self.0.finish()
    }
}

/// The values are rows of `width` from row `top` on. `amount` is `None` for nodata.
fn reduce<T: Copy + Sync>(
    values: &[T],
    (top, width): (u64, usize),
    size: BlockSize,
    amount: impl Fn(T) -> Option<u32> + Sync,
) -> Option<BlockRows> {
    let (height, run_rows) = (values.len().checked_div(width)? as u64, RUN_CELLS.div_ceil(width));
    let parts = workers::map(
        values.chunks(run_rows * width).zip((top..).step_by(run_rows)),
        |(run, top)| {
            let mut part = BlockRows::covering(size, width, top..top + (run.len() / width) as u64);
            for (row, y) in run.chunks(width).zip(top..) {
                for (block, cells) in
                    part.row_mut(y / size.height).iter_mut().zip(row.chunks(size.width))
                {
                    cells
                        .iter()
                        .filter_map(|&value| amount(value))
                        .for_each(|max| block.merge(Block { sum: max.into(), cells: 1, max }));
                }
            }
            part
        },
    );
    let mut blocks = BlockRows::covering(size, width, top..top + height);
    parts.iter().for_each(|part| blocks.merge(part));
    Some(blocks)
}
