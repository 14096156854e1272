//! Times a job whose board and results stay in device memory.

use super::check::RunChecker;
use super::contender::Contender;
use super::report::{GpuTimes, ReportRow};
use super::samples::{Samples, repeat};
use super::work::{BenchResult, Workload};
use crate::engine::gpu::{Device, PhaseTimes, ResidentJob, ResidentTimer};
use crate::error::Result;
use crate::job::{Operation, WindowOptions};

/// Returns `None` if a [`GpuRecorder`](crate::GpuRecorder) does not support this workload.
fn job(work: &Workload) -> Option<ResidentJob> {
    let is_grid = work.result == BenchResult::Grid;
    let window = |options: &WindowOptions| options.plain().filter(|_| is_grid);
    match &work.operation {
        Operation::Squares(_) if is_grid => Some(ResidentJob::Corners),
        Operation::Squares(_) => (!work.has_totals).then_some(ResidentJob::Squares),
        Operation::Count(count) => {
            let window = window(&count.window)?.fraction(count.fraction).percent(count.percent);
            Some(ResidentJob::Count(window.only_set(count.only_set)))
        }
        Operation::Filter(filter) if filter.has_component_rule() => None,
        Operation::Filter(filter) => Some(ResidentJob::Filter {
            window: window(&filter.window)?,
            rules: filter.rules.rule.clone(),
            steps: filter.rules.steps,
        }),
        Operation::Components(_) | Operation::Convert(_) => None,
    }
}

/// Returns `None` if the workload or the board is unsupported, or too large for the device. `other`
/// is any row of the same board.
pub fn time(gpu: &Device, check: &RunChecker<'_>, other: &ReportRow) -> Result<Option<ReportRow>> {
    let Some((job, board)) = job(check.work).zip(check.source.plain_board()) else {
        return Ok(None);
    };
    let Some(mut run) = ResidentTimer::new(gpu, board, job)? else { return Ok(None) };
    // The first run calibrates the number of repeats in a batch.
    run.seconds()?;
    let total = Samples(repeat(|| run.seconds())?);
    let kernel_bytes = run.bytes();
    let phases =
        |&kernel| PhaseTimes { kernel, kernel_bytes, wall_clock: true, ..Default::default() };
    Ok(Some(ReportRow {
        contender: Contender::Resident,
        verified: check.expected.equals_bytes(&run.results()?),
        host_bytes: [0.0; 2],
        bus_bytes: Default::default(),
        gpu_share: 1.0,
        gpu: Some(GpuTimes::new(gpu.start_seconds, &Vec::from_iter(total.0.iter().map(phases)))),
        total,
        ..*other
    }))
}
