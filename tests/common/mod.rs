//! Runs the real binary in a temporary folder.
#![allow(dead_code, reason = "each test binary uses its own part")]

#[cfg(unix)]
pub mod browser;
mod programs;

use std::path::PathBuf;
use std::process::Output;

use assert_cmd::Command;

#[allow(unused_imports, reason = "each test binary uses its own part")]
pub use self::programs::{available, has_program};

/// A temporary folder for one test.
pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> &Self {
        std::fs::write(self.path(name), bytes).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    /// Returns the sorted names in the folder, including hidden files.
    pub fn names(&self) -> Vec<String> {
        let entries = std::fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// Returns a command for the binary. The arguments are split at spaces.
    pub fn command(&self, args: &str) -> std::process::Command {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_bitsweep"));
        command.current_dir(self.0.path()).args(args.split_whitespace());
        command
    }

    pub fn run(&self, args: &str) -> Run {
        self.pipe(args, "")
    }

    /// Runs with these bytes on standard input.
    pub fn pipe(&self, args: &str, stdin: impl AsRef<[u8]>) -> Run {
        Run::of(self.command(args), stdin)
    }
}

/// A finished run of the binary.
pub struct Run(pub Output);

impl Run {
    pub fn of(command: std::process::Command, stdin: impl AsRef<[u8]>) -> Self {
        Self(Command::from_std(command).write_stdin(stdin.as_ref()).output().unwrap())
    }

    pub fn stderr(&self) -> String {
        String::from_utf8_lossy(&self.0.stderr).into_owned()
    }

    /// Asserts success, and returns standard output.
    #[track_caller]
    pub fn bytes(&self) -> Vec<u8> {
        assert!(self.0.status.success(), "{}: {}", self.0.status, self.stderr());
        self.0.stdout.clone()
    }

    #[track_caller]
    pub fn text(&self) -> String {
        String::from_utf8(self.bytes()).unwrap()
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_slice(&self.bytes()).unwrap()
    }

    /// Asserts exit status 2 and a message that contains each of `parts`.
    #[track_caller]
    pub fn fails_with(&self, parts: &[&str]) {
        let message = self.stderr();
        assert_eq!(self.0.status.code(), Some(2), "{message}");
        for part in parts {
            assert!(message.contains(part), "{part:?} is not in {message:?}");
        }
    }
}

/// Checks a property on cases that are the same in every run.
pub fn for_all<S: proptest::strategy::Strategy>(cases: u32, strategy: S, check: impl Fn(S::Value)) {
    use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
    let config =
        Config { cases, failure_persistence: None, max_shrink_iters: 200, ..Config::default() };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let checked = runner.run(&strategy, |case| {
        check(case);
        Ok(())
    });
    checked.unwrap_or_else(|failure| panic!("{failure}"));
}
