//! One engine's device memory. It only grows, so a run stops allocating after its first tiles.

use std::collections::HashMap;

use wgpu::{BufferUsages, TextureUsages};

use super::compute::Compute;
use super::recording::{Dispatch, PARAMETER_BYTES, Texels};
use super::shaders::ShaderVariant;
use super::shared::{Buffer, PARAMETERS, TEXTURE};

/// All submissions share one set of buffers, since a queue runs them in order.
#[derive(Default)]
pub struct Workspace {
    buffers: HashMap<(u32, usize), wgpu::Buffer>,
    texture: Option<wgpu::Texture>,
    /// Cached by pipeline, buffers and the index of the parameters.
    groups: HashMap<(ShaderVariant, Vec<Buffer>, usize), wgpu::BindGroup>,
}

impl Workspace {
    /// Returns the buffer, first replacing it with a blank one if it is smaller than `bytes`.
    /// Commands that are already encoded keep the old one.
    pub fn fit(&mut self, compute: &Compute, buffer: Buffer, bytes: u64) -> &wgpu::Buffer {
        if self.buffers.get(&buffer.name).is_none_or(|held| held.size() < bytes) {
            let role =
                if buffer == PARAMETERS { BufferUsages::UNIFORM } else { BufferUsages::STORAGE };
            let usage = role | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
            self.buffers.insert(buffer.name, compute.buffer(bytes.max(16), usage));
            self.groups.clear();
        }
        &self.buffers[&buffer.name]
    }

    #[cfg(test)]
    pub fn bytes(&self) -> u64 {
        self.buffers.values().map(wgpu::Buffer::size).sum()
    }

    /// Replaces the texture with a blank one if it is smaller than `size`.
    pub fn fit_texture(&mut self, compute: &Compute, size: [usize; 2]) {
        let [width, height] = size.map(|side| side as u32);
        let held = self.texture.as_ref().map_or([0, 0], |held| [held.width(), held.height()]);
        if held[0] < width || held[1] < height {
            let format = wgpu::TextureFormat::Rgba32Uint;
            let usage = TextureUsages::STORAGE_BINDING;
            self.use_texture(compute.texture(width, height, format, usage));
        }
    }

    pub fn use_texture(&mut self, texture: wgpu::Texture) {
        self.texture = Some(texture);
        self.groups.clear();
    }

    /// Binds a caller's buffer wherever a dispatch uses `name`.
    pub fn borrow(&mut self, name: Buffer, buffer: &wgpu::Buffer) {
        self.buffers.insert(name.name, buffer.clone());
        self.groups.clear();
    }

    /// Drops the references to these buffers and to the texture, so that their owner can free them.
    pub fn release(&mut self, names: &[Buffer]) {
        self.buffers.retain(|name, _| names.iter().all(|buffer| buffer.name != *name));
        self.texture = None;
        self.groups.clear();
    }

    pub fn copy_to_texture(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        buffer: &wgpu::Buffer,
        offset: u64,
        texels: Texels,
    ) {
        let [width, height] = texels.size.map(|side| side as u32);
        let bytes_per_row = Some(16 * texels.stride as u32);
        let layout = wgpu::TexelCopyBufferLayout { offset, bytes_per_row, rows_per_image: None };
        encoder.copy_buffer_to_texture(
            wgpu::TexelCopyBufferInfo { buffer, layout },
            self.texture.as_ref().expect("its recording has reserved it").as_image_copy(),
            wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        );
    }

    /// `index` is the index of the dispatch's parameters in the `PARAMETERS` buffer.
    pub fn dispatch(
        &mut self,
        compute: &Compute,
        pass: &mut wgpu::ComputePass<'_>,
        dispatch: &Dispatch,
        index: usize,
    ) {
        let pipeline = compute.pipeline(dispatch.variant);
        let key = (dispatch.variant, dispatch.buffers.clone(), index);
        if !self.groups.contains_key(&key) {
            let group = self.bind(compute, &pipeline, &dispatch.buffers, index);
            self.groups.insert(key.clone(), group);
        }
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, &self.groups[&key], &[]);
        let [across, down] = compute.dispatch_size(dispatch.groups);
        pass.dispatch_workgroups(across, down, 1);
    }

    fn bind(
        &mut self,
        compute: &Compute,
        pipeline: &wgpu::ComputePipeline,
        buffers: &[Buffer],
        index: usize,
    ) -> wgpu::BindGroup {
        // A shader binds its buffers even when a flag keeps it from using them.
        for &buffer in buffers.iter().filter(|&&buffer| buffer != TEXTURE) {
            self.fit(compute, buffer, 0);
        }
        let texture = self.texture.as_ref().filter(|_| buffers.contains(&TEXTURE));
        let first_image = wgpu::TextureViewDescriptor {
            dimension: Some(wgpu::TextureViewDimension::D2),
            mip_level_count: Some(1),
            array_layer_count: Some(1),
            ..Default::default()
        };
        let view = texture.map(|texture| texture.create_view(&first_image));
        let entry = |&buffer: &Buffer| {
            let resource = match (buffer, &view) {
                (TEXTURE, Some(view)) => wgpu::BindingResource::TextureView(view),
                (PARAMETERS, _) => wgpu::BindingResource::Buffer(wgpu::BufferBinding {
                    buffer: &self.buffers[&buffer.name],
                    offset: index as u64 * PARAMETER_BYTES,
                    size: wgpu::BufferSize::new(PARAMETER_BYTES),
                }),
                _ => self.buffers[&buffer.name].as_entire_binding(),
            };
            wgpu::BindGroupEntry { binding: buffer.binding, resource }
        };
        compute.handle.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.get_bind_group_layout(0),
            entries: &[PARAMETERS].iter().chain(buffers).map(entry).collect::<Vec<_>>(),
        })
    }
}
