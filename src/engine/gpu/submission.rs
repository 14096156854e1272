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

/// What the benchmark times apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    Upload,
    Kernel,
    Readback,
}

/// A command, with its offset in a staging buffer or the place of its parameters.
pub struct Placed<'a> {
    command: &'a Command<'a>,
    /// Its recording, if it is the first there.
    opens: Option<&'a Recording<'a>>,
    at: u64,
}

impl Placed<'_> {
    pub fn phase(&self) -> Phase {
        match self.command {
            Command::Upload(..) | Command::UploadTexture(..) => Phase::Upload,
            Command::Download(..) => Phase::Readback,
            _ => Phase::Kernel,
        }
    }

    /// Whether it runs a shader that does a part of the job.
    pub fn is_kernel(&self) -> bool {
        matches!(self.command, Command::Dispatch(dispatch) if dispatch.variant.shader != Shader::Receipt)
    }

    fn is_dispatch(&self) -> bool {
        matches!(self.command, Command::Dispatch(_))
    }
}

/// Where everything of one submission lies in its staging buffers.
pub struct Sections<'a> {
    pub commands: Vec<Placed<'a>>,
    /// Each set that differs, with its place. They come after the uploads.
    parameters: HashMap<Parameters, u64>,
    parameters_at: u64,
    /// For each recording, its sections of the read-back buffer.
    pub downloads: Vec<Vec<Range<usize>>>,
    pub bytes: BusBytes,
}

impl<'a> Sections<'a> {
    pub fn of(compute: &Compute, recordings: &'a [Recording<'a>]) -> Self {
        let (mut commands, mut parameters, mut downloads) =
            (Vec::new(), HashMap::new(), Vec::new());
        let ([mut up, mut back], mut bytes) = ([0; 2], BusBytes::default());
        let take = |end: &mut u64, total: &mut u64, length: u64| {
            *total += length;
            std::mem::replace(end, *end + length.next_multiple_of(SECTION_ALIGN))
        };
        for recording in recordings {
            let (mut sections, mut opens) = (Vec::new(), Some(recording));
            for command in &recording.commands {
                let at = match command {
                    Command::Upload(upload, ..) | Command::UploadTexture(upload, _) => {
                        take(&mut up, &mut bytes.up, upload.bytes())
                    }
                    Command::Download(_, range) => {
                        let at = take(&mut back, &mut bytes.back, range.end - range.start);
                        sections.push(at as usize..(at + range.end - range.start) as usize);
                        at
                    }
                    Command::Dispatch(dispatch) => {
                        let ([groups_across, _], next) =
                            (compute.fold(dispatch.groups), parameters.len() as u64);
                        *parameters
                            .entry(Parameters { groups_across, ..dispatch.parameters })
                            .or_insert(next)
                    }
                    Command::Clear(..) | Command::CopyToTexture(..) => 0,
                };
                commands.push(Placed { command, opens: opens.take(), at });
            }
            downloads.push(sections);
        }
        bytes.up += PARAMETER_BYTES * parameters.len() as u64;
        Self { commands, parameters, parameters_at: up, downloads, bytes }
    }

    /// Fills the upload buffer and unmaps it.
    pub fn fill(&self, target: &wgpu::Buffer) -> Result<()> {
        let mut view = target.get_mapped_range_mut(..).map_err(Error::gpu)?;
        for &Placed { command, at, .. } in &self.commands {
            if let Command::Upload(upload, ..) | Command::UploadTexture(upload, _) = command {
                staging::fill(upload, view.slice(at as usize..(at + upload.bytes()) as usize));
            }
        }
        for (parameters, place) in &self.parameters {
            let start = (self.parameters_at + place * PARAMETER_BYTES) as usize;
            view.slice(start..start + size_of::<Parameters>())
                .copy_from_slice(bytemuck::bytes_of(parameters));
        }
        drop(view);
        target.unmap();
        Ok(())
    }
}

/// Writes wgpu's commands.
pub struct Encoder<'a> {
    pub compute: &'a Compute,
    pub workspace: &'a mut Workspace,
    pub upload: &'a wgpu::Buffer,
    /// Needed only by recordings that download.
    pub readback: Option<&'a wgpu::Buffer>,
}

impl Encoder<'_> {
    pub fn upload_parameters(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        sections: &Sections<'_>,
    ) {
        let bytes = PARAMETER_BYTES * sections.parameters.len() as u64;
        let buffer = self.workspace.fit(self.compute, PARAMETERS, bytes);
        encoder.copy_buffer_to_buffer(self.upload, sections.parameters_at, buffer, 0, bytes);
    }

    /// The stopwatch runs from the first dispatch to the last.
    pub fn encode(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        commands: &[Placed<'_>],
        stopwatch: Option<&Stopwatch>,
    ) {
        let runs: Vec<_> = commands.chunk_by(|a, b| a.is_dispatch() && b.is_dispatch()).collect();
        let is_pass = |run: &&[Placed<'_>]| run[0].is_dispatch();
        let (first, last) = (runs.iter().position(is_pass), runs.iter().rposition(is_pass));
        for (index, &run) in runs.iter().enumerate() {
            if !is_pass(&run) {
                self.copy(encoder, &run[0]);
                continue;
            }
            let timestamp_writes =
                stopwatch.and_then(|watch| watch.writes(first == Some(index), last == Some(index)));
            let mut pass = encoder
                .begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes });
            for placed in run {
                self.make_room(placed);
                if let Command::Dispatch(dispatch) = placed.command {
                    self.workspace.dispatch(self.compute, &mut pass, dispatch, placed.at as usize);
                }
            }
        }
    }

    fn make_room(&mut self, placed: &Placed<'_>) {
        let Some(recording) = placed.opens else { return };
        for &(buffer, bytes) in &recording.sizes {
            self.workspace.fit(self.compute, buffer, bytes);
        }
        self.workspace.fit_texture(self.compute, recording.texture_size);
    }

    fn copy(&mut self, encoder: &mut wgpu::CommandEncoder, placed: &Placed<'_>) {
        self.make_room(placed);
        let up = self.upload;
        let mut held = |buffer| self.workspace.fit(self.compute, buffer, 0).clone();
        match *placed.command {
            Command::Upload(ref upload, buffer, offset) if upload.bytes() > 0 => {
                encoder.copy_buffer_to_buffer(up, placed.at, &held(buffer), offset, upload.bytes());
            }
            Command::Download(buffer, ref range) if !range.is_empty() => {
                encoder.copy_buffer_to_buffer(
                    &held(buffer),
                    range.start,
                    self.readback.expect("a download has a buffer to go to"),
                    placed.at,
                    range.end - range.start,
                );
            }
            Command::Clear(buffer, bytes) => encoder.clear_buffer(&held(buffer), 0, Some(bytes)),
            Command::UploadTexture(_, texels) => {
                self.workspace.copy_to_texture(encoder, (up, placed.at), texels)
            }
            Command::CopyToTexture(buffer, texels) => {
                let rows = held(buffer);
                self.workspace.copy_to_texture(encoder, (&rows, 0), texels);
            }
            _ => {}
        }
    }
}
