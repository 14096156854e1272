//! The public way to run the kernels on a caller's own device, where its board already lies.

mod job;
mod layout;
#[cfg(test)]
mod tests;
mod timed;

use std::fmt;

pub use layout::{GpuBoard, GpuTarget};
pub(crate) use timed::{ResidentJob, ResidentRun};
use wgpu::{BufferUsages, CommandEncoder};

use self::job::{Job, SOURCE, TARGET};
use self::layout::{Storage, refusal};
use super::compute::Compute;
use super::recording::Load;
use super::shared::{GRID, TOTALS};
use super::submission::{Encoder, Sections};
use super::workspace::Workspace;
use crate::engine::Steps;
use crate::error::{Error, Result};
use crate::grid::{Rule, Window};

/// Each step of a wide rule is a dispatch, which the encoder must hold.
const MOST_STEPS: u64 = 1 << 16;

/// Records bitsweep's kernels into a wgpu program's own command encoder.
///
/// The board and the results stay on the device. It submits nothing, waits for nothing and needs no
/// optional feature or raised limit. Keep one for many calls, since it holds the compiled pipelines
/// and its working buffers. Results are the same as those of a [`Sweep`](crate::Sweep).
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
/// queue.submit([encoder.finish()]);
/// # Ok(())
/// # }
/// ```
///
/// `examples/own_device.rs` is a whole program.
pub struct GpuRecorder {
    compute: Compute,
    workspace: Workspace,
}

impl GpuRecorder {
    /// Pipelines are compiled when they are first needed.
    pub fn new(device: &wgpu::Device) -> Self {
        Self { compute: Compute::new(device.clone()), workspace: Workspace::default() }
    }

    /// For each cell, how many cells of its window are set, as [`Window::value_type`].
    ///
    /// # Errors
    /// If a buffer or a texture does not suit, or the job is beyond the device's limits. Nothing
    /// has then been recorded.
    pub fn count(
        &mut self,
        encoder: &mut CommandEncoder,
        board: GpuBoard<'_>,
        window: Window,
        target: GpuTarget<'_>,
    ) -> Result<()> {
        self.record(encoder, board, Some(target), |job| job.count(window, target))
    }

    /// For each cell, how many unit squares have a corner there, as a byte.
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

    /// The number of unit squares, as a `u32` at the start of a buffer with `COPY_DST` usage.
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
            return Err(refusal("total", "its buffer needs 4 bytes, and the usage COPY_DST"));
        }
        self.record(encoder, board, None, |job| job.squares())?;
        encoder.copy_buffer_to_buffer(self.workspace.fit(&self.compute, TOTALS, 0), 0, total, 0, 4);
        Ok(())
    }

    /// The board that comes of applying these rules in turn, and all of that `steps` times, as in
    /// [`Sweep::filter`](crate::Sweep::filter). The target may be the board's own buffer or texture.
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
        if steps.len() > MOST_STEPS {
            return Err(Error::options(format_args!(
                "one call records at most {MOST_STEPS} steps, not {}",
                steps.len()
            )));
        }
        self.record(encoder, board, Some(target), |job| job.filter(&steps, target))
    }

    /// Has `describe` write down a job, checks all of it, and only then encodes it.
    fn record(
        &mut self,
        encoder: &mut CommandEncoder,
        board: GpuBoard<'_>,
        target: Option<GpuTarget<'_>>,
        describe: impl FnOnce(&mut Job<'_>) -> Result<()>,
    ) -> Result<()> {
        let Self { compute, workspace } = self;
        let mut job = Job::new(compute, board)?;
        describe(&mut job)?;
        let load = job.recordings.iter().fold(Load::default(), |all, one| all + one.load);
        if !load.fits(compute) || !job.recordings.iter().all(|recording| recording.fits(compute)) {
            let cause = "this job's working buffers would pass the device's limits; ask for the \
                adapter's own when you request the device";
            return Err(refusal("board", cause));
        }

        match board.storage {
            Storage::Buffer(buffer, _) => workspace.borrow(SOURCE, buffer),
            Storage::Texture(texture) => workspace.use_texture(texture.clone()),
        }
        if let Some(GpuTarget(Storage::Buffer(buffer, _))) = target {
            workspace.borrow(TARGET, buffer);
        }
        let sections = Sections::of(compute, &job.recordings);
        let upload = &compute.buffer(load.up, BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC);
        sections.fill(upload)?;
        let mut commands = Encoder { compute, workspace, upload, readback: None };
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
