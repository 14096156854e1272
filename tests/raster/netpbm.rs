use crate::cells::{cells, noted, refused};
use crate::common::Scratch;
use crate::fixtures::Band;

#[test]
fn a_set_bit_is_a_mine() {
    assert_eq!(Scratch::new().pipe("count -", "P1 3 1 1 0 0").text(), "0 1 0\n");
}

#[test]
fn raw_bitmaps_of_every_width_ignore_their_padding() {
    for (width, height) in [(1, 300_000), (7, 3), (9, 2), (63, 5), (64, 5), (65, 5), (4099, 600)] {
        let band = Band::random(width, height, &[0, 1]);
        let file = [format!("P4\n{width} {height}\n").into_bytes(), band.packed(1, true)].concat();
        assert!(cells(&file, "") == band.expect(1, None), "{width} × {height}");
        assert!(cells(&file, "--invert") == band.expect(0, None), "{width} × {height}");
    }
}

#[test]
fn raw_greymaps_of_every_width_keep_their_values() {
    for (maxval, bits) in [(255, 8), (9, 8), (65535, 16), (256, 16)] {
        for (width, height) in [(1, 70), (65, 5), (2047, 3), (2048, 3), (4101, 70)] {
            let band = Band::random(width, height, &[0, 1, maxval]);
            let file =
                [format!("P5 {width} {height} {maxval}\n").into_bytes(), band.packed(bits, true)];
            let read = cells(file.concat(), &format!("--set {maxval} --nodata 1"));
            assert!(read == band.expect(maxval, Some(1)), "{width} × {height}, {maxval}");
        }
    }
}

#[test]
fn plain_forms_take_comments_and_any_spacing() {
    assert_eq!(cells("P1#a\n3#b\r\n2\n10\n0 # c\n\t011", ""), "100/011");
    assert_eq!(cells("P2 2 2 1000\n0 499\n500 1000\n", "--set light"), "00/11");
    assert_eq!(cells("P3 2 1 9\n0 0 1  0 0 0\n", ""), "10");
}

#[test]
fn only_one_white_space_byte_ends_the_header() {
    assert_eq!(cells("P5 3 1 255\n\n #", "--set 10,35"), "101");
    assert_eq!(cells("P5 2 1 255\r\n\0", ""), "10");
    assert_eq!(cells("P5 2 1 255\r\n\0\x01", ""), "01");
    assert_eq!(cells("P5\r\n2 1\r\n255\r\n\0\x01\r\n", ""), "01");
}

#[test]
fn sides_of_zero_are_boards() {
    for (file, width, height) in [("P4 0 0\n", 0, 0), ("P1 0 3", 0, 3), ("P5 3 0 255\n", 3, 0)] {
        let stats = Scratch::new().pipe("count - --stats=json", file).json();
        assert_eq!([&stats["width"], &stats["height"], &stats["set"]], [width, height, 0]);
    }
}

#[test]
fn further_boards_are_noted() {
    noted("P1 1 1 1\nP1 1 1 0\n", "", &["only the first"]);
    noted("P4 1 1\n\0P4 1 1\n\0", "", &["only the first"]);
    noted("P4 1 1\n\0\n", "", &[]);
}

#[test]
fn bad_files_are_refused() {
    refused("P4 16 2\n\0\0\0", "", &["cut off"]);
    refused("P4 2000000000 2000000000\n\0", "", &["cut off", "2,000,000,000"]);
    refused("P4 4000000000 1\n", "", &["limit"]);
    refused("P4 99999999999999999999 1\n", "", &["width", "too large"]);
    refused("P4\n-3 1\n", "", &["line 2", "width"]);
    refused("P4 8 1\n\0\0\0", "", &["goes on"]);
    assert_eq!(cells("P5 1 1 255\n\x01\n \r\n\n", ""), "1");
    refused("P5 1 1 0\n\0", "", &["maxval"]);
    refused("P5 1 2 3\n\0\x04", "", &["row 1", "above the maxval"]);
    refused("P2 1 1 3\n4", "", &["line 2", "above the maxval"]);
    refused("P2 2 1 3\n1.5 2", "", &["line 2", "'.'"]);
    refused("P1 2 2\n0 1\n2 0", "", &["line 3", "0 or 1"]);
    refused("P1 2 2\n0 1\n1", "", &["cut off"]);
    refused("P1 2 1\n0 1\n1 0", "", &["line 3", "more values"]);
}

#[test]
fn a_pipe_that_is_cut_off_near_its_end_is_refused() {
    refused([&b"P4 8000 1000\n"[..], &[0; 999_999]].concat(), "", &["cut off"]);
}

/// Threads read a file's bands in any order.
#[test]
fn a_note_names_the_first_values_in_row_order() {
    let mut pixels = vec![0_u8; 4000 * 1000];
    for (row, value) in [(70, 5), (300, 9), (600, 3), (999, 4)] {
        pixels[4000 * row] = value;
    }
    noted([b"P5 4000 1000 255\n".to_vec(), pixels].concat(), "", &["5 and 9"]);
}
