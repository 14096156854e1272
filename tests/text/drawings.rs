//! Boards of one character a cell.

use crate::{Scratch, cells};

#[track_caller]
fn each_gives(cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        assert_eq!(cells(text, ""), *expected, "{text:?}");
    }
}

#[test]
fn every_mark() {
    each_gives(&[
        ("*xX#1\n.-0..\n", "11111/00000"),
        ("x.-\n0 #\n", "100/001"),
        ("100\n011\n", "100/011"),
        ("#..\n.##\n", "100/011"),
        ("---\n-x-\n---\n", "000/010/000"),
        ("###\n# #\n###\n", "111/101/111"),
        ("1.1\n.1.\n", "101/010"),
        ("111\n1 1\n111\n", "111/101/111"),
        (" 1\n1 1\n", "010/101"),
        ("10\n11\n", "10/11"),
        ("1x1\n.x.\n", "111/010"),
        ("*\n", "1"),
        ("#\n", "1"),
        ("   \n   \n", "000/000"),
    ]);
}

#[test]
fn spaces_that_an_editor_cut() {
    each_gives(&[
        ("*\n *\n  *\n", "100/010/001"),
        ("\n *\n\n  *\n\n", "000/010/000/001"),
        ("\n * \n*  \n", "010/100"),
        ("   \n * \n   \n", "000/010/000"),
        ("3 4\n\n *\n\n", "0000/0100/0000"),
        ("4x2\n*\n *\n\n\n\n", "1000/0100"),
    ]);
}

#[test]
fn rows_may_grow_past_any_width_so_far() {
    let widths = [1, 64, 0, 65, 3, 129, 700, 2];
    let text: String = widths.iter().map(|&width| "*".repeat(width) + "\n").collect();
    for (options, [mine, rest]) in
        [("", ["1", "0"]), ("--invert", ["0", "1"]), ("--nodata 0", ["1", "?"])]
    {
        let rows = widths.map(|width| mine.repeat(width) + &rest.repeat(700 - width));
        assert_eq!(cells(&text, options), rows.join("/"), "{options}");
    }
}

#[test]
fn what_people_put_around_a_drawing() {
    for text in [
        "2 3\n*..\n.**\n",
        "3 2\n*..\n.**\n",
        "3x2\n#..\n.##\n",
        "2 3\n100\n011\n",
        "Level 3\n#\n ##\n",
        "2\n*..\n.**\n",
        "2 3\n*..\n.**\n0 0\n",
        "Level 3: the bridge\n\n*..\n.**\n",
        "Easy\n----\n*..\n.**\n",
        "#\n# a board\n#\n*\n **\n",
        "# a board\n#..\n# its last row\n.##\n",
        "// top\n2 3\n*..\n.**\n// end\n",
        "```\n*..\n.**\n```\n",
        "*.. \n   \n.**  \n",
        "    *..\n    .**\n",
        "* . .\n. * *\n",
        "2 3\n# . .\n. # #\n",
    ] {
        assert_eq!(cells(text, ""), "100/011", "{text:?}");
    }
    each_gives(&[("2 3\n###\n#.#\n", "111/101"), ("2 2\n10\n01\n", "10/01"), ("1 1\n*\n", "1")]);
    assert_eq!(cells(format!("10 10\n *{}", "\n".repeat(10)), "").len(), 109);
    let ten = "*.........\n".repeat(10);
    for size in ["10", "10 10", "10x10"] {
        assert_eq!(cells(format!("{size}\n{ten}"), ""), ["1000000000"; 10].join("/"), "{size}");
    }
}

#[test]
fn strings_come_back_as_a_game() {
    let game = |text| Scratch::new().pipe("count - --to game", text).text();
    assert_eq!(game("[]"), "");
    assert_eq!(game(r#"[""]"#), "\n");
    assert_eq!(game(r#"["  ", "  "]"#), "  \n  \n");
    assert_eq!(game(r#"["*    *"]"#), "*1  1*\n");
    assert_eq!(game(r#"[" ", "*", " ", " "]"#), "1\n*\n1\n \n");
}
