//! Process-wide setup: the environment, panics and signals.

#[cfg(target_os = "linux")]
use std::os::fd::AsFd;

use signal_hook::consts::{SIGINT, SIGTERM};

/// Must be called before any thread starts.
pub fn prepare() {
    // Without this variable, Mesa's probe for a Wayland display prints a line that starts with
    // "error:". With a path that holds no socket, the probe fails silently.
    #[cfg(target_os = "linux")]
    if std::env::var_os("XDG_RUNTIME_DIR").is_none_or(|path| path.is_empty()) {
        #[allow(unsafe_code)]
        // SAFETY: no other thread exists yet, so none reads the environment meanwhile.
        unsafe {
            std::env::set_var("XDG_RUNTIME_DIR", "/dev/null");
        }
    }

    // With the default 64 KiB buffer, a pipe's two ends would constantly block each other. This
    // fails harmlessly on anything but a pipe.
    #[cfg(target_os = "linux")]
    for stream in [std::io::stdin().as_fd(), std::io::stdout().as_fd()] {
        rustix::pipe::fcntl_setpipe_size(stream, 1 << 20).ok();
    }

    // wgpu panics when a device is lost. The library catches that and reports an error.
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !panic.location().is_some_and(|place| place.file().contains("wgpu")) {
            report(panic);
        }
    }));
}

/// Makes all threads share one heap. By default glibc has one for each thread, and cannot reuse
/// memory across them, so a long-lived process that keeps starting threads would grow.
pub fn share_one_heap() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[allow(unsafe_code)]
    // SAFETY: it takes no pointer, and no other thread allocates yet.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
    }
}

/// Makes Ctrl-C and SIGTERM remove unfinished outputs before they end the process. If the handlers
/// cannot be installed, the signals keep their default behaviour.
pub fn clean_up_on_signals() {
    let Some(wait) = register_signals() else { return };
    std::thread::spawn(move || {
        let signal = wait();
        crate::output::discard_unfinished_outputs(|| {
            drop(signal_hook::low_level::emulate_default_handler(signal));
            std::process::exit(2);
        });
    });
}

/// Returns a function that blocks until a signal arrives, and returns that signal.
#[cfg(unix)]
fn register_signals() -> Option<impl FnOnce() -> i32 + Send> {
    use signal_hook::consts::{SIGHUP, SIGXFSZ};
    // With a handler, exceeding `ulimit -f` is a write error and does not kill the process.
    signal_hook::flag::register(SIGXFSZ, std::sync::Arc::default()).ok()?;
    // Signals that the parent ignores, as `nohup` does, stay ignored.
    let handled = [SIGINT, SIGTERM, SIGHUP].into_iter().filter(|&signal| !is_ignored(signal));
    let mut signals = signal_hook::iterator::Signals::new(handled).ok()?;
    Some(move || signals.forever().next().unwrap_or(SIGTERM))
}

/// Neither the standard library nor `signal_hook` offers this.
#[cfg(unix)]
#[allow(unsafe_code)]
fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeros are a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &raw mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

#[cfg(not(unix))]
fn register_signals() -> Option<impl FnOnce() -> i32 + Send> {
    use std::sync::Arc;
    use std::sync::atomic::{AtomicUsize, Ordering};
    let caught = Arc::new(AtomicUsize::new(0));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_usize(signal, Arc::clone(&caught), signal as usize).ok()?;
    }
    Some(move || {
        while caught.load(Ordering::Relaxed) == 0 {
            std::thread::sleep(std::time::Duration::from_millis(50));
        }
        caught.load(Ordering::Relaxed) as i32
    })
}
