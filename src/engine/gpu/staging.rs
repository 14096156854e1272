//! The host-visible buffers through which a submission uploads and downloads.

use std::sync::mpsc;

use wgpu::{BufferUsages, WriteOnly};

use super::device::{Device, Submission};
use super::recording::{Cost, Upload};
use crate::error::Result;
use crate::workers;

/// Enough threads to saturate the bus.
const COPY_THREADS: usize = 6;
/// A smaller copy is not worth waking a thread for.
const MIN_COPY_BYTES: usize = 128 << 10;

/// The upload buffer is mapped whenever no submission is using it.
pub struct Staging {
    pub upload: wgpu::Buffer,
    pub readback: wgpu::Buffer,
}

/// A pending request to map some buffers after a submission completes.
pub struct Mapping(Submission, mpsc::Receiver<Result<(), wgpu::BufferAsyncError>>);

impl Staging {
    /// Reuses each of the `idle` buffers that is large enough.
    pub fn reuse_or_create(device: &Device, cost: Cost, idle: Option<Self>) -> Self {
        let (upload, readback) = idle.map(|idle| (idle.upload, idle.readback)).unzip();
        let reuse = |old: Option<wgpu::Buffer>, size, usage| {
            old.filter(|buffer| buffer.size() >= size)
                .unwrap_or_else(|| device.compute.buffer(size, usage))
        };
        Self {
            upload: reuse(upload, cost.up, BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC),
            readback: reuse(readback, cost.back, BufferUsages::MAP_READ | BufferUsages::COPY_DST),
        }
    }
}

impl Mapping {
    pub fn new(submission: Submission, buffers: &[(&wgpu::Buffer, wgpu::MapMode)]) -> Self {
        let (sender, mapped) = mpsc::channel();
        for &(buffer, mode) in buffers {
            let sender = sender.clone();
            buffer.map_async(mode, .., move |result| drop(sender.send(result)));
        }
        Self(submission, mapped)
    }

    pub fn wait(self, device: &Device) -> Result<()> {
        device.wait(self.0)?;
        // The callbacks may still be running on another thread that polled the device.
        self.1.iter().try_for_each(|result| result.map_err(|cause| device.fail(cause)))
    }
}

/// Writes an upload's rows to mapped memory, on several threads.
pub fn fill(upload: &Upload<'_>, target: WriteOnly<'_, [u8]>) {
    let chunk_rows =
        (target.len() / COPY_THREADS).max(MIN_COPY_BYTES).div_ceil(upload.row_bytes.max(1));
    let tops = (0..).step_by(chunk_rows);
    let chunks = chunks(target, chunk_rows * upload.row_bytes);
    workers::map(chunks.into_iter().zip(tops), |(mut chunk, top)| {
        for (start, row) in (0..chunk.len()).step_by(upload.row_bytes).zip(top..) {
            (upload.fill)(row, chunk.slice(start..start + upload.row_bytes));
        }
    });
}

/// The equivalent of `chunks_mut` for write-only memory.
pub fn chunks(mut target: WriteOnly<'_, [u8]>, length: usize) -> Vec<WriteOnly<'_, [u8]>> {
    let mut chunks = Vec::new();
    while !target.is_empty() {
        let length = length.min(target.len());
        let (chunk, rest) = target.split_at(length);
        chunks.push(chunk);
        target = rest;
    }
    chunks
}
