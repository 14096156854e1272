//! Where a pass gets its bands from, and what is done with one.

use super::backend::Side;
use super::slot::Slot;
use super::worker::Worker;
use crate::engine::{
    Band, Bits, Cpu, Engine, Filtering, Generated, Plan, Progress, Source, Start, WantedSums,
};
use crate::error::Result;
use crate::grid::{Bands, BitView, Edge, Extent, Halo, Raster};
use crate::input::put_aside;
use crate::output::Slab;

/// The cells of one pass.
pub enum Feed<'a> {
    /// A whole board in memory, whose own halo serves.
    InPlace(BitView<'a>),
    /// A part of a raster, in its own coordinates.
    Raster(Box<Raster<'a>>, Extent),
    Generator(&'a Generated),
}

/// One pass over an area, as far as all its threads share it.
pub struct Pass<'a> {
    pub plan: &'a Plan,
    /// In the input's coordinates.
    pub area: Extent,
    pub progress: Progress,
    in_place: Option<BitView<'a>>,
    generated: Option<&'a Generated>,
}

/// Reads bands in order.
pub struct BandReader<'a>(Option<Bands<'a>>);

/// The cells that are read around a band.
pub fn halo(plan: &Plan) -> Halo {
    match &plan.steps {
        // Steps take whole rows, and fill in their own sides.
        Some(steps) => Halo { columns: 1, rows: steps.reach(steps.len()).rows },
        None => plan.halo(),
    }
}

/// Whether valid bits are read, for the engine or only to be counted.
pub fn reads_valid(plan: &Plan) -> bool {
    plan.needs_valid() || plan.has_nodata && plan.stats
}

impl<'a> Pass<'a> {
    pub fn new(plan: &'a Plan, area: Extent, feed: Feed<'a>) -> Result<(Self, BandReader<'a>)> {
        let mut pass =
            Self { plan, area, progress: Progress::default(), in_place: None, generated: None };
        let (mut raster, within) = match feed {
            Feed::InPlace(board) => {
                return Ok((Self { in_place: Some(board), ..pass }, BandReader(None)));
            }
            Feed::Raster(raster, area) => (*raster, area),
            Feed::Generator(generated) => {
                pass.generated = Some(generated);
                (generated.sampler.raster(crate::workers::threads()), generated.area)
            }
        };
        if plan.edge == Edge::Wrap && !raster.rows.skip_to(0)? {
            put_aside(&mut raster, |_| ())?;
        }
        Ok((
            pass,
            BandReader(Some(Bands::new(raster, within, halo(plan), plan.edge, reads_valid(plan)))),
        ))
    }

    pub fn width(&self) -> usize {
        self.area.width as usize
    }

    /// Whether this side's engine draws its own cells. The CPU gains by that only while they need
    /// not leave its cache.
    pub fn draws(&self, side: Side) -> bool {
        let stays_in_cache = !self.plan.wants.grids() && self.plan.steps.is_none();
        self.generated.is_some() && (side == Side::Gpu || stays_in_cache)
    }

    /// Whether this side's bands are read into their slots.
    pub fn reads(&self, side: Side) -> bool {
        self.in_place.is_none() && !self.draws(side)
    }

    pub fn read(&self, reader: &mut BandReader<'_>, side: Side, slot: &mut Slot) -> Result<()> {
        slot.is_read = self.reads(side);
        match &mut reader.0 {
            Some(bands) if slot.is_read => bands.fill(&mut slot.planes, slot.rows.clone()),
            _ => Ok(()),
        }
    }

    /// The values go to `target`, unless that is empty.
    pub fn compute(
        &self,
        worker: &mut Worker<'_>,
        slot: &mut Slot,
        target: Vec<&mut [u8]>,
    ) -> Result<()> {
        let (plan, top, height) = (self.plan, slot.rows.start, slot.height());
        let (planes, results, sums) = (&slot.planes, &mut slot.results, &mut slot.sums);
        let locate = |x: usize, y: usize| {
            [self.area.x.wrapping_add(x as i64), self.area.y.wrapping_add(top as i64 + y as i64)]
        };
        let (boards, valid) = match (self.in_place, slot.is_read) {
            (Some(board), _) => {
                (vec![board.rows(top as isize..top as isize + height as isize)], None)
            }
            (_, true) => (planes.boards(), planes.valid()),
            _ => (Vec::new(), None),
        };
        slot.valid =
            valid.filter(|_| plan.has_nodata && plan.stats).map_or(0, |valid| valid.count());
        let points = planes.points.as_deref();
        let bits = Bits { boards: &boards, valid: valid.filter(|_| plan.needs_valid()), points };
        let source = self
            .generated
            .filter(|_| boards.is_empty())
            .map_or(Source::Bits(bits), Source::Generator);
        let band = Band { top, width: self.width(), height, source };
        sums.clear();

        let Some(steps) = &plan.steps else {
            if plan.has_work() || boards.is_empty() {
                *sums = worker.run(plan, &band, results.grids(plan, &band, target)?, &locate)?;
            }
            return Ok(());
        };
        // The rows around the band are taken for the rest of its board, as far as there is one.
        let (reach, left_below) =
            (halo(plan).rows as u64, self.area.height as u64 - top - height as u64);
        let [above, below] = [top, left_below]
            .map(|rows| if plan.edge == Edge::Wrap { reach } else { rows.min(reach) } as isize);
        let rows = -above..height as isize + below;
        let start = match source {
            Source::Generator(recipe) => Start::Generator(
                recipe,
                top as i64 + rows.start as i64..top as i64 + rows.end as i64,
            ),
            Source::Bits(bits) => Start::Bits {
                cells: boards[0].rows(rows.clone()),
                valid: bits.valid.map(|valid| valid.rows(rows)),
            },
        };
        let filtering = Filtering {
            steps,
            start,
            kept: above as usize..above as usize + height,
            progress: &self.progress,
            sums: (plan.has_work() && !plan.wants.values).then_some(WantedSums { plan, top }),
            wants_board: plan.wants.grids(),
        };
        let mut next = std::mem::take(&mut results.cells);
        match worker.filter(&filtering, &mut next, &locate)? {
            Some(made) => *sums = made,
            None if plan.has_work() => {
                let band =
                    Band { source: Source::Bits(Bits { boards: &[next.view()], ..bits }), ..band };
                *sums = Cpu::best().run(plan, &band, results.grids(plan, &band, target)?)?;
            }
            None => {}
        }
        results.cells = next;
        Ok(())
    }

    /// What a computed band gives the outputs for one layer.
    pub fn slab<'s>(&'s self, slot: &'s Slot, layer: usize) -> Slab<'s> {
        let (plan, rows) = (self.plan, slot.rows.start as isize..slot.rows.end as isize);
        let cells = match self.in_place {
            Some(board) => board.rows(rows),
            None if !plan.wants.cells => BitView::absent(self.width(), slot.height()),
            None if plan.steps.is_some() || !slot.is_read => slot.results.cells.view(),
            None => slot.planes.boards()[layer / plan.stages.len()],
        };
        Slab {
            top: slot.rows.start,
            layer,
            cells,
            values: slot.results.values(plan, layer),
            anchors: plan.wants.anchors.then(|| slot.results.anchors.view()),
            blocks: slot.sums.get(layer).and_then(|sums| sums.blocks.as_ref()),
        }
    }
}
