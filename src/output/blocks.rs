//! A coarser grid: one value for each block of cells.

use super::{Finished, Receive, Reduce, Reducer, Scattered, Sink, Slab, Subject};
use crate::error::Result;
use crate::grid::{BitRows, BlockSize, Extent, ValueType, Values, Wants};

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
    // A side beyond the grid's gives the same blocks, and would only make the engines allocate more.
    let side =
        BlockSize { width: side.width.min(width.max(1)), height: side.height.min(height.max(1)) };
    let block = [side.width as u128, side.height.into()];
    let inner = make(&Vec::from_iter(layers.iter().map(coarse)))?;
    Ok(Box::new(Blocks {
        side,
        height,
        reducers: layers.iter().map(|_| Reducer::new(extent, block, reduce, value_type)).collect(),
        batch: PendingBlocks { inner, columns, values: Vec::new(), tops: vec![0; layers.len()] },
    }))
}

struct Blocks<'a> {
    side: BlockSize,
    /// The rows of cells.
    height: u64,
    /// One for each layer.
    reducers: Vec<Reducer>,
    batch: PendingBlocks<'a>,
}

/// One layer's rows of blocks that the inner sink has not had.
struct PendingBlocks<'a> {
    inner: Box<dyn Sink + 'a>,
    columns: usize,
    values: Vec<f32>,
    /// For each layer, the next row to hand over.
    tops: Vec<u64>,
}

impl PendingBlocks<'_> {
    fn flush(&mut self, layer: usize) -> Result<()> {
        let Some(count @ 1..) = self.values.len().checked_div(self.columns) else { return Ok(()) };
        let cells = BitRows::new(self.columns, count, 0);
        let (top, cells, values) = (self.tops[layer], cells.view(), Values::F32(&self.values));
        self.inner.accept(&Slab { top, layer, cells, values, anchors: None, blocks: None })?;
        self.tops[layer] += count as u64;
        self.values.clear();
        Ok(())
    }

    /// Takes rows, and hands them to the first layer whenever there are `most` values.
    fn receiver(&mut self, most: usize) -> impl Receive {
        move |values: &[f32], _: &[f32]| {
            self.values.extend_from_slice(values);
            if self.values.len() >= most { self.flush(0) } else { Ok(()) }
        }
    }
}

impl Sink for Blocks<'_> {
    fn wants(&self) -> Wants {
        Wants { blocks: Some(self.side), ..Wants::default() }
    }

    fn accept(&mut self, slab: &Slab<'_>) -> Result<()> {
        // A grid with no columns has no blocks.
        let Some(part) = slab.blocks else { return Ok(()) };
        let (bottom, side) = (slab.top + slab.cells.height() as u64, self.side.height);
        let complete = if bottom == self.height { bottom.div_ceil(side) } else { bottom / side };
        // Every layer must hand over the same rows in turn.
        let (reducer, mut receive) =
            (&mut self.reducers[slab.layer], self.batch.receiver(usize::MAX));
        reducer.add_blocks(part, &mut receive)?;
        reducer.close_rows_before(complete, &mut receive)?;
        drop(receive);
        self.batch.flush(slab.layer)
    }

    /// These have one layer, and may leave any number of rows untouched.
    fn accept_scattered(&mut self, cells: &[Scattered]) -> Result<()> {
        self.reducers[0].add_scattered(cells, self.batch.receiver(BATCH_VALUES))
    }

    fn finish(mut self: Box<Self>) -> Result<Finished> {
        self.reducers.swap_remove(0).finish(self.batch.receiver(BATCH_VALUES))?;
        self.batch.flush(0)?;
        self.batch.inner.finish()
    }
}
