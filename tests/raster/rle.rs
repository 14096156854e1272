//! Golly's RLE, read and written.

use std::process::Command;

use bitsweep::{Destination, Format, Input, Output, Sweep};

use crate::cells::{cells, refused};
use crate::common::{Run, Scratch, has_program};

#[test]
fn the_header_gives_the_board() {
    assert_eq!(
        cells("#N Glider\r\n\r\nx = 4, y = 4, rule = B3/S23\r\nbo$2b\r\no$3o! a note", ""),
        "0100/0010/1110/0000"
    );
    assert_eq!(cells("x=12,y=3\n2$1\n1.A!", "--invert"), "111111111111/111111111111/111111111110");
}

/// Reads a pattern and writes it again, as large as its grid.
fn rewritten(rle: &str) -> String {
    let input = Input::from_reader(rle.as_bytes(), "pattern", &Default::default()).unwrap();
    let mut written = Vec::new();
    let output = Output::grid(Destination::writer(&mut written, "rle"), Format::Rle);
    Sweep::cells().run(input, [output]).unwrap();
    String::from_utf8(written).unwrap()
}

#[test]
fn the_header_gives_the_rule_and_the_grid() {
    for (rest, size) in [
        ("", "x = 1, y = 1"),
        (", rule = B36/S23", "x = 1, y = 1"),
        (", rule = B3/S23:P9,9", "x = 9, y = 9"),
        (", rule = R2,C0,M1,S5..9,B7..8,NM:T9,9", "x = 9, y = 9"),
    ] {
        let written = rewritten(&format!("x = 1, y = 1{rest}\no!"));
        assert_eq!(written.lines().next().unwrap(), format!("{size}{rest}"));
    }
}

#[test]
fn a_bounded_grid_centres_the_pattern_by_default() {
    assert_eq!(cells("x = 2, y = 1, rule = B3/S23:T5,4\n2o!", ""), "00000/00000/01100/00000");
    assert_eq!(
        cells("#CXRLE Pos=-1,-1 Gen=5\nx = 2, y = 1, rule = b3/s23:P3\n2o!", ""),
        "110/000/000"
    );
}

#[test]
fn bad_patterns_are_refused() {
    refused("x = 2, y = 2\n2o$\n2o", "", &["line 3", "cut off"]);
    refused("x = 2, y = 2\n3o!", "", &["line 2", "outside the 2 × 2"]);
    refused("x = 2, y = 2\n2o99999999999999999999$o!", "", &["outside"]);
    refused("x = 2, y = 1\nAB!", "", &["\"B\"", "two states"]);
    refused("x = 2, y = 1, rule = B3/S23:K4*,4\n2o!", "", &["K4*,4"]);
    Scratch::new().pipe("count - --to rle", "1 0 1").fails_with(&["rle", "counts"]);
}

#[test]
fn a_written_board_reads_back() {
    let scratch = Scratch::new();
    for size in ["1x1", "64x3", "65x40", "3x300", "600000x2"] {
        for density in ["0", "0.01", "0.5", "0.999", "1"] {
            let generate =
                |format| scratch.run(&format!("generate {size} --density {density} --to {format}"));
            let rle = generate("rle").text();
            assert!(
                rle.lines().all(|line| line.len() <= 70 && !line.is_empty()) && !rle.contains("$$")
            );
            let expected = generate("text").text().replace(' ', "").trim_end().replace('\n', "/");
            assert!(cells(rle, "") == expected, "{size} at {density}");
        }
    }
}

/// On a bounded plane, a pattern's evolution depends on its position.
#[test]
fn golly_puts_a_pattern_in_the_same_place() {
    if !has_program("bgolly") {
        return;
    }
    let scratch = Scratch::new();
    let evolved = |rle: &str| {
        scratch.write("in.rle", rle);
        let mut command = Command::new("bgolly");
        command.current_dir(scratch.path("")).args("-m 12 -o out.rle in.rle".split(' '));
        let populations = Run::of(command, "").text();
        (populations, String::from_utf8(scratch.read("out.rle")).unwrap())
    };
    for (soup, grid, comment) in
        [("7x5", "P10,7", ""), ("6x4", "P9,8", ""), ("7x5", "P10,7", "#CXRLE Pos=-5,-1\n")]
    {
        let with_grid = |rle: String| rle.replacen('\n', &format!(", rule = B3/S23:{grid}\n"), 1);
        let soup = scratch.run(&format!("generate {soup} --density 0.5 --to rle")).text();
        let small = format!("{comment}{}", with_grid(soup));
        assert_eq!(evolved(&rewritten(&small)), evolved(&small), "{small}");
    }
}
