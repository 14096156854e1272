//! Boards larger than memory, and the library's calls on those that fit.

use std::ops::ControlFlow;
use std::process::Stdio;

use bitsweep::{Board, ErrorKind, Event, Generator, Sweep, Window};

use crate::common::Scratch;
use crate::engines;

#[test]
fn the_library_counts_boards_in_memory() {
    let board =
        Board::from_rows(&[[true, false, false], [false, true, false], [false, false, false]])
            .unwrap();
    assert_eq!(
        bitsweep::count(&board).unwrap().rows().collect::<Vec<_>>(),
        [[1, 2, 1], [2, 1, 1], [1, 1, 1]]
    );
    assert_eq!(bitsweep::count(Board::new(0, 0).unwrap()).unwrap().rows().len(), 0);
    assert_eq!(bitsweep::count(Board::new(0, 2).unwrap()).unwrap().rows().len(), 2);

    let ragged = Board::from_rows(&[vec![true], vec![]]).unwrap_err();
    assert_eq!(ragged.to_string(), "row 1: has 0 cells, but row 0 has 1");
    assert_eq!(Board::new(1 << 30, 1 << 30).unwrap_err().kind(), ErrorKind::Options);
    let sweep = Sweep::count(Window::default());
    assert_eq!(sweep.fill(&board, &mut [0_u8; 8]).unwrap_err().kind(), ErrorKind::Options);
    assert_eq!(sweep.fill(&board, &mut [0_f32; 9]).unwrap_err().kind(), ErrorKind::Options);
    let wide = Sweep::count(Window::new(9).unwrap());
    assert_eq!(wide.fill(&board, &mut [0_u8; 9]).unwrap_err().kind(), ErrorKind::Options);
    let narrow = sweep.grid::<u8>(&board).unwrap().into_values().into_iter().map(u16::from);
    assert_eq!(sweep.grid::<u16>(&board).unwrap().values(), Vec::from_iter(narrow));
}

#[test]
fn an_observer_can_stop_a_run() {
    let stop = |event: Event<'_>| match event {
        Event::Progress { done, .. } if done > 0 => ControlFlow::Break(()),
        _ => ControlFlow::Continue(()),
    };
    let endless = Generator::new(1 << 20, 1 << 40).unwrap();
    assert_eq!(
        Sweep::squares().observe(stop).run(&endless, []).unwrap_err().kind(),
        ErrorKind::Cancelled
    );
}

#[test]
fn totals_can_exceed_32_bits() {
    let scratch = Scratch::new();
    for engine in engines().iter().take(2) {
        let mut source = scratch
            .command("generate 65538x65538 --density 1")
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let run = scratch
            .command(&format!("squares - {engine}"))
            .stdin(source.stdout.take().unwrap())
            .output()
            .unwrap();
        assert!(source.wait().unwrap().success());
        assert_eq!(run.stdout, b"4295098369\n", "{engine}");
    }
}

/// The board is 256 MiB of bits and its grid 2 GiB, and the process may map only 200 MiB.
#[test]
#[cfg(target_os = "linux")]
fn memory_is_bounded() {
    let program = env!("CARGO_BIN_EXE_bitsweep");
    let script = r#""$0" generate 32768x65536 --density 1 |
        (ulimit -d 204800; "$0" count - --backend cpu --threads 2 --to pgm -o /dev/null --stats=json)"#;
    let mut command = std::process::Command::new("sh");
    command.args(["-c", script, program]);
    assert_eq!(crate::common::Run::of(command, "").json()["histogram"][8], 32766_u64 * 65534);
}

#[test]
fn every_configuration_writes_the_same_bytes() {
    let scratch = Scratch::new();
    scratch.run("generate 2100x333 --pattern clustered --density 0.4 -o board.pbm").bytes();
    for job in [
        "count",
        "squares --list list.csv",
        "count --radius 12 --shape disc --fraction --edge wrap",
    ] {
        let outputs = |options: &str| {
            let args = format!(
                "{job} board.pbm -o grid.tif --heatmap figure.png --heatmap-size 300 --verify {options}"
            );
            let printed = scratch.run(&args).bytes();
            let files = scratch.names().into_iter().map(|name| scratch.read(&name));
            files.chain([printed]).collect::<Vec<_>>()
        };
        let expected = outputs("--threads 1");
        for engine in engines() {
            assert!(
                outputs(&format!("{engine} --threads 3 --memory 256KiB")) == expected,
                "{job} {engine}"
            );
        }
    }
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let scratch = Scratch::new();
    scratch.run("generate 3000x3000 -o board.pbm").bytes();
    for args in
        ["count board.pbm", "count board.pbm -o - --heatmap piped.png", "generate 1000000x1000000"]
    {
        let mut child =
            scratch.command(args).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        drop(child.stdout.take());
        let ended = child.wait_with_output().unwrap();
        assert_eq!((ended.status.code(), &ended.stderr[..]), (Some(0), &b""[..]), "{args}");
    }
    scratch.run("count board.pbm --heatmap alone.png").bytes();
    assert!(scratch.read("piped.png") == scratch.read("alone.png"));
}
