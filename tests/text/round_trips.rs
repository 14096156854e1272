//! What bitsweep writes as text, it reads back.

use crate::{Scratch, cells, summary};

#[test]
fn generated_boards() {
    let scratch = Scratch::new();
    for size in ["1x1", "1x9", "2x9", "3x3", "9x1", "131x7"] {
        for density in ["0", "0.4", "1"] {
            let generate = |format| {
                scratch
                    .run(&format!("generate {size} --density {density} --seed 3 --to {format}"))
                    .bytes()
            };
            let expected = cells(generate("pbm"), "");
            for format in ["text", "csv", "json"] {
                assert_eq!(cells(generate(format), ""), expected, "{size} {density} {format}");
            }
        }
    }
}

#[test]
fn grids_of_counts() {
    let scratch = Scratch::new();
    for size in ["1x40", "2x40", "70x9"] {
        scratch.run(&format!("generate {size} --density 0.6 --seed 5 -o board.pbm")).bytes();
        let count =
            |format| scratch.run(&format!("count board.pbm --radius 12 --to {format}")).bytes();
        let expected = cells(count("npy"), "--as board --set >=11");
        for format in ["text", "csv", "json"] {
            assert_eq!(cells(count(format), "--as board --set >=11"), expected, "{size} {format}");
        }
    }
}

#[test]
fn lists_of_squares() {
    let scratch = Scratch::new();
    scratch.pipe("squares - --list list.csv", "....\n.***\n.***\n.***\n").bytes();
    assert_eq!(summary(scratch.read("list.csv"), ""), "2×2 at [1,1]: 4 set, 1 squares");
    scratch.pipe("squares - --list none.csv", "*.\n").bytes();
    assert_eq!(summary(scratch.read("none.csv"), ""), "0×0 at [0,0]: 0 set, 0 squares");
}
