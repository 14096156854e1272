//! A run that cannot finish leaves earlier files as they were, and no temporary ones.

use std::io::{Read, Write};
use std::process::{Command, Stdio};

use crate::common::{self, Run, Scratch};

/// Returns half a board. It exceeds a pipe's buffer, so the run has started once it is written.
fn half_a_board() -> Vec<u8> {
    [&b"P4 8192 8192\n"[..], &vec![0xEE; 4 << 20]].concat()
}

const TWO_OUTPUTS: &str = "squares - --backend cpu --memory 1MiB -o old.pgm --list new.csv";

fn with_an_earlier_file() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("old.pgm", "earlier");
    scratch
}

#[track_caller]
fn assert_untouched(scratch: &Scratch) {
    assert_eq!(scratch.names(), ["old.pgm"]);
    assert_eq!(scratch.read("old.pgm"), b"earlier");
}

#[test]
fn a_signal_removes_the_temporary_files() {
    // A shell's background job ignores Ctrl-C. A child inherits that, but not a handler.
    let always = std::sync::Arc::new(true.into());
    signal_hook::flag::register_conditional_default(signal_hook::consts::SIGINT, always).unwrap();
    for signal in ["INT", "TERM"] {
        let scratch = with_an_earlier_file();
        let mut child = scratch.command(TWO_OUTPUTS).stdin(Stdio::piped()).spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        stdin.write_all(&half_a_board()).unwrap();
        assert_eq!(scratch.names().len(), 3, "both outputs are under way");
        let kill = format!("kill -{signal} {}", child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        assert!(!child.wait().unwrap().success());
        assert_untouched(&scratch);
    }
}

#[test]
fn a_signal_that_the_parent_ignored_stays_ignored() {
    for signal in ["INT", "TERM", "HUP"] {
        let scratch = with_an_earlier_file();
        let script = format!("trap '' {signal}; exec \"$0\" {TWO_OUTPUTS}");
        let mut command = Command::new("sh");
        command.current_dir(scratch.path("")).args(["-c", &script, env!("CARGO_BIN_EXE_bitsweep")]);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        stdin.write_all(&half_a_board()).unwrap();
        let kill = format!("kill -{signal} {}", child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        stdin.write_all(&vec![0; 4 << 20]).unwrap();
        drop(stdin);
        assert!(child.wait().unwrap().success(), "{signal}");
    }
}

#[test]
fn a_cut_off_input_replaces_nothing() {
    let scratch = with_an_earlier_file();
    scratch.pipe(TWO_OUTPUTS, half_a_board()).fails_with(&["standard input"]);
    assert_untouched(&scratch);
}

/// A file size limit makes a write fail midway, as a full disk does.
#[test]
fn a_failed_write_replaces_nothing() {
    for format in ["pgm", "text", "png", "tif"] {
        let scratch = with_an_earlier_file();
        let script =
            format!("ulimit -f 64; exec \"$0\" generate 4000x4000 --to {format} -o old.pgm");
        let mut command = Command::new("sh");
        command.current_dir(scratch.path("")).args(["-c", &script, env!("CARGO_BIN_EXE_bitsweep")]);
        Run::of(command, "").fails_with(&["old.pgm", "too large"]);
        assert_untouched(&scratch);
    }
}

#[test]
fn one_full_output_keeps_the_others_from_appearing() {
    if !common::available("/dev/full", std::path::Path::new("/dev/full").exists()) {
        return;
    }
    let scratch = with_an_earlier_file();
    let run = scratch.pipe("squares - -o old.pgm --list /dev/full", "P1 2 2 1111");
    run.fails_with(&["/dev/full", "No space left"]);
    assert_untouched(&scratch);
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let scratch = Scratch::new();
    let mut command = scratch.command("generate 1000000x1000000");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 100]).unwrap();
    assert_eq!(Run(child.wait_with_output().unwrap()).stderr(), "");
}

#[test]
fn a_summary_that_cannot_be_printed_replaces_nothing() {
    let full = std::fs::File::options().write(true).open("/dev/full");
    if !common::available("/dev/full", full.is_ok()) {
        return;
    }
    let scratch = with_an_earlier_file();
    let mut command = scratch.command("count random:9x9 -o old.pgm --stats");
    let run = common::Run(command.stdout(full.unwrap()).output().unwrap());
    run.fails_with(&["standard output", "No space left"]);
    assert_untouched(&scratch);
}

#[test]
fn an_output_in_the_folder_of_tiles_or_on_its_name_is_refused() {
    let scratch = Scratch::new();
    scratch.run("count random:9x9 --tiles t --to pgm -o t").fails_with(&["folder of tiles"]);
    assert_eq!(scratch.names(), [""; 0]);
    scratch.run("count random:9x9 --tiles t").bytes();
    let page = scratch.read("t/index.html");
    scratch.run("count random:8x8 --tiles t -o t/grid.pgm").fails_with(&["folder of tiles"]);
    assert_eq!(scratch.read("t/index.html"), page);
}
