//! Keeps a few submissions in flight, so that filling, device work and unpacking all overlap.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use super::Device;
use super::recording::{Load, Recording};
use super::shaders::Shader;
use super::shared::{Parameters, RECEIPT};
use super::staging::{Mapping, Staging};
use super::submission::{Encoder, Phase, Sections};
use super::workspace::Workspace;
use crate::engine::BusBytes;
use crate::error::{Error, Result};
use crate::workers::lock;

const IN_FLIGHT: usize = 3;
/// Small recordings share a submission, until it moves this many bytes.
const BATCH_BYTES: u64 = 4 << 20;
const BATCH_RECORDINGS: usize = 256;

/// The seconds that each phase of a run takes when none overlaps another.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Phases {
    /// Filling the upload buffer, and copying it to the device.
    pub upload: f64,
    pub kernel: f64,
    /// Copying the results to the host, and unpacking them.
    pub readback: f64,
    /// Whether `kernel` comes from the wall clock, for want of timestamps.
    pub wall_clock: bool,
    pub upload_bytes: u64,
    /// What the kernels must read and write.
    pub kernel_bytes: u64,
    pub readback_bytes: u64,
}

/// What an engine keeps from one band to the next.
#[derive(Default)]
pub struct Resources {
    pub workspace: Workspace,
    idle: Vec<Staging>,
    serial: u32,
    pub bus_bytes: BusBytes,
    /// With one, each phase is waited for and timed.
    pub log: Option<Arc<Mutex<Phases>>>,
}

/// Reads a recording's downloads, in their order.
pub type Unpack<'a> = Box<dyn FnOnce(&[&[u8]]) -> Result<()> + 'a>;

struct Flight<'a> {
    staging: Staging,
    mapping: Mapping,
    unpacks: Vec<(Unpack<'a>, Vec<Range<usize>>)>,
}

pub struct Ring<'a> {
    pub device: &'a Device,
    resources: &'a mut Resources,
    recordings: Vec<Recording<'a>>,
    unpacks: Vec<Unpack<'a>>,
    load: Load,
    flights: VecDeque<Flight<'a>>,
}

impl<'a> Ring<'a> {
    pub fn new(device: &'a Device, resources: &'a mut Resources) -> Self {
        let (recordings, unpacks, load, flights) = Default::default();
        Self { device, resources, recordings, unpacks, load, flights }
    }

    pub fn push(&mut self, recording: Recording<'a>) -> Result<()> {
        self.push_then(recording, |_| Ok(()))
    }

    /// `unpack` is called once the recording has run.
    pub fn push_then(
        &mut self,
        recording: Recording<'a>,
        unpack: impl FnOnce(&[&[u8]]) -> Result<()> + 'a,
    ) -> Result<()> {
        let (load, held) = (self.load + recording.load, self.load);
        // What needs no transfer of its own stays with the upload that it follows.
        let moves = |load: Load| load.up.max(load.back) > BATCH_BYTES;
        let is_full = held.back > BATCH_BYTES
            || moves(load) && recording.load.up > BATCH_BYTES / 64
            || self.recordings.len() >= BATCH_RECORDINGS;
        if is_full || !load.fits(&self.device.compute) || !load.is_brief(&self.device.compute) {
            self.submit()?;
        }
        self.load = self.load + recording.load;
        self.recordings.push(recording);
        self.unpacks.push(Box::new(unpack));
        Ok(())
    }

    /// Waits for everything that was pushed.
    pub fn finish(mut self) -> Result<()> {
        self.submit()?;
        while !self.flights.is_empty() {
            self.collect()?;
        }
        Ok(())
    }

    fn submit(&mut self) -> Result<()> {
        if self.recordings.is_empty() {
            return Ok(());
        }
        if self.flights.len() == IN_FLIGHT {
            self.collect()?;
        }
        self.add_receipt();
        let Resources { workspace, idle, bus_bytes, log, .. } = &mut *self.resources;
        let (device, recordings) = (self.device, std::mem::take(&mut self.recordings));
        let staging =
            Staging::fitting(device, std::mem::take(&mut self.load) + Load::RECEIPT, idle.pop());
        device.check()?;
        let (start, sections) = (Instant::now(), Sections::of(&device.compute, &recordings));
        sections.fill(&staging.upload)?;
        *bus_bytes += sections.bytes;

        let mut encoder = Encoder {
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
                run_in_phases(device, &mut encoder, &sections, start, &mut phases)?
            }
        };
        let (mapping, unpacks) = (
            staging.map_after(submission),
            self.unpacks.drain(..).zip(sections.downloads).collect(),
        );
        self.flights.push_back(Flight { staging, mapping, unpacks });
        if self.resources.log.is_some() { self.collect() } else { Ok(()) }
    }

    /// It is checked before anything else of the submission is believed.
    fn add_receipt(&mut self) {
        self.resources.serial = self.resources.serial % u32::MAX + 1;
        let (device, serial, mut receipt) =
            (self.device, self.resources.serial, Recording::default());
        receipt.dispatch(
            Shader::Receipt.with(0),
            &[RECEIPT],
            Parameters { serial, ..Parameters::default() },
            1,
            1,
        );
        receipt.download(RECEIPT, 0..4);
        self.recordings.push(receipt);
        self.unpacks.push(Box::new(move |sections| check_receipt(device, serial, sections[0])));
    }

    fn collect(&mut self) -> Result<()> {
        let Some(Flight { staging, mapping, mut unpacks }) = self.flights.pop_front() else {
            return Ok(());
        };
        let start = Instant::now();
        mapping.wait(self.device)?;
        let view = staging.readback.get_mapped_range(..).map_err(Error::gpu)?;
        unpacks.rotate_right(1);
        for (unpack, sections) in unpacks {
            unpack(&sections.into_iter().map(|section| &view[section]).collect::<Vec<_>>())?;
        }
        drop(view);
        staging.readback.unmap();
        self.resources.idle.push(staging);
        self.resources
            .log
            .iter()
            .for_each(|log| lock(log).readback += start.elapsed().as_secs_f64());
        Ok(())
    }
}

fn check_receipt(device: &Device, serial: u32, receipt: &[u8]) -> Result<()> {
    if receipt == serial.to_le_bytes() {
        Ok(())
    } else {
        Err(device.fail("it did not run its work"))
    }
}

/// Waits after each run of uploads, of kernels and of downloads. Filling began at `start`.
fn run_in_phases(
    device: &Device,
    encoder: &mut Encoder<'_>,
    sections: &Sections<'_>,
    mut start: Instant,
    phases: &mut Phases,
) -> Result<super::device::Submission> {
    let mut submission = device.submit(|commands| encoder.upload_parameters(commands, sections));
    phases.upload += start.elapsed().as_secs_f64();
    for run in sections.commands.chunk_by(|a, b| a.phase() == b.phase()) {
        let stopwatch = device.stopwatch().filter(|_| run[0].phase() == Phase::Kernel);
        start = Instant::now();
        submission = device.submit(|commands| encoder.encode(commands, run, stopwatch.as_ref()));
        device.wait(submission.clone())?;
        let waited = start.elapsed().as_secs_f64();
        match run[0].phase() {
            Phase::Upload => phases.upload += waited,
            Phase::Readback => phases.readback += waited,
            // Clearing a buffer and signing a receipt are no kernel's time.
            Phase::Kernel if !run.iter().any(|placed| placed.is_kernel()) => {}
            Phase::Kernel => {
                let stamped = stopwatch.map(|watch| watch.seconds(device)).transpose()?.flatten();
                phases.kernel += stamped.unwrap_or(waited);
                phases.wall_clock |= stamped.is_none();
            }
        }
    }
    phases.upload_bytes += sections.bytes.up;
    phases.readback_bytes += sections.bytes.back;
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
