//! Runs the binary to find which cells of an input are set.

use crate::common::{Run, Scratch};

/// With a window of one cell, each count equals its cell.
const IDENTITY: &str = "--radius 0 --include-center --backend cpu --to pgm -o -";

/// A board as `110/0?1`, where `?` is nodata, and the notes that came with it.
#[derive(Debug, PartialEq, Eq)]
pub struct Read {
    pub cells: String,
    pub notes: String,
}

pub fn drawn(width: usize, cells: impl IntoIterator<Item = char>) -> String {
    let cells: Vec<char> = cells.into_iter().collect();
    cells.chunks(width).map(String::from_iter).collect::<Vec<_>>().join("/")
}

pub fn digit(set: bool) -> char {
    if set { '1' } else { '0' }
}

#[track_caller]
fn parse(run: &Run) -> Read {
    let pgm = run.bytes();
    let mut fields = pgm.split(u8::is_ascii_whitespace).skip(1);
    let mut side = || str::from_utf8(fields.next().unwrap()).unwrap().parse::<usize>().unwrap();
    let (width, height) = (side(), side());
    let cell = |&count: &u8| match count {
        0 | 1 => digit(count == 1),
        _ => '?',
    };
    let is_about_the_input = |line: &&str| !line.contains("standard output:");
    Read {
        cells: drawn(width, pgm[pgm.len() - width * height..].iter().map(cell)),
        notes: run.stderr().split_inclusive('\n').filter(is_about_the_input).collect(),
    }
}

/// Reads a file that has side files. `input` is its name, and any options.
#[track_caller]
pub fn read_in(scratch: &Scratch, input: &str) -> Read {
    parse(&scratch.run(&format!("count {input} {IDENTITY}")))
}

/// Reads the bytes from a file, and checks that a pipe gives the same cells.
#[track_caller]
pub fn read(bytes: impl AsRef<[u8]>, options: &str) -> Read {
    let scratch = Scratch::new();
    scratch.write("input", &bytes);
    let read = parse(&scratch.run(&format!("count input {IDENTITY} {options}")));
    let piped = parse(&scratch.pipe(&format!("count - {IDENTITY} {options}"), bytes));
    assert!(read.cells == piped.cells, "a pipe gives other cells than a file");
    read
}

#[track_caller]
pub fn cells(bytes: impl AsRef<[u8]>, options: &str) -> String {
    read(bytes, options).cells
}

/// Asserts that the notes contain each of `parts`, or are empty if `parts` is.
#[track_caller]
pub fn noted(bytes: impl AsRef<[u8]>, options: &str, parts: &[&str]) {
    let notes = read(bytes, options).notes;
    assert_eq!(notes.is_empty(), parts.is_empty(), "{notes:?}");
    for part in parts {
        assert!(notes.contains(part), "{part:?} is not in {notes:?}");
    }
}

/// Asserts an error that names the input and contains each of `parts`, from a file and a pipe.
#[track_caller]
pub fn refused(bytes: impl AsRef<[u8]>, options: &str, parts: &[&str]) {
    let scratch = Scratch::new();
    scratch.write("board.bin", &bytes);
    for (input, name) in [("board.bin", "board.bin"), ("-", "standard input")] {
        let run = scratch.pipe(&format!("count {input} --stats --quiet {options}"), &bytes);
        run.fails_with(&[parts, &[name]].concat());
        assert_eq!(run.stderr().lines().count(), 1, "{}", run.stderr());
    }
}
