//! Reduces each block of cells to one value, a row of blocks at a time.

use super::PointResult;
use crate::error::Result;
use crate::grid::{Block, BlockRows, Extent, FRACTION_ONE, ValueType};
use crate::keyword::keyword_enum;

keyword_enum! {
    /// How the cells of a block, or those under one pixel, become one value. Cells without data
    /// are left out.
    ///
    /// ```
    /// # use bitsweep::{Board, Destination, Format, Heatmap, Output, Reduce, Sweep};
    /// let mut csv = Vec::new();
    /// let blocks = Output::grid(Destination::writer(&mut csv, "blocks"), Format::Csv).block(2)?;
    /// let maxima = blocks.style(&Heatmap::default().reduce(Reduce::Max));
    /// Sweep::cells().run(Board::from_bytes(4, 1, &[1, 0, 0, 0])?, [maxima])?;
    /// assert_eq!(csv, b"1.0,0.0\n");
    /// # Ok::<(), bitsweep::Error>(())
    /// ```
    #[derive(Default)]
    Reduce, "reduction" {
        /// The mean.
        #[default]
        Mean = "mean",
        /// The maximum, so that an isolated cell shows at any scale.
        Max = "max",
    }
}

/// A callback for a finished row: each block's value, and its number of cells with data.
pub trait Receive: FnMut(&[f32], &[f32]) -> Result<()> {}

impl<T: FnMut(&[f32], &[f32]) -> Result<()>> Receive for T {}

/// Accumulates blocks. Only the current row of blocks is held in memory.
#[derive(Debug)]
pub struct Reducer {
    extent: Extent,
    /// A block's width and height. Blocks at the right and bottom edges may be smaller.
    block: [u128; 2],
    reduce: Reduce,
    /// The integer that represents 1 in an engine's sums and maxima.
    unit: f64,
    current: Vec<Block>,
    finished_rows: u64,
    /// Whether the blocks come from an engine, which counts their cells.
    is_dense: bool,
}

impl Reducer {
    pub fn new(extent: Extent, block: [u128; 2], reduce: Reduce, value_type: ValueType) -> Self {
        let unit = if value_type == ValueType::F32 { FRACTION_ONE.into() } else { 1.0 };
        let current = vec![Block::default(); extent.width.div_ceil(block[0]) as usize];
        Self { extent, block, reduce, unit, current, finished_rows: 0, is_dense: false }
    }

    pub fn add_blocks(&mut self, rows: &BlockRows, mut emit: impl Receive) -> Result<()> {
        self.is_dense = true;
        for (blocks, row) in rows.blocks.chunks(rows.columns).zip(rows.first_row..) {
            self.close_rows_before(row, &mut emit)?;
            self.current.iter_mut().zip(blocks).for_each(|(block, other)| block.merge(*other));
        }
        Ok(())
    }

    pub fn add_points(&mut self, cells: &[PointResult], mut emit: impl Receive) -> Result<()> {
        for cell in cells.iter().filter(|cell| cell.corners > 0) {
            let Some(position) = self.extent.locate(cell.point) else { continue };
            let [column, row] = [0, 1].map(|axis| u128::from(position[axis]) / self.block[axis]);
            self.close_rows_before(row as u64, &mut emit)?;
            let block = Block { sum: cell.corners.into(), cells: 0, max: cell.corners.into() };
            self.current[column as usize].merge(block);
        }
        Ok(())
    }

    pub fn finish(mut self, mut emit: impl Receive) -> Result<()> {
        self.close_rows_before(self.extent.height.div_ceil(self.block[1]) as u64, &mut emit)
    }

    pub fn close_rows_before(&mut self, end: u64, emit: &mut impl Receive) -> Result<()> {
        let cells_along = |length: u128, side: u128, index: u64| {
            side.min(length - u128::from(index) * side) as f64
        };
        let Extent { width, height, .. } = self.extent;
        let [across, down] = self.block;
        while self.finished_rows < end && !self.current.is_empty() {
            let pixel = |(block, column): (&Block, u64)| {
                let cells = match self.is_dense {
                    true => block.cells as f64,
                    false => {
                        cells_along(width, across, column)
                            * cells_along(height, down, self.finished_rows)
                    }
                };
                let value = match self.reduce {
                    _ if cells == 0.0 => f64::NAN,
                    Reduce::Mean => block.sum as f64 / cells,
                    Reduce::Max => block.max as f64,
                };
                ((value / self.unit) as f32, cells as f32)
            };
            let (values, cells): (Vec<_>, Vec<_>) = self.current.iter().zip(0..).map(pixel).unzip();
            emit(&values, &cells)?;
            self.current.fill(Block::default());
            self.finished_rows += 1;
        }
        Ok(())
    }
}
