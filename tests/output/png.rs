//! PNG at a pixel a cell.

use std::io::Cursor;
use std::process::Command;

use png::ColorType;

use crate::boards::{Case, unpack};
use crate::common::{self, Run, Scratch};

/// Returns the header, and each pixel's palette index or grey level.
fn decode(bytes: Vec<u8>) -> (png::Info<'static>, Vec<u32>) {
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.ignore_checksums(false);
    let mut reader = decoder.read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    reader.next_frame(&mut pixels).unwrap();
    reader.finish().unwrap();
    let info = reader.info().clone();
    let values = unpack(&pixels, info.width as usize, info.bit_depth as usize);
    (info, values)
}

#[test]
fn each_pixel_is_its_count_at_the_fewest_bits() {
    let scratch = Scratch::new();
    for case in Case::up_to_radius(127) {
        let (info, values) =
            decode(scratch.run(&format!("{} --to png", case.command(&scratch))).bytes());
        let form = match (case.radius, case.has_nodata) {
            (0, false) => (ColorType::Indexed, 1),
            (1, false) => (ColorType::Indexed, 4),
            (..=7, _) => (ColorType::Indexed, 8),
            _ => (ColorType::Grayscale, 16),
        };
        assert_eq!((info.color_type, info.bit_depth as u8), form, "{case:?}");
        assert!(values == case.stored(), "{case:?}");
    }
}

#[test]
fn a_picture_of_counts_reads_back_by_its_indices() {
    let scratch = Scratch::new();
    let picture = scratch.pipe("count - --to png", "[[1,0,0,0],[0,0,0,0],[0,0,0,0]]").bytes();
    let set = |options| {
        scratch.pipe(&format!("count - --stats=json {options}"), &picture).json()["set"].clone()
    };
    assert_eq!(set(""), 3);
    assert_eq!(set("--set nonzero"), 12, "no colour is black");
}

#[test]
fn a_percentage_of_no_cells_is_declared_as_nodata() {
    let scratch = Scratch::new();
    assert_eq!(scratch.pipe("count - --percent", "[[1]]").json(), serde_json::json!([[null]]));
    let (info, values) = decode(scratch.pipe("count - --percent --to png", "[[1]]").bytes());
    assert_eq!((info.palette.unwrap().len(), values), (3 * 256, vec![255]));
}

#[test]
fn corners_are_palette_indices() {
    let (_, values) = decode(Scratch::new().pipe("squares - --to png", "P1 3 3 111111111").bytes());
    assert_eq!(values, [1, 2, 1, 2, 4, 2, 1, 2, 1]);
}

#[test]
fn nodata_has_a_colour_of_its_own_or_is_transparent() {
    let scratch = Scratch::new();
    let info = |radius| {
        let case = Case { has_nodata: true, ..Case::new(9, 9, radius) };
        decode(scratch.run(&format!("{} --to png", case.command(&scratch))).bytes()).0
    };
    let palette = info(1).palette.unwrap();
    let colours = palette.as_chunks::<3>().0;
    assert!(!colours[..=8].contains(&colours[255]));
    assert_eq!(info(8).trns.as_deref(), Some(&[0xFF, 0xFF][..]));
}

#[test]
fn pngcheck_finds_no_error() {
    if !common::has_program("pngcheck") {
        return;
    }
    let scratch = Scratch::new();
    for case in Case::up_to_radius(8) {
        scratch.run(&format!("{} -o out.png", case.command(&scratch))).bytes();
        let mut check = Command::new("pngcheck");
        check.arg(scratch.path("out.png"));
        assert!(Run::of(check, "").text().starts_with("OK"), "{case:?}");
    }
}

#[test]
fn only_a_picture_too_large_for_viewers_gets_a_note() {
    let scratch = Scratch::new();
    for (width, has_note) in [(32_767, false), (32_768, true)] {
        let run = scratch.run(&format!("{} -o out.png", Case::new(width, 1, 1).command(&scratch)));
        run.bytes();
        assert_eq!(run.stderr().contains("--tiles"), has_note);
    }
}
