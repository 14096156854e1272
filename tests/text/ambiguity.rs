//! The notes and errors for text that could be read in two ways.

use crate::{cells, run_cells, run_squares, summary};

#[test]
fn clean_texts_get_no_note() {
    for text in [
        "1,0,0\n0,1,1\n",
        "a b c\n255 0 0\n",
        "[[1,0,0]]",
        r#"{"level": [[1,0,0]]}"#,
        "# mask\n*..\n",
        "* \n *\n",
        "[[true,false]]",
    ] {
        let run = run_cells(text, "");
        assert!(!run.text().is_empty());
        assert_eq!(run.stderr(), "", "{text:?}");
    }
    for text in ["0,0\n1,2\n", "x,y\n0,0\n1,1\n", "id,y,x\n0,0,0\n1,1,1\n", "(0,0), (1,1)"] {
        let run = run_squares(text, "");
        assert_eq!(run.json()["set"], 2);
        assert_eq!(run.stderr(), "", "{text:?}");
    }
}

#[test]
fn each_guess_gets_a_note() {
    for (text, note) in [
        ("2 1 0 2", "--set"),
        ("[[0,1,1,1,1,1,1,1,1,0,2]]", "--set"),
        ("0,1\n1,1\n", "--as points"),
        ("1,0,0\n0,,1\n", "line 2, column 2"),
        ("1,0,0\n0,1,\n", "line 2, column 3"),
        ("[[1,0,null]]", "--nodata nan"),
        ("My board\n1,0,0\n", "\"My board\""),
        (",0,1,2\n0,1,0,0\n1,0,1,1\n", "first column"),
        ("0,1,2\n1,0,0\n0,1,1\n", "header"),
        ("*\n *\n", "2x2"),
        ("* . .\n", "spaces"),
        ("*..\n\n...\n", "line 2 is blank"),
        ("1 0 0\n\n0 0 0\n", "line 2 is blank"),
        ("#...#\n#SE.#\n#...#\n", "line 2 was skipped"),
        ("1 3\n*..\n1 2\n..\n0 0\n", "only the first"),
        ("[[1,0,0]]\n[[0,0,0]]\n", "only the first"),
        ("a = [[1,0,0]]\nb = [[0,0,0]]\n", "only the first"),
        (r#"{"board": [[1,0,0]], "answer": [[0,1,0]]}"#, "only the first"),
        ("a = np.array([[1,0,0]])\nb = np.array([[0,0,0]])\n", "only the first"),
        (r#"{"level": {"board": [[1,0,0]]}}"#, "the key \"board\""),
        (r#"{"board": [], "answer": [[0,1,0]]}"#, "the key \"answer\""),
        ("[1,0,0]", "one row"),
        ("row,col\n0,0\n", "column 2 was read as x"),
        ("x,y,mine\n0,0,1\n1,0,0\n", "\"mine\""),
    ] {
        let run = run_cells(text, "");
        assert!(!run.text().is_empty());
        assert!(run.stderr().contains(note), "{text:?}: {}", run.stderr());
    }
}

#[test]
fn the_option_in_a_note_settles_it() {
    for (text, options) in [
        ("2 1 0 2", "--set nonzero"),
        ("2 1 0 1", "--nodata 2"),
        ("0,1\n1,1\n", "--as board"),
        ("1,,0\n", "--nodata nan"),
        ("2x2\n*\n *\n", ""),
    ] {
        let notes = run_cells(text, options).stderr();
        let about_the_input = notes.lines().find(|note| !note.contains("standard output:"));
        assert_eq!(about_the_input, None, "{text:?}");
    }
}

#[test]
fn two_columns_are_points_to_squares_and_a_board_to_count() {
    for text in ["0,0\n0,1\n1,0\n1,1\n", "0 0\n0 1\n1 0\n1 1\n", "[[0,0],[0,1],[1,0],[1,1]]"] {
        assert_eq!(summary(text, ""), "2×2 at [0,0]: 4 set, 1 squares");
        assert!(run_squares(text, "").stderr().contains("--as board"));
        assert_eq!(summary(text, "--as board"), "2×4 at [0,0]: 4 set, 0 squares");
        assert_eq!(cells(text, ""), "00/01/10/11");
        assert_eq!(cells(text, "--as points"), "11/11");
    }
    for text in ["0,0\n2,1\n", "[[0,0],[2,1]]"] {
        run_cells(text, "").fails_with(&["--as points", "--as board"]);
        assert_eq!(cells(text, "--as board"), "00/11");
        assert_eq!(cells(text, "--as points"), "100/001");
    }
    for text in ["[[true,true],[true,true]]", "TRUE,TRUE\nTRUE,TRUE\n", "11\n11\n"] {
        assert_eq!(summary(text, ""), "2×2 at [0,0]: 4 set, 1 squares");
    }
    assert_eq!(cells("x,y\n0,1\n", "--as board"), "01");
}

#[test]
fn a_kind_that_the_text_cannot_be_is_refused() {
    run_cells("*.\n.*\n", "--as points").fails_with(&["drawing", "--as points"]);
    run_cells("1,2,3\n", "--as points").fails_with(&["line 1", "two columns"]);
    run_cells("[[1,2,3]]", "--as points").fails_with(&["line 1", "has 3"]);
    run_cells("{\"x\":1,\"y\":2}", "--as board").fails_with(&["--as board"]);
}
