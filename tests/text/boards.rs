//! Boards in brackets and in tables.

use crate::{Scratch, cells, encodings, run_cells};

const BOARD: &str = "100/011";

#[track_caller]
fn all_give_the_board(texts: &[&str]) {
    for text in texts {
        assert_eq!(cells(text, ""), BOARD, "{text:?}");
    }
}

#[test]
fn json_and_its_relatives() {
    all_give_the_board(&[
        "[[true,false,false],[false,true,true]]",
        "[[True, False, FALSE], [false, TRUE, True],]",
        "[\n  [\n    1,\n    0,\n    0\n  ],\n  [\n    0,\n    1,\n    1\n  ]\n]\n",
        "[[1.0,0.0,-0],[0e0,1e0,10e-1]]",
        r#"[["1","0","0"],["0","1","1"]]"#,
        r#"[["*",".","."],[".","*","*"]]"#,
        r#"[["*"," "," "],[" ","*","*"]]"#,
        "[1,0,0]\n[0,1,1]\n",
        "((1, 0, 0), (0, 1, 1))",
        "[[1 0 0]\n [0 1 1]]",
        "[[1. 0.\n  0.]\n [0. 1.\n  1.]]",
        "A = [1 0 0; 0 1 1];",
        "array([[ True, False, False],\n       [False,  True,  True]])",
        "board = np.array([[1,0,0],[0,1,1]], dtype='bool')",
        "const board: number[][] = [[1,0,0], // top\n [0,1,1]];",
        "int board[2][3] = { {1,0,0}, {0,1,1} };",
        "board = np.array(\n    [[1,0,0], [0,1,1]],\n    dtype=bool,\n)",
        "A = [\n1, 0, 0;\n0, 1, 1\n]",
        "board =\n[[1,0,0],[0,1,1]]",
        "Input: board = [[1,0,0],[0,1,1]]",
        "# saved on Monday\n#####\n[[1,0,0],[0,1,1]]",
        "```json\n[[1,0,0],[0,1,1]]\n```\n",
        r#"{"size": [3, 2], "tags": ["easy"], "board": [[1,0,0],[0,1,1]], "by": {"id": 7}}"#,
        r#"["*  ", " **"]"#,
        "['x..', '.X#']",
        r#"["100","011"]"#,
        "\"*..\"\n\".**\"\n",
        r#"{"input": {"minefield": ["*  ", " **"]}}"#,
    ]);
}

#[test]
fn tables() {
    all_give_the_board(&[
        "1,0,0\n0,1,1\n",
        "1, 0, 0\n0 ,1 ,1\n",
        "1;0;0\n0;1;1\n",
        "1\t0\t0\n0\t1\t1\n",
        "1\t\t0\t\t0\n0\t\t1\t\t1\n",
        "1\t0\t0\n0 1 1\n",
        "1 0 0\n0 1 1\n",
        "   1   0   0 \n   0   1   1 \n",
        "1 0 0;\n0 1 1;\n",
        "1,0,0,\n0,1,1,\n,,,\n,,,\n",
        "1,0,0,\n0,1,1\n",
        "1,0,0\n\n   \n0,1,1\n",
        "\"1\",\"0\",\"0\"\n\"0\",\"1\",\"1\"\n",
        "TRUE,FALSE,false\nFalse,True,true\n",
        "1.000000000000000000e+00 0.0 0.\n.0 1.0 1e0\n",
        "1,0;0,0;0,0\n0,0;1,0;1,0\n",
        "1\u{a0}0\u{a0}0\n0 \u{ff11} 1\n",
        "sep=;\n1;0;0\n0;1;1\n",
        "# a mask\n1,0,0 # top, left\n// more\n0,1,1\n# end\n",
        "Field 7 report,,\n,,\n1,0,0\n0,1,1\n",
        "Board 1 (easy)\n1 0 0\n0 1 1\n",
        "2024-01-31\n1,0,0\n0,1,1\n",
        "a,b,c\n1,0,0\n0,1,1\n",
        "x1 x2 x3\n1 0 0\n0 1 1\n",
        "2 3\n1 0 0\n0 1 1\n",
        "3x2\n1,0,0\n0,1,1\n",
        "x,,\n,x,x\n",
        "#,.,.\n.,#,#\n",
        "| a | b | c |\n|---|---|---|\n| 1 | 0 | 0 |\n| 0 | 1 | 1 |\n",
    ]);
}

#[test]
fn labels_from_pandas_and_r_are_not_cells() {
    all_give_the_board(&[
        ",0,1,2\n0,1,0,0\n1,0,1,1\n",
        "0,1,2\n1,0,0\n0,1,1\n",
        "   0  1  2\n0  1  0  0\n1  0  1  1\n",
        ",A,B,C\nnorth,1,0,0\nsouth,0,1,1\n",
        "id,0,1,2\n0,1,0,0\n1,0,1,1\n",
        "Unnamed: 0,a,b,c\n0,1,0,0\n1,0,1,1\n",
        "id,a,b,c\n17,1,0,0\n4,0,1,1\n",
        "\"\",\"V1\",\"V2\",\"V3\"\n\"1\",1,0,0\n\"2\",0,1,1\n",
        "\"V1\" \"V2\" \"V3\"\n\"1\" 1 0 0\n\"2\" 0 1 1\n",
        ",,,\n,1,0,0\n,0,1,1\n",
    ]);
}

#[test]
fn lettered_columns_are_not_x_and_y() {
    let letters = Vec::from_iter(('A'..='Z').map(String::from)).join(",");
    assert_eq!(cells(format!("{letters}\n{}0\n", "1,".repeat(25)), ""), "1".repeat(25) + "0");
}

#[test]
fn every_encoding_and_line_end() {
    for text in ["[[1,0,0],\n[0,1,1]]\n", "1,0,0\n0,1,1\n", "*..\n.**\n", "*  \n **\n"] {
        for bytes in encodings(text) {
            assert_eq!(cells(&bytes, ""), BOARD, "{bytes:?}");
        }
    }
    assert_eq!(cells(b"R\xe9sum\xe9\n1,0,0\n0,1,1\n\x1a", ""), BOARD);
}

#[test]
fn narrow_and_empty_boards() {
    for (text, expected) in
        [("1\n0\n1\n", "1/0/1"), ("1.0\n0.0\n", "1/0"), ("0\n255\n", "0/1"), ("1", "1")]
    {
        assert_eq!(cells(text, ""), expected, "{text:?}");
    }
    for (text, width, height) in [
        ("[]", 0, 0),
        ("[\"\"]", 0, 1),
        ("[[],[]]", 0, 2),
        ("b = {\"any\":[]};", 0, 0),
        ("{\"board\":[]}", 0, 0),
    ] {
        let stats = Scratch::new().pipe("count - --stats=json", text).json();
        assert_eq!([&stats["width"], &stats["height"]], [width, height], "{text:?}");
    }
}

#[test]
fn only_brackets_are_answered_in_json() {
    let count = |text| Scratch::new().pipe("count -", text);
    let expected = serde_json::json!([[1, 2, 1], [2, 1, 1], [1, 1, 1]]);
    assert_eq!(
        count("[[true,false,false],[false,true,false],[false,false,false]]").json(),
        expected
    );
    assert_eq!(count("*..\n.*.\n...\n").text(), "1 2 1\n2 1 1\n1 1 1\n");
}

#[test]
fn rules_apply_to_every_form() {
    for text in ["2 1 0 2 nan -0.5", "[[2,1,0,2.0,null,-5e-1]]", "2,1,0,2,,-0.5"] {
        for (options, expected) in [
            ("", "110101"),
            ("--set 2", "100100"),
            ("--set 0,1", "011000"),
            ("--set <0.5", "001001"),
            ("--invert", "001000"),
            ("--set 2 --nodata 0", "10?100"),
            ("--nodata 2 --invert", "?01?00"),
            ("--nodata nan", "1101?1"),
        ] {
            assert_eq!(cells(text, options), expected, "{text:?} {options}");
        }
    }
    for text in ["*\n **\n", r#"["*  "," **"]"#, "[[true,false,false],[false,true,true]]"] {
        assert_eq!(cells(text, "--invert"), "011/100");
        assert_eq!(cells(text, "--set dark"), "011/100");
        assert_eq!(cells(text, "--nodata 0"), "1??/?11");
    }
    assert_eq!(cells("9007199254740993 9007199254740992 0", "--set 9007199254740993"), "100");
    run_cells("0 200 0", "--set light").fails_with(&["line 1, column 2", ">=128"]);
}

#[test]
fn empty_cells_keep_their_places() {
    assert_eq!(cells(",0,1\n,,\n1,0,\n", "--nodata nan"), "?01/???/10?");
    assert_eq!(cells("1\t\t\n\t1\t\n\t\t1\n", ""), "100/010/001");
    assert_eq!(cells(",,\n,x,\n\n,,\n", "--invert"), "111/101/111");
}

#[test]
fn a_blank_last_column_is_kept_under_a_name_or_in_a_frame() {
    assert_eq!(cells("a,b,c,d\n1,0,1,\n0,1,0,\n", ""), "1010/0100");
    assert_eq!(cells("a,b,c,\n1,0,1,\n0,1,0,\n", ""), "101/010");
    assert_eq!(cells("|x| | | |\n| |x| | |\n| | |x| |\n", ""), "1000/0100/0010");
}

#[test]
fn bare_separators_around_a_table_get_a_note() {
    for (text, line) in [(",,\n1,1,0\n1,1,1\n", "line 1 "), ("1,1,0\n1,1,1\n,,\n", "line 3 ")] {
        assert_eq!(cells(text, ""), "110/111");
        let note = run_cells(text, "").stderr();
        assert!(note.contains(line) && note.contains("only separators"), "{note}");
    }
}

#[test]
fn an_underlined_title_is_no_row() {
    for rule in ["=====", "-----", "=-==-"] {
        assert_eq!(cells(format!("Mines\n{rule}\n*....\n..*..\n"), ""), "10000/00100");
    }
}
