//! A coarser grid: one value for each block of cells.

use super::{Finished, PointResult, Receive, Reduce, Reducer, ResultBand, Sink};
use crate::error::{Error, Result};
use crate::grid::{BitRows, BlockSize, Extent, Length, Requested, ValueType, Values};
use crate::job::LayerInfo;

/// The number of buffered values at which a sparse input's rows are flushed.
const BATCH_VALUES: usize = 1 << 20;

/// Returns a sink that reduces blocks to `f32` values. `make` receives the layers of that coarse
/// grid, and returns the sink that writes it.
pub fn block_sink<'a>(
    side: BlockSize,
    reduce: Reduce,
    layers: &[LayerInfo],
    make: impl FnOnce(&[LayerInfo]) -> Result<Box<dyn Sink + 'a>>,
) -> Result<Box<dyn Sink + 'a>> {
    let LayerInfo { extent, value_type, .. } = layers[0];
    let (width, height) = (extent.width as usize, extent.height as u64);
    let (columns, rows) = (width.div_ceil(side.width), height.div_ceil(side.height));
    let coarse = |layer: &LayerInfo| LayerInfo {
        extent: Extent::new(0, 0, columns as u64, rows),
        board: Extent::new(0, 0, columns as u64, rows),
        geo: layer.own_geo().map(|geo| geo.coarsened(side.width as f64, side.height as f64)),
        value_type: ValueType::F32,
        ..layer.clone()
    };
    // A block larger than the grid has the same result, but makes the engines allocate more.
    let side =
        BlockSize { width: side.width.min(width.max(1)), height: side.height.min(height.max(1)) };
    let block = [side.width as u128, side.height.into()];
    let inner = make(&Vec::from_iter(layers.iter().map(coarse)))?;
    Ok(Box::new(BlockSink {
        side,
        height,
        reducers: layers.iter().map(|_| Reducer::new(extent, block, reduce, value_type)).collect(),
        batch: PendingBlocks {
            inner,
            columns,
            values: Vec::new(),
            next_rows: vec![0; layers.len()],
        },
    }))
}

struct BlockSink<'a> {
    side: BlockSize,
    /// The grid's height in cells.
    height: u64,
    /// One for each layer.
    reducers: Vec<Reducer>,
    batch: PendingBlocks<'a>,
}

/// Buffers one layer's rows of blocks for the inner sink.
struct PendingBlocks<'a> {
    inner: Box<dyn Sink + 'a>,
    columns: usize,
    values: Vec<f32>,
    /// For each layer, the index of the next row to flush.
    next_rows: Vec<u64>,
}

impl PendingBlocks<'_> {
    fn flush(&mut self, layer: usize) -> Result<()> {
        let Some(count @ 1..) = self.values.len().checked_div(self.columns) else { return Ok(()) };
        let cells = BitRows::new(self.columns, count, 0);
        let top = self.next_rows[layer];
        let values = Values::F32(&self.values);
        let band =
            ResultBand { top, layer, cells: cells.view(), values, anchors: None, blocks: None };
        self.inner.accept(&band)?;
        self.next_rows[layer] += count as u64;
        self.values.clear();
        Ok(())
    }

    /// Returns a callback that buffers rows, and flushes them to layer 0 at `flush_at` values.
    fn receiver(&mut self, flush_at: usize) -> impl Receive {
        move |values: &[f32], _: &[f32]| {
            self.values.extend_from_slice(values);
            if self.values.len() >= flush_at { self.flush(0) } else { Ok(()) }
        }
    }
}

impl Sink for BlockSink<'_> {
    fn requested(&self) -> Requested {
        Requested { blocks: Some(self.side), ..Requested::default() }
    }

    fn accept(&mut self, band: &ResultBand<'_>) -> Result<()> {
        // A grid with no columns has no blocks.
        let Some(blocks) = band.blocks else { return Ok(()) };
        let bottom = band.top + band.cells.height() as u64;
        let side = self.side.height;
        let complete = if bottom == self.height { bottom.div_ceil(side) } else { bottom / side };
        // All layers must flush the same rows in turn, so flush only at the end of the band.
        let reducer = &mut self.reducers[band.layer];
        let mut receive = self.batch.receiver(usize::MAX);
        reducer.add_blocks(blocks, &mut receive)?;
        reducer.close_rows_before(complete, &mut receive)?;
        drop(receive);
        self.batch.flush(band.layer)
    }

    /// Sparse points have one layer, and may skip any number of rows.
    fn accept_points(&mut self, cells: &[PointResult]) -> Result<()> {
        self.reducers[0].add_points(cells, self.batch.receiver(BATCH_VALUES))
    }

    fn finish(mut self: Box<Self>) -> Result<Finished> {
        self.reducers.swap_remove(0).finish(self.batch.receiver(BATCH_VALUES))?;
        self.batch.flush(0)?;
        self.batch.inner.finish()
    }
}

/// Converts a block's side to cells. A distance is rounded to whole cells, at the map's middle.
pub fn block_size(side: Length, layer: &LayerInfo) -> Result<BlockSize> {
    if let Some(cells) = side.in_cells() {
        return Ok(BlockSize { width: cells as usize, height: cells.into() });
    }
    let ground = layer.ground().ok_or_else(|| "has no position on the Earth".to_owned());
    let cell = ground
        .and_then(|ground| ground.middle_cell())
        .map(|(cell, _)| [cell.width, cell.height])
        .map_err(|cause| {
            Error::options(format_args!(
                "{}: {cause}, so a block of {side} cannot be laid on it; give it in cells",
                layer.name
            ))
        })?;
    let [columns, rows] =
        cell.map(|length| (side.in_metres() / length).round().clamp(1.0, u32::MAX.into()));
    let [width, height] = [columns * cell[0], rows * cell[1]];
    if [width, height].iter().any(|length| (length / side.in_metres() - 1.0).abs() > 1e-6) {
        layer.notes.push(format!(
            "{}: a block is whole cells, so {side} becomes {columns} × {rows} of them, which is {width:.0} m × {height:.0} m",
            layer.name
        ));
    }
    Ok(BlockSize { width: columns as usize, height: rows as u64 })
}
