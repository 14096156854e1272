//! How fast the device can move bytes at all, for the benchmark to measure kernels against.

use std::time::Instant;

use wgpu::BufferUsages;

use super::Device;
use crate::error::Result;

/// Larger than any GPU's cache.
const BYTES: u64 = 256 << 20;

/// In bytes a second.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Ceilings {
    /// Within the device's memory, counting what is read and what is written.
    pub device_copy: f64,
    pub upload: f64,
    pub readback: f64,
}

impl Ceilings {
    pub fn measure(device: &Device) -> Result<Self> {
        device.guarded(|| {
            let size = BYTES.min(device.limits.max_buffer_size);
            let on_device = BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
            let (first, second) = (device.buffer(size, on_device), device.buffer(size, on_device));
            let upload = device.buffer(size, BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC);
            let readback = device.buffer(size, BufferUsages::MAP_READ | BufferUsages::COPY_DST);
            device.check()?;
            upload.unmap();

            // Copies are batched until the wait for a submission is a small part of the time.
            let rate = |from: &wgpu::Buffer, to: &wgpu::Buffer| -> Result<f64> {
                let (mut copies, mut best) = (1, 0.0_f64);
                for _ in 0..4 {
                    let start = Instant::now();
                    device.wait(device.submit(|encoder| {
                        (0..copies)
                            .for_each(|_| encoder.copy_buffer_to_buffer(from, 0, to, 0, size));
                    }))?;
                    let each = start.elapsed().as_secs_f64() / f64::from(copies);
                    best = best.max(size as f64 / each);
                    copies = (0.02 / each).clamp(1.0, 64.0) as u32;
                }
                Ok(best)
            };
            Ok(Self {
                upload: rate(&upload, &first)?,
                device_copy: 2.0 * rate(&first, &second)?,
                readback: rate(&second, &readback)?,
            })
        })
    }
}
