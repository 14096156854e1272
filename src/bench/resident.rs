//! The row for a board that is on the card already, and whose results stay there.

use super::check::Check;
use super::contender::Contender;
use super::report::{GpuTimes, Row};
use super::samples::{Samples, repeat};
use super::work::{BenchResult, Work};
use crate::engine::BusBytes;
use crate::engine::gpu::{Device, ResidentJob, ResidentRun};
use crate::error::Result;
use crate::grid::Window;
use crate::output::Quantity;

/// `None` if a [`GpuRecorder`](crate::GpuRecorder) does not do this work.
fn job(work: &Work) -> Option<ResidentJob> {
    let job = &work.sweep.job;
    if job.quantity == Quantity::Corners {
        let is_grid = work.result == BenchResult::Grid;
        let job = if is_grid { ResidentJob::Corners } else { ResidentJob::Squares };
        return (!work.has_totals).then_some(job);
    }
    let [radius] = job.radii()[..] else { return None };
    let window = Window { radius: radius.in_cells()? as usize, ..job.window()? };
    (work.result == BenchResult::Grid).then(|| match job.filter.clone() {
        Some(filter) => ResidentJob::Filter { window, rules: filter.rules, steps: filter.steps },
        None => ResidentJob::Count(window),
    })
}

/// `None` if the work or the board is not of a kind that can stay on the card, or is too large.
pub fn time(device: &Device, check: &Check<'_>) -> Result<Option<Row>> {
    let Some((job, board)) = job(check.work).zip(check.source.plain_board()) else {
        return Ok(None);
    };
    let Some(mut run) = ResidentRun::new(device, board, job)? else { return Ok(None) };
    // This run finds how many repeats make a batch.
    run.seconds()?;
    let total = Samples(repeat(|| run.seconds())?);
    let no_time = Samples(vec![0.0; total.0.len()]);
    let times = GpuTimes {
        start: device.start_seconds,
        upload: no_time.clone(),
        kernel: total.clone(),
        readback: no_time,
        clock: "wall clock",
        kernel_bytes: run.bytes() as f64,
    };
    Ok(Some(Row {
        extent: check.source.extent,
        cells: check.source.cells(),
        contender: Contender::Resident,
        total,
        verified: check.expected.has_bytes(&run.results()?),
        checker: check.checker,
        host_bytes: [0.0; 2],
        bus_bytes: BusBytes::default(),
        gpu_share: 1.0,
        gpu: Some(times),
    }))
}
