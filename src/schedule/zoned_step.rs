//! One step of a rule whose window varies over a map. An engine counts, and the host applies the rule.

use super::context::Context;
use super::pass::{BandSource, BoardPass};
use super::scheduler::{self, BandQueue};
use crate::engine::{Plan, Stage};
use crate::error::Result;
use crate::grid::{
    BitRows, Edge, Extent, FootprintMap, Measure, Raster, Requested, Transition, ValueType, Values,
    bits,
};
use crate::input::{RowSpill, with_valid_as_board};
use crate::workers;

/// The raster is all of `board`. A cell that has no window has no data afterwards.
pub fn run(
    context: Context<'_>,
    transition: &Transition,
    footprints: &FootprintMap,
    edge: Edge,
    board: Extent,
    raster: Raster<'_>,
) -> Result<Raster<'static>> {
    let has_nodata = raster.has_nodata || footprints.has_gaps();
    let width = raster.width;
    let plan = Plan {
        boards: 2,
        edge,
        requested: Requested { values: true, cells: true, ..Requested::default() },
        ..Plan::of(
            Stage::Window { footprints: footprints.clone(), measure: Measure::Count },
            ValueType::U32,
        )
    };
    let source =
        BandSource::Raster(Box::new(with_valid_as_board(raster)), Extent { x: 0, y: 0, ..board });
    let (pass, reader) = BoardPass::new(&plan, board, source)?;
    let mut file = RowSpill::new(width, has_nodata);
    let [mut cells, mut valid] = <[BitRows; 2]>::default();
    context.reporter.set_passes(0, 1);
    scheduler::run(context, &pass, BandQueue { reader, ..BandQueue::default() }, |band| {
        let layers = [0, 1].map(|layer| pass.results(band, layer));
        let [Values::U32(set_counts), Values::U32(valid_counts)] = layers.map(|layer| layer.values)
        else {
            unreachable!("the plan's values are u32")
        };
        cells.reshape(width, band.height(), 0)?;
        valid.reshape(width, band.height(), 0)?;
        let rows = cells.inner_mut().into_rows().zip(valid.inner_mut().into_rows()).enumerate();
        workers::map(rows, |(y, (next, next_valid))| {
            let [was_set, had_data] = layers.map(|layer| layer.cells.row(y));
            let counts = set_counts[y * width..][..width].iter().zip(&valid_counts[y * width..]);
            for (x, (&set, &valid)) in counts.enumerate() {
                let has_data = set != u32::MAX && bits::get(had_data, x);
                bits::put(next_valid, x, has_data);
                bits::put(next, x, has_data && transition.sets(bits::get(was_set, x), set, valid));
            }
        });
        let valid = has_nodata.then(|| valid.view());
        (0..band.height())
            .try_for_each(|y| file.push(cells.view().row(y), valid.map(|valid| valid.row(y))))
    })?;
    file.into_raster()
}
