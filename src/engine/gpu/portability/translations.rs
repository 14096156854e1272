//! Translates every pipeline for Metal and DirectX, with the options that wgpu-hal passes to naga.
//! `.ci/shaders` passes the translations to other compilers.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use naga::back::pipeline_constants::process_overrides;
use naga::back::{hlsl, msl};
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use naga::{
    AddressSpace, ImageClass, Module, ResourceBinding, ShaderStage, StorageAccess, TypeInner,
};
use serde_json::json;

use crate::engine::gpu::shaders::Shader;

const ENTRY_POINT: &str = "main";
/// The version in macOS 15.
const METAL_VERSION: (u8, u8) = (3, 2);
/// Must match the profile in `.ci/shaders/dxc.c`.
const SHADER_MODEL: hlsl::ShaderModel = hlsl::ShaderModel::V6_0;

pub fn parse(source: &str) -> (Module, ModuleInfo) {
    let module = naga::front::wgsl::parse_str(source)
        .unwrap_or_else(|error| panic!("{}", error.emit_to_string(source)));
    let info = Validator::new(ValidationFlags::all(), Capabilities::empty())
        .validate(&module)
        .unwrap_or_else(|error| panic!("{}", error.emit_to_string(source)));
    (module, info)
}

/// Returns the MSL and the HLSL of the pipeline that has these constants.
fn translate(module: &Module, info: &ModuleInfo, constants: &[(&str, f64)]) -> (String, String) {
    // wgpu derives the layout before it applies the constants.
    let layout = derive_layout(module, info);
    let constants = constants.iter().map(|&(name, value)| (name.to_owned(), value)).collect();
    let (module, info) =
        process_overrides(module, info, Some((ShaderStage::Compute, ENTRY_POINT)), &constants)
            .expect("the constants should match the shader's overrides");
    (to_msl(&module, &info, &layout), to_hlsl(&module, &info, &layout))
}

/// If `BITSWEEP_PIPELINES` names a folder, also writes the translations there.
#[test]
fn every_pipeline_translates_for_metal_and_directx() {
    let folder = std::env::var_os("BITSWEEP_PIPELINES").map(PathBuf::from);
    let save = |name: String, text: &str| {
        if let Some(folder) = &folder {
            fs::create_dir_all(folder).unwrap();
            fs::write(folder.join(name), text).unwrap();
        }
    };
    let mut pipelines = Vec::new();
    for &shader in Shader::ALL {
        let source = shader.source();
        save(format!("{shader:?}.wgsl"), &source);
        let (module, info) = parse(&source);
        for variant in shader.variants() {
            let (metal, directx) = translate(&module, &info, &variant.constants());
            assert!(metal.contains("kernel void"), "{variant}");
            assert!(directx.contains(&format!("[numthreads({}, 1, 1)]", shader.threads())));
            save(format!("{variant}.metal"), &metal);
            save(format!("{variant}.hlsl"), &directx);
            pipelines.push(json!({
                "label": variant.to_string(),
                "shader": format!("{shader:?}"),
                "constants": BTreeMap::from_iter(variant.constants()),
            }));
        }
    }
    save("pipelines.json".to_owned(), &json!(pipelines).to_string());
}

#[derive(Debug, Clone, Copy)]
enum Resource {
    Uniform,
    Storage { writable: bool },
    Texture { writable: bool },
}

/// Returns the resources that the entry point uses, in binding order.
fn derive_layout(module: &Module, info: &ModuleInfo) -> Vec<(ResourceBinding, Resource)> {
    assert_eq!(module.entry_points.len(), 1, "a shader should have one entry point");
    let uses = info.get_entry_point(0);
    let mut layout = Vec::new();
    for (handle, global) in module.global_variables.iter() {
        let Some(binding) = global.binding.filter(|_| !uses[handle].is_empty()) else { continue };
        let resource = match (global.space, &module.types[global.ty].inner) {
            (AddressSpace::Uniform, _) => Resource::Uniform,
            (AddressSpace::Storage { access }, _) => {
                Resource::Storage { writable: access.contains(StorageAccess::STORE) }
            }
            (_, TypeInner::Image { class, .. }) => {
                Resource::Texture { writable: matches!(class, ImageClass::Storage { .. }) }
            }
            _ => panic!("{:?} is neither a buffer nor a texture", global.name),
        };
        layout.push((binding, resource));
    }
    layout.sort_by_key(|&(binding, _)| binding);
    layout
}

/// Returns the counter's value, then increments it.
fn next_slot(counter: &mut u8) -> u8 {
    *counter += 1;
    *counter - 1
}

/// Follows `create_pipeline_layout` and `load_shader` in wgpu-hal's `metal/device.rs`.
fn to_msl(module: &Module, info: &ModuleInfo, layout: &[(ResourceBinding, Resource)]) -> String {
    let mut buffers = 0;
    let mut textures = 0;
    let mut resources = msl::EntryPointResources::default();
    for &(binding, resource) in layout {
        let mut target = msl::BindTarget::default();
        match resource {
            Resource::Texture { .. } => target.texture = Some(next_slot(&mut textures)),
            _ => target.buffer = Some(next_slot(&mut buffers)),
        }
        if let Resource::Storage { writable } | Resource::Texture { writable } = resource {
            target.mutable = writable;
        }
        resources.resources.insert(binding, target);
    }
    if layout.iter().any(|(_, resource)| matches!(resource, Resource::Storage { .. })) {
        resources.sizes_buffer = Some(buffers);
    }

    let options = msl::Options {
        lang_version: METAL_VERSION,
        per_entry_point_map: [(ENTRY_POINT.to_owned(), resources)].into(),
        fake_missing_bindings: false,
        bounds_check_policies: BoundsCheckPolicies {
            index: BoundsCheckPolicy::Restrict,
            buffer: BoundsCheckPolicy::Restrict,
            image_load: BoundsCheckPolicy::Restrict,
            binding_array: BoundsCheckPolicy::Unchecked,
        },
        zero_initialize_workgroup_memory: false,
        force_loop_bounding: false,
        ..Default::default()
    };
    let pipeline = msl::PipelineOptions {
        entry_point: Some((ShaderStage::Compute, ENTRY_POINT.to_owned())),
        vertex_pulling_transform: true,
        ..Default::default()
    };
    let (text, translation) =
        msl::write_string(module, info, &options, &pipeline).expect("naga should write MSL");
    // naga leaves out an entry point that it cannot bind, and reports that only here.
    translation.entry_point_names[0].as_ref().expect("the MSL should have the entry point");
    text
}

/// Follows `create_pipeline_layout` and `load_shader` in wgpu-hal's `dx12/device.rs`.
fn to_hlsl(module: &Module, info: &ModuleInfo, layout: &[(ResourceBinding, Resource)]) -> String {
    let [mut constant_buffers, mut read_only, mut read_write] = [0; 3];
    let next_register = |counter: &mut u8| hlsl::BindTarget {
        register: next_slot(counter).into(),
        ..Default::default()
    };
    let mut binding_map = hlsl::BindingMap::default();
    for &(binding, resource) in layout {
        let counter = match resource {
            Resource::Uniform => &mut constant_buffers,
            Resource::Storage { writable: true } | Resource::Texture { writable: true } => {
                &mut read_write
            }
            _ => &mut read_only,
        };
        binding_map.insert(binding, next_register(counter));
    }

    let options = hlsl::Options {
        shader_model: SHADER_MODEL,
        binding_map,
        fake_missing_bindings: false,
        // Holds `num_workgroups`, for which HLSL has no built-in.
        special_constants_binding: Some(next_register(&mut constant_buffers)),
        zero_initialize_workgroup_memory: false,
        restrict_indexing: true,
        force_loop_bounding: false,
        ..Default::default()
    };
    let pipeline = hlsl::PipelineOptions {
        entry_point: Some((ShaderStage::Compute, ENTRY_POINT.to_owned())),
        ..Default::default()
    };
    let mut text = String::new();
    let reflection = hlsl::Writer::new(&mut text, &options, &pipeline)
        .write(module, info, None)
        .expect("naga should write HLSL");
    let name = reflection.entry_point_names[0].as_ref();
    assert_eq!(name.expect("the HLSL should have the entry point"), ENTRY_POINT);
    text
}
