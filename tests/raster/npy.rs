use crate::cells::{cells, noted, refused};
use crate::common::Scratch;
use crate::fixtures::{Band, npy, npy_of};

#[test]
fn fortran_order_is_not_transposed() {
    let file = npy("|b1", true, "(2, 3)", &[1, 0, 1, 0, 0, 0]);
    assert_eq!(Scratch::new().pipe("count -", file).text(), "1 1 1\n2 2 1\n");
}

#[test]
fn both_orders_give_the_same_board() {
    for (width, height) in [(1, 9), (9, 1), (3, 70_000), (70_000, 3), (63, 65), (130, 129)] {
        let band = Band::random(width, height, &[0, 3, 100]);
        for (dtype, by_columns) in [("|u1", true), (">i2", true), ("<u4", false)] {
            let read = cells(npy_of(&band, dtype, by_columns), "--set 3 --nodata 100 --as board");
            assert!(read == band.expect(3, Some(100)), "{width} × {height} {dtype}");
        }
    }
}

#[test]
fn headers_of_any_version_and_style_are_read() {
    let header = br#"{"shape":(1L,3L),"fortran_order":False,"descr":"|b1"}"#;
    for version in [2, 3] {
        let length = (header.len() as u32).to_le_bytes();
        let file = [&b"\x93NUMPY"[..], &[version, 0], &length, header, &[1, 0, 1]].concat();
        assert_eq!(cells(file, "--set light"), "101");
    }
}

#[test]
fn axes_of_length_one_are_dropped_and_the_leading_one_is_a_band() {
    for shape in ["(1, 2, 3)", "(2, 3, 1)", "(2, 1, 3)", "(1, 1, 2, 3, 1)"] {
        assert_eq!(cells(npy("|u1", false, shape, &[1, 0, 0, 0, 1, 1]), ""), "100/011", "{shape}");
    }
    let by_rows = npy("|u1", false, "(3, 2, 3)", &[[0; 6], [1, 0, 0, 0, 1, 1], [1; 6]].concat());
    let by_columns =
        npy("|u1", true, "(3, 2, 3)", [1, 0, 0, 1, 0, 1].map(|cell| [0, cell, 1]).as_flattened());
    for file in [by_rows, by_columns] {
        assert_eq!(cells(&file, "--band 2"), "100/011");
        assert_eq!(cells(&file, "--band 3"), "111/111");
    }
}

#[test]
fn points_with_decimals_come_from_any_two_columns() {
    let values = [[9.0, 0.3, -0.05], [9.0, 0.5, 0.0]];
    let doubles = Band::from_fn(3, 2, |x, y| f64::to_bits(values[y][x]));
    let singles = Band::from_fn(3, 2, |x, y| (values[y][x] as f32).to_bits().into());
    for file in [npy_of(&doubles, "<f8", false), npy_of(&singles, ">f4", true)] {
        assert_eq!(cells(&file, "--columns 2,3 --cell 0.1"), "100/001");
        refused(&file, "--columns 2,3", &["row 0", "--cell"]);
        refused(&file, "--columns 2,4", &["1 to 3"]);
    }
}

fn two_columns(points: &[[i64; 2]]) -> Band {
    Band::from_fn(2, points.len(), |x, y| points[y][x] as u64)
}

#[test]
fn points_stay_exact_in_either_order() {
    let far = 9_007_199_254_740_993;
    let mut points: Vec<_> = (0..40_000).map(|index| [index * 2, -7]).collect();
    points.extend([[far, -1], [far + 1, -1], [far, 0], [far + 1, 0]]);
    for (dtype, by_columns) in [("<i8", false), (">i8", true)] {
        let file = npy_of(&two_columns(&points), dtype, by_columns);
        let scratch = Scratch::new();
        assert_eq!(scratch.pipe("squares - --list squares.csv", file).text(), "1\n");
        assert_eq!(scratch.read("squares.csv"), format!("x,y\n{far},-1\n").as_bytes());
    }
}

#[test]
fn the_command_or_as_decides_what_two_columns_are() {
    let corners = npy_of(&two_columns(&[[0, 0], [0, 1], [1, 0], [1, 1]]), "<i4", false);
    let run = Scratch::new().pipe("squares -", &corners);
    assert_eq!(run.text(), "1\n");
    assert!(run.stderr().contains("--as board"));
    assert_eq!(cells(&corners, ""), "00/01/10/11");
    noted(&corners, "", &["--as points"]);
    noted(&corners, "--as board", &[]);

    let larger = npy_of(&two_columns(&[[0, 0], [2, 1]]), "<i4", false);
    refused(&larger, "", &["--as"]);
    assert_eq!(cells(&larger, "--as points"), "100/001");
    assert_eq!(cells(&larger, "--as board"), "00/11");

    let booleans = npy("|b1", false, "(3, 2)", &[1; 6]);
    assert_eq!(Scratch::new().pipe("squares -", booleans).text(), "2\n");
}

#[test]
fn coordinates_must_be_whole_and_within_i64() {
    for wrong in [0.5, f64::NAN, 2_f64.powi(63)] {
        let band = Band::from_fn(2, 2, |x, y| if x + y == 2 { wrong } else { -3.0 }.to_bits());
        refused(npy_of(&band, "<f8", false), "--as points", &["row 1", "whole number"]);
    }
    refused(npy_of(&Band::row(&[0, 1 << 63]), "<u8", false), "--as points", &["row 0", "i64"]);
}

#[test]
fn empty_arrays_hold_nothing() {
    for shape in ["(0,)", "(0, 2)", "(0, 0)", "(4, 0)"] {
        assert_eq!(Scratch::new().pipe("squares -", npy("<f8", true, shape, &[])).text(), "0\n");
    }
}

#[test]
fn a_second_array_is_noted() {
    noted(npy("|u1", false, "(1, 1)", &[1]).repeat(2), "", &["only the first"]);
}

#[test]
fn bad_arrays_are_refused() {
    refused(npy("|u1", false, "(2, 2, 2)", &[1; 8]), "", &["3-D", "--band"]);
    refused(npy("|u1", false, "(2, 2, 2)", &[1; 8]), "--band 3", &["2 slices"]);
    refused(npy("|u1", false, "(3,)", &[1; 3]), "", &["1-D"]);
    refused(npy("|O", false, "(1, 1)", &[1]), "", &["objects"]);
    refused(npy("<c8", false, "(1, 1)", &[1; 8]), "", &["complex"]);
    refused(npy("|u1", false, &"(".repeat(50_000), &[]), "", &["shape"]);
    refused(npy("|u1", false, "(1, 3)", &[1; 3]), "--as points", &["3 columns"]);
    refused(npy("|u1", false, "(1, 3)", &[1; 6]), "", &["goes on"]);
    for by_columns in [false, true] {
        refused(npy("<f8", by_columns, "(1000000000, 1000000000)", &[1]), "", &["cut off"]);
        refused(npy("<i8", by_columns, "(100000000000, 2)", &[9]), "--as points", &["cut off"]);
    }
    refused(b"\x93NUMPY\x02\0\xff\xff\xff\xff", "", &["header"]);
}

#[test]
fn a_third_column_may_say_which_rows_are_points() {
    let table = Band::from_fn(3, 20, |x, y| [y as u64 / 2, y as u64 % 2, u64::from(y < 6) * 7][x]);
    let scratch = crate::common::Scratch::new();
    for (dtype, by_columns) in [("<i4", false), (">u2", true)] {
        scratch.write("t.npy", npy_of(&table, dtype, by_columns));
        scratch.run("squares t.npy").fails_with(&["--columns 1,2", "--as board"]);
        assert_eq!(scratch.run("squares t.npy --columns 1,2").text(), "9\n");
        assert_eq!(scratch.run("squares t.npy --columns 1,2,3").text(), "2\n");
        assert_eq!(scratch.run("squares t.npy --columns 1,2,3 --set 0").text(), "6\n");
    }
}
