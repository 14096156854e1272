//! Format version 1. Release 0.1.0 (aa3e50e) wrote the files in `written/v1/`.

use crate::common::Scratch;
use crate::with_old_files;

/// Each file, and the command that wrote it when followed by the file's name.
const RECIPES: [(&str, &str); 16] = [
    ("board.pbm", "generate 23x11 --density 0.45 --seed 3 -o"),
    ("clustered.pbm", "generate 70x9 --pattern clustered --mines 200 --seed 5 -o"),
    ("counts.txt", "count old/board.pbm -o"),
    ("counts.json", "count old/board.pbm -o"),
    ("counts.csv", "count old/board.pbm -o"),
    ("counts.npy", "count old/board.pbm -o"),
    ("counts.pgm", "count old/board.pbm -o"),
    ("counts.png", "count old/board.pbm -o"),
    ("counts.tif", "count old/board.pbm -o"),
    ("counts.game", "count old/board.pbm --to game -o"),
    ("wide.npy", "count old/board.pbm --radius 9 -o"),
    ("wide.tif", "count old/board.pbm --radius 9 -o"),
    ("fractions.npy", "count old/board.pbm --radius 2 --fraction -o"),
    ("fractions.tif", "count old/board.pbm --radius 2 --fraction -o"),
    ("corners.pbm", "squares old/board.pbm -o"),
    ("squares.csv", "squares old/board.pbm --list"),
];

/// Returns a text grid with 1 for each cell of a file that matches a `--set` rule.
fn cells(scratch: &Scratch, file: &str, rule: &str) -> String {
    scratch.run(&format!("count {file} --set {rule} --radius 0 --include-center --to text")).text()
}

#[test]
fn each_command_still_writes_its_file() {
    let scratch = with_old_files("v1");
    for (name, recipe) in RECIPES {
        scratch.run(&format!("{recipe} {name}")).bytes();
        let old = format!("old/{name}");
        if name.ends_with(".png") {
            let pixels = |name: &str| image::open(scratch.path(name)).unwrap().into_rgb8();
            assert!(pixels(name) == pixels(&old), "{name}");
        } else if name.ends_with(".tif") {
            // A better compression may change the bytes, but no value.
            for rule in [">0.3", ">0.5", "2,4,6", ">=70", "<90"] {
                assert_eq!(cells(&scratch, name, rule), cells(&scratch, &old, rule), "{name}");
            }
        } else {
            assert!(scratch.read(name) == scratch.read(&old), "{name}");
        }
    }
}

#[test]
fn old_grids_still_open_with_their_values() {
    let scratch = with_old_files("v1");
    let numbers = String::from_utf8(scratch.read("old/counts.txt")).unwrap();
    for count in 0..=8 {
        let mark = |number: &str| if number == count.to_string() { "1" } else { "0" };
        let row = |line: &str| line.split(' ').map(mark).collect::<Vec<_>>().join(" ") + "\n";
        let expected: String = numbers.lines().map(row).collect();
        for form in ["txt", "json", "csv", "npy", "pgm", "png", "tif"] {
            let found = cells(&scratch, &format!("old/counts.{form}"), &count.to_string());
            assert_eq!(found, expected, "{form}");
        }
    }
    for (stem, rule) in [("wide", ">=70"), ("fractions", ">0.5")] {
        let [npy, tif] =
            ["npy", "tif"].map(|form| cells(&scratch, &format!("old/{stem}.{form}"), rule));
        assert!(npy == tif && npy.contains('0') && npy.contains('1'), "{stem}");
    }
}
