use crate::cells::{cells, noted, refused};
use crate::fixtures::{Band, grey_png, png_file};

#[test]
fn every_depth_keeps_its_values_interlaced_or_not() {
    for bits in [1, 2, 4, 8, 16] {
        let top = (1 << bits) - 1;
        for (width, height) in [(1, 1), (9, 2), (3, 11), (65, 9), (531, 17)] {
            let band = Band::random(width, height, &[0, 1, top]);
            for interlaced in [false, true] {
                let read =
                    cells(grey_png(&band, bits, interlaced), &format!("--set {top} --nodata 0"));
                assert_eq!(read, band.expect(top, Some(0)), "{bits} bits, {width} × {height}");
            }
        }
    }
}

#[test]
fn a_large_picture_is_deinterlaced() {
    let band = Band::random(1500, 900, &[0, 1]);
    assert!(cells(grey_png(&band, 8, true), "") == band.expect(1, None));
}

#[test]
fn padding_bits_are_neither_cells_nor_values() {
    assert_eq!(cells(grey_png(&Band::random(9, 2, &[0]), 1, false), ""), "000000000/000000000");
    noted(grey_png(&Band::random(9, 2, &[0, 1]), 2, false), "", &[]);
}

#[test]
fn a_palette_is_judged_by_colour_or_by_index() {
    let palette = [255, 255, 255, 0, 0, 0, 0, 0, 1, 255, 255, 255];
    let chunks: [(_, &[u8]); 2] = [(b"PLTE", &palette), (b"tRNS", &[128, 255, 255, 127])];
    let file = png_file([4, 1], [2, 3, 0], &chunks, &[0, 0b0001_1011]);
    assert_eq!(cells(&file, ""), "1010");
    assert_eq!(cells(&file, "--invert"), "0100");
    assert_eq!(cells(&file, "--set dark"), "0110");
    assert_eq!(cells(&file, "--set 1,3"), "0100");
    noted(&file, "", &["entries 0 and 2", "--set"]);
}

#[test]
fn colours_are_judged_by_brightness() {
    // The first is exactly half bright: 299 × 0 + 587 × 204 + 114 × 68 = 500 × 255.
    let file = png_file([4, 1], [8, 2, 0], &[], &[0, 0, 204, 68, 0, 204, 67, 0, 0, 1, 0, 0, 0]);
    assert_eq!(cells(&file, ""), "1110");
    assert_eq!(cells(&file, "--set light"), "1000");
    assert_eq!(cells(&file, "--set <100 --nodata 0"), "001?");
    noted(&file, "", &["(0, 204, 68) and (0, 204, 67)"]);
    noted(&file, "--set <100", &["brightness"]);
}

#[test]
fn transparent_pixels_are_never_set() {
    let grey = png_file([3, 1], [8, 4, 0], &[], &[0, 9, 127, 9, 128, 0, 0]);
    assert_eq!(cells(&grey, ""), "010");
    assert_eq!(cells(&grey, "--invert"), "000");
    let key: [(_, &[u8]); 1] = [(b"tRNS", &[0, 1, 0, 2, 0, 3])];
    assert_eq!(cells(png_file([2, 1], [8, 2, 0], &key, &[0, 1, 2, 3, 1, 2, 4]), ""), "01");
}

#[test]
fn a_picture_left_empty_by_transparency_is_noted() {
    let rgba = png_file([2, 1], [8, 6, 0], &[], &[0, 0, 0, 0, 255, 0, 0, 0, 0]);
    let chunks: [(_, &[u8]); 2] = [(b"PLTE", &[0; 6]), (b"tRNS", &[0])];
    let bilevel = png_file([2, 1], [1, 3, 0], &chunks, &[0, 0x80]);
    for file in [rgba, bilevel] {
        noted(&file, "", &["transparent", "--set dark"]);
        noted(&file, "--set dark", &[]);
        assert_eq!(cells(&file, "--set dark"), "10");
    }
}

#[test]
fn further_frames_are_noted() {
    let animation: [(_, &[u8]); 1] = [(b"acTL", &[0, 0, 0, 2, 0, 0, 0, 0])];
    noted(png_file([1, 1], [8, 0, 0], &animation, &[0, 1]), "", &["frames"]);
}

#[test]
fn every_filter_is_undone_at_every_size_of_pixel() {
    use png::{BitDepth, ColorType, Filter};
    let (width, height) = (301, 400);
    for colour in [ColorType::Grayscale, ColorType::Rgb, ColorType::Rgba] {
        for depth in [BitDepth::Eight, BitDepth::Sixteen] {
            let bits = depth as usize;
            let channels = colour.samples();
            let band = Band::random(
                width * channels,
                height,
                &[200, 201, 255].map(|it| it * (bits as u64 / 16 * 256 + 1)),
            );
            let last = Band::from_fn(width, height, |x, y| band.get((x + 1) * channels - 1, y));
            for filter in [Filter::Sub, Filter::Up, Filter::Avg, Filter::Paeth] {
                let mut file = Vec::new();
                let mut encoder = png::Encoder::new(&mut file, width as u32, height as u32);
                encoder.set_color(colour);
                encoder.set_depth(depth);
                encoder.set_compression(png::Compression::Fast);
                encoder.set_filter(filter);
                encoder.write_header().unwrap().write_image_data(&band.packed(bits, true)).unwrap();
                let set = last.get(0, 0);
                let found = cells(file, &format!("--band {channels} --set {set}"));
                assert!(found == last.expect(set, None), "{colour:?} {depth:?} {filter:?}");
            }
        }
    }
}

#[test]
fn every_checksum_and_surplus_pixel_is_an_error() {
    for interlace in [0, 1] {
        refused(png_file([1, 1], [8, 0, interlace], &[], &[0, 1, 0, 1]), "", &["more pixels"]);
    }
    let file = png_file([1, 1], [8, 0, 0], &[(b"tRNS", &[0, 1])], &[0, 1]);
    let mut key = file.clone();
    key[42] ^= 1;
    refused(key, "", &["CRC", "tRNS"]);
    // Damage the last byte of the Adler-32, and fix the chunk's CRC.
    let mut adler = file.clone();
    let end = file.len() - 16;
    adler[end - 1] ^= 1;
    let checksum = crc32fast::hash(&adler[51..end]);
    adler[end..end + 4].copy_from_slice(&checksum.to_be_bytes());
    refused(adler, "", &["damaged", "WrongChecksum"]);
}

#[test]
fn bad_files_are_refused() {
    for interlaced in [false, true] {
        let mut file = grey_png(&Band::random(40, 40, &[0, 1]), 8, interlaced);
        for length in [6, 30, 100, file.len() - 14] {
            refused(&file[..length], "", &["cut off"]);
        }
        let checksum = file.len() - 14;
        file[checksum] ^= 1;
        refused(&file, "", &["damaged"]);
        let huge = png_file([2_000_000_000, 1_000_000], [1, 0, interlaced.into()], &[], &[0; 9]);
        refused(huge, "", &["header is wrong"]);
    }
    refused(png_file([8, 3], [1, 0, 0], &[], &[0; 4]), "", &["row 2"]);
    refused(png_file([1, 1], [8, 3, 0], &[], &[0; 2]), "", &["palette"]);
}
