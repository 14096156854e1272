//! The run loop: every cell of an area, a band at a time.

use std::ops::Range;

use super::bands::{Bands, Planes};
use super::overlap;
use super::plan::Needs;
use super::rasterize::SortedPoints;
use super::run::Run;
use crate::engine::{Band, Job, Totals};
use crate::error::Result;
use crate::grid::{BitRows, BitView, BlockRows, Board, Extent, Raster, ValueBuffer, Values, Wants};
use crate::output::Slab;

/// One band on its way round the stages.
#[derive(Default)]
struct Slot {
    rows: Range<u64>,
    planes: Planes,
    points: Vec<[u32; 2]>,
    values: ValueBuffer,
    anchors: BitRows,
    blocks: Option<BlockRows>,
}

impl Slot {
    fn height(&self) -> usize {
        (self.rows.end - self.rows.start) as usize
    }
}

fn cells_of<'a>(board: Option<&'a Board>, planes: &'a Planes, rows: &Range<u64>) -> BitView<'a> {
    board.map_or_else(
        || planes[0].view(),
        |board| board.view().rows(rows.start as usize..rows.end as usize),
    )
}

pub fn in_place(run: &mut Run<'_, '_>, board: &Board) -> Result<Totals> {
    if run.area.cells() == 0 {
        return no_cells(run);
    }
    stream(run, Some(board), false, |_| Ok(()))
}

/// `area` is the run's area in the raster's own coordinates.
pub fn streamed(
    run: &mut Run<'_, '_>,
    mut raster: Raster<'_>,
    area: Extent,
    points: Option<SortedPoints>,
) -> Result<Totals> {
    if area.cells() == 0 {
        if raster.height == 0 {
            raster.rows.finish()?;
        }
        return no_cells(run);
    }
    let mut bands = Bands::new(raster, area, &run.task);
    stream(run, None, points.is_some(), |slot| {
        let rows = slot.height();
        if let Some(points) = &points {
            // Their frame is the area and at most its halo, so none lies outside the band's sides.
            let around = points.in_rows(area.y + slot.rows.start as i64 - 1, rows + 2);
            slot.points.clear();
            slot.points.extend(around.map(|[x, y]| [(x + 1 - area.x as usize) as u32, y as u32]));
        }
        bands.fill(&mut slot.planes, rows)
    })
}

/// A board without columns may still have rows, which a text format shows as empty lines.
fn no_cells(run: &mut Run<'_, '_>) -> Result<Totals> {
    if run.area.height > 0 {
        let cells = BitRows::new(0, run.area.height as usize, 0);
        let (cells, values) = (cells.view(), Values::from_bytes(run.task.job.value_type(), &[]));
        let slab = Slab { top: 0, layer: 0, cells, values, anchors: Some(cells), blocks: None };
        run.sinks.feed(|sink| sink.accept(&slab))?;
    }
    Ok(Totals::default())
}

fn stream(
    run: &mut Run<'_, '_>,
    board: Option<&Board>,
    has_points: bool,
    mut fill: impl FnMut(&mut Slot) -> Result<()> + Send,
) -> Result<Totals> {
    let Run { task, area, computer, sinks, target, memory, reporter } = run;
    let (task, width, height) = (&*task, area.width as usize, area.height as u64);
    let needs = Needs {
        task,
        width,
        height,
        holds_cells: board.is_none(),
        holds_values: task.wants.values && target.is_none(),
        verifies: computer.verifies(),
        adapter: computer.adapter(),
    };
    let plan = needs.plan(*memory, &reporter.notes)?;
    let value_type = task.job.value_type();
    let row_bytes = if task.wants.values { width * value_type.size() } else { 0 };
    let has_work = task.job == Job::Squares || task.stats || task.wants != Wants::default();

    let mut next_row = 0;
    let read = |slot: &mut Slot| {
        slot.rows = next_row..height.min(next_row + plan.rows as u64);
        next_row = slot.rows.end;
        if slot.rows.is_empty() { Ok(false) } else { fill(slot).map(|()| true) }
    };

    let mut totals = Totals::default();
    let compute = |slot: &mut Slot| {
        let (top, length) = (slot.rows.start, slot.height() * row_bytes);
        let band = Band {
            top,
            cells: cells_of(board, &slot.planes, &slot.rows),
            valid: task.needs_valid().then(|| slot.planes[1].view()),
            points: has_points.then_some(&slot.points),
        };
        let values = match target {
            Some(target) => &mut target[top as usize * row_bytes..][..length],
            None => slot.values.bytes_mut(length),
        };
        if has_work {
            let locate = |x: usize, y: usize| {
                [area.x.wrapping_add(x as i64), area.y.wrapping_add(top as i64 + y as i64)]
            };
            let reductions = computer.run(task, &band, values, &mut slot.anchors, &locate)?;
            totals.merge(&reductions.totals);
            slot.blocks = reductions.blocks;
        }
        reporter.progress(slot.rows.end * width as u64, height * width as u64)
    };

    let write = |slot: &Slot| {
        sinks.feed(|sink| {
            sink.accept(&Slab {
                top: slot.rows.start,
                layer: 0,
                cells: cells_of(board, &slot.planes, &slot.rows),
                values: Values::from_bytes(
                    value_type,
                    slot.values.bytes(slot.height() * row_bytes),
                ),
                anchors: task.wants.anchors.then(|| slot.anchors.view()),
                blocks: slot.blocks.as_ref(),
            })
        })
    };

    overlap::run(plan.slots, read, compute, write)?;
    Ok(totals)
}
