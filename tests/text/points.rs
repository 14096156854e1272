//! Lists of points.

use crate::{cells, encodings, run_squares, summary};

/// (-1,5), (0,5), (-1,6), (0,6) and (10,6).
const POINTS: &str = "12×2 at [-1,5]: 5 set, 1 squares";

/// Writes the points with `X` and `Y` of `each` replaced.
fn listed(before: &str, each: &str, between: &str, after: &str) -> String {
    let points = [("-1", "5"), ("0", "5"), ("-1", "6"), ("0", "6"), ("10", "6")].iter().enumerate();
    let write = |(index, (x, y)): (usize, &(&str, &str))| {
        each.replace('X', x).replace('Y', y).replace('N', &index.to_string())
    };
    format!("{before}{}{after}", Vec::from_iter(points.map(write)).join(between))
}

#[test]
fn in_brackets() {
    for (before, each, between, after) in [
        ("[", "[X,Y]", ",", "]"),
        ("[\n", "  [\n    X,\n    Y\n  ]", ",\n", ",\n]\n"),
        ("", "[X,Y]", ", ", ""),
        ("", "[X, Y]", "\n", "\n"),
        ("", "(X,Y)", " ", ""),
        ("x, y\n", "(X, Y)", ",\n", ","),
        ("points = {", "(X, Y)", ", ", "}"),
        ("[", "[X Y]", "\n ", "]"),
        ("[", "X Y", "; ", "]"),
        ("[", "[X.0,Ye0]", ",", "]"),
        ("", "[\"X\",\"Y\"]", "\n", ""),
        ("[", r#"{"x":X,"y":Y}"#, ",", "]"),
        ("[", r#"{"y":"Y","name":"a \"b\" [c","x":X}"#, ",", "]"),
        ("", r#"{"tags":[[1],{"x":99}],"y":Y,"x":X}"#, "\n", "\n"),
        ("const points = [", "{x: X, y: Y,}", ", ", "];"),
        ("[", "{'row': Y, 'col': X}", ", ", "]"),
        (r#"{"name":"a","points":["#, r#"{"x":X,"y":Y}"#, ",", "]}"),
        (r#"{"type":"MultiPoint","coordinates":["#, "[X,Y]", ",", "]}"),
    ] {
        let text = listed(before, each, between, after);
        assert_eq!(summary(&text, ""), POINTS, "{text:?}");
    }
}

#[test]
fn in_columns() {
    for (before, each, after) in [
        ("", "X,Y", ""),
        ("", "X Y", ""),
        ("", "  X \t Y ", ""),
        ("", "X\tY", ""),
        ("", "X;Y;", ";;\n"),
        ("", "X, Y,", ""),
        ("", "X,Y\n", "# the end\n"),
        ("", "X,Y # point N, of 5", ""),
        ("", "\"X\",\"Y\"", ""),
        ("", "X.000000000000000000e+00 Y0e-1", ""),
        ("", "X,0;Y,00", ""),
        ("5\n", "X Y", ""),
        ("x,y\n", "X,Y", ""),
        ("x y\n", "X,Y", ""),
        ("east,north\n", "X,Y", ""),
        ("Y ; X \n", "Y;X", ""),
        ("\"y\",\"x\"\n", "Y,X", ""),
        ("# y x\n", "Y X", ""),
        ("row,col\n", "Y,X", ""),
        ("row,column\n", "Y,X", ""),
        ("# lat long\n", "Y X", ""),
        ("ycoord,xcoord\n", "Y,X", ""),
        ("decimalLatitude,decimalLongitude\n", "Y,X", ""),
        ("id,pos_y,X (px)\n", "N,Y,X", ""),
        ("x_error,y,x\n", "0.5,Y,X", ""),
        ("Points x, y of the survey\nBy: us\n\nValues,,\nid,y,x\n", "N,Y,X", ""),
        ("Where x and y meet\n", "X Y", ""),
        ("name,x,y,note\n", "\"a, \"\"b\"\"\n1,2,3\",X,Y,it's 5\" tall", ""),
        ("colour,x,y\n", "#ff000N,X,Y", ""),
        ("#,x,y\n", "N,X,Y", ""),
        ("x,y,note\n", "X,Y", ""),
        ("name\tx\ty\n", "Le Havre\tX\tY", ""),
        ("name,x,y\n", "pN,X,Y", "Total,8,28\n"),
        ("name,x,y\n", "pN,X,Y", "Grand Total,8,28\n"),
        (",x,y\n", "N,X,Y", ""),
        (",0,1\n", "N,X,Y", ""),
        ("    x  y\n", "N  X  Y", ""),
        ("| y | x |\n|---|---|\n", "| Y | X |", ""),
    ] {
        let text = listed(before, each, "\n", &format!("\n{after}"));
        assert_eq!(summary(&text, ""), POINTS, "{text:?}");
    }
    assert_eq!(summary(listed("", "X,Y", "\n", "").replace('-', "\u{2212}"), ""), POINTS);
}

#[test]
fn every_encoding_and_line_end() {
    for text in [listed("y,x\n", "Y,X", "\n", "\n"), listed("", "{\"x\":X,\"y\":Y}", "\n", "\n")] {
        for bytes in encodings(&text) {
            assert_eq!(summary(&bytes, ""), POINTS, "{bytes:?}");
        }
    }
}

#[test]
fn coordinates_are_exact() {
    for (text, x) in [
        ("9007199254740993", 9_007_199_254_740_993),
        ("9007199254740993.0", 9_007_199_254_740_993),
        ("9.007199254740993E+15", 9_007_199_254_740_993),
        ("9223372036854775807", i64::MAX),
        ("-9223372036854775808", i64::MIN),
        ("1e3", 1000),
        ("+0000000000000000000000012", 12),
        ("1200e-2", 12),
        ("0e99999999999999999999", 0),
    ] {
        for form in ["X,7\n# so that the line is not the last\n", "[[X,7]]", "{\"x\":X,\"y\":7}"] {
            let found = summary(form.replace('X', text), "");
            assert_eq!(found, format!("1×1 at [{x},7]: 1 set, 0 squares"), "{text} in {form}");
        }
    }
}

#[test]
fn other_numbers_are_refused_with_their_line() {
    for (text, cause) in [
        ("0.5", "not a whole number"),
        ("1e-1", "not a whole number"),
        ("4.0000000000000000000001", "not a whole number"),
        ("9223372036854775808", "64-bit"),
        ("-9223372036854775809", "64-bit"),
        ("18446744073709551617", "64-bit"),
        ("1e99999999999999999999", "64-bit"),
        ("NaN", "not a number"),
        ("inf", "not a number"),
        ("null", "not a number"),
    ] {
        for form in
            ["x,y\nX,7\n12345,12345\n", "\nX,7\n3,4\n", "[[3,4],\n[X,7]]", "\n{\"x\":X,\"y\":7}"]
        {
            run_squares(form.replace('X', text), "").fails_with(&["line 2,", text, cause]);
        }
    }
}

#[test]
fn no_points() {
    for text in ["", "\n", "[]", "x,y\n", "id,x,y\n,,\n", "# none\n", "{\"points\": []}"] {
        assert_eq!(summary(text, ""), "0×0 at [0,0]: 0 set, 0 squares", "{text:?}");
    }
}

#[test]
fn count_takes_points_that_can_be_nothing_else() {
    for text in ["x,y\n5,5\n7,6\n", "(5,5), (7,6)", r#"[{"x":5,"y":5},{"x":7,"y":6}]"#] {
        assert_eq!(cells(text, ""), "100/001", "{text:?}");
    }
}

#[test]
fn decimals_fall_in_cells_however_they_are_written() {
    let points = [["0.3", "-0.1"], ["0.4", "-0.05"], ["0.39999", "0"], ["4e-1", "0.0999"]];
    let rows = |row: fn(&str, &str) -> String| points.map(|[x, y]| row(x, y)).concat();
    for (text, options) in [
        (rows(|x, y| format!("{x},{y}\n")), ""),
        (format!("x;y\n{}", rows(|x, y| format!("{x};{y}\n").replace('.', ","))), ""),
        (format!("Latitude,Longitude,ele\n{}", rows(|x, y| format!("{y},{x},3.5\n"))), ""),
        (
            format!("A survey\nname,E,N\n{}", rows(|x, y| format!("\"a, b\",{x},{y}\n"))),
            "--columns e,n",
        ),
        (format!("name N E\n{}", rows(|x, y| format!("oak {y} {x}\n"))), "--columns 3,2"),
        (rows(|x, y| format!("{x}\t{y}\t7\n")), "--columns 1,2"),
        (format!("[{}]", rows(|x, y| format!("[7,{x},{y}],"))), "--columns 2,3"),
        (rows(|x, y| format!("{{\"lat\":{y},\"lng\":{x}}}\n")), ""),
        (rows(|x, y| format!("{{\"u\":{x},\"v\":{y},\"x\":0}}\n")), "--columns u,v"),
    ] {
        for saved in encodings(&text) {
            let found = summary(saved, &format!("--cell 0.1 {options}"));
            assert_eq!(found, "2×2 at [3,-1]: 4 set, 1 squares", "{text}");
        }
    }
}

#[test]
fn a_list_of_places_is_no_board() {
    let track = "latitude,longitude,ele\n52.52,13.40,34.5\n52.53,13.41,35.0\n";
    crate::run_cells(track, "").fails_with(&["line 2", "--cell"]);
    crate::run_cells(track, "--columns lat,lon").fails_with(&["\"lat\"", "--columns"]);
    crate::run_cells(track, "--cell 1 --as board").fails_with(&["--cell is for points"]);
    crate::run_cells(track, "--cell 0").fails_with(&["positive"]);
    let triples: String = (0..20).map(|x| format!("{x} 5 1\n")).collect();
    assert!(crate::run_cells(&triples, "--set 1").stderr().contains("--columns 1,2"));
    assert_eq!(crate::run_cells(&triples, "--set 1 --as board").stderr(), "");
}
