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
    /// Makes room for each of the tiles.
    pub fn fit(&mut self, device: &Device, tiles: &[Tile]) {
        let mut old = std::mem::take(&mut self.buffers).into_iter();
        let fitting = |binding| {
            let role = if binding == Binding::Parameters {
                BufferUsages::UNIFORM
            } else {
                BufferUsages::STORAGE
            };
            // A shader binds its buffers even when a flag keeps it from using them.
            let size = tiles.iter().map(|tile| tile.bytes(binding)).fold(16, u64::max);
            let kept = old.next().filter(|buffer| buffer.size() >= size);
            kept.unwrap_or_else(|| {
                device.buffer(size, role | BufferUsages::COPY_SRC | BufferUsages::COPY_DST)
            })
        };
        self.buffers = Binding::ALL.map(fitting).into();

        let sizes = tiles.iter().filter(|tile| tile.uses_texture()).map(texture_size);
        let Some(size) = sizes.reduce(|most, size| wgpu::Extent3d {
            width: most.width.max(size.width),
            height: most.height.max(size.height),
            ..most
        }) else {
            return;
        };
        let holds = |texture: &wgpu::Texture| {
            texture.width() >= size.width && texture.height() >= size.height
        };
        if !self.texture().is_some_and(holds) {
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

/// The host's side of one tile in flight. While idle, its upload buffer is mapped.
pub struct Slot {
    pub upload: wgpu::Buffer,
    pub readback: wgpu::Buffer,
}

impl Slot {
    /// `idle` again, if it is large enough for each of the tiles.
    pub fn fitting(device: &Device, tiles: &[Tile], idle: Option<Self>) -> Self {
        let (upload, readback) = idle.map(|slot| (slot.upload, slot.readback)).unzip();
        let fitting = |old: Option<wgpu::Buffer>, bytes: fn(&Tile) -> u64, usage| {
            let size = tiles.iter().map(bytes).max().unwrap_or_default();
            old.filter(|buffer| buffer.size() >= size).unwrap_or_else(|| device.buffer(size, usage))
        };
        Self {
            upload: fitting(
                upload,
                Tile::upload_bytes,
                BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC,
            ),
            readback: fitting(
                readback,
                Tile::readback_bytes,
                BufferUsages::MAP_READ | BufferUsages::COPY_DST,
            ),
        }
    }

    /// Waits until the device is done with both buffers, and maps them.
    pub fn map_after(&self, device: &Device, submission: Submission) -> Result<()> {
        let (sender, mapped) = mpsc::channel();
        for (buffer, mode, sender) in [
            (&self.upload, wgpu::MapMode::Write, sender.clone()),
            (&self.readback, wgpu::MapMode::Read, sender),
        ] {
            buffer.map_async(mode, .., move |result| drop(sender.send(result)));
        }
        device.wait(submission)?;
        // Another thread's wait may be the one that delivers them.
        mapped.iter().try_for_each(|result| result.map_err(|cause| device.fail(cause)))
    }
}
