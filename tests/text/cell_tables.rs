//! Tables whose rows have a value besides x and y.

use crate::{encodings, run_cells, run_squares, summary};

const TWO_POINTS: &str = "3×2 at [5,1]: 2 set, 0 squares";

#[test]
fn a_value_column_says_which_rows_are_points() {
    for (text, columns) in [
        ("x,y,mine\n5,1,1\n6,1,0\n7,2,2\n9,9,\n", "x,y,mine"),
        ("mine;y;x\ntrue;1;5\nFALSE;1;6\n\"0,5\";2;7\n", "x,y,mine"),
        ("5 1 1\n6 1 0\n7 2 -3\n8 8 nan\n", "1,2,3"),
        ("[[5,1,1],[6,1,0],[7,2,true],[9,9,null]]\n", "1,2,3"),
        (r#"[{"x":5,"y":1,"v":1},{"v":0,"x":6,"y":1},{"x":7,"y":2,"v":1},{"x":9,"y":9}]"#, "x,y,v"),
    ] {
        for saved in encodings(text) {
            assert_eq!(summary(saved, &format!("--columns {columns}")), TWO_POINTS, "{text}");
        }
    }
    let classes = "x,y,class\n5,1,41\n6,1,11\n7,2,43\n9,9,42\n";
    assert_eq!(summary(classes, "--columns x,y,class --set 41-43 --nodata 42"), TWO_POINTS);
    run_squares("x,y,class\n5,1,oak\n", "--columns x,y,class").fails_with(&["line 2", "\"oak\""]);
    assert!(run_squares(classes, "--columns x,y,class --set 7").stderr().contains("no row is set"));
    run_squares(classes, "--columns x,y,kind").fails_with(&["\"kind\""]);
    run_squares(classes, "--columns x,y,class --set dark").fails_with(&["--set"]);
    run_cells(classes, "--columns x,y,class --set 41 --set 43").fails_with(&["one --set"]);
}

#[test]
fn rules_on_points_are_never_ignored() {
    for options in ["--set 1", "--nodata 0", "--set 1 --columns x,y"] {
        run_squares("x,y,v\n5,1,3\n7,2,4\n", options).fails_with(&["--columns X,Y,VALUE"]);
    }
}

#[test]
fn a_table_of_all_cells_asks_for_its_flag() {
    let table = "x,y,mine\n0,0,1\n0,1,0\n1,0,0\n1,1,0\n";
    run_squares(table, "").fails_with(&["\"mine\"", "--columns 1,2,3", "--columns 1,2"]);
    assert_eq!(summary(table, "--columns 1,2"), "2×2 at [0,0]: 4 set, 1 squares");
}

#[test]
fn a_long_table_of_three_columns_asks_what_it_is() {
    let rows = |value: u8| String::from_iter((0..16).map(|x| format!("{},1,{value}\n", x % 2)));
    run_squares(rows(7), "").fails_with(&["--columns 1,2", "--as board"]);
    for (value, options) in [(7, "--as board"), (1, "")] {
        assert_eq!(summary(rows(value), options), "3×16 at [0,0]: 40 set, 15 squares");
    }
}

#[test]
fn a_quoted_line_break_may_stand_in_any_row() {
    for text in [
        "id,note,easting,northing\n1,\"a\nb\",5,1\n2,c,7,2\n",
        "id;\"a long\nnote\";x;y\n1;\"a\n\n3;4\";5;1\n2;c;7;2\n",
        "Boards of 12\" squares\nx,y\n5,1\n7,2\n",
    ] {
        for saved in encodings(text) {
            assert_eq!(summary(saved, ""), TWO_POINTS, "{text}");
        }
    }
}
