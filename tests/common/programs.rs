//! Skips a test that needs something which is not installed.

/// Returns `found`. If `what` is missing, it panics under `BITSWEEP_TEST_ALL`, which CI sets, and
/// otherwise prints a notice that bypasses the test runner's capture.
pub fn available(what: &str, found: bool) -> bool {
    use std::io::Write;
    if !found {
        let test = std::thread::current().name().unwrap_or("a test").to_owned();
        assert!(std::env::var_os("BITSWEEP_TEST_ALL").is_none(), "{test} needs {what}");
        std::io::stderr().write_all(format!("NOT RUN: {test} needs {what}\n").as_bytes()).unwrap();
    }
    found
}

/// Whether a program is on the `PATH`; see [`available`].
pub fn has_program(name: &str) -> bool {
    let path = std::env::var_os("PATH").unwrap_or_default();
    available(name, std::env::split_paths(&path).any(|folder| folder.join(name).is_file()))
}
