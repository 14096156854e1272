//! The `devices` subcommand.

use indicatif::BinaryBytes;
use serde_json::{Value, json};

use super::console;
use crate::{Adapter, Result};

pub fn run(as_json: bool) -> Result<()> {
    let adapters = crate::adapters();
    let simd = crate::simd_level();
    let threads = crate::threads();
    if as_json {
        let adapters: Vec<_> = adapters.iter().map(to_json).collect();
        let cpu = json!({ "simd": simd, "threads": threads });
        return console::print(json!({ "adapters": adapters, "cpu": cpu }));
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
    let buffer = BinaryBytes(adapter.max_buffer_bytes);
    let binding = BinaryBytes(adapter.max_binding_bytes);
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
