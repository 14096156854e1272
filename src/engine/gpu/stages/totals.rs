//! A layer's totals over one tile, accumulated on the device. The buffer holds a few sums, then
//! the histogram's bins, then the classes of fractions.

use std::sync::Mutex;

use crate::engine::gpu::recording::Recording;
use crate::engine::gpu::shared::{FIRST_BIN, GROUP_TOTALS, TOTALS};
use crate::engine::{Histogram, Plan, Reductions, Stage, Totals};
use crate::workers::lock;

/// Returns the numbers of bins and of classes.
fn lengths(plan: &Plan, stage: &Stage) -> (usize, usize) {
    if !(plan.stats && stage.has_histogram()) {
        return (0, 0);
    }
    (plan.bins(stage), if plan.breaks.is_empty() { 0 } else { plan.breaks.len() + 1 })
}

fn bytes(plan: &Plan, stage: &Stage) -> u64 {
    let (bins, classes) = lengths(plan, stage);
    4 * (u64::from(FIRST_BIN) + (bins + classes) as u64).max(GROUP_TOTALS.into())
}

pub fn clear<'a>(plan: &Plan, stage: &Stage, board: usize) -> Recording<'a> {
    let mut recording = Recording::default();
    recording.clear(TOTALS.nth(board), bytes(plan, stage));
    recording
}

pub fn download<'a>(plan: &Plan, stage: &Stage, board: usize) -> Recording<'a> {
    let mut recording = Recording::default();
    recording.download(TOTALS.nth(board), 0..bytes(plan, stage));
    recording
}

pub fn unpack(plan: &Plan, stage: &Stage, bytes: &[u8], sum: &Mutex<Reductions>) {
    let totals: &[u32] = bytemuck::cast_slice(bytes);
    let (bins, classes) = lengths(plan, stage);
    let (bins, rest) = totals[FIRST_BIN as usize..].split_at(bins);
    let sums = std::array::from_fn(|index| totals[index].into());
    lock(sum).totals.merge(&Totals {
        histogram: Histogram::new(0, bins),
        classes: Histogram::new(0, &rest[..classes]),
        ..Totals::of_squares(sums, plan.stats)
    });
}
