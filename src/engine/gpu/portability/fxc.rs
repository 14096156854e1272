//! DirectX's older compiler, FXC, rejects `vector[index] = value` unless it can unroll the
//! enclosing loop. FXC does not run on Linux, so this test searches the shaders for such stores.

use naga::{Expression, Function, TypeInner};

use super::translations::parse;
use crate::engine::gpu::shaders::Shader;

fn stores_to_a_vector_by_index(source: &str) -> bool {
    let (module, info) = parse(source);
    let helpers = module.functions.iter().map(|(handle, function)| (function, &info[handle]));
    let entry = (&module.entry_points[0].function, info.get_entry_point(0));
    helpers.chain([entry]).any(|(function, info)| {
        let is_vector = |base: naga::Handle<Expression>| {
            let pointee = info[base].ty.inner_with(&module.types).pointer_base_type();
            pointee.is_some_and(|ty| matches!(ty.inner_with(&module.types), TypeInner::Vector { .. }))
        };
        stores(function).into_iter().any(|pointer| {
            matches!(function.expressions[pointer], Expression::Access { base, .. } if is_vector(base))
        })
    })
}

fn stores(function: &Function) -> Vec<naga::Handle<Expression>> {
    use naga::Statement::{Block, If, Loop, Store, Switch};
    let mut blocks = vec![&function.body];
    let mut pointers = Vec::new();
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
fn no_shader_stores_to_a_vector_by_an_index() {
    for shader in Shader::ALL {
        assert!(!stores_to_a_vector_by_index(&shader.source()), "{shader:?}");
    }
    assert!(stores_to_a_vector_by_index(
        "@compute @workgroup_size(1)
        fn main(@builtin(workgroup_id) group: vec3<u32>) {
            var four = vec4(0u);
            for (var index = 0u; index < group.x; index++) { four[index] = 1u; }
        }"
    ));
}
