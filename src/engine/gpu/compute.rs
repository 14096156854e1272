//! A wgpu device, either bitsweep's or a caller's, with a cache of its compiled pipelines.

use std::collections::HashMap;
use std::sync::Mutex;

use wgpu::{BufferUsages, TextureFormat, TextureUsages};

use super::shaders::{Shader, ShaderVariant};
use crate::workers::lock;

pub struct Compute {
    pub handle: wgpu::Device,
    pub limits: wgpu::Limits,
    pub is_software: bool,
    modules: Mutex<HashMap<Shader, wgpu::ShaderModule>>,
    pipelines: Mutex<HashMap<ShaderVariant, wgpu::ComputePipeline>>,
}

impl Compute {
    pub fn new(handle: wgpu::Device) -> Self {
        Self {
            limits: handle.limits(),
            is_software: handle.adapter_info().device_type == wgpu::DeviceType::Cpu,
            handle,
            modules: Mutex::default(),
            pipelines: Mutex::default(),
        }
    }

    /// Creates a buffer, already mapped if it is for uploads.
    pub fn buffer(&self, size: u64, usage: BufferUsages) -> wgpu::Buffer {
        let mapped_at_creation = usage.contains(BufferUsages::MAP_WRITE);
        self.handle.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size,
            usage,
            mapped_at_creation,
        })
    }

    /// Creates a 2D texture that can be sampled and copied to, besides `usage`.
    pub fn texture(
        &self,
        width: u32,
        height: u32,
        format: TextureFormat,
        usage: TextureUsages,
    ) -> wgpu::Texture {
        self.handle.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: usage | TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST,
            view_formats: &[],
            texture_binding_view_dimension: None,
        })
    }

    /// Returns the maximum size in bytes of a buffer that a shader can access.
    pub fn largest_binding(&self) -> u64 {
        self.limits.max_storage_buffer_binding_size.min(self.limits.max_buffer_size)
    }

    /// Returns the `[x, y]` size of a dispatch that has at least `groups` workgroups.
    pub fn dispatch_size(&self, groups: u64) -> [u32; 2] {
        let down = groups.div_ceil(self.limits.max_compute_workgroups_per_dimension.into());
        [groups.div_ceil(down) as u32, down as u32]
    }

    /// Returns a pipeline, compiling it on first use.
    pub fn pipeline(&self, variant: ShaderVariant) -> wgpu::ComputePipeline {
        let compile = || {
            self.handle.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: Some(&variant.to_string()),
                layout: None,
                module: &self.module(variant.shader),
                entry_point: None,
                compilation_options: wgpu::PipelineCompilationOptions {
                    constants: &variant.constants(),
                    zero_initialize_workgroup_memory: false,
                },
                cache: None,
            })
        };
        lock(&self.pipelines).entry(variant).or_insert_with(compile).clone()
    }

    fn module(&self, shader: Shader) -> wgpu::ShaderModule {
        let parse = || {
            let name = format!("{shader:?}");
            let source = wgpu::ShaderSource::Wgsl(shader.source().into());
            let descriptor = wgpu::ShaderModuleDescriptor { label: Some(&name), source };
            // Loop guards prevent unrolling, which halves the speed of the window kernels.
            let checks = wgpu::ShaderRuntimeChecks {
                force_loop_bounding: false,
                ..wgpu::ShaderRuntimeChecks::checked()
            };
            // SAFETY: the shaders are our own, and each of their loops moves up or down to a bound
            // that a tile's size keeps far from overflow. Every other check stays on.
            #[allow(unsafe_code)]
            unsafe {
                self.handle.create_shader_module_trusted(descriptor, checks)
            }
        };
        lock(&self.modules).entry(shader).or_insert_with(parse).clone()
    }

    /// Fails unless every pipeline of these shaders has been compiled.
    #[cfg(test)]
    pub fn assert_all_pipelines_used(&self, shaders: &[Shader]) {
        for variant in shaders.iter().flat_map(|shader| shader.variants()) {
            assert!(lock(&self.pipelines).contains_key(&variant), "{variant} was never used");
        }
    }
}
