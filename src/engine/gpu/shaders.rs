//! Each shader, and the files that make it up. WGSL has no imports, so they are joined.

use super::shared::declarations;

macro_rules! shaders {
    ($($name:ident: $($file:literal)+,)+) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        pub enum Shader {
            $($name,)+
        }

        impl Shader {
            #[cfg(test)]
            const ALL: &[Self] = &[$(Self::$name,)+];

            pub fn source(self) -> String {
                declarations() + include_str!("../../../shaders/tile.wgsl") + match self {
                    $(Self::$name => concat!($(include_str!(concat!("../../../shaders/", $file, ".wgsl"))),+),)+
                }
            }
        }
    };
}

shaders! {
    Rasterize: "rasterize",
    GenerateUniform: "wide" "generate" "generate_uniform",
    GenerateClustered: "wide" "generate" "generate_clustered",
    Crop: "edges" "crop",
    StencilCell: "cells_buffer" "mask" "totals" "cell" "stencil_cell",
    StencilPacked: "cells_buffer" "mask" "totals" "packed" "stencil" "stencil_packed",
    SquaresCell: "cells_texture" "totals" "cell" "squares_cell",
    SquaresPacked: "cells_texture" "totals" "packed" "squares_packed",
    WindowRanks: "window_ranks",
    WindowFirsts: "window" "window_firsts",
    WindowStepsCell: "window" "window_steps_cell",
    WindowStepsPacked: "window" "window_steps_packed",
    WindowStepsBox: "window" "window_steps_box",
    WindowSum: "window" "mask" "totals" "window_counts" "window_sum",
    WindowHistogram: "totals" "window_histogram",
    WindowBytes: "window_bytes",
    BlocksOfPlanes: "blocks" "blocks_of_planes",
    BlocksOfCounts: "blocks" "blocks_of_counts",
    RulePacked: "cells_buffer" "mask" "packed" "stencil" "rule_packed",
    RuleCounts: "wide" "window" "mask" "window_counts" "rule_counts",
    Border: "edges" "border",
    Receipt: "receipt",
    Copy: "copy",
}

/// Neither Metal nor DirectX runs on Linux, so this is all that CI can show of them.
#[cfg(test)]
mod tests {
    use naga::back::{hlsl, msl};
    use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
    use naga::{Expression, Function, Module, TypeInner};

    use super::Shader;

    fn parse(source: &str) -> (Module, ModuleInfo) {
        let module = naga::front::wgsl::parse_str(source)
            .unwrap_or_else(|error| panic!("{}", error.emit_to_string(source)));
        let info = Validator::new(ValidationFlags::all(), Capabilities::empty())
            .validate(&module)
            .unwrap_or_else(|error| panic!("{}", error.emit_to_string(source)));
        (module, info)
    }

    /// What would translate for DirectX, and then be wrong or refused there.
    fn directx_faults(source: &str) -> Vec<&'static str> {
        let (module, info) = parse(source);
        let mut directx = String::new();
        let options = hlsl::Options {
            special_constants_binding: Some(Default::default()),
            ..Default::default()
        };
        let reflection = hlsl::Writer::new(&mut directx, &options, &Default::default())
            .write(&module, &info, None)
            .unwrap();
        assert!(reflection.entry_point_names.iter().all(Result::is_ok));
        assert!(directx.contains("[numthreads(256, 1, 1)]"));

        let mut faults = Vec::new();
        let is_count = |binding: &Option<naga::Binding>| {
            *binding == Some(naga::Binding::BuiltIn(naga::BuiltIn::NumWorkGroups))
        };
        // A struct carries the group's id in that member, and only an entry point mends it.
        if module.types.iter().any(|(_, ty)| {
            matches!(&ty.inner, TypeInner::Struct { members, .. }
                if members.iter().any(|member| is_count(&member.binding)))
        }) {
            faults.push("num_workgroups in a struct");
        }
        let helpers = module.functions.iter().map(|(handle, function)| (function, &info[handle]));
        let entry = (&module.entry_points[0].function, info.get_entry_point(0));
        for (function, info) in helpers.chain([entry]) {
            let is_vector = |base: naga::Handle<Expression>| {
                let pointee = info[base].ty.inner_with(&module.types).pointer_base_type();
                pointee.is_some_and(|ty| {
                    matches!(ty.inner_with(&module.types), TypeInner::Vector { .. })
                })
            };
            if stores(function).into_iter().any(|pointer| {
                matches!(function.expressions[pointer], Expression::Access { base, .. } if is_vector(base))
            }) {
                faults.push("a store to a vector by an index");
            }
        }
        faults
    }

    fn stores(function: &Function) -> Vec<naga::Handle<Expression>> {
        use naga::Statement::{Block, If, Loop, Store, Switch};
        let (mut blocks, mut pointers) = (vec![&function.body], Vec::new());
        while let Some(block) = blocks.pop() {
            for statement in block {
                match statement {
                    Store { pointer, .. } => pointers.push(*pointer),
                    Block(inner) => blocks.push(inner),
                    If { accept, reject, .. } => blocks.extend([accept, reject]),
                    Loop { body, continuing, .. } => blocks.extend([body, continuing]),
                    Switch { cases, .. } => blocks.extend(cases.iter().map(|case| &case.body)),
                    _ => {}
                }
            }
        }
        pointers
    }

    #[test]
    fn every_shader_translates_for_metal_and_directx() {
        for shader in Shader::ALL {
            let (module, info) = parse(&shader.source());
            let options = msl::Options { lang_version: (2, 0), ..Default::default() };
            let (metal, translation) =
                msl::write_string(&module, &info, &options, &Default::default()).unwrap();
            assert!(translation.entry_point_names.iter().all(Result::is_ok), "{shader:?}");
            assert!(metal.contains("kernel void"), "{shader:?}");
            assert_eq!(directx_faults(&shader.source()), [""; 0], "{shader:?}");
        }
    }

    #[test]
    fn the_faults_that_only_directx_has_are_caught() {
        let source = "
            struct Thread { @builtin(num_workgroups) groups: vec3<u32> }
            fn across(thread: Thread) -> u32 { return thread.groups.x; }
            @compute @workgroup_size(256)
            fn main(thread: Thread) {
                var four = vec4(0u);
                for (var index = 0u; index < across(thread); index++) { four[index] = 1u; }
            }";
        let faults = ["num_workgroups in a struct", "a store to a vector by an index"];
        assert_eq!(directx_faults(source), faults);
    }
}
