//! Turns recordings into the bytes of an upload buffer, and into wgpu's commands.

use std::collections::HashMap;
use std::ops::Range;

use super::compute::Compute;
use super::device::Stopwatch;
use super::recording::{Command, PARAMETER_BYTES, Recording, SECTION_ALIGN};
use super::shaders::Shader;
use super::shared::{PARAMETERS, Parameters};
use super::staging;
use super::workspace::Workspace;
use crate::engine::BusBytes;
use crate::error::{Error, Result};

/// The phases that the benchmark times separately.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    Upload,
    Kernel,
    Readback,
}

/// A command, with the location of its data.
pub struct PlacedCommand<'a> {
    command: &'a Command<'a>,
    /// Its recording, if this is that recording's first command.
    first_of: Option<&'a Recording<'a>>,
    /// For a transfer, its offset in the staging buffer. For a dispatch, its parameters' index.
    at: u64,
}

impl PlacedCommand<'_> {
    pub fn phase(&self) -> Phase {
        match self.command {
            Command::Upload(..) | Command::UploadTexture(..) => Phase::Upload,
            Command::Download(..) => Phase::Readback,
            _ => Phase::Kernel,
        }
    }

    /// Whether it dispatches any shader other than the receipt.
    pub fn is_kernel(&self) -> bool {
        matches!(self.command, Command::Dispatch(dispatch) if dispatch.variant.shader != Shader::Receipt)
    }

    fn is_dispatch(&self) -> bool {
        matches!(self.command, Command::Dispatch(_))
    }
}

/// The layout of one submission's data in its staging buffers.
pub struct StagingLayout<'a> {
    pub commands: Vec<PlacedCommand<'a>>,
    /// Each distinct set of parameters, with its index. They are stored after the uploads.
    parameters: HashMap<Parameters, u64>,
    parameters_at: u64,
    /// For each recording, the ranges of its downloads in the readback buffer.
    pub downloads: Vec<Vec<Range<usize>>>,
    pub bytes: BusBytes,
}

impl<'a> StagingLayout<'a> {
    pub fn of(compute: &Compute, recordings: &'a [Recording<'a>]) -> Self {
        let mut commands = Vec::new();
        let mut parameters = HashMap::new();
        let mut downloads = Vec::new();
        let [mut up, mut back] = [0; 2];
        let mut bytes = BusBytes::default();
        let reserve = |end: &mut u64, total: &mut u64, length: u64| {
            *total += length;
            std::mem::replace(end, *end + length.next_multiple_of(SECTION_ALIGN))
        };
        for recording in recordings {
            let mut sections = Vec::new();
            let mut first_of = Some(recording);
            for command in &recording.commands {
                let at = match command {
                    Command::Upload(upload, ..) | Command::UploadTexture(upload, _) => {
                        reserve(&mut up, &mut bytes.up, upload.bytes())
                    }
                    Command::Download(_, range) => {
                        let at = reserve(&mut back, &mut bytes.back, range.end - range.start);
                        sections.push(at as usize..(at + range.end - range.start) as usize);
                        at
                    }
                    Command::Dispatch(dispatch) => {
                        let [groups_across, _] = compute.dispatch_size(dispatch.groups);
                        let next = parameters.len() as u64;
                        let key = Parameters { groups_across, ..dispatch.parameters };
                        *parameters.entry(key).or_insert(next)
                    }
                    Command::Clear(..) | Command::CopyToTexture(..) => 0,
                };
                commands.push(PlacedCommand { command, first_of: first_of.take(), at });
            }
            downloads.push(sections);
        }
        bytes.up += PARAMETER_BYTES * parameters.len() as u64;
        Self { commands, parameters, parameters_at: up, downloads, bytes }
    }

    /// Fills the upload buffer and unmaps it.
    pub fn fill(&self, target: &wgpu::Buffer) -> Result<()> {
        let mut view = target.get_mapped_range_mut(..).map_err(Error::gpu)?;
        for &PlacedCommand { command, at, .. } in &self.commands {
            if let Command::Upload(upload, ..) | Command::UploadTexture(upload, _) = command {
                staging::fill(upload, view.slice(at as usize..(at + upload.bytes()) as usize));
            }
        }
        for (parameters, index) in &self.parameters {
            let start = (self.parameters_at + index * PARAMETER_BYTES) as usize;
            view.slice(start..start + size_of::<Parameters>())
                .copy_from_slice(bytemuck::bytes_of(parameters));
        }
        drop(view);
        target.unmap();
        Ok(())
    }
}

/// Encodes a submission's commands for wgpu.
pub struct SubmissionEncoder<'a> {
    pub compute: &'a Compute,
    pub workspace: &'a mut Workspace,
    pub upload: &'a wgpu::Buffer,
    /// Needed only by recordings that download.
    pub readback: Option<&'a wgpu::Buffer>,
}

impl SubmissionEncoder<'_> {
    pub fn upload_parameters(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        sections: &StagingLayout<'_>,
    ) {
        let bytes = PARAMETER_BYTES * sections.parameters.len() as u64;
        let buffer = self.workspace.fit(self.compute, PARAMETERS, bytes);
        encoder.copy_buffer_to_buffer(self.upload, sections.parameters_at, buffer, 0, bytes);
    }

    /// The stopwatch runs from the first dispatch to the last.
    pub fn encode(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        commands: &[PlacedCommand<'_>],
        stopwatch: Option<&Stopwatch>,
    ) {
        let batches: Vec<_> =
            commands.chunk_by(|a, b| a.is_dispatch() && b.is_dispatch()).collect();
        let is_pass = |batch: &&[PlacedCommand<'_>]| batch[0].is_dispatch();
        let first = batches.iter().position(is_pass);
        let last = batches.iter().rposition(is_pass);
        for (index, &batch) in batches.iter().enumerate() {
            if !is_pass(&batch) {
                self.copy(encoder, &batch[0]);
                continue;
            }
            let timestamp_writes =
                stopwatch.and_then(|watch| watch.writes(first == Some(index), last == Some(index)));
            let mut pass = encoder
                .begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes });
            for placed in batch {
                self.allocate(placed);
                if let Command::Dispatch(dispatch) = placed.command {
                    self.workspace.dispatch(self.compute, &mut pass, dispatch, placed.at as usize);
                }
            }
        }
    }

    fn allocate(&mut self, placed: &PlacedCommand<'_>) {
        let Some(recording) = placed.first_of else { return };
        for &(buffer, bytes) in &recording.sizes {
            self.workspace.fit(self.compute, buffer, bytes);
        }
        self.workspace.fit_texture(self.compute, recording.texture_size);
    }

    fn copy(&mut self, encoder: &mut wgpu::CommandEncoder, placed: &PlacedCommand<'_>) {
        self.allocate(placed);
        let up = self.upload;
        let mut held = |buffer| self.workspace.fit(self.compute, buffer, 0).clone();
        match *placed.command {
            Command::Upload(ref upload, buffer, offset) if upload.bytes() > 0 => {
                encoder.copy_buffer_to_buffer(up, placed.at, &held(buffer), offset, upload.bytes());
            }
            Command::Download(buffer, ref range) if !range.is_empty() => {
                let readback = self.readback.expect("a download needs a readback buffer");
                let bytes = range.end - range.start;
                let source = held(buffer);
                encoder.copy_buffer_to_buffer(&source, range.start, readback, placed.at, bytes);
            }
            Command::Clear(buffer, bytes) => encoder.clear_buffer(&held(buffer), 0, Some(bytes)),
            Command::UploadTexture(_, texels) => {
                self.workspace.copy_to_texture(encoder, up, placed.at, texels)
            }
            Command::CopyToTexture(buffer, texels) => {
                let source = held(buffer);
                self.workspace.copy_to_texture(encoder, &source, 0, texels);
            }
            _ => {}
        }
    }
}
