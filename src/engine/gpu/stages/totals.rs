//! A layer's totals over one tile, which its parts add up on the device.

use std::sync::Mutex;

use super::{BandWork, slide};
use crate::engine::gpu::recording::Recording;
use crate::engine::gpu::shared::{FIRST_BIN, GROUP_TOTALS, TOTALS};
use crate::engine::{Histogram, Reductions, Stage, Totals};
use crate::workers::lock;

fn bins(task: &BandWork<'_>, stage: &Stage) -> usize {
    match stage {
        Stage::Stencil(_) if task.plan.stats => stage.bins(),
        Stage::Slide(slide)
            if task.plan.stats && slide::reduces_on_device(task.plan, slide.measure) =>
        {
            stage.bins()
        }
        _ => 0,
    }
}

fn bytes(task: &BandWork<'_>, stage: &Stage) -> u64 {
    4 * (u64::from(FIRST_BIN) + bins(task, stage) as u64).max(GROUP_TOTALS.into())
}

pub fn clear<'a>(task: &BandWork<'_>, stage: &Stage, board: usize) -> Recording<'a> {
    let mut recording = Recording::default();
    recording.clear(TOTALS.nth(board), bytes(task, stage));
    recording
}

pub fn download<'a>(task: &BandWork<'_>, stage: &Stage, board: usize) -> Recording<'a> {
    let mut recording = Recording::default();
    recording.download(TOTALS.nth(board), 0..bytes(task, stage));
    recording
}

pub fn unpack(task: &BandWork<'_>, stage: &Stage, bytes: &[u8], sum: &Mutex<Reductions>) {
    let totals: &[u32] = bytemuck::cast_slice(bytes);
    let histogram = Histogram::new(0, &totals[FIRST_BIN as usize..][..bins(task, stage)]);
    let sums = std::array::from_fn(|index| totals[index].into());
    lock(sum).totals.merge(&Totals { histogram, ..Totals::of_squares(sums, task.plan.stats) });
}
