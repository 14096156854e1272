//! Finding the adapters, and choosing one.

use std::fmt;
use std::sync::OnceLock;

use crate::error::{Error, Result};
use crate::message::{flag_with, message};

const DRIVER_ADVICE: &str = "install your GPU's Vulkan driver (on Debian or Ubuntu: libvulkan1 \
    with mesa-vulkan-drivers or NVIDIA's driver), check WGPU_BACKEND, or use ";

/// A GPU, or a software implementation of one, as listed by [`adapters`].
///
/// ```no_run
/// use bitsweep::{Backend, Sweep};
///
/// let card = bitsweep::adapters().into_iter().find(|adapter| !adapter.software).unwrap();
/// let sweep = Sweep::squares().backend(Backend::Gpu).adapter(&card.index.to_string());
/// assert_ne!(card.kind, "software");
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Adapter {
    /// Its index in [`adapters`], which [`Sweep::adapter`](crate::Sweep::adapter) accepts.
    pub index: usize,
    /// The driver's name for it.
    pub name: String,
    /// `discrete`, `integrated`, `virtual`, `software` or `other`.
    pub kind: &'static str,
    /// Whether it runs shaders on the CPU, so that its timings say nothing about a GPU.
    pub software: bool,
    /// `vulkan`, `metal` or `dx12`.
    pub api: &'static str,
    /// The driver's name and version.
    pub driver: String,
    /// The maximum size of a buffer.
    pub max_buffer_bytes: u64,
    /// The maximum size of a buffer that a shader can access.
    pub max_binding_bytes: u64,
    /// The maximum width and height of a texture.
    pub max_texture_side: u32,
    /// The maximum number of workgroups along one dimension of a dispatch.
    pub max_workgroups: u32,
}

/// Its name, marked if it is a software adapter.
impl fmt::Display for Adapter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.name, if self.software { " (software adapter)" } else { "" })
    }
}

/// Returns the adapters on this machine, limited by `WGPU_BACKEND` if that is set.
pub fn adapters() -> Vec<Adapter> {
    cached_adapters().iter().map(|(adapter, _)| adapter.clone()).collect()
}

/// The ID of the process that loaded the drivers.
static LOADER_PID: OnceLock<u32> = OnceLock::new();

/// Fails in a forked child, which lacks the drivers' threads, so that any call to them would hang.
pub(super) fn check_process() -> Result<()> {
    match LOADER_PID.get() {
        Some(&loader) if loader != std::process::id() => Err(Error::gpu(
            "this process was forked from one that had started a GPU, so it cannot use one; \
             start child processes with spawn",
        )),
        _ => Ok(()),
    }
}

static SEARCH_WRAPPER: OnceLock<fn(&mut dyn FnMut())> = OnceLock::new();

/// Installs a function that wraps the loading of the GPU drivers, for example to silence them.
///
/// `wrapper` must call the closure that it receives. It runs once, on the first thread that needs
/// an adapter. Only the first wrapper installed is used.
///
/// ```
/// static HAS_LOADED: std::sync::Once = std::sync::Once::new();
/// bitsweep::wrap_adapter_search(|load_drivers| HAS_LOADED.call_once(load_drivers));
/// bitsweep::adapters();
/// assert!(HAS_LOADED.is_completed());
/// ```
pub fn wrap_adapter_search(wrapper: fn(&mut dyn FnMut())) {
    SEARCH_WRAPPER.get_or_init(|| wrapper);
}

/// Searches on the first call only, since loading the drivers is slow.
fn cached_adapters() -> &'static [(Adapter, wgpu::Adapter)] {
    static ADAPTERS: OnceLock<Vec<(Adapter, wgpu::Adapter)>> = OnceLock::new();
    ADAPTERS.get_or_init(|| {
        LOADER_PID.get_or_init(std::process::id);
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
    // Debug builds load the validation layers by default. Leave that to WGPU_VALIDATION=1.
    descriptor.flags = wgpu::InstanceFlags::empty();
    let instance = wgpu::Instance::new(descriptor.with_env());
    let all = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
    all.into_iter().enumerate().map(|(index, handle)| (describe(index, &handle), handle)).collect()
}

fn describe(index: usize, handle: &wgpu::Adapter) -> Adapter {
    let info = handle.get_info();
    let limits = handle.limits();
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

/// Returns the adapter whose index or name matches `requested`, or else `WGPU_ADAPTER_NAME`.
/// Without either, returns the most powerful kind.
pub(super) fn choose(requested: Option<&str>) -> Result<&'static (Adapter, wgpu::Adapter)> {
    check_process()?;
    let from_environment = std::env::var("WGPU_ADAPTER_NAME").ok();
    let low_power = wgpu::PowerPreference::from_env() == Some(wgpu::PowerPreference::LowPower);
    Ok(&cached_adapters()[pick(&adapters(), requested.or(from_environment.as_deref()), low_power)?])
}

fn pick(all: &[Adapter], requested: Option<&str>, low_power: bool) -> Result<usize> {
    if all.is_empty() {
        let advice = flag_with("backend", "cpu");
        return Err(Error::gpu(message!["no GPU adapter was found"; DRIVER_ADVICE, advice]));
    }
    let requested = requested.unwrap_or_default();
    let no_match = || {
        let choices: Vec<_> = all.iter().map(|each| format!("{}: {each}", each.index)).collect();
        Error::gpu(format!("no adapter matches {requested:?}; there is {}", choices.join("; ")))
    };
    // A large number, such as 4090, is a name and not an index.
    if let Some(index) = requested.parse().ok().filter(|&index| index < all.len().max(10)) {
        return all.get(index).map(|_| index).ok_or_else(no_match);
    }
    let rank = |adapter: &&Adapter| match adapter.kind {
        "integrated" if low_power => 0,
        "discrete" => 1,
        "integrated" => 2,
        "software" => 4,
        _ => 3,
    };
    let named = all
        .iter()
        .filter(|adapter| adapter.name.to_lowercase().contains(&requested.to_lowercase()));
    // Windows lists a card under both APIs. Avoid DirectX, whose shader compiler takes seconds.
    let best = named.min_by_key(|adapter| (rank(adapter), adapter.api == "dx12"));
    best.map(|adapter| adapter.index).ok_or_else(no_match)
}

#[cfg(test)]
impl Adapter {
    pub(crate) fn example(name: &str, kind: &'static str) -> Self {
        Self {
            index: 0,
            name: name.to_owned(),
            kind,
            software: kind == "software",
            api: "vulkan",
            driver: String::new(),
            max_buffer_bytes: 0,
            max_binding_bytes: 0,
            max_texture_side: 0,
            max_workgroups: 0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn picks_by_index_name_and_power() {
        let kinds =
            [("llvmpipe", "software"), ("Iris", "integrated"), ("GeForce RTX 4090", "discrete")];
        let adapter = |(index, (name, kind))| Adapter { index, ..Adapter::example(name, kind) };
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
