//! Measures the device's peak transfer rates, which the benchmark compares the kernels with.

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
const WARM_UP: Duration = Duration::from_millis(300);

/// Peak transfer rates, in bytes per second.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Ceilings {
    /// A copy within device memory, counting both the bytes read and the bytes written.
    pub device_copy: f64,
    pub upload: f64,
    pub readback: f64,
}

impl Ceilings {
    pub fn measure(device: &Device) -> Result<Self> {
        wake(device)?;
        device.guarded(|| {
            let mut workspace = Workspace::default();
            let by_shader = seconds_to_copy_by_shader(device, &mut workspace)?;
            let [first, second] =
                [CELLS, GRID].map(|buffer| workspace.fit(&device.compute, buffer, 0).clone());
            let size = first.size();
            let upload =
                device.compute.buffer(size, BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC);
            let readback =
                device.compute.buffer(size, BufferUsages::MAP_READ | BufferUsages::COPY_DST);
            device.check()?;

            let copying = |from: &wgpu::Buffer, to: &wgpu::Buffer| {
                seconds_each(device, |encoder| encoder.copy_buffer_to_buffer(from, 0, to, 0, size))
            };
            // A mapped buffer may be in host or device memory, so either copy may cross the bus.
            let up = seconds_to_fill(&upload)?.max(copying(&upload, &first)?);
            // A card's copy engine can be several times slower than its shaders.
            let within = copying(&first, &second)?.min(by_shader);
            Ok(Self {
                upload: size as f64 / up,
                device_copy: 2.0 * size as f64 / within,
                readback: size as f64 / copying(&second, &readback)?,
            })
        })
    }
}

/// Keeps the GPU busy until it is back at full clock speed, which drops while the CPU is timed.
pub(crate) fn wake(device: &Device) -> Result<()> {
    if device.adapter.software {
        return Ok(());
    }
    device.guarded(|| {
        let start = Instant::now();
        let mut workspace = Workspace::default();
        while start.elapsed() < WARM_UP {
            seconds_to_copy_by_shader(device, &mut workspace)?;
        }
        Ok(())
    })
}

/// Times a shader that copies `CELLS` to `GRID`. The first call allocates them in `workspace`.
fn seconds_to_copy_by_shader(device: &Device, workspace: &mut Workspace) -> Result<f64> {
    let compute = &device.compute;
    let bytes = BYTES.min(compute.largest_binding());
    workspace.fit(compute, CELLS, bytes);
    workspace.fit(compute, GRID, bytes);
    let groups = (bytes / 16).div_ceil(Shader::Copy.threads().into());
    let [groups_across, _] = compute.dispatch_size(groups);
    let parameters = Parameters { groups_across, ..Parameters::default() };
    let uniform = workspace.fit(compute, PARAMETERS, PARAMETER_BYTES);
    device.queue.write_buffer(uniform, 0, bytemuck::bytes_of(&parameters));
    device.check()?;
    let variant = Shader::Copy.with(0);
    let dispatch = Dispatch { variant, buffers: vec![CELLS, GRID], parameters, groups };
    seconds_each(device, |encoder| {
        let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor::default());
        workspace.dispatch(compute, &mut pass, &dispatch, 0);
    })
}

/// Returns the best of four timings of `record`'s commands, repeated to hide submission latency.
fn seconds_each(device: &Device, mut record: impl FnMut(&mut CommandEncoder)) -> Result<f64> {
    let mut batch = 1;
    let mut best = f64::MAX;
    for _ in 0..4 {
        let start = Instant::now();
        device.wait(device.submit(|encoder| (0..batch).for_each(|_| record(encoder))))?;
        best = best.min(start.elapsed().as_secs_f64() / f64::from(batch));
        batch = (0.02 / best).clamp(1.0, 64.0) as u32;
    }
    Ok(best)
}

/// Returns the best of four timings of filling a mapped buffer on all threads, and unmaps it.
fn seconds_to_fill(buffer: &wgpu::Buffer) -> Result<f64> {
    let bytes = vec![1_u8; 1 << 20];
    let mut view = buffer.get_mapped_range_mut(..).map_err(Error::gpu)?;
    let fill = |_| {
        let start = Instant::now();
        workers::map(staging::chunks(view.slice(..), bytes.len()), |mut chunk| {
            chunk.copy_from_slice(&bytes[..chunk.len()])
        });
        start.elapsed().as_secs_f64()
    };
    let best = (0..4).map(fill).fold(f64::MAX, f64::min);
    drop(view);
    buffer.unmap();
    Ok(best)
}
