//! Counts at single cells. Only the cells that their windows reach are read.

use super::context::Context;
use crate::engine::{Plan, ResultMask, Stage};
use crate::error::{Error, ErrorKind, Result};
use crate::grid::{Bands, BitView, Extent, Footprint, Measure, Planes, Raster, bits};
use crate::job::{reference_at, reference_value};
use crate::workers;

/// Cells that lie in one block of this many columns and rows are read together.
const GROUP: [u64; 2] = [512, 256];

/// The cells to count at, and their results.
#[derive(Default)]
pub struct Sites {
    /// Each one's column and row in the area, or `None` if it lies outside.
    pub cells: Vec<Option<[u64; 2]>>,
    /// For each cell, each layer's value. `None` for a cell without a result.
    pub values: Vec<Option<f64>>,
}

/// `area` is in the raster's coordinates. The raster must support seeking.
pub fn run(
    context: Context<'_>,
    plan: &Plan,
    raster: Raster<'_>,
    area: Extent,
    sites: &mut Sites,
) -> Result<()> {
    let cells = sites.cells.iter().enumerate().filter_map(|(index, cell)| Some(((*cell)?, index)));
    let mut cells = Vec::from_iter(cells);
    let group_of = |&([x, y], _): &([u64; 2], usize)| (y / GROUP[1], x / GROUP[0]);
    cells.sort_by_key(group_of);
    let mut bands = Bands::new(raster, area, plan.halo(), plan.edge, plan.needs_valid());
    let mut planes = Planes::default();
    let mut done = 0;
    for group in cells.chunk_by(|a, b| group_of(a) == group_of(b)) {
        let range = |axis: usize| {
            let positions = group.iter().map(|(cell, _)| cell[axis]);
            positions.clone().fold(u64::MAX, u64::min)..positions.fold(0, u64::max) + 1
        };
        let (columns, rows) = (range(0), range(1));
        let [width, height] = [&columns, &rows].map(|range| range.end - range.start);
        bands.move_to(Extent::new(
            area.x + columns.start as i64,
            area.y + rows.start as i64,
            width,
            height,
        ));
        bands.fill(&mut planes, 0..height)?;
        let counter = Counter { plan, planes: &planes, verifies: context.engines.options.verify };
        let values = workers::map(group, |&([x, y], _)| {
            counter
                .layers([x, y], [x - columns.start, y - rows.start].map(|offset| offset as usize))
        });
        for (&(_, index), values) in group.iter().zip(values) {
            sites.values[index * plan.layers()..][..plan.layers()].copy_from_slice(&values?);
        }
        done += group.len() as u64;
        context.reporter.progress(done, cells.len() as u64)?;
    }
    Ok(())
}

struct Counter<'a> {
    plan: &'a Plan,
    planes: &'a Planes,
    verifies: bool,
}

impl Counter<'_> {
    /// Takes a cell's place in the area, and in the planes.
    fn layers(
        &self,
        [column, row]: [u64; 2],
        cell @ [x, y]: [usize; 2],
    ) -> Result<Vec<Option<f64>>> {
        let mut values = Vec::new();
        for &board in &self.planes.boards()[..self.plan.boards] {
            let mask = match self.plan.mask {
                Some(ResultMask::Set) => Some(board),
                Some(ResultMask::Valid) => self.planes.valid(),
                None => None,
            };
            let has_result = mask.is_none_or(|mask| mask.get(x as isize, y as isize));
            for stage in &self.plan.stages {
                let footprint = match stage {
                    Stage::Stencil { footprint, .. } => Some(footprint.clone()),
                    Stage::Window { footprints, .. } => footprints.at(column as usize, row),
                    Stage::Cells | Stage::Squares | Stage::Components { .. } => None,
                };
                values.push(match footprint.filter(|_| has_result) {
                    Some(footprint) => self.value(stage.measure(), &footprint, board, cell)?,
                    None => None,
                });
            }
        }
        Ok(values)
    }

    fn value(
        &self,
        measure: Measure,
        footprint: &Footprint,
        board: BitView<'_>,
        cell: [usize; 2],
    ) -> Result<Option<f64>> {
        let mut set = self.count(footprint, board, cell)?;
        for (digit, &plane) in self.planes.boards()[self.plan.boards..].iter().enumerate() {
            set += self.count(footprint, plane, cell)? << digit;
        }
        let valid = self.planes.valid().filter(|_| measure != Measure::Count);
        let valid = valid.map_or(Ok(0), |valid| self.count(footprint, valid, cell))?;
        Ok(reference_value(measure, set, valid).map(|value| match measure {
            Measure::Fraction => f32::from_bits(value).into(),
            Measure::Count | Measure::Percent => value.into(),
        }))
    }

    fn count(&self, footprint: &Footprint, plane: BitView<'_>, [x, y]: [usize; 2]) -> Result<u32> {
        let bit = |dx: i16| (64 * plane.margin() + x).wrapping_add_signed(dx.into());
        let spans = footprint.spans().iter().map(|span| {
            bits::count(
                plane.onward(y as isize + isize::from(span.dy)),
                bit(span.start)..bit(span.end),
            )
        });
        let count = spans.sum::<u64>() as u32;
        if self.verifies && count != reference_at(footprint, plane, [x, y]) {
            return Err(Error::new(
                ErrorKind::Mismatch,
                "verification failed: the counts at a point differ",
            ));
        }
        Ok(count)
    }
}
