//! A wgpu device, ours or a caller's, with the pipelines that have been compiled for it.

use std::collections::HashMap;
use std::sync::Mutex;

use wgpu::BufferUsages;

use super::shaders::{Shader, Variant};
use crate::workers::lock;

pub struct Compute {
    pub handle: wgpu::Device,
    pub limits: wgpu::Limits,
    pub is_software: bool,
    modules: Mutex<HashMap<Shader, wgpu::ShaderModule>>,
    pipelines: Mutex<HashMap<Variant, wgpu::ComputePipeline>>,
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

    /// A buffer for uploads starts out mapped.
    pub fn buffer(&self, size: u64, usage: BufferUsages) -> wgpu::Buffer {
        let mapped_at_creation = usage.contains(BufferUsages::MAP_WRITE);
        self.handle.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size,
            usage,
            mapped_at_creation,
        })
    }

    /// The most bytes that a shader can reach in one buffer.
    pub fn largest_binding(&self) -> u64 {
        self.limits.max_storage_buffer_binding_size.min(self.limits.max_buffer_size)
    }

    /// The workgroups across and down that hold so many.
    pub fn fold(&self, groups: u64) -> [u32; 2] {
        let down = groups.div_ceil(self.limits.max_compute_workgroups_per_dimension.into());
        [groups.div_ceil(down) as u32, down as u32]
    }

    /// Compiled on first use.
    pub fn pipeline(&self, variant: Variant) -> wgpu::ComputePipeline {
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
            // A guard on each loop keeps drivers from unrolling it, which halves a window's speed.
            let checks = wgpu::ShaderRuntimeChecks {
                force_loop_bounding: false,
                ..wgpu::ShaderRuntimeChecks::checked()
            };
            // SAFETY: the shaders are our own, and each of their loops counts up or down to a bound
            // that a tile's size keeps far from overflow. Every other check stays on.
            #[allow(unsafe_code)]
            unsafe {
                self.handle.create_shader_module_trusted(descriptor, checks)
            }
        };
        lock(&self.modules).entry(shader).or_insert_with(parse).clone()
    }

    /// The pipelines of these shaders that nothing has asked for.
    #[cfg(test)]
    pub fn unused(&self, shaders: &[Shader]) -> Vec<String> {
        let (built, all) =
            (lock(&self.pipelines), shaders.iter().flat_map(|shader| shader.variants()));
        all.filter(|variant| !built.contains_key(variant))
            .map(|variant| variant.to_string())
            .collect()
    }
}
