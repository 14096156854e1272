//! BMP, GIF and JPEG.

use crate::cells::{cells, noted, refused};
use crate::fixtures::{Band, bmp, gif, jpeg};

/// Entries 0 and 3 look alike, so only an index tells them apart.
const PALETTE: [[u8; 3]; 4] = [[255; 3], [0; 3], [0, 0, 9], [255; 3]];

#[test]
fn a_palette_without_black_is_read_by_index() {
    let band = Band::row(&[0, 1, 2, 3]);
    let palette = [[68, 1, 84], [9; 3], [0, 0, 9], [255; 3]];
    for file in [bmp(&band, 4, &palette), bmp(&band, 8, &palette), gif(&band, palette, None, 1)] {
        assert_eq!(cells(&file, ""), "0111");
        assert_eq!(cells(&file, "--set nonzero"), "1111");
    }
    assert_eq!(cells(gif(&band, palette, Some(1), 1), ""), "1011", "the ground is transparent");
}

#[test]
fn palettes_are_judged_by_colour_or_by_index() {
    let band = Band::from_fn(4, 2, |x, y| ((x + y) % 4) as u64);
    for file in [bmp(&band, 4, &PALETTE), bmp(&band, 8, &PALETTE), gif(&band, PALETTE, None, 1)] {
        assert_eq!(cells(&file, ""), "1011/0111");
        assert_eq!(cells(&file, "--set dark"), "0110/1100");
        assert_eq!(cells(&file, "--set 3"), "0001/0010");
    }
}

#[test]
fn a_bilevel_bmp_is_read() {
    let band = Band::random(37, 5, &[0, 1]);
    assert_eq!(cells(bmp(&band, 1, &PALETTE[..2]), ""), band.expect(0, None));
}

#[test]
fn a_gif_has_transparency_and_frames() {
    let band = Band::row(&[0, 1, 3]);
    assert_eq!(cells(gif(&band, PALETTE, Some(3), 1), ""), "100");
    noted(gif(&band, PALETTE, Some(3), 1), "", &[]);
    noted(gif(&band, PALETTE, Some(3), 2), "", &["frames"]);
}

#[test]
fn a_gif_is_transparent_around_its_frame_and_cuts_off_what_overhangs() {
    let mut file = gif(&Band::from_fn(3, 2, |x, y| ((x + y) % 2) as u64), PALETTE, None, 1);
    let [width, height, left, top] = [6, 8, 26, 28];
    file[width] = 4;
    file[height] = 4;
    file[left] = 2;
    file[top] = 1;
    assert_eq!(cells(&file, ""), "0000/0010/0001/0000");
    assert_eq!(cells(&file, "--set dark"), "0000/0001/0010/0000");
    assert_eq!(cells(&file, "--set 0"), "0000/0010/0001/0000");
}

/// Adds an Exif orientation that rotates the picture clockwise by 90°.
pub fn with_quarter_turn(jpeg: &[u8]) -> Vec<u8> {
    let exif =
        b"\xff\xe1\0\x22Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
    [&jpeg[..2], exif, &jpeg[2..]].concat()
}

#[test]
fn a_jpeg_is_turned_upright() {
    let band = Band::from_fn(16, 8, |x, _| if x < 8 { 255 } else { 0 });
    let file = jpeg(&band);
    assert_eq!(cells(&file, "--set light"), band.expect(255, None));
    let turned = with_quarter_turn(&file);
    assert_eq!(cells(turned, "--set light"), band.transposed().expect(255, None));
}

#[test]
fn cut_off_files_are_refused() {
    let band = Band::random(64, 64, &[0, 1, 2]);
    for file in [bmp(&band, 8, &PALETTE), gif(&band, PALETTE, None, 1), jpeg(&band)] {
        refused(&file[..file.len() - 20], "", &["cut off"]);
    }
}

#[test]
fn a_size_that_the_file_cannot_hold_is_refused() {
    let band = Band::row(&[1]);
    let mut bitmap = bmp(&band, 8, &PALETTE);
    let mut graphic = gif(&band, PALETTE, None, 1);
    bitmap[19] = 0x40;
    bitmap[23] = 0x40;
    graphic[7] = 0x40;
    graphic[9] = 0x40;
    refused(bitmap, "", &["header is wrong"]);
    refused(graphic, "", &["header is wrong"]);
}

#[test]
fn the_noise_of_a_jpeg_is_not_taken_for_set_cells() {
    let band = Band::from_fn(16, 16, |x, y| if x > y { 255 } else { 0 });
    refused(jpeg(&band), "", &["noise", "--set light"]);
    assert_eq!(cells(jpeg(&band), "--set light"), band.expect(255, None));
}
