//! How fast the device can move bytes at all, for the benchmark to measure kernels against.

use std::time::{Duration, Instant};

use wgpu::{BufferUsages, CommandEncoder};

use super::recording::{Dispatch, PARAMETER_BYTES};
use super::shaders::Shader;
use super::shared::{CELLS, GRID, PARAMETERS, Parameters};
use super::workspace::Workspace;
use super::{Device, staging};
use crate::error::{Error, Result};
use crate::workers;

/// Larger than any GPU's cache.
const BYTES: u64 = 256 << 20;
const WAKING: Duration = Duration::from_millis(300);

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
        wake(device)?;
        device.guarded(|| {
            let mut copier = Copier::new(device)?;
            let [first, second] = copier.buffers.clone();
            let size = first.size();
            let upload =
                device.compute.buffer(size, BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC);
            let readback =
                device.compute.buffer(size, BufferUsages::MAP_READ | BufferUsages::COPY_DST);
            device.check()?;

            let copying = |from: &wgpu::Buffer, to: &wgpu::Buffer| {
                seconds_each(device, |encoder| encoder.copy_buffer_to_buffer(from, 0, to, 0, size))
            };
            // A mapped buffer may lie on either side of the bus, so either step may cross it.
            let up = seconds_to_fill(&upload)?.max(copying(&upload, &first)?);
            // A card's copy engine can be several times slower than its shaders.
            let by_shader = copier.seconds(device)?;
            let within = copying(&first, &second)?.min(by_shader);
            Ok(Self {
                upload: size as f64 / up,
                device_copy: 2.0 * size as f64 / within,
                readback: size as f64 / copying(&second, &readback)?,
            })
        })
    }
}

/// Keeps a card busy until it is back at the clock that a new process finds. It drops to a fraction
/// of that while the CPU's rows are timed.
pub(crate) fn wake(device: &Device) -> Result<()> {
    if device.adapter.software {
        return Ok(());
    }
    device.guarded(|| {
        let (start, mut copier) = (Instant::now(), Copier::new(device)?);
        while start.elapsed() < WAKING {
            copier.seconds(device)?;
        }
        Ok(())
    })
}

/// Copies one large buffer to another with a shader.
struct Copier {
    workspace: Workspace,
    buffers: [wgpu::Buffer; 2],
    dispatch: Dispatch,
}

impl Copier {
    fn new(device: &Device) -> Result<Self> {
        let (mut workspace, bytes) =
            (Workspace::default(), BYTES.min(device.compute.largest_binding()));
        let buffers =
            [CELLS, GRID].map(|buffer| workspace.fit(&device.compute, buffer, bytes).clone());
        let variant = Shader::Copy.with(0);
        let groups = (bytes / 16).div_ceil(Shader::Copy.threads().into());
        let parameters =
            Parameters { groups_across: device.compute.fold(groups)[0], ..Parameters::default() };
        device.queue.write_buffer(
            workspace.fit(&device.compute, PARAMETERS, PARAMETER_BYTES),
            0,
            bytemuck::bytes_of(&parameters),
        );
        device.check()?;
        Ok(Self {
            workspace,
            buffers,
            dispatch: Dispatch { variant, buffers: vec![CELLS, GRID], parameters, groups },
        })
    }

    fn seconds(&mut self, device: &Device) -> Result<f64> {
        seconds_each(device, |encoder| {
            let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor::default());
            self.workspace.dispatch(&device.compute, &mut pass, &self.dispatch, 0);
        })
    }
}

/// The best of a few tries, batched until the wait for a submission is a small part of the time.
fn seconds_each(device: &Device, mut record: impl FnMut(&mut CommandEncoder)) -> Result<f64> {
    let (mut batch, mut best) = (1, f64::MAX);
    for _ in 0..4 {
        let start = Instant::now();
        device.wait(device.submit(|encoder| (0..batch).for_each(|_| record(encoder))))?;
        best = best.min(start.elapsed().as_secs_f64() / f64::from(batch));
        batch = (0.02 / best).clamp(1.0, 64.0) as u32;
    }
    Ok(best)
}

/// The best of a few tries on all threads. It unmaps the buffer.
fn seconds_to_fill(buffer: &wgpu::Buffer) -> Result<f64> {
    let bytes = vec![1_u8; 1 << 20];
    let mut view = buffer.get_mapped_range_mut(..).map_err(Error::gpu)?;
    let fill = |_| {
        let start = Instant::now();
        workers::map(staging::runs(view.slice(..), bytes.len()), |mut run| {
            run.copy_from_slice(&bytes[..run.len()])
        });
        start.elapsed().as_secs_f64()
    };
    let best = (0..4).map(fill).fold(f64::MAX, f64::min);
    drop(view);
    buffer.unmap();
    Ok(best)
}
