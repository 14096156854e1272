//! Compares the readers with GDAL, on files that GDAL wrote.

use std::process::Command;

use crate::cells::{cells, digit, drawn, read_in};
use crate::common::{Run, Scratch, has_program};
use crate::fixtures::{Band, grey_png};

#[test]
fn files_from_gdal_translate_are_read_right() {
    if !has_program("gdal_translate") {
        return;
    }
    let noise = Band::random(600, 530, &[0, 1, 1, 100]);
    let classes = Band::from_fn(600, 530, |x, y| if x < 256 { 100 } else { noise.get(x, y / 3) });
    let mask = Band::from_fn(600, 530, |x, y| u64::from(classes.get(x, y) == 1));
    let scratch = Scratch::new();
    scratch.write("classes.png", grey_png(&classes, 8, false));
    scratch.write("mask.png", grey_png(&mask, 8, false));
    let translate = |arguments: String| {
        let mut command = Command::new("gdal_translate");
        command.current_dir(scratch.path("")).args(arguments.split(' ')).arg("out.tif");
        Run::of(command, "").bytes();
        scratch.read("out.tif")
    };
    for options in [
        "-of COG",
        "-ot Float32 -co COMPRESS=ZSTD -co PREDICTOR=3 -co TILED=YES -co SPARSE_OK=YES",
        "-ot Float64 -co COMPRESS=LZW -co PREDICTOR=3 -b 1 -b 1",
        "-ot Float32 -co NBITS=16 -co COMPRESS=PACKBITS",
        "-ot Int16 -co COMPRESS=DEFLATE -co PREDICTOR=2 -co ENDIANNESS=BIG -co BIGTIFF=YES",
        "-co COMPRESS=LZMA",
        "-co COMPRESS=LERC",
        "-ot Int16 -co COMPRESS=LERC_DEFLATE -co TILED=YES -b 1 -b 1",
        "-ot Float32 -co COMPRESS=LERC_ZSTD -co INTERLEAVE=BAND -b 1 -b 1",
        "-ot UInt16 -co COMPRESS=LERC -co ENDIANNESS=BIG",
        "-ot Int16 -co COMPRESS=LZMA -co LZMA_PRESET=9 -co PREDICTOR=2 -co TILED=YES",
        "-ot UInt32 -co NBITS=24",
        "-ot UInt16 -co NBITS=11 -co INTERLEAVE=BAND -b 1 -b 1",
    ] {
        let file = translate(format!("-a_nodata 100 {options} classes.png"));
        assert!(cells(file, "") == classes.expect(1, Some(100)), "{options}");
    }
    for compression in ["CCITTRLE", "CCITTFAX3", "CCITTFAX4"] {
        let file = translate(format!("-co NBITS=1 -co COMPRESS={compression} mask.png"));
        assert!(cells(file, "") == mask.expect(1, None), "{compression}");
    }
}

/// Runs GDAL commands, separated by `;`, and returns the last one's result.
pub fn gdal(scratch: &Scratch, commands: &str) -> Run {
    let run = |line: &str| {
        let mut words = line.split_whitespace();
        let mut command = Command::new(words.next().unwrap());
        command.current_dir(scratch.path("")).args(words);
        let run = Run::of(command, "");
        run.bytes();
        run
    };
    Vec::from_iter(commands.split(';').map(run)).pop().unwrap()
}

/// The cells that are 1, and those that have no data, as GDAL reads them.
fn cells_by_gdal(scratch: &Scratch, name: &str, band: usize) -> String {
    let options = "-of ENVI -co INTERLEAVE=BSQ -ot Float64 -a_nodata none";
    gdal(scratch, &format!("gdal_translate {options} -b {band} -b mask,{band} {name} dump.raw"));
    let header = String::from_utf8(scratch.read("dump.hdr")).unwrap();
    let width = header.lines().find_map(|line| line.strip_prefix("samples = ")).unwrap();
    let dump = scratch.read("dump.raw");
    let numbers = Vec::from_iter(dump.as_chunks().0.iter().map(|&bytes| f64::from_ne_bytes(bytes)));
    let (values, mask) = numbers.split_at(numbers.len() / 2);
    let cell = |(&value, &mask): (&f64, &f64)| if mask == 0.0 { '?' } else { digit(value == 1.0) };
    drawn(width.parse().unwrap(), values.iter().zip(mask).map(cell))
}

fn position(scratch: &Scratch, name: &str) -> [serde_json::Value; 3] {
    let info = gdal(scratch, &format!("gdalinfo -json -proj4 {name}")).json();
    let points = info["gcps"]["gcpList"].as_array().into_iter().flatten();
    let points =
        points.map(|point| ["pixel", "line", "x", "y"].map(|key| point[key].clone()).to_vec());
    [info["geoTransform"].clone(), info["coordinateSystem"]["proj4"].clone(), points.collect()]
}

/// Each of `scripts` makes a map from `base.tif`. Its last word is the map's name.
fn compare_with_gdal(scripts: &[&str]) {
    if !has_program("gdal_translate") {
        return;
    }
    let noise = Band::random(70, 50, &[0, 1, 1, 2]);
    let coast =
        Band::from_fn(
            70,
            50,
            |x, y| if x + y > 80 || x * y % 31 == 5 { 100 } else { noise.get(x, y) },
        );
    for script in scripts {
        let scratch = Scratch::new();
        scratch.write("coast.png", grey_png(&coast, 8, false));
        let placed = "-a_srs EPSG:32612 -a_ullr 500000 4001500 502100 4000000";
        gdal(
            &scratch,
            &format!("gdal_translate {placed} -a_nodata 100 coast.png base.tif; {script}"),
        );
        let name = script.split_whitespace().last().unwrap();
        let expected = cells_by_gdal(&scratch, name, 1);
        assert!(expected.contains('?') && expected.contains('1'), "{script}");
        assert_eq!(
            read_in(&scratch, &format!("{name} --set 1 --band 1")).cells,
            expected,
            "{script}"
        );
        let place = position(&scratch, name);
        for output in ["out.tif", "out.png"] {
            let run = scratch.run(&format!(
                "count {name} --set 1 --band 1 --radius 0 --include-center -o {output}"
            ));
            if !run.stderr().contains("only tif can carry it") {
                assert_eq!(position(&scratch, output), place, "{script} to {output}");
            }
            assert_eq!(cells_by_gdal(&scratch, output, 1), expected, "{script} to {output}");
        }
    }
}

#[test]
fn nodata_values_match_gdal() {
    compare_with_gdal(&[
        "gdal_translate -of COG base.tif a.tif",
        "gdalwarp -ot Int16 -dstnodata -9999 -co TILED=YES -co BLOCKXSIZE=16 -co BLOCKYSIZE=16 -co SPARSE_OK=YES base.tif a.tif",
        "gdalwarp -ot Float32 -dstnodata nan base.tif a.tif",
        "gdalwarp -ot Float32 -dstnodata -3.4028234663852886e38 base.tif b.tif; gdal_translate -a_nodata -3.40282e38 b.tif a.tif",
        "gdalwarp -ot Float64 -dstnodata -9999.001 base.tif b.tif; gdal_translate -a_nodata -9999 b.tif a.tif",
        "gdal_translate -co PROFILE=BASELINE -co TFW=YES base.tif a.tif",
        "gdal_translate -of PNG -co WORLDFILE=YES base.tif a.png",
        "gdal_translate -of AAIGrid base.tif a.asc",
        "gdalwarp -ot Float32 -dstnodata -3.40282e38 base.tif b.tif; gdal_translate -of AAIGrid b.tif a.asc",
    ]);
}

#[test]
fn masks_and_alpha_match_gdal() {
    compare_with_gdal(&[
        "gdal_translate -a_nodata none -mask mask --config GDAL_TIFF_INTERNAL_MASK YES base.tif a.tif",
        "gdal_translate -a_nodata none -mask mask --config GDAL_TIFF_INTERNAL_MASK NO base.tif a.tif",
        "gdal_translate -a_nodata none -mask mask -of COG base.tif a.tif",
        "gdalwarp -dstalpha -dstnodata None base.tif a.tif",
        "gdalwarp -dstalpha -dstnodata None -ot UInt16 -co INTERLEAVE=BAND base.tif a.tif",
        "gdal_translate -a_nodata none -b 1 -b 1 -b 1 -b mask -co PHOTOMETRIC=RGB -co ALPHA=YES base.tif a.tif",
        "gdal_translate -a_nodata none -b 1 -b mask -of PNG base.tif a.png",
    ]);
}

#[test]
fn positions_match_gdal() {
    compare_with_gdal(&[
        "gdal_translate -a_srs EPSG:8857 base.tif a.tif",
        "gdal_translate -a_srs ESRI:54035 base.tif a.tif",
        "gdal_translate -a_srs ESRI:54009 -of PNG base.tif a.png",
        "gdal_translate -a_srs EPSG:4326 -a_ullr 10 60 17 55 -of PNG base.tif a.png",
        "gdal_translate -mo AREA_OR_POINT=Point base.tif a.tif",
        "gdal_translate -a_ullr 0 0 700 500 base.tif a.tif",
        "gdal_translate -gcp 0 0 10 90 -gcp 40 0 55 95 -gcp 0 30 12 40 -of PNG base.tif a.png",
    ]);
}

#[test]
fn mosaics_match_gdal() {
    let halves = |options: &str, mosaic: &str| {
        format!(
            "gdal_translate -srcwin 0 0 40 50 {options} base.tif left.tif; \
             gdal_translate -srcwin 33 7 37 40 {options} base.tif right.tif; \
             gdalbuildvrt {mosaic} a.vrt left.tif right.tif; gdalinfo a.vrt"
        )
    };
    compare_with_gdal(&[
        &halves("-ot Float32", ""),
        &halves("", "-vrtnodata 2"),
        &halves("-a_nodata none -mask mask", ""),
        &halves("-a_nodata none -b 1 -b mask -co ALPHA=YES", ""),
        &halves("-a_nodata none", "-addalpha"),
        "gdal_translate -of VRT -srcwin -5 10 60 60 base.tif b.vrt; gdalbuildvrt a.vrt b.vrt; gdalinfo a.vrt",
    ]);
}

#[cfg(unix)]
#[test]
fn the_command_suggested_for_a_refused_vrt_works() {
    if !has_program("gdal_translate") {
        return;
    }
    let scratch = Scratch::new();
    scratch.write("a.png", grey_png(&Band::row(&[1, 0]), 8, false));
    gdal(&scratch, "gdal_translate -of VRT -outsize 4 1 a.png it's.vrt");
    let message = scratch.run("count it's.vrt").stderr();
    let line = &message[message.find("gdal_translate").unwrap()..];
    let mut command = Command::new("sh");
    command.current_dir(scratch.path("")).args(["-c", &line.replace("bitsweep", "$0")]);
    command.arg(env!("CARGO_BIN_EXE_bitsweep"));
    assert_eq!(Run::of(command, "").text(), "1 1 1 0\n");
}

#[test]
fn the_scale_and_unit_of_heights_are_not_copied() {
    if !has_program("gdal_translate") {
        return;
    }
    let scratch = Scratch::new();
    scratch.write("a.png", grey_png(&Band::row(&[1, 0]), 8, false));
    let band =
        |name: &str| gdal(&scratch, &format!("gdalinfo -json {name}")).json()["bands"][0].clone();
    gdal(
        &scratch,
        "gdal_translate -a_srs EPSG:32633+5773 -a_ullr 0 1 2 0 -a_scale 0.1 -a_offset 100 a.png a.tif",
    );
    scratch.run("count a.tif -o out.tif").bytes();
    let (input, output) = (band("a.tif"), band("out.tif"));
    for key in ["scale", "offset", "unit"] {
        assert!(!input[key].is_null() && output[key].is_null(), "{key}");
    }
}

#[test]
fn jpeg_in_tiff_is_read_as_gdal_reads_it() {
    if !has_program("gdal_translate") {
        return;
    }
    // Two decoders may round differently, which a picture with little grey does not show.
    let squares = Band::from_fn(300, 290, |x, y| if (x / 16 + y / 32) % 3 == 0 { 255 } else { 0 });
    let expected = Band::from_fn(300, 290, |x, y| squares.get(x, y) / 255).expect(1, None);
    let scratch = Scratch::new();
    scratch.write("in.png", grey_png(&squares, 8, false));
    for options in [
        "",
        "-co TILED=YES -co JPEGTABLESMODE=0",
        "-b 1 -b 1 -b 1 -co PHOTOMETRIC=RGB",
        "-b 1 -b 1 -b 1 -co PHOTOMETRIC=RGB -co INTERLEAVE=BAND",
        "-b 1 -b 1 -b 1 -co PHOTOMETRIC=YCBCR",
        "-b 1 -b 1 -b 1 -co PHOTOMETRIC=YCBCR -co TILED=YES",
        "-b 1 -b 1",
        "-b 1 -b 1 -b 1 -b 1 -co PHOTOMETRIC=MINISBLACK",
    ] {
        gdal(&scratch, &format!("gdal_translate -co COMPRESS=JPEG {options} in.png out.tif"));
        assert!(cells(scratch.read("out.tif"), "--set light") == expected, "{options}");
    }
}

#[test]
fn nodata_lists_and_hidden_nodata_match_gdal() {
    if !has_program("gdal_translate") {
        return;
    }
    let scratch = Scratch::new();
    let place = "-a_ullr 0 9 20 0";
    for (name, seed) in [("a", 0), ("b", 1)] {
        let noise = Band::random(21, 9, &[0, 1, 7]);
        let band = Band::from_fn(20, 9, |x, y| noise.get(x + seed, y));
        scratch.write(&format!("{name}.png"), grey_png(&band, 8, false));
        gdal(&scratch, &format!("gdal_translate {place} {name}.png {name}.tif"));
    }
    for (name, commands) in [
        ("v.tif", "gdalbuildvrt -separate s.vrt a.tif b.tif; gdal_translate s.vrt v.tif"),
        ("v.vrt", "gdalbuildvrt -separate v.vrt a.tif b.tif"),
    ] {
        gdal(&scratch, commands);
        let item = r#"<Metadata><MDI key="NODATA_VALUES">7 1</MDI></Metadata>"#;
        let text = String::from_utf8_lossy(&scratch.read(name)).into_owned();
        match text.strip_suffix("</VRTDataset>\n") {
            Some(start) => scratch.write(name, format!("{start}{item}</VRTDataset>")),
            None => scratch.write("v.tif.aux.xml", format!("<PAMDataset>{item}</PAMDataset>")),
        };
        gdal(&scratch, &format!("gdal_translate {name} copy.tif"));
        for (name, band) in [(name, 1), (name, 2), ("copy.tif", 1)] {
            let expected = cells_by_gdal(&scratch, name, band);
            assert!(expected.contains('?'), "{name}");
            assert_eq!(read_in(&scratch, &format!("{name} --set 1 --band {band}")).cells, expected);
        }
    }
    gdal(&scratch, "gdalbuildvrt -hidenodata -srcnodata 7 -vrtnodata 1 -te -3 0 20 9 h.vrt a.tif");
    let expected = cells_by_gdal(&scratch, "h.vrt", 1);
    assert!(!expected.contains('?'));
    assert_eq!(read_in(&scratch, "h.vrt --set 1").cells, expected);
}
