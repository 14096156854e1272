//! The buffers that carry one band from the input to the outputs, and are then reused.

use std::ops::Range;

use crate::engine::{Band, CellSource, GridBuffers, Plan, Reductions};
use crate::error::Result;
use crate::grid::{BitRows, Planes, ValueBuffer, Values};

#[derive(Default)]
pub struct BandBuffers {
    pub rows: Range<u64>,
    /// Whether they were allocated after the CPU's bands had shrunk.
    pub is_shrunk: bool,
    /// Whether the cells were read into `planes`.
    pub is_read: bool,
    pub planes: Planes,
    pub grids: ResultBuffers,
    /// One for each layer.
    pub sums: Vec<Reductions>,
    /// The number of cells with data, if they were counted.
    pub valid_cells: u64,
    /// For each layer, the units of area in each class, if they were added up.
    pub class_units: Vec<Vec<u64>>,
}

/// Storage for an engine's results for each cell.
#[derive(Default)]
pub struct ResultBuffers {
    values: Vec<ValueBuffer>,
    layer_bytes: usize,
    pub anchors: BitRows,
    /// The cells that an engine generated or filtered.
    pub cells: BitRows,
}

impl BandBuffers {
    pub fn height(&self) -> usize {
        (self.rows.end - self.rows.start) as usize
    }
}

impl ResultBuffers {
    /// Resizes the buffers for a band. A `target` that is not empty receives the values instead.
    pub fn prepare<'a>(
        &'a mut self,
        plan: &Plan,
        band: &Band<'_>,
        target: Vec<&'a mut [u8]>,
    ) -> Result<GridBuffers<'a>> {
        let mut grids = GridBuffers { values: target, ..GridBuffers::default() };
        self.layer_bytes = 0;
        if plan.requested.values && grids.values.is_empty() {
            self.layer_bytes = band.width * band.height * plan.value_type.size();
            self.values.resize_with(plan.layers(), ValueBuffer::default);
            let layers = self.values.iter_mut().map(|layer| layer.bytes_mut(self.layer_bytes));
            grids.values = layers.collect::<Result<_>>()?;
        }
        if plan.requested.anchors {
            self.anchors.reshape(band.width, band.height, 0)?;
            grids.anchors = Some(self.anchors.inner_mut());
        }
        if plan.requested.cells && matches!(band.source, CellSource::Generator(_)) {
            self.cells.reshape(band.width, band.height, 0)?;
            grids.cells = Some(self.cells.inner_mut());
        }
        Ok(grids)
    }

    /// One layer's values. Empty if they were not requested, or went to a target.
    pub fn values(&self, plan: &Plan, layer: usize) -> Values<'_> {
        let bytes = self.values.get(layer).map(|values| values.bytes(self.layer_bytes));
        Values::from_bytes(plan.value_type, bytes.unwrap_or_default())
    }
}
