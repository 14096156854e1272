//! Runs the commands of `docs/guide.md` in order, and compares what they print with the guide.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use crate::common::{Run, Scratch};

/// Returns each command of the `console` blocks, with the output that is shown below it.
fn transcript() -> Vec<(String, String)> {
    let guide = include_str!("../../docs/guide.md").replace("\\\n", "");
    let blocks = guide.split("```console").skip(1).map(|rest| rest.split("```").next().unwrap());
    let entries = blocks.flat_map(|block| block.split("\n$ ").skip(1));
    let split = entries.map(|entry| entry.split_once('\n').unwrap_or((entry, "")));
    split.map(|(command, shown)| (command.to_owned(), shown.trim_end().to_owned())).collect()
}

/// Whether `text` is `pattern`, in which `…` stands for anything.
fn matches(pattern: &str, text: &str) -> bool {
    match pattern.split_once('…') {
        None => pattern == text,
        Some((start, rest)) => text.strip_prefix(start).is_some_and(|text| {
            (0..=text.len()).filter_map(|at| text.get(at..)).any(|tail| matches(rest, tail))
        }),
    }
}

#[test]
fn every_command_prints_what_the_guide_shows() {
    let scratch = Scratch::new();
    let folder = Path::new(env!("CARGO_BIN_EXE_bitsweep")).parent().unwrap();
    let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
    let shell = |line: &str| {
        let mut command = Command::new("sh");
        command.args(["-c", line]).env("PATH", &path).current_dir(scratch.path(""));
        command
    };
    let transcript = transcript();
    assert!(transcript.len() > 15);
    for (line, shown) in transcript {
        let printed = if line.starts_with("bitsweep view") {
            let mut command = shell(&format!("exec {line} --no-open"));
            let mut viewer = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
            let address = BufReader::new(viewer.stdout.take().unwrap()).lines().next();
            viewer.kill().and_then(|()| viewer.wait()).unwrap();
            address.unwrap().unwrap()
        } else if line.contains("--backend gpu") && !crate::has_gpu() {
            continue;
        } else {
            Run::of(shell(&line), "").text()
        };
        assert!(matches(&shown, printed.trim_end()), "{line} printed:\n{printed}");
    }
}
