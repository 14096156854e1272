//! The public API for running the kernels on a board that is already on the caller's device.

mod job;
mod layout;
#[cfg(test)]
mod tests;
mod timed;

use std::fmt;

pub use layout::{GpuBoard, GpuTarget};
pub(crate) use timed::{ResidentJob, ResidentTimer};
use wgpu::{BufferUsages, CommandEncoder};

use self::job::{JobRecordings, SOURCE, TARGET};
use self::layout::{Storage, invalid};
use super::compute::Compute;
use super::recording::Cost;
use super::shared::{GRID, TOTALS};
use super::submission::{StagingLayout, SubmissionEncoder};
use super::workspace::Workspace;
use crate::engine::Steps;
use crate::error::{Error, Result};
use crate::grid::{Rule, Window};

/// Bounds the size of the command encoder, since each step of a wide rule is a dispatch.
const MAX_STEPS: u64 = 1 << 16;

/// Records bitsweep's kernels into a wgpu program's own command encoder.
///
/// The board and the results stay on the device. The recorder submits nothing, waits for nothing
/// and needs no optional feature or raised limit. Reuse it, since it caches compiled pipelines and
/// working buffers. Results are the same as those of a [`Sweep`](crate::Sweep).
///
/// ```no_run
/// use bitsweep::{GpuBoard, GpuRecorder, GpuTarget, Window, wgpu};
///
/// # fn frame(device: &wgpu::Device, queue: &wgpu::Queue, bits: &wgpu::Buffer, counts: &wgpu::Texture)
/// # -> bitsweep::Result<()> {
/// let mut recorder = GpuRecorder::new(device);
/// let board = GpuBoard::bits(bits, 4096, 4096);
/// let life = ["B3/S23".parse()?];
///
/// let mut encoder = device.create_command_encoder(&Default::default());
/// recorder.filter(&mut encoder, board, Window::default(), &life, 10, GpuTarget::buffer(bits))?;
/// recorder.count(&mut encoder, board, Window::default(), GpuTarget::texture(counts))?;
/// // Only a filter can run in place.
/// assert!(recorder.corners(&mut encoder, board, GpuTarget::buffer(bits)).is_err());
/// queue.submit([encoder.finish()]);
/// # Ok(())
/// # }
/// ```
///
/// See `examples/own_device.rs` for a complete program.
pub struct GpuRecorder {
    compute: Compute,
    workspace: Workspace,
}

impl GpuRecorder {
    /// Creates a recorder. Pipelines are compiled on first use.
    pub fn new(device: &wgpu::Device) -> Self {
        Self { compute: Compute::new(device.clone()), workspace: Workspace::default() }
    }

    /// Records a count of the set cells in each cell's window, as [`Window::value_type`].
    ///
    /// # Errors
    /// If a buffer or texture has the wrong size, usage or format, or the job exceeds the device's
    /// limits. Nothing is recorded in that case.
    pub fn count(
        &mut self,
        encoder: &mut CommandEncoder,
        board: GpuBoard<'_>,
        window: Window,
        target: GpuTarget<'_>,
    ) -> Result<()> {
        self.record(encoder, board, Some(target), |job| {
            job.count(window, window.footprint(), target)
        })
    }

    /// Records a count of the unit squares that have a corner at each cell, as a byte.
    ///
    /// # Errors
    /// As for [`Self::count`].
    pub fn corners(
        &mut self,
        encoder: &mut CommandEncoder,
        board: GpuBoard<'_>,
        target: GpuTarget<'_>,
    ) -> Result<()> {
        self.record(encoder, board, Some(target), |job| job.corners(target))
    }

    /// Records a count of all unit squares, as a `u32` at the start of a `COPY_DST` buffer.
    ///
    /// # Errors
    /// As for [`Self::count`]; also if the board is larger than 65,536².
    pub fn squares(
        &mut self,
        encoder: &mut CommandEncoder,
        board: GpuBoard<'_>,
        total: &wgpu::Buffer,
    ) -> Result<()> {
        if total.size() < 4 || !total.usage().contains(BufferUsages::COPY_DST) {
            return Err(invalid("total", "its buffer needs 4 bytes, and the usage COPY_DST"));
        }
        self.record(encoder, board, None, |job| job.squares())?;
        encoder.copy_buffer_to_buffer(self.workspace.fit(&self.compute, TOTALS, 0), 0, total, 0, 4);
        Ok(())
    }

    /// Records `steps` repetitions of these rules, applied in order, as in
    /// [`Sweep::filter`](crate::Sweep::filter). The target may be the board itself.
    ///
    /// # Errors
    /// As for [`Self::count`]; also if there is no rule, or more than 65,536 steps in all.
    pub fn filter(
        &mut self,
        encoder: &mut CommandEncoder,
        board: GpuBoard<'_>,
        window: Window,
        rules: &[Rule],
        steps: u64,
        target: GpuTarget<'_>,
    ) -> Result<()> {
        let steps = Steps::new(rules, window.footprint(), steps, window.edge)?;
        if steps.len() > MAX_STEPS {
            let cause = format!("one call records at most {MAX_STEPS} steps, not {}", steps.len());
            return Err(Error::options(cause));
        }
        self.record(encoder, board, Some(target), |job| job.filter(&steps, target))
    }

    /// Builds a job with `describe`, and encodes it only once all of it is known to be valid.
    fn record(
        &mut self,
        encoder: &mut CommandEncoder,
        board: GpuBoard<'_>,
        target: Option<GpuTarget<'_>>,
        describe: impl FnOnce(&mut JobRecordings<'_>) -> Result<()>,
    ) -> Result<()> {
        let Self { compute, workspace } = self;
        let mut job = JobRecordings::new(compute, board)?;
        describe(&mut job)?;
        let cost =
            job.recordings.iter().fold(Cost::default(), |sum, recording| sum + recording.cost);
        if !cost.fits(compute) || !job.recordings.iter().all(|recording| recording.fits(compute)) {
            let cause = "this job's working buffers would pass the device's limits; ask for the \
                adapter's own when you request the device";
            return Err(invalid("board", cause));
        }

        match board.storage {
            Storage::Buffer(rows) => workspace.borrow(SOURCE, rows.buffer),
            Storage::Texture(texture) => workspace.use_texture(texture.clone()),
        }
        if let Some(GpuTarget(Storage::Buffer(rows))) = target {
            workspace.borrow(TARGET, rows.buffer);
        }
        let sections = StagingLayout::of(compute, &job.recordings);
        let upload = &compute.buffer(cost.up, BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC);
        sections.fill(upload)?;
        let mut commands = SubmissionEncoder { compute, workspace, upload, readback: None };
        commands.upload_parameters(encoder, &sections);
        commands.encode(encoder, &sections.commands, None);
        workspace.release(&[SOURCE, TARGET]);

        if let Some(GpuTarget(Storage::Texture(texture))) = target {
            let bytes_per_row = job.staged_row_bytes;
            let layout = wgpu::TexelCopyBufferLayout { bytes_per_row, ..Default::default() };
            encoder.copy_buffer_to_texture(
                wgpu::TexelCopyBufferInfo { buffer: workspace.fit(compute, GRID, 0), layout },
                texture.as_image_copy(),
                wgpu::Extent3d { depth_or_array_layers: 1, ..texture.size() },
            );
        }
        Ok(())
    }
}

impl fmt::Debug for GpuRecorder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GpuRecorder").field("device", &self.compute.handle).finish_non_exhaustive()
    }
}
