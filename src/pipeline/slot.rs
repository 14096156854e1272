//! The memory of one band on its way from the input to the outputs.

use std::ops::Range;

use crate::engine::{Band, Grids, Plan, Reductions, Source};
use crate::error::Result;
use crate::grid::{BitRows, Planes, ValueBuffer, Values};

#[derive(Default)]
pub struct Slot {
    pub rows: Range<u64>,
    /// Whether it was made after the CPU's bands had shrunk.
    pub is_shrunk: bool,
    /// Whether its cells were read into `planes`.
    pub is_read: bool,
    pub planes: Planes,
    pub results: Results,
    /// For each layer.
    pub sums: Vec<Reductions>,
    /// How many of its cells have data, if they were counted.
    pub valid: u64,
}

/// Room for what an engine makes for each cell.
#[derive(Default)]
pub struct Results {
    values: Vec<ValueBuffer>,
    /// The bytes that each layer's values have now.
    length: usize,
    pub anchors: BitRows,
    /// The cells that an engine drew, or that a rule made.
    pub cells: BitRows,
}

impl Slot {
    pub fn height(&self) -> usize {
        (self.rows.end - self.rows.start) as usize
    }
}

impl Results {
    /// The values go to `target`, unless that is empty.
    pub fn grids<'a>(
        &'a mut self,
        plan: &Plan,
        band: &Band<'_>,
        target: Vec<&'a mut [u8]>,
    ) -> Result<Grids<'a>> {
        let mut grids = Grids { values: target, ..Grids::default() };
        self.length = 0;
        if plan.wants.values && grids.values.is_empty() {
            self.length = band.width * band.height * plan.value_type.size();
            self.values.resize_with(plan.layers(), ValueBuffer::default);
            grids.values = self
                .values
                .iter_mut()
                .map(|layer| layer.bytes_mut(self.length))
                .collect::<Result<_>>()?;
        }
        if plan.wants.anchors {
            self.anchors.reshape(band.width, band.height, 0)?;
            grids.anchors = Some(self.anchors.inner_mut());
        }
        if plan.wants.cells && matches!(band.source, Source::Generator(_)) {
            self.cells.reshape(band.width, band.height, 0)?;
            grids.cells = Some(self.cells.inner_mut());
        }
        Ok(grids)
    }

    /// Empty unless they are held here.
    pub fn values(&self, plan: &Plan, layer: usize) -> Values<'_> {
        Values::from_bytes(
            plan.value_type,
            self.values.get(layer).map_or(&[], |values| values.bytes(self.length)),
        )
    }
}
