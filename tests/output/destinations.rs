//! Links, devices, pipes and permissions.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::process::Command;

use crate::boards::SMALL;
use crate::common::{Run, Scratch};

const COUNTS: &[u8] = b"1 2 1\n2 1 1\n1 1 1\n";

fn count_to(scratch: &Scratch, path: &str) -> Run {
    scratch.pipe(&format!("count - --to text -o {path}"), SMALL)
}

fn set_mode(scratch: &Scratch, name: &str, mode: u32) {
    fs::set_permissions(scratch.path(name), Permissions::from_mode(mode)).unwrap();
}

#[test]
fn links_are_followed_and_kept_even_when_they_dangle() {
    let scratch = Scratch::new();
    fs::create_dir(scratch.path("folder")).unwrap();
    symlink("folder/second", scratch.path("first")).unwrap();
    symlink("../target", scratch.path("folder/second")).unwrap();
    for _dangling_then_not in 0..2 {
        count_to(&scratch, "first").bytes();
        assert_eq!(scratch.read("target"), COUNTS);
        assert!(scratch.path("first").is_symlink() && scratch.path("folder/second").is_symlink());
        scratch.write("target", "old");
    }
    assert_eq!(scratch.names(), ["first", "folder", "target"]);
}

#[test]
fn a_path_that_cannot_be_a_file_is_refused() {
    let scratch = Scratch::new();
    fs::create_dir(scratch.path("folder")).unwrap();
    symlink("loop", scratch.path("loop")).unwrap();
    let too_long = "n".repeat(300);
    for (path, cause) in [
        ("folder", "a folder"),
        ("new/", "a folder"),
        ("missing/out", "folder does not exist"),
        ("loop", "symbolic links"),
        (&too_long, "too long"),
    ] {
        count_to(&scratch, path).fails_with(&[path, cause]);
    }
    assert_eq!(scratch.names(), ["folder", "loop"]);
}

#[test]
fn a_named_pipe_is_written_in_place() {
    let scratch = Scratch::new();
    let pipe = scratch.path("pipe");
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let reader = std::thread::spawn(move || fs::read(pipe).unwrap());
    count_to(&scratch, "pipe").bytes();
    assert!(fs::metadata(scratch.path("pipe")).unwrap().file_type().is_fifo());
    assert_eq!(reader.join().unwrap(), COUNTS);
}

#[test]
fn dev_null_takes_any_number_of_outputs() {
    let run = Scratch::new().pipe("squares - --to tif -o /dev/null --list /dev/null", SMALL);
    assert_eq!(run.stderr(), "");
    assert!(run.0.status.success());
    assert!(fs::metadata("/dev/null").unwrap().file_type().is_char_device());
}

#[test]
fn dev_stdout_goes_wherever_standard_output_does() {
    let scratch = Scratch::new();
    assert_eq!(count_to(&scratch, "/dev/stdout").bytes(), COUNTS);

    scratch.write("board.pbm", SMALL).write("log", "earlier\n");
    let log = File::options().append(true).open(scratch.path("log")).unwrap();
    let mut command = scratch.command("count board.pbm --to text -o /dev/stdout");
    assert!(command.stdout(log).status().unwrap().success());
    assert_eq!(scratch.read("log"), [b"earlier\n", COUNTS].concat());
}

#[test]
fn a_replaced_file_keeps_its_permissions_and_a_new_one_gets_the_default() {
    let scratch = Scratch::new();
    let mode = |name| fs::metadata(scratch.path(name)).unwrap().mode() & 0o777;
    scratch.write("usual", "").write("old", "");
    set_mode(&scratch, "old", 0o604);
    count_to(&scratch, "old").bytes();
    count_to(&scratch, "new").bytes();
    assert_eq!((mode("old"), mode("new")), (0o604, mode("usual")));
    assert_eq!(scratch.read("old"), COUNTS);
}

#[test]
fn read_only_files_and_folders_are_refused() {
    let scratch = Scratch::new();
    fs::create_dir(scratch.path("locked")).unwrap();
    scratch.write("kept", "old");
    for (name, mode) in [("", 0o777), ("locked", 0o555), ("kept", 0o444)] {
        set_mode(&scratch, name, mode);
    }
    // Root can write anywhere, so run as the user `nobody`, from a copy that this user can access.
    let is_root = fs::metadata(scratch.path("kept")).unwrap().uid() == 0;
    let mut copy = Command::new("cp");
    copy.arg(env!("CARGO_BIN_EXE_bitsweep")).arg(scratch.path("program"));
    assert!(copy.status().unwrap().success());
    for path in ["kept", "locked/new"] {
        let mut command = Command::new(scratch.path("program"));
        command.current_dir(scratch.path("")).args(["generate", "9x9", "--to", "pbm", "-o", path]);
        if is_root {
            command.uid(65534).gid(65534);
        }
        Run::of(command, "").fails_with(&[path, "Permission denied"]);
    }
    assert_eq!(scratch.read("kept"), b"old");
    assert_eq!(scratch.names(), ["kept", "locked", "program"]);
}

#[test]
fn an_output_that_names_the_input_or_another_output_is_refused() {
    let scratch = Scratch::new();
    scratch.write("board.pbm", SMALL);
    symlink("board.pbm", scratch.path("soft.pbm")).unwrap();
    symlink("new.csv", scratch.path("dangling.csv")).unwrap();
    symlink(".", scratch.path("here")).unwrap();
    fs::hard_link(scratch.path("board.pbm"), scratch.path("hard.pbm")).unwrap();
    let before = scratch.names();
    for outputs in [
        "-o ./board.pbm",
        "-o soft.pbm",
        "-o hard.pbm",
        "-o new.csv --list here/new.csv",
        "-o new.csv --list dangling.csv",
    ] {
        scratch.run(&format!("squares board.pbm {outputs}")).fails_with(&[]);
    }
    let mut command = scratch.command("squares - -o board.pbm");
    command.stdin(File::open(scratch.path("board.pbm")).unwrap());
    Run(command.output().unwrap()).fails_with(&["board.pbm"]);
    assert_eq!(scratch.read("board.pbm"), SMALL.as_bytes());
    assert_eq!(scratch.names(), before);
}
