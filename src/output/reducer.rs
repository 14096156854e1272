//! Turns blocks of cells into one value each as the grid streams by, a row at a time.

use super::Scattered;
use crate::error::Result;
use crate::grid::{Block, BlockRows, Extent, FRACTION_ONE, ValueType};
use crate::keyword::keyword_enum;

keyword_enum! {
    /// How the cells of a block, or those under one pixel, become one value. Cells without data
    /// are left out.
    #[derive(Default)]
    Reduce, "reduction" {
        /// Their mean.
        #[default]
        Mean = "mean",
        /// The largest, so that a lone cell shows at any scale.
        Max = "max",
    }
}

/// Takes a finished row's values, and how many cells with data lie under each.
pub trait Receive: FnMut(&[f32], &[f32]) -> Result<()> {}

impl<T: FnMut(&[f32], &[f32]) -> Result<()>> Receive for T {}

/// Keeps only the row of blocks that is not yet complete.
#[derive(Debug)]
pub struct Reducer {
    extent: Extent,
    /// The cells across and down a block. The last of a row or a column may have fewer.
    block: [u128; 2],
    reduce: Reduce,
    /// What an engine's sums and maxima give for a value of 1.
    unit: f64,
    open: Vec<Block>,
    closed: u64,
    /// Whether the blocks come from an engine, which counts their cells.
    is_dense: bool,
}

impl Reducer {
    pub fn new(extent: Extent, block: [u128; 2], reduce: Reduce, value_type: ValueType) -> Self {
        let unit = if value_type == ValueType::F32 { FRACTION_ONE.into() } else { 1.0 };
        let open = vec![Block::default(); extent.width.div_ceil(block[0]) as usize];
        Self { extent, block, reduce, unit, open, closed: 0, is_dense: false }
    }

    pub fn add_blocks(&mut self, part: &BlockRows, mut receive: impl Receive) -> Result<()> {
        self.is_dense = true;
        for (blocks, row) in part.blocks.chunks(part.columns).zip(part.first_row..) {
            self.close_rows_before(row, &mut receive)?;
            self.open.iter_mut().zip(blocks).for_each(|(block, other)| block.merge(*other));
        }
        Ok(())
    }

    pub fn add_scattered(&mut self, cells: &[Scattered], mut receive: impl Receive) -> Result<()> {
        for cell in cells.iter().filter(|cell| cell.corners > 0) {
            let Some(place) = self.extent.locate(cell.point) else { continue };
            let [column, row] = [0, 1].map(|axis| u128::from(place[axis]) / self.block[axis]);
            self.close_rows_before(row as u64, &mut receive)?;
            let block = Block { sum: cell.corners.into(), cells: 0, max: cell.corners.into() };
            self.open[column as usize].merge(block);
        }
        Ok(())
    }

    pub fn finish(mut self, mut receive: impl Receive) -> Result<()> {
        self.close_rows_before(self.extent.height.div_ceil(self.block[1]) as u64, &mut receive)
    }

    pub fn close_rows_before(&mut self, end: u64, receive: &mut impl Receive) -> Result<()> {
        let along =
            |all: u128, side: u128, index: u64| side.min(all - u128::from(index) * side) as f64;
        let (Extent { width, height, .. }, [across, down]) = (self.extent, self.block);
        while self.closed < end && !self.open.is_empty() {
            let pixel = |(block, column): (&Block, u64)| {
                let cells = match self.is_dense {
                    true => block.cells as f64,
                    false => along(width, across, column) * along(height, down, self.closed),
                };
                let value = match self.reduce {
                    _ if cells == 0.0 => f64::NAN,
                    Reduce::Mean => block.sum as f64 / cells,
                    Reduce::Max => block.max.into(),
                };
                ((value / self.unit) as f32, cells as f32)
            };
            let (values, cells): (Vec<_>, Vec<_>) = self.open.iter().zip(0..).map(pixel).unzip();
            receive(&values, &cells)?;
            self.open.fill(Block::default());
            self.closed += 1;
        }
        Ok(())
    }
}
