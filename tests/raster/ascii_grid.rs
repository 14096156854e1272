use crate::cells::{cells, noted, refused};
use crate::fixtures::{Band, Random};

fn grid(nodata: &str, values: &str) -> String {
    format!(
        "ncols 3\nnrows 2\nxllcorner 0\nyllcorner 0\ncellsize 30\nNODATA_value {nodata}\n{values}"
    )
}

#[test]
fn any_spacing_and_spelling_gives_the_same_board() {
    let mut random = Random(3);
    // The last size takes several reads.
    for (width, height) in [(1, 1), (2, 70), (65, 3), (900, 500)] {
        let band = Band::random(width, height, &[0, 1, 2]);
        let mut text =
            format!("NROWS\t{height}\r\n NCols  {width}\r\n\r\ndx 1\rdy 2\nnodata_value -9999\n");
        for &sample in &band.samples {
            let spellings =
                [["0", "-0.0", "0e5"], ["7", "+7,0", "0.7E1"], ["-9999", "-9999.0", "-9.999e3"]];
            text += spellings[sample as usize][random.below(3)];
            text += [" ", " ", "\t ", "\r\n", "\n"][random.below(5)];
        }
        assert!(cells(text.trim_end(), "--set 7") == band.expect(1, Some(2)), "{width} × {height}");
    }
}

#[test]
fn a_grid_may_be_utf_16() {
    let text = format!("\u{feff}{}", grid("-9", "1 0 -9\n0 1 1\n"));
    assert_eq!(cells(&text, ""), "10?/011");
    assert_eq!(
        cells(Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes)), ""),
        "10?/011"
    );
}

#[test]
fn nodata_matches_in_the_type_that_gdal_gives_the_grid() {
    let floats = grid("-3.40282e+38", "1 0 -3.4028234663852886e+38 -1e30 1 -3.40282e+38");
    assert_eq!(cells(floats, ""), "10?/11?");
    let integers = grid("2147483647", "1 0 2147483647 2147483646 1 1");
    assert_eq!(cells(&integers, ""), "10?/111");
    assert_eq!(cells(&integers, "--nodata none"), "101/111");
    assert_eq!(cells(grid("nan", "1 0 nan 0 0 NaN"), ""), "10?/00?");
    noted(grid("-9", "1 0 -9 0 0 1"), "", &[]);
}

#[test]
fn a_size_may_have_a_point_and_nodata_may_be_a_star() {
    let with_columns = |text| grid("-9", "1 0 -9 0 1 1").replace("ncols 3", text);
    assert_eq!(cells(with_columns("ncols 3.000"), ""), "10?/011");
    refused(with_columns("ncols 3.5"), "", &["ncols", "3.5"]);
    assert_eq!(cells(grid("*", "1 0 * * 1 1"), ""), "10?/?11");
    refused(grid("-9", "1 0 * 0 1 1"), "", &["row 1, column 3"]);
}

#[test]
fn bad_grids_are_refused() {
    refused(grid("-9", "1 0 1\n0 1 \n"), "", &["cut off", "5 of the 6"]);
    refused(grid("-9", "1 0 1\n0 1 1\n0\n"), "", &["goes on", "3 × 2"]);
    refused(grid("-9", "1 0 1\n0 l 1\n"), "", &["row 2, column 2", "\"l\""]);
    refused(grid("many", "1 0 1 0 1 1"), "", &["nodata_value", "many"]);
    refused("ncols 1\nnrows 1\n5\n", "", &["cellsize"]);
    refused("ncols 2000000000\nnrows 9\ncellsize 1\n5\n", "", &["cut off"]);
    refused(grid("-9", "1 0 1 0 1 1"), "--band 2", &["1 band"]);
}
