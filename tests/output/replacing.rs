//! What happens to an earlier file and its side files, and to a run whose input changes.

use std::fs::File;
use std::io::Write;

use bitsweep::{Destination, Format, Input, Output, ReadOptions, Sweep, Window};

use crate::boards::SMALL;
use crate::common::Scratch;

const WORLD: &str = "1 0 0 -1 0.5 3.5";

#[test]
fn replacing_a_raster_removes_only_its_own_side_files() {
    let scratch = Scratch::new();
    scratch.write("board.pbm", SMALL);
    let stale = ["o.png.aux.xml", "o.png.MSK", "o.png.ovr", "o.pgw", "o.wld", "o.prj", "o_rpc.txt"];
    for (other, kept) in [("p.tif", &[][..]), ("o.tif", &["o.prj", "o.wld", "o_rpc.txt"])] {
        for name in stale.into_iter().chain(["o.png", other]) {
            scratch.write(name, WORLD);
        }
        scratch.run("count board.pbm -o o.png").bytes();
        let left: Vec<_> = stale.into_iter().filter(|name| scratch.path(name).exists()).collect();
        assert!(
            left.len() == kept.len() && kept.iter().all(|name| left.contains(name)),
            "{left:?}"
        );
        assert!(scratch.path(other).exists());
    }
}

#[test]
fn an_input_is_not_removed_as_a_side_file_or_as_a_tile() {
    let scratch = Scratch::new();
    scratch.write("o.png.msk", SMALL);
    scratch.run("count o.png.msk -o o.png").fails_with(&["o.png.msk", "also the input"]);
    assert_eq!(scratch.names(), ["o.png.msk"]);

    scratch.run("count o.png.msk --tiles tiles").bytes();
    let tile = "tiles/heatmap_files/1/0_0.png";
    let before = scratch.read(tile);
    scratch.run(&format!("count {tile} --tiles tiles")).fails_with(&[tile, "also the input"]);
    assert_eq!(scratch.read(tile), before);
}

#[test]
fn an_input_that_changes_during_the_run_is_an_error() {
    let scratch = Scratch::new();
    for changed in ["board.pbm", "board.wld"] {
        scratch.write("board.pbm", SMALL).write("board.wld", WORLD).write("out.csv", "old");
        let input = Input::open(scratch.path("board.pbm"), &ReadOptions::new()).unwrap();
        let mut file = File::options().append(true).open(scratch.path(changed)).unwrap();
        let outputs = [
            Output::grid(Destination::file(scratch.path("out.csv")).unwrap(), Format::Csv),
            Output::rows(|_| file.write_all(b"\n").unwrap()),
        ];
        let error = Sweep::count(Window::default()).run(input, outputs).unwrap_err().to_string();
        assert!(error.contains(&format!("{changed}: changed while")), "{error}");
        assert_eq!(scratch.read("out.csv"), b"old");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_replaced_file_keeps_its_access_list_and_gains_none() {
    use rustix::fs::{XattrFlags, getxattr, setxattr};
    const ACCESS: &str = "system.posix_acl_access";
    // The owner and user 1234 may read and write, and nobody else has access.
    let entries = [(1_u16, 6_u16, !0_u32), (2, 6, 1234), (4, 0, !0), (16, 6, !0), (32, 0, !0)];
    let entry = |(tag, rights, id): (u16, u16, u32)| {
        [&tag.to_le_bytes()[..], &rights.to_le_bytes(), &id.to_le_bytes()].concat()
    };
    let list = [2_u32.to_le_bytes().to_vec(), entries.map(entry).concat()].concat();
    let scratch = Scratch::new();
    scratch.write("board.pbm", SMALL).write("listed.csv", "").write("plain.csv", "");
    let set = |name, key| setxattr(scratch.path(name), key, &list, XattrFlags::empty());
    if !crate::common::available("access lists", set("listed.csv", ACCESS).is_ok()) {
        return;
    }
    set("", "system.posix_acl_default").unwrap();
    for (name, expected) in [("listed.csv", Some(list.clone())), ("plain.csv", None)] {
        scratch.run(&format!("count board.pbm -o {name}")).bytes();
        let mut found = [0_u8; 256];
        let length = getxattr(scratch.path(name), ACCESS, &mut found[..]).ok();
        assert_eq!(length.map(|length| found[..length].to_vec()), expected, "{name}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn files_are_synced_before_they_replace_others_and_an_error_at_close_fails_the_run() {
    if !crate::common::has_program("strace") {
        return;
    }
    let scratch = Scratch::new();
    let traced = |options: &str, outputs: &str| {
        let mut command = std::process::Command::new("strace");
        command
            .current_dir(scratch.path(""))
            .args(["-f", "-y", "-o", "calls"])
            .args(options.split(' '));
        command
            .arg(env!("CARGO_BIN_EXE_bitsweep"))
            .args(["count", "random:9x9"])
            .args(outputs.split(' '));
        let run = crate::common::Run::of(command, "");
        (run, String::from_utf8(scratch.read("calls")).unwrap())
    };
    for outputs in ["-o o.csv", "--tiles tiles"] {
        for replaces in [false, true] {
            let (run, calls) = traced("-e trace=fsync,rename,renameat,renameat2", outputs);
            run.bytes();
            let (before, after) = calls.split_once("rename").unwrap();
            assert_eq!(
                (before.contains("fsync("), after.contains("fsync(")),
                (replaces, false),
                "{calls}"
            );
        }
    }

    // strace counts each thread's calls separately.
    let (_, calls) = traced("-e trace=close", "-o first.csv");
    let thread = |line: &str| line.split(' ').next().map(str::to_owned);
    let staged = calls.lines().find(|line| line.contains(".bitsweep-")).unwrap();
    let own =
        calls.lines().filter(|line| thread(line) == thread(staged) && line.contains("close("));
    let number = 1 + own.take_while(|line| !line.contains(".bitsweep-")).count();
    let (run, _) = traced(&format!("-e inject=close:error=EDQUOT:when={number}"), "-o second.csv");
    run.fails_with(&["second.csv", "quota"]);
    assert!(!scratch.path("second.csv").exists());
}
