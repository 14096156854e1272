//! The device's memory. Everything here only grows, so a steady run allocates nothing.

use std::sync::mpsc;

use wgpu::{BufferUsages, TextureUsages};

use super::device::{Device, Submission};
use super::shaders::Binding;
use super::tile::Tile;
use crate::error::Result;

/// What the kernels work on. One set serves every tile, since a queue runs them in order.
#[derive(Default)]
pub struct Workspace {
    buffers: Vec<wgpu::Buffer>,
    texture: Option<(wgpu::Texture, wgpu::TextureView)>,
}

impl Workspace {
    pub fn fit(&mut self, device: &Device, tile: &Tile) {
        let mut old = std::mem::take(&mut self.buffers).into_iter();
        let fitting = |binding| {
            let role = if binding == Binding::Parameters {
                BufferUsages::UNIFORM
            } else {
                BufferUsages::STORAGE
            };
            // A shader binds its buffers even when a flag keeps it from using them.
            let size = tile.bytes(binding).max(16);
            let kept = old.next().filter(|buffer| buffer.size() >= size);
            kept.unwrap_or_else(|| {
                device.buffer(size, role | BufferUsages::COPY_SRC | BufferUsages::COPY_DST)
            })
        };
        self.buffers = Binding::ALL.map(fitting).into();

        let size = texture_size(tile);
        let holds = |texture: &wgpu::Texture| {
            texture.width() >= size.width && texture.height() >= size.height
        };
        if tile.uses_texture() && !self.texture().is_some_and(holds) {
            let texture = device.handle.create_texture(&wgpu::TextureDescriptor {
                label: Some("occupancy"),
                size,
                mip_level_count: 1,
                sample_count: 1,
                dimension: wgpu::TextureDimension::D2,
                format: wgpu::TextureFormat::Rgba32Uint,
                usage: TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST,
                view_formats: &[],
                texture_binding_view_dimension: None,
            });
            let view = texture.create_view(&wgpu::TextureViewDescriptor::default());
            self.texture = Some((texture, view));
        }
    }

    pub fn buffer(&self, binding: Binding) -> &wgpu::Buffer {
        &self.buffers[binding as usize]
    }

    pub fn texture(&self) -> Option<&wgpu::Texture> {
        self.texture.as_ref().map(|(texture, _)| texture)
    }

    pub fn texture_view(&self) -> Option<&wgpu::TextureView> {
        self.texture.as_ref().map(|(_, view)| view)
    }
}

pub fn texture_size(tile: &Tile) -> wgpu::Extent3d {
    let [width, height] = tile.uploaded_size().map(|side| side as u32);
    wgpu::Extent3d { width, height, depth_or_array_layers: 1 }
}

type Mapped = mpsc::Receiver<Result<(), wgpu::BufferAsyncError>>;

/// The host's side of one tile in flight. While idle, its upload buffer is mapped.
pub struct Slot {
    pub upload: wgpu::Buffer,
    pub readback: wgpu::Buffer,
    pending: Option<(Submission, Mapped)>,
}

impl Slot {
    /// `idle` again, if it is large enough.
    pub fn fitting(device: &Device, tile: &Tile, idle: Option<Self>) -> Self {
        let (upload, readback) = idle.map(|slot| (slot.upload, slot.readback)).unzip();
        let fitting = |old: Option<wgpu::Buffer>, size: u64, usage| {
            old.filter(|buffer| buffer.size() >= size).unwrap_or_else(|| device.buffer(size, usage))
        };
        Self {
            upload: fitting(
                upload,
                tile.upload_bytes(),
                BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC,
            ),
            readback: fitting(
                readback,
                tile.readback_bytes(),
                BufferUsages::MAP_READ | BufferUsages::COPY_DST,
            ),
            pending: None,
        }
    }

    /// Asks for both buffers back once the device is done with them.
    pub fn map_after(&mut self, submission: Submission) {
        let (sender, mapped) = mpsc::channel();
        for (buffer, mode) in
            [(&self.upload, wgpu::MapMode::Write), (&self.readback, wgpu::MapMode::Read)]
        {
            let sender = sender.clone();
            buffer.map_async(mode, .., move |result| drop(sender.send(result)));
        }
        self.pending = Some((submission, mapped));
    }

    pub fn wait_until_mapped(&mut self, device: &Device) -> Result<()> {
        let Some((submission, mapped)) = self.pending.take() else { return Ok(()) };
        device.wait(submission)?;
        mapped.try_iter().try_for_each(|result| result.map_err(|cause| device.fail(cause)))
    }
}
