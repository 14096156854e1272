//! A running `bitsweep view`, and requests to it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::common::Scratch;

pub struct Served {
    process: Child,
    pub url: String,
}

impl Served {
    pub fn start(scratch: &Scratch, args: &str) -> Self {
        Self::with_input(scratch, args, b"")
    }

    /// Starts the viewer with `input` on standard input.
    pub fn with_input(scratch: &Scratch, args: &str, input: &[u8]) -> Self {
        let mut command = scratch.command(&format!("view --no-open {args}"));
        let mut process = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let mut stdin = process.stdin.take().unwrap();
        let input = input.to_vec();
        std::thread::spawn(move || stdin.write_all(&input));
        let first_line = BufReader::new(process.stdout.take().unwrap()).lines().next();
        Self { process, url: first_line.expect(args).unwrap() }
    }

    /// Sends a signal, such as `STOP`.
    #[cfg(unix)]
    pub fn signal(&self, name: &str) {
        let line = format!("kill -{name} {}", self.process.id());
        assert!(std::process::Command::new("sh").args(["-c", &line]).status().unwrap().success());
    }

    /// The host with its port, and the path of the page.
    pub fn address(&self) -> (&str, &str) {
        let rest = self.url.strip_prefix("http://").unwrap();
        rest.split_at(rest.find('/').unwrap())
    }

    /// Sends a request line and headers, and returns the response's status and body.
    pub fn send(&self, head: &str) -> (u16, Vec<u8>) {
        let mut stream = TcpStream::connect(self.address().0).unwrap();
        let mut answer = Vec::new();
        // The server may hang up on a request that it has not read to its end.
        stream.write_all(format!("{head}\r\nConnection: close\r\n\r\n").as_bytes()).ok();
        stream.read_to_end(&mut answer).ok();
        let body = answer.windows(4).position(|gap| gap == b"\r\n\r\n").unwrap() + 4;
        (str::from_utf8(&answer[9..12]).unwrap().parse().unwrap(), answer.split_off(body))
    }

    pub fn get(&self, path: &str) -> (u16, Vec<u8>) {
        let (host, root) = self.address();
        self.send(&format!("GET {root}{path} HTTP/1.1\r\nHost: {host}"))
    }

    /// Polls `show` until `is_done` accepts the report.
    #[track_caller]
    pub fn show(&self, fields: &str, is_done: impl Fn(&Value) -> bool) -> Value {
        let start = Instant::now();
        let mut since = String::new();
        loop {
            let (status, body) = self.get(&format!("show?page=1&{fields}{since}"));
            assert_eq!(status, 200, "{}", String::from_utf8_lossy(&body));
            let report: Value = serde_json::from_slice(&body).unwrap();
            if is_done(&report) {
                return report;
            }
            assert!(
                report["error"].is_null() && start.elapsed() < Duration::from_secs(120),
                "{report}"
            );
            since = format!("&since={}", report["version"]);
        }
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).ok();
    }
}
