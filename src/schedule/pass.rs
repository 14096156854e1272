//! One pass over an area: where its bands come from, and how each is computed.

use std::sync::atomic::Ordering::Relaxed;

use super::buffers::BandBuffers;
use super::class_areas::ClassAreas;
use super::processor::Processor;
use super::verify::locator;
use super::worker::Worker;
use crate::engine::{
    Band, BandBits, CellSource, Cpu, Engine, FilterTask, GeneratedArea, InitialBoard, Plan,
    Progress, RequestedSums,
};
use crate::error::Result;
use crate::grid::{Bands, BitView, Edge, Extent, Halo, Raster, Values};
use crate::input::make_seekable;
use crate::output::ResultBand;

pub enum BandSource<'a> {
    /// A whole board in memory, with a large enough halo of its own.
    InPlace(BitView<'a>),
    /// A raster, and the area to read in the raster's coordinates.
    Raster(Box<Raster<'a>>, Extent),
    Generator(&'a GeneratedArea),
}

/// The state of a pass that its threads share without a lock.
pub struct BoardPass<'a> {
    pub plan: &'a Plan,
    /// In the input's coordinates.
    pub area: Extent,
    pub progress: Progress,
    /// If set, the plan must request values.
    pub class_areas: Option<ClassAreas>,
    in_place: Option<BitView<'a>>,
    generated: Option<&'a GeneratedArea>,
}

/// The halo that is read with each band.
pub fn band_halo(plan: &Plan) -> Halo {
    match &plan.steps {
        // A filter reads whole rows, and handles the left and right edges itself.
        Some(steps) => Halo { columns: 1, rows: steps.reach(steps.len()).rows },
        None => plan.halo(),
    }
}

/// Whether the bit plane of valid cells is read, for the engine or for the totals.
pub fn reads_valid(plan: &Plan) -> bool {
    plan.needs_valid() || plan.has_nodata && plan.stats
}

impl<'a> BoardPass<'a> {
    /// Also returns the reader of its bands, if it needs one.
    pub fn new(
        plan: &'a Plan,
        area: Extent,
        source: BandSource<'a>,
    ) -> Result<(Self, Option<Bands<'a>>)> {
        let mut pass = Self {
            plan,
            area,
            progress: Progress::default(),
            class_areas: None,
            in_place: None,
            generated: None,
        };
        let (mut raster, area) = match source {
            BandSource::InPlace(board) => {
                return Ok((Self { in_place: Some(board), ..pass }, None));
            }
            BandSource::Raster(raster, area) => (*raster, area),
            BandSource::Generator(generated) => {
                pass.generated = Some(generated);
                (generated.sampler.raster(crate::workers::threads()), generated.area)
            }
        };
        // Wrapping reads the last rows first, so the raster must support seeking.
        if plan.edge == Edge::Wrap && !raster.rows.can_seek() {
            make_seekable(&mut raster, |_| Ok(()))?;
        }
        Ok((pass, Some(Bands::new(raster, area, band_halo(plan), plan.edge, reads_valid(plan)))))
    }

    pub fn width(&self) -> usize {
        self.area.width as usize
    }

    /// Returns the progress in rows, of which a filter counts each once for each step.
    pub fn rows_done(&self, collected: u64) -> u64 {
        if self.plan.steps.is_some() { self.progress.row_steps.load(Relaxed) } else { collected }
    }

    /// Whether this processor's engine generates the cells itself. On the CPU, that is faster only
    /// if they never leave the cache.
    pub fn generates(&self, processor: Processor) -> bool {
        let plan = self.plan;
        let stays_in_cache =
            !plan.requested.grids() && plan.steps.is_none() && plan.labelling().is_none();
        self.generated.is_some() && (processor == Processor::Gpu || stays_in_cache)
    }

    /// Whether this processor's bands are read into their buffers.
    pub fn reads(&self, processor: Processor) -> bool {
        self.in_place.is_none() && !self.generates(processor)
    }

    /// Computes one band. Its values go to `target`, or to `buffers` if that is empty.
    pub fn compute(
        &self,
        worker: &mut Worker<'_>,
        buffers: &mut BandBuffers,
        target: Vec<&mut [u8]>,
    ) -> Result<()> {
        let plan = self.plan;
        let top = buffers.rows.start;
        let height = buffers.height();
        let BandBuffers { planes, grids, sums, .. } = buffers;
        let locate = locator(Extent { y: self.area.y.wrapping_add(top as i64), ..self.area });
        let boards = match self.in_place {
            Some(board) => vec![board.rows(top as isize..top as isize + height as isize)],
            None if buffers.is_read => planes.boards(),
            None => Vec::new(),
        };
        let valid = planes.valid().filter(|_| buffers.is_read);
        buffers.valid_cells =
            valid.filter(|_| plan.has_nodata && plan.stats).map_or(0, |valid| valid.count());
        let points = planes.points.as_deref();
        let bits =
            BandBits { boards: &boards, valid: valid.filter(|_| plan.needs_valid()), points };
        let generated = self.generated.filter(|_| boards.is_empty());
        let source = generated.map_or(CellSource::BandBits(bits), CellSource::Generator);
        let band = Band { top, width: self.width(), height, source };
        sums.clear();

        let Some(filtering) = self.filter_task(&band) else {
            if plan.has_work() || boards.is_empty() {
                let mut grids = grids.prepare(plan, &band, target)?;
                *sums = worker.run(plan, &band, grids.reborrow(), &locate)?;
                if let Some(areas) = &self.class_areas {
                    let layers =
                        grids.values.iter().map(|bytes| Values::from_bytes(plan.value_type, bytes));
                    buffers.class_units =
                        layers.map(|values| areas.of_band(values, top, band.width)).collect();
                }
            }
            return Ok(());
        };
        let mut filtered = std::mem::take(&mut grids.cells);
        match worker.filter(&filtering, &mut filtered, &locate)? {
            Some(engine_sums) => *sums = engine_sums,
            None if plan.has_work() => {
                let boards = &[filtered.view()];
                let band =
                    Band { source: CellSource::BandBits(BandBits { boards, ..bits }), ..band };
                *sums = Cpu::best().run(plan, &band, grids.prepare(plan, &band, target)?)?;
            }
            None => {}
        }
        grids.cells = filtered;
        Ok(())
    }

    /// Describes a band's steps for an engine. Returns `None` if the plan is not a filter.
    fn filter_task<'s>(&'s self, band: &Band<'s>) -> Option<FilterTask<'s>> {
        let plan = self.plan;
        let steps = plan.steps.as_ref()?;
        let Band { top, height, .. } = *band;
        // The engine treats the band and its halo as a board, so the halo stops at a real edge.
        let reach = band_halo(plan).rows as u64;
        let [above, below] = [top, self.area.height as u64 - top - height as u64]
            .map(|rows| if plan.edge == Edge::Wrap { reach } else { rows.min(reach) } as isize);
        let rows = -above..height as isize + below;
        let start = match band.source {
            CellSource::Generator(area) => InitialBoard::Generator(
                area,
                top as i64 + rows.start as i64..top as i64 + rows.end as i64,
            ),
            CellSource::BandBits(bits) => InitialBoard::BandBits {
                cells: bits.boards[0].rows(rows.clone()),
                valid: bits.valid.map(|valid| valid.rows(rows)),
            },
        };
        Some(FilterTask {
            steps,
            start,
            kept: above as usize..above as usize + height,
            progress: &self.progress,
            sums: (plan.has_work() && !plan.requested.values)
                .then_some(RequestedSums { plan, top }),
            needs_board: plan.requested.grids(),
        })
    }

    /// One layer of a computed band, as the outputs receive it.
    pub fn results<'s>(&'s self, buffers: &'s BandBuffers, layer: usize) -> ResultBand<'s> {
        let plan = self.plan;
        let BandBuffers { rows, grids, .. } = buffers;
        let cells = match self.in_place {
            Some(board) => board.rows(rows.start as isize..rows.end as isize),
            None if !plan.requested.cells => BitView::absent(self.width(), buffers.height()),
            None if plan.steps.is_some() || !buffers.is_read => grids.cells.view(),
            None => buffers.planes.boards()[layer / plan.stages.len()],
        };
        ResultBand {
            top: rows.start,
            layer,
            cells,
            values: grids.values(plan, layer),
            anchors: plan.requested.anchors.then(|| grids.anchors.view()),
            blocks: buffers.sums.get(layer).and_then(|sums| sums.blocks.as_ref()),
        }
    }
}
