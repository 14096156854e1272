//! `devices`.

use bitsweep::Adapter;
use indicatif::BinaryBytes;
use serde_json::{Value, json};

use super::{Failure, console};

pub fn run(as_json: bool) -> Result<(), Failure> {
    let (adapters, simd, threads) =
        (bitsweep::adapters(), bitsweep::simd_level(), bitsweep::threads());
    if as_json {
        let adapters: Vec<_> = adapters.iter().map(to_json).collect();
        return console::print(
            json!({ "adapters": adapters, "cpu": { "simd": simd, "threads": threads } }),
        );
    }
    adapters.iter().try_for_each(|adapter| console::print(describe(adapter)))?;
    if adapters.is_empty() {
        console::print(
            "No GPU adapter was found, so jobs run on the CPU. A GPU needs a Vulkan, Metal or DirectX 12 driver.",
        )?;
    }
    console::print(format_args!("CPU: {simd}, {threads} threads"))
}

fn describe(adapter: &Adapter) -> String {
    let Adapter { index, kind, api, driver, max_texture_side, max_workgroups, .. } = adapter;
    let (buffer, binding) =
        (BinaryBytes(adapter.max_buffer_bytes), BinaryBytes(adapter.max_binding_bytes));
    format!(
        "{index}: {adapter}\n   type    {kind}, on {api}\n   driver  {driver}\n   \
         limits  buffer {buffer}, binding {binding}, texture side {max_texture_side}, {max_workgroups} workgroups a dimension"
    )
}

fn to_json(adapter: &Adapter) -> Value {
    json!({
        "index": adapter.index,
        "name": adapter.name,
        "type": adapter.kind,
        "software": adapter.software,
        "api": adapter.api,
        "driver": adapter.driver,
        "limits": {
            "buffer_bytes": adapter.max_buffer_bytes,
            "binding_bytes": adapter.max_binding_bytes,
            "texture_side": adapter.max_texture_side,
            "workgroups": adapter.max_workgroups,
        },
    })
}
