//! The device's memory for one engine. It only grows, so a steady run allocates nothing.

use std::collections::HashMap;

use wgpu::{BufferUsages, TextureUsages};

use super::Device;
use super::recording::{Dispatch, PARAMETER_BYTES, Texels};
use super::shaders::Shader;
use super::shared::{Buffer, GROUP, PARAMETERS, TEXTURE};

/// One set serves every submission, since a queue runs them in order.
#[derive(Default)]
pub struct Workspace {
    buffers: HashMap<(u32, usize), wgpu::Buffer>,
    texture: Option<wgpu::Texture>,
    /// By shader, buffers and the place of the parameters.
    groups: HashMap<(Shader, Vec<Buffer>, usize), wgpu::BindGroup>,
}

impl Workspace {
    /// A buffer that grows loses its bytes. Commands that are already encoded keep the old one.
    pub fn fit(&mut self, device: &Device, buffer: Buffer, bytes: u64) -> &wgpu::Buffer {
        if self.buffers.get(&buffer.name).is_none_or(|held| held.size() < bytes) {
            let role =
                if buffer == PARAMETERS { BufferUsages::UNIFORM } else { BufferUsages::STORAGE };
            let usage = role | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
            self.buffers.insert(buffer.name, device.buffer(bytes.max(16), usage));
            self.groups.clear();
        }
        &self.buffers[&buffer.name]
    }

    pub fn copy_to_texture(
        &mut self,
        device: &Device,
        encoder: &mut wgpu::CommandEncoder,
        (buffer, offset): (&wgpu::Buffer, u64),
        texels: Texels,
    ) {
        let [width, height] = texels.size.map(|side| side as u32);
        let size = wgpu::Extent3d { width, height, depth_or_array_layers: 1 };
        self.texture.take_if(|held| held.width() < width || held.height() < height);
        let texture = self.texture.get_or_insert_with(|| {
            self.groups.clear();
            device.handle.create_texture(&wgpu::TextureDescriptor {
                label: Some("occupancy"),
                size,
                mip_level_count: 1,
                sample_count: 1,
                dimension: wgpu::TextureDimension::D2,
                format: wgpu::TextureFormat::Rgba32Uint,
                usage: TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST,
                view_formats: &[],
                texture_binding_view_dimension: None,
            })
        });
        let bytes_per_row = Some(16 * texels.stride as u32);
        let layout = wgpu::TexelCopyBufferLayout { offset, bytes_per_row, rows_per_image: None };
        encoder.copy_buffer_to_texture(
            wgpu::TexelCopyBufferInfo { buffer, layout },
            texture.as_image_copy(),
            size,
        );
    }

    /// Its parameters lie at this place among the submission's.
    pub fn dispatch(
        &mut self,
        device: &Device,
        pass: &mut wgpu::ComputePass<'_>,
        dispatch: &Dispatch,
        place: usize,
    ) {
        let (pipeline, key) =
            (device.pipeline(dispatch.shader), (dispatch.shader, dispatch.buffers.clone(), place));
        if !self.groups.contains_key(&key) {
            let group = self.bind(device, &pipeline, &dispatch.buffers, place);
            self.groups.insert(key.clone(), group);
        }
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, &self.groups[&key], &[]);
        let [across, down] = fold(device, dispatch.threads);
        pass.dispatch_workgroups(across, down, 1);
    }

    fn bind(
        &mut self,
        device: &Device,
        pipeline: &wgpu::ComputePipeline,
        buffers: &[Buffer],
        place: usize,
    ) -> wgpu::BindGroup {
        // A shader binds its buffers even when a flag keeps it from using them.
        for &buffer in buffers.iter().filter(|&&buffer| buffer != TEXTURE) {
            self.fit(device, buffer, 0);
        }
        let texture = self.texture.as_ref().filter(|_| buffers.contains(&TEXTURE));
        let view =
            texture.map(|texture| texture.create_view(&wgpu::TextureViewDescriptor::default()));
        let entry = |&buffer: &Buffer| {
            let resource = match (buffer, &view) {
                (TEXTURE, Some(view)) => wgpu::BindingResource::TextureView(view),
                (PARAMETERS, _) => wgpu::BindingResource::Buffer(wgpu::BufferBinding {
                    buffer: &self.buffers[&buffer.name],
                    offset: place as u64 * PARAMETER_BYTES,
                    size: wgpu::BufferSize::new(PARAMETER_BYTES),
                }),
                _ => self.buffers[&buffer.name].as_entire_binding(),
            };
            wgpu::BindGroupEntry { binding: buffer.binding, resource }
        };
        device.handle.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.get_bind_group_layout(0),
            entries: &[PARAMETERS].iter().chain(buffers).map(entry).collect::<Vec<_>>(),
        })
    }
}

/// The workgroups across and down that hold so many threads.
pub fn fold(device: &Device, threads: u64) -> [u32; 2] {
    let groups = threads.div_ceil(GROUP.into()).max(1);
    let down = groups.div_ceil(device.limits.max_compute_workgroups_per_dimension.into());
    [groups.div_ceil(down) as u32, down as u32]
}
