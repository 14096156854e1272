//! Damaged text gets one line that names the place and the cause.

use crate::{Run, Scratch, run_cells, run_squares};

#[track_caller]
fn each_fails(run: impl Fn(&str) -> Run, cases: &[(&str, &str, &str)]) {
    for (text, place, cause) in cases {
        let run = run(text);
        let message = run.stderr();
        let last = message.lines().last().unwrap_or_default();
        assert_eq!(run.0.status.code(), Some(2), "{text:?}: {message}");
        assert!(last.contains(place) && last.contains(cause), "{text:?}: {message}");
    }
}

#[test]
fn damaged_tables() {
    each_fails(
        |text| run_cells(text, ""),
        &[
            ("1,0,0\n0,1\n", "line 2", "2 wide"),
            ("1,0\n0,1,1\n", "line 2", "3 wide"),
            ("1,0,0,\n0,1,\n", "line 2", "2 wide"),
            ("1 1 1\n1 1\n", "line 2", "2 wide"),
            ("1,0,0\n0,q,1\n", "line 2, column 2", "\"q\""),
            ("1,0,0\n0,x,1\n", "line 2, column 2", "among numbers"),
            ("about 1,0,1\n0,1,1\n1,1,1\n", "line 1, column 1", "about 1"),
            ("#DIV/0!,0,0\n0,1,1\n", "line 1, column 1", "#DIV/0!"),
            ("1,0,0\n#REF!,1,1\n", "line 2, column 1", "#REF!"),
            ("1,0,0\n0,\"1,1\n", "line 2", "never closed"),
            ("3 3\n1 0 0\n0 1 1\n", "line 1", "2 tall"),
            ("Dear reader,\nthis is a letter.\n", "line 1", "Dear reader"),
            ("", "standard input", "empty"),
        ],
    );
}

#[test]
fn damaged_drawings() {
    each_fails(
        |text| run_cells(text, ""),
        &[
            ("*..\n.*\n", "line 2", "2 wide"),
            ("010\n01\n", "line 2", "2 wide"),
            ("*..\n.o.\n", "line 2, column 2", "\"o\""),
            (".o.\n*..\n", "line 1, column 2", "\"o\""),
            ("#o#\n#.#\n", "line 1, column 2", "\"o\""),
            ("#.#\n#o#\n", "line 2, column 2", "\"o\""),
            (".ab.\n*...\n", "line 1, column 2", "\"a\""),
            ("010\n020\n", "line 2, column 2", "\"2\""),
            ("021\n010\n", "line 1, column 2", "\"2\""),
            ("*..\n.█.\n", "line 2, column 2", "█"),
            ("3 3\n*..\n...\n", "line 1", "2 tall"),
            ("1 3\n*..\n...\n", "line 1", "2 tall"),
            ("2000000000 2000000000\n*\n", "line 1", "1 tall"),
            ("1 2000000000\n* *\n", "line 1", "3 wide"),
        ],
    );
}

#[test]
fn damaged_brackets() {
    let deep = "[".repeat(100_000);
    let deep_key = format!("[{{\"x\":1,\"y\":1,\"z\":{deep}");
    each_fails(
        |text| run_cells(text, ""),
        &[
            ("[[1,0,0],[0,1]]", "line 1, column 10", "2 wide"),
            ("[\"* \",\n\"*\"]", "line 2", "1 wide"),
            ("[[1,0,0],\n[0,1", "line 2, column 1", "never closed"),
            ("[[1,0,0],\n[0,1,1]", "line 1, column 1", "never closed"),
            ("[\"*..\", \".*", "column 9", "never closed"),
            ("[[1,0,0]]]", "column 10", "closes nothing"),
            ("[[1,0,0)]", "column 8", "does not match"),
            ("[[1,0,0]] 1", "column 11", "the end"),
            ("np.array([[1,0,0]]).T", "column 20", "\".T\""),
            ("[[[1,0],[0,1]]]", "column 3", "dimensions"),
            (&deep, "column 3", "dimensions"),
            (&deep_key, "line 1", "nested"),
            ("[[1,,0]]", "column 5", "a comma"),
            ("[[1,0 0]]", "column 7", "a comma"),
            ("[[1,0,0],,[1,0,0]]", "column 10", "a comma"),
            ("[[1,0,0],null]", "column 10", "null"),
            ("[[1,0,yes]]", "column 7", "yes"),
            ("[[1 0 ... 0 1]]", "column 7", "left out"),
            ("[[1 0 0]\n ...\n [0 0 1]]", "line 2", "left out"),
            ("[\"*.?\"]", "column 5", "\"?\""),
            ("{\"x\":[1,2],\"y\":[3,4]}", "line 1", "a number"),
            ("{\"name\":\"a\"}", "line 1", "no \"x\""),
        ],
    );
}

#[test]
fn damaged_points() {
    each_fails(
        |text| run_squares(text, ""),
        &[
            ("x,y\n1,2\n3\n", "line 3, column 2", "missing"),
            ("x,y\n,2\n", "line 2, column 1", "missing"),
            ("x,y\na,b\n1,2\n", "line 2, column 1", "\"a\""),
            ("a,2\n1,2\n", "line 1, column 1", "\"a\""),
            ("0,0\n1,x\n", "line 2, column 2", "\"x\""),
            ("1,2\n3\n", "line 2", "missing"),
            ("x,y\n1,234,5\n", "line 2", "has 3"),
            ("x;y\n1.000;5\n", "line 2, column 1", "thousands"),
            ("id x y z\n1 2 3 4\n2 3 4\n", "line 3", "has 3"),
            ("id,x\n1,2\n", "line 1", "not y"),
            ("x,y,X\n1,2,3\n", "line 1", "same coordinate"),
            ("n,x,y\n\"a,1,2\nb,3,4\n\"c,5,6\n", "line 2", "never closed"),
            ("3\n1 2\n3 4\n", "line 1", "3 rows"),
            ("[[1,2],\n[3,4,5]]", "line 2", "has 3"),
            ("{\"x\":1,\"y\":2}\n{\"x\":1}\n", "line 2", "no \"y\""),
            ("{\"x\":1,\"y\":2,\"x\":3}", "line 1", "twice"),
        ],
    );
}

#[test]
fn binary_junk_names_its_file() {
    let junk: Vec<u8> =
        (0..5000_u32).map(|index| (index.wrapping_mul(2_654_435_761) >> 13) as u8).collect();
    Scratch::new()
        .write("junk.bin", junk)
        .run("count junk.bin")
        .fails_with(&["junk.bin", "neither text"]);
}

#[test]
fn labelled_coordinates_are_not_taken_for_a_header() {
    for text in ["x=0,y=0\nx=0,y=1\n", "x=0 y=0\nx=0 y=1\n", "x: 0, y: 0\nx: 0, y: 1\n"] {
        crate::run_squares(text, "").fails_with(&["line 1"]);
    }
}

#[test]
fn utf_16_needs_a_byte_order_mark() {
    for text in ["1,0,0\n0,1,1\n", "*..\n.**\n", "[[1,0,0]]", "1", "地图\nx,y\n3,4\n"] {
        for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
            let bytes = Vec::from_iter(text.encode_utf16().flat_map(to_bytes));
            run_cells(bytes, "").fails_with(&["standard input", "UTF-16", "byte-order mark"]);
        }
    }
}

#[test]
fn unsupported_syntax_in_brackets() {
    each_fails(
        |text| run_cells(text, ""),
        &[
            ("let board = vec![vec![1,0,0], vec![0,1,1]];", "line 1", "vec!"),
            ("int[][] board = new int[][] {{1,0,0},{0,1,1}};", "line 1", "int[][]"),
            ("int board[2][3] = { {1,0,0}, /* next\nrow */ {0,1,1} };", "column 30", "/*"),
            (r#"{"n":1, /* "old":[[1]], */ "new":[[0]]}"#, "column 9", "/*"),
            ("tensor([[1, 0, 0],\n[0, 1, 1]])", "line 1, column 1", "tensor"),
            ("[array([1, 0, 0], dtype=uint8), array([0, 1, 1], dtype=uint8)]", "column 2", "array"),
            ("[(np.int64(3), np.int64(4))]", "column 3", "np.int64"),
            ("[[np.True_, np.False_]]", "column 3", "np.True_"),
            ("[Point(x=3, y=4)]", "column 2", "Point"),
            ("np.array([[1,0,0]] * 3)", "column 20", "\"*\""),
            ("np.array([[1,0,0]], [0,1,1])", "column 21", "\"[\""),
            ("A = [\n1 0 0\n0 1 1\n]", "line 3", "semicolon"),
            ("A = [\n1, 0, 0\n0, 1, 1\n]", "line 3", "semicolon"),
            ("board: [[1,0,0],[0,1,1]]", "line 1", "board:"),
            ("[\u{2018}*..\u{2019}, \u{2018}.**\u{2019}]", "line 1", "\"[\""),
            (r#"[["id","y","x"],[0,4,3]]"#, "column 3", "\"id\""),
            (r#"{"x":0,"y":0,"points":[{"x":3,"y":4}]}"#, "line 1", "could be a point"),
            (r#"{"x":0,"y":0,"grid":[[1,0,0]]}"#, "line 1", "could be a point"),
        ],
    );
    run_cells(r#"[["b","a"],[4,3]]"#, "--columns a,b").fails_with(&["column 3", "\"b\""]);
}

#[test]
fn unsupported_syntax_in_tables_and_size_lines() {
    each_fails(
        |text| run_squares(text, ""),
        &[
            ("y\\x,0,1,2\n0,1,0,0\n1,0,1,1\n", "line 1, column 1", "not a number"),
            ("x,y\n'3','4'\n", "line 2, column 1", "'3'"),
            ("2,3\n*..\n.**\n", "line 2", "*.."),
            ("2,3\n100\n011\n", "line 2", "missing"),
            ("3×2\n*..\n.**\n", "line 1", "not a cell"),
        ],
    );
}
