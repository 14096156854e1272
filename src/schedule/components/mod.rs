//! Results for each cell of a component: labels, sizes, the list, and the rules `sieve` and `fill`.
//!
//! These depend on cells anywhere on the board, so they take two passes. The first labels each tile
//! and merges the tiles' borders. The second labels each tile again, and now knows what each of its
//! components is part of. Totals alone take one ordinary pass, and do not come here.

mod chunks;
mod numbering;
mod paint;
mod passes;
mod sums;

pub use self::chunks::{ChunkJob, ChunkResult};
use self::passes::TwoPasses;
use self::sums::Search;
use super::context::Context;
use super::sinks::Sinks;
use crate::engine::ComponentFilter;
use crate::engine::components::{ComponentTotals, Labelling};
use crate::error::{Error, Result};
use crate::grid::{
    BitRows, Component, ComponentValue, Edge, Extent, Raster, ValueBuffer, ValueType, Values,
};
use crate::input::RowSpill;
use crate::job::LayerInfo;
use crate::message::{flag, flag_with, message};
use crate::output::ResultBand;
use crate::units::grouped;

/// The bytes for each cell of a list, if every other cell is a component. It is copied twice.
const LIST_BYTES: u64 = 3 * size_of::<Component>() as u64 / 2 + 12;

impl Search {
    fn of_layer(labelling: Labelling, edge: Edge, layer: &LayerInfo, is_listed: bool) -> Self {
        let areas = is_listed.then(|| layer.cell_areas()).flatten();
        Self { labelling, edge, board: layer.extent, needs_bounds: is_listed, areas }
    }

    fn of_filter(filter: &ComponentFilter, board: Extent) -> Self {
        let ComponentFilter { labelling, edge, ref areas, .. } = *filter;
        Self { labelling, edge, board, needs_bounds: false, areas: areas.clone() }
    }
}

/// What [`run`] computes, and where that goes.
pub struct CellResults<'a, 'sinks> {
    pub labelling: Labelling,
    pub edge: Edge,
    pub value: ComponentValue,
    pub layer: &'a LayerInfo,
    pub sinks: &'a mut Sinks<'sinks>,
    /// The caller's buffer for the values.
    pub target: Option<&'a mut [u8]>,
}

/// Returns the totals, and the number of cells with data if not all have. The raster is the whole
/// board, and must support seeking.
pub fn run(
    context: Context<'_>,
    results: CellResults<'_, '_>,
    raster: Raster<'_>,
) -> Result<(ComponentTotals, u64)> {
    let CellResults { labelling, edge, value, layer, sinks, mut target } = results;
    let requested = sinks.requested;
    let [has_grid, has_picture] = [false, true].map(|is_picture| sinks.needs_values(is_picture));
    let search = Search::of_layer(labelling, edge, layer, requested.components);
    let result_bytes = if requested.components { LIST_BYTES } else { 0 }
        + if has_grid || has_picture { 4 } else { 0 };
    let mut passes = TwoPasses::new(context, &search, raster, result_bytes);
    let (totals, numbering) = passes.first()?;
    if has_grid || target.is_some() {
        check_range(value, &totals, &layer.name)?;
    }
    if has_picture {
        check_range(ComponentValue::Size, &totals, &layer.name)?;
    }

    let mut buffer = ValueBuffer::default();
    let mut valid_cells = 0;
    passes.second(numbering, |band| {
        valid_cells += band.valid.map_or(0, |valid| valid.count());
        let length = size_of::<u32>() * band.cells.width() * band.cells.height();
        let values = Values::from_bytes(ValueType::U32, &[]);
        let results = ResultBand {
            top: band.top,
            layer: 0,
            cells: band.cells,
            values,
            anchors: None,
            blocks: None,
        };
        if let Some(rows) = target.as_mut().and_then(|rest| rest.split_off_mut(..length)) {
            band.values(value, rows);
        }
        if has_grid {
            band.values(value, buffer.bytes_mut(length)?);
            let values = Values::from_bytes(ValueType::U32, buffer.bytes(length));
            sinks.accept_where(&ResultBand { values, ..results }, |sink| !sink.is_picture())?;
        }
        if has_picture {
            band.pictured_values(buffer.bytes_mut(length)?);
        }
        let values =
            Values::from_bytes(ValueType::U32, buffer.bytes(if has_picture { length } else { 0 }));
        let blocks = requested.blocks.map(|size| band.blocks(size));
        let pictured = ResultBand { values, blocks: blocks.as_ref(), ..results };
        sinks.accept_where(&pictured, |sink| sink.is_picture())?;
        if requested.components {
            let list = band.list();
            sinks.for_each(|sink| sink.accept_components(&list))?;
        }
        Ok(())
    })?;
    Ok((totals, valid_cells))
}

/// Fails if a label or a size is too large for a grid, whose greatest value means no data.
fn check_range(value: ComponentValue, totals: &ComponentTotals, name: &str) -> Result<()> {
    let max = u64::from(u32::MAX) - 1;
    let limit = grouped(max);
    let cause = match value {
        ComponentValue::Label if totals.count() > max => message![
            format!("has {} components, and a grid holds labels up to {limit}", grouped(totals.count()));
            flag("list"), ", ", flag("stats"), " and ", flag_with("value", "size"), " still work"
        ],
        ComponentValue::Size if totals.largest > max => message![
            format!("has a component of {} cells, and a grid holds sizes up to {limit}", grouped(totals.largest));
            flag("list"), ", ", flag("stats"), " and a ", flag("heatmap"), " alone still work"
        ],
        _ => return Ok(()),
    };
    Err(Error::input(name, cause))
}

/// Applies `sieve` or `fill`. The raster is all of `board`, and must support seeking.
pub fn filter(
    context: Context<'_>,
    filter: &ComponentFilter,
    board: Extent,
    raster: Raster<'_>,
) -> Result<Raster<'static>> {
    let search = Search::of_filter(filter, board);
    let mut file = RowSpill::new(raster.width, raster.has_nodata);
    let mut passes = TwoPasses::new(context, &search, raster, 0);
    let (_, numbering) = passes.first()?;
    let mut cells = BitRows::default();
    passes.second(numbering, |band| {
        cells.reshape(band.cells.width(), band.cells.height(), 0)?;
        band.filtered(filter, cells.inner_mut());
        let mut rows = 0..band.cells.height();
        rows.try_for_each(|y| file.push(cells.view().row(y), band.valid.map(|valid| valid.row(y))))
    })?;
    file.into_raster()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A real board with so many components takes too long for a test.
    #[test]
    fn values_beyond_u32_are_refused_with_what_still_works() {
        let error = |value, count: u64, largest| {
            let totals = ComponentTotals { sizes: vec![count], largest, ..Default::default() };
            check_range(value, &totals, "a").err().map(|error| error.to_string())
        };
        let max = u64::from(u32::MAX) - 1;
        assert_eq!(error(ComponentValue::Label, max, max + 1), None);
        assert_eq!(error(ComponentValue::Size, max + 1, max), None);
        let labels = error(ComponentValue::Label, max + 1, 1).unwrap();
        assert!(labels.ends_with("--list, --stats and --value size still work"), "{labels}");
        let sizes = error(ComponentValue::Size, 1, max + 1).unwrap();
        assert!(sizes.starts_with("a: has a component of 4,294,967,295 cells"), "{sizes}");
    }
}
