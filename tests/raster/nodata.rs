//! Ambiguous values: NaN, a declared 0, and classes in three raster bands.

use crate::cells::read_in;
use crate::common::Scratch;
use crate::compressed::{gzip, npz};
use crate::fixtures::{Band, jpeg, npy, png_file};

const PERCENT: &str = "--percent --include-center --to csv";
const POSITION: &str = "<GeoTransform>0, 1, 0, 0, 0, -1</GeoTransform>";

fn declare(scratch: &Scratch, name: &str, elements: &str) {
    scratch.write(&format!("{name}.aux.xml"), format!("<PAMDataset>{elements}</PAMDataset>"));
}

fn band(nodata: u8) -> String {
    format!(r#"<PAMRasterBand band="1"><NoDataValue>{nodata}</NoDataValue></PAMRasterBand>"#)
}

#[test]
fn nan_has_no_data_in_a_share_and_in_a_map() {
    let scratch = Scratch::new();
    let floats = [0.0, 1.0, f32::NAN, 1.0, 0.0, 1.0, f32::NAN, 1.0];
    let by_columns = [0.0, 0.0, 1.0, 1.0, f32::NAN, f32::NAN, 1.0, 1.0];
    scratch.write("c.npy", npy("<f4", false, "(2, 4)", bytemuck::cast_slice(&floats)));
    scratch.write("f.npy", npy("<f4", true, "(2, 4)", bytemuck::cast_slice(&by_columns)));
    scratch.write("t.csv", "0,1,NaN,1\n0,1,,1\n").write("j.json", "[[0,1,null,1],[0,1,NaN,1]]");
    for name in ["c.npy", "f.npy", "t.csv", "j.json"] {
        let row = |options: &str| scratch.run(&format!("{options} {name} --region 0,0,4,1")).text();
        assert_eq!(row(&format!("count {PERCENT}")), "50,50,255,100\n", "{name}");
        assert_eq!(row(&format!("count {PERCENT} --nodata none")), "50,33,67,50\n", "{name}");
        assert_eq!(row("filter --rule erode --to csv"), "0,0,255,1\n", "{name}");
        assert_eq!(row("count --to csv"), "2,1,4,1\n", "{name}");
        assert_eq!(row("count --to csv --nodata 0"), "255,1,4,1\n", "{name}");
        assert_eq!(row(&format!("count {PERCENT} --nodata 0")), "255,100,255,100\n", "{name}");
        declare(&scratch, name, POSITION);
        assert_eq!(row("count --to csv"), "2,1,255,1\n", "{name}");
        assert_eq!(row("count --to csv --nodata 5"), "2,1,255,1\n", "{name}");
        assert_eq!(row("count --to csv --nodata none"), "2,1,4,1\n", "{name}");
    }
}

#[test]
fn a_share_leaves_out_nan_in_an_archive() {
    let array = npy("<f4", false, "(1, 4)", bytemuck::cast_slice(&[0.0, 1.0, f32::NAN, 1.0]));
    let scratch = Scratch::new();
    for is_deflated in [false, true] {
        scratch.write("a.npz", npz(&[("a.npy", &array)], is_deflated));
        assert_eq!(scratch.run(&format!("count a.npz {PERCENT}")).text(), "50,50,255,100\n");
    }
}

#[test]
fn a_declared_zero_is_an_empty_cell_or_an_error() {
    let scratch = Scratch::new();
    scratch.write("mask.pgm", "P2 4 1 9 0 1 1 0\n").write("classes.pgm", "P2 4 1 9 0 1 2 0\n");
    for name in ["mask.pgm", "classes.pgm"] {
        declare(&scratch, name, &band(0));
    }
    let source = crate::mosaics::source("mask.pgm", [0, 0, 4, 1], [0, 0], Some(0));
    scratch.write("mask.vrt", crate::mosaics::vrt([4, 1], Some(0), &[source]));
    for name in ["mask.pgm", "mask.vrt"] {
        let count = |options: &str| scratch.run(&format!("count {name} {PERCENT} {options}"));
        assert_eq!(count("").text(), "50,67,67,50\n");
        assert_eq!(count("--set 1 --nodata none").text(), "50,67,67,50\n");
        assert_eq!(count("--set 1 --nodata 0").text(), "255,100,100,255\n");
        for options in ["--set 1", "--set 1 --invert", "--set 1 --region 0,0,2,1"] {
            count(&format!("{options} -o o.csv")).fails_with(&[name, "--nodata none"]);
        }
        scratch
            .run(&format!("filter {name} --set 1 --rule majority -o o.csv"))
            .fails_with(&["--nodata"]);
        assert!(!scratch.path("o.csv").exists());
    }
    assert_eq!(
        scratch.run(&format!("count classes.pgm --set 1 {PERCENT}")).text(),
        "255,50,50,255\n"
    );
}

fn nodata_values(values: &str) -> String {
    format!(r#"<Metadata><MDI key="NODATA_VALUES">{values}</MDI></Metadata>"#)
}

#[test]
fn a_share_is_refused_on_a_picture_mask_whose_nodata_values_are_zero() {
    let pixels = [[0; 3], [255; 3], [255; 3], [0; 3]].concat();
    let png = png_file([4, 1], [8, 2, 0], &[], &[&[0], &pixels[..]].concat());
    let ppm = [b"P6 4 1 255\n", &pixels[..]].concat();
    let scratch = Scratch::new();
    for (name, file) in [("mask.png.gz", gzip(&png)), ("mask.png", png), ("mask.ppm", ppm)] {
        declare(scratch.write(name, file), name, &nodata_values("0 0 0"));
        let count = |options: &str| scratch.run(&format!("count {name} {PERCENT} {options}"));
        count("--set light -o o.csv").fails_with(&[name, "--nodata none"]);
        assert_eq!(count("").text(), "50,67,67,50\n");
        assert_eq!(count("--set light --nodata none").text(), "50,67,67,50\n");
        assert_eq!(count("--set light --nodata 0").text(), "255,100,100,255\n");
    }
}

#[test]
fn a_pictures_nodata_values_must_all_match() {
    let scratch = Scratch::new();
    scratch.write("a.png", png_file([3, 1], [8, 2, 0], &[], &[0, 1, 2, 3, 1, 2, 4, 0, 0, 3]));
    declare(&scratch, "a.png", &nodata_values("1 2 3"));
    assert_eq!(read_in(&scratch, "a.png").cells, "?11");
    assert_eq!(read_in(&scratch, "a.png --band 1").cells, "?10");
    declare(&scratch, "a.png", &nodata_values("1 2"));
    assert_eq!(read_in(&scratch, "a.png").cells, "111");

    // The mask has the image's orientation: upright in a picture, and as stored in a map.
    let band = Band::from_fn(16, 8, |x, _| if x < 8 { 255 } else { 0 });
    scratch.write("a.jpg", crate::pictures::with_quarter_turn(&jpeg(&band)));
    for (position, shown) in [("", &band.transposed()), (POSITION, &band)] {
        declare(&scratch, "a.jpg", &(nodata_values("0") + position));
        assert_eq!(read_in(&scratch, "a.jpg --set light").cells, shown.expect(255, Some(0)));
    }
}

#[test]
fn values_are_not_matched_against_a_colours_brightness() {
    let scratch = Scratch::new();
    scratch.write("grey.png", png_file([2, 1], [8, 2, 0], &[], &[0, 20, 20, 20, 0, 0, 0]));
    scratch.write("years.png", png_file([2, 1], [8, 2, 0], &[], &[0, 20, 20, 20, 10, 20, 40]));
    let count = |arguments: &str| scratch.run(&format!("count {arguments} --stats=json"));
    assert_eq!(count("grey.png --set 20").json()["set"], 1);
    count("years.png --set 20").fails_with(&["years.png", "--band", "#rrggbb"]);
    assert_eq!(count("years.png --set 20 --band 2").json()["set"], 2);
    assert_eq!(count("years.png --set >=15").json()["set"], 2);
    declare(&scratch, "years.png", POSITION);
    count("years.png --set >=15").fails_with(&["--band"]);
}

#[test]
fn malformed_xml_is_read_as_gdal_reads_it() {
    let scratch = Scratch::new();
    scratch.write("m.pgm", "P2 3 1 9 0 1 9\n");
    let nodata = band(9);
    for text in [
        format!("\n <?xml version=\"1.0\"?>\n<PAMDataset>{nodata}</PAMDataset>\nleft over"),
        format!(
            "<PAMDataset><Metadata><MDI key=\"a&b\">R&D &nbsp;\u{1}</MDI></Metadata>{nodata}</PAMDataset>"
        ),
        format!("<!DOCTYPE a><PAMDataset><GeodataXform xsi:type='typens:X'/>{nodata}</pamdataset>"),
        format!("<PAMDataset>{}</PAMDataset>", nodata.replace('"', "")),
    ] {
        scratch.write("m.pgm.aux.xml", &text);
        assert_eq!(scratch.run("count m.pgm --to csv").text(), "1,0,255\n", "{text}");
    }
    for (text, cause) in
        [(format!("<PAMDataset>\n{nodata}"), "line 2"), ("<a>".repeat(99_999), "deep")]
    {
        scratch.write("m.pgm.aux.xml", text);
        scratch.run("count m.pgm").fails_with(&["m.pgm.aux.xml", cause]);
    }
}
