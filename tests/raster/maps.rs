//! Which cells of a map have no data, and the notes about its values.

use crate::cells::{cells, noted, read_in, refused};
use crate::common::Scratch;
use crate::fixtures::{Band, grey_png, png_file};
use crate::tiff_writer::Page;

const WORLD: &str = "30\r\n0\r\n0\r\n-30\r\n515\r\n885\r\n";

fn with_alpha(alpha: &[u64], bits: usize) -> Page {
    let ones = Band::row(&vec![1; alpha.len()]);
    Page { bands: vec![ones.clone(), Band::row(alpha)], ..Page::new(&ones, bits) }.tag(338, &[2])
}

#[test]
fn a_maps_alpha_is_no_data_and_a_pictures_is_empty() {
    for (bits, opaque) in [(8, 255), (16, 65535), (32, 255)] {
        let page = with_alpha(&[0, 1, opaque], bits);
        assert_eq!(cells(page.file(), ""), "001", "{bits}");
        let map = page.placed().file();
        assert_eq!(cells(&map, ""), "?11", "{bits}");
        assert_eq!(cells(&map, "--nodata none"), "001", "{bits}");
    }
    let scratch = Scratch::new();
    scratch.write("a.png", png_file([3, 1], [8, 4, 0], &[], &[0, 1, 0, 1, 9, 0, 255]));
    assert_eq!(read_in(&scratch, "a.png").cells, "000");
    assert_eq!(read_in(scratch.write("a.PGW", WORLD), "a.png").cells, "?10");
}

#[test]
fn an_empty_side_file_is_ignored() {
    let scratch = Scratch::new();
    scratch.write("a.tif", Page::new(&Band::row(&[0, 1]), 8).file());
    for nothing in ["", "\r\n", "\0\0\0\0"] {
        assert_eq!(read_in(scratch.write("a.tif.aux.xml", nothing), "a.tif").cells, "01");
    }
}

#[test]
fn gdals_own_tag_says_whether_a_band_is_alpha() {
    let data = with_alpha(&[0, 255], 8)
        .metadata(r#"<Item sample="1" role="colorinterp">Undefined</Item>"#);
    assert_eq!(cells(data.file(), ""), "11");
    noted(data.file(), "", &["2 bands", "--band"]);
    let alpha = with_alpha(&[0, 255], 8).tag(338, &[0]);
    let alpha = alpha.metadata(r#"<Item sample="1" role="colorinterp">Alpha</Item>"#);
    assert_eq!(cells(alpha.placed().file(), ""), "?1");
}

#[test]
fn side_files_mark_no_data_in_any_image() {
    let band = Band::row(&[1, 7, 0, 1]);
    let pam = r#"<PAMDataset><PAMRasterBand band="1"><NoDataValue>7.0E+00</NoDataValue></PAMRasterBand></PAMDataset>"#;
    let overridden = Page { nodata: Some("1"), ..Page::new(&band, 8) };
    for file in
        [overridden.file(), grey_png(&band, 8, false), b"P5 4 1 255\n\x01\x07\0\x01".to_vec()]
    {
        let scratch = Scratch::new();
        scratch.write("a", file).write("a.aux.xml", pam);
        assert_eq!(read_in(&scratch, "a").cells, "1?01");
        scratch.write("a.msk", Page::new(&Band::row(&[255, 255, 255, 0]), 8).file());
        assert_eq!(read_in(&scratch, "a").cells, "1?0?");
        assert_eq!(read_in(&scratch, "a --nodata none").cells, "1100");
        scratch.write("a.msk", "no mask").run("count a").fails_with(&["a.msk", "not a TIFF"]);
        scratch.write("a.aux.xml", &pam[..40]).run("count a").fails_with(&["a.aux.xml", "XML"]);
    }
}

#[test]
fn float_nodata_matches_within_gdals_tolerance() {
    let singles = |values: &[f32], nodata| {
        let band = Band::row(&Vec::from_iter(values.iter().map(|value| value.to_bits().into())));
        Page { nodata: Some(nodata), ..Page::new(&band, 32) }.tag(339, &[3]).file()
    };
    assert_eq!(
        cells(singles(&[f32::MIN, -1e30, f32::NEG_INFINITY, 0.0], "-3.40282e+38"), ""),
        "?110"
    );
    assert_eq!(cells(singles(&[-9999.0, -9999.003, -9998.997, -9999.01], "-9999"), ""), "???1");
    assert_eq!(cells(singles(&[f32::MIN, f32::NEG_INFINITY], "-1.7e308"), ""), "11");
    assert_eq!(cells(singles(&[0.0, 1e-40], "0"), "--set nonzero"), "?1");
}

#[test]
fn a_decimal_bound_on_scaled_integers_is_refused_with_its_stored_value() {
    let scaled =
        r#"<Item sample="0" role="scale">0.1</Item><Item sample="0" role="offset">2</Item>"#;
    let file = Page::new(&Band::row(&[2, 3, 4]), 8).metadata(scaled).file();
    for rule in [">=2.3", "2.3", "0-2.3"] {
        refused(&file, &format!("--set {rule}"), &["scale of 0.1", "2.3 is stored as 3"]);
    }
    assert_eq!(cells(&file, "--set >=3"), "011");
    assert_eq!(cells(Page::new(&Band::row(&[2, 3, 4]), 8).file(), "--set >=2.3"), "011");
}

#[test]
fn a_scale_or_an_offset_is_noted() {
    let page = Page::new(&Band::row(&[1, 0]), 8);
    noted(
        page.clone().metadata(r#"<Item sample="0" role="scale">0.0001</Item>"#).file(),
        "",
        &["0.0001"],
    );
    noted(page.clone().metadata(r#"<Item sample="0" role="offset">0</Item>"#).file(), "", &[]);
    let heights = page
        .placed()
        .doubles(33550, &[30.0, 30.0, 0.5])
        .tag(34735, &[1, 1, 0, 1, 4096, 0, 1, 5773]);
    noted(heights.file(), "", &["scale of 0.5"]);
}

#[test]
fn metadata_that_an_output_cannot_store_is_noted() {
    let scratch = Scratch::new();
    let page = Page { nodata: Some("9"), ..Page::new(&Band::row(&[1, 9]), 8) };
    scratch
        .write("a.tif", page.clone().placed().file())
        .write("rpc.tif", page.doubles(50844, &[1.0; 92]).file());
    scratch.write("a.prj", r#"PROJCS["a <b>",GEOGCS["c"]]"#);
    for (arguments, part) in [
        ("rpc.tif -o out.tif", "RPCs"),
        ("a.tif --to tif", "side file"),
        ("a.tif --to npy", "--nodata 255"),
        ("a.tif --radius 9 --to csv", "--nodata 65535"),
    ] {
        let notes = scratch.run(&format!("count {arguments}")).stderr();
        assert!(notes.contains(part), "{arguments}: {notes}");
    }
    for output in ["out.json", "out.tif", "out.png", "out.npy", "out.csv"] {
        assert_eq!(scratch.run(&format!("count a.tif -o {output}")).stderr(), "");
    }
    assert_eq!(read_in(&scratch, "out.png --set 0").cells, "1?");
}

#[test]
fn old_side_files_are_removed_only_when_the_output_is_replaced() {
    let scratch = Scratch::new();
    scratch.write("a.pgm", "P2 2 1 9 1 0").write("bad.pgm", "P2 2 1 9 1 x");
    scratch.write("out.tif", "old").write("out.tif.aux.xml", "old").write("out.tif.msk", "old");
    scratch.run("count bad.pgm -o out.tif").fails_with(&["bad.pgm"]);
    assert_eq!(scratch.names().len(), 5);
    scratch.run("count a.pgm -o out.tif").bytes();
    assert_eq!(scratch.names(), ["a.pgm", "bad.pgm", "out.tif"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_row_too_large_for_memory_is_an_error() {
    let scratch = Scratch::new();
    let header = b"P6 2000000000 1 255\n";
    scratch.write("wide.ppm", header);
    let file = std::fs::File::options().append(true).open(scratch.path("wide.ppm")).unwrap();
    file.set_len(header.len() as u64 + 6_000_000_000).unwrap();
    let mut command = std::process::Command::new("sh");
    command
        .current_dir(scratch.path(""))
        .args(["-c", "ulimit -v 3000000; $0 squares wide.ppm --threads 1"]);
    command.arg(env!("CARGO_BIN_EXE_bitsweep"));
    crate::common::Run::of(command, "").fails_with(&["wide.ppm", "5723MiB of memory"]);
}
