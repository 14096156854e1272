//! Times a job for the benchmark, on a board that stays on the device.

use std::time::Instant;

use wgpu::util::{BufferInitDescriptor, DeviceExt};
use wgpu::{BufferUsages, CommandEncoder};

use super::{GpuBoard, GpuRecorder, GpuTarget};
use crate::engine::gpu::Device;
use crate::error::Result;
use crate::grid::{Board, Rule, Window};

/// A submission repeats the job for about this long, to hide the latency of submitting.
const BATCH_SECONDS: f64 = 0.02;
const MAX_REPEATS: f64 = 64.0;

#[derive(Debug, Clone)]
pub(crate) enum ResidentJob {
    Count(Window),
    Corners,
    Squares,
    Filter { window: Window, rules: Vec<Rule>, steps: u64 },
}

pub(crate) struct ResidentTimer<'a> {
    device: &'a Device,
    recorder: GpuRecorder,
    job: ResidentJob,
    size: [u32; 2],
    bits: wgpu::Buffer,
    results: wgpu::Buffer,
    /// The bytes of a row of results, without its padding.
    row_bytes: usize,
    repeats: u32,
}

impl<'a> ResidentTimer<'a> {
    /// Uploads the board and compiles the job. Returns `None` if it is too large for the device.
    pub fn new(device: &'a Device, board: &Board, job: ResidentJob) -> Result<Option<Self>> {
        let (width, height) = (board.width(), board.height());
        let (row_bytes, rows) = match &job {
            ResidentJob::Count(window) => (width * window.value_type().size(), height),
            ResidentJob::Corners => (width, height),
            ResidentJob::Squares => (size_of::<u32>(), 1),
            ResidentJob::Filter { .. } => (width.div_ceil(8), height),
        };
        let bit_bytes = width.div_ceil(8).next_multiple_of(16);
        let result_bytes = (row_bytes.next_multiple_of(16) * rows) as u64;
        if result_bytes.max((bit_bytes * height) as u64) > device.compute.largest_binding() {
            return Ok(None);
        }
        device.guarded(|| {
            let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
            let contents = &board.to_bits(bit_bytes);
            let descriptor = BufferInitDescriptor { label: None, contents, usage };
            let mut run = Self {
                device,
                recorder: GpuRecorder::new(&device.compute.handle),
                job,
                size: [width as u32, height as u32],
                bits: device.compute.handle.create_buffer_init(&descriptor),
                results: device.compute.buffer(result_bytes, usage),
                row_bytes,
                repeats: 1,
            };
            let mut is_possible = false;
            device.wait(device.submit(|encoder| is_possible = run.record(encoder).is_ok()))?;
            Ok(is_possible.then_some(run))
        })
    }

    fn record(&mut self, encoder: &mut CommandEncoder) -> Result<()> {
        let board = GpuBoard::bits(&self.bits, self.size[0], self.size[1]);
        let target = GpuTarget::buffer(&self.results);
        match &self.job {
            ResidentJob::Count(window) => self.recorder.count(encoder, board, *window, target),
            ResidentJob::Corners => self.recorder.corners(encoder, board, target),
            ResidentJob::Squares => self.recorder.squares(encoder, board, &self.results),
            ResidentJob::Filter { window, rules, steps } => {
                self.recorder.filter(encoder, board, *window, rules, *steps, target)
            }
        }
    }

    /// Returns the number of bytes that the job must read and write.
    pub fn bytes(&self) -> u64 {
        self.bits.size() + self.results.size()
    }

    /// Returns the time from submission to completion, per repeat. Recording is not timed.
    pub fn seconds(&mut self) -> Result<f64> {
        let device = self.device;
        device.guarded(|| {
            let mut encoder = device.compute.handle.create_command_encoder(&Default::default());
            (0..self.repeats).try_for_each(|_| self.record(&mut encoder))?;
            let commands = encoder.finish();
            let start = Instant::now();
            device.wait(device.queue.submit([commands]))?;
            let seconds = start.elapsed().as_secs_f64().max(1e-9) / f64::from(self.repeats);
            self.repeats = (BATCH_SECONDS / seconds).clamp(1.0, MAX_REPEATS) as u32;
            Ok(seconds)
        })
    }

    /// Returns the rows of results, without their padding.
    pub fn results(&self) -> Result<Vec<u8>> {
        let padded = self.device.guarded(|| self.device.read(&self.results))?;
        let rows = padded.chunks(self.row_bytes.next_multiple_of(16));
        Ok(rows.map(|row| &row[..self.row_bytes]).collect::<Vec<_>>().concat())
    }
}
