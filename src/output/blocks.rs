//! A coarser grid: one value for each block of cells.

use super::{Finished, Scattered, Sink, Slab, Subject};
use crate::error::Result;
use crate::grid::{BitRows, Block, BlockSize, Extent, FRACTION_ONE, ValueType, Values, Wants};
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

/// The values that wait for the inner sink, at most, unless they are one row or one slab's.
const BATCH_VALUES: usize = 1 << 20;

/// A sink that wants blocks alone. `make` gets the layers of the coarse grid, and gives the sink
/// for its `f32` values.
pub fn block_sink<'a>(
    side: BlockSize,
    reduce: Reduce,
    layers: &[Subject],
    make: impl FnOnce(&[Subject]) -> Result<Box<dyn Sink + 'a>>,
) -> Result<Box<dyn Sink + 'a>> {
    let Subject { extent, value_type, .. } = layers[0];
    let (width, height) = (extent.width as usize, extent.height as u64);
    let (columns, rows) = (width.div_ceil(side.width), height.div_ceil(side.height));
    let coarse = |layer: &Subject| Subject {
        extent: Extent::new(0, 0, columns as u64, rows),
        geo: layer.own_geo().map(|geo| geo.coarsened(side.width as f64, side.height as f64)),
        value_type: ValueType::F32,
        ..layer.clone()
    };
    let layer = Layer { open: Vec::new(), row: 0, closed: Vec::new() };
    Ok(Box::new(Blocks {
        inner: make(&Vec::from_iter(layers.iter().map(coarse)))?,
        // A side beyond the grid's gives the same blocks, and would only strain the engines.
        side: BlockSize {
            width: side.width.min(width.max(1)),
            height: side.height.min(height.max(1)),
        },
        reduce,
        unit: if value_type == ValueType::F32 { FRACTION_ONE.into() } else { 1.0 },
        extent,
        columns,
        rows,
        layers: vec![layer; layers.len()],
        is_dense: false,
    }))
}

#[derive(Clone)]
struct Layer {
    /// The row of blocks that is not yet complete, and its number.
    open: Vec<Block>,
    row: u64,
    /// The values of the rows before it that the inner sink has not had.
    closed: Vec<f32>,
}

struct Blocks<'a> {
    inner: Box<dyn Sink + 'a>,
    side: BlockSize,
    reduce: Reduce,
    /// What a value of 1 is in a block.
    unit: f64,
    /// The cells, and the blocks across and down.
    extent: Extent,
    columns: usize,
    rows: u64,
    layers: Vec<Layer>,
    /// Whether the blocks come from an engine, which counts their cells.
    is_dense: bool,
}

impl Blocks<'_> {
    fn open_row(&mut self, layer: usize) -> &mut [Block] {
        let open = &mut self.layers[layer].open;
        open.resize(self.columns, Block::default());
        open
    }

    fn close_row(&mut self, layer: usize) {
        self.open_row(layer);
        let Self { side, extent, reduce, unit, is_dense, .. } = *self;
        let Layer { open, row, closed } = &mut self.layers[layer];
        let height = side.height.min(extent.height as u64 - *row * side.height);
        for (block, left) in open.drain(..).zip((0..).step_by(side.width)) {
            let area = side.width.min(extent.width as usize - left) as f64 * height as f64;
            let cells = if is_dense { block.cells as f64 } else { area };
            closed.push(match reduce {
                _ if cells == 0.0 => f32::NAN,
                Reduce::Mean => (block.sum as f64 / cells / unit) as f32,
                Reduce::Max => (f64::from(block.max) / unit) as f32,
            });
        }
        *row += 1;
    }

    /// Gives the inner sink a layer's closed rows.
    fn flush(&mut self, layer: usize) -> Result<()> {
        let Layer { row, closed, .. } = &mut self.layers[layer];
        let Some(count @ 1..) = closed.len().checked_div(self.columns) else { return Ok(()) };
        let cells = BitRows::new(self.columns, count, 0);
        let (top, cells, values) = (*row - count as u64, cells.view(), Values::F32(closed));
        self.inner.accept(&Slab { top, layer, cells, values, anchors: None, blocks: None })?;
        closed.clear();
        Ok(())
    }

    /// For scattered cells, which have one layer and leave any number of rows untouched.
    fn close_rows_before(&mut self, end: u64) -> Result<()> {
        while self.layers[0].row < end && self.columns > 0 {
            self.close_row(0);
            if self.layers[0].closed.len() >= BATCH_VALUES {
                self.flush(0)?;
            }
        }
        Ok(())
    }
}

impl Sink for Blocks<'_> {
    fn wants(&self) -> Wants {
        Wants { blocks: Some(self.side), ..Wants::default() }
    }

    fn accept(&mut self, slab: &Slab<'_>) -> Result<()> {
        // A grid with no columns has no blocks.
        let Some(part) = slab.blocks else { return Ok(()) };
        self.is_dense = true;
        let bottom = slab.top + slab.cells.height() as u64;
        let is_end = u128::from(bottom) == self.extent.height;
        for (row, blocks) in (part.first_row..).zip(part.blocks.chunks(part.columns)) {
            let open = self.open_row(slab.layer).iter_mut();
            open.zip(blocks).for_each(|(block, other)| block.merge(*other));
            if row < bottom / self.side.height || is_end {
                self.close_row(slab.layer);
            }
        }
        self.flush(slab.layer)
    }

    fn accept_scattered(&mut self, cells: &[Scattered]) -> Result<()> {
        for &Scattered { point: [x, y], corners, .. } in cells {
            self.close_rows_before(y.abs_diff(self.extent.y) / self.side.height)?;
            let column = x.abs_diff(self.extent.x) as usize / self.side.width;
            let block = Block { sum: corners.into(), cells: 0, max: corners.into() };
            self.open_row(0)[column].merge(block);
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> Result<Finished> {
        self.close_rows_before(self.rows)?;
        self.flush(0)?;
        self.inner.finish()
    }
}
