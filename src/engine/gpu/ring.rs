//! Keeps a few submissions in flight, so that uploads, kernels and unpacking overlap.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use wgpu::MapMode;

use super::Device;
use super::recording::{Cost, Recording};
use super::shaders::Shader;
use super::shared::{Parameters, RECEIPT};
use super::staging::{Mapping, Staging};
use super::submission::{Phase, StagingLayout, SubmissionEncoder};
use super::workspace::Workspace;
use crate::engine::BusBytes;
use crate::error::{Error, Result};
use crate::workers::lock;

const IN_FLIGHT: usize = 3;
/// Small recordings share a submission until it transfers this many bytes.
const BATCH_BYTES: u64 = 4 << 20;
const BATCH_RECORDINGS: usize = 256;

/// The seconds that each phase of a run takes when the phases do not overlap.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct PhaseTimes {
    /// Filling the upload buffer, and copying it to the device.
    pub upload: f64,
    pub kernel: f64,
    /// Copying the results to the host, and unpacking them.
    pub readback: f64,
    /// Whether `kernel` was measured by the wall clock, because the device has no timestamps.
    pub wall_clock: bool,
    /// The bytes that the kernels must read and write.
    pub kernel_bytes: u64,
}

/// What an engine keeps from one band to the next.
#[derive(Default)]
pub struct Resources {
    pub workspace: Workspace,
    idle: Vec<Staging>,
    serial: u32,
    pub bus_bytes: BusBytes,
    /// If set, each phase is waited for and timed.
    pub log: Option<Arc<Mutex<PhaseTimes>>>,
}

/// Receives the bytes of each of a recording's downloads, in order.
pub type Unpack<'a> = Box<dyn FnOnce(&[&[u8]]) + 'a>;

struct InFlight<'a> {
    staging: Staging,
    mapping: Mapping,
    /// The serial number that the receipt must hold, and its range in the readback buffer.
    serial: u32,
    receipt: Range<usize>,
    unpacks: Vec<(Unpack<'a>, Vec<Range<usize>>)>,
}

/// Batches recordings into submissions, and unpacks their results in order.
pub struct Ring<'a> {
    pub device: &'a Device,
    resources: &'a mut Resources,
    recordings: Vec<Recording<'a>>,
    unpacks: Vec<Unpack<'a>>,
    cost: Cost,
    in_flight: VecDeque<InFlight<'a>>,
}

impl<'a> Ring<'a> {
    pub fn new(device: &'a Device, resources: &'a mut Resources) -> Self {
        let (recordings, unpacks, cost, in_flight) = Default::default();
        Self { device, resources, recordings, unpacks, cost, in_flight }
    }

    pub fn push(&mut self, recording: Recording<'a>) -> Result<()> {
        self.push_then(recording, |_| ())
    }

    /// `unpack` is called once the recording has run.
    pub fn push_then(
        &mut self,
        recording: Recording<'a>,
        unpack: impl FnOnce(&[&[u8]]) + 'a,
    ) -> Result<()> {
        let cost = self.cost + recording.cost;
        // A recording that uploads little stays in the same submission as the upload before it.
        let is_large = cost.up.max(cost.back) > BATCH_BYTES;
        let is_full = self.cost.back > BATCH_BYTES
            || is_large && recording.cost.up > BATCH_BYTES / 64
            || self.recordings.len() >= BATCH_RECORDINGS;
        if is_full
            || !cost.fits(&self.device.compute)
            || !cost.is_within_timeout(&self.device.compute)
        {
            self.submit()?;
        }
        self.cost = self.cost + recording.cost;
        self.recordings.push(recording);
        self.unpacks.push(Box::new(unpack));
        Ok(())
    }

    /// Waits for everything that was pushed.
    pub fn finish(mut self) -> Result<()> {
        self.submit()?;
        while !self.in_flight.is_empty() {
            self.collect()?;
        }
        Ok(())
    }

    fn submit(&mut self) -> Result<()> {
        if self.recordings.is_empty() {
            return Ok(());
        }
        if self.in_flight.len() == IN_FLIGHT {
            self.collect()?;
        }
        self.resources.serial = self.resources.serial % u32::MAX + 1;
        let serial = self.resources.serial;
        self.recordings.push(record_receipt(serial));
        let Resources { workspace, idle, bus_bytes, log, .. } = &mut *self.resources;
        let device = self.device;
        let recordings = std::mem::take(&mut self.recordings);
        let cost = std::mem::take(&mut self.cost) + Cost::RECEIPT;
        let staging = Staging::reuse_or_create(device, cost, idle.pop());
        device.check()?;
        let start = Instant::now();
        let sections = StagingLayout::of(&device.compute, &recordings);
        sections.fill(&staging.upload)?;
        *bus_bytes += sections.bytes;

        let mut encoder = SubmissionEncoder {
            compute: &device.compute,
            workspace,
            upload: &staging.upload,
            readback: Some(&staging.readback),
        };
        let submission = match log {
            None => device.submit(|commands| {
                encoder.upload_parameters(commands, &sections);
                encoder.encode(commands, &sections.commands, None);
            }),
            Some(log) => {
                let mut phases = lock(log);
                phases.kernel_bytes +=
                    recordings.iter().map(|recording| recording.kernel_bytes).sum::<u64>();
                run_with_phase_timing(device, &mut encoder, &sections, start, &mut phases)?
            }
        };
        let buffers = [(&staging.upload, MapMode::Write), (&staging.readback, MapMode::Read)];
        let mapping = Mapping::new(submission, &buffers);
        let receipt = sections.downloads[self.unpacks.len()][0].clone();
        let unpacks = self.unpacks.drain(..).zip(sections.downloads).collect();
        self.in_flight.push_back(InFlight { staging, mapping, serial, receipt, unpacks });
        if self.resources.log.is_some() { self.collect() } else { Ok(()) }
    }

    /// Waits for the oldest submission, and unpacks its results.
    fn collect(&mut self) -> Result<()> {
        let Some(oldest) = self.in_flight.pop_front() else { return Ok(()) };
        let InFlight { staging, mapping, serial, receipt, unpacks } = oldest;
        let start = Instant::now();
        mapping.wait(self.device)?;
        let view = staging.readback.get_mapped_range(..).map_err(Error::gpu)?;
        check_receipt(self.device, serial, &view[receipt])?;
        for (unpack, sections) in unpacks {
            unpack(&sections.into_iter().map(|section| &view[section]).collect::<Vec<_>>());
        }
        drop(view);
        staging.readback.unmap();
        self.resources.idle.push(staging);
        if let Some(log) = &self.resources.log {
            lock(log).readback += start.elapsed().as_secs_f64();
        }
        Ok(())
    }
}

/// Ends a submission by echoing a serial number, which proves that the driver ran it.
fn record_receipt<'a>(serial: u32) -> Recording<'a> {
    let parameters = Parameters { serial, ..Parameters::default() };
    let mut recording = Recording::default();
    recording.dispatch(Shader::Receipt.with(0), &[RECEIPT], parameters, 1, 1);
    recording.download(RECEIPT, 0..4);
    recording
}

fn check_receipt(device: &Device, serial: u32, receipt: &[u8]) -> Result<()> {
    let has_run = receipt == serial.to_le_bytes();
    if has_run { Ok(()) } else { Err(device.fail("it did not run its work")) }
}

/// Submits and times each phase separately. The host began to fill the upload buffer at `start`.
fn run_with_phase_timing(
    device: &Device,
    encoder: &mut SubmissionEncoder<'_>,
    sections: &StagingLayout<'_>,
    start: Instant,
    phases: &mut PhaseTimes,
) -> Result<super::device::Submission> {
    let mut submission = device.submit(|commands| encoder.upload_parameters(commands, sections));
    phases.upload += start.elapsed().as_secs_f64();
    for batch in sections.commands.chunk_by(|a, b| a.phase() == b.phase()) {
        let stopwatch = device.stopwatch().filter(|_| batch[0].phase() == Phase::Kernel);
        let start = Instant::now();
        submission = device.submit(|commands| encoder.encode(commands, batch, stopwatch.as_ref()));
        device.wait(submission.clone())?;
        let waited = start.elapsed().as_secs_f64();
        match batch[0].phase() {
            Phase::Upload => phases.upload += waited,
            Phase::Readback => phases.readback += waited,
            // Clearing buffers and writing the receipt do not count as kernel time.
            Phase::Kernel if !batch.iter().any(|placed| placed.is_kernel()) => {}
            Phase::Kernel => {
                let stamped = stopwatch.map(|watch| watch.seconds(device)).transpose()?.flatten();
                phases.kernel += stamped.unwrap_or(waited);
                phases.wall_clock |= stamped.is_none();
            }
        }
    }
    Ok(submission)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stale_receipt_fails_the_device() {
        let Some(shared) = Device::for_test() else { return };
        let device = shared.limited(1 << 20, 1024, 1024);
        check_receipt(&device, 7, &7_u32.to_le_bytes()).unwrap();
        let error = check_receipt(&device, 8, &7_u32.to_le_bytes()).unwrap_err();
        assert!(error.to_string().ends_with("did not run its work"), "{error}");
        assert!(device.check().is_err());
    }
}
