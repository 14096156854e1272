//! Unit squares of thinly spread points, at a cost that follows their number.
//!
//! A point's results depend only on its 3×3 neighbourhood. So each row of points is laid, with
//! the rows above and below it, along one band a single row tall, and the empty columns between
//! the points are left out. Any engine then takes that band like any other.

use crate::engine::{Band, Bits, Plan, Totals, squares_at};
use crate::error::Result;
use crate::grid::{BitRows, Extent, Wants, bits};
use crate::output::Scattered;
use crate::pipeline::scheduler::Context;
use crate::pipeline::sinks::Sinks;
use crate::pipeline::slot::Results;
use crate::pipeline::worker::Worker;

/// A band ends at the first gap after this many columns.
const BAND_COLUMNS: u32 = 1 << 20;

type Point = [i64; 2];

/// A band in the making.
#[derive(Default)]
struct SparseBand {
    width: u32,
    /// The set columns of the row above, the middle row and the row below.
    columns: [Vec<u32>; 3],
    /// The points of the middle row.
    points: Vec<Point>,
    cells: BitRows,
    results: Results,
}

/// `points` are sorted, and include those just outside the run's area.
pub fn run(
    context: Context<'_>,
    plan: &Plan,
    area: Extent,
    sinks: &mut Sinks<'_>,
    points: &[Point],
) -> Result<Totals> {
    // The sinks work from each point's results, and not from blocks.
    let feeds_sinks = !sinks.is_empty();
    let wants = Wants {
        values: feeds_sinks || plan.wants.values,
        anchors: feeds_sinks,
        ..Wants::default()
    };
    let plan = &Plan { wants, ..plan.clone() };
    let mut worker = Worker::new(context.engines, context.engines.first_side());
    let (mut band, mut totals, mut done) = (SparseBand::default(), Totals::default(), 0);
    let mut rows = points.chunk_by(|a, b| a[1] == b[1]).peekable();
    let mut previous: &[Point] = &[];
    while let Some(row) = rows.next() {
        let touches =
            |other: &&[Point]| other.first().is_some_and(|point| point[1].abs_diff(row[0][1]) == 1);
        let mut around = [Some(previous), rows.peek().copied()]
            .map(|other| other.filter(touches).unwrap_or_default());
        let mut last_x = None;
        for stretch in row.chunk_by(|a, b| a[0].abs_diff(b[0]) == 1) {
            let (before, after) =
                (i128::from(stretch[0][0]) - 1, i128::from(stretch[stretch.len() - 1][0]) + 1);
            if last_x != Some(before) || band.width == 0 {
                band.push_column(before, None, &mut around);
            }
            stretch
                .iter()
                .for_each(|&point| band.push_column(point[0].into(), Some(point), &mut around));
            band.push_column(after, None, &mut around);
            last_x = Some(after);
            done += stretch.len();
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
    /// `around` are the points above and below that are not left of an earlier column.
    fn push_column(&mut self, x: i128, point: Option<Point>, around: &mut [&[Point]; 2]) {
        for (rest, row) in around.iter_mut().zip([0, 2]) {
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

    /// Runs the band, hands its points' results to the sinks, and starts the next.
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
        let band = Band::of_bits(0, Bits { boards: &boards, valid: None, points: Some(&listed) });

        let middle = &self.columns[1];
        let locate = |x: usize, _| {
            // An empty column is beside a point, which is near enough to find it by.
            self.points
                [middle.partition_point(|&column| (column as usize) < x).min(middle.len() - 1)]
        };
        let grids = self.results.grids(plan, &band, Vec::new())?;
        let mut totals = worker.run(plan, &band, grids, &locate)?.swap_remove(0).totals;
        let values = self.results.values(plan, 0).bytes();

        let mut results = Vec::new();
        for (&point, x) in self.points.iter().zip(middle.iter().map(|&x| x as usize)) {
            if area.locate(point).is_none() {
                let (_, adds) = squares_at(|dx, dy| boards[0].get(x as isize + dx, dy).into());
                totals.remove(&Totals::of_squares(adds.map(u64::from), plan.stats));
            } else if !sinks.is_empty() {
                results.push(Scattered {
                    point,
                    corners: values[x],
                    is_anchor: bits::get(self.results.anchors.view().row(0), x),
                });
            }
        }
        sinks.feed(|sink| sink.accept_scattered(&results))?;
        self.columns.iter_mut().for_each(Vec::clear);
        self.points.clear();
        Ok(totals)
    }
}
