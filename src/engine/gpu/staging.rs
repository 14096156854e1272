//! The host's side of a submission: the mapped buffers that its bytes go up and come back through.

use std::sync::mpsc;

use wgpu::{BufferUsages, WriteOnly};

use super::device::{Device, Submission};
use super::recording::{Load, Upload};
use crate::error::Result;
use crate::workers;

/// This many threads copy as fast as a bus takes the bytes. More would only wait.
const COPY_THREADS: usize = 6;
/// A smaller copy is not worth waking a thread for.
const LEAST_COPY_BYTES: usize = 128 << 10;

/// While idle, its upload buffer is mapped.
pub struct Staging {
    pub upload: wgpu::Buffer,
    pub readback: wgpu::Buffer,
}

/// Says when the buffers are mapped again.
pub struct Mapping(Submission, mpsc::Receiver<Result<(), wgpu::BufferAsyncError>>);

impl Staging {
    /// `idle` again, if it is large enough.
    pub fn fitting(device: &Device, load: Load, idle: Option<Self>) -> Self {
        let (upload, readback) = idle.map(|idle| (idle.upload, idle.readback)).unzip();
        let fitting = |old: Option<wgpu::Buffer>, size, usage| {
            old.filter(|buffer| buffer.size() >= size)
                .unwrap_or_else(|| device.compute.buffer(size, usage))
        };
        Self {
            upload: fitting(upload, load.up, BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC),
            readback: fitting(readback, load.back, BufferUsages::MAP_READ | BufferUsages::COPY_DST),
        }
    }

    /// Asks for both buffers back, once the device is done with them.
    pub fn map_after(&self, submission: Submission) -> Mapping {
        let (sender, mapped) = mpsc::channel();
        for (buffer, mode, sender) in [
            (&self.upload, wgpu::MapMode::Write, sender.clone()),
            (&self.readback, wgpu::MapMode::Read, sender),
        ] {
            buffer.map_async(mode, .., move |result| drop(sender.send(result)));
        }
        Mapping(submission, mapped)
    }
}

impl Mapping {
    pub fn wait(self, device: &Device) -> Result<()> {
        device.wait(self.0)?;
        // Another thread's wait may be the one that delivers them.
        self.1.iter().try_for_each(|result| result.map_err(|cause| device.fail(cause)))
    }
}

/// Writes an upload's rows, each once and in order, on several threads.
pub fn fill(upload: &Upload<'_>, target: WriteOnly<'_, [u8]>) {
    let run_rows =
        (target.len() / COPY_THREADS).max(LEAST_COPY_BYTES).div_ceil(upload.row_bytes.max(1));
    let tops = (0..).step_by(run_rows);
    workers::map(
        runs(target, run_rows * upload.row_bytes).into_iter().zip(tops),
        |(mut run, top)| {
            for (start, row) in (0..run.len()).step_by(upload.row_bytes).zip(top..) {
                (upload.fill)(row, run.slice(start..start + upload.row_bytes));
            }
        },
    );
}

/// Cuts mapped memory into runs of `length` bytes, and a shorter last one.
pub fn runs(mut target: WriteOnly<'_, [u8]>, length: usize) -> Vec<WriteOnly<'_, [u8]>> {
    let mut runs = Vec::new();
    while !target.is_empty() {
        let length = length.min(target.len());
        let (run, rest) = target.split_at(length);
        runs.push(run);
        target = rest;
    }
    runs
}
