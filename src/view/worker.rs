//! The threads that run the sweeps.

use std::io;
use std::ops::{ControlFlow, Range};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use super::builder::TileBuilder;
use super::cache::Timing;
use super::schedule::{Batch, Role};
use super::setup::ViewedJob;
use super::state::State;
use crate::api::{Output, Sweep};
use crate::error::{ErrorKind, Result};
use crate::grid::Extent;
use crate::heatmap::pyramid::SIDE;
use crate::schedule::Event;
use crate::workers::lock;

pub fn start(state: &Arc<State>) -> io::Result<()> {
    for role in Role::ALL {
        let state = Arc::clone(state);
        std::thread::Builder::new().name(format!("{role:?}")).spawn(move || {
            if role == Role::Overview {
                prepare(&state);
            }
            loop {
                run(&state, &state.wait_for(|schedule| schedule.next(role)));
            }
        })?;
    }
    Ok(())
}

fn prepare(state: &State) {
    state.forward_notes();
    let progress = |fraction| state.schedule().reading = Some(Ok(fraction));
    let error = state.source.prepare(progress).err();
    state.forward_notes();
    error.iter().for_each(|error| state.notify(error));
    state.publish(|schedule| schedule.reading = error.map(Err));
}

fn run(state: &Arc<State>, batch: &Batch) {
    let started = Instant::now();
    let timing = Arc::new(OnceLock::new());
    let paused = Arc::new(Mutex::new(Duration::ZERO));
    let outcome = sweep(state, batch, TileBuilder::new(state, batch, &timing), &paused);
    let seconds = started.elapsed().saturating_sub(*lock(&paused)).as_secs_f64();
    timing.get_or_init(|| Timing { device: outcome.clone().ok(), seconds });
    state.forward_notes();
    // If the file has changed, report that rather than the read error that it caused.
    let error = outcome.err().filter(|error| error.kind() != ErrorKind::Cancelled);
    let error = error.map(|error| state.source.check().err().unwrap_or(error));
    error.iter().for_each(|error| state.notify(error));
    state.publish(|schedule| error.iter().for_each(|error| schedule.fail(batch, error)));
}

/// Computes a batch, and returns the name of the device. Time spent waiting is added to `paused`.
fn sweep(
    state: &Arc<State>,
    batch: &Batch,
    mut builder: TileBuilder<'_>,
    paused: &Arc<Mutex<Duration>>,
) -> Result<String> {
    let observed = Arc::clone(state);
    let observed_batch = batch.clone();
    let paused = Arc::clone(paused);
    let sweep = Sweep::of(batch.spec.viewed.job.clone()).observe(move |event| {
        let is_overview = observed_batch.role == Role::Overview;
        let since = Instant::now();
        if let (Event::Note(note), true) = (event, is_overview) {
            observed.notify(note);
        }
        let flow = observed.wait_for(|schedule| match schedule.is_requested(&observed_batch) {
            true if is_overview && schedule.is_urgent() => None,
            true => Some(ControlFlow::Continue(())),
            false => Some(ControlFlow::Break(())),
        });
        *lock(&paused) += since.elapsed();
        flow
    });

    let ViewedJob { job, layer } = &*batch.spec.viewed;
    let area = &batch.area;
    let [left, right] = [area.columns.start, area.columns.end]
        .map(|column| state.pyramid.width.min((column * SIDE) << area.depth));
    let mut device = String::new();
    for rows in aligned(state, batch) {
        let [x, y] = [(layer.extent.x, left), (layer.extent.y, rows.start)]
            .map(|(origin, offset)| origin.wrapping_add_unsigned(offset));
        let region = Extent::new(x, y, right - left, rows.end - rows.start);
        state.source.check()?;
        let input = state.source.input(&job.operation, region);
        let summary =
            sweep.clone().region(region).run(input, [Output::sink(builder.sink(region))])?;
        device = format!("{} ({})", summary.backend.name().to_uppercase(), summary.device);
    }
    Ok(device)
}

/// Splits a batch's rows into ranges that start on pixel boundaries. An engine's blocks start at
/// the minimum y, so if y points up, the partial row of pixels at the bottom needs its own range.
fn aligned(state: &State, batch: &Batch) -> impl Iterator<Item = Range<u64>> {
    let Range { start, end } = state.pyramid.rows_under(batch.area.depth, batch.area.rows.clone());
    let partial =
        if state.pyramid.is_y_upward { (end - start) % (1 << batch.area.depth) } else { 0 };
    [start..start + partial, start + partial..end].into_iter().filter(|rows| !rows.is_empty())
}
