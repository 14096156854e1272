//! The threads that run the sweeps.

use std::io;
use std::ops::{ControlFlow, Range};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use super::builder::Builder;
use super::cache::Timing;
use super::schedule::{Batch, Lane};
use super::state::State;
use crate::error::{ErrorKind, Result};
use crate::grid::Extent;
use crate::heatmap::pyramid::SIDE;
use crate::pipeline::{Event, Output};
use crate::workers::lock;

pub fn start(state: &Arc<State>) -> io::Result<()> {
    for lane in Lane::ALL {
        let state = Arc::clone(state);
        std::thread::Builder::new().name(format!("{lane:?}")).spawn(move || {
            if lane == Lane::Overview {
                prepare(&state);
            }
            loop {
                run(&state, &state.wait_for(|schedule| schedule.next(lane)));
            }
        })?;
    }
    Ok(())
}

fn prepare(state: &State) {
    state.tell_notes();
    let progress = |share| state.schedule().reading = Some(Ok(share));
    let fault = state.source.prepare(progress).err();
    state.tell_notes();
    fault.iter().for_each(|fault| state.tell(&fault.to_string()));
    state.publish(|schedule| schedule.reading = fault.map(Err));
}

fn run(state: &Arc<State>, batch: &Batch) {
    let (started, timing) = (Instant::now(), Arc::new(OnceLock::new()));
    let paused = Arc::new(Mutex::new(Duration::ZERO));
    let outcome = sweep(state, batch, Builder::new(state, batch, &timing), &paused);
    let seconds = started.elapsed().saturating_sub(*lock(&paused)).as_secs_f64();
    timing.get_or_init(|| Timing { device: outcome.clone().ok(), seconds });
    state.tell_notes();
    // A file that has changed may fail in any way, and the change is the true cause.
    let fault = outcome.err().filter(|fault| fault.kind() != ErrorKind::Cancelled);
    let fault = fault.map(|fault| state.source.check().err().unwrap_or(fault));
    fault.iter().for_each(|fault| state.tell(&fault.to_string()));
    state.publish(|schedule| fault.iter().for_each(|fault| schedule.fail(batch, fault)));
}

/// Gives the device that it ran on.
fn sweep(
    state: &Arc<State>,
    batch: &Batch,
    mut builder: Builder<'_>,
    paused: &Arc<Mutex<Duration>>,
) -> Result<String> {
    let (observed, own, paused) = (Arc::clone(state), batch.clone(), Arc::clone(paused));
    let sweep = state.setup.sweep(batch.recipe).observe(move |event| {
        let (is_overview, since) = (own.lane == Lane::Overview, Instant::now());
        if let (Event::Note(note), true) = (event, is_overview) {
            observed.tell(note);
        }
        let flow = observed.wait_for(|schedule| match schedule.is_wanted(&own) {
            true if is_overview && schedule.is_urgent() => None,
            true => Some(ControlFlow::Continue(())),
            false => Some(ControlFlow::Break(())),
        });
        *lock(&paused) += since.elapsed();
        flow
    });

    let (subject, area) = (state.subject(batch.recipe), &batch.area);
    let [left, right] = [area.columns.start, area.columns.end]
        .map(|column| state.pyramid.width.min((column * SIDE) << area.depth));
    let mut device = String::new();
    for rows in aligned(state, batch) {
        let [x, y] = [(subject.extent.x, left), (subject.extent.y, rows.start)]
            .map(|(origin, offset)| origin.wrapping_add_unsigned(offset));
        let region = Extent::new(x, y, right - left, rows.end - rows.start);
        state.source.check()?;
        let input = state.source.input(subject.quantity, region);
        let summary =
            sweep.clone().region(region).run(input, [Output::sink(builder.sink(region))])?;
        device = format!("{} ({})", summary.backend.name().to_uppercase(), summary.device);
    }
    Ok(device)
}

/// A batch's rows, in parts that each start on a pixel's edge. An engine's blocks start at the least
/// y. Where that is at the bottom of the picture, the ragged row of pixels there is a part alone.
fn aligned(state: &State, batch: &Batch) -> impl Iterator<Item = Range<u64>> {
    let Range { start, end } = state.pyramid.rows_under(batch.area.depth, batch.area.rows.clone());
    let ragged =
        if state.pyramid.is_y_upward { (end - start) % (1 << batch.area.depth) } else { 0 };
    [start..start + ragged, start + ragged..end].into_iter().filter(|rows| !rows.is_empty())
}
