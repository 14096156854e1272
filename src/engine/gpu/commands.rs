//! The commands for a tile's three phases.

use super::Device;
use super::buffers::{Slot, Workspace, texture_size};
use super::device::Stopwatch;
use super::shaders::{Binding, GROUP, Shader};
use super::tile::Tile;

pub fn upload(encoder: &mut wgpu::CommandEncoder, tile: &Tile, slot: &Slot, workspace: &Workspace) {
    for (binding, offset, length) in tile.uploads() {
        if binding == Binding::Cells && tile.uses_texture() && length > 0 {
            copy_to_texture(encoder, tile, &slot.upload, offset, workspace);
        } else if length > 0 {
            encoder.copy_buffer_to_buffer(
                &slot.upload,
                offset,
                workspace.buffer(binding),
                0,
                length,
            );
        }
    }
}

pub fn compute(
    encoder: &mut wgpu::CommandEncoder,
    device: &Device,
    tile: &Tile,
    workspace: &Workspace,
    stopwatch: Option<&Stopwatch>,
) {
    let clear = |encoder: &mut wgpu::CommandEncoder, binding| {
        if tile.bytes(binding) > 0 {
            encoder.clear_buffer(workspace.buffer(binding), 0, Some(tile.bytes(binding)));
        }
    };
    let pass = |encoder: &mut wgpu::CommandEncoder,
                dispatches: &[(Shader, u64)],
                first: bool,
                last: bool| {
        let timestamp_writes = stopwatch.map(|watch| watch.writes(first, last));
        let mut pass = encoder
            .begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes });
        for &(shader, threads) in dispatches {
            dispatch(&mut pass, device, shader, &entries(workspace, shader), threads);
        }
    };
    clear(encoder, Binding::Totals);
    clear(encoder, Binding::Blocks);
    if let Some(points) = tile.points {
        // Atomics on textures are not portable, so the points land in a buffer first.
        clear(encoder, Binding::Cells);
        pass(encoder, &[(Shader::Rasterize, points as u64)], true, false);
        copy_to_texture(encoder, tile, workspace.buffer(Binding::Cells), 0, workspace);
    }
    pass(encoder, &tile.dispatches(), tile.points.is_none(), true);
}

pub fn read_back(
    encoder: &mut wgpu::CommandEncoder,
    tile: &Tile,
    slot: &Slot,
    workspace: &Workspace,
) {
    for (binding, offset, length) in tile.readbacks() {
        if length > 0 {
            encoder.copy_buffer_to_buffer(
                workspace.buffer(binding),
                0,
                &slot.readback,
                offset,
                length,
            );
        }
    }
}

fn copy_to_texture(
    encoder: &mut wgpu::CommandEncoder,
    tile: &Tile,
    buffer: &wgpu::Buffer,
    offset: u64,
    workspace: &Workspace,
) {
    let Some(texture) = workspace.texture() else { return };
    let bytes_per_row = Some(16 * tile.stride() as u32);
    let layout = wgpu::TexelCopyBufferLayout { offset, bytes_per_row, rows_per_image: None };
    encoder.copy_buffer_to_texture(
        wgpu::TexelCopyBufferInfo { buffer, layout },
        texture.as_image_copy(),
        texture_size(tile),
    );
}

pub fn entry(binding: Binding, buffer: &wgpu::Buffer) -> wgpu::BindGroupEntry<'_> {
    wgpu::BindGroupEntry { binding: binding as u32, resource: buffer.as_entire_binding() }
}

fn entries(workspace: &Workspace, shader: Shader) -> Vec<wgpu::BindGroupEntry<'_>> {
    let buffers = [Binding::Parameters].iter().chain(shader.bindings());
    let texture = workspace.texture_view().filter(|_| shader.reads_texture()).map(|view| {
        wgpu::BindGroupEntry {
            binding: Binding::TEXTURE,
            resource: wgpu::BindingResource::TextureView(view),
        }
    });
    buffers.map(|&binding| entry(binding, workspace.buffer(binding))).chain(texture).collect()
}

pub fn dispatch(
    pass: &mut wgpu::ComputePass<'_>,
    device: &Device,
    shader: Shader,
    entries: &[wgpu::BindGroupEntry<'_>],
    threads: u64,
) {
    let pipeline = device.pipeline(shader);
    let group = device.handle.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &pipeline.get_bind_group_layout(0),
        entries,
    });
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(0, &group, &[]);

    let groups = threads.div_ceil(GROUP).max(1);
    let down = groups.div_ceil(device.limits.max_compute_workgroups_per_dimension.into());
    pass.dispatch_workgroups(groups.div_ceil(down) as u32, down as u32, 1);
}
