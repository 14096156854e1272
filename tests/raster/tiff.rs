use crate::cells::{cells, noted, read, refused};
use crate::common::Scratch;
use crate::fixtures::Band;
use crate::tiff_writer::{DEFLATE, GROUP4, LZW, NONE, PACKBITS, Page, ZSTD, tiff};

#[test]
fn white_is_zero_keeps_its_stored_bits() {
    let file = Page::new(&Band::row(&[1, 0, 0]), 1).tag(262, &[0]).file();
    assert_eq!(Scratch::new().pipe("count -", &file).text(), "0 1 0\n");
    assert_eq!(cells(&file, "--set light"), "011");
    let grey = Page::new(&Band::row(&[127, 128]), 8).tag(262, &[0]).file();
    assert_eq!(cells(grey, "--set light"), "10");
}

#[test]
fn every_compression_layout_and_order_gives_the_same_board() {
    let band = Band::random(101, 37, &[0, 0, 0, 1]);
    for compression in [NONE, PACKBITS, LZW, DEFLATE, ZSTD, GROUP4] {
        for (index, chunk) in
            [[0, 37], [0, 1], [0, 5], [16, 16], [48, 32], [128, 64]].into_iter().enumerate()
        {
            let page = Page {
                compression,
                chunk,
                lowest_bit_first: index % 3 == 1,
                ..Page::new(&band, 1)
            };
            let file = tiff(&[page], index % 2 == 1, index >= 3);
            assert_eq!(cells(file, ""), band.expect(1, None), "{compression} {chunk:?}");
        }
    }
}

#[test]
fn samples_of_any_width_keep_their_values() {
    for bits in [2, 3, 4, 7, 8, 12, 16, 17, 32, 33, 63, 64] {
        let top = u64::MAX >> (64 - bits);
        let band = Band::random(21, 3, &[0, 1, top - 1, top]);
        for big_endian in [false, true] {
            let page = Page {
                compression: LZW,
                differenced: matches!(bits, 8 | 16 | 32 | 64),
                ..Page::new(&band, bits)
            };
            let signed = tiff(&[page.clone().tag(339, &[2])], big_endian, false);
            assert_eq!(
                cells(signed, "--set=-2 --nodata 1"),
                band.expect(top - 1, Some(1)),
                "{bits}"
            );
            let unsigned = tiff(&[page], big_endian, false);
            assert_eq!(cells(unsigned, &format!("--set {top}")), band.expect(top, None), "{bits}");
        }
    }
}

#[test]
fn many_batches_of_chunks_arrive_in_order() {
    let band = Band::random(1100, 1300, &[0, 1, 7]);
    for chunk in [[16, 16], [0, 100]] {
        let page = Page { chunk, nodata: Some("7"), ..Page::new(&band, 64) };
        assert!(cells(page.file(), "--threads 2") == band.expect(1, Some(7)), "{chunk:?}");
    }
}

#[test]
fn a_strip_too_tall_for_a_batch_is_read_in_bands() {
    // Every row but the first is two Group 4 codes of one bit: "as above".
    let (width, height) = (70_000, 2500);
    let band = Band::from_fn(width, 1, |x, _| u64::from(x >= 69_000));
    let mut encoder = fax::encoder::Encoder::new(fax::VecWriter::new());
    let row = band.samples.iter().map(|&bit| [fax::Color::White, fax::Color::Black][bit as usize]);
    encoder.encode_line(row, width as u32).unwrap();
    let mut codes = encoder.finish().unwrap().finish();
    let mut bits: Vec<u64> = fax::slice_bits(&codes).map(u64::from).collect();
    bits.truncate(bits.iter().rposition(|&bit| bit == 1).unwrap() - 23);
    bits.extend(vec![1; 2 * height as usize]);
    codes = crate::fixtures::pack(&bits, 1, true);
    let stored = Band::row(&codes.into_iter().map(u64::from).collect::<Vec<_>>());
    let page = Page::new(&stored, 8).tag(256, &[width as u64]).tag(257, &[height]);
    let file = page.tag(258, &[1]).tag(259, &[GROUP4]).tag(278, &[height]).file();
    assert_eq!(
        Scratch::new().pipe("squares - --backend cpu", file).text(),
        format!("{}\n", 999 * (height - 1))
    );
}

#[test]
fn a_sparse_tile_holds_the_declared_nodata_or_zero() {
    let band = |blank| Band::from_fn(40, 20, |x, y| if x < 16 && y % 2 == 0 { 1 } else { blank });
    let page = |blank, nodata| Page {
        chunk: [16, 16],
        sparse: Some(blank),
        nodata,
        ..Page::new(&band(blank), 16)
    };
    assert_eq!(cells(page(0, None).file(), "--invert"), band(0).expect(0, None));
    assert_eq!(cells(page(300, Some("300")).file(), ""), band(300).expect(1, Some(300)));
    let undeclared = cells(page(300, Some("300")).file(), "--nodata none --set 300");
    assert_eq!(undeclared, band(300).expect(300, None));
}

#[test]
fn a_declared_nodata_of_zero_is_noted() {
    let file = Page { nodata: Some("0"), ..Page::new(&Band::row(&[1, 0]), 1) }.file();
    assert_eq!(cells(&file, ""), "10");
    noted(&file, "", &["--nodata 0"]);
    assert_eq!(cells(&file, "--set 1"), "1?");
    noted(&file, "--set 1", &["--nodata none"]);
    assert_eq!(cells(&file, "--nodata none"), "10");
    noted(&file, "--nodata none", &[]);
}

#[test]
fn a_palette_leaves_the_values_as_they_are() {
    let page = Page::new(&Band::row(&[0, 1]), 1).tag(262, &[3]);
    for white in [65535, 255] {
        let file = page.clone().tag(320, &[white, 0, white, 0, white, 0]).file();
        assert_eq!(cells(&file, ""), "01");
        assert_eq!(cells(&file, "--set light"), "10");
    }
}

#[test]
fn bands_are_read_side_by_side_or_in_planes() {
    let bands =
        [[0, 0, 5, 0], [0, 0, 0, 0], [0, 9, 0, 9], [255, 255, 255, 0]].map(|row| Band::row(&row));
    for planar in [false, true] {
        let page = Page {
            bands: bands.to_vec(),
            planar,
            compression: DEFLATE,
            differenced: true,
            sparse: Some(0),
            ..Page::new(&bands[0], 8)
        };
        assert_eq!(cells(page.clone().tag(262, &[2]).tag(338, &[2]).file(), ""), "0110");
        assert_eq!(cells(page.clone().tag(262, &[2]).tag(338, &[2]).file(), "--band 3"), "0100");
        assert_eq!(cells(page.file(), "--band 3"), "0101");
        refused(page.file(), "--band 5", &["4 bands"]);
        let first_band = read(page.file(), "");
        assert_eq!(first_band.cells, "0010");
        assert!(first_band.notes.contains("4 bands"), "{}", first_band.notes);
    }
}

#[test]
fn each_orientation_is_set_upright() {
    let upright = Band::random(131, 70, &[0, 1, 2]);
    let flipped = |flip_x: bool, flip_y: bool| {
        Band::from_fn(131, 70, |x, y| {
            upright.get(if flip_x { 130 - x } else { x }, if flip_y { 69 - y } else { y })
        })
    };
    let by_rows =
        [(false, false), (true, false), (true, true), (false, true)].map(|(x, y)| flipped(x, y));
    let by_columns = by_rows.each_ref().map(Band::transposed);
    for (orientation, stored) in (1..).zip(by_rows.iter().chain(&by_columns)) {
        let file = Page::new(stored, 2).tag(274, &[orientation]).file();
        assert_eq!(cells(file, "--nodata 2"), upright.expect(1, Some(2)), "{orientation}");
    }
}

#[test]
fn pages_are_noted_overviews_are_skipped_and_masks_apply() {
    let page = |samples: &[u64], kind| Page::new(&Band::row(samples), 1).tag(254, &[kind]);
    let image = page(&[1, 1, 0], 0);
    let overview = page(&[1], 1);
    noted(tiff(&[image.clone(), image.clone()], false, false), "", &["pages"]);
    let file = tiff(&[overview.clone(), image, overview, page(&[0, 1, 1], 4)], false, false);
    noted(&file, "", &[]);
    assert_eq!(cells(&file, ""), "?10");
    assert_eq!(cells(&file, "--nodata none"), "010");
    assert_eq!(cells(&file, "--nodata 0"), "?1?");
}

#[test]
fn a_page_is_chosen_with_its_own_mask() {
    let page = |samples: &[u64], kind| Page::new(&Band::row(samples), 1).tag(254, &[kind]);
    let pages = [page(&[1, 0], 0), page(&[1, 1, 0], 0), page(&[1, 0, 1], 4), page(&[0, 1], 0)];
    let file = tiff(&pages, false, false);
    for (band, expected) in [(1, "10"), (2, "1?0"), (3, "01")] {
        assert_eq!(cells(&file, &format!("--band {band}")), expected);
    }
    noted(&file, "--band 1", &[]);
    refused(&file, "--band 4", &["3 pages"]);
}

#[test]
fn bad_files_are_refused() {
    let page = Page::new(&Band::random(40, 40, &[0, 1]), 1);
    let with = |compression| Page { compression, ..page.clone() };
    for length in [4, 7, 100, page.file().len() - 1] {
        refused(&page.file()[..length], "", &["cut off"]);
    }
    refused(with(7).file(), "", &["compression", "JPEG"]);
    refused(with(NONE).tag(273, &[1 << 20]).file(), "", &["strip 0", "past the end"]);
    refused(with(NONE).tag(257, &[4_000_000_000]).file(), "", &["strips"]);
    refused(with(NONE).tag(256, &[4_000_000_000]).file(), "", &["limit"]);
    refused(with(NONE).tag(322, &[0]).tag(323, &[16]).file(), "", &["tiles"]);
    refused(with(NONE).tag(256, &[0]).file(), "", &["need 0 strips"]);
    refused(with(NONE).tag(262, &[5]).file(), "", &["CMYK"]);
    refused(with(LZW).tag(317, &[2]).file(), "", &["predictor"]);
    refused(with(DEFLATE).tag(256, &[32]).file(), "", &["more pixels"]);
    refused(with(GROUP4).tag(256, &[20]).file(), "", &["fax"]);
    for compression in [NONE, PACKBITS, LZW, DEFLATE, ZSTD, GROUP4] {
        refused(with(compression).tag(256, &[2_000_000_000]).file(), "", &["strip 0"]);
        refused(with(compression).tag(257, &[41]).tag(278, &[41]).file(), "", &["strip 0"]);
    }
}
