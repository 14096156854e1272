//! Finding the adapters, and choosing one.

use std::fmt;
use std::sync::OnceLock;

use crate::error::{Error, Result};
use crate::message::{flag_with, message};

const DRIVER_ADVICE: &str = "install your GPU's Vulkan driver (on Debian or Ubuntu: libvulkan1 \
    with mesa-vulkan-drivers or NVIDIA's driver), check WGPU_BACKEND, or use ";

/// A GPU, or a software stand-in for one.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Adapter {
    /// Its place in [`adapters`], by which it can be chosen.
    pub index: usize,
    /// The driver's name for it.
    pub name: String,
    /// `discrete`, `integrated`, `virtual`, `software` or `other`.
    pub kind: &'static str,
    /// Whether it runs shaders on the CPU. Its timings then say nothing of a GPU's.
    pub software: bool,
    /// `vulkan`, `metal` or `dx12`.
    pub api: &'static str,
    /// The driver's name and version.
    pub driver: String,
    /// The bytes in its largest buffer.
    pub max_buffer_bytes: u64,
    /// The bytes of a buffer that a shader can reach.
    pub max_binding_bytes: u64,
    /// The texels along its largest texture.
    pub max_texture_side: u32,
    /// The workgroups along one dimension of a dispatch.
    pub max_workgroups: u32,
}

/// Its name, marked if it is a software adapter.
impl fmt::Display for Adapter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.name, if self.software { " (software adapter)" } else { "" })
    }
}

/// The adapters on this machine, limited by `WGPU_BACKEND` if that is set.
pub fn adapters() -> Vec<Adapter> {
    found().iter().map(|(adapter, _)| adapter.clone()).collect()
}

/// The process that loaded the drivers.
static LOADER: OnceLock<u32> = OnceLock::new();

/// A forked child has the drivers' state but not their threads, so any call to them would hang.
pub(super) fn check_process() -> Result<()> {
    match LOADER.get() {
        Some(&loader) if loader != std::process::id() => Err(Error::gpu(
            "this process was forked from one that had started a GPU, so it cannot use one; \
             start child processes with spawn",
        )),
        _ => Ok(()),
    }
}

/// Calls the function that it is given, which loads the drivers.
pub type SearchWrapper = fn(&mut dyn FnMut());

static SEARCH_WRAPPER: OnceLock<SearchWrapper> = OnceLock::new();

/// Lets a host program set the environment that drivers load in, on whichever thread they do.
pub fn wrap_adapter_search(wrapper: SearchWrapper) {
    SEARCH_WRAPPER.get_or_init(|| wrapper);
}

/// Looked for once, since loading the drivers is slow.
fn found() -> &'static [(Adapter, wgpu::Adapter)] {
    static FOUND: OnceLock<Vec<(Adapter, wgpu::Adapter)>> = OnceLock::new();
    FOUND.get_or_init(|| {
        LOADER.get_or_init(std::process::id);
        let Some(wrapper) = SEARCH_WRAPPER.get() else { return search() };
        let mut all = Vec::new();
        wrapper(&mut || all = search());
        all
    })
}

fn search() -> Vec<(Adapter, wgpu::Adapter)> {
    if wgpu::Instance::enabled_backend_features().is_empty() {
        return Vec::new();
    }
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    // Debug builds would load the validation layers unasked. WGPU_VALIDATION=1 asks.
    descriptor.flags = wgpu::InstanceFlags::empty();
    let instance = wgpu::Instance::new(descriptor.with_env());
    let all = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
    all.into_iter().enumerate().map(|(index, handle)| (describe(index, &handle), handle)).collect()
}

fn describe(index: usize, handle: &wgpu::Adapter) -> Adapter {
    let (info, limits) = (handle.get_info(), handle.limits());
    Adapter {
        index,
        name: info.name,
        kind: match info.device_type {
            wgpu::DeviceType::DiscreteGpu => "discrete",
            wgpu::DeviceType::IntegratedGpu => "integrated",
            wgpu::DeviceType::VirtualGpu => "virtual",
            wgpu::DeviceType::Cpu => "software",
            wgpu::DeviceType::Other => "other",
        },
        software: info.device_type == wgpu::DeviceType::Cpu,
        api: info.backend.to_str(),
        driver: format!("{} {}", info.driver, info.driver_info).trim().to_owned(),
        max_buffer_bytes: limits.max_buffer_size,
        max_binding_bytes: limits.max_storage_buffer_binding_size,
        max_texture_side: limits.max_texture_dimension_2d,
        max_workgroups: limits.max_compute_workgroups_per_dimension,
    }
}

/// The adapter with this index or with this in its name, else the one that the environment asks
/// for, else the strongest.
pub(super) fn choose(wanted: Option<&str>) -> Result<&'static (Adapter, wgpu::Adapter)> {
    check_process()?;
    let from_environment = std::env::var("WGPU_ADAPTER_NAME").ok();
    let low_power = wgpu::PowerPreference::from_env() == Some(wgpu::PowerPreference::LowPower);
    Ok(&found()[pick(&adapters(), wanted.or(from_environment.as_deref()), low_power)?])
}

fn pick(all: &[Adapter], wanted: Option<&str>, low_power: bool) -> Result<usize> {
    if all.is_empty() {
        return Err(Error::gpu(
            message!["no GPU adapter was found"; DRIVER_ADVICE, flag_with("backend", "cpu")],
        ));
    }
    let wanted = wanted.unwrap_or_default();
    // A number past the list may be part of a name, as 4090 is.
    if let Some(index) = wanted.parse().ok().filter(|&index| index < all.len().max(10)) {
        return all.get(index).map(|_| index).ok_or_else(|| no_match(all, wanted));
    }
    let rank = |adapter: &&Adapter| match adapter.kind {
        "integrated" if low_power => 0,
        "discrete" => 1,
        "integrated" => 2,
        "software" => 4,
        _ => 3,
    };
    let named =
        all.iter().filter(|adapter| adapter.name.to_lowercase().contains(&wanted.to_lowercase()));
    // A card on Windows is listed for both APIs, and DirectX's compiler takes seconds for a generator.
    let best = named.min_by_key(|adapter| (rank(adapter), adapter.api == "dx12"));
    best.map(|adapter| adapter.index).ok_or_else(|| no_match(all, wanted))
}

fn no_match(all: &[Adapter], wanted: &str) -> Error {
    let choices: Vec<_> =
        all.iter().map(|adapter| format!("{}: {adapter}", adapter.index)).collect();
    Error::gpu(format_args!("no adapter matches {wanted:?}; there is {}", choices.join("; ")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn picks_by_index_name_and_power() {
        let kinds =
            [("llvmpipe", "software"), ("Iris", "integrated"), ("GeForce RTX 4090", "discrete")];
        let adapter = |(index, (name, kind)): (usize, (&str, &'static str))| Adapter {
            index,
            name: name.to_owned(),
            kind,
            software: kind == "software",
            api: "vulkan",
            driver: String::new(),
            max_buffer_bytes: 0,
            max_binding_bytes: 0,
            max_texture_side: 0,
            max_workgroups: 0,
        };
        let all: Vec<_> = kinds.into_iter().enumerate().map(adapter).collect();
        let twice = [Adapter { index: 0, api: "dx12", ..all[2].clone() }, all[2].clone()];
        assert_eq!(pick(&twice, None, false).unwrap(), 2);
        assert_eq!(pick(&all, None, false).unwrap(), 2);
        assert_eq!(pick(&all, None, true).unwrap(), 1);
        assert_eq!(pick(&all, Some("0"), false).unwrap(), 0);
        assert_eq!(pick(&all, Some("iris"), false).unwrap(), 1);
        assert_eq!(pick(&all, Some("4090"), true).unwrap(), 2);
        let message = pick(&all, Some("4"), false).unwrap_err().to_string();
        assert!(message.contains("0: llvmpipe (software adapter); 1: Iris"), "{message}");
    }
}
