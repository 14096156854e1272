//! Finds the unit squares of sparse points, in time proportional to their number.
//!
//! A point's results depend only on its 3×3 neighbourhood. So the neighbourhoods are copied side by
//! side into a band one row tall, with the rows above and below as its halo. The empty columns
//! between them are left out. Any engine can then run that band.

use crate::engine::{Band, BandBits, Plan, Totals};
use crate::error::Result;
use crate::grid::{BitRows, Extent, Requested, bits};
use crate::job::squares_at;
use crate::output::PointResult;
use crate::schedule::buffers::ResultBuffers;
use crate::schedule::context::Context;
use crate::schedule::sinks::Sinks;
use crate::schedule::worker::Worker;

/// A band ends at the first gap after this many columns.
const BAND_COLUMNS: u32 = 1 << 20;

#[derive(Default)]
struct SparseBand {
    width: u32,
    /// The set columns of the row above, the middle row and the row below.
    columns: [Vec<u32>; 3],
    /// The points of the middle row.
    points: Vec<[i64; 2]>,
    cells: BitRows,
    grids: ResultBuffers,
}

/// `points` are sorted, and include those just outside the run's area.
pub fn run(
    context: Context<'_>,
    plan: &Plan,
    area: Extent,
    sinks: &mut Sinks<'_>,
    points: &[[i64; 2]],
) -> Result<Totals> {
    // The sinks receive each point's results, and no blocks.
    let anchors = !sinks.is_empty();
    let requested =
        Requested { values: anchors || plan.requested.values, anchors, ..Requested::default() };
    let plan = &Plan { requested, ..plan.clone() };
    let mut worker = Worker::new(context.engines, context.engines.first_processor());
    let mut band = SparseBand::default();
    let mut totals = Totals::default();
    let mut done = 0;
    let mut rows = points.chunk_by(|a, b| a[1] == b[1]).peekable();
    let mut previous: &[[i64; 2]] = &[];
    while let Some(row) = rows.next() {
        let mut neighbours = [previous, rows.peek().copied().unwrap_or_default()].map(|other| {
            let is_adjacent = other.first().is_some_and(|&[_, y]| y.abs_diff(row[0][1]) == 1);
            if is_adjacent { other } else { &[] }
        });
        let mut last_x = None;
        for run in row.chunk_by(|a, b| a[0].abs_diff(b[0]) == 1) {
            let before = i128::from(run[0][0]) - 1;
            let after = i128::from(run[run.len() - 1][0]) + 1;
            if last_x != Some(before) || band.width == 0 {
                band.push_column(before, None, &mut neighbours);
            }
            for &point in run {
                band.push_column(point[0].into(), Some(point), &mut neighbours);
            }
            band.push_column(after, None, &mut neighbours);
            last_x = Some(after);
            done += run.len();
            if band.width >= BAND_COLUMNS || done == points.len() {
                totals.merge(&band.compute(&mut worker, plan, area, sinks)?);
                context.reporter.progress(done as u64, points.len() as u64)?;
            }
        }
        previous = row;
    }
    Ok(totals)
}

impl SparseBand {
    /// Appends column `x`. `rows` are the points above and below; those left of `x` are removed.
    fn push_column(&mut self, x: i128, point: Option<[i64; 2]>, rows: &mut [&[[i64; 2]]; 2]) {
        for (rest, row) in rows.iter_mut().zip([0, 2]) {
            *rest = &rest[rest.iter().take_while(|other| i128::from(other[0]) < x).count()..];
            if rest.first().is_some_and(|other| i128::from(other[0]) == x) {
                self.columns[row].push(self.width);
            }
        }
        if let Some(point) = point {
            self.columns[1].push(self.width);
            self.points.push(point);
        }
        self.width += 1;
    }

    /// Runs the band, passes its points' results to the sinks, and clears it.
    fn compute(
        &mut self,
        worker: &mut Worker<'_>,
        plan: &Plan,
        area: Extent,
        sinks: &mut Sinks<'_>,
    ) -> Result<Totals> {
        let width = std::mem::take(&mut self.width) as usize;
        self.cells.reshape(width, 1, 1)?;
        self.cells.padded_mut(-1..2).fill(0);
        let mut listed = Vec::new();
        for (columns, y) in self.columns.iter().zip(0..) {
            let row = self.cells.padded_mut(y - 1..y);
            columns.iter().for_each(|&x| bits::put(row, 64 + x as usize, true));
            listed.extend(columns.iter().map(|&x| [x + 1, y as u32]));
        }
        let boards = [self.cells.view()];
        let band =
            Band::of_bits(0, BandBits { boards: &boards, valid: None, points: Some(&listed) });

        let middle = &self.columns[1];
        let locate = |x: usize, _| {
            // An empty column is reported as the point next to it.
            let index = middle.partition_point(|&column| (column as usize) < x);
            self.points[index.min(middle.len() - 1)]
        };
        let grids = self.grids.prepare(plan, &band, Vec::new())?;
        let mut totals = worker.run(plan, &band, grids, &locate)?.swap_remove(0).totals;
        let values = self.grids.values(plan, 0).bytes();

        let mut results = Vec::new();
        for (&point, x) in self.points.iter().zip(middle.iter().map(|&x| x as usize)) {
            if area.locate(point).is_none() {
                // The point is outside the area, so its contribution is subtracted.
                let (_, counts) = squares_at(|dx, dy| boards[0].get(x as isize + dx, dy).into());
                totals.remove(&Totals::of_squares(counts.map(u64::from), plan.stats));
            } else if !sinks.is_empty() {
                let is_anchor = bits::get(self.grids.anchors.view().row(0), x);
                results.push(PointResult { point, corners: values[x], is_anchor });
            }
        }
        sinks.for_each(|sink| sink.accept_points(&results))?;
        self.columns.iter_mut().for_each(Vec::clear);
        self.points.clear();
        Ok(totals)
    }
}
